"""Rows of text, which pandas splits into cells and parses."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin.io import numbers
from widemargin.io.source import Row

# Before 3.1, pandas rounds correctly only if it is asked to.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACTLY = {} if _IS_EXACT else {"float_precision": "round_trip"}


def tidy(cell: str) -> str:
    """Without spaces round it, and with its accents composed: macOS stores them apart."""
    return unicodedata.normalize("NFC", cell.strip())


def plain_cell(cell: str) -> str | None:
    return None if (cell := tidy(cell)) in ("", "?") else cell


@dataclass(frozen=True)
class Dialect:
    """A space stands for any run of spaces and tabs. With no `quote`, quotes are ordinary text."""

    separator: str = ","
    quote: str | None = '"'

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        if self.separator == " ":
            lines = (line.strip().replace("\t", " ") for line in lines)
        quote = self.quote or "\0"
        padding = re.compile(rf"(?<!{quote}){quote} +(?={re.escape(self.separator)}|$)")
        ended = (f"{padding.sub(quote, line) if quote in line else line}\n" for line in lines)
        options: Any = self._quoting | {"strict": strict, "skipinitialspace": True}
        return csv.reader(ended, delimiter=self.separator, **options)

    def frame(self, text: str, **options: Any) -> pd.DataFrame:
        options |= self._quoting | _EXACTLY | {"header": None, "low_memory": False}
        options |= {"skipinitialspace": " " in text, "skip_blank_lines": False}
        separator = self.separator.replace(" ", r"\s+")
        return pd.read_csv(io.BytesIO(text.encode()), sep=separator, **options)

    @property
    def _quoting(self) -> dict[str, Any]:
        return {
            "quotechar": self.quote or '"',
            "quoting": csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            "escapechar": "\\" if self.quote == "'" else None,  # as Weka writes
        }


@dataclass
class Block:
    """Whole rows of one width, and the line that each starts on."""

    text: str
    lines: np.ndarray
    dialect: Dialect

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        csv.writer(text := io.StringIO(), csv.unix_dialect).writerows(cells for _, cells in rows)
        return cls(text.getvalue(), np.array([line for line, _ in rows]), Dialect())

    def parse(self, decimal: str = ".", as_text: Collection[int] = ()) -> Self:
        """Make the `values`. To ask for a column `as_text` now spares `cells` a second pass."""
        self.decimal = decimal
        self._texts: dict[int, list[str]] = {}
        if self._is_wide:
            lines = self.text.split("\n")
            separator = numbers.with_point(self.dialect.separator, decimal)
            rows = (numbers.with_point(line, decimal) for line in lines)
            self.values = np.array([numbers.parse(row, separator) for row in rows])
            if as_text and max(as_text) < self.values.shape[1]:
                self._texts = self._cells_in(lines, as_text)
            return self
        # A `dtype` costs pandas time for every column, and a converter for every row.
        types = {"dtype": dict.fromkeys(as_text, object)}
        options = types if len(self.lines) > 5000 else {"converters": dict.fromkeys(as_text, str)}
        missing = {"na_values": numbers.PLAINLY_MISSING, "keep_default_na": False}
        frame = self.dialect.frame(self.text, decimal=decimal, **options, **missing)
        for position in [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "Ob"]:
            frame[position] = self._numbers_in(frame[position], position in as_text)
        self.values = frame.to_numpy(float)
        return self

    def _numbers_in(self, column: pd.Series, keep: bool) -> Any:
        with suppress(TypeError):  # from a gap, whose spelling pandas does not keep
            if keep:
                text = "\0".join(cells := column.tolist())
                self._texts[column.name] = cells
                return numbers.parse(numbers.with_point(text, self.decimal))
        return np.where(column.isna(), np.nan, np.inf)

    def cells(self, positions: list[int]) -> dict[int, list[str]]:
        if not (others := [position for position in positions if position not in self._texts]):
            return self._texts
        if self._is_wide:
            return self._texts | self._cells_in(self.text.split("\n"), others)
        frame = self.dialect.frame(self.text, usecols=others, dtype=object, na_filter=False)
        return self._texts | {position: column.tolist() for position, column in frame.items()}

    def _cells_in(self, lines: list[str], positions: Collection[int]) -> dict[int, list[str]]:
        width = self.values.shape[1]
        rows = [line.rsplit(self.dialect.separator, width - min(positions)) for line in lines]
        return {position: [row[position - width] for row in rows] for position in positions}

    @property
    def is_plain(self) -> bool:
        """Whether each separator in the text parts two cells."""
        return self.dialect.separator != " " and (self.dialect.quote or "\0") not in self.text

    @property
    def _is_wide(self) -> bool:
        """pandas takes as long to set up a column as to read a thousand of its cells."""
        return len(self.text) > 10_000 * len(self.lines) and self.is_plain

    def shows(self, test: Callable[[str, str], bool], mark: str) -> bool:
        """Apply a test of `numbers` to the cells. Between commas, only a quoted one has a comma."""
        if mark == self.dialect.separator:
            return '"' in self.text and test("\0".join(self.text.split('"')[1::2]), mark)
        ends = dict.fromkeys(map(ord, f'"\n{self.dialect.separator}'), 0)
        return mark in self.text and test(self.text.translate(ends), mark)


def numbers_of(blocks: list[Block], decimal: str) -> np.ndarray:
    """As `RawTable.numbers`. A column that has text in a block may be all infinite there."""
    parsed = (block if block.decimal == decimal else block.parse(decimal) for block in blocks)
    return np.concatenate([block.values for block in parsed])


def cells_of(blocks: list[Block], positions: list[int]) -> list[list[str | None]]:
    """As `RawTable.cells`."""
    parts, columns = [block.cells(positions) for block in blocks], []
    for position in positions:
        cells: list[Any] = list(chain.from_iterable(part[position] for part in parts))
        text = "\0".join(["", *cells, ""])
        if not text.isascii() or any(mark in text for mark in ["\0\0", *" \t\n?"]):
            cleaned = {cell: plain_cell(cell) for cell in set(cells)}
            cells = [cleaned[cell] for cell in cells]
        columns.append(cells)
    return columns
