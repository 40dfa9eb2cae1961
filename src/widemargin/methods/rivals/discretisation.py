"""Fayyad and Irani's (1993) discretisation by minimum description length.

A column is cut where that lowers the entropy of the class most, and each side is cut again, for as
long as a cut saves more than it costs to describe. All columns advance a level at a time, and a
column's zeros are counted without being stored, so wide sparse data is cheap.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import xlogy

_BLOCK = 1 << 21  # values × classes counted at a time


def cut_points(X: np.ndarray | sparse.csc_array, y: np.ndarray) -> dict[int, np.ndarray]:
    """The ascending cuts of each column that has any, for classes `y` coded 0, 1, ..."""
    cuts: dict[int, list[float]] = {}
    for start, stop in _blocks(X, y.max() + 1):
        columns, values, counts = _tabulate(sparse.csc_array(X[:, start:stop]), y)
        for above in np.sort(_accepted_cuts(columns, counts)):
            low, high = values[above - 1], values[above]
            middle = low / 2 + high / 2  # rounds up to `high` between neighbouring floats
            cuts.setdefault(int(start + columns[above]), []).append(
                middle if middle < high else low
            )
    return {column: np.array(points) for column, points in cuts.items()}


def _blocks(X: np.ndarray | sparse.csc_array, n_classes: int) -> Iterator[tuple[int, int]]:
    stored = np.full(X.shape[1], len(X)) if isinstance(X, np.ndarray) else np.diff(X.indptr)
    block = np.cumsum(stored + 1) * n_classes // _BLOCK
    edges = [0, *np.flatnonzero(np.diff(block)) + 1, X.shape[1]]
    return pairwise(edges)


def _tabulate(X: sparse.csc_array, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's distinct values in order: their column, value, and count in each class."""
    totals = np.bincount(y)
    n_classes, width, stored = len(totals), X.shape[1], np.diff(X.indptr)
    column, label = np.repeat(np.arange(width), stored), y[X.indices]
    nonzeros = np.bincount(column * n_classes + label, minlength=width * n_classes)
    zeros = totals - nonzeros.reshape(width, n_classes)
    zero_column, zero_label = np.nonzero(zeros)

    weight = np.r_[np.ones(len(column)), zeros[zero_column, zero_label]]
    value = np.r_[X.data, np.zeros(len(zero_column))]
    column, label = np.r_[column, zero_column], np.r_[label, zero_label]
    order = np.lexsort((value, column))
    column, value, label, weight = column[order], value[order], label[order], weight[order]

    new = np.r_[True, (column[1:] != column[:-1]) | (value[1:] != value[:-1])]
    cell = (np.cumsum(new) - 1) * n_classes + label
    counts = np.bincount(cell, weight, minlength=new.sum() * n_classes)
    return column[new], value[new], counts.reshape(-1, n_classes)


def _accepted_cuts(columns: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The rows of `counts` just below which a cut pays for itself."""
    below = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    low = np.flatnonzero(np.diff(columns, prepend=-1))
    high = np.r_[low[1:], len(columns)]
    accepted = [np.empty(0, dtype=int)]
    while (divisible := high - low > 1).any():
        low, high = low[divisible], high[divisible]
        cut = _best_cuts(below, low, high)
        pays = _pays(below[cut] - below[low], below[high] - below[cut], high - low - 1)
        accepted.append(cut[pays])
        low, high = np.r_[low[pays], cut[pays]], np.r_[cut[pays], high[pays]]
    return np.concatenate(accepted)


def _best_cuts(below: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """In each range of rows, the cut that leaves least entropy; the lowest, of equals."""
    candidates = high - low - 1
    first = np.cumsum(candidates) - candidates
    owner = np.repeat(np.arange(len(low)), candidates)
    cut = np.arange(len(owner)) - first[owner] + low[owner] + 1
    left = _information(below[cut] - below[low[owner]])
    remaining = left + _information(below[high[owner]] - below[cut])
    best = np.flatnonzero(remaining <= np.minimum.reduceat(remaining, first)[owner] + 1e-9)
    return cut[best[np.searchsorted(best, first)]]


def _pays(left: np.ndarray, right: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Whether the information gained exceeds that needed to name the cut and each side's code."""
    whole = left + right
    gain = _information(whole) - _information(left) - _information(right)
    k = np.count_nonzero(whole, axis=1)
    partition = k * np.log(3) + np.log1p(-2 * 3.0**-k)  # log(3ᵏ - 2), without overflow
    cost = np.log(candidates) + partition - _code(whole) + _code(left) + _code(right)
    return (gain > cost) & (k > 1)


def _information(counts: np.ndarray) -> np.ndarray:
    """Cases × entropy, in nats, of each row of class counts."""
    total = counts.sum(axis=1)
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=1)


def _code(counts: np.ndarray) -> np.ndarray:
    """Classes present × entropy: the length of a code book for each row of class counts."""
    return np.count_nonzero(counts, axis=1) * _information(counts) / counts.sum(axis=1)
