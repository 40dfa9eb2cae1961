"""All that `train` does to checked rows. `evaluate` and `compare` do the same in each fold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widemargin.engine.conformal import Errors, error_sizes
from widemargin.engine.cross_validation import HeldOut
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
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.text import option
from widemargin.validation.cutoffs import placed
from widemargin.validation.refitting import ColumnChoice, Refitting, pooled_score, rows_of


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
        return self.fit_prepared(prepared, preparation, Notes())

    def fit_prepared(
        self, data: Dataset, preparation: Preparation, notes: Notes, to_keep: bool = False
    ) -> Model:
        """`fit`, for rows that have been through a preparation that was fitted to them.

        A model `to_keep` predicts just the same. It also gets what says how sure it is, which takes
        a few more fits.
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

    def _held_out(self, model: Model, samples: Samples, choice: ColumnChoice | None) -> HeldOut:
        own = None if choice else self.method.own_held_out(model.estimator, samples)
        if own is not None:
            return own
        refitting = Refitting(self.method, model.svm, samples, choice, self.options.device)
        every_row = bool(choice or (model.cutoff and model.cutoff.is_by_rate))
        return refitting.held_out(refitting.splits(self.splitter, every_row))

    def _learn_from_errors(self, model: Model, samples: Samples, held_out: HeldOut) -> None:
        sizes = np.sort(error_sizes(samples.y[held_out.rows], held_out.values))
        grouped_by = None if samples.groups is None else self.splitter.column or ""
        model.errors = Errors(sizes, samples.count_units(held_out.rows), grouped_by)
        if model.cutoff:
            model.cutoff = placed(model, samples, held_out)
        if model.selection:
            metric, score = pooled_score(tuned_for(self.options), samples, held_out, model.cutoff)
            model.selection = replace(model.selection, metric=metric, cv_score=score)


def _layout_of_later_files(data: Dataset, preparation: Preparation) -> Layout:
    """They need no columns but those in use, if they name these."""
    layout, table = data.layout, preparation.table
    if not (table and layout.header and not data.is_series):
        return layout
    used = set(table.used_columns)
    return replace(layout, columns=tuple(c for c in layout.columns if c.name in used))
