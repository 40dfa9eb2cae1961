"""The candidates for a wide table or for spectra: SVMs with squared slack, on stretched columns."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from widemargin import progress
from widemargin.auto.family import Family, Members
from widemargin.auto.members import Member, values_of
from widemargin.auto.wide.candidates import Candidate, Candidates
from widemargin.auto.wide.losses import CLASS_LOSS, EPSILON, NUMBER_LOSS, mean_loss
from widemargin.auto.wide.machines import RidgeMachine
from widemargin.auto.wide.steps import sensitivity
from widemargin.auto.work import Workers
from widemargin.deadline import Deadline, OutOfTime
from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import ForwardFolds, Split, default_folds, sampling_order
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import for_all_classes, scheme_for
from widemargin.engine.relevance import variances
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.engine.sparse import dense
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.svm import SVC, SVR
from widemargin.threads import thread_count

# The kernel is learnt on at most so many classes; and rows, or fewer with over four classes.
MOST_CLASSES, MOST_ROWS = 40, 2500
# With fewer rows than this, one shuffle of the folds would decide too much.
FEW_ROWS = 200
# A held-out row tells more where it has several targets, and so many are enough.
ENOUGH_FOR_SEVERAL = 600
# There are fewer members where rows² × functions × members would pass this.
MOST_MEMBERS, MOST_WORK = 10, 6e9

# The series kernel has no gradients, so the columns' importance is read off this design.
SERIES = Candidate(("plain", "whiten"), Kernel("series"), 0.0)


class WideFamily(Family):
    usual_sharpness, ridge = 2.0, 0.06

    def __init__(
        self, samples: Samples, ordered: bool, seed: int, workers: Workers, n_jobs: int | None
    ) -> None:
        self._samples, self._seed, self._n_jobs = samples, seed, n_jobs
        self.rows, self.sample = _sample_of(samples, np.random.RandomState(seed))
        self.centre, self.unit = 0.0, 1.0
        if samples.classes is None and not samples.is_joint:
            y = self.sample.y
            self.centre, self.unit = np.median(y), spread_of(y, self.sample.weights)
            self.sample = self.sample._replace(y=(y - self.centre) / self.unit)
        self._candidates = Candidates(self.sample, ordered, workers)
        self._has_series = ordered and SERIES.design in self._candidates.designs
        self._has_series &= not samples.is_joint  # it would be learnt again for each target
        work = len(samples.weights) ** 2 * len(scheme_for(len(samples.totals()), one_vs_rest=True))
        self.most_members = int(np.clip(MOST_WORK // work, 1, MOST_MEMBERS))
        if self.chooses_apart:  # and the model has the members of them all
            self.most_members = ceil(self.most_members / 3)

    def splits(self, forward: bool) -> list[Split]:
        sample = self.sample
        folds = default_folds(sample.y, sample.groups, self._seed, sample.classes is not None)
        folds = replace(folds, repeats=min(folds.repeats, 2 if len(self.rows) < FEW_ROWS else 1))
        if forward:
            folds = ForwardFolds(min(folds.count, sample.count_units() - 1))
        splits = list(folds.split(None, sample.y, sample.groups))
        if not sample.is_joint:
            return splits
        held = np.cumsum([sample.count_units(test) for _, test in reversed(splits)])
        return splits[-1 - np.sum(held[:-1] < ENOUGH_FOR_SEVERAL) :]  # the latest, if forward

    def cross_validate(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        share = 0.5 if self._has_series else 1
        with progress.part(0, share):
            found = self._candidates.cross_validate(splits, deadline)
        if self._has_series and deadline.seconds_left:
            with progress.part(share, 1):
                found |= self._series_values(splits, deadline)
        return found

    def loss(self, values: np.ndarray, held_out: Samples) -> np.ndarray:
        return mean_loss(values, held_out)

    def fit(self, chosen: dict[Any, float], deadline: Deadline) -> Members:
        """Members that there is no time for are left out, from the lightest."""
        samples, sample = self._samples, self.sample
        members: dict[Any, Member] = {}
        importances, scaled = np.zeros(samples.X.shape[1]), dict[int, Any]()
        for design in dict.fromkeys(c.design for c in sorted(chosen, key=lambda c: -chosen[c])):
            if members and not deadline.seconds_left:
                break
            *_, (_, view) = self._candidates.views(design, sample)
            scaling = self._candidates.scalings[design[0]]
            spreads = variances(view.scaled, sample.weights / sample.weights.sum())
            effects = sensitivity(view, sample) * spreads
            effects = effects if effects.any() else np.ones(len(effects))
            for candidate in (c for c in chosen if c.design == design):
                svm, share = self._series_svm(), chosen[candidate]
                member = Member(share, "series", svm)
                if candidate != SERIES:
                    member = Member(share, ", ".join(design), svm, scaling, view.stretch)
                own = samples._replace(X=member.transform(samples.X, scaled))
                with progress.part(len(members) / len(chosen), (len(members) + 1) / len(chosen)):
                    if candidate == SERIES:
                        svm.fit(own.X, own.labels, own.weights)
                    else:
                        svm = self._fitted(own, view.in_own_units(candidate.kernel), candidate.C)
                members[candidate] = replace(member, svm=svm)
                importances[scaling.columns] += share * effects / effects.sum()
        total = sum(member.weight for member in members.values())
        return {c: m.with_weight(m.weight / total) for c, m in members.items()}, importances / total

    def _fitted(self, samples: Samples, kernel: Kernel, C: float) -> Any:
        if samples.is_joint:
            return RidgeMachine.fitted(samples, kernel, C, thread_count(self._n_jobs))
        return self._svm(kernel, C).fit(samples.X, samples.labels, samples.weights)

    def _svm(self, kernel: Kernel, C: float) -> Any:
        """With squared slack, C has no units."""
        shared: dict[str, Any] = {"kernel": kernel.name, "gamma": kernel.gamma, "C": C}
        shared["n_jobs"] = self._n_jobs
        if self._samples.classes is not None:
            return SVC(loss=CLASS_LOSS, multi_class="ovr", **shared)
        unit = spread_of(self._samples.y, self._samples.weights)
        return SVR(loss=NUMBER_LOSS, epsilon=EPSILON * unit, tol=1e-3 * max(unit, 1), **shared)

    def _series_svm(self) -> Any:
        kind = SeriesSVR if self._samples.classes is None else SeriesSVC
        return kind(random_state=self._seed, n_jobs=self._n_jobs)

    def _series_values(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        sample, X = self.sample, dense(self.sample.X)

        def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            deadline.check()
            progress.report("Learning the kernel", 0)
            if sample.classes is not None and len(present := np.unique(sample.y[train])) < 2:
                return for_all_classes(np.empty((len(test), 0)), present, len(sample.classes))
            with progress.listening(None):
                svm = self._series_svm().fit(X[train], sample.labels[train], sample.weights[train])
                return values_of(svm, X[test], sample.classes)

        try:
            return {SERIES: cross_validate(predict, splits).values}
        except OutOfTime:
            return {}


def _sample_of(samples: Samples, rng: np.random.RandomState) -> tuple[np.ndarray, Samples]:
    """The rows that the kernel is learnt on, as if their classes were all that there are."""
    usable = np.flatnonzero(samples.weights)
    present = np.sort(rng.permutation(np.unique(samples.codes[usable]))[:MOST_CLASSES])
    rows = usable[np.isin(samples.codes[usable], present)]
    most = int(MOST_ROWS / np.sqrt(max(len(present) / 4, 1)))
    rows = np.sort(rows[sampling_order(samples.codes[rows], rng)[:most]])
    sample = samples.take(rows, samples.X[rows])
    if samples.classes is None:
        return rows, sample
    codes = np.searchsorted(present, sample.y)
    return rows, sample._replace(y=codes, classes=samples.classes[present])
