"""From samples to fitted members: try the candidates in folds, choose some, and fit them on all."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from widemargin import progress
from widemargin.auto.candidates import Candidate, Candidates
from widemargin.auto.ensemble import choose
from widemargin.auto.members import Member, series_svm_for, svm_for, values_of
from widemargin.auto.steps import sensitivity
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.folds import Folds, ForwardFolds, Split, default_folds, sampling_order
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import for_all_classes, scheme_for
from widemargin.engine.relevance import variances
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.series.spectra import is_spectrum
from widemargin.threads import thread_count
from widemargin.tuning import SubsampleWarning

# The kernel is learnt on at most so many classes; and rows, or fewer with over four classes.
MOST_CLASSES, MOST_ROWS = 40, 2500
# With fewer rows than this, one shuffle of the folds would decide too much.
FEW_ROWS = 200
# There are fewer members where rows² × functions × members would pass this.
MOST_MEMBERS, MOST_WORK = 10, 6e9
MOST_ROWS_FOR_SERIES = 5000

# The series kernel has no gradients, so the columns' importance is read off this design.
SERIES = Candidate(("plain", "whiten"), Kernel("series"), 0.0)

# Given held-out samples, the function that scores their values.
Scoring = Callable[[Samples], Callable[[np.ndarray], float]]


class Learnt(NamedTuple):
    members: list[Member]
    importances: np.ndarray
    held_out: Samples  # with an entry for each time that a row was held out
    rows: np.ndarray  # those entries' places in X
    values: np.ndarray  # the members' sum at those entries
    folds: Folds
    candidates: int
    sample_size: int


def learn(
    samples: Samples,
    ordered: bool | None,
    forward: bool,
    scoring: Scoring | None,
    seed: int,
    n_jobs: int | None,
) -> Learnt:
    """The samples' weights include their classes', and have a mean of 1."""
    used, sample = _sample_of(samples, np.random.RandomState(seed))
    folds = _folds(sample, forward, seed)
    splits = list(folds.split(None, sample.y, sample.groups))
    rows = HeldOut.of(splits, np.empty(0)).rows
    centre, unit = 0.0, 1.0
    if sample.classes is None:
        centre, unit = np.median(sample.y), spread_of(sample.y, sample.weights)
    standard = (
        sample if sample.classes is not None else sample._replace(y=(sample.y - centre) / unit)
    )
    held_out = sample.take(rows, sample.X[rows])
    score = scoring and scoring(held_out)
    ordered = is_spectrum(sample.X) if ordered is None else ordered

    # BLAS would share out its sums by the number of threads, and so round them differently.
    with threadpool_limits(1, "blas"):
        candidates = Candidates(standard, ordered, thread_count(n_jobs))
        series = SERIES.design in candidates.designs and ordered
        series = series and len(samples.weights) <= MOST_ROWS_FOR_SERIES
        with progress.part(0, 0.4 if series else 0.85):
            found = candidates.cross_validate(splits)
        if series:
            with progress.part(0.4, 0.85):
                found[SERIES] = _series_values(standard, splits, seed, n_jobs)
        values = np.array(list(found.values()))
        work = len(samples.weights) ** 2 * len(scheme_for(len(samples.totals()), one_vs_rest=True))
        picks = int(np.clip(MOST_WORK // work, 1, MOST_MEMBERS))
        shares = choose(
            values, standard.take(rows, None), picks, score and (lambda v: score(centre + unit * v))
        )
        chosen = {list(found)[k]: share for k, share in shares.items()}
        with progress.part(0.85, 1):
            members, importances = _fit_members(chosen, candidates, samples, seed, n_jobs)
    total = np.average(values[list(shares)], axis=0, weights=list(shares.values()))
    return Learnt(
        members,
        importances,
        held_out,
        used[rows],
        centre + unit * total,
        folds,
        len(found),
        len(used),
    )


def _sample_of(samples: Samples, rng: np.random.RandomState) -> tuple[np.ndarray, Samples]:
    """The rows that the kernel is learnt on, as if their classes were all that there are."""
    usable = np.flatnonzero(samples.weights)
    present = np.sort(rng.permutation(np.unique(samples.codes[usable]))[:MOST_CLASSES])
    rows = usable[np.isin(samples.codes[usable], present)]
    most = int(MOST_ROWS / np.sqrt(max(len(present) / 4, 1)))
    rows = np.sort(rows[sampling_order(samples.codes[rows], rng)[:most]])
    if len(rows) < len(usable):
        warnings.warn(
            f"The kernel was learnt on a subsample of {len(rows):,} of the {len(usable):,} rows. "
            "The model is fitted on them all.",
            SubsampleWarning,
            stacklevel=5,
        )
    sample = samples.take(rows, samples.X[rows])
    if samples.classes is None:
        return rows, sample
    codes = np.searchsorted(present, sample.y)
    return rows, sample._replace(y=codes, classes=samples.classes[present])


def _folds(sample: Samples, forward: bool, seed: int) -> Folds:
    usual = default_folds(sample.y, sample.groups, seed, stratified=sample.classes is not None)
    if forward:
        return ForwardFolds(min(usual.count, sample.count_units() - 1))
    return replace(usual, repeats=min(usual.repeats, 2 if len(sample.weights) < FEW_ROWS else 1))


def _series_values(
    sample: Samples, splits: list[Split], seed: int, n_jobs: int | None
) -> np.ndarray:
    X = Member(1.0, "", series_svm_for(sample, seed, n_jobs)).transform(sample.X)

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        progress.report("Learning the kernel", 0)
        if sample.classes is not None and len(present := np.unique(sample.y[train])) < 2:
            return for_all_classes(np.empty((len(test), 0)), present, len(sample.classes))
        with progress.listening(None):
            svm = series_svm_for(sample, seed, n_jobs)
            svm.fit(X[train], sample.labels[train], sample.weights[train])
            return values_of(svm, X[test], sample.classes)

    return cross_validate(predict, splits).values


def _fit_members(
    chosen: dict[Candidate, float],
    candidates: Candidates,
    samples: Samples,
    seed: int,
    n_jobs: int | None,
) -> tuple[list[Member], np.ndarray]:
    """The members, and each column's share of the variance that their gradients account for."""
    members: list[Member] = []
    importances, sample = np.zeros(samples.X.shape[1]), candidates.samples
    scaled: dict[bool, Any] = {}
    for design in dict.fromkeys(candidate.design for candidate in chosen):
        *_, (_, view) = candidates.views(design, sample)
        scaling = candidates.scalings[design[0]]
        effects = sensitivity(view, sample) * variances(
            view.scaled, sample.weights / sample.weights.sum()
        )
        effects = effects if effects.any() else np.ones(len(effects))
        for candidate, share in chosen.items():
            if candidate.design != design:
                continue
            member = Member(share, "series", series_svm_for(samples, seed, n_jobs))
            if candidate != SERIES:
                svm = svm_for(samples, view.in_own_units(candidate.kernel), candidate.C, n_jobs)
                member = Member(share, ", ".join(design), svm, scaling, view.stretch)
            with progress.part(len(members) / len(chosen), (len(members) + 1) / len(chosen)):
                member.svm.fit(member.transform(samples.X, scaled), samples.labels, samples.weights)
            members.append(member)
            importances[scaling.columns] += share * effects / effects.sum()
    return sorted(members, key=lambda member: -member.weight), importances
