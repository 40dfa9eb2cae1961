"""From samples to fitted members: try the candidates in folds, choose some, and fit them on all."""

import warnings
from collections.abc import Callable
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.auto import ensemble
from widemargin.auto.family import Family
from widemargin.auto.members import Member
from widemargin.auto.tall.family import TallFamily, is_tall
from widemargin.auto.tall.joint import JointFamily
from widemargin.auto.wide.family import WideFamily
from widemargin.auto.work import Workers
from widemargin.deadline import Deadline
from widemargin.device.rows import DeviceRows
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.series.spectra import is_spectrum
from widemargin.threads import one_thread_for_blas, thread_count
from widemargin.tuning import SubsampleWarning

MOST_ROWS_FOR_SPECTRA = 5000
# The best of more candidates than this has a held-out loss that flatters it.
FEW_CANDIDATES = 12

# Given held-out samples and their values' usual sharpness, what scores several sets of values.
Scoring = Callable[[Samples, float], ensemble.Judge]


class Wishes(NamedTuple):
    """An estimator's parameters, as far as they steer the learning."""

    ordered: bool | None
    forward: bool
    scoring: Scoring | None
    time_limit: float | None
    seed: int
    n_jobs: int | None
    device: DeviceRows | None = None


class Learnt(NamedTuple):
    members: list[Member]
    importances: np.ndarray
    held_out: Samples  # with an entry for each time that a row was held out
    rows: np.ndarray  # those entries' places in X
    values: np.ndarray  # the members' sum at those entries
    unflattered: np.ndarray  # the same, with members that were chosen without the row
    taught: np.ndarray  # whether each entry's fold had its class to learn from
    usual_sharpness: float
    splits: int
    candidates: int
    sample_size: int


def learn(samples: Samples, wishes: Wishes) -> Learnt:
    """The samples' weights include their classes', and have a mean of 1."""
    with one_thread_for_blas():
        return _learn(samples, wishes)


def _learn(samples: Samples, wishes: Wishes) -> Learnt:
    deadline = Deadline.after(wishes.time_limit)
    family = _family(samples, wishes)
    splits = family.splits(wishes.forward)
    with progress.part(0, 0.75):
        found = family.cross_validate(splits, deadline.part(0.75))

    rows, split, _ = HeldOut.of(splits, np.empty(0))
    standard, values = family.sample.take(rows, None), np.array(list(found.values()))
    held_out = standard._replace(X=family.sample.X[rows])
    if samples.classes is None:
        held_out = held_out._replace(y=samples.y[family.rows[rows]])

    def in_units(values: np.ndarray) -> np.ndarray:
        return family.centre + family.unit * values

    judge = wishes.scoring(held_out, family.usual_sharpness) if wishes.scoring else None
    score = (lambda options: judge(in_units(options))) if judge else None
    sizes = np.array([family.size(candidate) for candidate in found])

    def choice(values: np.ndarray, truth: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shares = ensemble.choose_small(values, sizes, truth, family, score)
        unflattered = total = np.tensordot(shares, values, 1)
        if len(found) > FEW_CANDIDATES and len(splits) > 1:
            unflattered = _with_choices_held_out(family, values, truth, rows, split)
        return shares[:, None], total, unflattered

    teams = [(values, standard)]
    if family.chooses_apart:
        teams = [(values[..., [k]], standard._replace(y=y)) for k, y in enumerate(standard.y.T)]
    shares, total, unflattered = map(np.hstack, zip(*starmap(choice, teams), strict=True))
    with progress.part(0.75, 1):
        members, importances = _members(family, dict(zip(found, shares, strict=True)), deadline)
    codes = family.sample.codes
    return Learnt(
        sorted(members, key=lambda member: -member.weight),
        importances,
        held_out,
        family.rows[rows],
        in_units(total),
        in_units(unflattered),
        np.concatenate([np.isin(codes[test], codes[train]) for train, test in splits]),
        family.usual_sharpness,
        len(splits),
        len(found),
        len(family.rows),
    )


def _members(
    family: Family, shares: dict[Any, np.ndarray], deadline: Deadline
) -> tuple[list[Member], np.ndarray]:
    """A candidate has one share, or one for each target."""
    chosen = {key: float(own.mean()) for key, own in shares.items() if own.any()}
    members, importances = family.fit(chosen, deadline)
    if not family.chooses_apart:
        return list(members.values()), importances
    # A target whose own members there was no time for takes the others.
    kept = np.array([shares[key] for key in members]) + 1e-12
    pairs = zip(members.values(), kept / kept.sum(axis=0), strict=True)
    return [member.with_shares(own) for member, own in pairs], importances


def _family(samples: Samples, wishes: Wishes) -> Family:
    workers = Workers.available(thread_count(wishes.n_jobs), wishes.device)
    count = np.count_nonzero(samples.weights)
    ordered = int(count) <= MOST_ROWS_FOR_SPECTRA
    ordered = ordered and (is_spectrum(samples.X) if wishes.ordered is None else wishes.ordered)
    family: Family
    if not ordered and is_tall(samples.X):
        family = (JointFamily if samples.is_joint else TallFamily)(samples, wishes.seed, workers)
    else:
        family = WideFamily(samples, ordered, wishes.seed, workers, wishes.n_jobs)
    if len(family.rows) < count:
        warnings.warn(
            f"The kernel was learnt on a subsample of {len(family.rows):,} of the {count:,} rows. "
            "The model is fitted on them all.",
            SubsampleWarning,
            stacklevel=6,
        )
    return family


def _with_choices_held_out(
    family: Family, values: np.ndarray, held_out: Samples, rows: np.ndarray, split: np.ndarray
) -> np.ndarray:
    """Each fold's values, by the members that the other folds' rows choose. It takes no fit."""
    _, first, places = np.unique(rows, return_index=True, return_inverse=True)
    folds, total = split[first][places], np.empty(values.shape[1:])
    for fold in np.unique(folds):
        own, others = folds == fold, np.flatnonzero(folds != fold)
        shares = ensemble.choose(values[:, others], held_out.take(others, None), family)
        total[own] = np.tensordot(shares, values[:, own], 1)
    return total
