"""Gene matrices: a sample in each column, and labels in a sheet of their own."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import header, limits
from widemargin.io.annotations import annotations_among
from widemargin.io.columns import shown, some
from widemargin.io.dataset import DataError
from widemargin.io.numbers import parse_spelled, spelled
from widemargin.io.request import Request
from widemargin.io.selection import position_of, used_positions
from widemargin.io.spelling import as_text, positions
from widemargin.io.table import RawTable
from widemargin.text import option


def transposed(table: RawTable, sheet: RawTable | None, request: Request) -> RawTable:
    """A column names the features, and the header the samples. The sheet may say which they are."""
    limits.check_turned(len(table.lines))
    used, values = used_positions(table), table.numbers
    odd = [position for position in used if np.isinf(values[:, position]).any()]
    texts = dict(zip(odd, table.cells(odd), strict=True))
    for position, column in texts.items():
        values[:, position] = parse_spelled(column, table.layout.decimal or ".")
    surplus = np.isinf(values).sum(axis=0) - np.isfinite(values).sum(axis=0)
    words = [position for position in odd if surplus[position] > 0]
    listed = chain.from_iterable(sheet.cells(used_positions(sheet))) if sheet else ()
    numeric = annotations_among(table, sorted({*used} - {*words}), {*filter(None, listed)})
    if not (kept := sorted({*used} - {*words, *numeric})):
        raise DataError("no column holds numbers, so there is no sample to transpose")
    key, given = _feature_names(table, sorted([*words, *numeric]), texts, request)
    if skipped := table.named(position for position in words if position != key):
        request.note(f"skipped columns of text, as no samples: {some(skipped)}")
    if skipped := [name for name in table.named(p for p in numeric if p != key) if name]:
        request.note(
            f"skipped columns that describe the features, as no samples: {some(skipped)}",
            f"one that is named in {option('labels')} is kept",
        )

    def cells(rows: list[int]) -> list[list[str | None]]:
        return [[texts[p][r] if p in texts else spelled(values[r, p]) for p in kept] for r in rows]

    names = [name or f"row {row}" for row, name in enumerate(given, 1)]
    origins = pd.DataFrame({"sample": table.named(kept)})
    _refuse_twins(origins["sample"], "the header")
    layout, lines = replace(table.layout, transposed=True), np.array(kept) + 1
    return RawTable(layout, names, values.T[kept], cells, lines, "column", origins=origins)


def _feature_names(
    table: RawTable, others: list[int], texts: dict[int, list[Any]], request: Request
) -> tuple[int | None, list[Any]]:
    """The column that names the features, of the `others` that are no samples, and its cells.

    It is the one with most of the training data's names. Else it is the first column, unless that
    holds row numbers or a sample.
    """
    used, count = used_positions(table), len(table.lines)
    unread = [position for position in others if position not in texts]
    columns = texts | dict(zip(unread, table.cells(unread), strict=True))
    distinct = [p for p in others if len(set(columns[p])) > 0.8 * count]
    known = {column.name for column in request.like.columns} if request.like else set()
    matches = {p: len(known.intersection(columns[p])) for p in others if known}
    key = first = used[0] if used[0] in others else None
    values = table.numbers[:, used[0]]
    if any(matches.values()):
        key = max(matches, key=matches.__getitem__)
    elif table.layout.format == "parquet" and used[-1] in others and used[-1] in texts:
        return used[-1], columns[used[-1]]  # pandas' index comes last
    elif first is None:
        key = next((p for p in distinct if p in texts), None)
    elif table.layout.header and values[0] in (0, 1) and np.all(np.diff(values) == 1):
        key = next((p for p in distinct if p != first), first)
    elif table.layout.header and not table.names[first] and first not in texts:
        key = next((p for p in distinct if p in texts), first)
    if table.layout.header and not (key == first and key in texts):
        source = "their rows" if key is None else f"column {key + 1}, {shown(table.names[key])}"
        request.note(f"named the features by {source}")
    return key, [None] * count if key is None else columns[key]


def label_row(table: RawTable, request: Request) -> str | None:
    """The name of the row that holds a transposed table's labels, if one plainly does."""
    has_words = np.isinf(table.numbers).mean(axis=0) > 0.5
    found = [n for n, w in zip(table.names, has_words, strict=True) if w or header.is_label(n)]
    if not found:
        sheet, row = option("labels", ...), option("target", ...)
        request.note(f"no row holds labels: name a sheet of them with {sheet}, or a row with {row}")
    return found[-1] if found else None


def joined(table: RawTable, sheet: RawTable, request: Request) -> tuple[RawTable, Request]:
    """The table with the sheet's labels as its last columns and targets, and the sheet's groups."""
    if table.origins is None:
        shared = [position for position, name in enumerate(table.names) if name in sheet.names]
        own = [*shared, *used_positions(table)][0]
        table = table.setting_aside(own, "sample")
    assert table.origins is not None
    samples, used = table.origins["sample"].tolist(), used_positions(sheet)
    columns = dict(zip(used, sheet.cells(used), strict=True))
    key, rows = _rows_of(samples, columns, sheet, request)

    def column(position: int) -> list[str | None]:
        return [None if row < 0 else columns[position][row] for row in rows]

    group = None
    if request.groups and (table.layout.transposed or request.groups in sheet.names):
        group = position_of(sheet, request.groups, request)
        table.origins["group"] = column(group)
    wanted = request.targets or [own.name for own in (request.like.labels if request.like else ())]
    if request.target is False or not (free := [p for p in used if p not in (key, group)]):
        return table, replace(request, target=False)
    targets = [position_of(sheet, name, request) for name in wanted] or free[-1:]
    names, by, width = sheet.named(targets), shown(sheet.names[key]), len(table.names)
    which = f"columns {some(names)}" if names[1:] else f"column {shown(names[0])}"
    request.note(f"took the labels from the sheet's {which}, matching samples by {by}")

    def cells(positions: list[int]) -> list[list[str | None]]:
        found = iter(table.cells([position for position in positions if position < width]))
        return [next(found) if at < width else column(targets[at - width]) for at in positions]

    values = np.column_stack([table.numbers, np.full((len(samples), len(targets)), np.inf)])
    labelled = replace(table, names=[*table.names, *names], numbers=values, cells=cells)
    for position, target in enumerate(targets, width):
        if target in sheet.declared and sheet.declared[target].kind == "nominal":
            labelled.declared = labelled.declared | {position: sheet.declared[target]}
    return labelled, replace(request, target=[*range(-len(targets), 0)])


def _rows_of(
    samples: list[Any], columns: dict[int, list[Any]], sheet: RawTable, request: Request
) -> tuple[int, np.ndarray]:
    """The sheet's column that names most samples, and each sample's row in it, or -1."""
    # A blank names no sample, not even a blank one.
    found = {p: positions(as_text(samples), [c or "\0" for c in columns[p]]) for p in columns}
    exact = {position: len({*samples} & {*cells}) for position, cells in columns.items()}
    merit = {p: (np.sum(found[p] >= 0), exact[p], bool(sheet.names[p])) for p in columns}
    key = max(merit, key=merit.__getitem__)
    if not merit[key][0]:
        theirs = some(max(columns.values(), key=lambda cells: len(set(cells)))[:3])
        advice = "" if request.transpose else f". For a matrix, give {option('transpose', True)}"
        advice = f"; it has {theirs}{advice}"
        raise DataError(f"the sheet of labels names none of {some(samples)}{advice}")
    rows, listed = found[key], columns[key]
    if rivals := [p for p in columns if merit[p] == merit[key] and any(found[p] != rows)]:
        raise DataError(f"keep one column of samples, of {some(sheet.named([key, *rivals]))}")
    _refuse_twins(filter(None, listed), "the sheet of labels")
    matched = [listed[row] for row in rows if row >= 0]
    unmatched = list(compress(samples, rows < 0))
    _refuse_twins([*matched, *unmatched], "the data")
    for fault, names in {
        "the sheet of labels lacks these samples of the data": unmatched,
        "the data lacks these samples of the sheet of labels": sorted({*listed} - {*matched, None}),
        "the data spells these samples of the sheet another way": sorted({*matched} - {*samples}),
    }.items():
        if names:
            request.note(f"{fault}: {some(names)}")
    return key, rows


def _refuse_twins(samples: Iterable[Any], place: str) -> None:
    if twins := [name for name, count in Counter(samples).items() if count > 1]:
        raise DataError(f"{place} names these samples twice: {some(twins)}")
