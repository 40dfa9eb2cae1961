"""Evidence that a model is optimal, recomputed in float64 from the model and its training data."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from widemargin.display import Displayed
from widemargin.engine import sparse as sp
from widemargin.engine.dual import Problems
from widemargin.engine.fitting import Recipe
from widemargin.engine.samples import Samples

Range = tuple[float, float]


@dataclass(frozen=True)
class ProblemCertificate:
    """One binary problem. The arrays have an entry for each of its training `rows`.

    Attributes
    ----------
    name : such as "1 vs 2", "1 vs rest", "regression" or "one class"
    primal, dual : the two objectives. No model has a primal one below this dual one.
    duality_gap : their difference, which is the most by which any model could be better
    kkt_violation : the most violating pair's gap, which `tol` bounds. It ignores the intercept.
    margin_width : 2 / ‖w‖ in the feature space
    rows : the problem's training rows, less those of zero weight
    alpha, slack, hinge_loss : the size of each row's coefficient; ξ; and ξ, or ξ² if it is squared
    place : ndarray of str
        "beyond" the margin, "on" it (within the model's tol), "inside" it, or "misclassified". A
        regression point is beyond the margin when it is within the tube, and inside the margin when
        it is out of the tube; so is a one-class outlier.
    """

    name: str
    primal: float
    dual: float
    duality_gap: float
    kkt_violation: float
    margin_width: float
    rows: np.ndarray = field(repr=False)
    alpha: np.ndarray = field(repr=False)
    slack: np.ndarray = field(repr=False)
    hinge_loss: np.ndarray = field(repr=False)  # the slack, squared for the squared hinge
    place: np.ndarray = field(repr=False)
    tol: float = field(default=1e-3, repr=False)  # what the KKT violation was to be within


@dataclass(frozen=True)
class Certificate(Displayed):
    """What `certify` returns.

    Attributes
    ----------
    problems : list of ProblemCertificate
        One for each of the model's functions.

    Examples
    --------
    >>> from widemargin import SVC, certify
    >>> X, y = [[0], [1], [3], [4]], ["a", "a", "b", "b"]
    >>> certify(SVC(kernel="linear").fit(X, y), X, y).problems[0].place.tolist()
    ['beyond', 'on', 'on', 'beyond']
    """

    problems: list[ProblemCertificate]

    @property
    def kkt_violation(self) -> float:
        """The worst of any problem. The model is solved if this is at most its `tol`."""
        return max(problem.kkt_violation for problem in self.problems)

    @property
    def duality_gap(self) -> float:
        """The largest of any problem. No model has a primal objective lower by more."""
        return max(problem.duality_gap for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(
            f"{p.name}: primal {p.primal:.6g}, dual {p.dual:.6g}, duality gap {p.duality_gap:.2g}, "
            f"KKT violation {p.kkt_violation:.2g}, margin width {p.margin_width:.4g}"
            for p in self.problems
        )


def certificate_of(
    samples: Samples,
    recipe: Recipe,
    weights: sp.csr_array,
    support: np.ndarray,
    sums: np.ndarray,
    intercept: np.ndarray,
    tol: float,
) -> Certificate:
    """`weights` is by function and vector. `sums` is by row and function, without `intercept`."""
    scheme, costs, classes, found = recipe.scheme, recipe.costs(samples), samples.classes, []
    for k in scheme.learnable(samples.totals(costs)):
        problem = recipe.formulate(scheme.training_sets(samples, costs, [k]))
        coef, terms = np.zeros(len(costs)), slice(*weights.indptr[k : k + 2])
        coef[support[weights.indices[terms]]] = weights.data[terms]
        alone = "one class" if samples.y is None else "regression"
        name = alone if classes is None else scheme.name(k, classes)
        found.append(
            _examine(name, problem, coef, sums[:, k], intercept[k], tol, classes is not None)
        )
    return Certificate(found)


def _examine(
    name: str,
    problem: Problems,
    coef: np.ndarray,
    sums: np.ndarray,
    intercept: float,
    tol: float,
    has_classes: bool,
) -> ProblemCertificate:
    """`coef` and `sums` have an entry for every row of X; the rest, for each variable.

    The primal of a dual problem is ½‖w‖² + Σ costᵢ lossᵢ + Σ thresholdᵢ startᵢ.
    """
    problem, beta = _variables(problem, coef)
    ridge = np.zeros(len(beta)) if problem.ridge is None else problem.ridge
    misfit = problem.target - sums[problem.rows]
    ranges = _threshold_ranges(problem, beta, misfit - ridge * beta)
    thresholds = _thresholds(problem, ranges, intercept - problem.offset)
    excess = _excess(problem, misfit - thresholds)
    cost, loss = _costs_and_losses(problem, np.maximum(excess, 0))

    norm = float(coef @ sums)
    primal = norm / 2 + cost @ loss + (0 if problem.start is None else thresholds @ problem.start)
    gain = problem.target * beta - problem.epsilon * np.abs(beta) - ridge * beta**2 / 2
    dual = gain.sum() - norm / 2

    rows, excess, loss = _by_row(problem, excess, loss)
    return ProblemCertificate(
        name=name,
        primal=float(primal),
        dual=float(dual),
        duality_gap=float(primal - dual),
        kkt_violation=max(0.0, *(least - most for least, most in ranges)),
        margin_width=2 / norm**0.5 if norm > 0 else np.inf,
        rows=rows,
        alpha=np.abs(coef[rows]),
        slack=np.maximum(excess, 0),
        hinge_loss=loss,
        place=places_of(excess, tol, has_classes),
        tol=tol,
    )


def _variables(problem: Problems, coef: np.ndarray) -> tuple[Problems, np.ndarray]:
    """The problem on the model's scale, and the feasible β that the model's coefficients are."""
    start = np.zeros(1) if problem.start is None else problem.start
    if problem.is_nu_classification:
        scale = np.abs(coef).sum() / np.abs(start).sum()
        lower, upper, start = problem.lower * scale, problem.upper * scale, start * scale
        problem = problem._replace(lower=lower, upper=upper, start=start)
    beta = np.clip(coef[problem.rows], problem.lower, problem.upper)
    within_bounds = np.allclose(np.bincount(problem.rows, beta, len(coef)), coef, 1e-9, 0)
    keeps_sum = abs(beta.sum() - start.sum()) <= 1e-6 * (np.abs(beta).sum() + np.abs(start).sum())
    if not (within_bounds and keeps_sum):
        raise ValueError("y, sample_weight or the parameters are not those of the model's fit.")
    return problem, beta


def _threshold_ranges(problem: Problems, beta: np.ndarray, residual: np.ndarray) -> list[Range]:
    """For each group, the least and the most that the KKT conditions allow its threshold to be."""
    can_rise, can_fall = beta < problem.upper * (1 - 1e-10), beta > problem.lower * (1 - 1e-10)
    least = np.where(can_rise, residual - problem.epsilon * np.where(beta < 0, -1, 1), -np.inf)
    most = np.where(can_fall, residual - problem.epsilon * np.where(beta > 0, 1, -1), np.inf)
    return [(float(least[group].max()), float(most[group].min())) for group in problem.groups]


def _thresholds(problem: Problems, ranges: list[Range], intercept: float) -> np.ndarray:
    """Each variable's threshold. Two groups have theirs on either side of the intercept."""
    if problem.split is None:
        return np.full(len(problem.rows), intercept)
    if problem.is_nu_classification:
        offset = -1.0
    else:  # the tube's half-width, which the model does not keep
        top = np.mean([edge for edge in ranges[0] if np.isfinite(edge)])
        offset = max(float(top) - intercept, 0)
    return intercept + np.where(np.arange(len(problem.rows)) < problem.split, offset, -offset)


def _excess(problem: Problems, error: np.ndarray) -> np.ndarray:
    """How far each variable's constraint is violated: negative where it holds with room."""
    above = np.where(problem.upper > 0, error, -np.inf)
    below = np.where(problem.lower < 0, -error, -np.inf)
    return np.maximum(above, below) - problem.epsilon


def _costs_and_losses(problem: Problems, slack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if problem.ridge is not None and problem.ridge.any():
        return 0.5 / problem.ridge, slack**2
    cost = np.maximum(problem.upper, -problem.lower)
    # A hard margin has constraints, which the KKT violation covers, in place of losses.
    return np.where(np.isinf(cost), 0, cost), slack


def _by_row(problem: Problems, *arrays: np.ndarray) -> tuple[np.ndarray, ...]:
    """The problem's rows in order, then each array's largest entry for each row."""
    order = np.argsort(problem.rows).reshape(-1, 2 if problem.is_nu_regression else 1)
    return problem.rows[order[:, 0]], *(array[order].max(axis=1) for array in arrays)


def places_of(excess: np.ndarray, tol: float, has_classes: bool) -> np.ndarray:
    wrong = (excess > 1) & has_classes
    return np.select(
        [wrong, excess > tol, excess < -tol], ["misclassified", "inside", "beyond"], "on"
    )
