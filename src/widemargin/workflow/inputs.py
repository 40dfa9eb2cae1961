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
from widemargin.io.spelling import as_text, positions
from widemargin.preparation import Preparation
from widemargin.preparation.table import as_rows, as_table, has_names, kind_of, numbered
from widemargin.preparation.target import as_classes
from widemargin.text import Notes, listed, option
from widemargin.workflow.labels import labelled, labelled_like, with_task
from widemargin.workflow.options import Options
from widemargin.workflow.recordings import kept_apart

IN_TEST = "in the test data: "
_KINDS = {"i": "number", "u": "number", "f": "number", "M": "date"}  # of labels, by dtype


def training_data(
    X: Any, y: Any, groups: Any, weights: Any, options: Options, notes: Notes
) -> tuple[Dataset, Options]:
    """The rows to learn from, and the options with the task and the columns to `ignore` settled.

    Every row has its label: a quantity, or a class as a whole number or a string. Groups are codes.
    """
    if (is_path(X) and y is None) or is_raw(X, options):
        table, target = with_labels(X, y, options.target)
        target = False if options.task == "one-class" and target is None else target
        strings = [*map(str, options.ignore)]  # so nothing in them is a reason to refuse a file
        column = groups if isinstance(groups, str) else None
        data = read(table, target=target, strings=strings, groups=column, **options.reading)
    else:
        data = as_dataset(_with_text_names(X, options), y, options.target)
        if data.y is None and options.task != "one-class" and not isinstance(X, Dataset):
            raise ValueError("expected a file, a Dataset from `read`, or X and its labels y")
    notes.add(*data.notes)
    if weights is not None:
        data = replace(data, weights=_one_each(weights, "sample_weight", "weight", data))
    # A log or a sheet of labels has its groups set aside as it is read.
    came_with_groups = data.origins is not None and "group" in data.origins
    if not isinstance(groups, str) and not (groups is None and came_with_groups):
        data = replace(data, groups=_one_each(groups, "groups", "value", data))
    task = options.task
    with about(X):
        if task != "one-class":
            data = with_task(labelled(data, notes), task, notes)
        elif data.y is None and is_path(X):
            notes.add(f"every column is a feature; name any labels with {option('target', ...)}")
        ignore = [_column_name(data, name) for name in options.ignore if not data.layout.windows]
        if came_with_groups and (empty := np.flatnonzero(pd.isna(data.groups))).size:
            raise ValueError(f"{option('groups')}: there is none for {_origin(data, empty[0])}")
        is_settled = came_with_groups or (data.groups is not None and str(groups) == "qid")
        if isinstance(groups, str) and not is_settled:
            ignore.append(name := _column_name(data, groups))
            column = pd.DataFrame(data.X).iloc[:, _names(data).index(name)]
            if (empty := np.flatnonzero(column.isna())).size:
                raise ValueError(f"{option('groups')}: {name!r} is empty in row {empty[0] + 1}")
            data = replace(data, groups=column.to_numpy())
            groups = name
        if windows := data.layout.windows:
            data = kept_apart(data, came_with_groups or groups is not None, notes)
    if data.groups is not None:
        named = groups if isinstance(groups, str) else windows.group if windows else None
        names = as_text(as_classes(pd.unique(data.groups), None))
        options = replace(options, group_column=named, group_names=names)
        data = replace(data, groups=codes_of(data.groups))
    return data, replace(options, task=task or data.task, ignore=ignore)


def testing_data(test: Any, train: Dataset, options: Options, notes: Notes) -> Dataset:
    """The rows to score on, read and labelled as the training rows were."""
    X, y = test if isinstance(test, tuple | list) and len(test) == 2 else (test, None)
    if is_path(test) or is_raw(X, options, train.layout):
        table, target = with_labels(X, y, None)
        in_sheet = None if options.labels is None else options.group_column
        data = read(table, target=target, groups=in_sheet, like=train.layout, **options.reading)
    elif isinstance(test, tuple | list) and len(test) == 2:
        data = as_dataset(test[0], test[1])
    elif isinstance(test, Dataset | pd.DataFrame) or options.task == "one-class":
        data = as_dataset(test, None, like=train.layout)
    else:
        raise ValueError("test must be a file, a Dataset from `read`, or a pair (X, y)")
    notes.add(*(IN_TEST + note for note in data.notes if note not in train.notes))
    if options.group_column in (table := named_table(data, like=train)):
        data = replace(data, groups=table[options.group_column].to_numpy())
    elif not (options.group_column or data.layout.windows):
        data = replace(data, groups=None)
    with about(test):
        return data if options.task == "one-class" else labelled_like(data, train, notes, IN_TEST)


def is_raw(X: Any, options: Options, like: Layout | None = None) -> bool:
    """Whether X is a table in memory that has to be turned, joined or cut, as a file would be."""
    is_table = isinstance(X, pd.DataFrame) or (isinstance(X, np.ndarray) and X.ndim == 2)
    if options.reshapes and not (is_table or is_path(X) or like):
        names = ", ".join(map(option, ["transpose", "labels", "window"]))
        raise ValueError(f"{names} are for a file or a table; for a Dataset, give them to `read`")
    if like and like.transposed and isinstance(X, pd.DataFrame) and X.size:
        known = {column.name for column in like.columns}
        down, across = ({*as_text(line)} & known for line in ([*X.index, *X.iloc[:, 0]], X.columns))
        return options.reshapes or len(down) > len(across)
    return is_table and (options.reshapes or bool(like and like.windows))


def with_labels(X: Any, y: Any, target: Any) -> tuple[Any, Any]:
    """What `read` takes for a file or for a raw table and its labels, and the target there."""
    if is_path(X) or y is None:
        return X if is_path(X) else pd.DataFrame(X), target
    if np.size(y) != len(X):
        sheet = f"with {option('transpose', True)}, give them by name as {option('labels', ...)}"
        raise ValueError(f"there are {np.size(y):,} labels for {len(X):,} rows; {sheet}")
    name = str(getattr(y, "name", None) or "target")
    return pd.DataFrame(X).assign(**{name: np.asarray(y)}), name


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
    kinds = [kind_of(X, *pair) for pair in as_table(X).dtypes.items()] if len(names) else []
    columns = tuple(map(_column, names, getattr(X, "dtypes", ()), kinds))
    format = "libsvm" if sparse.issparse(X) else "csv"
    return Layout(format, columns, n_features=X.shape[1], header=has_names(X))


def preparation_for(data: Dataset, options: Options) -> Preparation:
    """An unfitted preparation that knows the names and declared kinds of the data's columns."""
    scales_itself = options.kernel == options.scaling == "auto"
    return Preparation(
        "none" if scales_itself and not sparse.issparse(data.X) else options.scaling,
        series=options.kernel == "series",
        channel=options.channel,
        columns=None if data.is_series else data.feature_names,
        nominal=[column.name for column in data.layout.columns if column.kind == "nominal"],
        ignore=options.ignore,
        preprocess=options.preprocess,
        range=options.range,
    )


def named_table(data: Dataset, like: Dataset | None = None) -> pd.DataFrame:
    """X under its columns' names, or under those of `like`. It is empty if X is no table."""
    if not (names := _names(data)):
        return pd.DataFrame()
    if has_names(data.X):
        return data.X
    if like and not data.layout.header and len(_names(like)) == len(names):
        names = _names(like)
    return pd.DataFrame(data.X, copy=False).set_axis(names, axis="columns")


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


def _column(name: str, dtype: Any, kind: Any = None) -> Column:
    is_nominal = dtype.name == "category" or dtype.kind == "b"
    kind = "nominal" if is_nominal else kind or _KINDS.get(dtype.kind, "string")
    return Column(name, kind)


def _with_text_names(X: Any, options: Options) -> Any:
    """A frame may hold its wavelengths as numbers, which then are names and no mere positions."""
    is_spectral = (options.range or options.preprocess) and isinstance(X, pd.DataFrame)
    return X.rename(columns=str) if is_spectral and list(X) != list(range(X.shape[1])) else X


def _origin(data: Dataset, case: int) -> str:
    origin = data.origins.iloc[case]
    return repr(origin["sample"]) if "sample" in origin else f"the window at {origin['start']}"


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
