"""Spectra: which columns are one, and the corrections that chemists apply along it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from widemargin.options import checks
from widemargin.preparation.numbers import as_numbers
from widemargin.preparation.tally import Tally, filled_in
from widemargin.text import option

# A prefix, a number and a unit. The hyphen in "band-1" is no minus sign.
_POSITION = re.compile(r"(\D*?)((?:(?<![^ _=])-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)(\D*(?:-1)?\D?)")


def positions_of(names: Sequence[str]) -> np.ndarray | None:
    """The numbers in three or more names that are otherwise alike, if they rise or fall throughout.

    Examples
    --------
    >>> positions_of(["900 nm", "902 nm", "904 nm"]), positions_of(["age", "x1", "x2"])
    (array([900., 902., 904.]), None)
    """
    parts = [match for name in names if (match := _POSITION.fullmatch(name.strip()))]
    if not 3 <= len(parts) == len(names) or len({(part[1], part[3]) for part in parts}) > 1:
        return None
    positions = np.array([float(part[2].replace(",", ".")) for part in parts])
    return positions if np.all(np.diff(positions) > 0) or np.all(np.diff(positions) < 0) else None


def bands_among(names: Sequence[str]) -> list[str] | None:
    """The names that have `positions_of`, if those are most of them."""
    shapes = [(part := _POSITION.fullmatch(name.strip())) and (part[1], part[3]) for name in names]
    usual = [shape for shape, _ in Counter(shapes).most_common(1)]
    bands = [name for name, shape in zip(names, shapes, strict=True) if shape in usual]
    return bands if 2 * len(bands) > len(names) and positions_of(bands) is not None else None


def within(bands: list[str], range: str | Sequence[float]) -> list[str]:
    """The bands from one end of the range to the other, both included."""
    if (positions := positions_of(bands)) is None:
        raise ValueError(f"{option('range')} needs columns named by rising or falling numbers")
    low, high = checks.span("range", range)
    if not (kept := np.flatnonzero((low <= positions) & (positions <= high))).size:
        extent = f"the columns run from {positions[0]:g} to {positions[-1]:g}"
        raise ValueError(f"{option('range')} leaves nothing: {extent}")
    return [bands[place] for place in kept]


@dataclass(frozen=True, eq=False)
class Spectra:
    """Corrects each row's values in `columns`. There is one of `references` for each msc step."""

    columns: list[str]
    steps: list[str]
    references: list[np.ndarray]

    def __post_init__(self) -> None:
        shapes = [(len(self.columns),)] * checks.corrections("preprocess", self.steps).count("msc")
        if [reference.shape for reference in self.references] != shapes:
            raise ValueError("the reference spectra do not match the steps")

    @classmethod
    def learn(cls, table: pd.DataFrame, columns: list[str], steps: list[str]) -> Self:
        widest = max(_settings(step)[0] if ":" in step else 2 for step in steps)
        if widest > len(columns):
            needs = f"needs {widest} columns of numbers or more"
            raise ValueError(f"{option('preprocess')} {needs}, and there are {len(columns)}")
        references: list[np.ndarray] = []
        _corrected(_filled(table[columns], Tally()), steps, references)
        return cls(columns, steps, references)

    def apply(self, table: pd.DataFrame, tally: Tally) -> pd.DataFrame:
        values = _corrected(_filled(table[self.columns], tally), self.steps, self.references)
        spectra = pd.DataFrame(values, table.index, self.columns)
        return pd.concat([table.drop(columns=self.columns), spectra], axis="columns")[table.columns]


def _settings(savgol: str) -> list[int]:
    return [int(number) for number in savgol.split(":")[1:]]


def _filled(table: pd.DataFrame, tally: Tally) -> np.ndarray:
    values, places = np.array(as_numbers(table)), np.arange(table.shape[1])
    for row in np.flatnonzero(np.isnan(values).any(axis=1)):
        if (known := ~np.isnan(values[row])).any():
            values[row] = np.interp(places, places[known], values[row, known])
            tally.add(filled_in("from their neighbours in the spectrum"), np.sum(~known))
    return values


def _corrected(spectra: np.ndarray, steps: list[str], references: list[np.ndarray]) -> np.ndarray:
    """A reference that is lacking is learnt, as the mean of these rows. Empty rows stay empty."""
    from scipy.signal import savgol_filter

    if not (filled := ~np.isnan(spectra[:, 0])).any():
        return spectra
    values, is_flat = spectra[filled], np.zeros(filled.sum(), dtype=bool)
    for place, step in enumerate(steps):
        is_flat |= np.ptp(values, axis=1) == 0  # and it stays so, whatever a filter's rounding says
        centred = values - values.mean(axis=1, keepdims=True)
        if step == "snv":
            values = _divided(centred, centred.std(axis=1, ddof=1), is_flat)
        elif step == "msc":
            if len(references) == (count := steps[:place].count("msc")):
                references.append(values.mean(axis=0))
            level = references[count].mean()
            shape = references[count] - level
            values = level + _divided(centred, centred @ shape / (shape @ shape or 1), is_flat)
        else:
            values = savgol_filter(values, *_settings(step))
    spectra[filled] = values
    return spectra


def _divided(centred: np.ndarray, scales: np.ndarray, is_flat: np.ndarray) -> np.ndarray:
    """A flat row has no scale, and its rounding errors must not be given one."""
    return centred / np.where(is_flat | (scales == 0), np.inf, scales)[:, None]
