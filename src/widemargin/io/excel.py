"""Excel workbooks, through openpyxl."""

import os
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from widemargin.io import limits, tabular
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.sheet import Row, Sheet
from widemargin.io.source import Request, blaming_the_file

_LAST_ROW = 1 << 20


def read(file: IO[bytes], request: Request) -> Iterator[Dataset]:
    sheet = Sheet.find(_rows(file, request), request, line_word="row")
    return tabular.datasets(sheet.tables(Layout("xlsx"), request), request)


def _rows(file: IO[bytes], request: Request) -> Iterator[Row]:
    """The rows of the first visible sheet that has any."""
    with blaming_the_file("an xlsx workbook", extra="excel"):
        import openpyxl

        size = file.seek(0, os.SEEK_END)
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_packing(unpacked, size)
        limits.check_size(unpacked)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            rows = _filled_rows(sheet, size)
            if first := next(rows, None):
                if len(sheets) > 1:
                    request.note(f"read the sheet {shown(sheet.title)}, and no other")
                yield from chain([first], rows)
                return


def _filled_rows(sheet: Any, size: int) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record them wrongly.
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _LAST_ROW:
            raise DataError(f"the sheet has more than Excel's limit of {_LAST_ROW:,} rows")
        if cells := [_text(value) for value in values]:
            # Empty cells are not stored, so a few bytes can stand for a vast table.
            width = max(width, len(cells))
            limits.check_packing(8 * width * number, size)
            yield number, cells


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value).replace("\0", "")
