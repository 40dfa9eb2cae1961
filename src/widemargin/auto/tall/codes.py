"""Categories in a matrix of numbers, and what each of their levels says about the target."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from widemargin.engine.sparse import dense

# With more levels than this, a category is too large to have an indicator for each.
MANY_LEVELS = 60
# With fewer, the indicators or the column's curve can say all that there is.
FEW_LEVELS = 13
MOST_PAIRS, MOST_FUNCTIONS = 45, 8
# A level's mean is shrunk as if so many more of its rows had the overall mean.
PRIOR_ROWS = 3.0
# Levels must differ by this many standard errors more than chance would make them.
EVIDENCE = 4.0


def indicator_runs(X: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    """The columns of 0 and 1; and each run of them that has exactly one 1 in every row."""
    rows = X.shape[0]
    if sp.issparse(X):
        X = sp.csc_array(X)
        ones, filled = (X == 1).sum(axis=0), (X != 0).sum(axis=0)
    else:
        ones, filled = (X == 1).sum(axis=0), np.count_nonzero(X, axis=0)
    is_indicator = ones == filled
    totals = np.append(0, np.cumsum(np.where(is_indicator, ones, rows + 1)))
    stops = np.searchsorted(totals, totals[:-1] + rows, side="right") - 1
    runs: list[np.ndarray] = []
    for first in np.flatnonzero((totals[stops] - totals[:-1] == rows) & (ones > 0) & (ones < rows)):
        is_free = not runs or first > runs[-1][-1]
        if is_free and (X[:, first : stops[first]].sum(axis=1) == 1).all():
            runs.append(np.arange(first, stops[first]))
    return np.flatnonzero(is_indicator), runs


@dataclass(frozen=True, eq=False)
class Levels:
    """A run of indicators; or, if there are `values`, one column whose whole numbers are codes."""

    columns: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values) or len(self.columns)

    def of(self, X: Any) -> np.ndarray:
        """Each row's level, from 1. One that training never saw is 0."""
        block = X[:, self.columns[0] : self.columns[-1] + 1]
        if len(self.values):
            return _places(dense(block)[:, 0], self.values)
        levels = (block != 0) @ np.arange(1, len(self) + 1)
        return np.minimum(levels, len(self))


@dataclass(frozen=True, eq=False)
class Means:
    """For each level of a category or a pair of them: its share of the rows, and its mean targets.

    `sources` are places in a list of `Levels`. The table's first row is for a key that is unknown.
    """

    sources: list[int]
    keys: np.ndarray
    table: np.ndarray

    def __post_init__(self) -> None:
        if not (self.keys.ndim == 1 and self.table.shape[:-1] == (len(self.keys) + 1,)):
            raise ValueError("the means do not match their levels")
        if not np.isfinite(self.table).all():
            raise ValueError("the means are not finite")

    @classmethod
    def learn(
        cls, sources: list[int], keys: np.ndarray, contrasts: np.ndarray, parts: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """The record; and each row's own entries, from the rows of the other `parts` alone.

        A mean that a row had a share in would tell the kernel that row's target. `contrasts` are
        the rows' weights, and then their centred targets times those weights.
        """
        distinct, places = np.unique(keys, return_inverse=True)
        count = parts.max() + 1
        cells, at = np.unique(places * count + parts, return_inverse=True)
        sums = np.column_stack([np.bincount(places, column) for column in contrasts.T])
        own = np.column_stack([np.bincount(at, column, len(cells)) for column in contrasts.T])
        total, by_part = contrasts[:, 0].sum(), np.bincount(parts, contrasts[:, 0])
        table = np.vstack([np.zeros(sums.shape[1]), _entries(sums, np.array([total]))])
        others = _entries(sums[places] - own[at], total - by_part[parts])
        return cls(sources, distinct, table), others

    def of(self, keys: np.ndarray) -> np.ndarray:
        return self.table[_places(keys, self.keys)]


def keys_of(sources: list[int], codes: list[np.ndarray], levels: list[Levels]) -> np.ndarray:
    """Each row's level of one category, or of a pair, as one number."""
    sizes = [len(levels[k]) + 1 for k in sources]
    return np.asarray(np.ravel_multi_index([codes[k] for k in sources], sizes))


def contrasts_of(targets: np.ndarray, weights: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """What `Means.learn` takes, for the `kept` functions."""
    centred = targets[:, kept] - np.average(targets[:, kept], axis=0, weights=weights)
    return np.column_stack([weights, weights[:, None] * centred])


def telling_levels(
    X: Any, runs: list[np.ndarray], numbers: np.ndarray, targets: np.ndarray, units: np.ndarray
) -> tuple[list[Levels], list[list[int]]]:
    """The categories whose levels' means are worth having, and each one and pair to have them of.

    A column of whole numbers is a category too, if its values differ in ways that no curve follows.
    `units` are rows that are independent of one another.
    """
    X, targets, found = X[units], targets[units], []
    for run in runs:
        levels = Levels(run, np.empty(0))
        evidence = _evidence(levels.of(X), targets - targets.mean(axis=0))
        if len(run) > MANY_LEVELS or (len(run) >= FEW_LEVELS and evidence > EVIDENCE):
            found.append((evidence, levels))
    for column in numbers:
        values, places = np.unique(dense(X[:, [column]])[:, 0], return_inverse=True)
        if not (2 * FEW_LEVELS <= len(values) <= len(units) / 2 and np.all(values % 1 == 0)):
            continue
        # What is left, after the mean of each few neighbouring values.
        stretches = places // 4
        means = [np.bincount(stretches, y) / np.bincount(stretches) for y in targets.T]
        evidence = _evidence(places, targets - np.column_stack(means)[stretches], len(means[0]))
        if evidence > EVIDENCE:
            found.append((evidence, Levels(np.array([column]), values)))
    kept = [levels for _, levels in sorted(found, key=lambda pair: -pair[0])]
    large = [k for k, levels in enumerate(kept) if len(levels) > MANY_LEVELS]
    pairs = sorted(combinations(large, 2), key=lambda pair: pair[::-1])[:MOST_PAIRS]
    return kept, [[k] for k in range(len(kept))] + [list(pair) for pair in pairs]


def _evidence(codes: np.ndarray, residuals: np.ndarray, fitted: int = 1) -> float:
    """An analysis of variance by level, as a z-score. So many means have been taken out already."""
    codes = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(codes)
    between = sum((np.bincount(codes, column) ** 2 / sizes).sum() for column in residuals.T)
    within = (residuals**2).sum() - between
    freedom, rest = len(sizes) - fitted, len(codes) - len(sizes)
    if min(freedom, rest) < 1 or between < 1e-12:
        return 0.0
    ratio = (between / freedom) / max(within / rest, 1e-12)
    return float(np.log(ratio) / np.sqrt(2 / freedom + 2 / rest))


def _entries(sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
    shares = sums[:, 0] / np.maximum(totals, 1e-300)
    return np.column_stack([shares, sums[:, 1:] / (sums[:, :1] + PRIOR_ROWS)])


def _places(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Among sorted values, from 1; or 0 for one that is not there."""
    places = np.minimum(np.searchsorted(known, values), len(known) - 1)
    return np.where(known[places] == values, places + 1, 0)
