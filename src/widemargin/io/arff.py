"""Weka's ARFF, whole: no Python library reads its sparse rows, weights and relations together."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, compress, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import arff_syntax as syntax
from widemargin.io import dates, limits, numbers, series, tabular
from widemargin.io.arff_syntax import Attribute
from widemargin.io.columns import TextColumn, shown
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.request import Request
from widemargin.io.source import Line, in_chunks, statements
from widemargin.io.table import RawTable

_MEKA = re.compile(r"(?i:@relation)\s[^:]*:(?:[^:]*?\s)?-C\s+(-?\d{1,9})\b")


def read(text: Iterator[Line], request: Request) -> Iterator[RawTable | Dataset]:
    rows = statements(text, comments="%")
    opening = list(islice(rows, 1))
    attributes = syntax.header(chain(opening, rows))
    labels = _mekas_labels(*opening[0], len(attributes))
    chunks = in_chunks(rows, request)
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
            data = _series(relation, label, _table(flat, chunk, False, request), request)
            yield data
            request = replace(request, like=request.like or data.layout)
    else:
        parts: Iterator[list[Line]] = chain([first], chunks)
        like = request.like
        # A block of short lines can be a vast table once its rows are made dense.
        if request.in_chunks and like and any(c.kind != "number" for c in like.columns):
            step = 1 + limits.MAX_CELLS_MADE_DENSE // 20 // len(attributes)
            parts = (part[i : i + step] for part in parts for i in range(0, len(part), step))
        for part in parts:
            table = _table(attributes, part, is_sparse, request)
            table.labels = labels
            yield table


def _mekas_labels(line: int, relation: str, width: int) -> tuple[int, ...]:
    """In a relation's name, "x: -C 3" makes labels of the first three, and -3 of the last."""
    found = _MEKA.match(relation)
    count = int(found[1]) if found else 0
    if abs(count) >= width:
        raise DataError(
            f"line {line}: -C {count} leaves none of the {width} attributes as a feature"
        )
    return tuple(range(count) if count >= 0 else range(width + count, width))


def _table(
    attributes: list[Attribute], rows: list[Line], is_sparse: bool, request: Request
) -> RawTable:
    """The rows' numbers as CSR, which is made dense unless `is_sparse`."""
    width, texts, indices, weights = len(attributes), [], [], []
    limits.check_size(0 if is_sparse else 8 * width * len(rows))
    every, value = np.arange(width, dtype=np.int32), lru_cache(1 << 12)(syntax.value)
    for line, text in rows:
        tokens, weight = syntax.row(text, width, line)
        weights.append(weight)
        texts.append("\0".join(tokens.values() if isinstance(tokens, dict) else tokens))
        indices.append(np.fromiter(tokens, np.int32) if isinstance(tokens, dict) else every)
    data = np.concatenate([[], *map(numbers.parse, compress(texts, map(len, indices)))])
    starts = np.cumsum([0, *map(len, indices)])
    values = sparse.csr_matrix((data, np.concatenate(indices), starts), (len(rows), width))

    def cells(positions: list[int]) -> list[list[Any]]:
        limits.check_size(8 * len(positions) * len(rows))
        found = {p: [attributes[p].omitted] * len(rows) for p in positions}
        for row, (text, places) in enumerate(zip(texts, indices, strict=True)):
            for position, token in zip(places.tolist(), text.split("\0"), strict=False):
                if position in found:
                    found[position][row] = value(token)
        return [_checked(attributes[p], TextColumn(table, p, found[p], request)) for p in positions]

    table = RawTable(
        Layout("arff", header=True, decimal="."),
        [attribute.column.name for attribute in attributes],
        values if is_sparse else values.toarray(),
        cells,
        np.array([line for line, _ in rows]),
        declared={position: attribute.column for position, attribute in enumerate(attributes)},
        weights=None if {*weights} == {None} else np.nan_to_num(np.array(weights, float), nan=1),
        # As numbers, the binary features of a sparse file stay sparse.
        indicators=tuple(
            p for p, a in enumerate(attributes) if is_sparse and a.levels == ["0", "1"]
        ),
    )
    return table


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
    relation: Attribute, label: Attribute | None, cases: RawTable, request: Request
) -> Dataset:
    """One relational attribute of numbers, and perhaps a label."""
    position = cases.names.index(relation.column.name)
    request.allow_only(
        "these are series with a label", label.column.name if label else None, 2 - position
    )
    bags, width = [], len(relation.inner)
    for text, line in zip(cases.cells([position])[0], cases.lines, strict=True):
        if not (text and text.strip()):
            raise DataError(f"line {line} has no series")
        rows = [syntax.row(row.strip(), width, line)[0] for row in text.split("\n") if row.strip()]
        full = (r if isinstance(r, list) else [r.get(p, "0") for p in range(width)] for r in rows)
        bags.append(series.values("\0".join(chain(*full)), "\0", line).reshape(len(rows), width))

    # The UEA archive has a row for each channel and numbered attributes for the time points.
    # Weka's own filters have a row for each time point.
    heights = {len(bag) for bag in bags}
    is_numbered = all(attribute.column.name[-1].isdigit() for attribute in relation.inner)
    rows_are_channels = len(heights) == 1 and (width > max(heights) or (is_numbered and width >= 8))
    if request.like and request.like.rows_are_channels is not None:
        rows_are_channels = request.like.rows_are_channels
    each = "a channel" if rows_are_channels else "a point in time"
    request.note(f"read each row inside {shown(relation.column.name)} as {each}")
    bags = [series.without_padding(bag if rows_are_channels else bag.T) for bag in bags]
    X = series.arranged(bags, cases.lines)

    labels, declared = None, None
    if label and request.target is not False:
        labels, declared = cases.cells([1 - position])[0], label.column.kind
        TextColumn(cases, 1 - position, labels, request).typed(label.column)
    data = series.dataset("arff", X, labels, declared, request)
    layout = replace(data.layout, rows_are_channels=rows_are_channels)
    return replace(data, layout=layout, weights=cases.weights)
