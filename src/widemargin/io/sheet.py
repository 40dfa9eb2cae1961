"""Finding the table among rows that people typed: under titles, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from widemargin.io import header, limits, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Layout
from widemargin.io.grid import Block, cells_of, numbers_of, tidy
from widemargin.io.request import Request
from widemargin.io.source import BLOCK, Row, batches
from widemargin.io.table import RawTable
from widemargin.text import option

_SUMS_UP = r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal)|mean|average|avg|median"
_DESCRIBES = (
    r"r?sd|sem?|(?:std?|standard)\.? ?(?:dev(?:iation)?|err(?:or)?)|std|variance|cv|iqr|range"
    r"|m(?:in|ax)(?:imum)?|n|count|25%|50%|75%"
)
_SUMMARY = re.compile(rf"(?i)%? ?(?:{_SUMS_UP}|{_DESCRIBES})(?: value| ?%| \(%\))?[.:]?")
_DASHES = re.compile(r"(?=.*[-–—])[-–—=:+\[\]()\s]+")  # a rule, or units where there are none


@dataclass
class Sheet:
    """The shape of a table, as the `sample` of its first rows under the header shows it."""

    names: list[str] | None
    width: int
    sample: list[Row]
    request: Request
    line_word: str

    @classmethod
    def find(
        cls, rows: Iterator[Row], request: Request, word: str = "line", may_name_rows: bool = False
    ) -> "Sheet":
        if not (sample := _first_rows(rows)):
            raise DataError("there is no data")
        if word == "row":  # A spreadsheet does not store the empty cells that end a row.
            width = max(len(cells) for _, cells in sample)
            sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
        width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
        if header.lacks_corner([cells for _, cells in sample], width, may_name_rows, request):
            sample[0][1].insert(0, "")
        start, has_header = header.find([cells for _, cells in sample], width, request)
        if start:
            request.note(f"skipped the text above the table, down to {word} {sample[start - 1][0]}")
        first, names = f"{word} {sample[start][0]}", [tidy(cell) for cell in sample[start][1]]
        body = sample[start + 1 :]
        is_open = request.header is None and not request.like
        if is_open and header.is_in_doubt(names, [cells for _, cells in body], has_header):
            role, other = ("the header", "no") if has_header else ("data", "yes")
            request.note(f"took {first} as {role}", f"if it is not, give {option('header', other)}")
        if not has_header:
            return cls(None, width, sample[start:], request, word)
        if body and len(names) > 1 and _DASHES.fullmatch("".join(body[0][1])):
            request.note(f"skipped {word} {body.pop(0)[0]}, a row of dashes")
        if not body:
            raise DataError(f"there are no rows of data under {first}, which looks like a header")
        may_be_units = len(body) > 2 and not request.transpose  # which may have a row of labels
        if may_be_units and (unit := header.second_header([cells for _, cells in body])):
            raise DataError(
                f"{word} {body[0][0]} has words such as {shown(unit)} over columns of numbers, "
                "like a second header or a row of units; keep one row of names"
            )
        return cls(names, len(names), body, request, word)

    def tables(self, blocks: Iterable[Block], layout: Layout) -> Iterator[RawTable]:
        names = self.names or [f"column {position + 1}" for position in range(self.width)]
        layout, like, proven = replace(layout, header=bool(self.names)), self.request.like, None
        if like and like.separator == layout.separator:
            layout = replace(layout, decimal=layout.decimal or like.decimal)
        for chunk in self.request.chunks(blocks):
            proven = proven or self._proven_mark(chunk, layout)
            layout = replace(layout, decimal=proven or self._likely_mark(chunk, layout))
            values = numbers_of(chunk, layout.decimal or ".")
            lines = np.concatenate([block.lines for block in chunk])
            yield RawTable(layout, names, values, partial(cells_of, chunk), lines, self.line_word)

    def if_regular(self, block: Block) -> Block | None:
        """The block, parsed, if each of its lines is one whole row of data."""
        text, separator = block.text, block.dialect.separator
        if self.is_summary(next(block.dialect.reader([text[text.rfind("\n") + 1 :]], False), [])):
            return None
        try:
            values, (at, name) = block.parse(*self._expected).values, self._word
        except ValueError:  # The rows are of several lengths, or a quote is open.
            return None
        if values.shape != (len(block.lines), self.width):
            return None
        # pandas fills a short row with gaps, which only a count tells from empty cells.
        is_whole = not np.isnan(values[:, -1]).any() or (
            block.is_plain
            and text.count(separator) == values.size - len(values)
            and not re.search(rf"\n[ {separator}]*\n", f"\n{text}\n")
        )
        has_header = (
            np.isinf(values[:, at]).any() and name in text and name in block.cells([at])[at]
        )
        return block if is_whole and not has_header else None

    def mended(self, rows: Iterable[Row], ends_table: bool = True) -> Iterator[Block]:
        """The rows, all as wide as the table, less a repeated header and closing statistics."""
        for batch in batches(self._body(rows, ends_table)):
            yield Block.of(batch).parse(*self._expected)

    def is_summary(self, cells: list[str]) -> bool:
        word = _statistic(cells)
        is_usual = sum(word in cells for _, cells in self.sample) > 1 if word else True
        return not is_usual and len(self.sample) > 2 and np.isfinite(numbers.parse(cells)).any()

    @cached_property
    def _expected(self) -> tuple[str, set[int]]:
        """The likely decimal mark and target. A wrong guess only costs time."""
        target, like = self.request.target, self.request.like
        name = like.target.name if like and like.target and target is None else str(target)
        at = self.names.index(name) if self.names and name in self.names else self.width - 1
        return self._mark or ".", set() if target is False else {at}

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark that the sample shows."""
        text = "\0".join(["\0".join(cells[:100]) for _, cells in self.sample])
        return next((mark for mark in ".," if numbers.shows_decimal(text, mark)), None)

    @cached_property
    def _word(self) -> tuple[int, str]:
        """A place where the header could not pass for data, and its name there."""
        words = ((at, name) for at, name in enumerate(self.names or ()) if header.is_word(name))
        return next(words, (0, "\0"))

    def _body(self, rows: Iterable[Row], ends_table: bool) -> Iterator[Row]:
        held: list[Row] = []
        for line, cells in rows:
            cells = cells if len(cells) == self.width else self._fitted(line, cells)
            if cells[self._word[0]] == self._word[1] and [*map(tidy, cells)] == self.names:
                self.request.note("skipped rows that repeat the header")
                continue
            held.append((line, cells))
            if not (ends_table and self.is_summary(cells)):
                yield from held
                held.clear()
        if words := [_statistic(cells) for _, cells in held]:
            place = f"{', '.join(map(shown, words[:9]))}, from {self.line_word} {held[0][0]}"
            if any(re.match(f"(?i){_SUMS_UP}", word) for word in words):
                return self.request.note(f"skipped the closing rows of statistics: {place}")
            self.request.note(f"read the last rows as data, though named like statistics: {place}")
            yield from held

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        surplus = cells[self.width :] or (self.names or ["?"] * self.width)[len(cells) :]
        if "".join(surplus).strip() and not (self.line_word == "row" and len(cells) < self.width):
            is_first = line == self.sample[0][0] and len(cells) == self.width + 1
            remedy = ". If those are row names, start the header with an empty cell"
            advice = remedy if is_first else ""
            raise DataError(
                f"{self.line_word} {line} has {len(cells)} cell(s) where the table has "
                f"{self.width} columns; it starts with {shown(cells[0])}{advice}"
            )
        return (cells + [""] * self.width)[: self.width]

    def _proven_mark(self, blocks: list[Block], layout: Layout) -> str | None:
        is_plain = layout.format == "xlsx" or self._mark == "."
        if is_plain or any(block.shows(numbers.shows_decimal, ".") for block in blocks):
            return "."
        if any(block.shows(numbers.shows_decimal, ",") for block in blocks):
            self.request.note("read ',' as the decimal mark")
            return ","
        return None

    def _likely_mark(self, blocks: list[Block], layout: Layout) -> str | None:
        """The mark that was settled before, else the usual one for the separator."""
        for mark in ",." if layout.decimal is None and layout.separator == ";" else "":
            if any(block.shows(numbers.could_be_thousands, mark) for block in blocks):
                columns = cells_of(blocks, list(range(self.width)))
                groups = any(numbers.shows_thousands(cells, mark) for cells in columns)
                role = "thousands mark" if groups else "decimal mark"
                self.request.note(f"took the {mark!r} in numbers like 1{mark}234 as the {role}")
                return mark.translate(numbers.SWAP_MARKS) if groups else mark
        return layout.decimal or ("." if layout.separator == "," else None)


def without_empty(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(cell.strip(" \t\xa0\x0c\x1a") for cell in row[1]))


def _statistic(cells: list[str]) -> str:
    """The word that a row starts with, if it names a statistic."""
    word = next(filter(str.strip, cells), "").strip()
    return word if _SUMMARY.fullmatch(word) else ""


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for line, cells in rows:
        limits.check_width(len(cells))
        sample.append((line, cells))
        size += len(cells)
        if len(sample) == 200 or (size > BLOCK // 16 and len(sample) >= 8):
            break
    return sample
