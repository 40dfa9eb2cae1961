"""Each column's share of the squared gradients of a tall table's members."""

from typing import Any

import numpy as np

from widemargin.auto.members import Member
from widemargin.auto.tall.patchwork import Patchwork, nearest_anchors
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import measures_between

MOST_ROWS = 100


def importances_of(members: list[Member], X: Any) -> np.ndarray:
    """The gradients are taken along each curve, and are in units of its own spread."""
    X = X[np.sort(np.random.RandomState(0).permutation(X.shape[0])[:MOST_ROWS])]
    total = np.zeros(X.shape[1])
    for member in members:
        columns, curves, svm = member.tall_parts()
        placed = columns.apply(X)
        gradients = _gradients(svm, curves.apply(placed))
        gradients = gradients @ curves.turn if len(curves.turn) else gradients
        effects = (gradients**2).sum(axis=(0, 1)) * curves.unturned(placed).var(axis=0)
        effects = effects if effects.any() else np.ones(len(effects))
        for sources, effect in zip(columns.sources(), effects / effects.sum(), strict=True):
            total[sources] += member.weight * effect / len(sources)
    return total


def _gradients(svm: Patchwork, points: np.ndarray) -> np.ndarray:
    """By point, function and coordinate."""
    gradients = np.empty((len(points), len(svm.patches[0].coef), points.shape[1]))
    nearest, _ = nearest_anchors(points, svm.anchors)
    for k in np.unique(nearest):
        patch, rows = svm.patches[k], np.flatnonzero(nearest == k)
        vectors = svm.vectors_of(patch)
        slopes = _slopes(measures_between(points[rows], vectors, svm.formula), svm.formula)
        for row, slope in zip(rows, slopes, strict=True):
            apart = points[row] - vectors
            if svm.kernel == "laplacian":
                apart = np.clip(apart * 1e4, -1, 1)
            gradients[row] = (patch.coef * slope) @ apart
    return gradients


def _slopes(measures: np.ndarray, kernel: Kernel) -> np.ndarray:
    """The kernel's derivative in the distance; and for a Euclidean one, over that distance."""
    if kernel.name == "laplacian":
        return -np.exp(-measures)
    r, s = np.sqrt(measures), kernel.coef0
    return np.exp(-r) * (s - 1 + s * r * (2 * s / 3 - 1 - s / 3 * r)) / np.maximum(r, 1e-4)
