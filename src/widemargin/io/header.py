"""Telling titles, column names and data apart among the first rows of a sheet."""

import re

import numpy as np

from widemargin.io import dates, numbers
from widemargin.io.dataset import Layout
from widemargin.io.grid import tidy

Cells = list[str]

_VALUE = re.compile(
    rf"[-+−(]?(?:{numbers.CURRENCY}\s?)?[.,]?\d[\d.,:'’\s]*(?:[eE][-+]?\d+)?"
    r"(?:[-)%€$£¥]|\s\S{1,5})?"
)
_USUAL_NAMES = {"class", "label", "target", "y", "category", "text", "message"}


def find(rows: list[Cells], width: int, like: Layout | None) -> tuple[int, bool]:
    """Which row starts the table, and whether it is a header."""
    if like and like.header and like.columns:
        names = {column.name.casefold() for column in like.columns}
        matches = [len(names & {tidy(cell).casefold() for cell in row}) for row in rows[:30]]
        best = matches.index(max(matches))
        if matches[best] == len(names) or (matches[best] and any(map(is_word, rows[best]))):
            return best, True

    def is_header(row: int) -> bool:
        return _is_header(rows[row], rows[row + 1 :], like)

    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical = sorted(filled)[len(filled) // 2]

    def is_thin(row: int) -> bool:
        if len(rows[row]) == width:
            return 2 * filled[row] <= typical
        return rows[row][0].startswith("#") or filled[row] < max(2, min(3, typical), typical - 1)

    def is_remark(row: int) -> bool:
        is_lone_word = filled[row] == 1 and is_word("".join(rows[row]))
        is_out_of_place = len(rows[row]) != width or _is_header(rows[row], rows[row + 1 :], None)
        return rows[row][0].startswith("#") or (is_lone_word and is_out_of_place)

    start = next((row for row in range(len(rows)) if not is_thin(row)), 0)
    if not is_header(start):  # Then a thin row may be data with gaps.
        start = next((row for row in range(start) if not is_remark(row)), start)
    return start, is_header(start)


def is_in_doubt(names: Cells, body: list[Cells]) -> bool:
    """Whether a header could as well be a row of data, since the table is all words."""
    return not (_USUAL_NAMES & {name.lower() for name in names} or value_columns(body, len(names)))


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number, a date nor missing."""
    cell = cell.strip()
    if numbers.is_missing(cell) or cell.lower().lstrip("+-") in numbers.INFINITE:
        return False
    return not (len(cell) < 100 and (_VALUE.fullmatch(cell) or dates.SHAPE.match(cell)))


def value_columns(body: list[Cells], width: int) -> list[int]:
    """The positions that mostly hold numbers or dates."""
    found = []
    for position in _ends(width):
        cells = [row[position].strip() for row in body[:30] if position < len(row)]
        words = [is_word(cell) for cell in cells if not numbers.is_missing(cell)]
        if 2 * sum(words) < len(words):
            found.append(position)
    return found


def _ends(width: int) -> list[int]:
    """The positions that are looked at: all, or those at each end of a wide table."""
    return [*range(min(width, 30)), *range(max(30, width - 30), width)]


def _is_header(row: Cells, body: list[Cells], like: Layout | None) -> bool:
    first = {p: row[p].strip() for p in _ends(len(row))}
    words = [p for p, cell in first.items() if is_word(cell)]
    below = {p: [cells[p].strip() for cells in body if p < len(cells)] for p in words}
    unseen = [p for p in words if first[p] not in below[p]]
    is_named = any(first[p].lower() in _USUAL_NAMES for p in unseen)
    if like and not like.header:
        has_values = any(column.kind != "string" for column in like.columns) or not like.columns
        return len(unseen) == len(first) and (has_values or (is_named and len(body) > 0))
    if not words:  # pandas numbers the columns that have no names.
        names = row[1:] if not row[0] else row
        return len(body) > 0 and len(row) > 2 and all(n == str(p) for p, n in enumerate(names))

    # Years and wavelengths are names too, and they run one way.
    values = numbers.parse("\0".join(first.values()).replace(",", "."))
    values = values[np.isfinite(values)]
    are_years = len(values) > 1 and all(value in range(1900, 2100) for value in values)
    runs_one_way = abs(np.sign(np.diff(values)).sum()) == len(values) - 1
    is_scale = runs_one_way and (are_years or len(values) > 4)
    columns = value_columns(body, len(row))
    if over_values := len(set(words if len(words) == len(first) else unseen) & set(columns)):
        return is_named or is_scale or 2 * over_values >= len(columns) or not len(values)
    if len(unseen) < len(words):
        return False
    if columns or len(values):
        are_classes = any(2 * len(set(below[p])) <= len(below[p]) for p in words)
        return len(body) > 1 and (is_named or (is_scale and are_classes))
    is_labelled_text = len(row) == 2 and len(row[1].split()) > 3 and not row[1].endswith("?")
    return is_named or not (is_labelled_text or any(len(first[p]) > 60 for p in words))
