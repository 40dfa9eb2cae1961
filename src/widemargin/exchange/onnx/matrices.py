"""Products and distances between a graph's rows and the rows of a constant matrix.

ONNX has no sparse arithmetic, so a matrix that is mostly zeros is gathered from by its entries.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.engine.sparse import dense
from widemargin.exchange.onnx.graph import BLOCK_VALUES, Value

# A matrix is kept sparse if it is larger than this, and less than this share of it is filled.
SMALL, DENSE_ENOUGH = 2**12, 0.1


def compact(matrix: Any) -> Any:
    """CSR or an array, whichever suits its entries."""
    size = matrix.shape[0] * matrix.shape[1]
    filled = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
    if size > SMALL and filled < DENSE_ENOUGH * size:
        return sp.csr_array(matrix, dtype=float)
    return np.asarray(dense(matrix), dtype=float)


def products(x: Value, matrix: Any) -> Value:
    """x @ matrix.T"""
    x.graph.holds(max(matrix.shape))
    if not sp.issparse(matrix := compact(matrix)):
        return x @ matrix.T
    x = _padded(x)
    return _by_entries(x, matrix, lambda columns, entries: _total(x.take(columns) * entries))


def distances(x: Value, matrix: Any, term: Callable[[Value], Value]) -> Value:
    """Σⱼ term(xⱼ − vⱼ) for each row v, from the differences themselves, so that nothing cancels."""
    if not sp.issparse(matrix := compact(matrix)):
        return distances_to_columns(x, x.graph.value(matrix.T), matrix.T.shape, term)
    # Where v is zero, the sum is that of all x's terms less those at v's entries. Rounded to the
    # last place of twice their total, terms add up exactly (Rump, Ogita and Oishi 2008), and so the
    # subtraction loses nothing. Only what that rounding left over is rounded again.
    terms = term(x := _padded(x))
    ceiling = terms.sum() * 2.0
    coarse = (terms + ceiling) - ceiling
    fine = terms - coarse

    def to_rows(columns: Value, entries: Value) -> Value:
        outside = coarse.sum() - _total(coarse.take(columns))
        return outside + (fine.sum() + _total(term(x.take(columns) - entries) - fine.take(columns)))

    return _by_entries(x, matrix, to_rows).op("Max", 0.0)


def distances_to_columns(
    x: Value, columns: Value, shape: tuple[int, ...], term: Callable[[Value], Value]
) -> Value:
    """As `distances`, where the vectors are the columns of a dense matrix of this shape.

    It takes a few features at a time, so that the differences stay in the processor's cache.
    """
    (width, rows), graph = shape, x.graph
    step = min(width, max(1, BLOCK_VALUES // 2 // rows))
    graph.holds(step * rows)
    upright = x.op("Unsqueeze", [2])

    def add_columns(number: Value, going: Value, total: Value) -> list[Value]:
        start = (number * step).op("Reshape", [1])
        ours = upright.op("Slice", start, end := start + step, [1])
        return [going, total + term(ours - columns.op("Slice", start, end)).sum(1, keepdims=False)]

    return graph.loop(-(-width // step), add_columns, x.take([0]) * np.zeros(rows))[0]


def square(x: Value) -> Value:
    return x * x


def _padded(x: Value) -> Value:
    return x.op("Pad", [0, 0, 0, 1])


def _total(terms: Value) -> Value:
    return terms.sum(2, keepdims=False)


def _by_entries(x: Value, matrix: sp.csr_array, reduce: Callable[[Value, Value], Value]) -> Value:
    """`reduce(columns, entries)` of rows of like length at a time, side by side in the rows' order.

    A row is filled up with zeros, in the column that `_padded` adds.
    """
    graph, lengths = x.graph, np.diff(matrix.indptr)
    graph.holds(max(2 * matrix.nnz, *matrix.shape))
    columns = np.append(matrix.indices, matrix.shape[1]).astype(np.int32)
    entries, groups, parts = np.append(matrix.data, 0), np.frexp(lengths)[1], []
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        along = np.arange(max(1, lengths[rows].max()))
        places = np.where(along < lengths[rows, None], matrix.indptr[rows, None] + along, -1)
        parts.append(reduce(graph.value(columns[places]), graph.value(entries[places])))
    return graph.beside(parts).take(groups.argsort(kind="stable").argsort())
