"""The data's own units for gamma and C, so that the default grid suits data of any scale."""

from math import isqrt
from typing import Any

import numpy as np

from widemargin.engine import sparse as sp
from widemargin.engine.dual import NOT_FINITE
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import entries_in_a_row, measures_of
from widemargin.engine.occurrence import columns_in_use
from widemargin.engine.storage import narrowed

MOST_ROWS, LEAST_ROWS = 300, 40
MOST_OPERATIONS = 10**8


def typical_distance(X: Any, weights: np.ndarray, kernel: Kernel) -> float:
    """The median distance between rows that differ, as gamma multiplies it.

    Without a distance of its own, a kernel gets the squared one: if it is precomputed, in its
    feature space.
    """
    rows = _sample(X, weights)
    if kernel.name == "precomputed":
        own = X[rows, rows]
        distances = own[:, None] + own - 2 * X[np.ix_(rows, rows)]
        distances[distances <= 1e-13 * np.abs(own)] = 0  # it is rounding noise
    else:
        distances = measures_of(X[rows], kernel if kernel.uses_distances else Kernel("rbf"), 1)
    return median_between(distances, weights[rows]) ** kernel.power


def median_between(distances: np.ndarray, weights: np.ndarray) -> float:
    """Of a square matrix, over the pairs of rows that differ."""
    pairs = np.triu_indices(len(weights), 1)
    return _median(distances[pairs], np.outer(weights, weights)[pairs])


def typical_square(X: Any, weights: np.ndarray) -> float:
    """The median squared length of the rows that are not zero."""
    rows = _sample(X, weights)
    squares = X[rows].power(2) if sp.issparse(X) else X[rows] ** 2
    return _median(np.asarray(squares.sum(axis=1)).ravel(), weights[rows])


def spread_of(y: np.ndarray, weights: np.ndarray) -> float:
    """The standard deviation of a target, or 1 if it is constant."""
    used = weights > 0
    moved = y[used] - y[used][0]
    size = np.abs(moved).max()
    if not size:
        return 1.0
    deviations = moved / size - np.average(moved / size, weights=weights[used])
    return float(size * np.sqrt(np.average(deviations**2, weights=weights[used])))


def condition_of(X: Any, weights: np.ndarray) -> float:
    """How many times further the rows spread in their widest direction than in their narrowest."""
    sample = X[_sample(X, weights)]
    if sp.issparse(sample):
        sample = narrowed(sample, columns_in_use(sample)).toarray()
    spreads = np.linalg.svd(sample - sample[0], compute_uv=False)
    return float(spreads[0] / spreads[spreads > 1e-11 * spreads[0]].min(initial=np.inf))


def faintness_of(X: Any, weights: np.ndarray) -> float:
    """How many times the median squared distance exceeds the median principal component's variance.

    It is about twice the number of directions where the rows spread evenly, and far more for
    spectra, whose few strong components hide all the others.
    """
    rows = _sample(X, weights)
    distances = measures_of(X[rows], Kernel("rbf"), 1)
    distances = distances / median_between(distances, weights[rows])
    means = distances.mean(axis=0)
    products = (means[:, None] + means - means.mean() - distances) / 2
    if not (np.isfinite(products).all() and products.any()):
        return 1.0
    variances = np.linalg.eigvalsh(products) / len(rows)
    above_rounding = variances[variances > 1e-13 * variances[-1]]
    return float(1 / np.median(above_rounding))


def _sample(X: Any, weights: np.ndarray) -> np.ndarray:
    width = int(entries_in_a_row(X)) + sp.issparse(X)
    count = np.clip(isqrt(MOST_OPERATIONS // width), LEAST_ROWS, MOST_ROWS)
    return np.sort(np.random.RandomState(0).permutation(np.flatnonzero(weights))[:count])


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    counted = (values > 0) & (weights > 0)
    if not counted.any():
        return 1.0
    median = np.quantile(values[counted], 0.5, weights=weights[counted], method="inverted_cdf")
    if not 1e-290 < median < 1e290:
        raise ValueError(NOT_FINITE)
    return float(median)
