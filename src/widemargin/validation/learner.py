"""All that `train` does to checked rows. `evaluate` and `compare` do the same in each fold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widemargin import progress
from widemargin.engine.conformal import Errors, error_sizes
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.samples import Samples
from widemargin.io import Dataset, Layout
from widemargin.methods.base import Job, Method, tuned_for
from widemargin.model import Model, Selection
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.kept import taken
from widemargin.preparation.selection import best_columns, narrowed
from widemargin.preparation.sources import Sources
from widemargin.preparation.tally import Tally
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.text import option
from widemargin.validation import cutoffs, rare_class
from widemargin.validation.refitting import (
    EVERY_ROW,
    ColumnChoice,
    Refitting,
    pooled_score,
    rows_of,
)


@dataclass(frozen=True, eq=False)
class Learner:
    """A way to make a model, settled with all the training rows. It holds none of them."""

    target: Target
    method: Method
    splitter: Splitter
    options: Options

    def with_probabilities(self) -> Self:
        """Unlike decision values, they can be pooled across folds. No label changes."""
        return replace(self, options=self.method.with_probabilities(self.options))

    def samples(self, data: Dataset) -> Samples:
        return self.target.samples(data, self.splitter.groups(data))

    def preparation(self, data: Dataset) -> Preparation:
        """One that is fitted to these rows."""
        return self.method.preparation(data, self.options).fit(data.X)

    def fit(self, data: Dataset) -> Model:
        """A model that learns from these rows and nothing else, for its predictions alone."""
        preparation = self.preparation(data)
        prepared = replace(data, X=preparation.transform(data.X))
        return self.fit_prepared(prepared, preparation, Notes(), unprepared=data.X)

    def fit_prepared(
        self,
        data: Dataset,
        preparation: Preparation,
        notes: Notes,
        to_keep: bool = False,
        unprepared: Any = None,
    ) -> Model:
        """`fit`, for rows that have been through a preparation that was fitted to them.

        A model `to_keep` predicts just the same. It also gets what says how sure it is, which takes
        a few more fits. `unprepared` is X as it was, for a one-class model's folds to prepare anew.
        """
        target = self.target.of_data(data)  # a fold may lack a class
        every_column = samples = target.samples(data, self.splitter.groups(data))

        choice = self._column_choice(data, preparation, notes)
        selection = None
        if choice:
            columns = best_columns(samples, choice.sources, choice.size)
            selection = Selection([choice.sources.names[column] for column in columns], data.layout)
            preparation = narrowed(preparation, choice.sources, columns)
            samples = samples._replace(X=taken(samples.X, choice.sources.features_of(columns)))

        job = Job(samples, preparation, target, self.splitter, self.options, notes)
        estimator = self.method.fit(job)
        layout = _layout_of_later_files(data, preparation)
        cutoff = target.cutoff(self.options)
        model = Model(estimator, preparation, layout, target.spellings, selection, cutoff)
        model.learnt_task = target.task

        if self._leaves_out_a_class(model, every_column, choice):
            model = self._balanced(model, job, every_column, choice)
        if cutoff and cutoff.is_for_outliers:
            held_out = self._held_out_inliers(model, samples, data, unprepared)
            units = self.splitter.with_units(samples, held_out.rows, held_out.values)
            model.cutoff = cutoffs.round_the_inliers(model, units, held_out)
        if target.needs_labels and (to_keep or (cutoff and cutoff.is_by_rate)):
            self._learn_from_errors(model, samples, self._held_out(model, every_column, choice))
        if to_keep:
            used = np.flatnonzero(samples.weights)
            samples = samples.take(used, rows_of(samples.X, used))
            model.familiar = Familiar.learn(
                samples.X, samples.groups, preparation.series, self.method.ignores_units
            )
        return model

    def _column_choice(
        self, data: Dataset, preparation: Preparation, notes: Notes
    ) -> ColumnChoice | None:
        count = self.options.select
        if count is None:
            return None
        sources = Sources.of(preparation, data.X, data.layout.index_base)
        if count < len(sources.names):
            return ColumnChoice(sources, count)
        notes.add(
            f"{option('select', count)} keeps every column, as there are only "
            f"{len(sources.names):,}"
        )
        return None

    def _leaves_out_a_class(
        self, model: Model, samples: Samples, choice: ColumnChoice | None
    ) -> bool:
        """Whether a search for accuracy, which nobody asked for, all but gave up one of two."""
        options = self.options
        if model.cutoff is None or model.cutoff.rule or options.metric or options.class_weight:
            return False
        search = self.method.search(model.estimator)
        if not (search and self.method.left_open(self.target, options)):
            return False
        if not rare_class.may_be_left_out(samples, search["score"]):
            return False
        held_out = self._held_out(model, samples, choice, roughly=True)
        return rare_class.is_left_out(samples, search["score"], held_out)

    def _balanced(
        self, model: Model, job: Job, samples: Samples, choice: ColumnChoice | None
    ) -> Model:
        """The model that weighs both classes alike, if that can rank them; or else this one."""
        assert model.cutoff
        options = self.options.replace(class_weight="balanced", metric="balanced_accuracy")
        estimator = self.method.fit(job._replace(options=options, notes=Notes()))
        rare = rare_class.rarer_class(samples)
        balanced = replace(model, estimator=estimator, cutoff=replace(model.cutoff, favoured=rare))
        held_out = self._held_out(balanced, samples, choice, roughly=True)
        if not rare_class.can_be_ranked(samples, held_out):
            return model
        job.notes.add(rare_class.note_on(str(balanced.favoured_class)))
        return balanced

    def _refitting(self, model: Model, samples: Samples, choice: ColumnChoice | None) -> Refitting:
        options = self.options
        return Refitting(self.method, model.svm, samples, choice, options.device, options.scheduler)

    def _held_out(
        self, model: Model, samples: Samples, choice: ColumnChoice | None, roughly: bool = False
    ) -> HeldOut:
        own = None if choice else self.method.own_held_out(model.estimator, samples, roughly)
        if own is not None:
            return own
        plan = EVERY_ROW if choice else None
        if model.cutoff and model.cutoff.is_by_rate:
            plan = EVERY_ROW._replace(whole=True) if choice else cutoffs.FOR_A_RATE
        refitting = self._refitting(model, samples, choice)
        return refitting.held_out(refitting.splits(self.splitter, plan))

    def _held_out_inliers(
        self, model: Model, samples: Samples, data: Dataset, unprepared: Any
    ) -> HeldOut:
        """Decision values. A row that had a part in the scaling looks more usual than a new one."""
        refitting = self._refitting(model, samples, None)

        def values(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            progress.report("Placing the cut-off", 0)
            X = samples.X
            if unprepared is not None:
                learnt = replace(data, X=unprepared).take(train)
                with suppress(ValueError):  # too few rows may leave no column to use
                    X = self.preparation(learnt).transform(unprepared, Tally())
            fold = replace(refitting, samples=samples._replace(X=X)).fit(train)
            if fold is None:
                return np.full(len(test), np.nan)
            return fold.estimator.decision_function(rows_of(X, test))

        splits = refitting.splits(self.splitter, cutoffs.FOR_OUTLIERS)
        return cross_validate(values, splits) if splits else refitting.held_out([])

    def _learn_from_errors(self, model: Model, samples: Samples, held_out: HeldOut) -> None:
        rows = held_out.rows
        sizes = error_sizes(samples.y[rows], held_out.values)
        samples = self.splitter.with_units(samples, rows, sizes)
        order = np.argsort(sizes)  # so that a model keeps no trace of the rows' order
        classes = class_units = None
        if samples.classes is not None:
            classes, class_units = samples.y[rows[order]], samples.units_by_class(rows)
        units, column, time = samples.count_units(rows), self.splitter.column, self.splitter.time
        model.errors = Errors(sizes[order], units, column, classes, class_units, time)
        if model.cutoff:
            model.cutoff = cutoffs.placed(model, samples, held_out)
        # A search has seen every row, with columns that were chosen on them all.
        if model.selection and not self.method.left_open(self.target, self.options):
            metric, score = pooled_score(tuned_for(self.options), samples, held_out, model.cutoff)
            model.selection = replace(model.selection, metric=metric, cv_score=score)


def _layout_of_later_files(data: Dataset, preparation: Preparation) -> Layout:
    """They need no columns but those in use, if they name these."""
    layout, table = data.layout, preparation.table
    if not (table and layout.header and not data.is_series):
        return layout
    used = set(table.used_columns)
    return replace(layout, columns=tuple(c for c in layout.columns if c.name in used))
