"""The problem that each patch solves, and the evidence that it has."""

from typing import Any

import numpy as np

from widemargin.auto.tall import patchwork
from widemargin.auto.tall.patchwork import Patch
from widemargin.engine.certificate import ProblemCertificate, places_of
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.samples import Samples
from widemargin.engine.smooth import SmoothProblem

TOL = 1e-3


def targets_of(samples: Samples) -> np.ndarray:
    """A column for each function: a quantity, or whether a row is of the function's class."""
    if samples.classes is None:
        return samples.y.reshape(len(samples.y), -1)
    first = len(samples.classes) == 2
    return (samples.y[:, None] == np.arange(first, len(samples.classes))).astype(float)


def problem_of(samples: Samples, targets: np.ndarray, C: float) -> SmoothProblem:
    return SmoothProblem(
        targets, C * samples.weights[:, None].clip(1e-12), samples.classes is not None
    )


def certificates_of(member: Any, samples: Samples) -> list[ProblemCertificate]:
    """One for each patch and function, recomputed from the samples that the model was given."""
    svm, columns = member.svm, member.scaling
    if len(columns.parts) != len(samples.weights) or not samples.weights[columns.parts >= 0].all():
        raise ValueError("X or sample_weight is not that of the model's fit.")
    if not svm.logistic:
        samples = samples._replace(y=(samples.y - svm.centre) / svm.unit)
    targets = targets_of(samples)
    _, placed = columns.taught(samples.X, targets, samples.weights, columns.parts)
    points, places = patchwork.points_of(placed, member.stretch), np.cumsum(columns.parts >= 0) - 1
    if not np.allclose(points[places[svm.support_]], svm.support_vectors_, 1e-5, 1e-6):
        raise ValueError("X, y or sample_weight is not that of the model's fit.")

    names = ["regression"]
    if samples.classes is not None:
        scheme = scheme_for(len(samples.classes), one_vs_rest=True)
        names = [scheme.name(k, samples.classes) for k in range(len(scheme))]
    whole, found = problem_of(samples, targets, svm.C), []
    for number, patch in enumerate(svm.patches, 1):
        own = points[places[patch.rows]].astype(float)
        titles = [f"patch {number}, {name}" for name in names] if len(svm.patches) > 1 else names
        found += _examine(patch, own, whole.take(patch.rows), svm.formula, titles)
    return found


def _examine(
    patch: Patch, points: np.ndarray, problem: SmoothProblem, kernel: Any, names: list[str]
) -> list[ProblemCertificate]:
    """The dual point is the `forces`, whose gap is half the squared norm of the gradient.

    With the squared loss any point is feasible, and a machine of all its rows takes its own.
    """
    coef, vectors = patch.coef.T, patch.coef.shape[1]
    if vectors == len(points):
        K = patchwork.kernel_with_intercept(points, points, kernel)
        f = K @ coef
        norms, short = (coef * f).sum(axis=0), problem.forces(f) - coef
        gaps = (short * (K @ short if problem.logistic else short / problem.costs)).sum(axis=0) / 2
        violations = problem.violations(coef, f)
    else:
        features, whitening = patchwork.features_of(points, vectors, kernel)
        w = np.linalg.solve(whitening, coef)
        f = features @ w
        gradient = w - features.T @ problem.forces(f)
        norms, gaps = (w**2).sum(axis=0), (gradient**2).sum(axis=0) / 2
        # As for a row's coefficient: how far one weight's own Newton step would move f.
        steps = np.abs(gradient) / (1 + (features**2).T @ problem.curvatures(f))
        violations = (steps * np.abs(features).max(axis=0)[:, None]).max(axis=0)

    order, primal = np.argsort(patch.rows), problem.primal(norms, f)
    excess = 1 - (2 * problem.targets - 1) * f if problem.logistic else abs(problem.targets - f)
    alpha, losses = np.abs(problem.forces(f)), problem.losses(f)
    return [
        ProblemCertificate(
            name=name,
            primal=float(primal[k]),
            dual=float(primal[k] - gaps[k]),
            duality_gap=float(gaps[k]),
            kkt_violation=float(violations[k]),
            margin_width=2 / norms[k] ** 0.5 if norms[k] > 0 else np.inf,
            rows=patch.rows[order],
            alpha=alpha[order, k],
            slack=np.maximum(excess[order, k], 0),
            hinge_loss=losses[order, k],
            place=places_of(excess[order, k], TOL, problem.logistic),
            tol=TOL,
        )
        for k, name in enumerate(names)
    ]
