"""How rows are handed to the core: dense or sparse, which columns, and from what origin."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from widemargin import _core
from widemargin.svm.kernels import Kernel

# A matrix this small is made dense, so that its model is the same to the last digit either way.
SMALL = 100_000
DENSE_ENOUGH = 0.4
# The core keeps a number for every column, which up to this width costs nothing to speak of.
WIDE = 2**17


class Storage(NamedTuple):
    dense: bool
    # The columns in use, where they are a tiny part of the width. All others share one more.
    columns: np.ndarray | None = None
    origin: np.ndarray | None = None

    @classmethod
    def suiting(cls, X: Any, kernel: Kernel, move_linear: bool = False) -> Self:
        """Choose for rows like X. Moving the origin changes a linear model's intercept."""
        size = X.shape[0] * X.shape[1]
        dense = not sp.issparse(X) or size <= SMALL or X.nnz >= DENSE_ENOUGH * size
        columns = np.unique(X.indices) if not dense and X.shape[1] > max(X.nnz, WIDE) else None
        storage = cls(dense, columns)
        # Dense distances are made from differences, which no offset disturbs.
        if (kernel.uses_distances and not dense) or (kernel.name == "linear" and move_linear):
            sample = storage.arrange(X[:: X.shape[0] // 64 + 1])
            return cls(dense, columns, _distant_centre(sample))
        return storage

    def arrange(self, X: Any) -> Any:
        if self.dense:
            X = X.toarray() if sp.issparse(X) else X
            return X if self.origin is None else X - self.origin
        X = X if sp.issparse(X) else sp.csr_array(X)
        if self.columns is not None:
            X = _renumbered(X, self.columns)
        if self.origin is not None:
            X = _moved(X, self.origin)
        return X


def core_matrix(X: Any) -> Any:
    if not sp.issparse(X):
        return _core.Matrix(X)
    # The copies keep what the core has checked safe from later changes to X.
    return _core.Matrix(X.data, X.indices.astype(np.int32), X.indptr.astype(np.int64), X.shape[1])


def _distant_centre(sample: Any) -> np.ndarray | None:
    """The rows' centre, if it is so far from zero that dot products would lose many digits.

    Only columns that are mostly filled move, so a sparse matrix stays sparse.
    """
    values = sample.data if sp.issparse(sample) else sample
    if not values.size or np.abs(values).max() < 100:
        return None
    sample = sp.csc_array(sample)
    filled = np.flatnonzero(np.diff(sample.indptr) > sample.shape[0] / 2)
    columns = sample[:, filled].toarray()
    middle = np.median(columns, axis=0)
    distant = np.abs(middle) > 30 * np.median(np.abs(columns - middle), axis=0)
    origin = np.zeros(sample.shape[1])
    origin[filled[distant]] = middle[distant]
    return origin if np.abs(origin).max() >= 100 else None


def _renumbered(X: Any, columns: np.ndarray) -> Any:
    place = np.searchsorted(columns, X.indices)
    place[np.append(columns, -1)[place] != X.indices] = len(columns)
    return sp.csr_array((X.data, place, X.indptr), shape=(X.shape[0], len(columns) + 1))


def _moved(X: Any, origin: np.ndarray) -> Any:
    """X − origin. SciPy's subtraction would add up the entries that share the last column."""
    far = np.flatnonzero(origin)
    shifted = sp.coo_array(X[:, far].toarray() - origin[far])
    given = X.tocoo()
    near = origin[given.col] == 0
    rows = np.concatenate([given.row[near], shifted.row])
    order = np.argsort(rows, kind="stable")
    data = np.concatenate([given.data[near], shifted.data])[order]
    indices = np.concatenate([given.col[near], far[shifted.col]])[order]
    indptr = np.searchsorted(rows[order], np.arange(X.shape[0] + 1))
    return sp.csr_array((data, indices, indptr), shape=X.shape)
