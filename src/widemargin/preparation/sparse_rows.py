"""Sparse matrices: scalings that keep a zero a zero."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from widemargin.engine.occurrence import columns_in_use, places_among
from widemargin.preparation.tally import Tally, Treatment, filled_in

_DROPPED = Treatment("dropped {} of features that training never saw", unseen=True)


@dataclass(frozen=True)
class SparseRows:
    """Rows of `width` features that store no zero, duplicate or missing value."""

    width: int
    make_dense: bool = False

    def apply(self, X: Any, tally: Tally) -> Any:
        if not sparse.issparse(X) and (np.ndim(X) != 2 or np.shape(X)[1] < self.width):
            raise ValueError(f"the model takes rows of {self.width} features, not {np.shape(X)}")
        X = sparse.csr_matrix(X if sparse.issparse(X) else np.asarray(X), dtype=float, copy=True)
        X.check_format()
        X.sum_duplicates()
        missing = np.isnan(X.data)
        tally.add(filled_in("with zero"), missing.sum())
        X.data[missing] = 0
        X.eliminate_zeros()
        tally.add(_DROPPED, np.sum(X.indices >= self.width))
        X.resize(X.shape[0], self.width)
        return X.toarray() if self.make_dense else X


@dataclass(frozen=True, eq=False)
class SparseScaling:
    """A factor for each of the `features` that occur in training; the others are dropped.

    With `tf_idf` the values are counts, and the factors inverse document frequencies.
    """

    features: np.ndarray
    factors: np.ndarray
    tf_idf: bool

    def __post_init__(self) -> None:
        if not (self.features.ndim == 1 and self.features.shape == self.factors.shape):
            raise ValueError("the scaling does not match the features")

    @classmethod
    def learn(cls, X: sparse.csr_matrix, scaling: str) -> Self:
        features = columns_in_use(X)
        columns = places_among(features, X)
        if scaling == "tfidf":
            rows = np.bincount(columns)
            return cls(features, inverse_frequencies(rows, X.shape[0]), tf_idf=True)
        largest = np.full(len(features), np.finfo(float).tiny)
        # An unpickled array's float64 is a copy of NumPy's own, on which `at` is 20 times slower.
        np.maximum.at(largest, columns, np.abs(X.data, dtype=float).view(float))
        if scaling == "maxabs":
            return cls(features, 1 / largest, tf_idf=False)
        shrunk = X.data / largest[columns]
        mean, mean_square = (np.bincount(columns, v) / X.shape[0] for v in (shrunk, shrunk**2))
        deviation = np.sqrt(np.maximum(mean_square - mean**2, 0))
        binary = np.bincount(columns, X.data != 1) == 0  # left as they are, as `Numbers` does
        spread = np.where(binary, 1, deviation * largest)
        return cls(features, 1 / np.where(deviation > 1e-7, spread, np.inf), tf_idf=False)

    def apply(self, X: sparse.csr_matrix, tally: Tally) -> sparse.csr_matrix:
        places = places_among(self.features, X)
        unseen = places < 0
        tally.add(_DROPPED, np.sum(unseen))
        factors = self.factors[places] if len(self.factors) else np.zeros(X.nnz)
        factors[unseen] = 0
        if self.tf_idf:
            return tf_idf(X, factors)
        return _with_values(X, X.data * factors)


def is_mostly_filled(X: sparse.csr_matrix) -> bool:
    """Whether this is an ordinary table that happens to be in a sparse format."""
    return 2 * X.nnz >= X.shape[0] * X.shape[1]


def holds_counts(X: sparse.csr_matrix) -> bool:
    """Whether this looks like a bag of words: very wide, nearly empty, and small whole numbers."""
    rows, width = X.shape
    if width < 1000 or not 0 < X.nnz < 0.05 * rows * width:
        return False
    return bool(X.data.min() == 1 < X.data.max() and np.all(X.data % 1 == 0))


def inverse_frequencies(rows_with_word: np.ndarray, rows: int) -> np.ndarray:
    return 1 + np.log((1 + rows) / (1 + rows_with_word))


def tf_idf(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """(1 + log count) × idf, in rows of unit length. `idf` has an entry for each stored count."""
    if np.any(counts.data < 1):
        raise ValueError(f"TF-IDF takes counts, but the data holds {counts.data.min():g}")
    return normalize(_with_values(counts, (1 + np.log(counts.data)) * idf), copy=False)


def _with_values(X: sparse.csr_matrix, values: np.ndarray) -> sparse.csr_matrix:
    result = sparse.csr_matrix((values, X.indices.copy(), X.indptr.copy()), shape=X.shape)
    result.eliminate_zeros()
    return result
