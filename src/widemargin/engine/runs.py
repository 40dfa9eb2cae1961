"""Many short arrays as one long one.

With many classes, stating each pair's problem by itself would take longer than solving it. So all
of a model's problems lie end to end, and are stated, solved and read together.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np


class Runs:
    """The division of arrays into consecutive runs of entries, none of them empty."""

    def __init__(self, sizes: Any) -> None:
        self.sizes = np.asarray(sizes, dtype=np.int64)
        self.ends = self.sizes.cumsum()
        self.begins = self.ends - self.sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def __iter__(self) -> Iterator[slice]:
        return map(slice, self.begins.tolist(), self.ends.tolist())

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each run's total."""
        return np.add.reduceat(values, self.begins, axis=-1)

    def repeat(self, values: np.ndarray) -> np.ndarray:
        """Each run's value, at each of its entries."""
        return values.repeat(self.sizes)

    def entries(self, chosen: Any) -> np.ndarray:
        """The places of these runs' entries. A run may be chosen more than once."""
        sizes = self.sizes[chosen]
        ends = sizes.cumsum()
        return (self.ends[chosen] - ends).repeat(sizes) + np.arange(sizes.sum())
