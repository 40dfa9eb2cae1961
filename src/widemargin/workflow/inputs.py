"""From what the caller gives (a file, a Dataset, or X and y) to checked Datasets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.engine.folds import codes_of
from widemargin.io import Column, Dataset, Layout, read
from widemargin.preparation import Preparation
from widemargin.preparation.categories import as_text, positions
from widemargin.preparation.notes import listed
from widemargin.preparation.table import as_rows, has_names, numbered
from widemargin.text import Notes, option
from widemargin.workflow.labels import labelled, labelled_like, with_task
from widemargin.workflow.options import Options

IN_TEST = "in the test data: "
_KINDS = {"i": "number", "u": "number", "f": "number", "b": "nominal", "M": "date"}  # by dtype


def training_data(
    X: Any, y: Any, groups: Any, weights: Any, options: Options, notes: Notes
) -> tuple[Dataset, Options]:
    """The rows to learn from, and the options with the task and the columns to `ignore` settled.

    Every row has its label: a quantity, or a class as a whole number or a string. Groups are codes.
    """
    if is_path(X) and y is None:
        target = False if options.task == "one-class" and options.target is None else options.target
        strings = [*map(str, options.ignore)]  # so nothing in them is a reason to refuse a file
        data = read(X, target=target, strings=strings, **options.reading)
    else:
        data = as_dataset(X, y, options.target)
        if data.y is None and options.task != "one-class" and not isinstance(X, Dataset):
            raise ValueError("expected a file, a Dataset from `read`, or X and its labels y")
    notes.add(*data.notes)
    if weights is not None:
        data = replace(data, weights=_one_each(weights, "sample_weight", "weight", data))
    if not isinstance(groups, str):
        data = replace(data, groups=_one_each(groups, "groups", "value", data))
    task = options.task
    with about(X):
        if task != "one-class":
            data = with_task(labelled(data, notes), task, notes)
        elif data.y is None and is_path(X):
            notes.add(f"every column is a feature; name any labels with {option('target', ...)}")
        ignore = [_column_name(data, name) for name in options.ignore]
        if isinstance(groups, str) and not (groups == "qid" and data.groups is not None):
            ignore.append(name := _column_name(data, groups))
            column = pd.DataFrame(data.X).iloc[:, _names(data).index(name)]
            if (empty := np.flatnonzero(column.isna())).size:
                raise ValueError(f"{option('groups')}: {name!r} is empty in row {empty[0] + 1}")
            data = replace(data, groups=column.to_numpy())
    data = replace(data, groups=None if groups is None else codes_of(data.groups))
    return data, replace(options, task=task or data.task, ignore=ignore)


def testing_data(test: Any, train: Dataset, options: Options, notes: Notes) -> Dataset:
    """The rows to score on, read and labelled as the training rows were."""
    if is_path(test):
        data = read(test, like=train.layout, **options.reading)
    elif isinstance(test, tuple | list) and len(test) == 2:
        data = as_dataset(test[0], test[1])
    elif isinstance(test, Dataset | pd.DataFrame) or options.task == "one-class":
        data = as_dataset(test, None, like=train.layout)
    else:
        raise ValueError("test must be a file, a Dataset from `read`, or a pair (X, y)")
    notes.add(*(IN_TEST + note for note in data.notes if note not in train.notes))
    with about(test):
        return data if options.task == "one-class" else labelled_like(data, train, notes, IN_TEST)


def as_dataset(X: Any, y: Any, target: Any = None, like: Layout | None = None) -> Dataset:
    """Data that is in memory, as `read` would give it with the same `target` and `like`."""
    if (isinstance(X, Dataset) or is_path(X)) and y is not None:
        raise ValueError("a file or a Dataset holds its own labels; give a test set as test=...")
    name = like.target.name if like and like.target and target is None else target
    if y is None and isinstance(X, pd.DataFrame) and name in X:
        X, y = X.drop(columns=name), X[name]
    elif target is not None:
        raise ValueError(f"target={target!r} must name a column of a file or data frame, with no y")
    if isinstance(X, Dataset):
        if like and like.header and X.layout.header and X.feature_names and _names(X):
            return replace(X, X=pd.DataFrame(X.X, columns=X.feature_names))  # to match by name
        return X
    data = Dataset(X := as_rows(X), None, layout_of(X))
    if y is None:
        return data
    if np.shape(y)[1:] == (1,):
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.ravel(y)
    values, name = _one_each(y, "y", "label", data), getattr(y, "name", None)
    dtype = y.dtype if isinstance(y, pd.Series | pd.Categorical) else values.dtype
    column = _column(name if isinstance(name, str) else "", dtype)
    task: Any = "classification" if column.kind == "nominal" else None
    return replace(data, y=values, layout=replace(data.layout, target=column), task=task)


def layout_of(X: Any) -> Layout:
    """The layout of a file that would hold these rows."""
    if isinstance(X, list) or X.ndim == 3:
        return Layout("ts", is_series=True)
    if X.ndim != 2:
        raise ValueError(f"X must have rows and columns, but it is {X.ndim}-dimensional")
    names = X.columns if has_names(X) else numbered(X.shape[1]) if hasattr(X, "dtypes") else ()
    columns = tuple(map(_column, names, getattr(X, "dtypes", ())))
    format = "libsvm" if sparse.issparse(X) else "csv"
    return Layout(format, columns, n_features=X.shape[1], header=has_names(X))


def preparation_for(data: Dataset, options: Options) -> Preparation:
    """An unfitted preparation that knows the names and declared kinds of the data's columns."""
    return Preparation(
        options.scaling,
        series=options.kernel == "series",
        channel=options.channel,
        columns=None if data.is_series else data.feature_names,
        nominal=[column.name for column in data.layout.columns if column.kind == "nominal"],
        ignore=options.ignore,
    )


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def about(source: Any) -> Iterator[None]:
    """Make errors in this block name the source, if that is a file."""
    try:
        yield
    except ValueError as error:
        if not is_path(source):
            raise
        raise ValueError(f"{source}: {error}") from error


def _column(name: str, dtype: Any) -> Column:
    kind: Any = "nominal" if dtype.name == "category" else _KINDS.get(dtype.kind, "string")
    return Column(name, kind)


def _one_each(values: Any, name: str, noun: str, data: Dataset) -> Any:
    if values is not None and np.shape(values) != (len(data),):
        raise ValueError(f"{name} must hold one {noun} for each of the {len(data)} cases")
    return None if values is None else np.asarray(values)


def _names(data: Dataset) -> list[str]:
    is_table = not sparse.issparse(data.X) and getattr(data.X, "ndim", None) == 2
    return (data.feature_names or numbered(data.X.shape[1])) if is_table else []


def _column_name(data: Dataset, wanted: str) -> str:
    """The feature column that the user means: by name, or without a header by position."""
    names = _names(data)
    for found in positions(as_text([wanted, f"column {wanted}"]), [*as_text(names)]):
        if found >= 0:
            return names[found]
    known = f"the features are {listed(names, 10)}" if names else "the data is not a table"
    raise ValueError(f"there is no feature column {wanted!r}: {known}")
