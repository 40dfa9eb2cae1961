"""The data's own units for gamma and C, so that the default grid suits data of any scale."""

from math import isqrt
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import pdist
from sklearn.metrics import pairwise_distances

from widemargin.svm.dual import NOT_FINITE
from widemargin.svm.kernels import Kernel
from widemargin.svm.storage import Storage

MOST_ROWS, LEAST_ROWS = 300, 40
MOST_OPERATIONS = 10**8


def typical_distance(X: Any, weights: np.ndarray, kernel: str) -> float:
    """The median distance between rows that differ, as the kernel measures it.

    That is the squared Euclidean distance unless the kernel is Laplacian or exponential, and for
    a precomputed kernel it is taken in the kernel's feature space.
    """
    rows = _sample(X, weights)
    pairs = np.triu_indices(len(rows), 1)
    if kernel == "precomputed":
        own = X[rows, rows]
        distances = _without_noise(own[:, None] + own - 2 * X[np.ix_(rows, rows)], own)[pairs]
    else:
        sample = X[rows]
        sample = Storage.suiting(sample, Kernel("rbf")).arrange(sample)
        if not sp.issparse(sample):
            distances = pdist(sample, "cityblock" if kernel == "laplacian" else "sqeuclidean")
        elif kernel == "laplacian":
            distances = pairwise_distances(_narrow(sample), metric="manhattan")[pairs]
        else:
            dots = (sample @ sample.T).toarray()
            return typical_distance(dots, weights[rows], "precomputed") ** _power(kernel)
    return _median(distances, weights[rows][pairs[0]] * weights[rows][pairs[1]]) ** _power(kernel)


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


def _sample(X: Any, weights: np.ndarray) -> np.ndarray:
    width = X.nnz // X.shape[0] + 1 if sp.issparse(X) else X.shape[1]
    count = np.clip(isqrt(MOST_OPERATIONS // width), LEAST_ROWS, MOST_ROWS)
    return np.sort(np.random.RandomState(0).permutation(np.flatnonzero(weights))[:count])


def _power(kernel: str) -> float:
    return 0.5 if kernel == "exponential" else 1.0


def _narrow(X: Any) -> Any:
    """scikit-learn's sparse distances want 32-bit indices."""
    return sp.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def _without_noise(distances: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return np.where(distances > 1e-13 * np.abs(squares), distances, 0)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    counted = (values > 0) & (weights > 0)
    if not counted.any():
        return 1.0
    median = np.quantile(values[counted], 0.5, weights=weights[counted], method="inverted_cdf")
    if not 1e-290 < median < 1e290:
        raise ValueError(NOT_FINITE)
    return float(median)
