"""How rows are handed to the core: dense or sparse, which columns, and from what origin."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from widemargin import _core
from widemargin.engine import sparse as sp
from widemargin.engine.kernels import Kernel
from widemargin.engine.occurrence import columns_in_use, places_among

# A matrix this small is made dense, so that its model is the same to the last digit either way.
SMALL = 100_000
DENSE_ENOUGH = 0.4
# Dense rows at least this wide are made sparse, if under this share of their entries are unusual.
FEWEST_COLUMNS, SPARSE_ENOUGH = 50, 0.3
# So they are with this many columns of two values, and at most so many unusual entries a row.
FEWEST_INDICATORS, MOST_INDICATORS = 24, 33
# The kernels that the core makes from sparse rows' products in float32.
BY_PRODUCTS = "rbf", "poly", "sigmoid"
# The core keeps a number for every column, which up to this width costs nothing to speak of.
WIDE = 2**17


class Storage(NamedTuple):
    dense: bool
    # The columns in use, where they are a tiny part of the width. All others share one more.
    columns: np.ndarray | None = None
    origin: sp.csr_array | None = None

    @classmethod
    def suiting(cls, X: Any, kernel: Kernel) -> Self:
        """Choose for rows like X."""
        size = X.shape[0] * X.shape[1]
        if size <= SMALL:
            return cls(dense=True)  # distances are made from differences, which no offset disturbs
        if not sp.issparse(X):
            usual = _usual_row(X, kernel)
            return cls(dense=usual is None, origin=usual)
        if X.nnz >= DENSE_ENOUGH * size and not _are_indicators(X.data, X.shape, kernel):
            return cls(dense=True)
        columns = columns_in_use(X) if X.shape[1] > max(X.nnz, WIDE) else None
        return cls(False, columns, distant_centre(X) if kernel.uses_distances else None)

    def arrange(self, X: Any, threads: int = 1) -> Any:
        if self.dense:
            return sp.dense(X)
        if sp.issparse(X):
            X = moved(X, self.origin)
        else:
            origin = np.zeros(X.shape[1]) if self.origin is None else self.origin.toarray()[0]
            X = sp.csr_array(_core.sparse_rows(X, origin, threads), shape=X.shape)
        return X if self.columns is None else narrowed(X, self.columns)


def _usual_row(X: np.ndarray, kernel: Kernel) -> sp.csr_array | None:
    """A row from which most entries do not differ, as in a table of indicators, however scaled.

    Distances ignore a shift to that origin. Dot products do not, so for them it must be zero.
    """
    if X.shape[1] < FEWEST_INDICATORS or kernel.name not in BY_PRODUCTS:
        return None
    sample = _sample(X)
    glance = sample[:9, :: X.shape[1] // 256 + 1]  # what it rules out saves passes over the sample
    usual = np.full(X.shape[1], np.median(glance) if kernel.uses_distances else 0.0)
    if all(_are_indicators(x[x != usual[0]], x.shape, kernel) for x in (glance, sample)):
        return sp.csr_array(usual[None])
    if X.shape[1] < FEWEST_COLUMNS or np.mean(glance[1:] == glance[:-1]) < 1 - 2 * SPARSE_ENOUGH:
        return None
    if kernel.uses_distances:
        usual = np.sort(sample, axis=0)[len(sample) // 2]
    return sp.csr_array(usual[None]) if np.mean(sample != usual) < SPARSE_ENOUGH else None


def _are_indicators(entries: np.ndarray, shape: tuple[int, int], kernel: Kernel) -> bool:
    """The core counts the products of sparse rows with equal entries, which beats multiplying.

    The entries must be few enough that little is lost if some rows turn out to have others.
    """
    few = 0 < entries.size <= shape[0] * min(MOST_INDICATORS, 0.6 * shape[1])
    return few and kernel.name in BY_PRODUCTS and entries.min() == entries.max()


def _sample(X: Any) -> Any:
    step = X.shape[0] // 64 + 1
    return X[::step] if isinstance(X, np.ndarray) else X[np.arange(0, X.shape[0], step)]


def core_matrix(X: Any) -> _core.Matrix:
    if not sp.issparse(X):
        return _core.Matrix(X)
    return _core.Matrix(*compressed(X), X.shape[1])


def compressed(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, their columns, and where each row starts. X is CSR or dense."""
    if not sp.issparse(X):
        return _core.sparse_rows(X, np.zeros(X.shape[1]), 1)
    # The copies keep what the core has checked safe from later changes to X.
    return X.data, X.indices.astype(np.int32), X.indptr.astype(np.int64)


def distant_centre(X: Any) -> sp.csr_array | None:
    """The rows' centre as a row, if it is so far from zero that dot products would lose digits.

    Only columns that are mostly filled move, so a sparse matrix stays sparse.
    """
    sample = _sample(X)
    values = sample.data if sp.issparse(sample) else sample
    if not values.size or np.abs(values).max() < 100:
        return None
    sample = sp.csr_array(sample)
    used, counts = np.unique(sample.indices, return_counts=True)
    filled = used[counts > sample.shape[0] / 2]
    columns = narrowed(sample, filled).toarray()[:, :-1]
    middle = np.median(columns, axis=0)
    distant = np.abs(middle) > 30 * np.median(np.abs(columns - middle), axis=0)
    if np.abs(middle[distant]).max(initial=0) < 100:
        return None
    return sp.csr_array((middle[distant], filled[distant], [0, distant.sum()]), (1, X.shape[1]))


def moved(X: Any, origin: sp.csr_array | None) -> Any:
    """X − origin."""
    if origin is None:
        return X
    return X - (origin[np.zeros(X.shape[0], dtype=int)] if sp.issparse(X) else origin.toarray())


def narrowed(X: Any, columns: np.ndarray) -> Any:
    """X with only these columns, which ascend, and one more that all the others share."""
    place = places_among(columns, X)
    place[place < 0] = len(columns)
    return sp.csr_array((X.data, place, X.indptr), shape=(X.shape[0], len(columns) + 1))
