"""From checked data and settled options to a model: its columns, estimator, errors and cut-off."""

from dataclasses import replace

import numpy as np

from widemargin.engine.conformal import Errors, error_sizes
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.io import Dataset, Layout
from widemargin.preparation import Model, Preparation
from widemargin.preparation.cutoff import learns_its_kernel
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.kept import taken
from widemargin.preparation.model import Selection
from widemargin.preparation.selection import best_columns, narrowed
from widemargin.preparation.sources import Sources
from widemargin.preparation.tally import Tally
from widemargin.preparation.target import spellings
from widemargin.text import Notes, option
from widemargin.workflow.cutoff import asked_cutoff, placed
from widemargin.workflow.estimators import fit_estimator, tuned_for
from widemargin.workflow.held_out import Refitting, count_units, pooled_score, samples_of
from widemargin.workflow.learnt import own_held_out
from widemargin.workflow.options import Options


def fit_model(
    data: Dataset, preparation: Preparation, options: Options, notes: Notes, to_keep: bool = False
) -> Model:
    """Learn from `data` and nothing else, given a preparation that was fitted to it.

    A model `to_keep` also gets what says how sure it is, which takes a few more fits.
    """
    tally, y = Tally(), None if options.task == "one-class" else data.y
    classes = np.unique(np.asarray(y)) if options.task == "classification" else None
    cutoff = asked_cutoff(classes, options)
    whole = prepared = replace(data, X=preparation.transform(data.X, tally), y=y)
    notes.add(*preparation.notes_, *tally.notes())
    if data.weights is not None:
        notes.add("the rows have the weights that came with them")
    selection = None
    if select := _selecting(prepared, preparation, options, notes):
        sources, columns = select[0], best_columns(samples_of(whole, classes), *select)
        selection = Selection([sources.names[column] for column in columns], data.layout)
        preparation = narrowed(preparation, sources, columns)
        prepared = replace(whole, X=taken(whole.X, sources.features_of(columns)))
    estimator = fit_estimator(prepared, options, notes, to_keep)
    spelled = {} if classes is None else spellings(np.asarray(y), data.labels)
    model = Model(estimator, preparation, _layout(data, preparation), spelled, selection, cutoff)
    by_rate = cutoff is not None and cutoff.rule in ("sensitivity", "specificity")
    if y is not None and (to_keep or by_rate):
        samples = samples_of(whole, getattr(model, "classes_", None))
        refitting = Refitting.of(model.svm, samples, select, options.device)
        held_out = None if select else own_held_out(estimator, samples)
        if held_out is None:
            held_out = refitting.held_out(refitting.splits(options.seed, by_rate or bool(select)))
        _learn_from_errors(model, samples._replace(X=prepared.X), held_out, options)
    if to_keep:
        used = prepared if data.weights is None else prepared.take(data.weights > 0)
        model.familiar = Familiar.learn(
            used.X, used.groups, preparation.series, learns_its_kernel(estimator)
        )
    return model


def _selecting(
    prepared: Dataset, preparation: Preparation, options: Options, notes: Notes
) -> tuple[Sources, int] | None:
    """The columns to choose from and how many to keep, if there is a choice to make."""
    if options.select is None:
        return None
    sources = Sources.of(preparation, prepared.X, prepared.layout.index_base)
    if options.select < len(sources.names):
        return sources, options.select
    asked = option("select", options.select)
    notes.add(f"{asked} keeps every column, as there are only {len(sources.names):,}")
    return None


def _layout(data: Dataset, preparation: Preparation) -> Layout:
    """Later files need no columns but those in use, if they name these."""
    layout, table = data.layout, preparation.table
    if not (table and layout.header and not data.is_series):
        return layout
    used = set(table.used_columns)
    return replace(layout, columns=tuple(c for c in layout.columns if c.name in used))


def _learn_from_errors(model: Model, samples: Samples, held_out: HeldOut, options: Options) -> None:
    rows = held_out.rows
    sizes = np.sort(error_sizes(samples.y[rows], held_out.values))
    grouped_by = None if samples.groups is None else options.group_column or ""
    model.errors = Errors(sizes, count_units(samples, rows), grouped_by)
    if model.cutoff:
        model.cutoff = placed(model.cutoff, model.estimator, samples, held_out)
    if model.selection:
        metric, score = pooled_score(tuned_for(options), samples, held_out, model.cutoff)
        model.selection = replace(model.selection, metric=metric, cv_score=score)
