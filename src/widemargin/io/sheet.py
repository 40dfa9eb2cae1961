"""Finding the table among rows that people typed: under titles, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from widemargin.io import header, limits, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Layout
from widemargin.io.grid import Grid, tidy
from widemargin.io.source import BLOCK, Line, Request, batches
from widemargin.io.table import Table

Row = tuple[int, list[str]]

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_DASHES = re.compile(r"(?=.*[-–—])[-–—=:+\[\]()\s]+")  # a rule, or units where there are none


@dataclass
class Sheet:
    """A table's first rows, which show its shape, and the rest unread, with NUL between cells."""

    names: list[str] | None
    width: int
    sample: list[Row]
    rest: Iterator[Line]
    line_word: str

    @classmethod
    def find(cls, rows: Iterable[Line], request: Request, line_word: str = "line") -> "Sheet":
        filled = without_empty(rows)
        sample = _first_rows(filled)
        if not sample:
            raise DataError("there is no data")
        if line_word == "row":  # A spreadsheet does not store the empty cells that end a row.
            width = max(len(cells) for _, cells in sample)
            sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
            filled = ((line, row + "\0" * (width - 1 - row.count("\0"))) for line, row in filled)
        width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
        start, has_header = header.find([cells for _, cells in sample], width, request.like)
        if start:
            last = sample[start - 1][0]
            request.note(f"skipped the text above the table, down to {line_word} {last}")
        if not has_header:
            return cls(None, width, sample[start:], filled, line_word)
        names = [tidy(cell) for cell in sample[start][1]]
        if np.isfinite(numbers.parse("\0".join(names))).any():
            request.note(
                f"took {line_word} {sample[start][0]} as the header, though it has numbers"
            )
        body = sample[start + 1 :]
        if body and len(names) > 1 and _DASHES.fullmatch("".join(body[0][1])):
            request.note(f"skipped {line_word} {body.pop(0)[0]}, a row of dashes")
        if not body:
            line = f"{line_word} {sample[start][0]}"
            raise DataError(f"there are no rows of data under {line}, which looks like a header")
        if not request.like and header.is_in_doubt(names, [cells for _, cells in body]):
            request.note(
                f"took {line_word} {sample[start][0]} as the header; if it is data, "
                "put a row of names above it"
            )
        return cls(names, len(names), body, filled, line_word)

    def rows(self) -> Iterator[Line]:
        return chain(((line, "\0".join(cells)) for line, cells in self.sample), self.rest)

    def tables(self, layout: Layout, request: Request) -> Iterator[Table]:
        names = self.names or [f"column {position + 1}" for position in range(self.width)]
        layout = replace(layout, header=self.names is not None)
        if request.like and request.like.separator == layout.separator:
            layout = replace(layout, decimal=layout.decimal or request.like.decimal)
        proven = None
        for chunk in request.chunks(batches(self._body(request))):
            grid = Grid(chunk, self.width)
            proven = proven or _proven_mark(grid.texts, layout, request)
            layout = replace(layout, decimal=proven or _likely_mark(grid, layout, request))
            values = grid.numbers(layout.decimal)
            yield Table(layout, names, values, grid.cells, grid.lines, self.line_word)

    def _body(self, request: Request) -> Iterator[Line]:
        """The rows, all as wide as the table, less a repeated header and a last row of totals."""
        self._refuse_second_header()
        names = (
            "\0".join(self.names) if self.names and any(map(header.is_word, self.names)) else None
        )
        held = None
        for line, row in self.rows():
            if row.count("\0") != self.width - 1:
                row = "\0".join(self._fitted(line, row.split("\0")))
            if row == names:
                request.note("skipped rows that repeat the header")
                continue
            if held:
                yield held
            held = line, row
        if held and self._is_totals(*held):
            request.note(f"skipped {self.line_word} {held[0]}, a row of totals")
        elif held:
            yield held

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        surplus = cells[self.width :] or (self.names or ["?"] * self.width)[len(cells) :]
        if "".join(surplus).strip():
            raise DataError(
                f"{self.line_word} {line} has {len(cells)} cell(s) where the table has "
                f"{self.width} columns; it starts with {shown(cells[0])}"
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
            columns = header.value_columns([cells for _, cells in self.sample[1:]], len(cells))
            words = [cells[p] for p in columns if header.is_word(cells[p])]
            filled = sum(not numbers.is_missing(cell.strip()) for cell in cells)
            if len(words) > max(1, len(columns) // 2) or 0 < len(words) == filled < len(cells):
                raise DataError(
                    f"{self.line_word} {line} has words such as {shown(words[0])} over columns of "
                    "numbers, like a second header or a row of units; keep one row of names"
                )


def without_empty(rows: Iterable[Line]) -> Iterator[Line]:
    return (row for row in rows if row[1].strip("\0 \t\xa0\x0c\x1a"))


def _first_rows(rows: Iterator[Line]) -> list[Row]:
    sample, size = [], 0
    for line, row in rows:
        limits.check_width(row.count("\0") + 1)
        sample.append((line, row.split("\0")))
        size += len(row)
        if len(sample) == 200 or (size > 2 * BLOCK and len(sample) >= 8):
            break
    return sample


def _proven_mark(texts: list[str], layout: Layout, request: Request) -> str | None:
    if layout.format == "xlsx" or any(numbers.shows_decimal(text, ".") for text in texts):
        return "."
    if any(numbers.shows_decimal(text, ",") for text in texts):
        request.note("read ',' as the decimal mark")
        return ","
    return None


def _likely_mark(grid: Grid, layout: Layout, request: Request) -> str | None:
    """The mark that was settled before, else the usual one for the separator."""
    if layout.decimal is None and layout.separator == ";":
        for mark in ",.":
            if any(numbers.could_be_thousands(text, mark) for text in grid.texts):
                took = f"took the {mark!r} in numbers like 1{mark}234 as the"
                columns = grid.cells(list(range(grid.width)))
                if any(numbers.shows_thousands(cells, mark) for cells in columns):
                    request.note(f"{took} thousands mark")
                    return mark.translate(numbers.SWAP_MARKS)
                request.note(f"{took} decimal mark")
                return mark
    return layout.decimal or ("." if layout.separator == "," else None)
