"""Gene matrices: a sample in each column, and labels in a sheet of their own or in GEO's header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from widemargin.io.table import Table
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


def geo_sheet(table: Table, traits: dict[str, dict[int, str]], request: Request) -> Any:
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


def transposed(table: Table, request: Request) -> Table:
    """The first column names the features, and the header the samples."""
    first, *others = used = used_positions(table)
    if table.layout.format == "parquet" and np.isinf(table.numbers[:, used[-1]]).all():
        *others, first = used  # pandas' index comes last
    odd = [position for position in others if np.isinf(table.numbers[:, position]).any()]
    texts, values = dict(zip(odd, table.cells(odd), strict=True)), table.numbers
    for position, column in texts.items():
        values[:, position] = parse_spelled(column, table.layout.decimal or ".")
    words = [p for p in odd if np.isinf(values[:, p]).sum() > np.isfinite(values[:, p]).sum()]
    if not (kept := [position for position in others if position not in words]):
        raise DataError("no column holds numbers, so there is no sample to transpose")
    if words:
        request.note(f"skipped columns of text, as no samples: {some(table.named(words))}")

    def cells(rows: list[int]) -> list[list[str | None]]:
        return [[texts[p][r] if p in texts else spelled(values[r, p]) for p in kept] for r in rows]

    names = [name or "" for name in table.cells([first])[0]]
    origins = pd.DataFrame({"sample": table.named(kept)})
    _refuse_twins(origins["sample"], "the header")
    layout, lines = replace(table.layout, transposed=True), np.array(kept) + 1
    return Table(layout, names, values.T[kept], cells, lines, "column", origins=origins)


def label_row(table: Table, request: Request) -> str | None:
    """The name of the row that holds a transposed table's labels, if one plainly does."""
    has_words = np.isinf(table.numbers).mean(axis=0) > 0.5
    found = [n for n, w in zip(table.names, has_words, strict=True) if w or header.is_label(n)]
    if not found:
        sheet, row = option("labels", ...), option("target", ...)
        request.note(f"no row holds labels: name a sheet of them with {sheet}, or a row with {row}")
    return found[-1] if found else None


def joined(table: Table, sheet: Table, request: Request) -> tuple[Table, Request]:
    """The table with the sheet's labels as its last column and target, and the sheet's groups."""
    if table.origins is None:
        shared = [position for position, name in enumerate(table.names) if name in sheet.names]
        own = [*shared, *used_positions(table)][0]
        table = table.setting_aside(own, "sample")
    assert table.origins is not None
    _refuse_twins(samples := table.origins["sample"], "the data")
    used = used_positions(sheet)
    columns = dict(zip(used, sheet.cells(used), strict=True))
    matches = {p: (samples.isin(columns[p]).sum(), bool(sheet.names[p])) for p in used}
    if not matches[key := max(used, key=matches.__getitem__)][0]:
        advice = "" if table.layout.transposed else f", so try {option('transpose', True)}"
        raise DataError(f"the sheet of labels names none of {some(samples.tolist())}{advice}")
    if rivals := [p for p in used if matches[p] == matches[key] and columns[p] != columns[key]]:
        raise DataError(f"keep one column of samples, of {some(sheet.named([key, *rivals]))}")
    _refuse_twins(listed := pd.Series(columns[key], dtype=object).dropna(), "the sheet of labels")
    if absent := samples[~samples.isin(listed)].tolist():
        request.note(f"the sheet of labels lacks these samples of the data: {some(absent)}")
    if absent := listed[~listed.isin(samples)].tolist():
        request.note(f"the data lacks these samples of the sheet of labels: {some(absent)}")
    rows = dict(zip(listed, listed.index, strict=True))

    def column(position: int) -> list[str | None]:
        return [columns[position][rows[sample]] if sample in rows else None for sample in samples]

    group = None
    if request.groups and (table.layout.transposed or request.groups in sheet.names):
        table.origins["group"] = column(group := position_of(sheet, request.groups, request))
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
    return labelled, replace(request, target=-1)


def _refuse_twins(samples: pd.Series, place: str) -> None:
    if twins := [name for name, count in Counter(samples).items() if count > 1]:
        raise DataError(f"{place} names these samples twice: {some(twins)}")
