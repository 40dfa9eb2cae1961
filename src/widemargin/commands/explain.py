"""`explain`: which columns a model's predictions of unseen rows depend on."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from sklearn.base import clone

from widemargin import progress
from widemargin.commands import splitting
from widemargin.commands.groups import (
    SCAFFOLD,
    are_set_aside,
    names_of,
    with_given_values,
    with_groups,
)
from widemargin.commands.inputs import about, group_column, model_from, rows_for_model
from widemargin.commands.splitting import Division, Evidence
from widemargin.engine.cross_validation import for_each_split
from widemargin.importance.ranking import Subject, ranking
from widemargin.io import Dataset, Layout
from widemargin.model import Model
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.options.catalogue import ExplainOptions
from widemargin.options.declaration import with_options
from widemargin.preparation import Preparation
from widemargin.preparation.columns import column_names
from widemargin.preparation.molecules import Molecules
from widemargin.preparation.sources import Sources
from widemargin.preparation.table import has_names
from widemargin.preparation.tally import Tally
from widemargin.results.ranking import Ranking
from widemargin.splitters import Splitter
from widemargin.text import listed, option
from widemargin.validation.recordings import kept_apart
from widemargin.validation.refitting import ColumnChoice, FoldModel, Refitting

_MOSTLY, _SOME = 0.5, 0.05  # of the rows are the training rows


@with_options
def explain(model: Any, X: Any, y: Any = None, **keywords: Unpack[ExplainOptions]) -> Ranking:
    """Rank the columns by what they add on held-out rows, as `widemargin explain` does.

    A column's importance is the fall in R² when its values are shuffled among the rows. For classes
    it is the fall in the Brier skill score, which is the R² of their probabilities. The training
    rows are divided as `train` divides them.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y
        Rows with labels, as for `train`: the training rows, or new ones.
    {options}

    Returns
    -------
    Ranking, which is a DataFrame
        Best first: the `name`, the `importance`, and its standard error `spread`. Columns are
        shuffled with those that they are `correlated` with, and also `alone`. Spectra and series
        have a row for each band or stretch, with its `start` and `end`, and series a `channel`.
        A word, substructure or k-mer has a row after its column's name, with what it is `towards`.
        With several targets, `by_target` has the importance for each of them.
        `attrs` has the `metric`, its `score` before shuffling, `n_samples`, `refit` and `notes`.
        It also has `report(path)`, and in a notebook shows its plot.

    Examples
    --------
    >>> from widemargin import train
    >>> sorted(explain(train("sample:diabetes"), "sample:diabetes")["name"][:3])
    ['bmi', 'bp', 's5']
    """
    options, notes = Options.of(ExplainOptions, keywords), Notes.aloud()
    model = model_from(model)
    require_columns_and_labels(model)

    data, tally = _rows(model, X, y, options, model.layout, notes), Tally()
    with about(X):
        prepared = model.preparation.transform(data.X, tally)
    notes.add(*data.notes, *tally.notes())
    seen = model.familiar.share_seen(prepared) if model.familiar else None
    if not _must_refit(model, seen, options.refit, notes):
        with about(X), progress.shown_in_a_notebook():
            return on_new_rows(model, data, options.seed, notes)

    if model.compression:
        notes.add("the folds' models are not compressed, so this explains the original model")

    def divided(options: Options, also: Sequence[str] = ()) -> Division:
        layout = model.selection.layout if model.selection else model.layout
        rows = data
        if model.selection or options.groups is not None or options.time or also:
            rows = _rows(model, X, y, options, layout, notes, also)  # with more of the columns
        if rows.layout.windows and not are_set_aside(rows) and options.groups is None:
            rows = kept_apart(replace(rows, groups=None), model.target, notes)
        with about(X):
            return _divided(model, rows, options)

    if seen and seen > _MOSTLY and not splitting.is_told(data, options):
        data, splitter, _ = _as_in_training(model, data, options, divided, notes)
    else:
        data, splitter, _ = divided(options)
    if splitter.found:
        notes.add(f"{splitter.caution}; {splitting.how_to_overrule()}")
    with about(X), progress.shown_in_a_notebook():
        return on_training_rows(model, data, splitter, notes)


def _as_in_training(
    model: Model, data: Dataset, options: Options, divided: Callable[..., Division], notes: Notes
) -> Division:
    """By the columns that training went by. If they have gaps or are absent, by the evidence."""
    groups, time = _groups_of_training(model, data, notes), model.errors and model.errors.timed_by
    columns = [name for name in (groups, time) if isinstance(name, str)]
    if not columns:
        return divided(options.replace(groups=groups))
    with suppress(ValueError):
        return divided(options.replace(groups=groups, time=time))
    try:
        division = divided(options, also=columns)
    except ValueError:
        division = divided(options)
    if absent := [name for name in columns if name not in column_names(division.data)]:
        notes.add(f"training split its rows by {listed(absent)}, which these rows lack")
    return division


def _divided(model: Model, data: Dataset, options: Options) -> Division:
    """As `train` divides rows. These may lack the columns that the model does not use."""
    splitter = Splitter(options.seed)
    if splitting.is_told(data, options):
        return splitting.as_told(data, splitter, options)
    names = column_names(data)
    preparation = clone(model.preparation).set_params(
        scaling="auto",
        encoder=None,
        series=data.is_series,
        columns=None if data.is_series else names or None,
        ignore=[name for name in model.preparation.ignore if name in names],
    )
    evidence = Evidence.of(data, model.target, preparation.fit(data.X))
    return splitting.by_evidence(data, splitter, evidence, list(model.preparation.trusted))


def require_columns_and_labels(model: Model) -> None:
    if not model.target.needs_labels:
        raise ValueError(f"a {model.task} model has no labels, so nothing shows what a column adds")
    if model.takes_a_kernel:
        raise ValueError("a precomputed kernel has no columns to explain")


def on_new_rows(model: Model, data: Dataset, seed: int, notes: Notes) -> Ranking:
    """The model is judged as it is."""
    if len(data) < 2:
        raise ValueError("too few rows to shuffle: it takes at least two")
    prepared = replace(data, X=model.preparation.transform(data.X))
    samples = model.target.samples(prepared, Splitter().groups(data))
    folds = [(FoldModel(model.method, model.svm, samples.classes), np.flatnonzero(samples.weights))]
    base = data.layout.index_base
    subject = Subject(samples, folds, model.preparation, bool(model.selection), base, seed)
    return _table(subject._replace(targets=model.target.names), notes, refit=False)


def on_training_rows(model: Model, data: Dataset, splitter: Splitter, notes: Notes) -> Ranking:
    """The model is fitted again on folds, and each is judged on the rows that it left out."""
    base, preparation, choice = data.layout.index_base, model.preparation, None
    if model.selection:
        preparation = _with_every_column(preparation, data)
    prepared = replace(data, X=preparation.transform(data.X))
    if model.selection:
        sources = Sources.of(preparation, prepared.X, base)
        choice = ColumnChoice(sources, len(model.selection.columns))
    samples = model.target.samples(prepared, splitter.groups(data))
    if samples.count_units(np.flatnonzero(samples.weights)) < 2:
        raise ValueError("too few rows or groups to shuffle: it takes at least two")

    refitting = Refitting(model.method, model.svm, samples, choice)
    splits = refitting.splits(splitter)
    models = for_each_split(lambda train, _: refitting.fit(train), splits)
    folds = [(each, test) for each, (_, test) in zip(models, splits, strict=True) if each]
    if not folds:
        raise ValueError("no fold of these rows leaves a model to fit: a class has too few groups")
    subject = Subject(samples, folds, preparation, bool(choice), base, splitter.seed)
    return _table(subject._replace(targets=model.target.names), notes, refit=True)


def _table(subject: Subject, notes: Notes, refit: bool) -> Ranking:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        table = ranking(subject, notes)
    result = Ranking(table)
    result.attrs = table.attrs | {"refit": refit, "notes": notes.sentences}
    return result


def _rows(
    model: Model,
    X: Any,
    y: Any,
    options: Options,
    like: Layout,
    notes: Notes,
    also: Sequence[str] = (),
) -> Dataset:
    """The rows that have a label, with their groups."""
    name = group_column(options)
    is_derived = name == "qid" or (name == SCAFFOLD and _has_molecules(model))
    if name and not is_derived and options.labels is None:
        also = [*also, name]
    if options.time:
        also = [*also, options.time]
    [data] = rows_for_model(model, X, y, options, like, also)
    has_its_own = data.groups is not None and (data.origins is not None or isinstance(X, Dataset))
    with about(X):
        if options.groups is None and has_its_own:
            data = replace(data, groups=names_of(data.groups))
        else:
            data, _ = with_groups(with_given_values(data, options.groups), options.groups)
        return model.target.conform(model.target.with_labels(data, notes), Notes())


def _has_molecules(model: Model) -> bool:
    table = model.preparation.table
    return table is not None and any(isinstance(each, Molecules) for each in table.encoders)


def _must_refit(model: Model, seen: float | None, asked: bool | None, notes: Notes) -> bool:
    """`seen` is the share of the rows that the model knows from training, if it can tell."""
    possible = model.method.can_refit(model.svm)
    if asked and not possible:
        raise ValueError("a model of LIBSVM's does not record C, so it cannot be fitted again")
    if asked:
        return True
    if asked is None and possible and (seen is None or seen > _MOSTLY):
        cause = "these are" if seen else "these may be"
        notes.add(
            f"{cause} the training rows, so the model is fitted again on folds of them, and each "
            "fold is judged on the rows that it left out"
        )
        return True
    if seen is None:
        notes.add("the rows are taken to be new: on training rows, noise would seem to matter")
    elif seen > _SOME:
        notes.add(f"about {seen:.0%} of the rows equal training rows, and so are not held out")
    return False


def _groups_of_training(model: Model, data: Dataset, notes: Notes) -> Any:
    """As the option `groups`: their column, or their values if the model still has those."""
    column = model.errors.grouped_by if model.errors else None
    if column != "":
        return column
    trained = model.training and model.training.data
    if trained and np.array_equal(trained.y, np.asarray(data.y)):
        return trained.groups
    notes.add(f"training had groups: give {option('groups')}, or the folds will split them")
    return None


def _with_every_column(preparation: Preparation, data: Dataset) -> Preparation:
    """The preparation as it was before columns were selected."""
    X, names = data.X, preparation.columns
    if names and has_names(X):
        present = {*X.columns, *preparation.ignore}
        if absent := [name for name in names if name not in present]:
            raise ValueError(
                f"to select columns again in each fold, the training rows need them all, and lack "
                f"{listed(absent)}"
            )
        X = X.reindex(columns=names)
    return clone(preparation).fit(X)
