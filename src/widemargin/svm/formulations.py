"""Each kind of SVM as a case of the dual problem.

`weight` is each row's sample weight times its class weight. A row of zero weight cannot move, but
the solver still tracks its residual, which makes it a held-out row. `guess` is an earlier
solution's coefficient for each row, to start from. Classes come positive rows first.
"""

from typing import NamedTuple

import numpy as np

from widemargin.svm.dual import Problem, Solution


class Function(NamedTuple):
    """f(x) = Σ coefᵢ K(X[rowsᵢ], x) + intercept"""

    rows: np.ndarray
    coef: np.ndarray
    intercept: float


def c_classification(
    rows: np.ndarray,
    positives: int,
    weight: np.ndarray,
    C: float,
    squared: bool,
    tol: float,
    guess: np.ndarray | None = None,
) -> Problem:
    """min ½‖w‖² + C Σ ξᵢ (or C Σ ξᵢ²)  subject to  yᵢ f(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0."""
    y = np.empty(len(rows))
    y[:positives], y[positives:] = 1, -1
    cost = _costs(C, weight)
    ridge = np.divide(0.5, cost, out=np.zeros_like(cost), where=cost > 0) if squared else None
    bound = y * (_costs(np.inf, weight) if squared else cost)
    lower, upper = np.minimum(bound, 0.0), np.maximum(bound, 0.0)
    # With tiny costs the whole range of f is under tol, and any start would pass for a solution.
    tol *= min(1.0, cost.sum())
    return Problem(rows, y, lower, upper, tol, _balanced(guess, lower, upper), ridge)


def nu_classification(
    rows: np.ndarray,
    positives: int,
    weight: np.ndarray,
    nu: float,
    tol: float,
    guess: np.ndarray | None = None,
) -> Problem:
    """min ½‖w‖² − νnρ + Σ ξᵢ  subject to  yᵢ f(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0."""
    first, second = weight[:positives], weight[positives:]
    each = min(nu * weight.sum() / 2, first.sum(), second.sum())
    guesses = (None, None) if guess is None else (guess[:positives], -guess[positives:])
    start = np.concatenate([_spread(each, first, guesses[0]), -_spread(each, second, guesses[1])])
    lower = np.concatenate([np.zeros_like(first), -second])
    upper = np.concatenate([first, np.zeros_like(second)])
    target = np.zeros(len(rows))
    return Problem(rows, target, lower, upper, tol, start, split=positives, relative_tol=True)


def epsilon_regression(
    rows: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    C: float,
    epsilon: float,
    tol: float,
    guess: np.ndarray | None = None,
) -> Problem:
    """min ½‖w‖² + C Σ ξᵢ  subject to  |yᵢ − f(xᵢ)| ≤ ε + ξᵢ, ξᵢ ≥ 0."""
    cost = _costs(C, weight)
    start = _balanced(guess, -cost, cost)
    return Problem(rows, y, -cost, cost, _tol_for(y, tol), start, epsilon=epsilon)


def nu_regression(
    rows: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    C: float,
    nu: float,
    tol: float,
    guess: np.ndarray | None = None,
) -> Problem:
    """min ½‖w‖² + C (νnε + Σ ξᵢ)  subject to  |yᵢ − f(xᵢ)| ≤ ε + ξᵢ, ξᵢ ≥ 0, over ε too.

    Each row has two variables: one for the top of the tube, and one for the bottom.
    """
    cost, zero = C * weight, np.zeros(len(rows))
    guesses = (None, None) if guess is None else (guess, -guess)
    above, below = (_spread(nu * cost.sum() / 2, cost, side) for side in guesses)
    lower, upper = np.concatenate([zero, -cost]), np.concatenate([cost, zero])
    start, tol = np.concatenate([above, -below]), _tol_for(y, tol)
    return Problem(np.tile(rows, 2), np.tile(y, 2), lower, upper, tol, start, split=len(rows))


def one_class(
    rows: np.ndarray, weight: np.ndarray, nu: float, tol: float, guess: np.ndarray | None = None
) -> Problem:
    """min ½‖w‖² − νnρ + Σ ξᵢ  subject to  w·φ(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0."""
    zero = np.zeros(len(rows))
    start = _spread(nu * weight.sum(), weight, guess)
    return Problem(rows, zero, zero, weight, tol, start, relative_tol=True)


def scale_and_intercept(problem: Problem, solution: Solution) -> tuple[float, float]:
    """The model is `scale` times Σ βᵢ K(xᵢ, x), plus `intercept`."""
    first, second = solution.thresholds
    if problem.split is None:
        return 1.0, first
    # nu-classification is scaled to have its margins at ±1, like the others.
    rho = max((second - first) / 2, solution.gap) if problem.is_nu_classification else 1
    rho = rho if rho > 1e-300 else 1
    return 1 / rho, (first + second) / 2 / rho


def function_of(problem: Problem, solution: Solution) -> Function:
    rows, beta = problem.rows, solution.beta
    if problem.is_nu_regression:
        rows, beta = rows[: problem.split], beta[: problem.split] + beta[problem.split :]
    scale, intercept = scale_and_intercept(problem, solution)
    support = beta.nonzero()[0]
    return Function(rows[support], beta[support] * scale, intercept)


def _costs(C: float, weight: np.ndarray) -> np.ndarray:
    return np.where(weight > 0, np.inf, 0.0) if np.inf == C else C * weight


def _tol_for(y: np.ndarray, tol: float) -> float:
    """Targets that all lie within tol of each other still deserve a fit."""
    return tol * min(1.0, float(y.max() - y.min()) or 1.0)


def _spread(total: float, upper: np.ndarray, guess: np.ndarray | None) -> np.ndarray:
    """Values between 0 and `upper` that sum to `total`: like the guess, or else the first rows."""
    values = np.zeros_like(upper)
    if guess is not None and (guessed := np.maximum(guess, 0)).any():
        values = _within(guessed * (total / guessed.sum()), 0, upper)
    room = upper - values
    missing = total - values.sum() - (np.cumsum(room) - room)
    rounding = 1e-13 * total
    return np.where(
        missing >= room - rounding * (missing > rounding),
        upper,
        values + missing * (missing > rounding),
    )


def _balanced(guess: np.ndarray | None, lower: np.ndarray, upper: np.ndarray) -> np.ndarray | None:
    """The guess within its bounds, with its heavier sign scaled down so that it sums to zero."""
    if guess is None:
        return None
    start = _within(guess, lower, upper)
    sides = start > 0, start < 0
    masses = [abs(start[side].sum()) for side in sides]
    if not np.isclose(masses[0], masses[1], rtol=1e-13, atol=0):
        start[sides[np.argmax(masses)]] *= min(masses) / max(masses)
    return start


def _within(values: np.ndarray, lower: np.ndarray | float, upper: np.ndarray) -> np.ndarray:
    """Clip. A value that rounding left just short of its bound would cost the solver a step."""
    stretched = values * (1 + 1e-13)
    return np.where(stretched >= upper, upper, np.where(stretched <= lower, lower, values))
