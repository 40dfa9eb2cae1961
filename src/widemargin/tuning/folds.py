"""The default folds, and the subsamples that large data is searched on."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import check_random_state

Split = tuple[np.ndarray, np.ndarray]

FOLDS = 5
MOST_REPEATS = 10
# The folds are repeated until they hold out this many rows, or pose this many binary problems each.
ENOUGH_HELD_OUT, ENOUGH_CONTESTS = 2000, 300
# With more groups than this, chance balances the classes well enough.
MANY_GROUPS = 200
# A subsample has at least this many rows of each class, or all of them.
LEAST_OF_A_CLASS = 20


@dataclass(frozen=True)
class RepeatedFolds:
    """Shuffled folds that keep groups whole and, with `classes`, spread each class evenly.

    Unlike scikit-learn's, they accept classes of any size. Every call gives the same splits.
    """

    folds: int
    repeats: int
    classes: bool
    seed: int

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        rng = np.random.RandomState(self.seed)
        strata = _codes(y) if self.classes else np.zeros(len(y), dtype=int)
        units = None if groups is None else _codes(groups)
        for _ in range(self.repeats):
            if units is None:
                fold = self._of_rows(strata, rng)
            else:
                fold = self._of_groups(strata, units, rng)
            for k in np.unique(fold[fold >= 0]):
                yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if y is None:
            return self.folds * self.repeats
        return sum(1 for _ in self.split(X, y, groups))

    def _of_rows(self, strata: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        sizes = np.bincount(strata)
        # Without its only row, one of two classes would leave nothing to tell apart.
        kept = (sizes[strata] == 1) & (len(sizes) == 2) & (len(strata) > 2)
        order = rng.permutation(np.flatnonzero(~kept))
        fold = np.full(len(strata), -1)
        fold[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(order)) % self.folds
        return fold

    def _of_groups(
        self, strata: np.ndarray, units: np.ndarray, rng: np.random.RandomState
    ) -> np.ndarray:
        count, sizes = units.max() + 1, np.bincount(strata)
        units = rng.permutation(count)[units]
        fold = units % self.folds
        if self.folds < count <= MANY_GROUPS and len(sizes) > 1 and sizes.min() >= self.folds:
            splitter = StratifiedGroupKFold(self.folds, shuffle=True, random_state=rng)
            for k, (_, held_out) in enumerate(splitter.split(strata, strata, units)):
                fold[held_out] = k
        return fold


def default_folds(
    y: Any, groups: Any = None, random_state: Any = 0, *, classes: bool = True
) -> RepeatedFolds:
    """Five folds, repeated where the data is so small that one shuffle would decide the search."""
    rows = len(y)
    if rows < 2:
        raise ValueError(f"Cross-validation needs at least 2 rows; got {rows} sample.")
    # R² needs two rows in a fold.
    folds = min(FOLDS, rows if classes else max(2, rows // 2))
    count = _codes(y).max() + 1 if classes else 2
    contests = max(1, count * (count - 1) // 2)
    repeats = min(MOST_REPEATS, ceil(ENOUGH_HELD_OUT / rows), ceil(ENOUGH_CONTESTS / contests))
    units = rows if groups is None else _codes(groups).max() + 1
    if units < 2:
        raise ValueError("Cross-validation by groups needs at least 2 groups; got 1.")
    if units <= folds:  # every shuffle gives the same folds
        folds, repeats = int(units), 1
    seed = check_random_state(random_state).randint(2**31 - 1)
    return RepeatedFolds(folds, repeats, classes, seed)


def sampling_order(strata: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """An order of the rows whose every beginning is a stratified sample with no class left out."""
    order = rng.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    sizes = np.bincount(strata)
    rank = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    turn = np.where(rank < LEAST_OF_A_CLASS, rank - LEAST_OF_A_CLASS, rank / sizes[strata[order]])
    return order[np.argsort(turn, kind="stable")]


def _codes(labels: Any) -> np.ndarray:
    return pd.factorize(np.asarray(labels).ravel(), use_na_sentinel=False)[0]
