"""The training cases as codes, and what a solver asks of their kernel matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widemargin import _core


@dataclass(frozen=True, eq=False)
class Codes:
    """The matrix is the sum over the parts of `factor * part @ part.T`."""

    parts: list[np.ndarray]
    factors: np.ndarray

    def __len__(self) -> int:
        return len(self.parts[0])

    @cached_property
    def diagonal(self) -> np.ndarray:
        squares = [np.einsum("ij,ij->i", part, part, dtype=np.int32) for part in self.parts]
        return (self.factors[:, None] * squares).sum(axis=0)

    def matrix(self, rows: np.ndarray, threads: int) -> np.ndarray:
        """Of these cases with each other."""
        matrix = np.zeros((len(rows), len(rows)))
        for part, factor in zip(self.parts, self.factors, strict=True):
            _core.add_gram(part[rows], factor, matrix, threads)
        return matrix

    def product(self, beta: np.ndarray, threads: int) -> np.ndarray:
        """The matrix times `beta`, in float64."""
        sums = np.zeros(len(self))
        for part, (w,) in zip(self.parts, self._folded(beta[None], threads), strict=True):
            _core.project_codes(part, w, sums, threads)
        return sums

    def coefficients(self, dual: np.ndarray, threads: int) -> np.ndarray:
        """The rows w for which a series' `codes @ w` is `dual @` its kernel with these cases."""
        return np.hstack([sums.astype(np.float32) for sums in self._folded(dual, threads)])

    def _folded(self, dual: np.ndarray, threads: int) -> Iterator[np.ndarray]:
        for part, factor in zip(self.parts, self.factors, strict=True):
            sums = np.zeros((len(dual), part.shape[1]))
            _core.combine_codes(dual * factor, part, sums, threads)
            yield sums
