"""Every division of the rows: folds, and the subsamples that large data is searched on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np

Split = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those held out

FOLDS = 5
MOST_REPEATS = 10
# The folds are repeated until they hold out this many rows, or pose this many binary problems each.
ENOUGH_HELD_OUT, ENOUGH_PAIRS = 2000, 300
# With more groups than this, they are dealt out as rows are, each by the class of one of its rows.
MANY_GROUPS = 2000
# A subsample has at least this many rows of each class, or all of them.
LEAST_OF_A_CLASS = 20
# Groups exchange labels only if the variances of their mean labels are within this ratio.
LIKE_VARIANCES = 1.4


@dataclass(frozen=True)
class Folds:
    """Shuffled folds that keep groups whole and, if `stratified`, spread each class evenly.

    It is a splitter in scikit-learn's sense, but accepts classes of any size. Each repeat holds out
    every row once, and every call gives the same splits.
    """

    count: int
    repeats: int = 1
    stratified: bool = False
    seed: int = 0

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        strata = codes_of(y) if self.stratified else np.zeros(len(y), dtype=int)
        units = None if groups is None else codes_of(groups)
        available, noun = (len(y), "rows") if units is None else (units.max() + 1, "groups")
        if self.count > available:
            raise ValueError(f"{self.count} folds are more than the {available:,} {noun}.")
        rng = np.random.RandomState(self.seed)
        for _ in range(self.repeats):
            fold = assign_folds(strata, units, self.count, rng)
            for k in range(self.count):
                yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.count * self.repeats


@dataclass(frozen=True)
class ForwardFolds(Folds):
    """For rows in time order: each fold learns from those that come before it.

    The folds share out the second half, or more if that is too short, and part no run of one group.
    Of the groups that have rows on both sides of a fold's start, half are tested and half learnt.
    """

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        units = np.arange(len(y)) if groups is None else codes_of(groups)
        runs = np.append(0, np.cumsum(np.diff(units) != 0))
        total = runs[-1] + 1
        if self.count >= total:
            raise ValueError(f"{self.count} forward folds need more than {total:,} times.")
        tested = max(total // 2, self.count)
        cuts = total - tested + np.arange(self.count + 1) * tested // self.count
        for number, (start, stop) in enumerate(pairwise(cuts)):
            train, test = runs < start, (start <= runs) & (runs < stop)
            both = np.roll(np.intersect1d(units[train], units[test]), number)
            train &= ~np.isin(units, both[::2])
            test &= ~np.isin(units, both[1::2])
            yield np.flatnonzero(train), np.flatnonzero(test)


def default_folds(y: Any, groups: Any = None, seed: int = 0, stratified: bool = True) -> Folds:
    """Five folds, repeated where the data is so small that one shuffle would decide a search."""
    rows = len(y)
    if rows < 2:
        raise ValueError(f"Cross-validation needs at least 2 rows; got {rows} sample.")
    units = rows if groups is None else int(codes_of(groups).max()) + 1
    if units < 2:
        raise ValueError("Cross-validation by groups needs at least 2 groups; got 1.")
    classes = codes_of(y).max() + 1 if stratified else 2
    pairs = max(1, classes * (classes - 1) // 2)
    repeats = min(MOST_REPEATS, ceil(ENOUGH_HELD_OUT / rows), ceil(ENOUGH_PAIRS / pairs))
    if units <= FOLDS:  # every shuffle gives the same folds
        repeats = 1
    shuffle = np.random.RandomState(seed).randint(2**31 - 1)
    return Folds(min(FOLDS, units), repeats, stratified, shuffle)


def assign_folds(
    strata: np.ndarray, groups: np.ndarray | None, count: int, rng: np.random.RandomState
) -> np.ndarray:
    """Each row's fold. `strata` and `groups` are codes, from 0."""
    if groups is None:
        fold = np.empty(len(strata), dtype=np.intp)
        fold[_shuffled_by_stratum(strata, rng)] = np.arange(len(strata)) % count
        return fold
    groups = rng.permutation(groups.max() + 1)[groups]
    if groups.max() >= MANY_GROUPS:
        stratum_of_group = np.empty(groups.max() + 1, dtype=np.intp)
        stratum_of_group[groups] = strata
        return assign_folds(stratum_of_group, None, count, rng)[groups]
    shares = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(shares, (groups, strata), 1 / np.bincount(strata)[strata])
    # Each group in turn joins the fold that has least of its classes, or else least of all.
    held, fold_of_group = np.zeros((count, shares.shape[1])), np.empty(len(shares), dtype=np.intp)
    for group, share in enumerate(shares):
        fold_of_group[group] = k = np.lexsort((held.sum(axis=1), held @ share))[0]
        held[k] += share
    return fold_of_group[groups]


def sampling_order(strata: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """An order of the rows whose every beginning is a stratified sample with no class left out."""
    order = _shuffled_by_stratum(strata, rng)
    sizes = np.bincount(strata)
    rank = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    turn = np.where(rank < LEAST_OF_A_CLASS, rank - LEAST_OF_A_CLASS, rank / sizes[strata[order]])
    return order[np.argsort(turn, kind="stable")]


def shuffled_by_group(
    y: np.ndarray, groups: np.ndarray | None, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """An order of the labels `y` in which whole groups of one block have changed places.

    A group's labels are rotated, which parts them from their rows and keeps their runs, and are
    repeated or cut short to fill the group that takes them. Floats are a quantity.
    """
    groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    by_group, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    # Groups can stand in for one another if their mean labels vary alike. That is any two if each
    # has nearly one label, and two of like size if the labels have nothing to do with the groups.
    within = _share_within_groups(y, groups)
    variances = 1 - within + within / sizes
    bands = np.floor(np.log(variances / variances.min()) / np.log(LIKE_VARIANCES))
    kinds = blocks[by_group[starts]] * (bands.max() + 1) + bands
    donors = np.empty(len(sizes), dtype=np.intp)
    donors[np.argsort(kinds, kind="stable")] = np.lexsort((rng.random(len(sizes)), kinds))
    places = np.arange(len(y)) + np.repeat(rng.integers(sizes) - starts, sizes)
    order, donor = np.empty_like(by_group), np.repeat(donors, sizes)
    order[by_group] = by_group[starts[donor] + places % sizes[donor]]
    return order


def codes_of(labels: Any) -> np.ndarray:
    """Number the labels in order of appearance. They need not be sortable, and all NaNs are one."""
    values = np.asarray(labels).ravel().tolist()
    known: dict[Any, int] = {}
    codes = {
        x: known.setdefault(None if isinstance(x, float) and x != x else x, len(known))
        for x in dict.fromkeys(values)
    }
    return np.fromiter(map(codes.__getitem__, values), np.intp)


def _share_within_groups(y: np.ndarray, groups: np.ndarray) -> float:
    """The labels' variance within groups over that in all: 1 less their intraclass correlation."""

    def variance(parts: np.ndarray) -> float:
        sizes = np.bincount(parts)
        if y.dtype.kind == "f":
            squares = np.sum((y - (np.bincount(parts, y) / sizes)[parts]) ** 2)
        else:  # summed over the classes' indicators
            cells, counts = np.unique(y * len(sizes) + parts, return_counts=True)
            squares = len(y) - np.sum(counts**2 / sizes[cells % len(sizes)])
        return float(squares / max(1, len(y) - len(sizes)))

    within, whole = variance(groups), variance(np.zeros_like(groups))
    return within / whole if within < whole else 1.0


def _shuffled_by_stratum(strata: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    order = rng.permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]
