"""The machine of a wide table with several targets."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from widemargin.caches import cache_of
from widemargin.engine import ridge
from widemargin.engine.expansion import Expansion
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import kernel_values, measures_of
from widemargin.engine.samples import Samples

MOST_ROWS = 6000  # in one kernel matrix
ACCURACY = 1e-3  # of a value, in standard deviations of its target


@dataclass(frozen=True, eq=False)
class RidgeMachine:
    """f(x) = Σ coefᵢ K(vᵢ, x) + intercept, with a row of `coef` for each target."""

    kernel: str
    gamma: float
    C: float
    support_: np.ndarray
    support_vectors_: np.ndarray | sp.csr_array | sp.csr_matrix
    coef: np.ndarray
    intercept: np.ndarray

    def __post_init__(self) -> None:
        count = self.support_vectors_.shape[0]
        if self.coef.shape != (len(self.intercept), count) or len(self.support_) != count:
            raise ValueError("the coefficients do not match their vectors")

    @classmethod
    def fitted(cls, samples: Samples, kernel: Kernel, C: float, threads: int) -> Self:
        """Too many rows for one matrix are dealt into parts, whose machines are averaged.

        Each has the C of all the rows together (Zhang, Duchi and Wainwright 2015).
        """
        support = np.flatnonzero(samples.weights)
        count = ceil(len(support) / MOST_ROWS)
        coef = np.empty((samples.y.shape[1], len(support)))
        intercept = np.zeros(len(coef))
        for part in np.array_split(np.random.RandomState(0).permutation(len(support)), count):
            rows = support[part]
            K = kernel_values(measures_of(samples.X[rows], kernel, threads), kernel, threads)
            alpha, means = ridge.solve(samples.take(rows, K), C * count)
            coef[:, part] = alpha.T / count
            intercept += means / count
        return cls(kernel.name, kernel.gamma, C, support, samples.X[support], coef, intercept)

    def values(self, X: Any, threads: int) -> np.ndarray:
        """A column for each target."""
        kept = cache_of(self)
        if not kept:
            kernel, coef = Kernel(self.kernel, self.gamma), sp.csr_array(self.coef)
            kept["expansion"] = Expansion(self.support_vectors_, coef, kernel, ACCURACY, threads)
        return kept["expansion"](X, threads) + self.intercept

    def times(self, factors: np.ndarray) -> Self:
        """With each target's function multiplied by its factor."""
        return replace(self, coef=self.coef * factors[:, None], intercept=self.intercept * factors)
