"""CSV, TSV and their like: finding the dialect, and handing the rows to pandas in blocks."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from statistics import mode

import numpy as np

from widemargin.io import limits, numbers, ucr
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.grid import Block, Dialect, tidy
from widemargin.io.margins import MOST_CLOSING_ROWS
from widemargin.io.request import Request
from widemargin.io.sheet import Sheet, without_empty
from widemargin.io.source import Line, Row, count_lines, lines
from widemargin.io.table import RawTable


def read(blocks: Iterator[Line], request: Request) -> Iterator[RawTable] | Iterator[Dataset]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    first = next(blocks, (1, ""))
    head = first[1].split("\n", 10_000)[:10_000]
    separator = _separator(list(islice(filter(str.strip, head), 100)), request)
    dialect = _dialect(head, separator, request)
    text = _Text(first, blocks, dialect)
    if dialect.quote != '"' and (dialect.quote or '"' in first[1]):
        stray = "quotes as ordinary text, and each line as a row"
        request.note(f"read {'single quotes as enclosing cells' if dialect.quote else stray}")
    if request.format == "ucr":
        return ucr.read(text.rows(keep=False), request)
    may_name_rows = separator != "," or bool(request.transpose) or head[-1].startswith('"')
    sheet = Sheet.find(text.rows(), request, may_name_rows=may_name_rows)
    text.skip_to(sheet.sample[0][0])
    if ucr.recognises(sheet, request):
        return ucr.read(text.rows(keep=False), request)
    format = "tsv" if separator == "\t" else "csv"
    layout = Layout(format, separator=separator, quote=dialect.quote or '"')
    return sheet.tables(text.blocks(sheet), layout)


class _Text:
    """Blocks of lines, which can be looked into as far as need be before they are taken."""

    def __init__(self, first: Line, rest: Iterator[Line], dialect: Dialect) -> None:
        self._seen, self._rest, self._dialect = [first], rest, dialect

    def rows(self, keep: bool = True) -> Iterator[Row]:
        """The rows from here on that are not empty, one by one and strictly."""
        return without_empty(_rows(lines(self._ahead(keep)), self._dialect))

    def skip_to(self, line: int) -> None:
        while self._seen and (first := self._seen[0][0]) < line:
            rest = self._seen[0][1].split("\n", line - first)[line - first :]
            self._seen[:1] = [(line, text) for text in rest]

    def blocks(self, sheet: Sheet) -> Iterator[Block]:
        """The rest of the table. A block that is not a regular row a line is mended row by row."""
        # pandas takes as long to set up a column as to read a few hundred of its cells.
        count = min(4 + sheet.width // 300, 32 if sheet.request.in_chunks else 128)
        after = 0  # the last line that was read
        while taken := list(islice(self._ahead(), count)):
            first, (last, tail) = taken[0][0], taken[-1]
            tail = tail.rstrip("\n")
            text = "\n".join([*(text for _, text in taken[:-1]), tail])
            end = last + count_lines(tail)
            if block := sheet.if_regular(Block(text, np.arange(first, end), self._dialect)):
                del self._seen[: len(taken)]
                after = end - 1
                yield block
                continue
            rows, following = [], None
            for line, cells in self.rows():
                is_far = line >= end + 2 * MOST_CLOSING_ROWS
                if line >= end and (is_far or not sheet.foot.may_hold(cells)):
                    following = line
                    break
                rows.append((line, cells))
            yield from sheet.mended(rows, after, ends_table=not following)
            if not following:
                return
            self.skip_to(following)
            after = following - 1

    def _ahead(self, keep: bool = True) -> Iterator[Line]:
        yield from list(self._seen)
        for block in self._rest:
            self._seen += [block] * keep
            yield block


def _rows(numbered: Iterator[Line], dialect: Dialect) -> Iterator[Row]:
    starts: list[int] = []

    def noted() -> Iterator[str]:
        for number, line in numbered:
            starts.append(number)
            yield line

    try:
        for cells in dialect.reader(noted()):
            yield starts[0], cells
            starts.clear()
    except csv.Error as error:
        fault = f"has a quote that is not closed properly ({error})"
        raise DataError(f"line {starts[0]} {fault}") from None


def _separator(head: list[str], request: Request) -> str:
    """The separator that cuts most lines into the same number of cells."""
    if not head or request.format == "tsv":
        return "\t"
    if declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', head[0], re.IGNORECASE):
        return declared[1]
    if (like := request.like) and [column.kind for column in like.columns] == ["string"]:
        # Without its labels such a file is one column of text, whose commas separate nothing.
        is_lone_name = tidy(head[0]).casefold() == like.columns[0].name.casefold()
        had_tabs = like.separator == "\t" and not like.header
        is_csv = len(head) > 2 and all(re.match(r"[^\s,;]+[,;]", line) for line in head)
        if is_lone_name or (had_tabs and not is_csv and ".csv" not in request.name):
            return "\t"
    limits.check_width(max(map(head[-1].count, "\t;,|")) + 1)
    text = "".join(head)

    def rows(separator: str) -> list[list[str]]:
        return list(_dialect(head, separator, request).reader(head, strict=False))

    def merit(separator: str) -> float:
        if separator not in text:
            return 0
        if separator == " " or '"' in text or "'" in text:
            widths = Counter(map(len, rows(separator)))
        else:
            widths = Counter(line.count(separator) + 1 for line in head)
        split = [count for width, count in widths.items() if width > 1]
        return max(split) / widths.total() if 3 * sum(split) > widths.total() else 0

    share, best = max(((merit(mark), mark) for mark in "\t;,|"), key=lambda pair: pair[0])
    if share:  # It may only set a name apart from numbers that are parted by spaces.
        is_spaced = " " in head[-1] and merit(" ") == 1 and all(map(_has_run, rows(best)[-5:]))
        return " " if is_spaced else best
    usual = mode(len(line.split()) for line in head[:-10:-1])  # The last may be a remark.
    last = next(line for line in reversed(head) if len(line.split()) == usual)
    words = np.isinf(numbers.parse(last.split()))
    are_cells = len(words) > 2 or not words.all() or '" "' in last
    is_regular = are_cells and len(head) > 4 and merit(" ") > 0.8
    is_spaced = is_regular and not (like and like.n_features == 1 and like.separator != " ")
    return " " if is_spaced or (len(words) > 1 and 2 * words.sum() <= len(words)) else ","


def _has_run(cells: Iterable[str]) -> bool:
    """Whether a cell is several numbers, and not one with spaces between its thousands."""
    several = [cell for cell in cells if not np.isinf(numbers.parse(cell.split())).any()]
    return bool(np.isinf([numbers.parse_spelled(several, mark) for mark in ".,"]).all(axis=0).any())


def _dialect(head: list[str], separator: str, request: Request) -> Dialect:
    """Which quotes enclose cells. In free text between tabs they are mostly just text."""
    text, like, mark = "\n".join(head), request.like, re.escape(separator)
    # A layout with no `quote` is of a model that learnt its categories with their single quotes.
    if "'" in text and not (like and like.separator and not like.quote):
        start, end = rf"(?m)(?<![^\n{mark}]) ?", rf"(?= *(?:{mark}|$))"
        enclosed = re.findall(rf"{start}'(?:[^'\\\n]|\\.|'')*+'{end}", text)
        if 0 < len(enclosed) == len(re.findall(rf"{start}['\"]", text)):
            return Dialect(separator, "'")
    counts = [line.count(separator) for line in head if line.strip()] if separator == "\t" else []
    if not counts or len(set(dropwhile(lambda count: count < counts[-1], counts))) > 1:
        return Dialect(separator)
    # Every line is a whole row as it stands, so a quote that runs past its end is a stray, unless
    # this is the one column of a CSV file.
    is_column = like and like.separator != "\t" and not any(counts)
    try:
        is_whole = '"' in text and sum(1 for _ in Dialect("\t").reader(head)) == len(head)
    except csv.Error as error:  # The head may stop in the middle of a cell.
        is_whole, is_column = False, is_column and "end of data" in str(error)
    return Dialect("\t", '"' if is_whole or is_column else None)
