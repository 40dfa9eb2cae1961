"""Evidence that a model is optimal, recomputed in float64 from the model and its training data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.svm import validation
from widemargin.svm.base import BaseSVM
from widemargin.svm.dual import Problem


@dataclass(frozen=True)
class ProblemCertificate:
    """One binary problem. The arrays have an entry for each of its training `rows`.

    `place` is "beyond" the margin, "on" it (within the model's tol), "inside" it, or
    "misclassified". A regression point is beyond the margin when it is within the tube, and inside
    the margin when it is out of the tube; so is a one-class outlier.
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


@dataclass(frozen=True)
class Certificate:
    problems: list[ProblemCertificate]

    @property
    def kkt_violation(self) -> float:
        """The worst of any problem. The model is solved if this is at most its `tol`."""
        return max(problem.kkt_violation for problem in self.problems)

    @property
    def duality_gap(self) -> float:
        """The largest of any problem: no model has a primal objective lower by more."""
        return max(problem.duality_gap for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(
            f"{p.name}: primal {p.primal:.6g}, dual {p.dual:.6g}, duality gap {p.duality_gap:.2g}, "
            f"KKT violation {p.kkt_violation:.2g}, margin width {p.margin_width:.4g}"
            for p in self.problems
        )


def certify(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Certificate:
    """Check a fitted SVM, or a tuned one, against exactly the data that it was fitted on."""
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, BaseSVM):
        raise TypeError(f"certify takes one of widemargin's SVMs, not {type(model).__name__}.")
    X = model._check_for_prediction(X)
    count = validation.count_rows(X)
    if count != model.shape_fit_[0] or not _holds_support_vectors(model, X):
        raise ValueError("X is not the data that the model was fitted on, in the same order.")
    y = model._check_targets(y, count)
    problems = model._problems(y, validation.check_weights(sample_weight, count))
    sums, weights = model._sums(X, exact=True), model._weights()

    certificates = []
    for k, (name, problem) in enumerate(zip(model._function_names(), problems, strict=True)):
        if problem is None:
            continue
        coef, terms = np.zeros(count), slice(*weights.indptr[k : k + 2])
        coef[model.support_[weights.indices[terms]]] = weights.data[terms]
        certificates.append(_examine(name, problem, coef, sums[:, k], model.intercept_[k], model))
    return Certificate(certificates)


def _holds_support_vectors(model: BaseSVM, X: Any) -> bool:
    if model._has_own_kernel():
        return True
    vectors = model.support_vectors_
    given = sp.csr_array(X[model.support_]) if sp.issparse(vectors) else X[model.support_]
    return not (given != vectors).sum()


def _examine(
    name: str,
    problem: Problem,
    coef: np.ndarray,
    sums: np.ndarray,
    intercept: float,
    model: BaseSVM,
) -> ProblemCertificate:
    """In the terms of `dual.Problem`, whose primal is ½‖w‖² + Σ lossᵢ + Σ thresholdᵢ βᵢ."""
    rows, target, lower, upper = problem[:4]
    size = len(rows)
    two_a_row = problem.split is not None and not problem.relative_tol
    groups = [slice(0, problem.split)] + [slice(problem.split, size)] * (problem.split is not None)
    if problem.split is not None and problem.relative_tol:  # NuSVC, as scaled to margins of ±1
        assert problem.start is not None
        scale = np.abs(coef).sum() / np.abs(problem.start).sum()
        lower, upper = lower * scale, upper * scale
    beta = np.clip(coef[rows], lower, upper)
    if not np.allclose(np.bincount(rows, beta, len(coef)), coef, rtol=1e-9, atol=0):
        raise ValueError("y, sample_weight or the parameters are not those of the model's fit.")

    ridge = np.zeros(size) if problem.ridge is None else problem.ridge
    residual = target - sums[rows] - ridge * beta
    up = np.where(
        beta < upper * (1 - 1e-10), residual - problem.epsilon * np.where(beta < 0, -1, 1), -np.inf
    )
    down = np.where(
        beta > lower * (1 - 1e-10), residual - problem.epsilon * np.where(beta > 0, 1, -1), np.inf
    )
    ranges = [(up[group].max(), down[group].min()) for group in groups]

    threshold = np.full(size, intercept)
    if problem.split is not None:
        # The margins lie at ±1, and the tube's edges where its top group's residuals are.
        edges = [edge for edge in ranges[0] if np.isfinite(edge)]
        half_width = max(float(np.mean(edges)) - intercept, 0) if two_a_row else -1
        threshold[groups[0]] += half_width
        threshold[groups[1]] -= half_width
    error = target - sums[rows] - threshold
    excess = np.maximum(np.where(upper > 0, error, -np.inf), np.where(lower < 0, -error, -np.inf))
    excess -= problem.epsilon
    slack = np.maximum(excess, 0)
    cost = np.maximum(upper, -lower)
    if ridge.any():
        cost, loss = 0.5 / ridge, slack**2
    else:  # a hard margin has constraints, which the KKT violation covers, in place of losses
        cost, loss = np.where(np.isinf(cost), 0, cost), slack

    norm = float((coef * sums).sum())
    primal = norm / 2 + (cost * loss).sum() + (threshold * beta).sum()
    dual = (target * beta - problem.epsilon * np.abs(beta) - ridge * beta**2 / 2).sum() - norm / 2

    if two_a_row:
        rows, excess, loss = (
            rows[groups[0]],
            *(np.maximum(a[groups[0]], a[groups[1]]) for a in (excess, loss)),
        )
    place = np.select([excess > model.tol, excess < -model.tol], ["inside", "beyond"], "on").astype(
        "U13"
    )
    if hasattr(model, "classes_"):
        place[excess > 1] = "misclassified"
    order = np.argsort(rows)
    return ProblemCertificate(
        name=name,
        primal=float(primal),
        dual=float(dual),
        duality_gap=float(primal - dual),
        kkt_violation=max(0.0, *(float(high - low) for high, low in ranges)),
        margin_width=2 / norm**0.5 if norm > 0 else np.inf,
        rows=rows[order],
        alpha=np.abs(coef[rows[order]]),
        slack=np.maximum(excess, 0)[order],
        hinge_loss=loss[order],
        place=place[order],
    )
