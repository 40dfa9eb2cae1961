"""Excel workbooks, through openpyxl."""

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from widemargin.io import limits, numbers, spelling
from widemargin.io.columns import objects, shown, some
from widemargin.io.dataset import DataError, Layout
from widemargin.io.profile import Profile, is_word
from widemargin.io.request import Request
from widemargin.io.sheet import Sheet, without_empty
from widemargin.io.source import BLOCK, Row, blaming_the_file
from widemargin.io.table import RawTable
from widemargin.text import option

_LAST_ROW = 1 << 20
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_RESULT = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:<v>([^<]*)<|<v ?/>|<v [^<>]*>(.)|</c>)")
# What a number format shows as it stands, or takes as a colour, condition or padding.
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].')
_ABOUT_DATA = re.compile(
    r"(?i)(?<![a-z])(read.?me|about|cover|contents|info(rmation)?|meta(.?data)?|notes?|instructions?"
    r"|settings?|setup|config(uration)?|param(eter)?s?|legend|codebook|dictionary|variables?)(?![a-z])"
)


class NoSuchSheet(DataError):
    """The file lacks the sheet that was asked for."""


class _Percent(float):
    """A number that its cell shows as a percentage."""

    def __str__(self) -> str:
        return f"{Decimal(f'{self:.15g}').scaleb(2):f}%"


def read(file: IO[bytes], request: Request) -> Iterator[RawTable]:
    request = replace(request)  # whose `sheet` becomes the title of the one that is read
    rows = without_empty(_rows(file, request))
    sheet = Sheet.find(rows, request, "row")
    return sheet.tables(
        sheet.mended(chain(sheet.sample, rows)), Layout("xlsx", sheet=request.sheet)
    )


def _rows(file: IO[bytes], request: Request) -> Iterator[Row]:
    """The rows of the sheet that was asked for, or else of the one with the table."""
    with blaming_the_file("an xlsx workbook", extra="excel"):
        from openpyxl.reader.excel import ExcelReader

        size = file.seek(0, os.SEEK_END)
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_packing(unpacked, size)
        limits.check_size(unpacked)
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            reader = ExcelReader(file, read_only=True, data_only=True)
            reader.read()
        if (sheet := _chosen(reader.wb.worksheets, size, request)) is not None:
            request.sheet = sheet.title
            parts = {entry.name: link.target for entry, link in reader.parser.find_sheets()}
            with reader.archive.open(parts[sheet.title]) as xml:
                merged = _merged(xml, request)
            yield from _filled_rows(sheet, size, merged)


def _chosen(sheets: list[Any], size: int, request: Request) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if request.sheet is not None:
        titles = {sheet.title.strip().casefold(): sheet for sheet in sheets}
        known = {str(position): sheet for position, sheet in enumerate(visible, 1)} | titles
        if (name := str(request.sheet).strip().casefold()) not in known:
            listed = some([sheet.title for sheet in visible])
            raise NoSuchSheet(f"there is no sheet {shown(request.sheet)}; there are {listed}")
        return known[name]
    if len(visible) < 2:
        return next(iter(visible), None)
    best = max(visible, key=lambda sheet: _merit(sheet, size, request))
    others = some([sheet.title for sheet in visible if sheet is not best])
    advice = f"{option('sheet')} names another"
    request.note(f"read the sheet {shown(best.title)}, and not {others}", advice)
    return best


def _merit(sheet: Any, size: int, request: Request) -> tuple[int, ...]:
    """How many of the wanted columns a sheet has, and then how little it is like notes on data."""
    like, rows = request.like, islice(without_empty(_filled_rows(sheet, size, [])), 60)
    try:
        table = Sheet.find(rows, replace(request, notes={}), "row")
    except DataError:  # It is empty or faulty, which matters only if it is the one.
        return (0,)
    wanted = [column.name for column in like.columns] if like and like.header else []
    wanted += [name for name in request.targets if isinstance(name, str)]
    names = table.names or []
    found = int((spelling.positions(objects(wanted), names) >= 0).sum())
    columns = Profile([cells for _, cells in table.sample], table.width).columns.values()
    used = [column for column in columns if column.cells]
    if len(used) < 2:
        return found, 0
    first, *rest = used
    # Settings are a name and a value in each row, with perhaps a unit or a comment.
    measured = [column for column in rest if not any(map(is_word, column.cells))]
    has_data = len(measured) > 1 or any(column.holds_classes for column in rest)
    is_list = not (has_data or first.holds_values or first.holds_classes)
    is_titled = any(map(_ABOUT_DATA.search, [sheet.title, *names[:1]]))
    is_short = len(table.sample) < 10 and not found
    return found, 1, bool(like and like.sheet == sheet.title), -(is_list + is_titled + is_short)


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


def _values(sheet: Any) -> Iterator[Any]:
    """Each row's values. Whole cells are slower to read, so only percentages call for them."""
    from openpyxl.cell.read_only import ReadOnlyCell

    styles = range(len(sheet.parent._cell_styles))
    formats = [ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format for style in styles]
    percent = {style for style in styles if "%" in _LITERAL.sub("", formats[style])}
    if not percent:
        yield from sheet.iter_rows(values_only=True)
        return
    for row in sheet.iter_rows():
        yield [
            _Percent(cell.value)
            if type(cell.value) in (int, float) and cell._style_id in percent
            else cell.value
            for cell in row
        ]


def _filled_rows(sheet: Any, size: int, merged: list[Any]) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record them wrongly.
    width, letters, has_comma, doubtful = 0, 0, False, ""
    filling: list[tuple[Any, Any]] = []
    for number, values in enumerate(_values(sheet), 1):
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
