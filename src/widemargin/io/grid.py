"""Rows of text cells, packed so that a table of numbers costs little time or memory."""

import unicodedata
from collections.abc import Callable

import numpy as np

from widemargin import _core
from widemargin.io import numbers
from widemargin.io.source import Line


def tidy(cell: str) -> str:
    """Without spaces round it, and with its accents composed: macOS stores them apart."""
    return unicodedata.normalize("NFC", cell.strip())


def plain_cell(cell: str) -> str | None:
    return None if (cell := tidy(cell)) in ("", "?") else cell


class Grid:
    """Batches of rows of one width, each row being its cells with NUL between them."""

    def __init__(
        self,
        batches: list[list[Line]],
        width: int,
        clean: Callable[[str], str | None] = plain_cell,
    ) -> None:
        self.width, self._clean = width, clean
        self.lines = np.array([line for batch in batches for line, _ in batch])
        self.texts = []
        for batch in batches:
            self.texts.append("\0".join([row for _, row in batch]))
            batch.clear()

    def numbers(self, decimal: str | None = ".") -> np.ndarray:
        values, start = np.empty(len(self.lines) * self.width), 0
        for text in self.texts:
            part = numbers.parse(text.translate(numbers.SWAP_MARKS) if decimal == "," else text)
            values[start : start + len(part)] = part
            start += len(part)
        return values.reshape(-1, self.width)

    def cells(self, positions: list[int]) -> list[list[str | None]]:
        ordered = sorted(set(positions))
        found: dict[int, list[str]] = {position: [] for position in ordered}
        for text in self.texts if positions else ():
            cells = _core.select_cells(text, self.width, np.array(ordered, np.int64)).split("\0")[
                :-1
            ]
            for place, column in enumerate(found.values()):
                column += cells[place :: len(ordered)]
        columns = [found[position] for position in positions]
        cleaned = {cell: self._clean(cell) for cell in set().union(*columns)}
        return [[cleaned[cell] for cell in column] for column in columns]
