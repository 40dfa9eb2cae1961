"""Several targets that one model learns: what labels and quantities share, and the quantities."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.engine.samples import Samples
from widemargin.io import Column, Dataset
from widemargin.io.spelling import as_text
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.targets.base import Cells, Target, check_labels, labelled
from widemargin.targets.metrics import shown
from widemargin.targets.quantity import Quantity, moments_of, scores_of
from widemargin.targets.scores import Batches, Scores
from widemargin.text import counted, listed, option

MOST_TARGETS = 200
# Rows that lack some of the targets are dropped, if they are no more than this share.
_MOST_INCOMPLETE = 0.1


class Several(Target):
    """Encoded, y has a column of numbers for each of the `names`."""

    @property
    @abstractmethod
    def parts(self) -> list[Target]:
        """Each target as if it were the only one, for its column of the encoded y."""

    @abstractmethod
    def options_of_each(self, options: Options) -> Options:
        """The options for learning or scoring one of the `parts`."""

    @abstractmethod
    def numbers(self, data: Dataset) -> np.ndarray:
        """Later rows' labels as y is encoded, with NaN where they are missing."""

    def answers(self, encoded: np.ndarray) -> np.ndarray:
        """Rows like those of the encoded y, in the terms of the training data."""
        return encoded

    def each(self, data: Dataset) -> list[tuple[Target, Dataset]]:
        each = []
        for part, name, y in zip(self.parts, self.names, np.asarray(data.y).T, strict=True):
            layout = replace(data.layout, target=Column(name), targets=())
            each.append((part, replace(data, y=y, labels=None, layout=layout)))
        return each

    def in_fold(self, data: Dataset) -> Self:
        return self

    def with_labels(self, data: Dataset, notes: Notes) -> Dataset:
        return _with_every_label(data, notes) if data.has_several_targets else labelled(data, notes)

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        data = self.with_labels(data, notes)
        return replace(data, y=self.numbers(data))

    def samples(self, data: Dataset, groups: np.ndarray | None = None) -> Samples:
        return super().samples(data, groups)._replace(y=np.asarray(data.y, dtype=float))

    def settle(self, options: Options, samples: Samples) -> Options:
        for name in "positive", "class_weight", "device", "scheduler":
            if getattr(options, name) is not None:
                raise ValueError(f"{option(name)} is for one target, not for {self.in_words}")
        return options

    def spelled(self, labels: Any) -> np.ndarray:
        return as_text(labels)

    def require_one(self, what: str) -> None:
        raise ValueError(f"{what} is for one target, and this model has {self.in_words}")

    @property
    def in_words(self) -> str:
        return f"{len(self.names):,}: {listed(self.names)}"

    def _columns_in(self, data: Dataset) -> list[Dataset]:
        """Those of later rows, which must be as many as the targets."""
        each = data.each_target()
        if len(each) != len(self.names):
            given = counted(len(each), "column")
            raise ValueError(f"the labels have {given}, but the targets are {self.in_words}")
        return each


class SeveralQuantities(Several):
    """Such as the fat, the protein and the water that one spectrum tells."""

    task = "multi-output"
    estimator_type = "regressor"
    svm_in_words = "support vector regression of several quantities"
    usual_metric, plain_metric = "r2", "mae"
    region = "interval"

    @classmethod
    def learn(cls, data: Dataset, notes: Notes, inferred: bool) -> tuple[Self, Dataset]:
        if not data.has_several_targets:
            raise ValueError(f"{option('task', cls.task)} needs several targets")
        data = complete(data, notes)
        target = cls(names=data.target_names)
        encoded = [Quantity.with_numbers(own) for own in data.each_target()]
        for own in encoded:
            check_labels(own)
        if inferred:
            notes.add(f"the targets {listed(target.names)} are quantities: regression of each")
        return target, replace(data, y=np.column_stack([np.asarray(own.y) for own in encoded]))

    @property
    def parts(self) -> list[Target]:
        return [Quantity()] * len(self.names)

    def options_of_each(self, options: Options) -> Options:
        return options

    def numbers(self, data: Dataset) -> np.ndarray:
        columns = [pd.to_numeric(own.y, errors="coerce") for own in self._columns_in(data)]
        return np.column_stack(columns).astype(np.float64)

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        for own in self._columns_in(self.with_labels(data, Notes())):
            Quantity.with_numbers(own)  # which refuses words
        return super().conform(data, notes)

    def settle(self, options: Options, samples: Samples) -> Options:
        return Quantity().settle(super().settle(options, samples), samples)

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        return ["r2"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any]:
        return self.truth(train).mean(axis=0), None

    def baseline_in_words(self, answer: Any, classes: Any) -> str:
        return "each target's mean"

    def scores(self, batches: Batches) -> Scores | None:
        moments: list[list[list[float]]] = [[] for _ in self.names]
        rows = 0
        for data, predicted in batches:
            if data.y is not None:
                truth = self.numbers(data)
                rows += int(np.sum(~np.isnan(truth).all(axis=1)))
                for own, y, answers in zip(moments, truth.T, predicted.T, strict=True):
                    own += moments_of(y, answers)
        each = {name: scores_of(own) for name, own in zip(self.names, moments, strict=True) if own}
        if not each:
            return None
        targets = {
            name: {"n_samples": own.n_samples, "r2": own.score, **own.details}
            for name, own in each.items()
        }
        defined = [own.score for own in each.values() if own.score is not None]
        mean = float(np.mean(defined)) if defined else None
        facts = {"mean R²": f"{shown('r2', mean)} on {rows:,} rows"}
        return Scores(rows, mean, facts, {"targets": targets})

    def columns(self, answers: np.ndarray, intervals: Any, sets: Any, chances: Any) -> Cells:
        for k, (name, part) in enumerate(zip(self.names, self.parts, strict=True)):
            yield name, part.cells(answers[:, k])
            if intervals is not None:
                yield f"{name} low", part.cells(intervals[:, k, 0])
                yield f"{name} high", part.cells(intervals[:, k, 1])


def complete(data: Dataset, notes: Notes) -> Dataset:
    """The training rows that have every target. Too many that have only some are refused."""
    check_count(len(data.target_names))
    is_known = ~pd.isna(data.y)
    has_some = is_known.any(axis=1)
    lost = np.sum(has_some & ~is_known.all(axis=1))
    if lost > _MOST_INCOMPLETE * has_some.sum() and is_known.any(axis=0).all():
        gappy = _names_where(data, ~is_known[has_some].all(axis=0))
        raise ValueError(
            f"{lost:,} of the {has_some.sum():,} rows have no label for {gappy}, but targets that "
            "are learnt together need the same rows. Train on those that are complete, or give "
            "such a target a model of its own"
        )
    return _with_every_label(data, notes)


def _with_every_label(data: Dataset, notes: Notes) -> Dataset:
    is_known = ~pd.isna(data.y)
    if absent := _names_where(data, ~is_known.any(axis=0)):
        raise ValueError(f"the data has no labels for {absent}")
    has_all, gappy = is_known.all(axis=1), _names_where(data, ~is_known.all(axis=0))
    if not gappy:
        return data
    if not has_all.any():
        raise ValueError(f"no row has a label for each of {gappy}")
    notes.add(f"dropped {counted(np.sum(~has_all), 'row')} with no label for {gappy}")
    return data.take(has_all)


def check_count(count: int) -> None:
    if count > MOST_TARGETS:
        raise ValueError(
            f"there are {count:,} targets or tags, and the limit is {MOST_TARGETS}: leave out the "
            "rarest, or share them among several models"
        )


def _names_where(data: Dataset, holds: np.ndarray) -> str:
    return listed([repr(name) for name, it in zip(data.target_names, holds, strict=True) if it])
