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
from widemargin.io.source import Line, Request, batches
from widemargin.io.table import Table

Row = tuple[int, list[str]]

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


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
            if cells == self.names and any(map(header.is_word, cells)):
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


def _decimal_mark(texts: list[str], layout: Layout, request: Request) -> str | None:
    """The mark that the cells prove, else the one settled before, else the separator's usual."""
    if layout.separator is None:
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
    return layout.decimal or ("." if layout.separator == "," else None)
