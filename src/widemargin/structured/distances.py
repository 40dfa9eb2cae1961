"""The ways to compare two rows by some of their features, and the kernel that joins them.

    K(x, z) = exp(−Σ weight × distance(x, z))

Each distance is a squared Euclidean one in some space of features, so K is positive semi-definite.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin import _core
from widemargin.engine.kernels import Kernel
from widemargin.engine.sparse import dense
from widemargin.engine.storage import core_matrix

# A sequence is a feature for each place, whose value is (1 + the letter's number) × LETTER. That
# is too small to count in any distance but those that read the letters back.
LETTER = 2.0**-30
NEARLY_LINEAR = 0.12  # a weight at which the kernel is little more than a dot product
_BLOCK_ROWS = 384
_LONGEST_WINDOW = 12


class Operand(NamedTuple):
    """Rows as one distance takes them, and a number for each that every comparison needs."""

    rows: Any
    sizes: np.ndarray

    def part(self, rows: slice) -> "Operand":
        return Operand(self.rows[rows], self.sizes[rows])


@dataclass(frozen=True)
class Distance:
    """A distance in the features from `start` up to `stop`. This one is the squared Euclidean."""

    start: int
    stop: int
    weight: float

    def __post_init__(self) -> None:
        if not (0 <= self.start < self.stop and 0 <= self.weight < np.inf):
            raise ValueError("a distance's features or weight are not valid")

    def times(self, factor: float) -> Self:
        return replace(self, weight=float(self.weight * factor))

    def operand(self, X: Any) -> Operand:
        """From CSR rows with all the features."""
        return Operand(X[:, self.start : self.stop], np.zeros(X.shape[0]))

    def between(self, a: Operand, b: Operand, threads: int) -> np.ndarray:
        """Without the weight. It is quickest if b has the fewer rows."""
        return _measures(a.rows, b.rows, _core.Measure.squared_distance, threads)


@dataclass(frozen=True)
class Coordinates(Distance):
    """The squared Euclidean distance, in features that are seldom 0."""

    def operand(self, X: Any) -> Operand:
        rows, sizes = super().operand(X)
        return Operand(dense(rows), sizes)


@dataclass(frozen=True)
class MinMax(Distance):
    """1 − Σ min(x, z) / Σ max(x, z), of counts (Swamidass et al. 2005)."""

    def operand(self, X: Any) -> Operand:
        rows = X[:, self.start : self.stop]
        return Operand(rows, rows @ np.ones(rows.shape[1]))

    def between(self, a: Operand, b: Operand, threads: int) -> np.ndarray:
        apart = _measures(a.rows, b.rows, _core.Measure.manhattan_distance, threads)
        maxima = (a.sizes[:, None] + b.sizes + apart) / 2
        return np.divide(apart, maxima, out=apart, where=maxima > 0)


@dataclass(frozen=True)
class _OfLetters(Distance):
    """The squared distance between two sequences' counts of words, each scaled to unit length."""

    alphabet: int

    def operand(self, X: Any) -> Operand:
        rows = X[:, self.start : self.stop]
        return Operand(rows, np.sqrt(self._squares(rows)))

    def between(self, a: Operand, b: Operand, threads: int) -> np.ndarray:
        cosines = self._products(a.rows, b.rows, threads)
        cosines /= np.outer(a.sizes.clip(min=1), b.sizes.clip(min=1))  # a sequence may have no word
        return np.maximum(np.sign(a.sizes)[:, None] + np.sign(b.sizes) - 2 * cosines, 0)

    def _squares(self, rows: Any) -> np.ndarray:
        raise NotImplementedError

    def _products(self, rows: Any, others: Any, threads: int) -> np.ndarray:
        raise NotImplementedError

    def _strings(self, rows: Any) -> _core.Strings:
        return _core.Strings(_letters(rows), rows.indptr.astype(np.int64), self.alphabet)


@dataclass(frozen=True)
class WeightedDegree(_OfLetters):
    """A word of d letters at the same place counts degree + 1 − d (Rätsch and Sonnenburg 2004)."""

    degree: int

    def _squares(self, rows: Any) -> np.ndarray:
        squares = np.empty(rows.shape[0])
        _core.weighted_degree_with_itself(self._strings(rows), self.degree, squares)
        return squares

    def _products(self, rows: Any, others: Any, threads: int) -> np.ndarray:
        products = np.empty((rows.shape[0], others.shape[0]))
        strings = self._strings(rows), self._strings(others)
        _core.weighted_degree(*strings, self.degree, products, threads)
        return products


@dataclass(frozen=True)
class GappedKmers(_OfLetters):
    """A word is any `size` letters of a `window`, which may overhang an end (Ghandi et al. 2014).

    With `both_strands` the letters are A, C, G and T, and the reverse complement counts too.
    `classes` give each letter's number in a smaller alphabet.
    """

    size: int
    window: int
    both_strands: bool = False
    classes: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.size <= self.window <= _LONGEST_WINDOW:
            raise ValueError("the gapped k-mers do not fit their window")

    def _strings(self, rows: Any) -> _core.Strings:
        if not self.classes:
            return super()._strings(rows)
        numbers = np.array([*self.classes, self.alphabet], np.uint8)
        letters = numbers.take(_letters(rows), mode="clip")
        return _core.Strings(letters, rows.indptr.astype(np.int64), self.alphabet)

    def _patterns(self) -> Iterator[tuple[np.ndarray, float]]:
        """The letters' offsets from the first, and in how many windows each such word lies."""
        for others in combinations(range(1, self.window), self.size - 1):
            offsets = np.array([0, *others], np.int32)
            yield offsets, float(self.window - offsets[-1])

    def _squares(self, rows: Any) -> np.ndarray:
        squares, strings = np.zeros(rows.shape[0]), (self._strings(rows), self._strands(rows))
        for offsets, windows in self._patterns():
            _core.add_shared_words_in_pairs(*strings, offsets, windows, squares)
        return squares

    def _products(self, rows: Any, others: Any, threads: int) -> np.ndarray:
        products = np.zeros((rows.shape[0], others.shape[0]))
        strings = self._strings(rows), self._strands(others)
        for offsets, windows in self._patterns():
            _core.add_shared_words(*strings, offsets, windows, products, threads)
        return products

    def _strands(self, rows: Any) -> _core.Strings:
        """With a space between the two, which is too wide for any word to span."""
        if not self.both_strands:
            return self._strings(rows)
        space = np.full(self.window, self.alphabet, np.uint8)
        both = [
            np.concatenate([letters, space, letters[::-1] ^ 3])  # an unknown letter stays so
            for letters in np.split(_letters(rows), rows.indptr[1:-1])
        ]
        return _core.Strings(np.concatenate(both), np.cumsum([0, *map(len, both)]), self.alphabet)


@dataclass(frozen=True)
class Component:
    """A candidate kernel for one column: distances whose weights keep their proportions.

    A weight is for a distance over its mean. One that `is_spare` does not pay for its trial where
    classes are learnt from such columns alone.
    """

    name: str
    distances: list[Distance]
    is_spare: bool = False

    def times(self, factor: float) -> Self:
        return replace(self, distances=[distance.times(factor) for distance in self.distances])

    def after(self, features: int) -> Self:
        """For rows that have so many other features first."""
        moved = [
            replace(each, start=each.start + features, stop=each.stop + features)
            for each in self.distances
        ]
        return replace(self, distances=moved)


class Compared:
    """CSR rows, made ready for the weighted sum of some distances."""

    def __init__(self, distances: Sequence[Distance], X: Any, threads: int) -> None:
        self._distances, self._count, self._threads = distances, X.shape[0], threads
        self._operands = [distance.operand(X) for distance in distances]

    def kernel_matrix(self) -> np.ndarray:
        """Of the rows with one another."""
        first, *others = self._distances
        if others or type(first) is not Distance:
            return kernel_of(self.among_themselves())
        matrix, rows = np.empty((self._count, self._count)), core_matrix(self._operands[0].rows)
        _core.kernel_matrix(
            rows, rows, Kernel("rbf", first.weight).for_core(), matrix, self._threads
        )
        return matrix

    def among_themselves(self) -> np.ndarray:
        """The sum for each pair of the rows."""
        total = np.empty((self._count, self._count))
        for first in range(0, self._count, _BLOCK_ROWS):
            block, onwards = slice(first, first + _BLOCK_ROWS), slice(first, None)
            others = [operand.part(block) for operand in self._operands]
            strip = self._between([operand.part(onwards) for operand in self._operands], others)
            total[onwards, block], total[block, onwards] = strip, strip.T
        return total

    def against(self, X: Any) -> Iterator[np.ndarray]:
        """The sums, with a column for each row of X, a block of those at a time."""
        for first in range(0, X.shape[0], _BLOCK_ROWS):
            block = X[first : first + _BLOCK_ROWS]
            others = [distance.operand(block) for distance in self._distances]
            yield self._between(self._operands, others)

    def _between(self, rows: list[Operand], others: list[Operand]) -> np.ndarray:
        total = None
        for distance, a, b in zip(self._distances, rows, others, strict=True):
            part = distance.between(a, b, self._threads)
            part *= distance.weight
            total = part if total is None else np.add(total, part, out=total)
        assert total is not None
        return total


def kernel_of(distances: np.ndarray) -> np.ndarray:
    """From their weighted sums, in whose memory it is."""
    return np.exp(np.negative(distances, out=distances), out=distances)


def _measures(A: Any, B: Any, measure: _core.Measure, threads: int) -> np.ndarray:
    """The core packs its first rows, which is the dearer part."""
    measures = np.empty((B.shape[0], A.shape[0]))
    _core.measure_matrix(core_matrix(B), core_matrix(A), measure, measures, threads)
    return measures.T


def _letters(rows: Any) -> np.ndarray:
    return (rows.data / LETTER - 1).clip(0, 255).astype(np.uint8)
