"""What the solver is given for each kernel: the rows, or a matrix made from their distances."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin import _core
from widemargin.svm.expansion import kernel_matrix
from widemargin.svm.kernels import Kernel
from widemargin.svm.storage import Storage, core_matrix

# The distances and one kernel, in float64.
BYTES_FOR_A_PAIR = 16
# With few features, computing a kernel value is faster than fetching it, unless it is in the cache.
FEW_FEATURES, FEW_ROWS = 40, 1000
# Distances are read off a kernel this much wider than the one first asked for. They then serve,
# to nine digits, any gamma up to REACH times that kernel's.
HEADROOM, REACH = 2.0**10, 2.0**22


def rows_that_fit(cache_size: float) -> int:
    return int(np.sqrt(min(cache_size, 2**40) * 2**20 / BYTES_FOR_A_PAIR))


class Matrices:
    def __init__(self, X: Any, cache_size: float) -> None:
        self._X = X
        rows = X.shape[0]
        features = X.nnz / rows if sp.issparse(X) else X.shape[1]
        worthwhile = features > FEW_FEATURES or rows <= FEW_ROWS
        self.stores = worthwhile and rows <= rows_that_fit(cache_size)
        self._known: tuple[Kernel, np.ndarray] | None = None

    def for_core(self, kernel: Kernel, threads: int) -> tuple[Any, Any]:
        """The core's matrix and kernel."""
        X = self._X
        if kernel.name == "precomputed":
            return core_matrix(X), kernel.for_core()
        if not self.stores:
            return core_matrix(Storage.suiting(X, kernel, True).arrange(X)), kernel.for_core()
        values = measures = self._measures(kernel, threads)
        if kernel.name != "linear":
            # Each of these is exp(-gamma * its own distance).
            formula = kernel._replace(name="rbf") if kernel.uses_distances else kernel
            values = np.empty_like(measures)
            _core.kernel_from_measures(measures, formula.for_core(), values, threads)
        return core_matrix(values), Kernel("precomputed").for_core()

    def _measures(self, kernel: Kernel, threads: int) -> np.ndarray:
        """The distances or dot products that the kernel is a function of."""
        known = self._known
        if known and _serves(known[0], kernel):
            return known[1]
        self._known = known = None  # the memory is needed
        X, source = self._X, kernel._replace(gamma=max(kernel.gamma, 1e-290) / HEADROOM)
        if kernel.name == "linear":  # an offset would cost digits, and changes only the intercept
            X = Storage.suiting(X, kernel, True).arrange(X)
        if kernel.uses_distances:
            measures = kernel_matrix(X, None, source, threads)
            np.log(np.maximum(measures, 1e-300, out=measures), out=measures)
            measures /= -source.gamma
        else:
            measures = kernel_matrix(X, None, Kernel("linear"), threads)
        self._known = source, measures
        return measures


def _serves(source: Kernel, kernel: Kernel) -> bool:
    in_reach = source.gamma <= kernel.gamma <= source.gamma * REACH
    return source.name == kernel.name and (in_reach or not kernel.uses_distances)
