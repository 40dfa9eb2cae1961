"""Excel workbooks, through openpyxl."""

import os
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from widemargin.io import limits, numbers, tabular
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.sheet import Sheet
from widemargin.io.source import Line, Request, blaming_the_file

_LAST_ROW = 1 << 20


def read(file: IO[bytes], request: Request) -> Iterator[Dataset]:
    sheet = Sheet.find(_rows(file, request), request, line_word="row")
    return tabular.datasets(sheet.tables(Layout("xlsx"), request), request)


def _rows(file: IO[bytes], request: Request) -> Iterator[Line]:
    """The rows of the first visible sheet that holds a table."""
    with blaming_the_file("an xlsx workbook", extra="excel"):
        import openpyxl

        size = file.seek(0, os.SEEK_END)
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_packing(unpacked, size)
        limits.check_size(unpacked)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if sheets:
            sheet = max(sheets, key=lambda sheet: _likeness_to_a_table(_filled_rows(sheet, size)))
            if len(sheets) > 1:
                request.note(f"read the sheet {shown(sheet.title)}, and no other")
            yield from _filled_rows(sheet, size)


def _likeness_to_a_table(rows: Iterator[Line]) -> tuple[bool, bool]:
    widths = [sum(map(bool, row.split("\0"))) for _, row in islice(rows, 30)]
    return sum(width > 1 for width in widths) > 1, any(widths)


def _filled_rows(sheet: Any, size: int) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs record them wrongly.
    width, letters, has_comma, doubtful = 0, 0, False, ""
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _LAST_ROW:
            raise DataError(f"the sheet has more than Excel's limit of {_LAST_ROW:,} rows")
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
        yield number, "\0".join(map(_text, values))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value).replace("\0", "")
