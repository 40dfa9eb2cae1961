"""From RawTables to Datasets: the chosen columns, each given its type."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import limits, matching, measures, selection
from widemargin.io.columns import (
    TRUTHS,
    TextColumn,
    Typed,
    class_labels,
    objects,
    shown,
    whole_if_possible,
)
from widemargin.io.dataset import TASKS, Column, Dataset, Layout
from widemargin.io.numbers import is_missing, parse, quantity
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
            first = table  # whose header gives the units
            names = selection.distinct(table.names, request)
            features, targets = (
                matching.match(table, like, request) if like else selection.choose(table, request)
            )
        dataset = _dataset(
            replace(table, names=names, units=first.units), features, targets, like, request
        )
        if not like:
            _note_serial_dates(dataset, request)
        like = dataset.layout
        yield dataset


def _dataset(
    table: RawTable,
    features: list[int],
    targets: selection.Targets,
    like: Layout | None,
    request: Request,
) -> Dataset:
    X, columns = _features(table, features, like, request)
    layout = replace(table.layout, columns=columns, n_features=len(features))
    groups = pd.DataFrame(table.origins).get("group")
    groups = None if groups is None else groups.to_numpy(object, na_value=None)
    dataset = Dataset(X, None, layout, None, table.weights, groups, origins=table.origins)
    present = [target for target in targets if target is not None]
    if not present:
        return dataset
    cells, each = dict(zip(present, table.cells(present), strict=True)), []
    for target, known in zip_longest(targets, like.labels if like else ()):
        if target is None:
            y = np.full(len(dataset), np.nan)
            each.append(replace(dataset, y=y, layout=replace(layout, target=known)))
        else:
            text = TextColumn(table, target, cells[target], request, are_labels=True)
            each.append(_labelled(dataset, text, known, is_first=not like))
    order = sorted([*features, *present])
    if len(each) == 1:
        layout = replace(each[0].layout, target_position=order.index(present[0]))
        return replace(each[0], layout=layout)
    layout = replace(layout, target_positions=tuple(map(order.index, present)))
    return replace(dataset, layout=layout).with_targets(each)


def _labelled(dataset: Dataset, text: TextColumn, known: Column | None, is_first: bool) -> Dataset:
    """With this column as its target, which is `known` if an earlier file or chunk had it."""
    table, request = text.table, text.request
    declared = table.declared.get(text.position)
    if text.position in _named(table, request.categorical, request):
        declared = Column(text.name, "nominal")
    text = text.without([*request.missing, *(known.missing if known else ())])
    if (
        known
        and request.like
        and request.like.labels
        and request.like.header
        and table.layout.header
    ):
        _blank_placeholders(text, known)
    column, y = _target(text, declared, known)
    labels = objects(text.cells)
    if column.kind == "string" and not declared:
        y = labels = _without_missing(labels, request)
    if column.kind == "number":
        are_classes = declared is not None and declared.kind == "nominal"
        is_trusted = are_classes or bool(_among([text.name], request.trust))
        y, column = measures.of_labels(y, column, known, request, is_trusted)
        labels[np.isnan(y)] = None
        y = whole_if_possible(y)
        if is_first and len(set(labels[:200])) <= 100:
            _note_merged(labels, y, request)
    else:
        column = replace(column, missing=known.missing if known else tuple(request.missing))
    return replace(
        dataset,
        y=y,
        labels=labels,
        layout=replace(dataset.layout, target=column),
        task=TASKS.get(declared.kind) if declared else None,
    )


def _features(
    table: RawTable, features: list[int], like: Layout | None, request: Request
) -> tuple[Any, tuple[Column, ...]]:
    """X, and its columns."""
    known = _known(table, features, like, request)
    odd = _columns_with_text(table.numbers).tolist()
    own = table.declared | {p: Column(table.names[p]) for p in table.indicators}
    others = {p for p, column in (own | known).items() if column.kind != "number"}
    slow = [p for p in features if odd[p] or p in others]
    if slow and sparse.issparse(table.numbers):
        limits.check_made_dense(len(table.lines) * len(features), shown(table.names[slow[0]]))
    typed = {}
    for p, cells in zip(slow, table.cells(slow) if slow else [], strict=True):
        wanted = _wanted(own.get(p), known.get(p))
        stated = (*request.missing, *(known[p].missing if p in known else ()))
        column, values = TextColumn(table, p, cells, request).without(stated).typed(wanted)
        column = column if column.kind == "number" else replace(column, missing=stated)
        typed[p] = replace(column, name=known.get(p, column).name), values

    numeric = [p for p in features if p not in typed or typed[p][0].kind == "number"]
    written = {p: Column("", unit=unit) for p, unit in table.units.items()}
    written |= {p: column for p, (column, _) in typed.items()}
    written = {at: written[p] for at, p in enumerate(numeric) if p in written}
    X, names = _matrix(table, numeric, typed), table.named(numeric)
    if like and known:
        columns = [known[p] for p in numeric]
        X = X if sparse.issparse(X) else measures.conform(X, columns, written, request)
    elif sparse.issparse(X):
        columns = [*map(Column, names)]
    else:
        X, columns = measures.learn(X, names, written, request, _among(names, request.trust))
    if len(numeric) == len(features):
        return X, tuple(columns)

    by_position = {p: column for p, (column, _) in typed.items()}
    by_position.update(zip(numeric, columns, strict=True))
    rest = {c.name: pd.Series(v, dtype=v.dtype) for c, v in typed.values() if c.kind != "number"}
    X = pd.DataFrame(X, columns=[column.name for column in columns], copy=False)
    X = pd.concat([X, pd.DataFrame(rest)], axis=1)[[by_position[p].name for p in features]]
    return X, tuple(by_position[p] for p in features)


def _known(
    table: RawTable, features: list[int], like: Layout | None, request: Request
) -> dict[int, Column]:
    """The columns whose kind is settled, by training or by the caller."""
    pairs = zip(features, like.columns if like else (), strict=False)
    known = {p: c if c.name else replace(c, name=table.names[p]) for p, c in pairs}
    if like and like.n_features and not known:
        known = {position: Column(table.names[position]) for position in features}
    nominal = () if like else _named(table, request.categorical, request)
    as_text = _among(table.names, request.strings)
    for position in features if as_text or nominal else ():
        name = table.names[position]
        if position in as_text:
            known[position] = Column(known.get(position, Column(name)).name, "string")
        elif position in nominal:
            known[position] = Column(name, "nominal")
    return known


def _named(table: RawTable, names: Sequence[str], request: Request) -> set[int]:
    """A later file need not have the columns that training's options named."""
    return set() if request.like else {selection.position_of(table, n, request) for n in names}


def _among(names: Sequence[str], given: Sequence[str]) -> set[int]:
    """The places of the columns that an option names, in any letter case or by their position."""
    meant = {str(each).casefold() for each in given}
    pairs = enumerate(names if meant else ())
    return {at for at, name in pairs if {name.casefold(), name.removeprefix("column ")} & meant}


def _wanted(declared: Column | None, known: Column | None) -> Column | None:
    """The training data decides a column's kind, but a file knows best how it spells its dates."""
    is_own = declared and known and declared.kind == known.kind == "date"
    return declared if is_own or not known else known


def _columns_with_text(numbers: Any) -> np.ndarray:
    if not sparse.issparse(numbers):
        low, high = measures.extremes(numbers)
        return np.isinf(low) | np.isinf(high)
    return np.bincount(numbers.indices[np.isinf(numbers.data)], minlength=numbers.shape[1]) > 0


def _matrix(table: RawTable, numeric: list[int], typed: dict[int, Typed]) -> Any:
    if sparse.issparse(table.numbers):
        X = table.numbers[:, numeric].sorted_indices()
        X = X.toarray() if typed else X
    else:
        run = slice(numeric[0], numeric[-1] + 1) if numeric else slice(0)  # which spares a copy
        is_run = numeric == list(range(len(table.names))[run])
        X = np.array(table.numbers[:, run if is_run else numeric], order="C")
    for place, position in enumerate(numeric if typed else ()):
        if position in typed:
            X[:, place] = typed[position][1]
    return X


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
    return text.typed(_wanted(declared, known))


def _blank_placeholders(text: TextColumn, known: Column) -> None:
    """In a later file, a word such as "pending" in place of a number is a label not yet known."""
    if known.kind != "number":
        return
    rows = np.flatnonzero(np.isinf(parse([cell or "" for cell in text.cells])))
    distinct = {text.cells[row] for row in rows.tolist()}
    words = {c for c in distinct if c and not is_missing(c) and not any(map(str.isdigit, c))}
    if words := {word for word in words if not (word.casefold() in TRUTHS or quantity(word))}:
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
    if sparse.issparse(data.X):
        return
    for place, column in enumerate(data.layout.columns):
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
