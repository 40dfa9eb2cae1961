"""Spectra: which columns are one, and the corrections that chemists apply along it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import factorial
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.axis import Place, split
from widemargin.io.selection import REPEAT
from widemargin.options import checks
from widemargin.preparation.axis import axis_and_cuts
from widemargin.preparation.numbers import as_numbers
from widemargin.preparation.tally import Tally, filled_in
from widemargin.text import option

_MOST_OVERLAPS, _BANDS_TO_AN_OVERLAP = 5, 10


def positions_of(names: Sequence[str]) -> np.ndarray | None:
    """The numbers in three or more names that are otherwise alike, if they rise or fall.

    They may step back a few times on their way, where one detector's range overlaps the next.

    Examples
    --------
    >>> positions_of(["900 nm", "902 nm", "904 nm"]), positions_of(["age", "x1", "x2"])
    (array([900., 902., 904.]), None)
    """
    if (positions := _in_runs(names)) is None:
        return None
    first, middle, last = positions[[0, len(positions) // 2, -1]]
    return positions if first < middle < last or first > middle > last else None


def _in_runs(names: Sequence[str]) -> np.ndarray | None:
    """As `positions_of`, in whatever order the detectors come."""
    places = [place for place in map(_place, names) if place]
    if not 3 <= len(places) == len(names) or len({(p.prefix, p.suffix) for p in places}) > 1:
        return None
    positions = np.array([place.number for place in places])
    steps = np.diff(positions)
    back = min(np.sum(~(steps > 0)), np.sum(~(steps < 0)))
    return positions if back <= min(_MOST_OVERLAPS, len(names) // _BANDS_TO_AN_OVERLAP) else None


def _place(name: str) -> Place | None:
    """Where detectors overlap, a name may be repeated."""
    repeat = REPEAT.fullmatch(name)
    return (split(repeat[1]) if repeat else None) or split(name)


def bands_among(names: Sequence[str]) -> list[str] | None:
    """The names that have `positions_of`, if those are most of them."""
    shapes = [place and (place.prefix, place.suffix) for place in map(_place, names)]
    usual = [shape for shape, _ in Counter(shapes).most_common(1)]
    bands = [name for name, shape in zip(names, shapes, strict=True) if shape in usual]
    return bands if 2 * len(bands) > len(names) and positions_of(bands) is not None else None


def within(bands: list[str], range: str | Sequence[float]) -> list[str]:
    """The bands from one end of the range to the other, both included."""
    if (positions := _in_runs(bands)) is None:
        raise ValueError(f"{option('range')} needs columns named by rising or falling numbers")
    low, high = checks.span("range", range)
    if not (kept := np.flatnonzero((low <= positions) & (positions <= high))).size:
        extent = f"the columns run from {positions.min():g} to {positions.max():g}"
        raise ValueError(f"{option('range')} leaves nothing: {extent}")
    return [bands[place] for place in kept]


@dataclass(frozen=True, eq=False)
class Spectra:
    """Corrects each row's values in `columns`. There is one of `references` for each msc step.

    `axis` is each column's place, in usual steps; without it they are evenly spaced. `cuts` are the
    columns that start a new stretch, which is filled and filtered by itself.
    """

    columns: list[str]
    steps: list[str]
    references: list[np.ndarray]
    axis: np.ndarray | None = None
    cuts: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        shapes = [(len(self.columns),)] * checks.corrections("preprocess", self.steps).count("msc")
        if [reference.shape for reference in self.references] != shapes:
            raise ValueError("the reference spectra do not match the steps")
        rises = self.places.shape == (len(self.columns),) and np.all(np.diff(self.places) > 0)
        if not rises or any(part.start >= part.stop for part in self.stretches):
            raise ValueError("the axis does not match the columns")

    @classmethod
    def learn(cls, table: pd.DataFrame, columns: list[str], steps: list[str]) -> Self:
        widest = max(_settings(step)[0] if ":" in step else 2 for step in steps)
        if widest > len(columns):
            needs = f"needs {widest} columns of numbers or more"
            raise ValueError(f"{option('preprocess')} {needs}, and there are {len(columns)}")
        positions = _in_runs(columns)
        axis, cuts = (None, ()) if positions is None else axis_and_cuts(positions)
        unlearnt = cls(columns, steps, [np.zeros(len(columns))] * steps.count("msc"), axis, cuts)
        references: list[np.ndarray] = []
        unlearnt._corrected(unlearnt._filled(table[columns], Tally()), references)
        return replace(unlearnt, references=references)

    def apply(self, table: pd.DataFrame, tally: Tally) -> pd.DataFrame:
        values = self._corrected(self._filled(table[self.columns], tally), self.references)
        spectra = pd.DataFrame(values, table.index, self.columns)
        return pd.concat([table.drop(columns=self.columns), spectra], axis="columns")[table.columns]

    @property
    def places(self) -> np.ndarray:
        return np.arange(float(len(self.columns))) if self.axis is None else self.axis

    @property
    def stretches(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *self.cuts, len(self.columns)])]

    def filter(self, savgol: str) -> sparse.csr_array:
        """The matrix of a savgol step, with a row for each corrected column."""
        blocks = [_savgol(self.places[part], *_settings(savgol)) for part in self.stretches]
        return sparse.csr_array(sparse.block_diag(blocks))

    def _filled(self, table: pd.DataFrame, tally: Tally) -> np.ndarray:
        """Only a stretch without any value is filled from beyond its cuts."""
        values, places = np.array(as_numbers(table)), self.places
        for row in np.flatnonzero(np.isnan(values).any(axis=1)):
            if not (known := ~np.isnan(values[row])).any():
                continue
            for part in self.stretches:
                own = np.flatnonzero(known[part]) + part.start if known[part].any() else known
                values[row, part] = np.interp(places[part], places[own], values[row, own])
            tally.add(filled_in("from their neighbours in the spectrum"), np.sum(~known))
        return values

    def _corrected(self, spectra: np.ndarray, references: list[np.ndarray]) -> np.ndarray:
        """A reference that is lacking is learnt, as these rows' mean. Empty rows stay empty."""
        if not (filled := ~np.isnan(spectra[:, 0])).any():
            return spectra
        values, is_flat = spectra[filled], np.zeros(filled.sum(), dtype=bool)
        for place, step in enumerate(self.steps):
            is_flat |= np.ptp(values, axis=1) == 0  # and it stays so, despite a filter's rounding
            centred = values - values.mean(axis=1, keepdims=True)
            if step == "snv":
                values = _divided(centred, centred.std(axis=1, ddof=1), is_flat)
            elif step == "msc":
                if len(references) == (count := self.steps[:place].count("msc")):
                    references.append(values.mean(axis=0))
                level = references[count].mean()
                shape = references[count] - level
                values = level + _divided(centred, centred @ shape / (shape @ shape or 1), is_flat)
            else:
                values = np.ascontiguousarray(values @ self.filter(step).T)
        spectra[filled] = values
        return spectra


def _settings(savgol: str) -> list[int]:
    return [int(number) for number in savgol.split(":")[1:]]


def _savgol(places: np.ndarray, window: int, order: int, derivative: int) -> sparse.csr_array:
    """Each point's derivative of the polynomial that fits its window best (Savitzky, Golay 1964).

    Near an end that is the first or last window. A short stretch is one window.
    """
    width = len(places)
    window, order = min(window, width), min(order, width - 1)
    if derivative > order:
        return sparse.csr_array((width, width))
    starts = np.clip(np.arange(width) - window // 2, 0, width - window)
    columns = starts[:, None] + np.arange(window)
    offsets, which = np.unique(places[columns] - places[:, None], axis=0, return_inverse=True)
    reach = np.ptp(offsets, axis=1)[:, None] if order else 1  # powers of at most 1 stay accurate
    fits = np.linalg.pinv((offsets / reach)[..., None] ** np.arange(order + 1))
    weights = (fits[:, derivative] * factorial(derivative) / reach**derivative)[which.ravel()]
    ends = np.arange(width + 1) * window
    return sparse.csr_array((weights.ravel(), columns.ravel(), ends), (width, width))


def _divided(centred: np.ndarray, scales: np.ndarray, is_flat: np.ndarray) -> np.ndarray:
    """A flat row has no scale, and its rounding errors must not be given one."""
    return centred / np.where(is_flat | (scales == 0), np.inf, scales)[:, None]
