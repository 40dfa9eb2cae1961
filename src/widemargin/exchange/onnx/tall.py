"""A tall table's members: their columns, curves and patches, as `auto/tall` has them."""

from typing import Any, NamedTuple

import numpy as np

from widemargin.auto.tall.codes import Levels, Means
from widemargin.auto.tall.columns import Columns
from widemargin.auto.tall.curves import Curves
from widemargin.auto.tall.patchwork import Patchwork
from widemargin.exchange.onnx.graph import INT64, Value
from widemargin.exchange.onnx.matrices import distances_to_columns, products, square


class Placed(NamedTuple):
    """What `Columns` gives, with its places as `pieces_of` does. What it has none of is None."""

    pieces: tuple[Value, Value] | None
    flags: Value | None


def placed(x: Value, columns: Columns) -> Placed:
    found = [_level(x, levels) for levels in columns.levels]
    blocks = [x.take(columns.numbers)] if len(columns.numbers) else []
    blocks += [_means(means, found, columns.levels) for means in columns.means]
    return Placed(
        _pieces(x.graph.beside(blocks), columns.knots) if blocks else None,
        x.take(columns.flags) if len(columns.flags) else None,
    )


def points_of(rows: Placed, curves: Curves) -> Value:
    blocks = []
    if rows.pieces:
        starts, fractions = rows.pieces
        heights = curves.heights.ravel()
        blocks.append(_at(heights, starts) + fractions * _at(np.diff(heights), starts))
    if rows.flags:
        blocks.append(rows.flags * curves.weights)
    points = blocks[0].graph.beside(blocks)
    return products(points, curves.turn) if len(curves.turn) else points


def patchwork_values(points: Value, svm: Patchwork) -> Value:
    """A column for each function. A row meets only the vectors of its own patch."""
    graph, functions = points.graph, len(svm.patches[0].coef)
    graph.holds(functions)
    if len(svm.patches) == 1:
        [patch] = svm.patches
        vectors = svm.support_vectors_[np.searchsorted(svm.support_, patch.support)]
        values = _sums(points, graph.value(vectors.T).cast(), graph.value(patch.coef.T), svm)
    else:
        values = _routed(points, svm)
    return (values * svm.unit + svm.centre).finite("X is too large for this kernel")


def _at(table: np.ndarray, places: Value) -> Value:
    return places.graph.op("Gather", table, places)


def _level(x: Value, levels: Levels) -> Value:
    """`Levels.of`, in float64."""
    if len(levels.values):
        return _places(x.take(levels.columns[0]), levels.values).cast()
    is_set = x.take(levels.columns).op("Equal", 0.0).op("Not").cast()
    level = (is_set * np.arange(1.0, len(levels) + 1)).sum(1, keepdims=False)
    return level.op("Min", float(len(levels)))


def _means(means: Means, found: list[Value], levels: list[Levels]) -> Value:
    first, *others = means.sources
    keys = found[first]
    for k in others:
        keys = keys * (len(levels[k]) + 1.0) + found[k]
    return _at(means.table, _places(keys, means.keys))


def _places(values: Value, known: np.ndarray) -> Value:
    """Among sorted values, from 1; or 0 for one that is not there. It is a binary search."""
    graph = values.graph
    table, last = graph.value(np.append(-np.inf, known)), graph.value(len(known))
    places = graph.op("Expand", 0, values.op("Shape"))
    for bit in reversed(range(len(known).bit_length())):
        further = (places + 2**bit).op("Min", last)
        places = (values >= table.take(further, axis=0)).where(further, places)
    return table.take(places, axis=0).op("Equal", values).where(places, 0)


def _pieces(values: Value, knots: np.ndarray) -> tuple[Value, Value]:
    """Each value's knot before it, among those of all the curves, and how far past that it is."""
    values.graph.holds(knots.size)
    passed = values.op("Unsqueeze", [1]) >= knots.T[1:-1]
    starts = passed.cast(INT64).sum(1, keepdims=False) + knots.shape[1] * np.arange(len(knots))
    low, high = _at(knots.ravel(), starts), _at(knots.ravel()[1:], starts)
    # Where knots repeat, the quotient is not finite, and is not taken.
    within = (values > low).where((values - low) / (high - low), 0.0)
    return starts, (values >= high).where(1.0, within)


def _routed(points: Value, svm: Patchwork) -> Value:
    """A loop over the patches that these rows fall in. Patches share the vectors that overlap."""
    graph, functions, count = points.graph, len(svm.patches[0].coef), _most_vectors(svm)
    supports = np.zeros((len(svm.patches), count), np.int32)
    coefs = np.zeros((len(svm.patches), count, functions))
    for k, patch in enumerate(svm.patches):
        supports[k, : len(patch.support)] = np.searchsorted(svm.support_, patch.support)
        coefs[k, : len(patch.support)] = patch.coef.T
    nearest = (products(points, 2 * svm.anchors) - (svm.anchors**2).sum(axis=1)).argmax()
    present = nearest.op("Unique")

    def one_patch(step: Value, going: Value, values: Value) -> list[Value]:
        patch = present.take(step, axis=0)
        rows = nearest.op("Equal", patch).op("NonZero").op("Transpose")
        vectors = _at(svm.support_vectors_, _at(supports, patch)).op("Transpose").cast()
        sums = _sums(points.op("GatherND", rows), vectors, _at(coefs, patch), svm)
        return [going, values.op("ScatterND", rows, sums)]

    return graph.loop(present.op("Size"), one_patch, points.take([0]) * np.zeros(functions))[0]


def _most_vectors(svm: Patchwork) -> int:
    return max(len(patch.support) for patch in svm.patches)


def _sums(points: Value, vectors: Value, coef: Value, svm: Patchwork) -> Value:
    """Σ coefᵢ (1 + K(vᵢ, x)), where the vectors are columns."""
    shape = svm.support_vectors_.shape[1], _most_vectors(svm)
    term: Any = abs if svm.kernel == "laplacian" else square

    def of_block(block: Value) -> Value:
        distances = distances_to_columns(block, vectors, shape, term)
        if svm.kernel == "laplacian":
            return (-distances).op("Exp") @ coef
        r = distances.op("Sqrt")
        t = r * svm.coef0
        return ((t * t / 3.0 + t + 1.0) * (-r).op("Exp")) @ coef

    return points.graph.in_blocks(of_block, [points]) + coef.sum(0)
