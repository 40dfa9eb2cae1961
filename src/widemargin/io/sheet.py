"""Finding the table among rows that people typed: under titles, with or without a header."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile

import numpy as np

from widemargin.io import header, limits, margins, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Layout
from widemargin.io.grid import Block, cells_of, numbers_of, tidy
from widemargin.io.profile import is_word
from widemargin.io.request import Request
from widemargin.io.source import BLOCK, Row, batches
from widemargin.io.table import RawTable
from widemargin.text import option


@dataclass
class Sheet:
    """The shape of a table, as the `sample` of its first rows under the header shows it."""

    names: list[str] | None
    width: int
    sample: list[Row]
    request: Request
    line_word: str
    units: dict[int, str] = field(default_factory=dict)

    @classmethod
    def find(
        cls, rows: Iterator[Row], request: Request, word: str = "line", may_name_rows: bool = False
    ) -> "Sheet":
        if not (sample := _first_rows(rows)):
            raise DataError("there is no data")
        if word == "row":  # A spreadsheet does not store the empty cells that end a row.
            width = max(len(cells) for _, cells in sample)
            sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
        width = _usual_width([cells for _, cells in sample])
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
        rows_below = [cells for _, cells in body]
        count = margins.descriptions(names, rows_below, bool(request.transpose))
        for line, cells in body[:count]:
            example = shown(next(filter(str.strip, cells[1:] + cells), ""))
            request.note(f"skipped {word} {line}, as units or a second header: it has {example}")
        if count == len(body):
            raise DataError(f"there are no rows of data under {first}, which looks like a header")
        units = margins.units(rows_below[:count], rows_below[count:])
        return cls(names, len(names), body[count:], request, word, units)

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
            cells = partial(cells_of, chunk)
            yield RawTable(layout, names, values, cells, lines, self.line_word, units=self.units)

    def if_regular(self, block: Block) -> Block | None:
        """The block, parsed, if each of its lines is one whole row of data."""
        text, separator = block.text, block.dialect.separator
        last: list[str] = next(block.dialect.reader([text[text.rfind("\n") + 1 :]], False), [])
        if self.foot.may_hold(last):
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

    def mended(
        self, rows: Iterable[Row], after: int = 0, ends_table: bool = True
    ) -> Iterator[Block]:
        """The rows `after` a line, as wide as the table, less a repeated header and the foot."""
        rows = self._without_foot(rows, after) if ends_table else rows
        for batch in batches(self._body(rows)):
            yield Block.of(batch).parse(*self._expected)

    @cached_property
    def foot(self) -> margins.Foot:
        return margins.Foot(self.sample, self.width)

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
        words = ((at, name) for at, name in enumerate(self.names or ()) if is_word(name))
        return next(words, (0, "\0"))

    def _body(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            cells = cells if len(cells) == self.width else self._fitted(line, cells)
            if cells[self._word[0]] == self._word[1] and [*map(tidy, cells)] == self.names:
                self.request.note("skipped rows that repeat the header")
            else:
                yield line, cells

    def _without_foot(self, rows: Iterable[Row], after: int) -> Iterator[Row]:
        held: deque[Row] = deque()
        for row in rows:
            held.append(row)
            if len(held) > margins.MOST_CLOSING_ROWS:
                after = held[0][0]
                yield held.popleft()
        last: list[Row] = []
        while held and self.foot.may_hold(held[-1][1]):
            last.insert(0, held.pop())
        yield from held
        if remarks := self.foot.remarks(last, held[-1][0] if held else after):
            (line, cells), last = remarks[0], [row for row in last if row not in remarks]
            text = shown(next(filter(str.strip, cells)))
            self.request.note(
                f"skipped the text under the table, from {self.line_word} {line}: {text}"
            )
        words = [*takewhile(bool, (self.foot.statistic(cells) for _, cells in last[::-1]))][::-1]
        if words:
            place = (
                f"{', '.join(map(shown, words[:9]))}, from {self.line_word} {last[-len(words)][0]}"
            )
            if any(map(margins.sums_up, words)):
                self.request.note(f"skipped the closing rows of statistics: {place}")
                del last[-len(words) :]
            else:
                self.request.note(
                    f"read the last rows as data, though named like statistics: {place}"
                )
        yield from last

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        surplus = cells[self.width :] or (self.names or ["?"] * self.width)[len(cells) :]
        # A spreadsheet does not store the empty cells that end a row, nor LabVIEW an empty comment.
        may_be_short = len(cells) < self.width and (
            self.line_word == "row" or surplus == ["Comment"]
        )
        if "".join(surplus).strip() and not may_be_short:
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


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest. Titles and remarks may outnumber a short table's rows, but have no numbers."""
    widths = Counter(map(len, reversed(rows)))
    widths.update(
        len(cells) for cells in rows[:30] if not all(map(is_word, cells[:3] + cells[-3:]))
    )
    return widths.most_common(1)[0][0]


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for line, cells in rows:
        limits.check_width(len(cells))
        sample.append((line, cells))
        size += len(cells)
        if len(sample) == 200 or (size > BLOCK // 16 and len(sample) >= 8):
            break
    return sample
