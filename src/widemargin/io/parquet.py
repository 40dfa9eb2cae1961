"""Parquet files, through pyarrow."""

import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from widemargin.io import dates, limits
from widemargin.io.columns import shown
from widemargin.io.dataset import Column, DataError, Layout
from widemargin.io.grid import tidy
from widemargin.io.request import Request
from widemargin.io.source import BLOCK, blaming_the_file
from widemargin.io.table import RawTable
from widemargin.text import option


def read(file: IO[bytes], request: Request) -> Iterator[RawTable]:
    with blaming_the_file("a Parquet file", extra="parquet"):
        from pyarrow import nulls, parquet, types

        size = file.seek(0, os.SEEK_END)
        meta = parquet.read_metadata(file)
        stored = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
        cells = meta.num_rows * meta.num_columns
        limits.check_width(meta.num_columns)
        # Indicator columns pack to almost nothing a cell, but real rows take a byte at least.
        limits.check_packing(max(stored, cells if size >= meta.num_rows else 8 * cells), size)
        if not request.in_chunks:
            limits.check_size(max(stored, 8 * cells))

        schema = meta.schema.to_arrow_schema()
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        index = [] if request.transpose else index
        fields = [field for field in schema if field.name not in index]
        if skipped := [name for name in schema.names if name in index]:
            request.note(f"skipped pandas' index, {shown(skipped[0])}")
        declared = {p: column for p, field in enumerate(fields) if (column := _declared(field))}
        nested = {p: field.name for p, field in enumerate(fields) if types.is_nested(field.type)}
        _refuse_unless_unused(list(nested.values()), request)
        flat = [name for name in schema.names if name not in nested.values()]
        wanted = flat if nested else None
        # As dictionaries, strings that recur are held once however many rows have them.
        plain = [field.name for field in schema if not hasattr(field.type, "storage_type")]
        reader = parquet.ParquetFile(file, metadata=meta, read_dictionary={*flat} & {*plain})
        if request.in_chunks:
            parts = reader.iter_batches(max(1, BLOCK // max(1, len(fields))), columns=wanted)
        else:
            parts = [reader.read(wanted)]
        start = 1
        for part in parts:
            pairs = zip(part.schema.names, part.columns, strict=True)
            # A UUID is read as its bytes, a period as its number, and so on.
            kept = [column for name, column in pairs if name not in index]
            columns = [c.cast(getattr(c.type, "storage_type", c.type)) for c in kept]
            for position in nested:
                columns.insert(position, nulls(part.num_rows))
            if part.num_rows and columns:
                names = [tidy(field.name) for field in fields]
                yield _table(names, columns, declared, np.arange(start, start + part.num_rows))
            start += part.num_rows


def _refuse_unless_unused(nested: list[str], request: Request) -> None:
    """Lists and records are never read. They are empty columns where nothing depends on them."""
    for name in nested:
        like = request.like
        if name in request.strings or (like and like.header and Column(name) not in like.columns):
            request.note(f"did not read the lists or records in {shown(name)}")
        else:
            fault = f"column {shown(name)} holds lists or records, which are not supported"
            advice = f"train can leave it out with {option('ignore', name)}"
            raise DataError(request.advised(fault, advice))


def _table(
    names: list[str], columns: list[Any], declared: dict[int, Column], rows: Any
) -> RawTable:
    from pyarrow import types

    values = np.full((len(rows), len(columns)), np.inf)
    for position, column in enumerate(columns):
        kind = column.type
        if types.is_integer(kind) or types.is_floating(kind) or types.is_null(kind):
            values[:, position] = column.cast("float64", safe=False).to_numpy(zero_copy_only=False)

    def cells(positions: list[int]) -> list[list[str | None]]:
        with blaming_the_file("a Parquet file", extra="parquet"):
            return [_texts(columns[position]) for position in positions]

    layout = Layout("parquet", header=True, decimal=".")
    truths = tuple(p for p, column in enumerate(columns) if types.is_boolean(column.type))
    return RawTable(layout, names, values, cells, rows, "row", declared, indicators=truths)


def _declared(field: Any) -> Column | None:
    """Strings are left to be typed as they would be in a CSV file."""
    from pyarrow import types

    if types.is_dictionary(field.type) or types.is_boolean(field.type):
        return Column(field.name, "nominal")
    if types.is_timestamp(field.type) or types.is_date(field.type):
        return Column(field.name, "date", dates.ISO)
    return None


def _texts(column: Any) -> list[str | None]:
    texts: list[str | None] = []
    for part in getattr(column, "chunks", [column]):
        encoded = part.dictionary_encode()
        values = encoded.dictionary.to_pylist()
        words = [_text(value) for value in values] + [None]
        texts += [words[code] for code in encoded.indices.cast("int64").fill_null(-1).to_pylist()]
    return texts


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return tidy(text.replace("\0", "")) or None
