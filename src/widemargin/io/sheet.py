"""Finding the table among rows that people typed: under titles, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from widemargin.io import dates, limits, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Layout
from widemargin.io.grid import Grid, tidy
from widemargin.io.source import Line, Request, batches
from widemargin.io.table import Table

Row = tuple[int, list[str]]

_VALUE = re.compile(r"[-+−(]?[€$£¥]?[.,]?\d[\d.,:'\s]*(?:[eE][-+]?\d+)?(?:[-)%€$£¥]| \S{1,5})?")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_USUAL_NAMES = {"class", "label", "target", "y", "category", "text", "message"}


@dataclass
class Sheet:
    """A table's first rows, which show its shape, and the rest unread."""

    names: list[str] | None
    width: int
    sample: list[Row]
    rest: Iterator[Row]
    line_word: str

    @classmethod
    def find(cls, rows: Iterable[Row], request: Request, line_word: str = "line") -> "Sheet":
        filled = (row for row in rows if "".join(row[1]).strip())
        sample = _first_rows(filled)
        if not sample:
            raise DataError("there is no data")
        if line_word == "row":  # A spreadsheet does not store the empty cells that end a row.
            width = max(len(cells) for _, cells in sample)
            sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
            filled = ((line, cells + [""] * (width - len(cells))) for line, cells in filled)
        width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
        start, has_header = _start(sample, width, request.like)
        if start:
            last = sample[start - 1][0]
            request.note(f"skipped the text above the table, down to {line_word} {last}")
        if not has_header:
            return cls(None, width, sample[start:], filled, line_word)
        names = [tidy(cell) for cell in sample[start][1]]
        names = (names + [""] * width)[: max(width, len(names))]
        return cls(names, len(names), sample[start + 1 :], filled, line_word)

    def rows(self) -> Iterator[Row]:
        return chain(self.sample, self.rest)

    def tables(self, layout: Layout, request: Request) -> Iterator[Table]:
        names = self.names or [f"column {position + 1}" for position in range(self.width)]
        layout = replace(layout, header=self.names is not None)
        if request.like and request.like.separator == layout.separator:
            layout = replace(layout, decimal=layout.decimal or request.like.decimal)
        for chunk in request.chunks(batches(self._packed(request))):
            grid = Grid(chunk, self.width)
            layout = replace(layout, decimal=_decimal_mark(grid.texts, layout, request))
            values = grid.numbers(layout.decimal)
            yield Table(layout, names, values, grid.cells, grid.lines, self.line_word)

    def _packed(self, request: Request) -> Iterator[Line]:
        """Each row joined by NUL, all as wide as the table, less a last row of totals."""
        self._refuse_second_header()
        held = None
        for line, cells in self.rows():
            if len(cells) != self.width:
                cells = self._fitted(line, cells)
            if cells == self.names:
                request.note("skipped rows that repeat the header")
                continue
            if held:
                yield held
            held = line, "\0".join(cells)
        if held and self._is_totals(*held):
            request.note(f"skipped {self.line_word} {held[0]}, a row of totals")
        elif held:
            yield held

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        surplus = cells[self.width :] or (self.names or ["?"] * self.width)[len(cells) :]
        if "".join(surplus).strip():
            raise DataError(
                f"{self.line_word} {line} has {len(cells)} cells where the table has {self.width} "
                f"columns; it starts with {shown(cells[0])}"
            )
        return (cells + [""] * self.width)[: self.width]

    def _is_totals(self, line: int, row: str) -> bool:
        word, _, others = row.lstrip("\0 ").partition("\0")
        if not _TOTAL.fullmatch(word.strip()) or not np.isfinite(numbers.parse(others)).any():
            return False
        earlier = [cells for number, cells in self.sample if number != line]
        return len(earlier) > 1 and not any(word in cells for cells in earlier)

    def _refuse_second_header(self) -> None:
        if self.names and len(self.sample) > 2:
            line, cells = self.sample[0]
            columns = _value_columns([cells for _, cells in self.sample[1:]], len(cells))
            words = [cells[p] for p in columns if _is_word(cells[p])]
            if len(words) > max(1, len(columns) // 2):
                raise DataError(
                    f"{self.line_word} {line} has words such as {shown(words[0])} over columns of "
                    "numbers, like a second header or a row of units; keep one row of names"
                )


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for row in rows:
        limits.check_width(len(row[1]))
        sample.append(row)
        size += len(row[1])
        if len(sample) == 200 or (size > 500_000 and len(sample) >= 8):
            break
    return sample


def _start(sample: list[Row], width: int, like: Layout | None) -> tuple[int, bool]:
    """Which of the first rows starts the table, and whether it is a header."""
    rows = [cells for _, cells in sample]
    if like and like.header and like.columns:
        names = {column.name.casefold() for column in like.columns}
        matches = [len(names & {tidy(c).casefold() for c in cells}) for cells in rows[:30]]
        best = matches.index(max(matches))
        are_words = any(_is_word(cell) for cell in rows[best])
        if matches[best] == len(names) or (matches[best] and are_words):
            return best, True

    counts = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    typical = sorted(counts)[len(counts) // 2]
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start], counts[start], width, typical):
        start += 1
    if _is_header(rows[start], rows[start + 1 :], like):
        return start, True
    # Without a header below it, only a lone remark is surely not data.
    is_remark = [
        cells[0].startswith("#") or (count == 1 and len(cells) < width and _is_word(cells[0]))
        for cells, count in zip(rows[:start], counts, strict=False)
    ]
    start = [*is_remark, False].index(False)
    return start, _is_header(rows[start], rows[start + 1 :], like)


def _is_title(cells: list[str], filled: int, width: int, typical: int) -> bool:
    if len(cells) != width and filled != typical:
        return True
    return typical > 1 and (filled == 1 or 2 * filled <= typical)


def _is_word(cell: str) -> bool:
    cell = cell.strip()
    if numbers.is_missing(cell) or cell.lower().lstrip("+-") in ("inf", "infinity"):
        return False
    return not (len(cell) < 100 and (_VALUE.fullmatch(cell) or dates.SHAPE.match(cell)))


def _ends(width: int) -> list[int]:
    """The positions that are looked at: all, or those at each end of a wide table."""
    return [*range(min(width, 30)), *range(max(30, width - 30), width)]


def _value_columns(body: list[list[str]], width: int) -> list[int]:
    """The positions that mostly hold numbers or dates."""
    found = []
    for position in _ends(width):
        cells = [row[position].strip() for row in body[:30] if position < len(row)]
        words = [_is_word(cell) for cell in cells if not numbers.is_missing(cell)]
        if 2 * sum(words) < len(words):
            found.append(position)
    return found


def _is_header(cells: list[str], body: list[list[str]], like: Layout | None) -> bool:
    first = {p: cells[p].strip() for p in _ends(len(cells))}
    words = [p for p, cell in first.items() if _is_word(cell)]
    below = {p: [row[p].strip() for row in body if p < len(row)] for p in words}
    unseen = [p for p in words if first[p] not in below[p]]
    is_named = any(first[p].lower() in _USUAL_NAMES for p in unseen)
    columns = _value_columns(body, len(cells))
    values = numbers.parse("\0".join(cell.replace(",", ".") for cell in first.values()))
    values = values[np.isfinite(values)]
    # Years, wavelengths and pandas' 0, 1, 2 are names too, and they run one way.
    steps = np.diff(values)
    is_scale = len(steps) > 1 and (all(steps > 0) or all(steps < 0))

    if over_values := len(set(unseen) & set(columns)):
        return is_named or is_scale or 2 * over_values >= len(columns) or not np.any(values % 1)
    if not words:
        return len(body) > 0 and len(cells) > 2 and _counts_from_zero(cells)
    if columns or len(values):
        are_classes = all(2 * len(set(below[p])) <= len(below[p]) for p in words)
        return len(unseen) == len(words) and (
            is_named or (is_scale and are_classes and len(values) > 4)
        )
    if like and not like.header:
        return is_named
    return len(unseen) == len(words) and (is_named or all(len(first[p]) <= 60 for p in words))


def _counts_from_zero(cells: list[str]) -> bool:
    names = cells[1:] if not cells[0] else cells
    return all(name.strip() == str(position) for position, name in enumerate(names))


def _decimal_mark(texts: list[str], layout: Layout, request: Request) -> str | None:
    """The mark that the cells prove, else the one settled before, else the separator's usual."""
    if layout.separator in (None, ","):
        return "."
    if any(numbers.shows_decimal(text, ".") for text in texts):
        return "."
    if any(numbers.shows_decimal(text, ",") for text in texts):
        request.note("read ',' as the decimal mark")
        return ","
    if layout.decimal is None and layout.separator == ";":
        for mark in ",.":
            if any(numbers.could_be_thousands(text, mark) for text in texts):
                request.note(f"took the {mark!r} in numbers like 1{mark}234 as the decimal mark")
                return mark
    return layout.decimal
