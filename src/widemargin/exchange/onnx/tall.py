"""A tall table's members: their columns, curves and patches, as `auto/tall` has them."""

from typing import NamedTuple

import numpy as np

from widemargin.auto.tall.codes import Levels, Means
from widemargin.auto.tall.columns import Columns
from widemargin.auto.tall.curves import Curves
from widemargin.auto.tall.patchwork import Patchwork
from widemargin.exchange.onnx.graph import Value
from widemargin.exchange.onnx.kernels import Measure, kernel_sums, measure_for
from widemargin.exchange.onnx.matrices import count_reached, products
from widemargin.exchange.onnx.precision import Precision, quickest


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
        blocks.append(starts.look_up(heights) + fractions * starts.look_up(np.diff(heights)))
    if rows.flags:
        blocks.append(rows.flags * curves.weights)
    points = blocks[0].graph.beside(blocks)
    return products(points, curves.turn) if len(curves.turn) else points


def patchwork_values(points: Value, svm: Patchwork) -> Value:
    """A column for each function. A row meets only the vectors of its own patch."""
    supports = [np.searchsorted(svm.support_, patch.support) for patch in svm.patches]
    weights = np.zeros(len(svm.support_))
    for support, patch in zip(supports, svm.patches, strict=True):
        weights[support] = np.maximum(weights[support], np.abs(patch.coef).max(axis=0))

    def sums(points: Value, precision: Precision) -> Value:
        measure = measure_for(svm.support_vectors_, svm.formula, precision)
        if len(svm.patches) > 1:
            return _routed(points, svm, supports, measure, precision)
        vectors, coef = svm.support_vectors_[supports[0]], svm.patches[0].coef
        constants = points.graph.value(vectors), points.graph.value(coef)
        shape = len(coef), [len(vectors)]
        return kernel_sums(points, *constants, shape, measure, precision) + coef.sum(axis=1)

    values = quickest(sums, points, svm.support_vectors_, weights)
    return (values * svm.unit + svm.centre).finite("X is too large for this kernel")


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
    return _places(keys, means.keys).look_up(means.table)


def _places(values: Value, known: np.ndarray) -> Value:
    """Among sorted values, from 1; or 0 for one that is not there. It is a binary search."""
    graph = values.graph
    table, last = graph.value(np.append(-np.inf, known)), graph.value(len(known))
    places = graph.op("Expand", 0, values.op("Shape"))
    for bit in reversed(range(len(known).bit_length())):
        further = (places + 2**bit).op("Min", last)
        places = (values >= table.op("GatherElements", further)).where(further, places)
    return table.op("GatherElements", places).op("Equal", values).where(places, 0)


def _pieces(values: Value, knots: np.ndarray) -> tuple[Value, Value]:
    """Each value's knot before it, among those of all the curves, and how far past that it is."""
    values.graph.holds(len(knots))
    starts = count_reached(values, knots.T[1:-1]) + knots.shape[1] * np.arange(len(knots))
    low, high = starts.look_up(knots.ravel()), starts.look_up(knots.ravel()[1:])
    # Where knots repeat, the quotient is not finite, and is not taken.
    within = (values > low).where((values - low) / (high - low), 0.0)
    return starts, (values >= high).where(1.0, within)


def _routed(
    points: Value, svm: Patchwork, own: list[np.ndarray], measure: Measure, precision: Precision
) -> Value:
    """A loop over the patches that these rows fall in. Patches share the vectors that overlap."""
    graph, functions, count = points.graph, len(svm.patches[0].coef), max(map(len, own))
    supports = np.zeros((len(svm.patches), count), np.int32)
    coefs = np.zeros((len(svm.patches), functions, count))
    for k, patch in enumerate(svm.patches):
        supports[k, : len(own[k])], coefs[k, :, : len(own[k])] = own[k], patch.coef
    nearest = (products(points, 2 * svm.anchors) - (svm.anchors**2).sum(axis=1)).argmax()
    present = nearest.op("Unique")

    def one_patch(step: Value, going: Value, values: Value) -> list[Value]:
        patch = present.take(step, axis=0)
        rows = nearest.op("Equal", patch).op("NonZero").op("Transpose")
        vectors, coef = patch.look_up(supports).look_up(svm.support_vectors_), patch.look_up(coefs)
        shape = functions, [count]
        sums = kernel_sums(points.op("GatherND", rows), vectors, coef, shape, measure, precision)
        return [going, values.op("ScatterND", rows, sums + coef.sum(1, keepdims=False))]

    return graph.loop(present.op("Size"), one_patch, points.take([0]) * np.zeros(functions))[0]
