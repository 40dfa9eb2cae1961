"""Gene matrices: a sample in each column, and labels in a sheet of their own or in GEO's header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import header
from widemargin.io.columns import shown, some
from widemargin.io.dataset import DataError
from widemargin.io.grid import Dialect
from widemargin.io.numbers import parse_spelled, spelled
from widemargin.io.request import Request
from widemargin.io.selection import position_of, used_positions
from widemargin.io.source import Line
from widemargin.io.spelling import as_text, positions
from widemargin.io.table import RawTable
from widemargin.text import option


def without_geo_header(text: Iterable[Line], traits: dict[str, dict[int, str]]) -> Iterator[Line]:
    """A series matrix less its lines of `!`. Each sample's characteristics go into `traits`."""
    for first, block in text:
        lines = re.findall(r"(?m)^!Sample_characteristics.*", block)
        for cells in Dialect("\t").reader(lines, strict=False):
            for place, (tag, colon, value) in enumerate(c.partition(": ") for c in cells[1:]):
                if tag:
                    traits.setdefault(tag if colon else "trait", {})[place] = value or tag
        yield first, re.sub(r"(?m)^!.*", "", block)


def geo_sheet(table: RawTable, traits: dict[str, dict[int, str]], request: Request) -> Any:
    """The characteristics as a sheet of labels, if it is clear which of them is the label."""
    sheet = pd.DataFrame(table.origins).join(pd.DataFrame(traits))
    varied = [tag for tag in traits if sheet[tag].nunique() > 1 and tag != request.groups]
    wanted = request.like.target.name if request.like and request.like.target else None
    if request.target is not None or wanted in traits:
        return sheet
    if len(varied) == 1 and not request.like:
        return sheet[[*sheet.columns.drop(varied), *varied]]
    if varied and not request.like:
        request.note(f"{option('target')} can name a characteristic of the samples: {some(varied)}")
    return None


def transposed(table: RawTable, request: Request) -> RawTable:
    """A column names the features, and the header the samples."""
    used, values = used_positions(table), table.numbers
    odd = [position for position in used if np.isinf(values[:, position]).any()]
    texts = dict(zip(odd, table.cells(odd), strict=True))
    for position, column in texts.items():
        values[:, position] = parse_spelled(column, table.layout.decimal or ".")
    surplus = np.isinf(values).sum(axis=0) - np.isfinite(values).sum(axis=0)
    words = {position: cells for position, cells in texts.items() if surplus[position] > 0}
    key, others = _key_and_samples(table, used, words, request)
    if not (kept := [position for position in others if position not in words]):
        raise DataError("no column holds numbers, so there is no sample to transpose")
    if skipped := table.named(position for position in words if position != key):
        request.note(f"skipped columns of text, as no samples: {some(skipped)}")

    def cells(rows: list[int]) -> list[list[str | None]]:
        return [[texts[p][r] if p in texts else spelled(values[r, p]) for p in kept] for r in rows]

    given = [None] * len(values) if key is None else texts.get(key) or table.cells([key])[0]
    names = [name or f"row {row}" for row, name in enumerate(given, 1)]
    origins = pd.DataFrame({"sample": table.named(kept)})
    _refuse_twins(origins["sample"], "the header")
    layout, lines = replace(table.layout, transposed=True), np.array(kept) + 1
    return RawTable(layout, names, values.T[kept], cells, lines, "column", origins=origins)


def _key_and_samples(
    table: RawTable, used: list[int], words: dict[int, list[Any]], request: Request
) -> tuple[int | None, list[int]]:
    """The features' names are in the first column, unless that holds row numbers or a sample."""
    if table.layout.format == "parquet" and used[-1] in words:
        return used[-1], used[:-1]  # pandas' index comes last
    if (first := used[0]) in words or len(used) == 1 or not table.layout.header:
        return first, used[1:]
    is_sample = len({re.sub(r"\d+", "0", name) for name in table.named(used[:2])}) == 1
    key = None if is_sample else first
    if is_sample or not table.names[first]:
        key = next((p for p, cells in words.items() if len(set(cells)) > 0.8 * len(cells)), key)
    source = "their rows" if key is None else f"column {key + 1}, {shown(table.names[key])}"
    request.note(f"named the features by {source}")
    return key, used if is_sample else used[1:]


def label_row(table: RawTable, request: Request) -> str | None:
    """The name of the row that holds a transposed table's labels, if one plainly does."""
    has_words = np.isinf(table.numbers).mean(axis=0) > 0.5
    found = [n for n, w in zip(table.names, has_words, strict=True) if w or header.is_label(n)]
    if not found:
        sheet, row = option("labels", ...), option("target", ...)
        request.note(f"no row holds labels: name a sheet of them with {sheet}, or a row with {row}")
    return found[-1] if found else None


def joined(table: RawTable, sheet: RawTable, request: Request) -> tuple[RawTable, Request]:
    """The table with the sheet's labels as its last column and target, and the sheet's groups."""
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
    wanted = request.target
    if wanted is None and request.like and request.like.target:
        wanted = request.like.target.name
    if wanted is False or not (free := [p for p in used if p not in (key, group)]):
        return table, replace(request, target=False)
    target = free[-1] if wanted is None else position_of(sheet, wanted, request)
    name, by, width = sheet.names[target], shown(sheet.names[key]), len(table.names)
    request.note(f"took the labels from the sheet's column {shown(name)}, matching samples by {by}")

    def cells(positions: list[int]) -> list[list[str | None]]:
        found = iter(table.cells([position for position in positions if position < width]))
        return [next(found) if position < width else column(target) for position in positions]

    values = np.column_stack([table.numbers, np.full(len(samples), np.inf)])
    labelled = replace(table, names=[*table.names, name], numbers=values, cells=cells)
    if target in sheet.declared and sheet.declared[target].kind == "nominal":
        labelled.declared = table.declared | {width: sheet.declared[target]}
    return labelled, replace(request, target=-1)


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
        advice = (
            f"; it has {theirs}" if request.transpose else f", so try {option('transpose', True)}"
        )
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
