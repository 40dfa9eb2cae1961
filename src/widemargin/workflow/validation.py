"""How a method is put to the test: by outer folds, or by a test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from widemargin.comparison.outcomes import METRIC_TITLES, SHARES, Outcomes
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import Folds, Split, codes_of
from widemargin.io import Dataset
from widemargin.io.spelling import as_text
from widemargin.preparation.tally import Tally
from widemargin.preparation.target import spellings
from widemargin.text import Notes, listed, option
from widemargin.workflow.answers import Answers
from widemargin.workflow.cutoff import positive_of
from widemargin.workflow.intake import Intake
from widemargin.workflow.options import Options
from widemargin.workflow.resampling import Learner, learn, quietly, resample

T = TypeVar("T")

_MOST_ROWS_FOR_TEN_FOLDS = 1000
_FEWEST_GROUPS = 3  # one to hold out, and two for the folds of a search


@dataclass(frozen=True, eq=False)
class Validation:
    """Models learn from `data`, and are scored on `test` or else on each of `splits` in turn."""

    data: Dataset
    options: Options
    test: Dataset | None = None
    splits: Sequence[Split] = ()

    @classmethod
    def of(cls, intake: Intake, folds: Any, notes: Notes) -> Self:
        """By the test set if there is one. The notes describe the preparation of all the data."""
        data, test, options, preparation, _ = intake
        if test and folds is not None:
            raise ValueError(
                f"{option('folds')} is for cross-validation: it cannot be set with a test set"
            )
        preparation.transform(data.X, tally := Tally())
        notes.add(*preparation.notes_, *tally.notes())
        return cls(data, options, test) if test else cls.by_folds(data, options, folds, notes)

    @classmethod
    def by_folds(cls, data: Dataset, options: Options, folds: Any, notes: Notes) -> Self:
        """Outer folds: a number, "loo" for one a group or row, or None for the default."""
        units = np.arange(len(data)) if data.groups is None else data.groups
        most, noun = int(units.max()) + 1, "rows" if data.groups is None else "groups"
        strata = np.zeros(len(data), dtype=int)
        if classifies := options.task == "classification":
            classes, strata, sizes = np.unique(
                np.asarray(data.y), return_inverse=True, return_counts=True
            )
            if np.sum(sizes > 1) < 2:
                raise ValueError(
                    "too few rows to cross-validate: it takes two classes with two rows each"
                )
            if lone := list(classes[sizes == 1]):
                notes.add(f"a class of one row is never both learnt and tested: {listed(lone)}")
        if most < _FEWEST_GROUPS:
            raise ValueError(
                f"too few {noun} to cross-validate: it takes {_FEWEST_GROUPS}, and there are {most}"
            )
        if folds == "loo":
            splits = [(np.flatnonzero(units != k), np.flatnonzero(units == k)) for k in range(most)]
        else:
            most = min(most, int(np.bincount(strata).max()))
            folds = folds or min(most, 10 if len(data) <= _MOST_ROWS_FOR_TEN_FOLDS else 5)
            if folds > most:
                raise ValueError(f"{option('folds')} must be from 2 to {most} here, not {folds}")
            splits = list(
                Folds(folds, 1, classifies, options.seed).split(None, strata, data.groups)
            )
        if classifies and any(np.ptp(strata[rows]) == 0 for rows, _ in splits):
            raise ValueError("holding out a group leaves only one class to learn from")
        return cls(data, options, None, splits)

    @property
    def scored(self) -> Dataset:
        return self.test or self.data

    @property
    def metric(self) -> str:
        """The one that was asked for, or else the task's."""
        if self.options.task == "one-class" and not np.ptp(self._labels(self.scored)):
            return "inliers"
        return self.options.metric or ("r2" if self.options.task == "regression" else "accuracy")

    @property
    def design(self) -> str:
        """How the rows were divided, in words."""
        data, count = self.data, len(self.splits)
        noun = "window" if data.layout.windows else "row"
        if self.test:
            return f"a test set of {len(self.test):,} {noun}s, after training on {len(data):,}"
        rows, groups = f"{len(data):,} {noun}s", self.options.group_names
        if groups is not None:
            named = f" by {self.options.group_column}" if self.options.group_column else ""
            rows += f" in {len(groups):,} groups{named}"
        if count == len(data if groups is None else groups):
            return f"leaving out one {noun if groups is None else 'group'} at a time, of {rows}"
        stratified = "stratified " * (self.options.task == "classification")
        kept = "" if groups is None else ", each kept in one fold"
        return f"{stratified}{count}-fold cross-validation of {rows}{kept}"

    def spelled(self, labels: np.ndarray) -> np.ndarray:
        """Classes as the file spells them."""
        own = spellings(np.asarray(self.data.y), self.data.labels) if self.data.task else {}
        return np.array([own.get(text, text) for text in as_text(labels)], dtype=object)

    def run(
        self, options: Options, measure: Callable[[Any, Dataset], T], learner: Learner = learn
    ) -> list[T]:
        """`measure(model, rows)` for each fold, or for the test set."""
        if self.test:
            return [measure(quietly(learner, self.data, options), self.test)]
        return resample(self.data, options, self.splits, measure, learner)

    @cached_property
    def classes(self) -> np.ndarray | None:
        """Those of training, with the positive one second of two, then any that only a test has."""
        if self.options.task == "regression":
            return None
        if self.options.task == "one-class":
            return np.array([-1, 1])
        classes = np.unique(self._labels(self.data))
        if len(classes) == 2 and positive_of(classes, self.options) == 0:
            classes = classes[::-1]
        return pd.unique(np.concatenate([classes, self._labels(self.scored)]))

    def outcomes(self, answers: Sequence[Answers]) -> Outcomes:
        """The answers of each fold, joined in the order of the rows."""
        rows, first = self.scored, answers[0]
        predicted = self._coded(np.concatenate([one.predicted for one in answers]))
        held_out = HeldOut.of(self.splits or [(np.arange(0), np.arange(len(rows)))], predicted)
        order, strengths = np.argsort(held_out.rows), None
        if first.strengths is not None:
            strengths = np.concatenate([self._widened(one) for one in answers])[order]
        return Outcomes(
            self._coded(self._labels(rows)), predicted[order], held_out.split[order],
            None if rows.groups is None else codes_of(rows.groups), self.classes, strengths,
            first.calibrated,
        )  # fmt: skip

    def metrics(self, outcomes: Outcomes) -> list[str]:
        """`metric`, and then the usual ones."""
        usual = [] if self.metric == "inliers" else outcomes.usual_metrics
        return list(dict.fromkeys([self.metric, *usual]))

    def scores(self, outcomes: Outcomes) -> dict[str, float]:
        """The value of each of `metrics`."""
        return {name: outcomes.score(name) for name in self.metrics(outcomes)}

    def require_a_score(self, outcomes: Outcomes) -> None:
        if np.isnan(outcomes.score(self.metric)):
            raise ValueError(
                f"{option('metric', self.metric)} is undefined for these labels: choose another"
            )

    def baselines(self, outcomes: Outcomes) -> dict[str, float]:
        """The scores of always answering with the commonest class, or the mean, of `data`."""
        return {} if self.metric == "inliers" else self.scores(self._guessed(outcomes))

    def guess(self, outcomes: Outcomes) -> str:
        """That answer, in words."""
        if outcomes.classes is None:
            return "the mean"
        return repr(self.spelled(outcomes.labelled(self._guessed(outcomes).predicted[:1]))[0])

    def title(self, metric: str) -> str:
        """A metric's name, with the class that it is about."""
        title, place = METRIC_TITLES.get(metric, metric), SHARES.get(metric)
        if place is None or self.classes is None:
            return title
        return f"{title} ({self.spelled(self.classes)[place]})"

    def _guessed(self, outcomes: Outcomes) -> Outcomes:
        known = self.scored if self.options.task == "one-class" else self.data
        return outcomes.guessed(self._coded(self._labels(known)))

    def _labels(self, rows: Dataset) -> np.ndarray:
        """A one-class model's rows are all taken for inliers, unless each label is 1 or -1."""
        if self.options.task == "one-class" and not np.isin(rows.y, [-1, 1]).all():  # type: ignore[arg-type]
            return np.ones(len(rows), dtype=int)
        return np.asarray(rows.y)

    def _coded(self, labels: Any) -> np.ndarray:
        return labels if self.classes is None else pd.Index(self.classes).get_indexer(labels)

    def _widened(self, answers: Answers) -> np.ndarray:
        """A class that a model never learnt has no probability, and the least decision value."""
        assert answers.strengths is not None
        assert self.classes is not None
        least = 0.0 if answers.calibrated else answers.strengths.min() - 1
        strengths = np.full((len(answers.predicted), len(self.classes)), least)
        strengths[:, self._coded(answers.classes)] = answers.strengths
        return strengths
