"""All that `train` does to checked rows. `evaluate` and `compare` do the same in each fold."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np

from widemargin import progress
from widemargin.deadline import Deadline
from widemargin.engine.conformal import Errors, error_sizes
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.samples import Samples
from widemargin.io import Column, Dataset, Layout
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
from widemargin.targets.cutoff import Cutoff
from widemargin.text import option
from widemargin.validation import cutoffs, rare_class
from widemargin.validation.refitting import (
    EVERY_ROW,
    ColumnChoice,
    Refitting,
    pooled_score,
    rows_of,
    seconds_until,
)

# Of the time that is left, a search takes this share where more fits are to follow it.
_SHARE_FOR_A_SEARCH = 0.6

HeldOutOf = Callable[[Model], HeldOut]


@dataclass(frozen=True, eq=False)
class Learner:
    """A way to make a model, settled with all the training rows. It holds none of them."""

    target: Target
    method: Method
    splitter: Splitter
    options: Options

    @property
    def fitter(self) -> Method:
        """The method, as it fits this target and describes the result."""
        return self.method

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
        deadline = Deadline.after(self.options.time_limit)
        preparation = self.preparation(data)
        prepared = replace(data, X=preparation.transform(data.X))
        return self.fit_prepared(
            prepared, preparation, Notes(), unprepared=data.X, deadline=deadline
        )

    def fit_prepared(
        self,
        data: Dataset,
        preparation: Preparation,
        notes: Notes,
        to_keep: bool = False,
        unprepared: Any = None,
        deadline: Deadline | None = None,
    ) -> Model:
        """`fit`, for rows that have been through a preparation that was fitted to them.

        A model `to_keep` predicts just the same. It also gets what says how sure it is, which takes
        a few more fits. `unprepared` is X as it was, for a one-class model's folds to prepare anew.
        Without a `deadline`, any time limit counts from now.
        """
        if deadline is None or self.options.time_limit is None:
            deadline = Deadline.after(self.options.time_limit)
        target = self.target.in_fold(data)
        every_column = samples = target.samples(data, self.splitter.groups(data))

        choice = self._column_choice(data, preparation, notes)
        selection = None
        if choice:
            columns = best_columns(samples, choice.sources, choice.size)
            selection = Selection([choice.sources.names[column] for column in columns], data.layout)
            preparation = narrowed(preparation, choice.sources, columns)
            samples = samples._replace(X=taken(samples.X, choice.sources.features_of(columns)))

        cutoff = target.cutoff(self.options)
        needs_errors = target.needs_labels and (to_keep or (cutoff and cutoff.is_by_rate))
        fits_again = needs_errors and (choice or not self.method.is_calibrated)
        seconds = seconds_until(deadline, _SHARE_FOR_A_SEARCH if fits_again else 1)
        options = self.options.replace(time_limit=seconds)
        job = Job(samples, preparation, target, self.splitter, options, notes)
        model = self._model(job, layout_of_later_files(data, preparation), selection)
        model.learnt_task = target.task

        # Those of a model, which are found only if they are needed, and then only once.
        held_out_of = cache(partial(self._held_out, every_column, choice, deadline))
        if self.method.is_calibrated:
            model.cutoff = self._moved(model, job, held_out_of)
        elif self._leaves_out_a_class(model, samples, held_out_of):
            model = self._balanced(model, job, held_out_of, deadline)
        if cutoff and cutoff.is_for_outliers:
            held_out = self._held_out_inliers(model, samples, data, unprepared)
            units = self.splitter.with_units(samples, held_out.rows, held_out.values)
            model.cutoff = cutoffs.round_the_inliers(model, units, held_out)
        if needs_errors:
            self._learn_from_errors(model, samples, held_out_of(model))
        if to_keep:
            used = np.flatnonzero(samples.weights)
            samples = samples.take(used, rows_of(samples.X, used))
            model.familiar = Familiar.learn(
                samples.X, samples.groups, preparation.series, self.method.ignores_units
            )
        return model

    def _model(self, job: Job, layout: Layout, selection: Selection | None) -> Model:
        estimator, cutoff = self.method.fit(job), job.target.cutoff(self.options)
        return Model(estimator, job.preparation, layout, job.target.spellings, selection, cutoff)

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

    def _leaves_out_a_class(self, model: Model, samples: Samples, held_out_of: HeldOutOf) -> bool:
        """Whether a search for accuracy, which nobody asked for, all but gave up one of two."""
        options = self.options
        if model.cutoff is None or model.cutoff.rule or options.metric or options.class_weight:
            return False
        search = self.method.search(model.estimator)
        if not (search and self.method.left_open(self.target, options)):
            return False
        if not rare_class.may_be_left_out(samples, search["score"]):
            return False
        return rare_class.is_left_out(samples, search["score"], held_out_of(model), self.method)

    def _moved(self, model: Model, job: Job, held_out_of: HeldOutOf) -> Cutoff | None:
        """A calibrated model's cut-off: for the metric, or for a class that it would leave out."""
        cutoff, samples, metric = model.cutoff, job.samples, self.options.metric
        if cutoff is None or cutoff.rule or self.options.class_weight:
            return cutoff
        if metric in cutoffs.METRICS_WITH_A_LINE:
            return cutoffs.for_a_metric(cutoff, samples, held_out_of(model), metric)
        if not self._leaves_out_a_class(model, samples, held_out_of):
            return cutoff
        if not rare_class.can_be_ranked(samples, held_out_of(model), self.method):
            return cutoff
        rare = rare_class.rarer_class(samples)
        job.notes.add(rare_class.note_on(str(model.spelled(model.classes_)[rare]), self.method))
        return cutoffs.for_a_rare_class(cutoff, samples, held_out_of(model), rare)

    def _balanced(
        self, model: Model, job: Job, held_out_of: HeldOutOf, deadline: Deadline
    ) -> Model:
        """The model that weighs both classes alike, if that can rank them; or else this one."""
        assert model.cutoff
        options = self.options.replace(class_weight="balanced", metric="balanced_accuracy")
        options = options.replace(time_limit=seconds_until(deadline, _SHARE_FOR_A_SEARCH))
        estimator = self.method.fit(job._replace(options=options, notes=Notes()))
        rare = rare_class.rarer_class(job.samples)
        balanced = replace(model, estimator=estimator, cutoff=replace(model.cutoff, favoured=rare))
        if not rare_class.can_be_ranked(job.samples, held_out_of(balanced), self.method):
            return model
        job.notes.add(rare_class.note_on(str(balanced.favoured_class), self.method))
        return balanced

    def _refitting(self, model: Model, samples: Samples, choice: ColumnChoice | None) -> Refitting:
        options = self.options
        return Refitting(self.fitter, model.svm, samples, choice, options.device, options.scheduler)

    def _held_out(
        self, samples: Samples, choice: ColumnChoice | None, deadline: Deadline, model: Model
    ) -> HeldOut:
        rate = model.cutoff if model.cutoff and model.cutoff.is_by_rate else None
        own = None if choice else self.fitter.own_held_out(model.estimator, samples)
        if own is not None and (not rate or cutoffs.suffice_for_the_rate(rate, samples, own)):
            return own
        plan = EVERY_ROW if choice else None
        if rate:
            plan = EVERY_ROW._replace(whole=True) if choice else cutoffs.FOR_A_RATE
        refitting = replace(self._refitting(model, samples, choice), deadline=deadline)
        return refitting.held_out(refitting.splits(self.splitter, plan), may_stop=not rate)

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

    def _errors(self, samples: Samples, held_out: HeldOut) -> tuple[Errors, Samples]:
        """Those of one target, and the samples in the groups that they are independent in."""
        rows = held_out.rows
        sizes = error_sizes(samples.y[rows], held_out.values)
        samples = self.splitter.with_units(samples, rows, sizes)
        order = np.argsort(sizes)  # so that a model keeps no trace of the rows' order
        classes = class_units = None
        if samples.classes is not None:
            classes, class_units = samples.y[rows[order]], samples.units_by_class(rows)
        units, column, time = samples.count_units(rows), self.splitter.column, self.splitter.time
        return Errors(sizes[order], units, column, classes, class_units, time), samples

    def _learn_from_errors(self, model: Model, samples: Samples, held_out: HeldOut) -> None:
        model.errors, samples = self._errors(samples, held_out)
        if model.cutoff:
            model.cutoff = cutoffs.placed(model, samples, held_out)
        # A search has seen every row, with columns that were chosen on them all.
        if model.selection and not self.method.left_open(self.target, self.options):
            metric, score = pooled_score(tuned_for(self.options), samples, held_out, model.cutoff)
            model.selection = replace(model.selection, metric=metric, cv_score=score)


def layout_of_later_files(data: Dataset, preparation: Preparation) -> Layout:
    """They need only the columns in use. Without a header, the others may hold anything."""
    layout, table = data.layout, preparation.table
    if not (table and layout.columns and not data.is_series):
        return layout
    needed = set(table.needed_columns)
    if layout.header:
        return replace(layout, columns=tuple(c for c in layout.columns if c.name in needed))
    pairs = zip(table.columns, layout.columns, strict=True)
    columns = [own if name in needed else Column(own.name, "string") for name, own in pairs]
    return replace(layout, columns=tuple(columns))
