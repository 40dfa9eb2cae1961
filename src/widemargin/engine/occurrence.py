"""Which columns a CSR matrix's entries are in.

A table with a place for each column is ten times quicker than sorting or searching. It is made only
if the entries pay for it, so that neither time nor memory grows with an empty width.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def columns_in_use(X: Any) -> np.ndarray:
    """Those that have an entry, in rising order."""
    if X.shape[1] > X.nnz:
        return np.unique(X.indices)
    is_used = np.zeros(X.shape[1], dtype=bool)
    is_used[X.indices] = True
    return np.flatnonzero(is_used).astype(X.indices.dtype)


def by_entry(X: Any, of_columns: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`of_columns(X.indices)`, for a function that takes each column by itself."""
    if X.shape[1] > X.nnz:
        return of_columns(X.indices)
    return of_columns(np.arange(X.shape[1], dtype=X.indices.dtype))[X.indices]


def places_among(columns: np.ndarray, X: Any) -> np.ndarray:
    """For each entry, its column's place among these, which rise; or -1."""

    def search(wanted: np.ndarray) -> np.ndarray:
        if not len(columns):
            return np.full(len(wanted), -1)
        places = np.searchsorted(columns, wanted)
        return np.where(columns.take(places, mode="clip") == wanted, places, -1)

    return by_entry(X, search)
