"""Counting the values that preparation filled in or passed over."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from widemargin.text import counted, listed


class Treatment(NamedTuple):
    """What was done to some values. `wording` has "{}" in the place of "3 values"."""

    wording: str
    filling: str | None = None  # how a missing value was made up
    unseen: bool = False  # whether training never saw such a value


def filled_in(how: str) -> Treatment:
    return Treatment(f"filled in {{}} {how}", filling=how)


class Tally:
    """Counts the values that got each treatment, over any number of batches."""

    def __init__(self) -> None:
        self._counts: defaultdict[Treatment, Counter[str]] = defaultdict(Counter)

    def add(self, treatment: Treatment, count: Any, column: str = "") -> None:
        if count:
            self._counts[treatment][column] += int(count)

    @property
    def treatments(self) -> list[Treatment]:
        return list(self._counts)

    def note_on(self, treatment: Treatment) -> str:
        columns = self._counts[treatment]
        note = treatment.wording.format(counted(columns.total(), "value"))
        return note if "" in columns else f"{note} (in {listed(list(columns))})"

    def notes(self) -> list[str]:
        return [self.note_on(treatment) for treatment in self._counts]
