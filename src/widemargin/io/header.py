"""Telling titles, column names and data apart among the first rows of a sheet."""

import re

import numpy as np

from widemargin.io import dates, numbers
from widemargin.io.dataset import Layout
from widemargin.io.grid import tidy
from widemargin.io.request import Request

Cells = list[str]

_VALUE = re.compile(
    rf"[-+−(]?(?:{numbers.CURRENCY}\s?)?[.,]?\d[\d.,:'’\s]*(?:[eE][-+]?\d+)?"
    r"(?:[-)%€$£¥]|\s\S{1,5})?"
)
# What stands over the first column of a gene matrix.
GENES = re.compile(r"(?i)#?(gene|probe|id_ref|ensembl|entrez|transcript|otu)(s|set|id)?(\b|_)\D*$")
_USUAL_NAMES = {"class", "label", "target", "y", "category", "text", "message"}


def find(rows: list[Cells], width: int, request: Request) -> tuple[int, bool]:
    """Which row starts the table, and whether it is a header."""
    like, stated = request.like, request.header
    if like and like.header and like.columns and stated is not False:
        names = {column.name.casefold() for column in like.columns}
        matches = [len(names & {tidy(cell).casefold() for cell in row}) for row in rows[:30]]
        best = matches.index(max(matches))
        if matches[best] == len(names) or (matches[best] and any(map(is_word, rows[best]))):
            return best, True

    def is_header(row: int) -> bool:
        return _is_header(rows[row], rows[row + 1 :], like) if stated is None else stated

    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    typical = sorted(filled)[len(filled) // 2]

    def is_thin(row: int) -> bool:
        if len(rows[row]) == width:
            return 2 * filled[row] <= typical and not all(rows[row][1:] or [""])
        return rows[row][0].startswith("#") or filled[row] < max(2, min(3, typical), typical - 1)

    def is_remark(row: int) -> bool:
        is_lone_word = filled[row] == 1 and is_word("".join(rows[row]))
        is_out_of_place = len(rows[row]) != width or _is_header(rows[row], rows[row + 1 :], None)
        return rows[row][0].startswith("#") or (is_lone_word and is_out_of_place)

    start = next((row for row in range(len(rows)) if not is_thin(row)), 0)
    if not is_header(start):  # Then a thin row may be data with gaps.
        start = next((row for row in range(start) if not is_remark(row)), start)
    return start, is_header(start)


def lacks_corner(rows: list[Cells], width: int, is_usual: bool, request: Request) -> bool:
    """Whether the header has no cell over a column of row names, as R's write.table leaves it."""
    names = [row[0] for row in rows[1:] if len(row) == width and row[-1].strip()]
    if len(rows[0]) != width - 1 or request.header is False or len(set(names)) < len(rows) - 1:
        return False
    is_header = request.header or (width > 2 and _is_header(["", *rows[0]], rows[1:], None))
    return bool(names and is_header and (is_usual or all(map(str.isdecimal, names))))


def is_label(name: str) -> bool:
    return name.lower() in _USUAL_NAMES - {"text", "message"}


def is_in_doubt(row: Cells, body: list[Cells], is_header: bool) -> bool:
    """Whether the first row could as well be the other thing: a header or data."""
    if is_header:
        is_plain = _USUAL_NAMES & set(map(str.lower, row)) or value_columns(body, len(row))
        return not is_plain or bool(np.isfinite(numbers.parse(row)).any())
    words = [p for p in _ends(len(row)) if is_word(row[p])]
    below = {p: {cells[p].strip() for cells in body if p < len(cells)} for p in words}
    is_odd = [row[p] not in cells and 4 * len(cells) <= len(body) for p, cells in below.items()]
    return bool(words) and all(is_odd)


def second_header(body: list[Cells]) -> str | None:
    """A word from the first row, if that has words over columns of numbers."""
    columns = value_columns(body[1:], len(cells := body[0]))
    words = [cells[p] for p in columns if is_word(cells[p])]
    filled = sum(not numbers.is_missing(cell.strip()) for cell in cells) if words else 0
    is_header = len(words) > max(1, len(columns) // 2) or 0 < len(words) == filled < len(cells)
    return words[0] if is_header else None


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


def _is_axis(row: Cells, body: list[Cells]) -> bool:
    """Whether the row's numbers are evenly spaced, or in order and far from all those below."""
    places = _ends(len(row))
    rows = [[r[p].replace(",", ".") for p in places] for r in [row, *body] if len(r) == len(row)]
    values = np.array([numbers.parse(cells) for cells in rows[:30]])
    values = values[:, np.isfinite(values[0]) & np.isfinite(values[1:]).any(axis=0)]
    if len(values) < 3 or values.shape[1] < 2 or not np.all(abs(values[0]) < 1e15):
        return False
    values = np.where(abs(values) < 1e15, values, np.nan)
    steps, below = np.diff(values), values[1:]
    usual = np.sort(steps)[:, [steps.shape[1] // 2]]
    is_even = (abs(steps - usual) < abs(usual) / 50).mean(axis=1) > 0.8
    low, high = np.fmin.reduce(below, axis=None), np.fmax.reduce(below, axis=None)
    is_far = np.mean(abs(values[0] - (low + high) / 2) > 3 * (high - low)) > 0.8
    is_ordered = abs(np.sign(steps[0]).sum()) == len(steps[0])
    is_ruler = len(steps[0]) > 3 and is_even[0] and not is_even[1:].any()
    return bool(is_ruler or (is_ordered and is_far and len(below) > 4))


def _is_header(row: Cells, body: list[Cells], like: Layout | None) -> bool:
    first = {p: row[p].strip() for p in _ends(len(row))}
    words = [p for p, cell in first.items() if is_word(cell)]
    below = {p: [cells[p].strip() for cells in body if p < len(cells)] for p in words}
    unseen = [p for p in words if first[p] not in below[p]]
    is_named = any(first[p].lower() in _USUAL_NAMES for p in unseen)
    if like and not like.header:
        has_values = any(column.kind != "string" for column in like.columns) or not like.columns
        return len(unseen) == len(first) and (has_values or (is_named and len(body) > 0))
    if len(unseen) == len(words) and (_is_axis(row, body) or GENES.match(row[0])):
        return True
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
