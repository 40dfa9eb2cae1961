"""Rows as points, and the copies and near copies among them."""

from functools import cache
from math import ceil, log2
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from threadpoolctl import ThreadpoolController

_WIDEST = 256  # wider rows are projected at random, which keeps their distances
_WIDE = 50  # so many features may be a spectrum
_COMPONENTS = 20
_FINE = 15  # distinct values of a measurement, as against a category or a grade
_MANY = 20  # coarse features in which two rows differ
_CHANCE_COPIES = 0.01  # that a row is expected to have, if its features are independent
_CLUMP, _NEIGHBOURS, _FEWEST_CLUMPS = 10, 30, 12
_LEAP, _CLEAR_LEAP = 4.5, 8.0  # times the usual: one independent row in 6, and in 100, has such
_ALL_PAIRS, _LEAF, _TREES = 2000, 100, 6
_libraries = cache(ThreadpoolController)  # finding them takes longer than a small table's doubts


def one_thread() -> Any:
    """A context in which matrix products round alike, however many cores there are."""
    return _libraries().limit(limits=1, user_api="blas")


def matrix(X: Any) -> Any:
    """Rows as they are, or series as rows with zeros in their gaps."""
    if sparse.issparse(X):
        return X
    if isinstance(X, list) or X.ndim > 2 or np.isnan(X).any():
        return np.nan_to_num(_padded(X)).reshape(len(X), -1)
    return X


def views_of(X: Any, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows as dense points. Spectra are also whitened, as the instrument varies them most."""
    if not X.shape[1]:
        return [np.zeros(X.shape)]
    if X.shape[1] > _WIDEST or sparse.issparse(X):
        width = X.shape[1]
        places = np.arange(width), rng.permutation(width) % _WIDEST
        X = X @ sparse.csr_matrix((rng.choice([-1.0, 1.0], width), places))
        if sparse.issparse(X):
            return [X.toarray()]
    X = X - X.mean(axis=0)
    if X.shape[1] < _WIDE:
        return [X]
    some = X[rng.permutation(len(X))[:_WIDEST]]
    spreads, directions = np.linalg.eigh(some @ some.T)
    if spreads[-3:].sum() <= 0.8 * spreads.sum():
        return [X]
    kept = np.flatnonzero(spreads > 1e-12 * spreads[-1])[-min(_COMPONENTS, len(X) // 4) :]
    return [X, X @ (some.T @ directions[:, kept] / spreads[kept])]


def summaries(X: Any) -> np.ndarray:
    """Each channel's level, spread and roughness, in which windows that overlap are alike."""
    series = np.ma.masked_invalid(_padded(X))
    steps = [series[..., lag:] - series[..., :-lag] for lag in (1, 2, 4, 8, 16)]
    parts = [series.mean(axis=2), series.std(axis=2), series.min(axis=2), series.max(axis=2)]
    parts += [abs(step).mean(axis=2) / parts[1] for step in steps if step.size]
    values = np.ma.hstack(parts)
    return ((values - values.mean(axis=0)) / values.std(axis=0)).filled(0)


def measurements(X: Any) -> Any:
    """X without its coarse features, which put independent rows in clumps unless they are many."""
    some = X[:: 1 + X.shape[0] // 500]
    are_many = (some[1:] != some[:-1]).sum() >= _MANY * some.shape[0]
    if sparse.issparse(X):
        return X if are_many else X[:, :0]
    steps = np.count_nonzero(np.diff(np.sort(some, axis=0), axis=0), axis=0)
    fine = steps >= min(_FINE, len(some) // 4)
    return X if fine.all() or (are_many and fine.sum() < 3) else X[:, fine]


def equal_rows(X: Any) -> np.ndarray:
    """A code for each distinct row."""
    weights = np.random.default_rng(0).normal(size=X.shape[1])
    if sparse.issparse(X):
        return pd.factorize(X.sorted_indices() @ weights)[0]
    return pd.factorize(np.einsum("ij,j->i", X, weights))[0]  # BLAS rounds equal rows differently


def copies(X: Any) -> np.ndarray:
    """A code for each row, shared by its copies unless its values are so common as to recur."""
    codes, count = equal_rows(X), X.shape[0]
    repeated = np.flatnonzero(np.bincount(codes)[codes] > 1)
    if not len(repeated):
        return codes
    if sparse.issparse(X):
        share = np.bincount(X.indices, minlength=X.shape[1]).clip(0.5, count - 0.5) / count
        logs = (X[repeated] != 0) @ np.log(share / (1 - share)) + np.log1p(-share).sum()
    else:
        logs = np.zeros(len(repeated))
        for column in X.T:
            values = pd.factorize(column)[0]
            logs += np.log(np.bincount(values)[values[repeated]] / count)
            if count * np.exp(logs.max()) < _CHANCE_COPIES:
                break
    return parted(codes, repeated[count * np.exp(logs) >= _CHANCE_COPIES])


def near_copies(points: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A code for each clump of points, if clumps are commoner than chance makes them."""
    codes = equal_rows(points)
    points = points[np.unique(codes, return_index=True)[1]]
    if len(points) < 2 * _CLUMP:
        return None
    is_small = len(points) <= _ALL_PAIRS
    tried = rng.permutation(_leaves(points, _ALL_PAIRS if is_small else 4 * _LEAF, rng))[:3]
    inner, outer, leaps = np.hstack([_edges(points[leaf]) for leaf in tried])
    if np.sum(leaps > _CLEAR_LEAP) < 8 + 0.04 * len(leaps):
        return None
    # Where clumps are the rule, a doubtful pair is more likely to be one than not.
    towards_outer = 0.25
    if np.mean(leaps > _LEAP) > 1 / 3:
        towards_outer = 0.75 if is_small else 0.4  # single links make chains, and averages do not
    width = np.median((inner * (outer / inner) ** towards_outer)[leaps > _CLEAR_LEAP])
    if is_small:
        pairs = np.sqrt(squareform(squared_distances(points), checks=False))
        clumps = fcluster(linkage(pairs, "average"), width, "distance")
    else:  # a pair that one tree parts shares a leaf of another
        leaves = [leaf for _ in range(_TREES) for leaf in _leaves(points, _LEAF, rng)]
        links = [np.empty((2, 0), dtype=np.intp)]
        left, right = _factors_of_distances(points)
        for leaf in leaves:
            near = np.flatnonzero(left.take(leaf, 0) @ right.take(leaf, 0).T <= width**2)
            if len(near) <= _CLUMP * len(leaf):
                links.append(leaf[np.array(np.divmod(near, len(leaf)))])
        clumps = _components(np.hstack(links), len(points))
    clumps = parted(clumps, np.bincount(clumps)[clumps] > 3 * _CLUMP)  # a dense region is no clump
    return clumps[codes] if np.sum(np.bincount(clumps) > 1) >= _FEWEST_CLUMPS else None


def distances(points: np.ndarray, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[rows] - points[others], axis=-1)


def squared_distances(points: np.ndarray) -> np.ndarray:
    left, right = _factors_of_distances(points)
    squares = left @ right.T
    return np.maximum(squares, 0, out=squares)


def _factors_of_distances(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows whose products are the squared distances between the points."""
    points = np.subtract(points, points.mean(axis=0), order="C")
    lengths, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points))
    return np.column_stack([points, lengths, ones]), np.column_stack([-2 * points, ones, lengths])


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that keep whole those of both."""
    offset = first.max() + 1
    return _components(np.array([first, second + offset]), offset + second.max() + 1)[first]


def parted(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The codes, with one of its own for each of these rows."""
    codes = codes.copy()
    codes[rows] = -1 - np.arange(len(codes))[rows]
    return pd.factorize(codes)[0]


def _edges(points: np.ndarray) -> np.ndarray:
    """For each point, the distances before and after its greatest leap, and the leap's size.

    Among independent rows in any dimension, the leap j log(d[j + 1] / d[j]) between the distances
    to successive neighbours has the same exponential distribution for every j.
    """
    count = min(_NEIGHBOURS, len(points) - 1)
    nearest = np.sqrt(np.sort(np.partition(squared_distances(points), count)[:, : count + 1]))
    nearest = np.maximum(nearest[:, 1:], 1e-5 * np.median(nearest) + 1e-100)
    leaps = np.arange(1, count) * np.diff(np.log(nearest))
    each, last = np.arange(len(points)), leaps[:, : min(_CLUMP, len(points) // 6)].argmax(axis=1)
    usual = (leaps.sum(axis=1) - leaps[each, last]) / (count - 2)
    leap = leaps[each, last] / np.maximum(usual, 0.01)
    return np.array([nearest[each, last], nearest[each, last + 1], leap])


def _leaves(points: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Sets of one size, made by halving the rows along random lines. A few rows are left over."""
    depth = max(0, ceil(log2(len(points) / most)))
    leaves = rng.permutation(len(points))[None, : len(points) >> depth << depth]
    starts, ends = points[rng.integers(len(points), size=(2, depth))]
    for places in (ends - starts) @ points.T:
        half = leaves.shape[1] // 2
        order = np.argpartition(places[leaves], half)
        leaves = np.take_along_axis(leaves, order, axis=1).reshape(-1, half)
    return leaves


def _components(links: np.ndarray, count: int) -> np.ndarray:
    graph = sparse.coo_matrix((np.ones(links.shape[1]), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _padded(X: Any) -> np.ndarray:
    """Series as (cases, channels, length), with NaN after the end of a short one."""
    if not isinstance(X, list):
        return X.reshape(len(X), -1, X.shape[-1])
    cases = [np.atleast_2d(case) for case in X]
    padded = np.full((len(X), len(cases[0]), max(case.shape[1] for case in cases)), np.nan)
    for row, case in zip(padded, cases, strict=True):
        row[:, : case.shape[1]] = case
    return padded
