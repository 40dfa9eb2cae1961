"""Rows that repeat one another, exactly or but for the noise of a measurement.

Among independent rows the distances to one's neighbours grow smoothly, in any dimension:
j log(d[j + 1] / d[j]) has the same exponential distribution for every j. Repeats show as a clump
with a leap after it.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.metrics import pairwise_distances_chunked

from widemargin.engine.folds import codes_of
from widemargin.io import Dataset
from widemargin.preparation.columns import named_table

_ASKED = 150  # rows whose neighbours are looked up
_MOST_ROWS, _MOST_CELLS = 20_000, 10_000_000  # of larger data, only the first rows are searched
_FILED, _COMPONENTS = 420, 20  # the first rows, and the directions in which they are compared
_CLUMP, _NEIGHBOURS = 10, 30
_LEAP = 4.5  # times the mean step: about one row in six has such a leap by chance
_FEWEST_ROWS, _FEWEST_COLUMNS = 20, 3
_LEAST_SHARE = 0.5


def share_of_replicates(data: Dataset, columns: list[str], classes: bool) -> float:
    """The share of rows with a repeat that has their label but not their group, if it is large."""
    X = _points(data, columns)
    if X is None or len(data) < _FEWEST_ROWS or _is_coarse(X):
        return 0.0
    count = min(len(data), _rows_that_fit(X))
    y = np.asarray(data.y)[:count]
    y, near = (codes_of(y), 0) if classes else (y, y.std() / 10)
    units = np.arange(count) if data.groups is None else data.groups
    X, rows, found = _scaled(X[:count]), _some(count), []
    for row, clump in zip(rows, _clumps(X, rows), strict=True):
        is_a_class = classes and len(clump) + 1 >= np.sum(y == y[row])
        repeats = (abs(y[clump] - y[row]) <= near) & (units[clump] != units[row])
        found.append(repeats.any() and repeats.mean() > 0.5 and not is_a_class)
    if np.mean(found) >= _LEAST_SHARE:
        return float(np.mean(found))
    if data.groups is not None:
        return 0.0
    # Noisy repeats make no clump, but are usually filed one after another.
    return float(_in_blocks(X[:_FILED], y[:_FILED])) if classes else _share_in_runs(y)


def share_seen_before(data: Dataset, test: Dataset, columns: list[str]) -> float:
    """The share of test rows that repeat a training row; 0 if chance would explain it."""
    ours, theirs = _keys(data, data, columns), _keys(test, data, columns)
    X, others = _points(data, columns), _points(test, columns, data)
    X = None if X is None or _is_coarse(X) else X
    copies, repeated = np.isin(theirs, ours).mean(), pd.Index(ours).duplicated(keep=False).sum()
    by_chance = (repeated + 4 * (X is None)) / len(ours)  # coarse rows agree now and then
    if copies > by_chance + 4 * np.sqrt(by_chance * (1 / len(ours) + 1 / len(theirs))):
        return float(copies) if copies >= 0.01 else 0.0
    if X is None or others is None or X.shape[1] != others.shape[1] or len(data) < _FEWEST_ROWS:
        return 0.0
    X, others = X[: _rows_that_fit(X)], others[_some(len(test))]
    both = _scaled((sparse.vstack if sparse.issparse(X) else np.vstack)([X, others]))
    clumps = _clumps(both, np.arange(X.shape[0], both.shape[0]))
    share = float(np.mean([np.any(clump < X.shape[0]) for clump in clumps]))
    return share if share >= _LEAST_SHARE + by_chance else 0.0


def _share_in_runs(y: np.ndarray) -> float:
    """The share of rows in a run of one quantity, if runs are the rule and sorting is not why."""
    starts = np.flatnonzero(np.append(True, np.diff(y) != 0))
    sizes, values = np.diff(starts, append=len(y)), y[starts]
    share, rising = sizes[sizes > 1].sum() / len(y), np.mean(np.diff(values, prepend=0) > 0)
    own_values = len(np.unique(values)) >= max(_FEWEST_ROWS / 2, 0.5 * len(values))
    return float(share) if own_values and share >= 0.8 and 0.15 < rising < 0.85 else 0.0


def _in_blocks(X: Any, y: np.ndarray) -> bool:
    """Whether rows come in blocks of one size and class, within which they are more alike."""
    changes, places = np.flatnonzero(np.diff(y)) + 1, np.arange(1, len(y))
    if not (sizes := [size for size in range(2, _CLUMP + 1) if not np.any(changes % size)]):
        return False
    # Whitened, since a spectrum's largest variations are often those of the instrument.
    products = X @ X.T
    spreads, directions = np.linalg.eigh(products.toarray() if sparse.issparse(X) else products)
    whitened = directions[:, spreads > 1e-9 * spreads[-1]][:, -min(_COMPONENTS, len(y) // 4) :]
    steps, alike = np.linalg.norm(np.diff(whitened, axis=0), axis=1), np.diff(y) == 0
    for size in sizes:
        within, between = steps[places % size > 0], steps[(places % size == 0) & alike]
        if len(between) and stats.mannwhitneyu(within, between, alternative="less").pvalue < 1e-4:
            return True
    return False


def _clumps(X: Any, rows: np.ndarray) -> list[np.ndarray]:
    """For each of the rows, its neighbours before any leap."""
    count = min(_NEIGHBOURS, X.shape[0] - 1)

    def nearest(distances: np.ndarray, start: int) -> tuple[np.ndarray, np.ndarray]:
        distances[np.arange(len(distances)), rows[start : start + len(distances)]] = np.inf
        some = np.argpartition(distances, count - 1)[:, :count]
        some = np.take_along_axis(some, np.take_along_axis(distances, some, 1).argsort(), 1)
        return some, np.take_along_axis(distances, some, 1)

    chunks = pairwise_distances_chunked(X[rows], X, reduce_func=nearest, working_memory=64)
    neighbours, distances = map(np.concatenate, zip(*chunks, strict=True))
    distances = np.maximum(distances, 1e-5 * distances.max() or 1)  # copies differ by rounding
    steps = np.arange(1, count) * np.diff(np.log(distances))
    most = min(_CLUMP, count // 2)
    sizes, leaps = steps[:, :most].argmax(axis=1) + 1, steps[:, :most].max(axis=1)
    # On a lattice, as of counts or categories, every step is a tie or a leap.
    smooth = np.mean(steps[:, most:] > 1e-6, axis=1) > 0.2
    sizes *= smooth & (leaps > _LEAP * steps[:, most:].mean(axis=1))
    return [row[:size] for row, size in zip(neighbours, sizes, strict=True)]


def _points(data: Dataset, columns: list[str], like: Dataset | None = None) -> Any:
    """The measurements as a matrix, or None where they are too few for a near copy to be news."""
    X = data.X
    if isinstance(X, list):
        shortest = min(np.shape(case)[-1] for case in X)
        X = np.array([np.asarray(case)[..., :shortest] for case in X])
    if (table := named_table(data, like)).size:
        X = table[[name for name in columns if name in table]].select_dtypes("number")
    X = X if sparse.issparse(X) else np.asarray(X, dtype=float).reshape(len(data), -1)
    return X if X.shape[1] >= _FEWEST_COLUMNS else None


def _is_coarse(X: Any) -> bool:
    """Whether the columns have so few values that, even if independent, they would repeat a row."""
    if sparse.issparse(X):
        return False
    columns = X[:_FILED, :: max(1, X.shape[1] // 100)].T
    shares = (np.unique(column, return_counts=True)[1] / len(column) for column in columns)
    return bool(X.shape[0] * np.prod([np.sum(share**2) for share in shares]) > 0.01)


def _keys(data: Dataset, like: Dataset, columns: list[str]) -> np.ndarray:
    """A hash of each row."""
    if (table := named_table(data, like)).size:
        table = table[[name for name in columns if name in table]]
        if table.size and not all(dtype.kind in "iuf" for dtype in table.dtypes):
            table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
            return pd.util.hash_pandas_object(table, index=False).to_numpy()
    X = table.to_numpy(float, na_value=np.nan) if len(table.index) else data.X
    if sparse.issparse(X):
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        return np.bincount(rows, X.data * np.cos(X.indices), X.shape[0])
    return np.array([hash(np.asarray(row, dtype=float).tobytes()) for row in X])


def _scaled(X: Any) -> Any:
    """Each column in its own standard deviations, with gaps at its mean."""
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, dtype=float)
        used, indices = np.unique(X.indices, return_inverse=True)
        entries = np.nan_to_num(X.data), indices, X.indptr
        return sparse.csr_matrix(entries, shape=(X.shape[0], max(1, len(used))))
    known = np.isfinite(X)
    X = np.where(known, X / np.abs(X).max(axis=0, where=known, initial=1e-300), 0)
    X = known * (X - X.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    return X / np.maximum(X.std(axis=0), 1e-12)


def _rows_that_fit(X: Any) -> int:
    return int(np.clip(_MOST_CELLS * X.shape[0] // max(X.size, 1), _FEWEST_ROWS, _MOST_ROWS))


def _some(count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:_ASKED])
