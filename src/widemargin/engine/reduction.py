"""Kernel expansions on fewer of their own vectors.

The vectors are chosen one at a time, each where interpolation through those before it is most
wrong (Schaback and Wendland 2000). Their coefficients then come from least squares on many rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular

from widemargin import _core, progress
from widemargin.engine import sparse as sp
from widemargin.engine.kernels import Kernel
from widemargin.engine.storage import Storage, compressed, core_matrix

# The choice is among at most so many vectors, or twice as many as are wanted.
MOST_CANDIDATES = 8000
# It ends early when every error is under this share of the values' range.
CLOSE_ENOUGH = 1e-5
# A vector adds nothing if so small a share of K(v, v) is outside the span of those chosen.
DEPENDENT = 1e-10
RIDGE = 1e-10  # on the coefficients' norm, as a share of the largest kernel value
BLOCK_ROWS = 2048


class Basis:
    """The functions `constant` + K(vᵢ, ·). Rows and vectors may be dense or sparse."""

    def __init__(self, vectors: Any, kernel: Kernel, constant: float = 0.0) -> None:
        self.vectors, self.kernel, self.constant = vectors, kernel, constant
        self._storage = Storage.suiting(vectors, kernel)
        self._held = core_matrix(self._storage.arrange(vectors))

    def __len__(self) -> int:
        return int(self.vectors.shape[0])

    def take(self, places: np.ndarray) -> "Basis":
        return Basis(self.vectors[places], self.kernel, self.constant)

    def at(self, X: Any) -> np.ndarray:
        """A column for each function."""
        values, rows = np.empty((X.shape[0], len(self))), core_matrix(self._storage.arrange(X))
        _core.kernel_matrix(rows, self._held, self.kernel.for_core(), values, 1)
        values += self.constant
        return values

    def diagonal(self) -> np.ndarray:
        blocks = [self.take(block) for block in _blocks(len(self), 128)]
        return np.concatenate([block.at(block.vectors).diagonal() for block in blocks])


class Interpolant:
    """What is left of some functions' `values`, which may use the vectors at these `places`.

    It grows a pivoted LDLᵀ of those vectors' kernel matrix, which need not be definite.
    """

    def __init__(self, places: np.ndarray, values: np.ndarray) -> None:
        self.places, self.errors = places, values.copy()
        self.enough = (CLOSE_ENOUGH * np.ptp(values)) ** 2 if values.size else 0.0
        self.explained = np.zeros(len(places))  # of the diagonal
        self._columns, self._pivots = np.empty((16, len(places))), np.empty(0)

    def gains(self, diagonal: np.ndarray) -> np.ndarray:
        """Each vector's squared error, or 0 if it would not help."""
        own, squares = diagonal[self.places], (self.errors**2).sum(axis=1)
        is_new = np.abs(own - self.explained) > DEPENDENT * np.abs(own)
        return squares * (is_new & (squares > self.enough))

    def add(self, vector: int, kernel_values: np.ndarray) -> None:
        """Pass through this vector, whose kernel with all the vectors is given."""
        at, count = np.searchsorted(self.places, vector), len(self._pivots)
        known = self._columns[:count]
        column = kernel_values[self.places] - (known[:, at] / self._pivots) @ known
        pivot = column[at]
        if abs(pivot) > DEPENDENT * abs(kernel_values[vector]):
            if count == len(self._columns):
                self._columns = np.concatenate([known, np.empty_like(known)])
            self._columns[count], self._pivots = column, np.append(self._pivots, pivot)
            self.errors -= np.outer(column / pivot, self.errors[at])
            self.explained += column**2 / pivot
        self.errors[at] = 0


def candidates_among(places: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    return np.sort(rng.permutation(places)[: max(MOST_CANDIDATES, 2 * count)])


def choose(basis: Basis, interpolants: Sequence[Interpolant], count: int) -> np.ndarray:
    """The ascending places of at most so many vectors, and at least one."""
    diagonal, users = basis.diagonal(), [list[int]() for _ in range(len(basis))]
    for number, interpolant in enumerate(interpolants):
        for place in interpolant.places.tolist():
            users[place].append(number)
    places = np.concatenate([interpolant.places for interpolant in interpolants])
    gains = [interpolant.gains(diagonal) for interpolant in interpolants]
    chosen: list[int] = []
    while len(chosen) < count:
        progress.report("Compressing", len(chosen) / count / 2)
        totals = np.bincount(places, np.concatenate(gains), len(basis))
        totals[chosen] = 0
        best = int(totals.argmax())
        if chosen and not totals[best]:
            break
        chosen.append(best)
        [kernel_values] = basis.at(basis.vectors[best : best + 1])
        for number in users[best]:
            interpolants[number].add(best, kernel_values)
            gains[number] = interpolants[number].gains(diagonal)
    return np.sort(chosen)


def least_squares(basis: Basis, X: Any, values: np.ndarray) -> np.ndarray:
    """The coefficients, by function and vector, whose sums come nearest to the values at X.

    It keeps only the triangle of a QR factorisation, so memory does not grow with the rows.
    """
    count, width = len(basis), len(basis) + values.shape[1]
    triangle = np.zeros((width, width), order="F")
    largest = np.abs(basis.at(basis.vectors[:128])).max() or 1.0
    np.fill_diagonal(triangle[:count], RIDGE * largest)
    for block in _blocks(X.shape[0], BLOCK_ROWS):
        rows = np.hstack([basis.at(X[block]), values[block]])
        triangle, *_ = lapack.dtpqrt(0, min(width, 32), triangle, rows, overwrite_a=True)
    return solve_triangular(triangle[:count, :count], triangle[:count, count:]).T.copy()


def not_held_out(vectors: Any, X: Any, held_out: Any) -> np.ndarray:
    """The places of the vectors that a refit may see: all but copies of held-out rows alone."""
    hidden = set(_keys(held_out)) - set(_keys(X))
    places = np.flatnonzero([key not in hidden for key in _keys(vectors)])
    return places if len(places) else np.arange(vectors.shape[0])


def stacked(upper: Any, lower: Any) -> Any:
    """Sparse if either is."""
    if sp.issparse(upper) or sp.issparse(lower):
        return sp.vstack([sp.csr_array(upper), sp.csr_array(lower)], format="csr")
    return np.vstack([upper, lower])


def _keys(X: Any) -> list[tuple[int, int]]:
    """The same for rows that are equal in float32, whether they are dense or sparse."""
    keys = []
    for block in _blocks(X.shape[0], BLOCK_ROWS):
        values, columns, starts = compressed(X[block])
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
        for row in map(slice, starts[:-1], starts[1:]):
            filled = values[row] != 0
            keys.append((hash(values[row][filled].tobytes()), hash(columns[row][filled].tobytes())))
    return keys


def _blocks(count: int, size: int) -> list[np.ndarray]:
    return [np.arange(first, min(first + size, count)) for first in range(0, count, size)]
