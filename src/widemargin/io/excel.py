"""Excel workbooks, through openpyxl."""

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from widemargin.io import limits, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Layout
from widemargin.io.request import Request
from widemargin.io.sheet import Sheet, without_empty
from widemargin.io.source import BLOCK, Row, blaming_the_file
from widemargin.io.table import RawTable

_LAST_ROW = 1 << 20
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_RESULT = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:<v>([^<]*)<|<v ?/>|<v [^<>]*>(.)|</c>)")


def read(file: IO[bytes], request: Request) -> Iterator[RawTable]:
    rows = without_empty(_rows(file, request))
    sheet = Sheet.find(rows, request, "row")
    return sheet.tables(sheet.mended(chain(sheet.sample, rows)), Layout("xlsx"))


def _rows(file: IO[bytes], request: Request) -> Iterator[Row]:
    """The rows of the first visible sheet that holds a table."""
    with blaming_the_file("an xlsx workbook", extra="excel"):
        from openpyxl.reader.excel import ExcelReader

        size = file.seek(0, os.SEEK_END)
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_packing(unpacked, size)
        limits.check_size(unpacked)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            reader = ExcelReader(file, read_only=True, data_only=True)
            reader.read()
        sheets = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        if sheets:
            sheet = max(sheets, key=lambda s: _likeness_to_a_table(_filled_rows(s, size, [])))
            if len(sheets) > 1:
                request.note(f"read the sheet {shown(sheet.title)}, and no other")
            parts = {entry.name: link.target for entry, link in reader.parser.find_sheets()}
            with reader.archive.open(parts[sheet.title]) as xml:
                merged = _merged(xml, request)
            yield from _filled_rows(sheet, size, merged)


def _merged(xml: IO[bytes], request: Request) -> list[Any]:
    """The merged ranges, last first. openpyxl streams neither them nor which cells are formulas."""
    from openpyxl.worksheet.cell_range import CellRange

    ranges: set[bytes] = set()
    results: set[bool] = set()
    part = b""
    for block in iter(partial(xml.read, BLOCK), b""):
        part = part[-100:] + block
        ranges.update(_MERGED.findall(part))
        results.update(b"".join(result) not in (b"", b"0") for result in _RESULT.findall(part))
    if results == {False}:
        request.note(
            "every formula was saved as 0 or empty, as if never calculated; if so, open the "
            "workbook in a spreadsheet program and save it"
        )
    return sorted((CellRange(ref.decode()) for ref in ranges), key=lambda area: -area.min_row)


def _likeness_to_a_table(rows: Iterator[Row]) -> tuple[bool, bool]:
    widths = [sum(map(bool, row)) for _, row in islice(rows, 30)]
    return sum(width > 1 for width in widths) > 1, any(widths)


def _filled_rows(sheet: Any, size: int, merged: list[Any]) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record them wrongly.
    width, letters, has_comma, doubtful = 0, 0, False, ""
    filling: list[tuple[Any, Any]] = []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _LAST_ROW:
            raise DataError(f"the sheet has more than Excel's limit of {_LAST_ROW:,} rows")
        while merged and merged[-1].min_row <= number:
            area = merged.pop()
            filling += [(area, value) for value in values[area.min_col - 1 : area.min_col]]
        filling = [pair for pair in filling if pair[0].max_row >= number]
        for area, value in filling:
            span = 1 if isinstance(value, str) else area.size["columns"]  # a title stays one cell
            before = [*values, *[None] * area.min_col][: area.min_col - 1]
            values = [*before, *[value] * span, *values[len(before) + span :]]
        if not values:
            continue
        # Empty cells are not stored, and a string only once, so a few bytes can be a vast table.
        text = "\0".join(value for value in values if isinstance(value, str))
        width, letters = max(width, len(values)), letters + len(text)
        limits.check_packing(8 * width * number + letters, size)
        has_comma = has_comma or numbers.shows_decimal(text, ",")
        if not doubtful and numbers.could_be_thousands(text, "."):
            doubtful = f"row {number} has text like 1.234"
        if has_comma and doubtful:
            raise DataError(f"{doubtful} beside decimal commas; store the numbers as numbers")
        yield number, [_text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value).replace("\0", "")
