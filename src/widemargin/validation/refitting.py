"""Held-out values of a fitted model: the same SVM, fitted again on each fold's training rows.

The parameters stay as they were chosen, which costs a few fits and no search. Columns are chosen
again, since a choice among thousands would flatter every score.
"""

import warnings
from dataclasses import dataclass, field, replace
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.deadline import Deadline
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import FOLDS, Split, sampling_order
from widemargin.engine.metrics import metric_named
from widemargin.engine.samples import Samples
from widemargin.methods.base import Method, fit_on
from widemargin.preparation.kept import taken
from widemargin.preparation.selection import best_columns
from widemargin.preparation.sources import Sources
from widemargin.splitters import Splitter
from widemargin.targets.cutoff import Cutoff

# On large data the folds together cost about one more fit, or less: each learns from a part of the
# rows, between these sizes. Its errors are then larger.
_FEWEST_ROWS, _MOST_ROWS = 4000, 30_000
_MOST_TESTED = 2000  # rows of the rarest class, in one fold
_LEAST_SECONDS = 1e-3


def seconds_until(deadline: Deadline, share: float = 1.0) -> float | None:
    """This share of the time that is left, as a `time_limit`: never 0, and None for no limit."""
    seconds = share * deadline.seconds_left
    return max(seconds, _LEAST_SECONDS) if np.isfinite(seconds) else None


def rows_of(X: Any, rows: np.ndarray) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


class ColumnChoice(NamedTuple):
    """What `select` asks for: `size` of these columns."""

    sources: Sources
    size: int


class FoldPlan(NamedTuple):
    """At most so many `folds`, which stop once `enough` groups or rows of each class are held out.

    If they are `whole`, each learns from all its training rows, however many.
    """

    folds: int
    enough: float
    whole: bool = False


EVERY_ROW = FoldPlan(FOLDS, np.inf)


class FoldModel(NamedTuple):
    """A fitted estimator, the `classes` of all the rows, and its `features` if it takes not all."""

    method: Method
    estimator: Any
    classes: np.ndarray | None
    features: np.ndarray | None = None

    def values(self, X: Any) -> np.ndarray:
        """Predicted numbers, or `class_values`: -inf for a class that it never learnt."""
        if self.features is not None:
            X = taken(X, self.features)
        if self.classes is None:
            return self.estimator.predict(X)
        known = self.method.class_values(self.estimator, X)
        columns = np.full((len(known), len(self.classes)), -np.inf)
        columns[:, np.searchsorted(self.classes, self.estimator.classes_)] = known
        return columns


@dataclass(frozen=True)
class Refitting:
    """A fitted `svm`, and the prepared rows that folds are made of, with all their columns."""

    method: Method
    svm: Any
    samples: Samples
    choice: ColumnChoice | None = None
    device: str | None = None
    scheduler: str | None = None
    deadline: Deadline = field(default_factory=Deadline)

    def splits(self, splitter: Splitter, plan: FoldPlan | None = None) -> list[Split]:
        """Folds of the rows that have weight: by default, as many as the method finds enough."""
        plan = plan or FoldPlan(self.method.refits, self.method.enough_held_out)
        usable = np.flatnonzero(self.samples.weights)
        samples = self.samples.take(usable, None)
        count = min(plan.folds, samples.count_units())
        if count < 2:
            return []

        # A search's default folds come from this seed's first number. These are others.
        rng = np.random.RandomState([splitter.seed, 1])
        folds = replace(splitter, seed=rng.randint(2**31 - 1)).split(samples, count)
        folds = _first_that_suffice(folds, samples, plan.enough)

        most_learnt = most_tested = len(usable)
        if not plan.whole:
            most_learnt = int(np.clip(len(usable) / sqrt(len(folds)), _FEWEST_ROWS, _MOST_ROWS))
        if np.isfinite(plan.enough):
            sizes = samples.totals()
            most_tested = ceil(_MOST_TESTED * len(usable) / sizes[sizes > 0].min())
        splits = []
        for train, test in folds:
            train = train[sampling_order(samples.codes[train], rng)[:most_learnt]]
            test = rng.permutation(test)[:most_tested]
            splits.append((usable[np.sort(train)], usable[np.sort(test)]))
        return splits

    def fit(self, rows: np.ndarray, seconds: float | None = None) -> FoldModel | None:
        """None where the rows allow no model, as when they are of one class."""
        part = self.samples.take(rows, rows_of(self.samples.X, rows))
        if self.method.values_grow_with_rows and part.y is not None:  # one class has no C
            part = _weighing_as_much(part, self.samples)
        cluster = self.scheduler if len(rows) > _MOST_ROWS else None
        features = None
        if self.choice:
            features = self.choice.sources.features_of(best_columns(part, *self.choice))
            part = part._replace(X=taken(part.X, features))
        with warnings.catch_warnings(action="ignore"), progress.listening(None):
            try:
                estimator = fit_on(
                    self.method.unfitted(self.svm, seconds), part, self.device, cluster
                )
            except ValueError:
                return None
        if features is None:
            self.method.match_scale(estimator, self.svm, part.X)
        return FoldModel(self.method, estimator, part.classes, features)

    def held_out(self, splits: list[Split], may_stop: bool = True) -> HeldOut:
        """The `values` of each split's test rows, or NaN where there was no model.

        The splits share the time that is left. If it `may_stop`, only the first begins too late.
        """
        classes = self.samples.classes
        shape = np.shape(self.samples.y)[1:] if classes is None else (len(classes),)
        if not splits:
            no_rows = np.empty(0, dtype=np.intp)
            return HeldOut(no_rows, no_rows, np.empty((0, *shape)))

        values: list[np.ndarray] = []
        for done, (train, test) in enumerate(splits):
            if done and may_stop and not self.deadline.seconds_left:
                break
            with progress.part(done / len(splits), (done + 1) / len(splits)):
                progress.report("Measuring held-out errors", 0)
                model = self.fit(train, seconds_until(self.deadline, 1 / (len(splits) - done)))
                if model is None:
                    values.append(np.full((len(test), *shape), np.nan))
                else:
                    values.append(model.values(rows_of(self.samples.X, test)))
        return HeldOut.of(splits[: len(values)], np.concatenate(values))


def _first_that_suffice(folds: list[Split], samples: Samples, enough: float) -> list[Split]:
    held = np.zeros(len(samples.weights), dtype=bool)
    present = samples.totals() > 0
    for count, (_, test) in enumerate(folds, 1):
        held[test] = True
        if samples.units_by_class(held)[present].min() >= enough:
            return folds[:count]
    return folds


def _weighing_as_much(part: Samples, whole: Samples) -> Samples:
    """The loss is a sum over rows, so that fewer of them would act as a smaller C."""
    own, wanted = part.totals(part.weights), whole.totals(whole.weights)
    return part._replace(weights=part.weights * wanted[part.codes] / own[part.codes])


def pooled_score(
    name: str | None, samples: Samples, held_out: HeldOut, cutoff: Cutoff | None
) -> tuple[str, float | None]:
    """A metric and its score. It is accuracy or R² where these values cannot give the one named."""
    classes, (rows, _, values) = samples.classes, held_out
    if cutoff:  # the metrics of one class take the second
        classes = np.arange(2)
    if name is None or not metric_named(name, classes):
        name = "r2" if classes is None else "accuracy"
    metric, truth = metric_named(name, classes), samples.y[rows]
    if not (metric and len(rows)) or np.isnan(values).any():
        return name, None
    if cutoff:
        truth, values = (truth == cutoff.positive).astype(np.intp), values[:, cutoff.positive]
        values = values if metric.ranks else (values >= cutoff.value).astype(np.intp)
    elif classes is not None:
        values = values.argmax(axis=1)
    return name, float(metric.formula(truth, values[None], samples.weights[rows])[0])
