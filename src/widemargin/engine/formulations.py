"""Each kind of SVM as a case of the dual problem, and the way back from a solution to a function.

Only classification has more than one training set at a time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from widemargin.engine.dual import Problems, Solutions
from widemargin.engine.runs import Runs


class TrainingSets(NamedTuple):
    """What each of a model's functions learns from, as a run of entries.

    An entry of zero weight cannot move, but the solver still tracks its residual, which makes it a
    held-out row.
    """

    runs: Runs
    rows: np.ndarray  # as int32
    y: np.ndarray  # numbers; or 1 for the positive rows, which come first, and -1
    weight: np.ndarray  # the sample weight times the class weight
    guess: np.ndarray  # an earlier solution's coefficients, to start from; or zeros


Formulation = Callable[[TrainingSets], Problems]


def c_classification(sets: TrainingSets, C: float, loss: str, tol: float) -> Problems:
    """min ½‖w‖² + C Σ ξᵢ (or C Σ ξᵢ²)  subject to  yᵢ f(xᵢ) ≥ 1 − ξᵢ, ξᵢ ≥ 0."""
    runs, rows, y, weight, _ = sets
    bound, ridge = _penalty(C, weight, loss)
    lower, upper = _towards(y, bound)
    # With tiny costs the whole range of f is under tol, and any start would pass for a solution.
    tols = tol * np.minimum(1.0, runs.sum(_costs(C, weight)))
    return Problems(runs, rows, y, lower, upper, tols, _warm_start(sets, lower, upper), ridge)


def nu_classification(sets: TrainingSets, nu: float, tol: float) -> Problems:
    """min ½‖w‖² − νnρ + Σ ξᵢ  subject to  yᵢ f(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0."""
    runs, rows, y, weight, guess = sets
    split = runs.sum(y > 0)
    sides = Runs(np.column_stack([split, runs.sizes - split]).ravel())
    totals = sides.sum(weight).reshape(-1, 2)
    each = np.minimum(nu * totals.mean(axis=1), totals.min(axis=1)).repeat(2)
    start = y * _spread_over(sides, each, weight, y * guess)
    zero, tols = np.zeros(len(rows)), np.full(len(runs), tol)
    bounds, cold = _towards(y, weight), not guess.any()
    return Problems(
        runs, rows, zero, *bounds, tols, start, split=split, relative_tol=True, cold=cold
    )


def epsilon_regression(
    sets: TrainingSets, C: float, epsilon: float, loss: str, tol: float
) -> Problems:
    """min ½‖w‖² + C Σ ξᵢ (or C Σ ξᵢ²)  subject to  |yᵢ − f(xᵢ)| ≤ ε + ξᵢ, ξᵢ ≥ 0."""
    (bound, ridge), (y, offset, tols) = _penalty(C, sets.weight, loss), _targets(sets.y, tol)
    start = _warm_start(sets, -bound, bound)
    return Problems(
        sets.runs, sets.rows, y, -bound, bound, tols, start, ridge, epsilon, offset=offset
    )


def nu_regression(sets: TrainingSets, C: float, nu: float, tol: float) -> Problems:
    """min ½‖w‖² + C (νnε + Σ ξᵢ)  subject to  |yᵢ − f(xᵢ)| ≤ ε + ξᵢ, ξᵢ ≥ 0, over ε too.

    Each row has two variables: one for the top of the tube, and one for the bottom.
    """
    if np.isinf(C):
        raise ValueError("NuSVR needs a finite C: its coefficients sum to C times nu times n.")
    size = sets.runs.sizes
    rows, y, weight, guess = (np.tile(column, 2) for column in sets[1:])
    side, cost, (target, offset, tols) = np.repeat([1.0, -1.0], size), C * weight, _targets(y, tol)
    each = np.full(2, nu * cost.sum() / 4)
    start = side * _spread_over(Runs(size.repeat(2)), each, cost, side * guess)
    return Problems(
        Runs(2 * size), rows, target, *_towards(side, cost), tols, start, split=size, offset=offset
    )


def one_class(sets: TrainingSets, nu: float, tol: float) -> Problems:
    """min ½‖w‖² − νnρ + Σ ξᵢ  subject to  w·φ(xᵢ) ≥ ρ − ξᵢ, ξᵢ ≥ 0."""
    runs, rows, _, weight, guess = sets
    zero, start = np.zeros(len(rows)), spread(nu * weight.sum(), weight, guess)
    tols, cold = np.array([tol]), not guess.any()
    return Problems(runs, rows, zero, zero, weight, tols, start, relative_tol=True, cold=cold)


def functions_of(problems: Problems, solutions: Solutions) -> tuple[np.ndarray, np.ndarray]:
    """The coefficient at each entry of the training sets, and each function's intercept."""
    scale, intercept = _scale_and_intercept(problems, solutions)
    coef = solutions.beta * problems.runs.repeat(scale)
    return coef.reshape(2, -1).sum(axis=0) if problems.is_nu_regression else coef, intercept


def own_values(problems: Problems, solutions: Solutions) -> np.ndarray:
    """Each function at its own variables' rows, which the residuals already hold."""
    sums = problems.target - solutions.residual
    if problems.ridge is not None:
        sums -= problems.ridge * solutions.beta
    scale, intercept = map(problems.runs.repeat, _scale_and_intercept(problems, solutions))
    return scale * sums + intercept


def _scale_and_intercept(problems: Problems, solutions: Solutions) -> tuple[np.ndarray, np.ndarray]:
    """Each function is its scale times Σ βᵢ K(xᵢ, x), plus its intercept."""
    first, second = solutions.outcomes["thresholds"].T
    rho = np.ones(len(first))
    if problems.is_nu_classification:  # is scaled to have its margins at ±1, like the others
        margin = np.maximum((second - first) / 2, solutions.outcomes["gap"])
        rho = np.where(margin > 1e-300, margin, rho)
    middle = first if problems.split is None else (first + second) / 2
    return 1 / rho, middle / rho + problems.offset


def _costs(C: float, weight: np.ndarray) -> np.ndarray:
    return np.where(weight > 0, np.inf, 0.0) if np.inf == C else C * weight


def _penalty(C: float, weight: np.ndarray, loss: str) -> tuple[np.ndarray, np.ndarray | None]:
    """How far each coefficient may go from zero, and its ridge. Squared slack has no bound."""
    cost = _costs(C, weight)
    if not loss.startswith("squared"):
        return cost, None
    return _costs(np.inf, weight), np.divide(0.5, cost, out=np.zeros_like(cost), where=cost > 0)


def _towards(sign: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of variables that go from zero as far as `size`, in the direction of `sign`."""
    end = sign * size
    return np.minimum(end, 0.0), np.maximum(end, 0.0)


def _targets(y: np.ndarray, tol: float) -> tuple[np.ndarray, float, np.ndarray]:
    """The targets less their offset, which would cost the residuals digits; the offset; and tol.

    Targets that all lie within tol of each other still deserve a fit.
    """
    low, high = float(y.min()), float(y.max())
    offset = min(max(low, 0.0), high)
    return y - offset, offset, np.array([tol * min(1.0, high - low or 1.0)])


def _warm_start(sets: TrainingSets, lower: np.ndarray, upper: np.ndarray) -> np.ndarray | None:
    """The guess within its bounds, with its heavier sign scaled down so that it sums to zero."""
    if not sets.guess.any():
        return None
    start = _within(sets.guess, lower, upper)
    masses = sets.runs.sum(np.maximum([start, -start], 0))
    light = masses.min(axis=0)
    shrink = np.divide(light, masses, out=np.ones_like(masses), where=masses > light * (1 + 1e-13))
    return start * np.where(start > 0, *map(sets.runs.repeat, shrink))


def _spread_over(
    runs: Runs, totals: np.ndarray, upper: np.ndarray, guess: np.ndarray
) -> np.ndarray:
    """`spread` within each run. Runs of one size are done together, as the rows of a matrix."""
    values = np.empty_like(upper)
    for size in set(runs.sizes.tolist()):
        alike = np.flatnonzero(runs.sizes == size)[:, None]
        at = runs.begins[alike] + np.arange(size)
        values[at] = spread(totals[alike], upper[at], guess[at])
    return values


def spread(total: np.ndarray, upper: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Values between 0 and `upper` that sum to `total`: like the guess, or else the first rows."""
    values = np.zeros_like(upper)
    if (guessed := np.maximum(guess, 0)).any():
        mass = guessed.sum(axis=-1, keepdims=True)
        values = _within(guessed * (total / np.where(mass > 0, mass, 1)), 0, upper)
    room = upper - values
    missing = total - values.sum(axis=-1, keepdims=True) - (room.cumsum(axis=-1) - room)
    rounding = 1e-13 * total
    return np.where(
        missing >= room - rounding * (missing > rounding),
        upper,
        values + missing * (missing > rounding),
    )


def _within(values: np.ndarray, lower: np.ndarray | float, upper: np.ndarray) -> np.ndarray:
    """Clip. A value that rounding left just short of its bound would cost the solver a step."""
    stretched = values * (1 + 1e-13)
    return np.where(stretched >= upper, upper, np.where(stretched <= lower, lower, values))
