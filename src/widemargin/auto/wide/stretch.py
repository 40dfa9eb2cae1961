"""A linear map of the scaled columns, which is all that is learnt about the distance."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import dot_products, kernel_values, measures_of
from widemargin.engine.scales import median_between

MOST_FOR_MEDIAN = 100


@dataclass(frozen=True, eq=False)
class Stretch:
    """Multiplies each column by its weight, and then each of some orthonormal axes by its gain."""

    weights: np.ndarray
    axes: np.ndarray  # in rows
    gains: np.ndarray

    @classmethod
    def of_columns(cls, weights: np.ndarray) -> Self:
        """The largest weight becomes 1. If they are all zero, nothing has been learnt."""
        weights = weights / weights.max() if weights.max() > 0 else np.ones(len(weights))
        return cls(weights, np.empty((0, len(weights))), np.empty(0))

    def apply(self, X: Any) -> Any:
        return self._turned(_weighted(X, self.weights))

    def backwards(self, Z: Any) -> Any:
        """The transposed map, which takes gradients back to the columns."""
        return _weighted(self._turned(Z), self.weights)

    def _turned(self, Z: Any) -> Any:
        if not len(self.axes):
            return Z
        return Z + dot_products(dot_products(Z, self.axes) * (self.gains - 1), self.axes.T)


class View:
    """Scaled rows under a stretch, with their distances once they are needed."""

    def __init__(self, scaled: Any, stretch: Stretch) -> None:
        self.scaled, self.stretch, self.rows = scaled, stretch, stretch.apply(scaled)
        self._measures: dict[Any, np.ndarray] = {}
        self._medians: dict[Any, float] = {}

    def measures(self, kernel: Kernel) -> np.ndarray:
        if kernel.measure not in self._measures:
            self._measures[kernel.measure] = measures_of(self.rows, kernel, 1)
        return self._measures[kernel.measure]

    def in_own_units(self, kernel: Kernel) -> Kernel:
        """The kernel with its gamma divided by the median distance between the rows."""
        if kernel.measure not in self._medians:
            step = self.scaled.shape[0] // MOST_FOR_MEDIAN + 1
            distances = self.measures(kernel)[::step, ::step]
            self._medians[kernel.measure] = median_between(distances, np.ones(len(distances)))
        return kernel._replace(gamma=kernel.gamma / self._medians[kernel.measure] ** kernel.power)

    def matrix(self, kernel: Kernel) -> np.ndarray:
        return kernel_values(self.measures(kernel), self.in_own_units(kernel), 1)


def _weighted(X: Any, weights: np.ndarray) -> Any:
    if not sp.issparse(X):
        return X * weights
    return sp.csr_array((X.data * weights[X.indices], X.indices, X.indptr), X.shape)
