"""Weka's ARFF, whole: no Python library reads its sparse rows, weights and relations together."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import arff_syntax as syntax
from widemargin.io import dates, limits, numbers, series, tabular
from widemargin.io.arff_syntax import Attribute
from widemargin.io.columns import TextColumn, shown
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.grid import Block, cells_of, numbers_of
from widemargin.io.request import Request
from widemargin.io.source import Line, batches, lines
from widemargin.io.table import Table


def read(text: Iterator[Line], request: Request) -> Iterator[Table | Dataset]:
    rows = ((n, line.strip()) for n, line in lines(text) if line.lstrip()[:1] not in "%")
    attributes = syntax.header(rows)
    chunks = (list(chain(*chunk)) for chunk in request.chunks(batches(rows)))
    if not (first := next(chunks, None)):
        return
    is_sparse = 2 * sum(text.startswith("{") for _, text in first) > len(first)
    kinds = sorted(attribute.column.kind for attribute in attributes)
    relation = next((attribute for attribute in attributes if attribute.inner), None)
    is_series = kinds in (["relational"], ["nominal", "relational"], ["number", "relational"])
    if relation and is_series and all(a.column.kind == "number" for a in relation.inner):
        label = next((attribute for attribute in attributes if attribute is not relation), None)
        flat = [Attribute(replace(a.column, kind="string")) if a.inner else a for a in attributes]
        for chunk in chain([first], chunks):
            yield (data := _series(relation, label, _table(flat, chunk, False, request), request))
            request = replace(request, like=request.like or data.layout)
    else:
        parts: Iterator[list[Line]] = chain([first], chunks)
        like = request.like
        # A block of short lines can be a vast table once its rows are made dense.
        if request.in_chunks and like and any(c.kind != "number" for c in like.columns):
            step = 1 + limits.MAX_CELLS_MADE_DENSE // 20 // len(attributes)
            parts = (part[i : i + step] for part in parts for i in range(0, len(part), step))
        yield from (_table(attributes, part, is_sparse, request) for part in parts)


def _table(
    attributes: list[Attribute], rows: list[Line], is_sparse: bool, request: Request
) -> Table:
    width, lines = len(attributes), np.array([line for line, _ in rows], int)
    weights: dict[int, float] = {}

    def parsed() -> Iterator[tuple[int, list[str] | dict[int, str]]]:
        for place, (line, text) in enumerate(rows):
            tokens, weight = syntax.row(text, width, line)
            if weight is not None:
                weights[place] = weight
            yield line, tokens

    declared = {position: attribute.column for position, attribute in enumerate(attributes)}
    if is_sparse:
        values, texts = _sparse_cells(attributes, parsed())
        # As numbers, the binary features of a sparse file stay sparse.
        binary = tuple(p for p, a in enumerate(attributes) if a.levels == ["0", "1"])
    else:
        limits.check_size(8 * width * len(rows))
        full = ((line, _dense(attributes, tokens)) for line, tokens in parsed())
        blocks = [Block.of(batch).parse() for batch in batches(full)]
        texts = partial(cells_of, blocks, clean=syntax.value)
        values, binary = numbers_of(blocks, "."), ()

    def cells(positions: list[int]) -> list[list[Any]]:
        pairs = zip(positions, texts(positions), strict=True)
        return [_checked(attributes[p], TextColumn(table, p, c, request)) for p, c in pairs]

    names = [attribute.column.name for attribute in attributes]
    weight_array = np.array([weights.get(i, 1.0) for i in range(len(rows))]) if weights else None
    layout = Layout("arff", header=True, decimal=".")
    table = Table(layout, names, values, cells, lines, "line", declared, weight_array, binary)
    return table


def _omitted(attribute: Attribute) -> str:
    """The token that a sparse row leaves out: 0, or a nominal attribute's first value."""
    if attribute.levels:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", attribute.levels[0]) + "'"
    return "0" if attribute.column.kind == "number" else "?"


def _dense(attributes: list[Attribute], tokens: list[str] | dict[int, str]) -> list[str]:
    if isinstance(tokens, list):
        return tokens
    return [tokens.get(position) or _omitted(a) for position, a in enumerate(attributes)]


def _sparse_cells(
    attributes: list[Attribute], rows: Iterator[tuple[int, list[str] | dict[int, str]]]
) -> tuple[Any, Any]:
    """The numbers as CSR, and the function that gives columns as text."""
    texts, indices = [], []
    for _, tokens in rows:
        entries = tokens if isinstance(tokens, dict) else dict(enumerate(tokens))
        texts.append("\0".join(entries.values()))
        indices.append(np.fromiter(entries, np.int32, len(entries)))
    starts = np.cumsum([0, *map(len, indices)])
    data = np.concatenate([[], *(numbers.parse(text) for text in texts if text)])
    values = sparse.csr_matrix(
        (data, np.concatenate(indices), starts), (len(texts), len(attributes))
    )

    def cells(positions: list[int]) -> list[list[str | None]]:
        limits.check_size(8 * len(positions) * len(texts))
        columns = {p: [syntax.value(_omitted(attributes[p]))] * len(texts) for p in positions}
        for row, (text, places) in enumerate(zip(texts, indices, strict=True)):
            for position, token in zip(places.tolist(), text.split("\0"), strict=False):
                if position in columns:
                    columns[position][row] = syntax.value(token)
        return [columns[position] for position in positions]

    return values, cells


def _checked(attribute: Attribute, column: TextColumn) -> list[Any]:
    """The cells, held to the declared values; those of a relational attribute as DataFrames."""
    cells = column.cells
    if attribute.inner:
        pairs = zip(cells, column.table.lines, strict=True)
        return [_frame(attribute, cell or "", line, column.request) for cell, line in pairs]
    if attribute.column.kind == "nominal" and (strays := set(cells) - {None, *attribute.levels}):
        row = next(row for row, cell in enumerate(cells) if cell in strays)
        raise DataError(column.fault(row, "is not one of the declared values"))
    if attribute.date_format == dates.ISO:
        return cells
    found = syntax.moments(cells, attribute.date_format)
    if (bad := np.isnat(found) & pd.notna(cells)).any():
        raise DataError(column.fault(int(bad.argmax()), "is not a date of the declared form"))
    return [cell and str(moment) for cell, moment in zip(cells, found, strict=True)]


def _frame(attribute: Attribute, text: str, line: int, request: Request) -> Any:
    if not (rows := [(line, row.strip()) for row in text.split("\n") if row.strip()]):
        return None
    bag = _table(attribute.inner, rows, False, request)
    if bag.weights is not None:
        request.note(f"ignored the weights inside {shown(attribute.column.name)}")
    X = next(tabular.datasets([bag], replace(request, target=False, like=None))).X
    return pd.DataFrame(X, columns=bag.names) if isinstance(X, np.ndarray) else X


def _series(
    relation: Attribute, label: Attribute | None, cases: Table, request: Request
) -> Dataset:
    """One relational attribute of numbers, and perhaps a label."""
    position = cases.names.index(relation.column.name)
    request.allow_only(
        "these are series with a label", label.column.name if label else None, 2 - position
    )
    bags = []
    for text, line in zip(cases.cells([position])[0], cases.lines, strict=True):
        if not (text and text.strip()):
            raise DataError(f"line {line} has no series")
        rows = (row.strip() for row in text.split("\n") if row.strip())
        tokens = [
            _dense(relation.inner, syntax.row(row, len(relation.inner), line)[0]) for row in rows
        ]
        values = series.values("\0".join(chain(*tokens)), "\0", line)
        bags.append(values.reshape(len(tokens), -1))

    # The UEA archive has a row for each channel and numbered attributes for the time points.
    # Weka's own filters have a row for each time point.
    width, heights = len(relation.inner), {len(bag) for bag in bags}
    is_numbered = all(attribute.column.name[-1].isdigit() for attribute in relation.inner)
    rows_are_channels = len(heights) == 1 and (width > max(heights) or (is_numbered and width >= 8))
    if request.like and request.like.rows_are_channels is not None:
        rows_are_channels = request.like.rows_are_channels
    each = "a channel" if rows_are_channels else "a point in time"
    request.note(f"read each row inside {shown(relation.column.name)} as {each}")
    bags = [series.without_padding(bag if rows_are_channels else bag.T) for bag in bags]
    X = series.arranged(bags, cases.lines)

    labels, task = None, None
    if label and request.target is not False:
        labels, task = cases.cells([1 - position])[0], tabular.TASKS.get(label.column.kind)
        TextColumn(cases, 1 - position, labels, request).typed(label.column)
    data = series.dataset("arff", X, labels, task, request)
    layout = replace(data.layout, rows_are_channels=rows_are_channels)
    return replace(data, layout=layout, weights=cases.weights)
