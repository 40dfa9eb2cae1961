"""From RawTables to Datasets: the chosen columns, each given its type."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import limits, matching, selection
from widemargin.io.columns import TextColumn, Typed, class_labels, objects, shown, whole_if_possible
from widemargin.io.dataset import TASKS, Column, Dataset, Layout
from widemargin.io.numbers import is_missing
from widemargin.io.request import Request
from widemargin.io.table import RawTable

_NO_LABEL = re.compile(r"NA|<NA>|#?[Nn]/[Aa]|NaN|nan|NULL|\\N|#[A-Z/0]+[!?]")
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(dat(e|um|etime)|day|dob|fecha|timestamp)(?![a-z]))|Date")


def datasets(tables: Iterable[RawTable | Dataset], request: Request) -> Iterator[Dataset]:
    """A Dataset for each table. The first settles the columns and their types for the rest."""
    like, names = request.like, None
    for table in tables:
        if isinstance(table, Dataset):
            yield table
            continue
        if names is None:
            names = selection.distinct(table.names, request)
            features, target = (
                matching.match(table, like, request) if like else selection.choose(table, request)
            )
        dataset = _dataset(replace(table, names=names), features, target, like, request)
        if not like:
            _note_serial_dates(dataset, request)
        like = dataset.layout
        yield dataset


def _dataset(
    table: RawTable, features: list[int], target: int | None, like: Layout | None, request: Request
) -> Dataset:
    known = dict(zip(features, like.columns, strict=False)) if like else {}
    if like and like.n_features and not known:
        known = {position: Column(table.names[position]) for position in features}
    if as_text := {str(name).casefold() for name in request.strings}:
        for position in features:
            name = table.names[position]
            if {name.casefold(), name.removeprefix("column ")} & as_text:
                known[position] = Column(known.get(position, Column(name)).name, "string")
    odd = _columns_with_text(table.numbers)
    own = table.declared | {p: Column(table.names[p]) for p in table.indicators}
    wanted = {p: _wanted(own.get(p), known.get(p)) for p in features}
    slow = [p for p, column in wanted.items() if odd[p] or (column and column.kind != "number")]
    if slow and sparse.issparse(table.numbers):
        limits.check_made_dense(len(table.lines) * len(features), shown(table.names[slow[0]]))
    positions = slow if target is None else [*slow, target]
    pairs = zip(positions, table.cells(positions), strict=True)
    texts = {p: TextColumn(table, p, cells, request) for p, cells in pairs}
    typed = {p: texts[p].typed(wanted[p]) for p in slow}
    named = {p: known.get(p) or Column(table.names[p]) for p in features}
    named |= {p: replace(column, name=named[p].name) for p, (column, _) in typed.items()}
    columns = tuple(named.values())
    layout = replace(table.layout, columns=columns, n_features=len(features))
    X, groups = _matrix(table, features, columns, typed), pd.DataFrame(table.origins).get("group")
    groups = None if groups is None else groups.to_numpy(object, na_value=None)
    dataset = Dataset(X, None, layout, None, table.weights, groups, origins=table.origins)
    if target is None:
        return dataset
    declared = table.declared.get(target)
    if request.like and request.like.target and request.like.header and table.layout.header:
        _blank_placeholders(texts[target], request.like.target)
    column, y = _target(texts[target], declared, like.target if like else None)
    labels = objects(texts[target].cells)
    if column.kind == "string" and not declared:
        y = labels = _without_missing(labels, request)
    if y.dtype == float:
        labels[np.isnan(y)] = None
    if not like and column.kind == "number" and len(set(labels[:200])) <= 100:
        _note_merged(labels, y, request)
    return replace(
        dataset,
        y=y,
        labels=labels,
        layout=replace(layout, target=column, target_position=sum(p < target for p in features)),
        task=TASKS.get(declared.kind) if declared else None,
    )


def _wanted(declared: Column | None, known: Column | None) -> Column | None:
    """The training data decides a column's kind, but a file knows best how it spells its dates."""
    return declared if not known or (declared and declared.kind == known.kind) else known


def _columns_with_text(numbers: Any) -> np.ndarray:
    if not sparse.issparse(numbers):
        return np.isinf(numbers).any(axis=0)
    return np.bincount(numbers.indices[np.isinf(numbers.data)], minlength=numbers.shape[1]) > 0


def _matrix(
    table: RawTable, features: list[int], columns: tuple[Column, ...], typed: dict[int, Typed]
) -> Any:
    if not sparse.issparse(table.numbers):
        run = slice(features[0], features[-1] + 1)  # which spares a copy
        is_run = features == list(range(len(table.names))[run])
        X = np.array(table.numbers[:, run if is_run else features], order="C")
    else:
        X = table.numbers[:, features].sorted_indices()
        X = X.toarray() if typed else X
    others = {}
    for place, position in enumerate(features if typed else ()):
        if position in typed and columns[place].kind == "number":
            X[:, place] = typed[position][1]
        elif position in typed:
            others[columns[place].name] = typed[position][1]
    if not others:
        return X
    names = [column.name for column in columns]
    numeric = pd.DataFrame(X, columns=names, copy=False).drop(columns=list(others))
    rest = pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in others.items()})
    return pd.concat([numeric, rest], axis=1)[names]


def _target(text: TextColumn, declared: Column | None, known: Column | None) -> Typed:
    """The labels as numbers where they all are, and else as they are written."""
    if declared and declared.kind == "nominal":
        column, y = class_labels(text.cells, known)
        return replace(column, name=text.name), y
    # The label "None" is likelier to be a class than missing, and a float would round a long code.
    is_plain = known or declared or np.all(abs(text.table.numbers[:, text.position]) < 1e15)
    if not is_plain and (words := set(filter(None, text.cells))):
        names_a_class = {"None", "none"} & words and selection.looks_like_classes(text.cells)
        are_long_codes = all(word.isdecimal() for word in words) and max(map(len, words)) > 15
        if names_a_class or are_long_codes or all(map(is_missing, words)):
            known = Column(text.name, "string")
    column, y = text.typed(_wanted(declared, known))
    return column, whole_if_possible(y) if column.kind == "number" else y


def _blank_placeholders(text: TextColumn, known: Column) -> None:
    """In a later file, a word such as "pending" in place of a number is a label not yet known."""
    distinct = set(text.cells) if known.kind == "number" else ()
    if words := {c for c in distinct if c and not is_missing(c) and not any(map(str.isdigit, c))}:
        text.request.note(f"took words like {shown(min(words))} in {shown(text.name)} as no label")
        text.cells = [None if cell in words else cell for cell in text.cells]


def _without_missing(labels: np.ndarray, request: Request) -> np.ndarray:
    """NA is what R writes for no label, but beside codes such as EU it may be North America."""
    classes = set(filter(None, labels))
    if not (gaps := {label for label in classes if _NO_LABEL.fullmatch(label)}):
        return labels
    if gaps == {"NA"} and any(re.fullmatch("[A-Z]{2}", label) for label in classes - gaps):
        request.note("took the label 'NA' as a class; if it means no label, empty those cells")
        return labels
    request.note(f"took {shown(min(gaps))} among the labels as no label")
    return objects([None if label in gaps else label for label in labels])


def _note_serial_dates(data: Dataset, request: Request) -> None:
    for place, column in enumerate(() if sparse.issparse(data.X) else data.layout.columns):
        if column.kind == "number" and _DATE_NAME.search(column.name):
            days = getattr(data.X, "iloc", data.X)[:, place]
            if np.any(days > 0) and not np.any((days < 5_000) | (days > 60_000)):
                request.note(
                    f"read {shown(column.name)} as numbers, though they look like Excel's serial "
                    "numbers for dates; to have dates, give those cells a date format"
                )


def _note_merged(labels: np.ndarray, y: np.ndarray, request: Request) -> None:
    """Tells of classes that are one number spelt two ways."""
    firsts = np.flatnonzero(~pd.Series(labels, dtype=object).duplicated())
    seen: dict[float, str] = {}
    for label, value in zip(labels[firsts], y[firsts], strict=True) if len(firsts) <= 100 else ():
        if label and (other := seen.setdefault(value, label)) != label:
            return request.note(f"the labels {shown(other)} and {shown(label)} count as one")
