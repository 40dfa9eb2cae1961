"""Which of the file's columns each prepared feature came from."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from widemargin.engine.occurrence import columns_in_use
from widemargin.preparation.kept import Kept
from widemargin.preparation.table import Table
from widemargin.preparation.transformer import Preparation


class Sources(NamedTuple):
    """Feature `features[i]` came from the column `names[owners[i]]`. Both arrays only rise."""

    names: list[str]
    features: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, preparation: Preparation, X: Any, first_index: int | None = None) -> Self:
        """For prepared rows X. Of sparse features without names, only those that occur in X."""
        last = preparation.steps_[-1] if preparation.steps_ else None
        kept = last.features if isinstance(last, Kept) else None
        if table := preparation.table:
            columns = np.array(_columns_of_features(table), dtype=object)
            features, columns = np.arange(X.shape[1]), columns if kept is None else columns[kept]
            is_first = np.append(True, columns[1:] != columns[:-1])
            return cls(columns[is_first].tolist(), features, np.cumsum(is_first) - 1)
        occurring = sparse.issparse(X) and kept is None
        features = columns_in_use(X).astype(np.intp) if occurring else np.arange(X.shape[1])
        indices = (features if kept is None else kept) + (first_index != 0)
        return cls([f"feature {index}" for index in indices], features, np.arange(len(features)))

    def features_of(self, columns: Any) -> np.ndarray:
        return self.features[np.isin(self.owners, columns)]

    def greatest(self, values: np.ndarray) -> np.ndarray:
        """For each column, the greatest of its features' values."""
        return np.maximum.reduceat(values, np.flatnonzero(np.diff(self.owners, prepend=-1)))


def _columns_of_features(table: Table) -> list[str]:
    """An encoder of several columns makes one feature of each, and names it after the column."""
    return [
        name
        for encoder in table.encoders
        for name in (
            encoder.columns * encoder.width if len(encoder.columns) == 1 else encoder.feature_names
        )
    ]
