"""Putting a learner to the test: by outer folds, or by a test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from widemargin import progress
from widemargin.engine.conformal import by_class
from widemargin.engine.cross_validation import for_each_split
from widemargin.engine.folds import Split
from widemargin.io import Dataset
from widemargin.model import Model, PreparedRows
from widemargin.notes import Notes
from widemargin.preparation.tally import Tally
from widemargin.text import option
from widemargin.validation import rare_class
from widemargin.validation.learner import Learner
from widemargin.validation.levelling import levelled_splits, priors_move_ranks
from widemargin.validation.predictions import Predictions

T = TypeVar("T")


class FoldError(ValueError):
    """One fold's rows allowed no model. Any counts in the cause are of those rows."""

    @property
    def cause(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return f"on the training rows of one fold: {self.cause}"


class FoldResult(NamedTuple):
    """What one fold's model was, and what it said. Only the first keeps the `model` itself."""

    predictions: Predictions
    model: Any
    parameters: dict[str, Any]
    chosen: dict[str, Any]  # by a search
    selected: list[str]  # columns
    converged: bool
    fit_seconds: float
    predict_seconds: float
    favoured: str | None = None  # the class that its cut-off was moved for, unasked
    members: str = ""  # the machines that it is a sum of, in words


@dataclass(frozen=True, eq=False)
class Validation:
    """Models learn from `data`, and are scored on `test` or else on each of `splits` in turn."""

    learner: Learner
    data: Dataset
    test: Dataset | None = None
    splits: Sequence[Split] = ()

    @classmethod
    def of(
        cls, learner: Learner, data: Dataset, test: Dataset | None, folds: Any, notes: Notes
    ) -> Self:
        """By the test set if there is one. `folds` is the option of `evaluate`."""
        if test and folds is not None:
            raise ValueError(
                f"{option('folds')} is for cross-validation: it cannot be set with a test set"
            )
        if test:
            return cls(learner, data, test)
        samples = learner.samples(data)
        learner.target.check_rows_for_folds(samples, notes)
        splits = learner.splitter.outer(samples, folds)
        learner.target.check_folds(samples, splits)
        if learner.splitter.named_groups(data) is not None and not learner.splitter.found:
            learner.target.check_groups(samples)
        return cls(learner, data, None, splits)

    @property
    def scored(self) -> Dataset:
        return self.test or self.data

    @cached_property
    def truth(self) -> Predictions:
        """Each scored row's truth and group, as if it had been predicted perfectly."""
        target = self.learner.target
        truth = target.truth(self.scored)
        classes, names = target.scored_classes(truth, self.learner.options), None
        if classes is not None:
            truth, names = pd.Index(classes).get_indexer(truth), target.spelled(classes)
        splitter, rows = self.learner.splitter, np.arange(len(truth))
        forward, groups = splitter.in_time_order, splitter.groups(self.scored)
        if forward and not splitter.has_own_groups:  # one time is not independent of the next
            groups = None
        return Predictions(
            truth, truth, 0 * rows, groups, classes, names=names, rows=rows, forward=forward
        )

    @cached_property
    def metrics(self) -> list[str]:
        """The one that was asked for, and then the target's usual ones."""
        usual = self.learner.target.metrics(self.truth.truth, self.truth.classes)
        asked = self.learner.options.metric
        return usual if asked is None else list(dict.fromkeys([asked, *usual]))

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def design(self) -> str:
        """How the rows were divided, in words."""
        if self.test:
            noun = "window" if self.data.layout.windows else "row"
            return f"a test set of {len(self.test):,} {noun}s, after training on {len(self.data):,}"
        learner = self.learner
        return learner.splitter.describe(self.data, len(self.splits), learner.target.has_classes)

    def run(self, learner: Learner, with_strengths: bool = True) -> list[FoldResult]:
        """Fit and predict each fold. The `learner` may be another method, for the same target."""
        if with_strengths:
            learner = learner.with_probabilities()
        if self.test:
            return [self._fold(with_strengths, learner, 0, None, self.truth.rows)]
        tasks = [(number, *split) for number, split in enumerate(self.splits)]
        folds = spread(partial(self._fold, with_strengths), learner, tasks)
        if not with_strengths:
            return folds
        parts = self.levelled(learner, [fold.predictions for fold in folds])
        return [fold._replace(predictions=part) for fold, part in zip(folds, parts, strict=True)]

    def levelled(self, learner: Learner, folds: Sequence[Predictions]) -> Sequence[Predictions]:
        """The folds' predictions, with strengths to rank by if their own would bias the order."""
        if not (learner.target.has_classes and priors_move_ranks(self.truth, self.splits, folds)):
            return folds
        splits = levelled_splits(self.truth, self.splits, learner.options.seed)
        tasks = [(number, *split) for number, split in enumerate(splits)]
        try:
            with progress.listening(None):
                again = spread(partial(self._fold, True), learner, tasks)
        except FoldError:  # too few rows are left, and the folds' own strengths are all there is
            return folds
        pairs = zip(folds, again, strict=True)
        return [replace(own, levelled=other.predictions.strengths) for own, other in pairs]

    def predict(
        self, model: Model, X: PreparedRows, rows: np.ndarray, fold: int, with_strengths: bool
    ) -> Predictions:
        """What one model says of X, which is these `rows` of the scored data."""
        own = replace(self.truth.take(rows), fold=np.full(len(rows), fold))
        if own.classes is None:
            return replace(own, predicted=model.predict(X))
        places = pd.Index(own.classes)
        own = replace(own, predicted=places.get_indexer(model.predict(X)))
        if not with_strengths:
            return own
        calibrated = bool(model.predict_proba)
        known = model.predict_proba(X) if calibrated else by_class(model.decision_function(X))
        # A class that the model never learnt has no probability, and the least decision value.
        strengths = np.full((len(rows), len(places)), 0.0 if calibrated else known.min() - 1)
        strengths[:, places.get_indexer(model.target.classes)] = known
        return replace(own, strengths=strengths, calibrated=calibrated)

    def result_of(self, model: Model) -> FoldResult:
        """How a model that has learnt from all the data does on the test set."""
        return self._result(self.learner, model, 0.0, 0, self.truth.rows, with_strengths=True)

    def scores(self, predictions: Predictions) -> dict[str, float]:
        """The value of each of `metrics` that these predictions can give."""
        return {
            name: predictions.score(name) for name in self.metrics if predictions.can_give(name)
        }

    def each(self, predictions: Predictions) -> dict[str, tuple["Validation", Predictions]]:
        """For each of several targets, these predictions as if it had been the only one."""
        return {}

    def require_a_score(self, predictions: Predictions) -> None:
        if np.isnan(predictions.score(self.metric)):
            raise ValueError(
                f"{option('metric', self.metric)} is undefined for these labels: choose another"
            )

    @cached_property
    def baseline(self) -> tuple[Any, Any] | None:
        """The answer to beat, such as the commonest class or the mean, and its strengths."""
        return self.learner.target.baseline(self.data, self.scored, self.truth.classes)

    def baselines(self, predictions: Predictions) -> dict[str, float]:
        """The scores of always giving that answer, on the same rows."""
        if self.baseline is None:
            return {}
        guessed = predictions.always(*self.baseline)
        return {name: guessed.score(name) for name in self.metrics if predictions.can_give(name)}

    @property
    def guess(self) -> str:
        """That answer, in words."""
        if self.baseline is None:
            return ""
        return self.learner.target.baseline_in_words(self.baseline[0], self.truth.classes)

    def _fold(
        self,
        with_strengths: bool,
        learner: Learner,
        number: int,
        train: np.ndarray | None,
        test: np.ndarray,
    ) -> FoldResult:
        progress.report("Training", 0)
        start = perf_counter()
        try:
            model = learner.fit(self.data if train is None else self.data.take(train))
        except ValueError as error:
            if train is None:
                raise
            raise FoldError(str(error)) from error
        return self._result(learner, model, perf_counter() - start, number, test, with_strengths)

    def _result(
        self,
        learner: Learner,
        model: Model,
        fit_seconds: float,
        number: int,
        rows: np.ndarray,
        with_strengths: bool,
    ) -> FoldResult:
        start = perf_counter()
        X = model.prepare(self.scored.take(rows).X, Tally())
        predictions = self.predict(model, X, rows, number, with_strengths)
        return FoldResult(
            predictions,
            model=model if number == 0 else None,
            parameters=learner.fitter.parameters(model.svm),
            chosen=learner.fitter.chosen(model.estimator),
            selected=model.selection.columns if model.selection else [],
            converged=learner.fitter.converged(model.estimator),
            fit_seconds=fit_seconds,
            predict_seconds=perf_counter() - start,
            favoured=model.favoured_class,
            members=learner.fitter.members_in_words(model.svm),
        )


def pooled(folds: Sequence[FoldResult]) -> Predictions:
    return Predictions.joined([fold.predictions for fold in folds])


def notes_on_cutoffs(folds: Sequence[FoldResult]) -> list[str]:
    """What `train` would say of a cut-off that it moved, said once for all the folds."""
    favoured = [fold.favoured for fold in folds if fold.favoured is not None]
    where = f" in {len(favoured)} of the {len(folds)} folds" if len(folds) > 1 else ""
    return [rare_class.note_on(favoured[0], folds[0].model.method, where)] if favoured else []


def spread(work: Callable[..., T], learner: Learner, tasks: Sequence[tuple[Any, ...]]) -> list[T]:
    """`work(learner, *task)` for each task. On a cluster, each gets one thread."""
    options = learner.options
    if options.scheduler is None:
        return for_each_split(partial(work, learner), tasks)
    from widemargin.distributed import splits as on_cluster

    on_worker = replace(learner, options=options.replace(scheduler=None, jobs=options.jobs or 1))
    return on_cluster.for_each_split(partial(work, on_worker), tasks, options.scheduler)
