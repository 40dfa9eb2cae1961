"""Data frames and arrays, whose cells mean what they would in a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype
from pandas.api.types import infer_dtype

from widemargin.io import dates, measures, numbers
from widemargin.io.columns import TextColumn, may_be_a_number
from widemargin.io.dataset import Column, Dataset, Layout
from widemargin.io.grid import plain_cell
from widemargin.io.matching import in_other_units
from widemargin.io.request import Request
from widemargin.io.spelling import as_text, positions
from widemargin.io.table import RawTable

_FIRST_LOOK = 50
_MOST_CODES = 20
_TEXT = "string", "mixed", "mixed-integer", "boolean"
_NUMBERS = "integer", "floating", "mixed-integer-float", "decimal"  # that are held as objects


def read(frame: pd.DataFrame, request: Request) -> Iterator[RawTable]:
    """A frame as a file's table: an index with names or dates is its first column."""
    has_names = frame.index.name is not None or frame.index.dtype.kind != "i"
    has_names |= bool(request.transpose) and not isinstance(frame.index, pd.RangeIndex)
    if has_names:
        index = frame.index.to_frame(index=False)
        index.columns = pd.Index([name or "" for name in frame.index.names], dtype=object)
        frame = pd.concat([index, frame.reset_index(drop=True)], axis="columns")
    if len(frame):
        yield table_of(with_plain_types(frame))


def table_of(frame: pd.DataFrame) -> RawTable:
    names = [plain_cell(str(name)) or "" for name in frame.columns]
    kinds = ["c" if dtype.name == "category" else dtype.kind for dtype in frame.dtypes]
    numeric = [position for position, kind in enumerate(kinds) if kind in "iufb"]
    values = np.full(frame.shape, np.inf)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(float)
    texts = {p: _cells(frame.iloc[:, p]) for p, kind in enumerate(kinds) if kind not in "iufb"}
    for position, column in texts.items():
        values[:, position] = numbers.parse([cell or "" for cell in column])

    def cells(positions: list[int]) -> list[list[str | None]]:
        return [texts[p] if p in texts else _cells(frame.iloc[:, p]) for p in positions]

    declared = {p: Column(names[p], "nominal") for p, kind in enumerate(kinds) if kind in "cb"}
    declared |= {p: Column(names[p], "date", dates.ISO) for p, k in enumerate(kinds) if k == "M"}
    truths = tuple(position for position, kind in enumerate(kinds) if kind == "b")
    layout, rows = Layout("csv", header=True, decimal="."), np.arange(len(frame)) + 1
    return RawTable(layout, names, values, cells, rows, "row", declared, indicators=truths)


def with_plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """With NumPy's types in place of those whose missing value is `pd.NA`."""
    places = [at for at, dtype in enumerate(frame.dtypes) if _may_hold_na(dtype)]
    return _with(frame, {at: plain(frame.iloc[:, at]) for at in places})


def plain(column: pd.Series) -> pd.Series:
    """The column with NaN, NaT or None for `pd.NA`."""
    if not _may_hold_na(column.dtype):
        return column
    has_gaps, kind = column.isna().any(), column.dtype.kind
    if kind in "iufb":
        values = column.to_numpy(float, na_value=np.nan) if has_gaps else column.to_numpy()
    elif kind in "mM":
        values = (pd.to_timedelta if kind == "m" else pd.to_datetime)(column.tolist())
    elif column.dtype == object and not has_gaps:
        return column
    else:
        values = column.to_numpy(object, na_value=None, copy=True)
    return pd.Series(values, column.index, values.dtype, column.name)


def learn(data: Dataset, request: Request) -> Dataset:
    """Training rows with their text typed and their codes missing, and a layout that says so.

    The request names columns as the layout does, or else by their position from 1.
    """
    X, columns = data.X, list(data.layout.columns)
    typed = {}
    for at, column in enumerate(columns):
        if column.kind in ("string", "nominal") and column.name not in request.strings:
            columns[at], typed[at] = _learnt(X.iloc[:, at], column, request)
    X = _with(X, typed)
    if places := _numeric(X, columns):
        exempt, given = {*request.trust, *request.strings}, _values(X, places)
        trusted = [k for k, at in enumerate(places) if (columns[at].name or str(at + 1)) in exempt]
        names = [columns[at].name for at in places]
        written = {k: columns[at] for k, at in enumerate(places) if at in typed}
        values, learnt = measures.learn(given, names, written, request, trusted)
        X = X if values is given else _with_values(X, places, values)
        for at, column in zip(places, learnt, strict=True):
            columns[at] = column

    data = replace(data, X=X, layout=replace(data.layout, columns=tuple(columns)))
    data = data.with_targets([_with_typed_labels(own, request) for own in data.each_target()])
    return replace(data, notes=tuple(request.notes))


def _with_typed_labels(data: Dataset, request: Request) -> Dataset:
    y, target = data.y, data.layout.target
    if y is not None and target and target.kind in ("string", "nominal"):
        target, labels = _learnt(pd.Series(y, name=target.name), target, request, are_labels=True)
        y = y if labels is None else np.asarray(labels)
    if y is not None and target and target.kind == "number":
        y, target = measures.of_labels(y, target, None, request, target.name in request.trust)
    return replace(data, y=y, layout=replace(data.layout, target=target))


def conform(
    X: Any, known: Sequence[Column | None], request: Request, own: Sequence[Column] = ()
) -> Any:
    """Later rows, read as training's were. `known` has each column's record, if it has one.

    Rows that have been read already have their `own` columns, with their units.
    """
    found, typed = dict(enumerate(own)), {}
    if isinstance(X, pd.DataFrame):
        X = with_plain_types(X)
        for at, (column, dtype) in enumerate(zip(known, X.dtypes, strict=True)):
            if column is None or (column.kind == "number" and dtype.kind != "O"):
                continue
            stated = (*request.missing, *column.missing)
            if column.kind not in ("number", "date"):
                typed[at] = _without(X.iloc[:, at], stated, request) if stated else None
            elif _holds_text(X.iloc[:, at]):
                found[at], typed[at] = _text(X.iloc[:, at], stated, request).typed(column)
            elif column.kind == "number" and infer_dtype(X.iloc[:, at]) in _NUMBERS:
                typed[at] = X.iloc[:, at].astype(float)
        X, renamed = _with(X, typed), {}
        for at, (column, name) in enumerate(zip(known, X.columns, strict=True)):
            if column and name != column.name and (unit := _other_unit(name, column)):
                renamed[name] = column.name
                if not (at in found and found[at].unit):  # that of the cells comes first
                    found[at] = Column(name, unit=unit)
        X = X.rename(columns=renamed) if renamed else X
    if not (places := _numeric(X, known)):
        return X
    columns: Any = [known[at] for at in places]
    given = _values(X, places)
    written = {k: found[at] for k, at in enumerate(places) if at in found}
    values = measures.conform(given, columns, written, request)
    return X if values is given else _with_values(X, places, values)


def by_name(X: Any, like: Layout) -> list[Column | None] | None:
    """The record of each of X's columns: by name, or else by position. None if neither tells."""
    if not (like.columns and isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2):
        return None
    if isinstance(X, pd.DataFrame) and like.header:
        records = {column.name: column for column in like.columns}
        if records.keys() <= {*X.columns}:
            return [records.get(name) for name in X.columns]
        names = [*as_text(X.columns)]
        found = positions(as_text([*records]), names)
        for place, (position, _) in in_other_units(found.tolist(), like.columns, names).items():
            found[place] = position
        has_text = any(isinstance(name, str) for name in X.columns)
        if np.all(found >= 0) or (has_text and np.any(found >= 0)):
            at = dict(zip(found.tolist(), like.columns, strict=True))
            return [at.get(place) for place in range(X.shape[1])]
    return list(like.columns) if X.shape[1] == len(like.columns) else None


def _other_unit(name: Any, known: Column) -> str | None:
    """The unit in a name that stands for the known one, as `weight (lb)` does for `weight (kg)`."""
    found = in_other_units([-1], [known], [str(name)])
    return found[0][1] if found else None


def _learnt(
    cells: pd.Series, column: Column, request: Request, are_labels: bool = False
) -> tuple[Column, Any]:
    """A column of text, and its values unless they stay as they are."""
    if column.kind == "string" and _may_mean_more(cells):
        text = replace(_text(cells, request.missing, request), are_labels=are_labels)
        found, values = text.typed(None)
        if found.kind == "date" or (found.kind == "number" and not _are_codes(text, values)):
            return replace(found, name=column.name), values
    if not request.missing:
        return column, None
    stated = tuple(request.missing)
    return replace(column, missing=stated), _without(cells, stated, request)


def _may_mean_more(column: pd.Series) -> bool:
    """A quick look, which spares most columns of categories a reading."""
    firsts = set(_cells(column[:1000].dropna()[:_FIRST_LOOK])) - {None}
    is_likely = any(may_be_a_number(cell) or dates.SHAPE.match(cell) for cell in map(str, firsts))
    return is_likely and _holds_text(column)


def _are_codes(text: TextColumn, values: np.ndarray) -> bool:
    """Whole numbers are kept as text on purpose, and so are the names of a few classes."""
    values = values[np.isfinite(values)]
    if not np.isinf(text.table.numbers).any():
        return not np.any(values % 1) or len(np.unique(values)) <= _MOST_CODES
    return text.are_labels and len(np.unique(values)) <= _MOST_CODES


def _holds_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and infer_dtype(column) in _TEXT


def _text(column: pd.Series, stated: Sequence[str], request: Request) -> TextColumn:
    table = table_of(column.to_frame(name=column.name or ""))
    return TextColumn(table, 0, table.cells([0])[0], request).without(stated)


def _without(column: pd.Series, stated: Sequence[str], request: Request) -> pd.Series:
    return column.mask([cell is None for cell in _text(column, stated, request).cells])


def _cells(column: pd.Series) -> list[str | None]:
    if column.dtype.kind == "f":
        return [*map(numbers.spelled, column.tolist())]
    if column.dtype.kind == "m":
        return _cells(column.dt.total_seconds())
    texts = [*map(str, column.tolist())]
    tidied = {text: plain_cell(text.replace("\0", "")) for text in set(texts)}
    return [None if gap else tidied[text] for text, gap in zip(texts, column.isna(), strict=True)]


def _may_hold_na(dtype: Any) -> bool:
    return dtype.na_value is pd.NA if isinstance(dtype, ExtensionDtype) else dtype.kind == "O"


def _numeric(X: Any, columns: Sequence[Column | None]) -> list[int]:
    """The places of the columns that are to hold numbers, and do."""
    if not columns:
        return []
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype] * len(columns)
    pairs = enumerate(zip(columns, dtypes, strict=True))
    return [at for at, (c, dtype) in pairs if c and c.kind == "number" and dtype.kind in "iufb"]


def _values(X: Any, places: list[int]) -> np.ndarray:
    if isinstance(X, pd.DataFrame):
        return (X if len(places) == X.shape[1] else X.iloc[:, places]).to_numpy(float)
    return X if len(places) == X.shape[1] else X[:, places]


def _with_values(X: Any, places: list[int], values: np.ndarray) -> Any:
    if isinstance(X, pd.DataFrame):
        before = _values(X, places)
        changed = np.flatnonzero(((before != values) & ~np.isnan(before)).any(axis=0))
        return _with(X, {places[k]: values[:, k] for k in changed})
    X = X.astype(values.dtype)
    X[:, places] = values
    return X


def _with(frame: Any, columns: dict[int, Any]) -> Any:
    """Another frame, with these values in these places. None leaves a column as it is."""
    if columns := {at: values for at, values in columns.items() if values is not None}:
        frame = frame.copy(deep=False)
        for at, values in columns.items():
            frame.isetitem(at, values)
    return frame
