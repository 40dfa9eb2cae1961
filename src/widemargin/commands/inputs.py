"""From what the caller gives (a file, a Dataset, or X and y) to Datasets."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from widemargin.device.arrays import to_host
from widemargin.exchange.files import as_model, load_model
from widemargin.io import Column, DataError, Dataset, Layout, frames, read, read_chunks
from widemargin.io.excel import NoSuchSheet
from widemargin.io.faults import CellError
from widemargin.io.foreign import as_native
from widemargin.io.label_sets import as_matrix, in_order_of, joined_tags
from widemargin.io.reading import located
from widemargin.io.records import ClassFiles
from widemargin.io.request import Request
from widemargin.io.spelling import as_text
from widemargin.model import Model
from widemargin.options import Options
from widemargin.options.catalogue import Reading
from widemargin.preparation.columns import column_names, feature_named, place_of
from widemargin.preparation.table import (
    are_positions,
    as_rows,
    as_table,
    has_names,
    kind_of,
    numbered,
)
from widemargin.targets.several import check_count
from widemargin.text import listed, option

_KINDS = {"i": "number", "u": "number", "f": "number", "M": "date"}  # of labels, by dtype


def training_rows(X: Any, y: Any, options: Options, needs_labels: bool) -> Dataset:
    """The first rows that a model sees, which settle the layout of all later ones."""
    X, y = as_native(X), as_native(y)
    X = (y is None and ClassFiles.of(X)) or X
    if _needs_reading(X, y, options):
        source, keywords = _for_reading(X, y, options)
        if not needs_labels:
            keywords.setdefault("target", False)
        # As text, nothing in an ignored column is a reason to refuse a file, and 1.1 is not 1.10.
        groups = group_column(options)
        strings = [*options.ignore, groups] if groups else options.ignore
        return read(source, strings=strings, groups=groups, trust=options.trust, **keywords)
    data = _in_memory(_with_text_names(X, options), y, options.target)
    if data.y is None and needs_labels and not isinstance(X, Dataset):
        raise ValueError("expected a file, a Dataset from `read`, or X and its labels y")
    return data if isinstance(X, Dataset) else _typed(data, options)


def later_rows(
    X: Any, y: Any, like: Layout, options: Options, groups: str | None = None
) -> Dataset:
    """Rows that are to mean what those of the layout `like` did."""
    X, y = as_native(X), as_native(y)
    if _needs_reading(X, y, options, like):
        source, keywords = _for_reading(X, y, options, like)
        try:
            return read(source, like=like, groups=groups, **keywords)
        except NoSuchSheet:  # It names the training file's, and a test file may have other sheets.
            del keywords["sheet"]
            return read(source, like=like, groups=groups, **keywords)
    return _conformed(X, y, like, options)


def rows_for_model(
    model: Model,
    X: Any,
    y: Any,
    options: Options,
    like: Layout,
    also: Sequence[str],
    in_chunks: bool = False,
    force: bool = False,
) -> Iterator[Dataset]:
    """As `later_rows`, and `also` some columns that the model does not use, as text."""
    X, y = X if is_path(X) else model.input.framed(X), as_native(y)
    X = (y is None and ClassFiles.of(X)) or X
    if not _needs_reading(X, y, options, like):
        yield _conformed(X, y, like, options, model, force)
        return
    source, keywords = _for_reading(X, y, options, like)
    table = model.preparation.table
    taken = [*(table.needed_columns if table else ()), str(options.target)]
    taken += [column.name for column in like.labels]
    if like.transposed or options.labels is not None:
        taken.append("sample")  # the reader sets it aside
    others = [] if like.windows else [name for name in also if place_of(name, taken) < 0]
    known = [column.name for column in like.columns]
    if like.header and known:
        added = [Column(name, "string") for name in others if place_of(name, known) < 0]
        like = replace(like, columns=(*like.columns, *added))
    keywords |= {"like": like, "strings": others, "groups": group_column(options), "force": force}
    for data in read_chunks(source, **keywords) if in_chunks else [read(source, **keywords)]:
        yield _matched_by_name(data, like) if others else data


def model_from(source: Any) -> Model:
    """A model file, a Model or a fitted estimator, as a Model."""
    if is_path(source):
        return load_model(source)
    check_is_fitted(source)
    return as_model(source)


def group_column(options: Options) -> str | None:
    """The option `groups`, if it names a column and is not the values themselves."""
    return options.groups if isinstance(options.groups, str) else None


def one_each(values: Any, name: str, noun: str, data: Dataset) -> np.ndarray:
    values = to_host(values)
    if np.shape(values) != (len(data),):
        raise ValueError(f"{name} must hold one {noun} for each of the {len(data)} cases")
    return np.asarray(values)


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
        cause = located(error, source) if isinstance(error, CellError) else error
        raise ValueError(f"{source}: {cause}") from error


def _needs_reading(X: Any, y: Any, options: Options, like: Layout | None = None) -> bool:
    """Whether X is a file, or a table that has to be turned, joined or cut as a file would be."""
    if is_path(X) and y is None:
        return True
    reshapes = bool(options.transpose or options.window) or options.labels is not None
    is_table = isinstance(X, pd.DataFrame) or (isinstance(X, np.ndarray) and X.ndim == 2)
    if reshapes and not (is_table or is_path(X) or like):
        names = ", ".join(map(option, ["transpose", "labels", "window"]))
        raise ValueError(f"{names} are for a file or a table; for a Dataset, give them to `read`")
    if like and like.transposed and isinstance(X, pd.DataFrame) and X.size:
        known = {column.name for column in like.columns}
        down = known.intersection(as_text([*X.index, *X.iloc[:, 0]]))
        across = known.intersection(as_text(X.columns))
        return reshapes or len(down) > len(across)
    return is_table and (reshapes or bool(like and like.windows))


def _for_reading(
    X: Any, y: Any, options: Options, like: Layout | None = None
) -> tuple[Any, dict[str, Any]]:
    """What `read` takes, and its keywords. Labels that came apart join the table as a column."""
    keywords = options.given(Reading) | {"transpose": options.transpose or None}
    if not (options.window or (like and like.windows)):  # a table's times are for its folds
        keywords.pop("time", None)
    if y is None:
        return X if is_path(X) else pd.DataFrame(X), keywords
    if np.size(y) != len(X):
        sheet = f"with {option('transpose', True)}, give them by name as {option('labels', ...)}"
        raise ValueError(f"there are {np.size(y):,} labels for {len(X):,} rows; {sheet}")
    table = pd.DataFrame(X)
    name = _name_of_labels(y, [*map(str, table.columns)], unnamed="target")
    values = y.array if isinstance(y, pd.Series) else y
    values = values if isinstance(values, pd.Categorical) else np.ravel(values)
    return table.assign(**{name: values}), keywords | {"target": name}


def _name_of_labels(y: Any, features: Sequence[str], unnamed: str = "") -> str:
    """Their own, unless a later file's feature of that name would then be taken for them."""
    name = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else unnamed
    while name and place_of(name, features) >= 0:
        name += " (label)"
    return name


def _in_memory(X: Any, y: Any, target: Any = None, like: Layout | None = None) -> Dataset:
    """Data that needs no reading, as `read` would give it with the same `target` and `like`."""
    if (isinstance(X, Dataset) or is_path(X)) and y is not None:
        raise ValueError("a file or a Dataset holds its own labels; give a test set as test=...")
    name = target
    if target is None and like and like.target:
        is_a_feature = any(column.name == like.target.name for column in like.columns)
        name = None if is_a_feature else like.target.name
    is_whole = y is None and isinstance(X, pd.DataFrame)
    if is_whole and target is None and like and like.targets:
        features = {column.name for column in like.columns}
        wanted = [column.name for column in like.targets]
        present = [own for own in X if own not in features and place_of(str(own), wanted) >= 0]
        X, y = X.drop(columns=present), X[present] if present else None
    elif is_whole and isinstance(name, list):
        if absent := [repr(own) for own in name if own not in X]:
            raise ValueError(f"{option('target')}: there is no column {listed(absent)}")
        X, y = X.drop(columns=name), X[name]
    elif is_whole and name is not False and name in X:
        X, y = X.drop(columns=name), X[name]
    elif target is not None and target is not False:
        raise ValueError(f"target={target!r} must name a column of a file or data frame, with no y")
    if isinstance(X, Dataset):
        return _with_targets_in_order(_matched_by_name(X, like), like) if like else X
    X = as_rows(X)
    if isinstance(X, pd.DataFrame):
        X = frames.with_plain_types(X)
        if (like is None or like.header) and not (has_names(X) or are_positions(X.columns)):
            X = X.rename(columns=str)
    data = Dataset(X, None, _layout_of(X))
    if y is None:
        return data
    if (tags := joined_tags(y)) is not None:
        declared: Any = "multi-label"
        return replace(_with_labels(data, tags), task=declared)
    y = in_order_of(as_matrix(y), [c.name for c in like.targets] if like else [])
    if np.ndim(y) != 2 or np.shape(y)[1] < 2:
        return _with_labels(data, y)
    is_named = isinstance(y, pd.DataFrame) and (has_names(y) or isinstance(name, list))
    return _with_several(data, pd.DataFrame(y), is_named)


def _with_several(data: Dataset, table: pd.DataFrame, is_named: bool) -> Dataset:
    """With a target in each column of the table."""
    check_count(table.shape[1])
    names = [str(own) if is_named else f"target {at}" for at, own in enumerate(table.columns, 1)]
    if len(set(names)) < len(names):
        raise ValueError("the targets must have different names")
    columns = [table.iloc[:, at].infer_objects().rename(own) for at, own in enumerate(names)]
    return data.with_targets([_with_labels(data, column) for column in columns])


def _typed(data: Dataset, options: Options) -> Dataset:
    """Training rows in memory, whose cells are to mean what they would in a file."""
    for name in options.categorical:
        data = _with_categories(data, name)
    names, groups = column_names(data), group_column(options)

    def exact(given: Sequence[str]) -> list[str]:
        places = [place_of(name, names) for name in given]
        known = data.feature_names or [str(at + 1) for at in range(len(names))]
        return [known[at] if at >= 0 else name for name, at in zip(given, places, strict=True)]

    strings = exact([*options.ignore, groups] if groups else options.ignore)
    return frames.learn(data, _request(options, strings=strings, trust=exact(options.trust)))


def _with_categories(data: Dataset, name: str) -> Dataset:
    layout = data.layout
    if layout.target and place_of(name, [layout.target.name]) == 0:
        layout = replace(layout, target=Column(layout.target.name, "nominal"))
        return replace(data, layout=layout, task="classification")
    names, name = column_names(data), feature_named(data, name)
    pairs = zip(names, layout.columns, strict=True)
    columns = [Column(own, "nominal" if own == name else column.kind) for own, column in pairs]
    return replace(data, X=pd.DataFrame(data.X), layout=replace(layout, columns=tuple(columns)))


def _conformed(
    X: Any, y: Any, like: Layout, options: Options, model: Model | None = None, force: bool = False
) -> Dataset:
    """Later rows in memory, whose cells are to mean what training's did."""
    data = _in_memory(X, y, options.target, like)
    request = _request(options, force=force)
    own = data.layout.columns if isinstance(X, Dataset) else ()
    if known := model.input.columns_of(data.X) if model else frames.by_name(data.X, like):
        data = replace(data, X=frames.conform(data.X, known, request, own))
    each = data.each_target()
    if model and len(each) > 1 and not model.target.names:
        raise ValueError(f"the labels have {len(each):,} columns, but the model has one target")
    if data.y is not None and len(each) == len(like.labels):
        pairs = zip(each, like.labels, strict=True)
        data = data.with_targets([_with_units(*pair, request, bool(own)) for pair in pairs])
    return replace(data, notes=(*data.notes, *request.notes))


def _with_units(data: Dataset, known: Column, request: Request, was_read: bool) -> Dataset:
    """With the labels of one target in the units of training's, and without its codes."""
    if known.range:
        labels, own = pd.Series(data.y, name=known.name), data.layout.labels if was_read else ()
        with suppress(DataError):  # the target says what is wrong with labels of another kind
            y = frames.conform(labels.to_frame(), [known], request, own)
            return replace(data, y=y.to_numpy()[:, 0])
    return data


def _request(options: Options, **more: Any) -> Request:
    order, missing = options.date_order, options.missing
    return Request("", date_order=order, missing=missing, takes_options=True, **more)


def _with_labels(data: Dataset, y: Any) -> Dataset:
    if np.shape(y)[1:] == (1,):
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.ravel(y)
    y = frames.plain(y) if isinstance(y, pd.Series) else y
    values = one_each(y, "y", "label", data)
    dtype = y.dtype if isinstance(y, pd.Series | pd.Categorical) else values.dtype
    is_nominal = dtype.name == "category" or dtype.kind == "b"
    kind: Any = "nominal" if is_nominal else _KINDS.get(dtype.kind, "string")
    column = Column(_name_of_labels(y, data.feature_names or []), kind)
    declared: Any = "classification" if column.kind == "nominal" else None
    return replace(data, y=values, layout=replace(data.layout, target=column), task=declared)


def _matched_by_name(data: Dataset, like: Layout) -> Dataset:
    """An array's columns would be matched by position, though both files name theirs."""
    if not (like.header and data.layout.header and data.feature_names and column_names(data)):
        return data
    return replace(data, X=pd.DataFrame(data.X, columns=data.feature_names, copy=False))


def _with_targets_in_order(data: Dataset, like: Layout) -> Dataset:
    wanted = [column.name for column in like.targets]
    if not wanted or sorted(wanted) != sorted(data.target_names):
        return data
    each = dict(zip(data.target_names, data.each_target(), strict=True))
    return data.with_targets([each[name] for name in wanted])


def _layout_of(X: Any) -> Layout:
    """The layout of a file that would hold these rows."""
    if isinstance(X, list) or X.ndim == 3:
        return Layout("ts", is_series=True)
    if X.ndim != 2:
        raise ValueError(f"X must have rows and columns, but it is {X.ndim}-dimensional")
    columns = []
    if isinstance(X, pd.DataFrame):
        names = X.columns if has_names(X) else numbered(X.shape[1])
        for name, (own_name, dtype) in zip(names, as_table(X).dtypes.items(), strict=True):
            kind: Any = "nominal" if dtype.name == "category" else kind_of(X, own_name, dtype)
            columns.append(Column(name, kind))
    elif isinstance(X, np.ndarray):
        columns = [Column("")] * X.shape[1]
    format = "libsvm" if sparse.issparse(X) else "csv"
    return Layout(format, tuple(columns), n_features=X.shape[1], header=has_names(X))


def _with_text_names(X: Any, options: Options) -> Any:
    """A frame may hold its wavelengths as numbers, which then are names and no mere positions."""
    is_spectral = (options.range or options.preprocess) and isinstance(X, pd.DataFrame)
    return X.rename(columns=str) if is_spectral and list(X) != list(range(X.shape[1])) else X
