"""The step that keeps some of the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.engine.occurrence import places_among
from widemargin.preparation.tally import Tally


@dataclass(frozen=True, eq=False)
class Kept:
    """Only these `features`, which are positions in rising order."""

    features: np.ndarray

    def __post_init__(self) -> None:
        features = self.features
        is_list = features.ndim == 1 and features.size and features.dtype.kind == "i"
        if not (is_list and np.all(np.diff(features, prepend=-1) > 0)):
            raise ValueError("the kept features are not positions in rising order")

    def apply(self, X: Any, tally: Tally) -> Any:
        if self.features[-1] >= X.shape[1]:
            raise ValueError(f"the model needs more features than the data's {X.shape[1]}")
        return taken(X, self.features)


def taken(X: Any, features: np.ndarray) -> Any:
    """`X[:, features]` for rising positions, in memory that does not grow with a sparse width."""
    if not sparse.issparse(X):
        return X.take(features, axis=1)
    places = places_among(features, X)
    kept = places >= 0
    starts = X.indptr - np.searchsorted(np.flatnonzero(~kept), X.indptr)
    entries = X.data[kept], places[kept], starts
    return sparse.csr_matrix(entries, shape=(X.shape[0], len(features)))
