"""Products and distances between a graph's rows and the rows of a constant matrix.

ONNX has no sparse arithmetic, so a matrix that is mostly zeros is gathered from by its entries.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.engine.sparse import dense
from widemargin.exchange.onnx.graph import FLOAT, INT64, Graph, Value

# A matrix is kept sparse if it is larger than this, and less than this share of it is filled.
SMALL, DENSE_ENOUGH = 2**12, 0.1
MOST_TO_FILL = 2**24  # values of a sparse matrix that is made dense when the graph is loaded


def compact(matrix: Any) -> Any:
    """CSR or an array, whichever suits its entries."""
    size = matrix.shape[0] * matrix.shape[1]
    filled = matrix.nnz if sp.issparse(matrix) else np.count_nonzero(matrix)
    if size > SMALL and filled < DENSE_ENOUGH * size:
        return sp.csr_array(matrix, dtype=float)
    return np.asarray(dense(matrix), dtype=float)


def is_quicker_dense(matrix: Any) -> bool:
    """Of a matrix from `compact`. A product passes fifty zeros while an entry is gathered."""
    if not sp.issparse(matrix):
        return True
    return matrix.shape[0] * matrix.shape[1] <= min(50 * matrix.nnz, MOST_TO_FILL)


def filled_in(graph: Graph, matrix: np.ndarray) -> Value:
    """A dense constant. The file holds only its entries, if it is mostly zeros."""
    if not sp.issparse(entries := compact(matrix)):
        return graph.value(matrix)
    entries = entries.tocoo()
    places = np.column_stack(entries.coords).astype(np.int32)
    zeros = graph.op("Expand", 0.0, matrix.shape)
    return zeros.op("ScatterND", graph.value(places).cast(INT64), entries.data)


def products(x: Value, matrix: Any) -> Value:
    """x @ matrix.T"""
    x.graph.holds(max(matrix.shape))
    if not sp.issparse(matrix := compact(matrix)):
        return x @ matrix.T
    x = _padded(x)
    return _by_entries(x, matrix, lambda places, entries: _total(x.columns(places) * entries))


def sparse_distances(x: Value, matrix: sp.csr_array, term: Callable[[Value], Value]) -> Value:
    """Σⱼ term(xⱼ − vⱼ) for each row v, from the differences themselves, so that nothing cancels."""
    # Where v is zero, the sum is that of all x's terms less those at v's entries. Rounded to the
    # last place of twice their total, terms add up exactly (Rump, Ogita and Oishi 2008), and so the
    # subtraction loses nothing. Only what that rounding left over is rounded again.
    terms = term(x := _padded(x))
    ceiling = terms.sum() * 2.0
    coarse = (terms + ceiling) - ceiling
    fine = terms - coarse

    def to_rows(places: Value, entries: Value) -> Value:
        outside = coarse.sum() - _total(coarse.columns(places))
        return outside + (
            fine.sum() + _total(term(x.columns(places) - entries) - fine.columns(places))
        )

    return _by_entries(x, matrix, to_rows).op("Max", 0.0)


def summed_over_columns(x: Value, terms: Callable[[Value], Value], size: int, kind: int) -> Value:
    """Σⱼ terms(xⱼ), which has `size` terms for each row. It is given each row as a column."""

    def of_block(block: Value) -> Value:
        x.graph.holds(size)
        return terms(block).sum(1, keepdims=False)

    return x.graph.in_cache(of_block, [x.op("Unsqueeze", [2])], kind)


def count_reached(x: Value, marks: np.ndarray) -> Value:
    """For each value, how many of its column's marks it has reached."""

    def of_block(block: Value) -> Value:
        x.graph.holds(marks.size)
        return (block >= marks).cast(FLOAT).sum(1, keepdims=False)

    return x.graph.in_cache(of_block, [x.op("Unsqueeze", [1])], FLOAT).cast(INT64)


def square(x: Value) -> Value:
    return x * x


def _padded(x: Value) -> Value:
    return x.op("Pad", [0, 0, 0, 1])


def _total(terms: Value) -> Value:
    return terms.sum(2, keepdims=False)


def _by_entries(x: Value, matrix: sp.csr_array, reduce: Callable[[Value, Value], Value]) -> Value:
    """`reduce(places, entries)` of rows of like length at a time, side by side in the rows' order.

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
