"""Saying what preparation did to the data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

UNSEEN = "that training never saw"


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


class Tally:
    """Counts the values that needed special treatment, over any number of batches."""

    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, treatment: str, count: Any, column: str = "") -> None:
        """`treatment` is a sentence with "{}" in the place of "3 values"."""
        if count:
            self._counts[treatment][column] += int(count)

    def notes(self) -> list[str]:
        return [
            treatment.format(counted(columns.total(), "value"))
            + ("" if "" in columns else f" (in {listed(list(columns))})")
            for treatment, columns in self._counts.items()
        ]
