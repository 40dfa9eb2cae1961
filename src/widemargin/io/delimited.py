"""CSV, TSV and their like. The standard library splits the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import Any

from widemargin.io import limits, numbers, tabular, ucr
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.grid import tidy
from widemargin.io.sheet import Sheet, without_empty
from widemargin.io.source import Line, Request, lines


def read(text: Iterator[Line], request: Request) -> Iterator[Dataset]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    first = next(text, (1, ""))
    head = first[1].split("\n")
    separator = _separator(list(islice(filter(str.strip, head), 100)), request)
    quoting = _quoting(head[:10_000], separator)
    if quoting == csv.QUOTE_NONE and _is_column_of_a_csv(head, request):
        quoting = csv.QUOTE_MINIMAL
    if quoting == csv.QUOTE_NONE and '"' in first[1]:
        request.note("read quotes as ordinary text, and each line as a row")
    rows = _rows(lines(chain([first], text)), separator, quoting)
    if request.format == "ucr":
        return ucr.read(without_empty(rows), request)
    sheet = Sheet.find(rows, request)
    if ucr.recognises(sheet, request):
        return ucr.read(sheet.rows(), request)
    layout = Layout("tsv" if separator == "\t" else "csv", separator=separator)
    return tabular.datasets(sheet.tables(layout, request), request)


def _reader(body: Iterable[str], separator: str, quoting: Any, strict: bool = True) -> Any:
    if separator == " ":
        body = (line.strip().replace("\t", " ") for line in body)
    padding = re.compile(rf'(?<!")" +(?={re.escape(separator)}|$)')
    ended = (padding.sub('"', line) + "\n" if '" ' in line else line + "\n" for line in body)
    return csv.reader(
        ended, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _rows(numbered: Iterator[Line], separator: str, quoting: int) -> Iterator[Line]:
    """The rows, with NUL between their cells. Only a line with a quote needs to be parsed."""
    waiting: list[Line] = []

    def feed() -> Iterator[str]:
        """The line that starts a row, then as many more as its quotes run over."""
        while row := (waiting.pop() if waiting else next(numbered, None)):
            yield row[1]

    reader = _reader(feed(), separator, quoting)
    for number, line in numbered:
        if '"' not in line and separator != " ":
            yield number, line.replace(separator, "\0")
            continue
        waiting.append((number, line))
        try:
            yield number, "\0".join(next(reader))
        except csv.Error as error:
            raise DataError(
                f"line {number} has a quote that is not closed properly ({error})"
            ) from None


def _separator(head: list[str], request: Request) -> str:
    """The separator that cuts most lines into the same number of cells."""
    if head and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', head[0], re.IGNORECASE)):
        return declared[1]
    like = request.like
    if request.format == "tsv":
        return "\t"
    if like and head and [column.kind for column in like.columns] == ["string"]:
        # Without its labels such a file is one column of text, whose commas separate nothing.
        is_lone_name = tidy(head[0]).casefold() == like.columns[0].name.casefold()
        had_tabs = like.separator == "\t" and not like.header
        is_csv = len(head) > 2 and all(re.match(r"[^\s,;]+[,;]", line) for line in head)
        if is_lone_name or (had_tabs and not is_csv and ".csv" not in request.name.lower()):
            return "\t"

    def merit(separator: str) -> float:
        rows = _reader(head, separator, _quoting(head, separator), strict=False)
        widths = Counter(len(cells) for cells in rows)
        split = [count for width, count in widths.items() if width > 1]
        return max(split) / widths.total() if 3 * sum(split) > widths.total() else 0

    best = max("\t;,|", key=merit)
    if not merit(best):
        values = numbers.parse("\0".join(head[-1].split())) if head else ()
        is_text = 2 * sum(value == float("inf") for value in values) > len(values)
        return " " if len(values) > 1 and not is_text else ","
    return best


def _is_column_of_a_csv(head: list[str], request: Request) -> bool:
    """Whether this is one column of text, whose quoted cells may run over several lines."""
    if not request.like or request.like.separator == "\t" or any("\t" in line for line in head):
        return False
    try:
        list(_reader(head, "\t", csv.QUOTE_MINIMAL))
    except csv.Error as error:  # The head may stop in the middle of a cell.
        return "end of data" in str(error)
    return True


def _quoting(head: list[str], separator: str) -> int:
    """Whether quotes enclose cells. In free text between tabs they are mostly just text."""
    counts = [line.count(separator) for line in head if line.strip()]
    if separator != "\t" or len(set(dropwhile(lambda count: count < counts[-1], counts))) > 1:
        return csv.QUOTE_MINIMAL
    # Every line is a whole row as it stands, so a quote that runs past its end is a stray.
    try:
        has_strays = sum(1 for _ in _reader(head, separator, csv.QUOTE_MINIMAL)) < len(head)
    except csv.Error:
        has_strays = True
    is_quoted = any('"' in line for line in head)
    return csv.QUOTE_NONE if has_strays or not is_quoted else csv.QUOTE_MINIMAL
