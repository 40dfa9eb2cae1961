"""Telling titles, column names and data apart among the first rows of a sheet."""

import re
from functools import cache

import numpy as np

from widemargin.io import axis, numbers
from widemargin.io.dataset import Layout
from widemargin.io.grid import tidy
from widemargin.io.profile import Cells, Profile, ends, is_word, unit_in
from widemargin.io.request import Request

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

    @cache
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
    if (
        stated is not False
        and not request.transpose
        and (later := _later_header(rows[start:], width))
    ):
        return start + later, True
    if not is_header(start):  # Then a thin row may be data with gaps.
        start = next((row for row in range(start) if not is_remark(row)), start)
    return start, is_header(start)


def lacks_corner(rows: list[Cells], width: int, is_usual: bool, request: Request) -> bool:
    """Whether the header has no cell over a column of row names, as R's write.table leaves it."""
    names = [row[0] for row in rows[1:] if len(row) == width and row[-1].strip()]
    count = sum(len(row) > 1 for row in rows[1:])  # without remarks
    if len(rows[0]) != width - 1 or request.header is False or len(set(names)) < count:
        return False
    is_header = request.header or (width > 2 and _is_header(["", *rows[0]], rows[1:], None))
    return bool(names and is_header and (is_usual or all(map(str.isdecimal, names))))


def is_label(name: str) -> bool:
    return name.lower() in _USUAL_NAMES - {"text", "message"}


def is_in_doubt(row: Cells, body: list[Cells], is_header: bool) -> bool:
    """Whether the first row could as well be the other thing: a header or data."""
    if is_header:
        is_plain = _USUAL_NAMES & set(map(str.lower, row)) or Profile(body[:30], len(row)).values
        return not is_plain or bool(np.isfinite(numbers.parse(row)).any())
    words = [p for p in ends(len(row)) if is_word(row[p])]
    below = {p: {cells[p].strip() for cells in body if p < len(cells)} for p in words}
    is_odd = [row[p] not in cells and 4 * len(cells) <= len(body) for p, cells in below.items()]
    return bool(words) and all(is_odd)


def is_axis(row: Cells, body: list[Cells], must_be_plain: bool = False) -> bool:
    """Whether the row's numbers are evenly spaced, or in order and far from all those below.

    It `must_be_plain` where a mistake would cost a row of data that no option brings back.
    """
    body = [cells for cells in body if len(cells) == len(row)]
    body = body[2:31] if len(body) > 8 else body  # The first may be a second axis.
    places = [axis.split(row[at]) for at in ends(len(row))]
    first = [place.number if place and not place.prefix else np.nan for place in places]
    rows = [[cells[at].replace(",", ".") for at in ends(len(row))] for cells in body]
    values = np.array([first, *map(numbers.parse, rows)])
    values = np.where(abs(values) < 1e15, values, np.nan)
    values = values[:, np.isfinite(values[0]) & np.isfinite(values[1:]).any(axis=0)]
    count, is_long = values.shape[1], values.shape[1] >= 12
    if len(body) < (1 if is_long else 2) or count < (4 if must_be_plain else 2):
        return False
    steps, below = np.diff(values), values[1:]
    usual = np.sort(steps)[:, [steps.shape[1] // 2]]
    is_even = (abs(steps - usual) < abs(usual) / 50).mean(axis=1) > 0.8
    low, high = np.fmin.reduce(below, axis=None), np.fmax.reduce(below, axis=None)
    is_far = np.mean(abs(values[0] - (low + high) / 2) > 3 * (high - low)) > 0.8
    breaks = np.minimum((steps <= 0).sum(axis=1), (steps >= 0).sum(axis=1))
    is_ordered = breaks[0] <= (count >= 8)  # The label's column may have a number too.
    is_ruler = (is_long if must_be_plain else count > 4) and is_even[0] and not is_even[1:].any()
    is_alone = must_be_plain and count >= 24 and breaks[1:].min() > count / 5
    return bool(is_ruler or (is_ordered and (is_far or is_alone) and len(below) > 4))


def _later_header(rows: list[Cells], width: int) -> int:
    """How far down the names are, if the first row is a wide line of details, as a logger's is."""
    first = [rows[0][at].strip() for at in ends(len(rows[0]))]
    values = [cell for cell in first if cell and not is_word(cell)]
    is_whole = len(rows[0]) == width and all(first[1:])
    if is_whole and (not values or len(set(values)) > 2):
        return 0
    usual = Profile(rows[len(rows) // 2 :][-30:], width)
    used = [at for at, column in usual.columns.items() if column.cells]
    for count, row in enumerate(rows[:30] if usual.values else ()):
        words = {at: row[at].strip() for at in used if at < len(row) and is_word(row[at])}
        if len(row) == width and words.keys().isdisjoint(usual.values):
            break  # The data has begun.
        names = {word for word in words.values() if not word.endswith(("?", "}"))}
        if len(names) == len(used) > 2 * len([*filter(unit_in, names)]):
            return count if _is_header(row, rows[count + 1 :], None) else 0
    return 0


def _mixes_names(row: Cells, body: list[Cells], usual: Profile) -> bool:
    """Whether its words, and its numbers, are too unlike their columns for a row of data."""
    like, unlike = usual.judge(row)
    rows = [
        [cells[at].replace(",", ".") for at in like] for cells in body if len(cells) == len(row)
    ]
    first = numbers.parse([row[at].replace(",", ".") for at in like])
    if not (unlike and like and len(rows) > 4 and np.isfinite(first).all()):
        return False
    below = np.array([numbers.parse(cells) for cells in rows])
    below, first = np.where(abs(below) < 1e15, below, np.nan), first.clip(-1e15, 1e15)
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    are_far = np.mean(abs(first - (low + high) / 2) > 1.5 * (high - low)) > 0.5
    are_whole = len(set(first)) == len(first) and all(first % 1 == 0) and all(first >= 10)
    only_they_are = are_whole and len(first) > 2 and (below % 1 > 0).any(axis=1).mean() > 0.95
    return len(unlike) + int(are_far) + int(are_whole) + int(only_they_are) >= 3


def _is_header(row: Cells, body: list[Cells], like: Layout | None) -> bool:
    first = {p: row[p].strip() for p in ends(len(row))}
    words = [p for p, cell in first.items() if is_word(cell)]
    below = {p: [cells[p].strip() for cells in body if p < len(cells)] for p in words}
    unseen = [p for p in words if first[p] not in below[p]]
    is_named = any(first[p].lower() in _USUAL_NAMES for p in unseen)
    if like and not like.header:
        has_values = any(column.kind != "string" for column in like.columns) or not like.columns
        return len(unseen) == len(first) and (has_values or (is_named and len(body) > 0))
    if len(unseen) == len(words) and (is_axis(row, body) or GENES.match(row[0])):
        return True
    if not words:  # pandas numbers the columns that have no names.
        names = row[1:] if not row[0] else row
        return len(body) > 0 and len(row) > 2 and all(n == str(p) for p, n in enumerate(names))

    # Years and wavelengths are names too, and they run one way.
    values = numbers.parse("\0".join(first.values()).replace(",", "."))
    values = values[np.isfinite(values)]
    are_years = len(values) > 1 and all(value in range(1900, 2100) for value in values)
    is_scale = axis.is_ordered(values) and (are_years or len(values) > 4)
    usual = Profile(body, len(row))
    columns = usual.values
    if len(values) and len(unseen) == len(words) and _mixes_names(row, body, usual):
        return True
    if over_values := len(set(words if len(words) == len(first) else unseen) & set(columns)):
        return is_named or is_scale or 2 * over_values >= len(columns) or not len(values)
    if len(unseen) < len(words):
        return False
    if columns or len(values):
        are_classes = any(2 * len(set(below[p])) <= len(below[p]) for p in words)
        return len(body) > 1 and (is_named or (is_scale and are_classes))
    is_labelled_text = len(row) == 2 and len(row[1].split()) > 3 and not row[1].endswith("?")
    return is_named or not (is_labelled_text or any(len(first[p]) > 60 for p in words))
