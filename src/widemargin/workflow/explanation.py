"""`explain`: which columns a model's predictions of unseen rows depend on."""

import warnings
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from widemargin.engine.cross_validation import for_each_split
from widemargin.engine.folds import codes_of
from widemargin.engine.samples import Samples
from widemargin.io import Dataset, Layout, read
from widemargin.preparation import Model, Preparation
from widemargin.preparation.sources import Sources
from widemargin.preparation.table import has_names
from widemargin.preparation.tally import Tally
from widemargin.text import Notes, listed, option
from widemargin.workflow.carried import column_of, reading_also
from widemargin.workflow.held_out import Fitted, Refitting, count_units, samples_of
from widemargin.workflow.inputs import about, as_dataset, is_path, is_raw, with_labels
from widemargin.workflow.labels import labelled, labelled_like
from widemargin.workflow.options import Options
from widemargin.workflow.prediction import model_from
from widemargin.workflow.ranking import Subject, ranking
from widemargin.workflow.recordings import kept_apart

_MOSTLY, _SOME = 0.5, 0.05  # of the rows are the training rows
_NO_SKILL = 0.02


def explain(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    refit: bool | None = None,
    target: str | int | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    transpose: bool = False,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank the columns by what they add on held-out rows, as `widemargin explain` does.

    A column's importance is the fall in R² when its values are shuffled among the rows. For classes
    it is the fall in the Brier skill score, which is the R² of their probabilities.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y, target, format, date_order, encoding, header, transpose, labels, window, step, time
        Rows with labels, as for `train`: the training rows, or new ones.
    groups : column name or array, optional
        As for `train`. By default, those of training if X is the training data.
    refit : bool, optional
        The rows that a model was fitted on are not held out. With True, the model is fitted again
        on folds of X, with its parameters, and each fold is judged on the rows that it left out.
        By default that is done unless the model can tell that most of X is new to it.
    seed : int
        Seeds the folds and the shuffles.

    Returns
    -------
    DataFrame
        Best first: the `name`, the `importance`, and its standard error `spread`. Columns are
        shuffled with those that they are `correlated` with, and also `alone`. Spectra and series
        have a row for each band or stretch, with its `start` and `end`, and series a `channel`.
        `attrs` has the `metric`, its `score` before shuffling, `n_samples`, `refit` and `notes`.

    Examples
    --------
    >>> from widemargin import train
    >>> explain(train("sample:diabetes"), "sample:diabetes")["name"][:3].tolist()
    ['bmi', 's5', 'bp']
    """
    options, notes, model = Options.among(locals()), Notes(), model_from(model)
    if model.task == "one-class":
        raise ValueError("a one-class model has no labels, so nothing shows what a column adds")
    if getattr(model.svm, "kernel", None) == "precomputed":
        raise ValueError("a precomputed kernel has no columns to explain")
    preparation, data = model.preparation, _rows(model, model.layout, X, y, groups, options, notes)
    with about(X):
        prepared = preparation.transform(data.X, tally := Tally())
    notes.add(*data.notes, *tally.notes())
    seen = model.familiar.share_seen(prepared) if model.familiar else None
    refit = _must_refit(model, seen, refit, notes)
    if refit and seen and seen > _MOSTLY and groups is None and data.groups is None:
        groups = _groups_of_training(model, data, notes)
    chosen = model.selection if refit else None
    if refit and (chosen or groups is not None):
        layout = chosen.layout if chosen else model.layout
        data = _rows(model, layout, X, y, groups, options, notes)
    if refit and data.layout.windows and "group" not in data.origins and groups is None:
        data = kept_apart(data, False, notes)
    with about(X), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        if chosen:
            preparation = _with_every_column(preparation, data)
        if refit:
            prepared = preparation.transform(data.X)
        classes = model.classes_ if model.task == "classification" else None
        samples, base = samples_of(replace(data, X=prepared), classes), data.layout.index_base
        if count_units(samples, np.flatnonzero(samples.weights)) < 2 and (refit or len(data) < 2):
            raise ValueError("too few rows or groups to shuffle: it takes at least two")
        if refit:
            select = chosen and (Sources.of(preparation, prepared, base), len(chosen.columns))
            folds = _refitted(Refitting.of(model.svm, samples, select), options.seed)
        else:
            folds = _as_it_is(model, samples)
        subject = Subject(samples, folds, preparation, bool(model.selection), base, options.seed)
        rows, shuffling = ranking(subject, notes)
    if shuffling.score < _NO_SKILL:
        notes.add("the model does no better than guessing on these rows, so the order means little")
    table = pd.DataFrame(rows)
    keys = [key for key in ("importance", "alone") if key in table]
    table = table.sort_values(keys, ascending=False, kind="stable", ignore_index=True)
    table.attrs = {
        "metric": "r2" if classes is None else "brier_skill", "score": shuffling.score,
        "n_samples": len(shuffling.rows), "refit": refit, "notes": list(notes),
    }  # fmt: skip
    return table


def _rows(
    model: Model, layout: Layout, X: Any, y: Any, groups: Any, options: Options, notes: Notes
) -> Dataset:
    """The rows that have a label, with their groups as codes."""
    name = groups if isinstance(groups, str) else None
    if (is_path(X) and y is None) or is_raw(X, options, layout):
        table, target = with_labels(X, y, options.target)
        is_column = name not in (None, "qid") and options.labels is None
        with reading_also([str(name)] * is_column, model, layout, options) as keywords:
            data = read(table, target=target, groups=name, **keywords, **options.reading)
        data = as_dataset(data, None, like=layout)
    else:
        data = as_dataset(X, y, options.target, layout)
    came_with_groups = data.origins is not None and "group" in data.origins
    with about(X):
        if name and not (came_with_groups or (name == "qid" and data.groups is not None)):
            groups = column_of(data, name)
        elif name or (groups is None and (data.origins is not None or isinstance(X, Dataset))):
            groups = data.groups
        if groups is not None and np.shape(groups) != (len(data),):
            raise ValueError(f"groups must hold one value for each of the {len(data)} cases")
        data = labelled(replace(data, groups=None if groups is None else codes_of(groups)), notes)
        task: Any = model.task
        known = Dataset(None, getattr(model, "classes_", None), layout, task=task)
        return replace(labelled_like(data, known, Notes(), ""), task=task)


def _must_refit(model: Model, seen: float | None, asked: bool | None, notes: Notes) -> bool:
    has_no_C = getattr(model.svm, "shape_fit_", [None])[0] == 0
    if asked and has_no_C:
        raise ValueError("a model of LIBSVM's does not record C, so it cannot be fitted again")
    refit = not has_no_C and (seen is None or seen > _MOSTLY) if asked is None else bool(asked)
    if refit and asked is None:
        cause = "these are" if seen else "these may be"
        notes.add(
            f"{cause} the training rows, so the model is fitted again on folds of them, and each "
            "fold is judged on the rows that it left out"
        )
    elif not refit and seen is None:
        notes.add("the rows are taken to be new: on training rows, noise would seem to matter")
    elif not refit and seen and seen > _SOME:
        notes.add(f"about {seen:.0%} of the rows equal training rows, and so are not held out")
    return refit


def _groups_of_training(model: Model, data: Dataset, notes: Notes) -> Any:
    name = model.errors.grouped_by if model.errors else None
    if name:
        return name
    trained = model.training and model.training.data
    if name is not None and trained and np.array_equal(trained.y, np.asarray(data.y)):
        return trained.groups
    if name is not None:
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


def _refitted(refitting: Refitting, seed: int) -> list[tuple[Fitted, np.ndarray]]:
    folds = for_each_split(lambda train, test: (refitting.fit(train), test), refitting.splits(seed))
    if not (usable := [(fitted, test) for fitted, test in folds if fitted]):
        raise ValueError("no fold of these rows leaves a model to fit: a class has too few groups")
    return usable


def _as_it_is(model: Model, samples: Samples) -> list[tuple[Fitted, np.ndarray]]:
    svm = model.svm
    if getattr(svm, "decision_function_shape", None) == "ovo":
        svm = copy(svm).set_params(decision_function_shape="ovr")
    return [(Fitted(svm, samples.classes), np.flatnonzero(samples.weights))]
