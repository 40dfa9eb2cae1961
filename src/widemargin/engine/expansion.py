"""Evaluates a model's kernel expansions Σ coefᵢ K(vᵢ, x) in the core."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from widemargin import _core
from widemargin.engine import sparse as sp
from widemargin.engine.kernels import Kernel
from widemargin.engine.occurrence import columns_in_use
from widemargin.engine.storage import Storage, compressed, core_matrix, narrowed

# Sparse rows are made dense, for a model that is stored so, this many values at a time.
BLOCK_VALUES = 2**23


class Expansion:
    """`weights` has a row for each function and a column for each vector.

    It is CSR, or for a small model on dense vectors may be dense.

    Values are within `accuracy` of the float64 formula, and 0 asks for float64 itself.
    """

    def __init__(
        self, vectors: Any, weights: Any, kernel: Kernel, accuracy: float, threads: int
    ) -> None:
        self.functions = weights.shape[0]
        if kernel.name == "linear":
            vectors = linear_weights(weights, vectors)
            count = self.functions
            weights = sp.eye_array(count, format="csr") if sp.issparse(weights) else np.eye(count)
        self.storage = Storage.suiting(vectors, kernel)
        self.vectors, self.weights, self._kernel = vectors, weights, kernel
        self._accuracy, self._threads = accuracy, threads

    @cached_property
    def core(self) -> _core.Expansion:
        """It is made at its first use, since a linear model needs none for sparse rows."""
        vectors = core_matrix(self.storage.arrange(self.vectors, self._threads))
        kernel, terms = self._kernel.for_core(), _terms(self.weights)
        return _core.Expansion(vectors, kernel, terms, self._accuracy, self._threads)

    @cached_property
    def _sparse_product(self) -> "SparseProduct":
        return SparseProduct(self.vectors)

    def __call__(self, X: Any, threads: int, cuts: np.ndarray | None = None) -> np.ndarray:
        """Given a cut for each function, a value need only lie on the right side of it."""
        if self._kernel.name == "linear" and sp.issparse(X):
            return self._sparse_product(X)
        values = np.empty((X.shape[0], self.functions))
        for place, rows in self.blocks(X, threads):
            self.core.evaluate(rows, values[place], threads, cuts)
        return values

    def blocks(self, X: Any, threads: int) -> Iterator[tuple[slice, _core.Matrix]]:
        """The rows as the vectors are stored, with their place in X."""
        count = X.shape[0]
        converted = sp.issparse(X) == self.storage.dense
        step = BLOCK_VALUES // X.shape[1] + 1 if converted else count
        for start in range(0, count, step):
            block = X if step >= count else X[start : start + step]
            yield slice(start, start + step), core_matrix(self.storage.arrange(block, threads))


class SparseProduct:
    """Sparse rows times a linear model's weights, at a cost that follows the rows' own entries."""

    def __init__(self, weights: Any) -> None:
        self.columns = None
        if not sp.issparse(weights):
            self.by_column = weights.T.copy()
            return
        functions, width = weights.shape
        if width > max(weights.nnz, BLOCK_VALUES):
            self.columns = columns_in_use(weights)
            weights = narrowed(weights, self.columns)
        if functions * weights.shape[1] <= max(4 * weights.nnz, BLOCK_VALUES):
            self.by_column = weights.T.toarray(order="C")
        else:
            self.by_column = weights.T.tocsr()

    def __call__(self, X: Any) -> np.ndarray:
        rows = X if self.columns is None else narrowed(X, self.columns)
        return sp.dense(rows @ self.by_column)


def _terms(weights: Any) -> _core.Matrix:
    """The core takes the weights that are not zero."""
    if sp.issparse(weights):
        return core_matrix(weights)
    return _core.Matrix(*compressed(weights), weights.shape[1])


def linear_weights(weights: Any, vectors: Any) -> Any:
    """w = Σ coefᵢ vᵢ for each function."""
    if not sp.issparse(weights):
        return np.einsum("fv,vj->fj", weights, vectors)  # whatever BLAS's threads
    if not sp.issparse(vectors) or vectors.shape[1] <= vectors.nnz:
        return weights @ vectors
    # SciPy's product takes memory for every column, in use or not.
    columns = columns_in_use(vectors)
    w = weights @ narrowed(vectors, columns)
    return sp.csr_array((w.data, columns[w.indices], w.indptr), (w.shape[0], vectors.shape[1]))
