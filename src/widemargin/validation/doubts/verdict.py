"""Choosing the split: every proposal is tried, and the one that costs the score most is taken."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from widemargin.engine.samples import Samples
from widemargin.preparation.sources import Sources
from widemargin.validation.doubts import points, proposals
from widemargin.validation.doubts.judge import FORWARD_BLOCKS, sample_of, try_split
from widemargin.validation.doubts.proposals import FEWEST_GROUPS, Proposal

_FEWEST_ROWS = 10
_COMMON = 0.05  # the share of the rows from which a set of labels is a class of its own
_STRETCH = 20  # successive rows that are sampled together


class Verdict(NamedTuple):
    """How to split the rows, and the evidence.

    Attributes
    ----------
    groups : array of codes from 0, or None
        What must stay in one fold. Copies have one code even where they do not matter.
    times : array of numbers, or None
        Each fold must be later than the rows that it learns from.
    column : str or None
        The column of the units or the times, if there is one.
    left_out : tuple of str
        Columns that must be no features.
    what : str
        A few words for a sentence, such as "near copies of one another".
    shuffled, cautious : float
        The cheap kernel's accuracy or R² on each split. NaN unless the split matters.
    matters : bool
        Whether the two splits differ by more than their noise.

    Examples
    --------
    >>> Verdict().matters
    False
    """

    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    column: str | None = None
    left_out: tuple[str, ...] = ()
    what: str = ""
    shuffled: float = np.nan
    cautious: float = np.nan
    matters: bool = False


def settle(
    table: pd.DataFrame,
    samples: Samples,
    sources: Sources | None,
    trusted: Collection[str],
    seed: int,
    telling: Collection[str] = (),
) -> Verdict:
    """Find what must stay in one fold, or that the rows are in time order.

    Parameters
    ----------
    table : DataFrame
        The columns as read, used or not, in the file's order. Empty for sparse rows and series.
    samples : Samples
        The same rows as prepared, without groups. Their weights are not used.
    sources : Sources or None
        The column of each feature; None for series.
    trusted : collection of str
        Columns that are features, and so never units.
    seed : int
    telling : collection of str
        Columns such as molecules, in which rows may be copies though their other columns differ.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 5)).repeat(3, axis=0)
    >>> samples = Samples(X, np.arange(120) // 3 % 2, np.ones(120), classes=np.array([0, 1]))
    >>> settle(pd.DataFrame(), samples, None, (), seed=0).what
    'copies of one another'
    """
    if len(samples.weights) < _FEWEST_ROWS:
        return Verdict()
    rng = np.random.default_rng(seed)
    with points.one_thread():
        series = samples.X if sources is None else None
        samples = samples._replace(X=points.matrix(samples.X))
        targets = samples.y if samples.is_joint else None
        samples = _by_sets(samples) if samples.has_labels else samples
        costliest = partial(_costliest, samples=samples, targets=targets, rng=rng)
        copies = points.copies(samples.X)
        in_own_order = not proposals.is_sorted(table, samples, sources)
        views = points.views_of(points.measurements(samples.X), rng)

        dates = list(proposals.by_dates(table, samples, sources, rng))
        units = proposals.by_columns(table, samples, sources, trusted, rng)
        alike = proposals.by_copies_in(telling, samples, sources)
        verdict = costliest([*units, *alike, *dates], copies)
        if not verdict.matters:
            found = [p for v in views for p in proposals.by_likeness(v, samples, in_own_order, rng)]
            if series is not None:
                summarised = samples._replace(X=points.summaries(series))
                found += proposals.by_likeness(summarised.X, summarised, in_own_order, rng)
            verdict = costliest(found, copies)
        if in_own_order and verdict.times is None:
            groups = copies if verdict.groups is None else verdict.groups
            in_order = proposals.by_order(views[0], samples, groups, rng)
            forward = costliest(in_order, copies)
            verdict = forward if forward.matters else verdict
        if verdict.groups is not None or not FEWEST_GROUPS <= copies.max() + 1 < len(copies):
            return verdict
        if not verdict.matters:
            copied = Proposal("copies of one another", samples.X, copies)
            verdict = costliest([copied], np.arange(len(copies)))
        return verdict._replace(groups=copies)


def _by_sets(samples: Samples) -> Samples:
    """With each common set of labels as a class, and all the rare ones as one more."""
    _, sets, sizes = np.unique(samples.y, axis=0, return_inverse=True, return_counts=True)
    sets = np.where(sizes[sets.ravel()] >= _COMMON * len(sets), sets.ravel(), -1)
    classes, codes = np.unique(sets, return_inverse=True)
    return samples._replace(y=codes, classes=classes)


def _costliest(
    found: Iterable[Proposal],
    copies: np.ndarray,
    samples: Samples,
    targets: np.ndarray | None,
    rng: np.random.Generator,
) -> Verdict:
    """Of the usable proposals that matter beyond the copies, that which raises the error most."""
    verdict, greatest = Verdict(), 0.0
    for what, X, groups, times, column, preference, errors in found:
        if times is None:
            split = groups = _usable(groups, copies, samples.codes, is_named=column is not None)
        else:
            split = _forward_blocks(times, samples)
        if split is None:
            continue
        together = split
        if times is not None:
            together = np.argsort(np.lexsort((rng.random(len(times)), times))) // _STRETCH
        rows = sample_of(together, rng)
        rows = rows[np.unique(copies[rows], return_index=True)[1]]
        for view in points.views_of(X[rows], rng):
            tried = samples.take(rows, view)._replace(groups=split[rows])
            several = None if targets is None else targets[rows]
            trial = try_split(tried, times is not None, rng, several)
            if trial.clearness > errors and trial.rise * preference > greatest:
                greatest = trial.rise * preference
                left_out = (column,) if column is not None and times is None else ()
                scores = trial.shuffled, trial.cautious
                verdict = Verdict(groups, times, column, left_out, what, *scores, matters=True)
    return verdict


def _usable(
    groups: Any, copies: np.ndarray, classes: np.ndarray, is_named: bool
) -> np.ndarray | None:
    """The groups with their copies, if folds can be made. A rare class in one group is parted.

    A group that no column names, and that holds most of a class, is only that class.
    """
    cells = pd.factorize(classes * (groups.max() + 1) + groups)[0]
    shares = np.bincount(cells)[cells] / np.bincount(classes)[classes]
    confined = shares == 1 if is_named else shares > 0.5
    if confined.mean() > 0.1:
        return None
    groups = points.joined(points.parted(groups, confined), copies)
    sizes = np.bincount(groups)
    return groups if np.sum(sizes > 1) >= FEWEST_GROUPS and sizes.max() <= len(groups) / 2 else None


def _forward_blocks(times: np.ndarray, samples: Samples) -> np.ndarray | None:
    """Each row's block of time, unless there are too few or the classes come one after another."""
    order = np.argsort(times, kind="stable")
    blocks = np.searchsorted(times[order], times) * FORWARD_BLOCKS // len(times)
    if len(np.unique(blocks)) <= FORWARD_BLOCKS // 2:
        return None
    if samples.classes is None:
        return blocks
    first = np.full(len(samples.classes), FORWARD_BLOCKS)
    np.minimum.at(first, samples.y, blocks)
    unseen = (blocks == first[samples.y]) & (blocks > 0)
    changes = np.count_nonzero(np.diff(samples.y[order]))
    return blocks if changes > 2 * len(first) and unseen.mean() < 0.2 else None
