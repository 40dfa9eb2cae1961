"""A column of quantities: numbers, each with perhaps a bound and a unit."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from widemargin.io import codes, numbers, units
from widemargin.io.dataset import Column
from widemargin.io.numbers import Amount

_MOST_UNITS = 6
_MULTIPLIER = re.compile(r"[kKMB]|(?i:[mb]l?n|mio|[mb]illion|thousand|lakh|crore)")
_SHORT_UNIT = re.compile(f"{numbers.CURRENCY}|{numbers.UNIT}")
# Of a value below a limit, the usual estimate is the limit over this (Hornung and Reed 1990).
_BELOW = np.sqrt(2)


class Misfit(Exception):
    """A cell that cannot be brought to its column's unit. The arguments are its row, and why."""


@dataclass
class Quantities:
    """The `parts` of the cells that are no plain numbers, and each row's place among them.

    The first part stands for a cell that has neither a bound nor a unit.
    """

    parts: list[Amount]
    places: np.ndarray
    bare: list[str | None]  # each cell without its bound and unit

    @classmethod
    def of(cls, cells: Sequence[str | None], odd: Sequence[str]) -> Self:
        """`odd` are the distinct cells that are not plain numbers."""
        found = {cell: numbers.quantity(cell) for cell in odd}
        split = {cell: each for cell, each in found.items() if each and (each.unit or each.bound)}
        if not split:
            return cls([Amount("")], np.zeros(len(cells), int), list(cells))
        places = 1 + pd.Index([*split], dtype=object).get_indexer(np.array(cells, object))
        bare = [split[cell].number if cell in split else cell for cell in cells]
        return cls([Amount(""), *split.values()], places, bare)

    def are_codes(self, values: np.ndarray, known: Column | None, are_labels: bool) -> np.ndarray:
        """Which cells only look like quantities, as `12b`, `3rd` and the band `<1` do."""
        exact = values[np.isfinite(values) & ~self._has_bound]
        are_measures = measure_something(exact) and len(np.unique(exact)) > 2
        written = self._written_units
        has_unit = written != ""
        is_usual = 2 * has_unit.sum() >= np.count_nonzero(exact)

        def is_a_unit(unit: str) -> bool:
            if _SHORT_UNIT.fullmatch(unit):
                return True
            if known:
                is_ours = units.key(unit) == units.key(known.unit or "")
                return is_ours or unit[0].isspace() or units.is_known(unit)
            if unit[0].isspace():
                return are_measures or not are_labels
            is_no_suffix = len(unit) > 1 or bool(np.any(exact % 1))
            return are_measures and is_no_suffix and (is_usual or "/" in unit)

        spellings = set(written[has_unit])
        count = len({*map(units.key, spellings)})
        are_spaced = not are_labels and all(unit[0].isspace() for unit in spellings)
        if not known and count > (_MOST_UNITS if are_measures or are_spaced else 1):
            spellings = set()
        accepted = [unit for unit in spellings if is_a_unit(unit)]
        is_code = has_unit & ~pd.Series(written, dtype=object).isin(accepted).to_numpy()
        return is_code if known or are_measures else is_code | self._has_bound

    def in_one_unit(
        self, values: np.ndarray, stated: str | None, known: Column | None
    ) -> tuple[np.ndarray, str | None]:
        """The values in the commonest unit, and that. The header may have `stated` one."""
        written = self._written_units
        counts = Counter(written[(written != "") & np.isfinite(values)].tolist())
        if not counts:
            return values, None
        unit = counts.most_common(1)[0][0].strip()
        is_bare = (written == "") & np.isfinite(values) & (values != 0)
        is_bare &= ~codes.look_like_codes(values)
        if is_bare.any() and stated and units.are_convertible(unit, stated):
            unit, is_bare = stated, np.zeros_like(is_bare)
        values = values.copy()
        for other in counts:
            rows = written == other
            converted = units.converted(values[rows], other.strip(), unit)
            if converted is None:
                raise Misfit(int(rows.argmax()), f"cannot be converted to {unit}, as the rest are")
            values[rows] = converted
        is_as_known = known and units.key(known.unit or unit) == units.key(unit)
        is_one = len({*map(units.key, counts)}) == 1
        if is_bare.any() and not (is_as_known and is_one):
            _check_bare(values, is_bare, written != "", is_one and not _MULTIPLIER.fullmatch(unit))
        return values, unit

    def with_bounds(self, values: np.ndarray, ends: np.ndarray | None) -> np.ndarray:
        """A value over a bound is at it, and one under a bound is below it.

        An unnamed limit is at the end of the values, or at training's `ends` if those are known.
        """
        is_below = self._of_rows([part.is_upper_bound for part in self.parts])
        values = np.where(is_below & (values > 0), values / _BELOW, values)
        if ends is None:
            measured = values[(values >= 0) & ~np.isin(values, codes.PLAIN)]
            ends = np.array([measured.min() / _BELOW, measured.max()] if measured.size else [0, 0])
        return np.where(self._has_bound & np.isnan(values), np.where(is_below, *ends), values)

    @property
    def first_bound(self) -> int | None:
        rows = np.flatnonzero(self._has_bound)
        return int(rows[0]) if rows.size else None

    @cached_property
    def _has_bound(self) -> np.ndarray:
        return self._of_rows([bool(part.bound) for part in self.parts])

    @cached_property
    def _written_units(self) -> np.ndarray:
        return np.array([part.unit for part in self.parts], object)[self.places]

    def _of_rows(self, flags: list[bool]) -> np.ndarray:
        return np.array(flags)[self.places]


def measure_something(values: np.ndarray, most_codes: int = 10) -> bool:
    """Whether finite numbers are unlikely to be codes."""
    return bool(np.any(values % 1)) or len(np.unique(values)) > most_codes


def _check_bare(
    values: np.ndarray, is_bare: np.ndarray, has_unit: np.ndarray, may_share_it: bool
) -> None:
    """Numbers without a unit share that of the others, if they are like those."""
    fewer, more = sorted([is_bare, has_unit & np.isfinite(values)], key=np.sum)
    low, high = values[more].min(), values[more].max()
    margin = (high - low) / 4 if more.sum() > 10 else 3 * max(abs(low), abs(high))
    if not (may_share_it and low - margin <= np.median(values[fewer]) <= high + margin):
        how = "has no unit, unlike" if fewer is is_bare else "has a unit, and is unlike"
        raise Misfit(int(fewer.argmax()), f"{how} the other numbers; give each its unit")
