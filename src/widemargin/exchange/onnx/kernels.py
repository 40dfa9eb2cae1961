"""Kernel sums Σ coefᵢ K(vᵢ, x) over dense vectors, a tile at a time.

A runtime makes a pass over memory for each operator, and only its matrix products are near the
processor's limit. So as much as possible goes into a product, and a tile stays in the cache.
What is done to constant vectors is done once, when the runtime loads the graph.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np

from widemargin.engine.kernels import Kernel
from widemargin.exchange.onnx.graph import DOUBLE, FLOAT, Value, inexpressible
from widemargin.exchange.onnx.matrices import square, summed_over_columns
from widemargin.exchange.onnx.precision import Precision

TILE = 512  # vectors
# A distance that comes from norms errs by a rounding of them. In float64 that leaves a kernel's
# values twelve digits while the norms, in the kernel's own units, are below the first. The second
# leaves enough for values in float32.
MOST_CANCELLED, MOST_CANCELLED_ROUGHLY = 1e3, 1e7
# At this distance every kernel is 0, so rows are held within it, and their squares stay finite.
OUT_OF_REACH = 800.0
# Up to so many levels, a column's part in a Laplacian distance is quicker as a product.
FEW_LEVELS = 10


def kernel_values(arguments: Value, kernel: Kernel, kind: int = DOUBLE) -> Value:
    """From γ x·v + coef0; from the exponent; or where it has a root, from the exponent's square."""

    def number(value: float) -> Value:
        return arguments.graph.value(np.array(value, np.float32 if kind == FLOAT else float))

    match kernel.name:
        case "poly":
            return arguments.op("Pow", number(kernel.degree))
        case "sigmoid":
            return arguments.op("Tanh")
        case "rbf" | "laplacian":
            return arguments.op("Exp")
        case "exponential" | "matern":
            r, shape = arguments.op("Relu").op("Sqrt"), kernel.coef0
            if kernel.name == "exponential" or not shape:
                return (-r).op("Exp")
            return ((r * number(shape**2 / 3) + number(shape)) * r + number(1)) / r.op("Exp")
    raise inexpressible(f"the {kernel.name} kernel")


def arguments_of(distances: Callable[[Callable[[Value], Value]], Value], kernel: Kernel) -> Value:
    """What `kernel_values` takes, where `distances(term)` sums a term of each difference."""
    if kernel.power != 1:
        return distances(square) * kernel.gamma * kernel.gamma
    return distances(abs if kernel.name == "laplacian" else square) * -kernel.gamma


class Measure:
    """A way to the arguments of `kernel_values`. This one is for kernels of a dot product.

    `of_rows` and `of_vectors` give matrices with a row for each. `between` takes some of the
    former, and a tile of the latter as columns, both in the type `kind`.
    """

    def __init__(self, vectors: np.ndarray, kernel: Kernel, kind: int) -> None:
        self.kernel, self.kind, self.width = kernel, kind, vectors.shape[1]

    def of_rows(self, x: Value) -> list[Value]:
        return [_with(x * np.full(self.width, self.kernel.gamma), self.kernel.coef0)]

    def of_vectors(self, v: Value) -> list[Value]:
        return [_with(v, 1.0)]

    def between(self, rows: Sequence[Value], tile: Sequence[Value]) -> Value:
        return reduce(add, (ours @ theirs for ours, theirs in zip(rows, tile, strict=True)))


class Differences(Measure):
    """Distances from the differences themselves: slow, but nothing cancels."""

    def of_rows(self, x: Value) -> list[Value]:
        return [x]

    def of_vectors(self, v: Value) -> list[Value]:
        return [v]

    def between(self, rows: Sequence[Value], tile: Sequence[Value]) -> Value:
        def distances(term: Callable[[Value], Value]) -> Value:
            return summed_over_columns(
                rows[0], lambda x: term(x - tile[0]), self.width * TILE, DOUBLE
            )

        return arguments_of(distances, self.kernel).op("Min", OUT_OF_REACH**2)


class Squares(Measure):
    """|x − v|² = |x|² + |v|² − 2 x·v as one product, in the kernel's units about the median."""

    def __init__(self, vectors: np.ndarray, kernel: Kernel, kind: int) -> None:
        super().__init__(vectors, kernel, kind)
        self.sign = -1.0 if kernel.name == "rbf" else 1.0
        self.centre = np.median(vectors, axis=0).astype(float)
        self.scale = np.sqrt(kernel.gamma) if kernel.name == "rbf" else kernel.gamma
        with np.errstate(over="ignore"):
            self.most_norm = self.norms((vectors - self.centre) * self.scale).max()

    def norms(self, points: np.ndarray) -> np.ndarray:
        return (points * points).sum(axis=1)

    def placed(self, x: Value) -> Value:
        reach = float(self.most_norm) + OUT_OF_REACH
        return ((x - self.centre) * np.full(self.width, self.scale)).op("Clip", -reach, reach)

    def of_rows(self, x: Value) -> list[Value]:
        x = self.placed(x)
        return [_with(x.graph.beside([x, square(x).sum()]), 1.0)]

    def of_vectors(self, v: Value) -> list[Value]:
        v = self.placed(v)
        return [v.graph.beside([_with(v * -2.0, 1.0), square(v).sum()]) * self.sign]


class SplitSquares(Squares):
    """Squares fit for a root, which would turn an error of 10⁻¹⁶ near zero into one of 10⁻⁸.

    Points are rounded to a grid on which the product is exact (Ozaki, Ogita, Oishi and Rump 2012).
    A second product adds what the rounding left over.
    """

    def split(self, x: Value) -> tuple[Value, Value, Value]:
        """The point on the grid, the rest, and the rest's part in the squared norm."""
        x = self.placed(x)
        high = (x / self.step).op("Round") * self.step
        return high, x - high, ((x - high) * (x + high)).sum()

    @property
    def step(self) -> float:
        return 2.0 ** (np.frexp(np.sqrt(self.most_norm))[1] - 24)

    def of_rows(self, x: Value) -> list[Value]:
        high, low, rest = self.split(x)
        parts = [high, square(high).sum()], [high, low, rest]
        return [_with(x.graph.beside(part), 1.0) for part in parts]

    def of_vectors(self, v: Value) -> list[Value]:
        (high, low, rest), beside = self.split(v), v.graph.beside
        # Less that product's own rounding, so that a vector's distance from itself is 0.
        rest = rest - 2.0**-24 * self.step**2
        return [
            beside([_with(high * -2.0, 1.0), square(high).sum()]),
            beside([_with(beside([low, high + low]) * -2.0, 1.0), rest]),
        ]


class Minima(Squares):
    """−|x − v| = 2 min(x, v) − x − v, which takes one pass less than the difference does.

    In a column with few levels, a row's distance from each is picked by a product instead.
    """

    def __init__(self, vectors: np.ndarray, kernel: Kernel, kind: int) -> None:
        super().__init__(vectors, kernel, kind)
        levels = [np.unique(column) for column in vectors.T]
        counts = np.array([len(each) for each in levels])
        self.many, few = np.flatnonzero(counts > FEW_LEVELS), np.flatnonzero(counts <= FEW_LEVELS)
        self.owners = np.repeat(few, counts[few])
        self.levels = np.concatenate([np.empty(0), *(levels[column] for column in few)])

    def norms(self, points: np.ndarray) -> np.ndarray:
        return np.abs(points).sum(axis=1)

    def of_rows(self, x: Value) -> list[Value]:
        to_levels = (abs(x.take(self.owners) - self.levels) * self.scale).op("Min", OUT_OF_REACH)
        x.graph.holds(len(self.levels))
        doubled, total = self._continuous(x)
        return [_with(x.graph.beside([to_levels, total]), 1.0), *doubled]

    def of_vectors(self, v: Value) -> list[Value]:
        at_levels = v.take(self.owners).op("Equal", self.levels).cast()
        doubled, total = self._continuous(v)
        return [-v.graph.beside([_with(at_levels, 1.0), total]), *doubled]

    def between(self, rows: Sequence[Value], tile: Sequence[Value]) -> Value:
        exponents = rows[0] @ tile[0]
        if not len(self.many):
            return exponents
        size = len(self.many) * TILE
        return exponents + summed_over_columns(
            rows[1], lambda x: x.op("Min", tile[1]), size, self.kind
        )

    def _continuous(self, x: Value) -> tuple[list[Value], Value]:
        """Twice the columns with many levels, if there are any, and their sum."""
        if not len(self.many):
            return [], x.take([0]) * 0.0
        x = self.placed(x)
        x = x.take(self.many) if len(self.many) < self.width else x
        return [x + x], x.sum()


def measure_for(vectors: np.ndarray, kernel: Kernel, precision: Precision) -> Measure:
    if not kernel.uses_distances:
        return Measure(vectors, kernel, precision.measure)
    kind = Minima if kernel.name == "laplacian" else Squares
    if kernel.power != 1 and precision.values == DOUBLE:
        kind = SplitSquares
    measure = kind(vectors, kernel, precision.measure)
    if measure.most_norm <= MOST_CANCELLED:
        return measure
    if measure.most_norm <= MOST_CANCELLED_ROUGHLY and precision.values == FLOAT:
        return kind(vectors, kernel, DOUBLE)
    return Differences(vectors, kernel, DOUBLE)


def kernel_sums(
    x: Value,
    vectors: Value,
    coef: Value,
    shape: tuple[int, Sequence[int]],
    measure: Measure,
    precision: Precision,
) -> Value:
    """`coef` has a row for each function. `shape` is their number, and the vectors in each run.

    Each run of vectors gives a column for each function.
    """
    graph, (functions, runs) = x.graph, shape
    graph.holds(max(measure.width, functions * len(runs)))
    matrices = [
        each.cast(measure.kind).op("Transpose") for each in measure.of_vectors(vectors.cast())
    ]
    matrices.append(coef.cast(precision.values))

    def tiles_of(start: int, end: int) -> list[list[Value]]:
        cuts = np.linspace(start, end, -(-(end - start) // TILE) + 1).astype(np.int64)
        return [[each.op("Slice", [a], [b], [1]) for each in matrices] for a, b in pairwise(cuts)]

    tiles = [tiles_of(*ends) for ends in pairwise(np.cumsum([0, *runs]))]

    def of_tile(rows: Sequence[Value], tile: list[Value]) -> Value:
        arguments = measure.between(rows, tile[:-1]).cast(precision.values)
        values = kernel_values(arguments, measure.kernel, precision.values)
        if functions == 1:  # a product with one row is thrice as fast as one with one column
            return tile[-1].op("Gemm", values, transB=True).op("Reshape", [-1, 1]).cast()
        return values.op("Gemm", tile[-1], transB=True).cast()

    def of_block(*rows: Value) -> Value:
        graph.holds(min(TILE, max(runs)))
        sums: list[Any] = [
            reduce(add, (of_tile(rows, tile) for tile in run))
            if run
            else rows[0].take([0]).cast() * np.zeros(functions)
            for run in tiles
        ]
        return graph.beside(sums)

    return graph.in_cache(of_block, [each.cast(measure.kind) for each in measure.of_rows(x)])


def _with(matrix: Value, number: float) -> Value:
    """With a last column of this number."""
    return matrix.op("Pad", [0, 0, 0, 1], float(number))
