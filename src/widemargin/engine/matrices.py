"""Kernel matrices for many values of gamma, from distances that are computed once."""

import warnings
from typing import Any

import numpy as np

from widemargin import _core
from widemargin.engine import sparse as sp
from widemargin.engine.kernels import PRECOMPUTED, Kernel
from widemargin.engine.storage import Storage, core_matrix, distant_centre, moved

# The distances and one kernel, in float64.
BYTES_FOR_A_PAIR = 16
# With few features and many rows, the core does better to compute its own values, in float32.
FEW_FEATURES, FEW_ROWS = 400, 1000


class Matrices:
    """What the solver is given for each kernel: its matrix if that pays, or else the rows.

    A linear kernel is taken about the rows' centre, which changes only a model's intercept.
    """

    def __init__(self, X: Any, cache_size: float) -> None:
        self._X = X
        worthwhile = entries_in_a_row(X) > FEW_FEATURES or X.shape[0] <= FEW_ROWS
        self.stores = worthwhile and X.shape[0] <= rows_that_fit(cache_size)
        self._known: tuple[str, np.ndarray] | None = None

    def for_core(self, kernel: Kernel, threads: int) -> tuple[_core.Matrix, _core.Kernel]:
        if kernel.name == "precomputed":
            return core_matrix(self._X), kernel.for_core()
        if not self.stores:
            X = self._rows(kernel)
            return core_matrix(Storage.suiting(X, kernel).arrange(X)), kernel.for_core()
        known = self._known
        if not known or known[0] != kernel.name:
            self._known = known = None  # the memory is needed
            self._known = known = kernel.name, measures_of(self._rows(kernel), kernel, threads)
        values = known[1] if kernel.name == "linear" else kernel_values(known[1], kernel, threads)
        return core_matrix(values), PRECOMPUTED.for_core()

    def _rows(self, kernel: Kernel) -> Any:
        return moved(self._X, distant_centre(self._X) if kernel.name == "linear" else None)


def measures_of(X: Any, kernel: Kernel, threads: int) -> np.ndarray:
    """The distance or dot product of each pair of rows, whichever the kernel is a function of."""
    rows, measures = core_matrix(Storage.suiting(X, kernel).arrange(X)), np.empty(X.shape[:1] * 2)
    _core.measure_matrix(rows, rows, kernel.measure, measures, threads)
    return measures


def measures_between(A: np.ndarray, B: np.ndarray, kernel: Kernel) -> np.ndarray:
    """As `measures_of`, for dense rows against others, on one thread."""
    measures = np.empty((len(A), len(B)))
    _core.measure_matrix(core_matrix(A), core_matrix(B), kernel.measure, measures, 1)
    return measures


def kernel_between(A: np.ndarray, B: np.ndarray, kernel: Kernel) -> np.ndarray:
    """The kernel of dense rows against others, on one thread. It is half the work if A is B."""
    values, rows = np.empty((len(A), len(B))), core_matrix(A)
    _core.kernel_matrix(rows, rows if A is B else core_matrix(B), kernel.for_core(), values, 1)
    return values


def kernel_values(measures: np.ndarray, kernel: Kernel, threads: int) -> np.ndarray:
    values = np.empty_like(measures)
    _core.kernel_from_measures(measures, kernel.for_core(), values, threads)
    return values


def dot_products(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A @ B.T, in which no row's result depends on the other rows or on BLAS's threads."""
    return measures_between(A, B, Kernel("linear"))


def is_symmetric(K: np.ndarray) -> bool:
    """A grid of entries is compared, since reading all of K can take longer than the fit."""
    step = len(K) // 128 + 1
    grid = K[::step, ::step]
    return bool(np.abs(grid - grid.T).max() <= 1e-4 * np.abs(grid).max())


def symmetric(K: np.ndarray) -> np.ndarray:
    """The dual depends only on K's symmetric part, and on any other K the solver circles."""
    if is_symmetric(K):
        return K
    warnings.warn("The kernel matrix K is not symmetric, so (K + K.T) / 2 is fitted.", stacklevel=4)
    return np.add(K, K.T, order="C") / 2


def rows_that_fit(cache_size: float) -> int:
    return int(np.sqrt(min(cache_size, 2**40) * 2**20 / BYTES_FOR_A_PAIR))


def entries_in_a_row(X: Any) -> float:
    return X.nnz / X.shape[0] if sp.issparse(X) else X.shape[1]
