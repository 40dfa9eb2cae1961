"""The ways in which the parts of the kernel look at the same series.

Whether a series' level, size and duration tell the classes apart or merely vary is not known
beforehand, so some parts keep each and others remove it.
"""

from dataclasses import dataclass

import numpy as np

from widemargin.series.cases import Cases


@dataclass(frozen=True, eq=False)
class Units:
    """What is typical of the training series, and how far from it another may be."""

    centre: np.ndarray  # of each channel
    spread: np.ndarray  # of each channel
    length: int
    farthest: float = 1e9  # in spreads; squares of anything smaller are safe in float32
    flat: float = 1e-12  # a deviation under this share of the mean is rounding
    near_length: float = 0.05  # a series within this share of `length` is not interpolated


def typical_units(cases: Cases) -> Units:
    """Take medians over the cases, so that a wild one does not flatten the others."""
    size = np.fmax.reduce(np.abs(cases.values), axis=1, initial=np.finfo(float).tiny)
    means, deviations = _moments(Cases(cases.values / size[:, None], cases.bounds))
    centre = _median(means, ~np.isnan(means), otherwise=0.0)
    apart = np.abs(means - centre[:, None])
    between_cases = _median(apart, apart > 0, otherwise=1.0)
    spread = _median(deviations, deviations > Units.flat * np.abs(means), otherwise=between_cases)
    return Units(centre=centre * size, spread=spread * size, length=int(np.median(cases.lengths)))


class Views:
    """The views of a batch, in float32, each made when first asked for."""

    def __init__(self, cases: Cases, units: Units) -> None:
        with np.errstate(over="ignore"):
            values = (cases.values - units.centre[:, None]) / units.spread[:, None]
        values[np.isnan(values)] = 0.0
        self._cases = Cases(values.clip(-units.farthest, units.farthest, out=values), cases.bounds)
        self._made: dict[tuple[bool, bool], Cases] = {}
        self._units, self.length = units, units.length

    def __len__(self) -> int:
        return len(self._cases)

    def get(self, standardised: bool, stretched: bool) -> Cases:
        """The series in the typical units or each in its own, at the typical length or its own."""
        stretched = stretched and bool((self._cases.lengths != self.length).any())
        if (standardised, stretched) not in self._made:
            cases = _standardised(self._cases, self._units.flat) if standardised else self._cases
            cases = _stretched(cases, self.length, self._units.near_length) if stretched else cases
            values = np.ascontiguousarray(cases.values, dtype=np.float32)
            self._made[standardised, stretched] = Cases(values, cases.bounds)
        return self._made[standardised, stretched]


def _moments(cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each channel (a row) of each case."""
    starts, lengths = cases.bounds[:-1], cases.lengths
    means = np.add.reduceat(cases.values, starts, axis=1) / lengths
    squares = (cases.values - means.repeat(lengths, axis=1)) ** 2
    return means, np.sqrt(np.add.reduceat(squares, starts, axis=1) / lengths)


def _median(rows: np.ndarray, counted: np.ndarray, otherwise: float | np.ndarray) -> np.ndarray:
    """The upper median of each row's counted entries."""
    counts = counted.sum(axis=1)
    ordered = np.sort(np.where(counted, rows, np.inf), axis=1)
    return np.where(counts > 0, ordered[np.arange(len(rows)), counts // 2], otherwise)


def _standardised(cases: Cases, flat: float) -> Cases:
    means, deviations = _moments(cases)
    deviations[deviations <= flat * np.abs(means)] = np.inf
    centred = cases.values - means.repeat(cases.lengths, axis=1)
    return Cases(centred / deviations.repeat(cases.lengths, axis=1), cases.bounds)


def _stretched(cases: Cases, length: int, near: float) -> Cases:
    last = cases.lengths[:, None] - 1
    places = last * np.linspace(0, 1, length)
    # Interpolation smooths noise away, which a series that lacks a few points should keep.
    places = np.where(np.abs(last + 1 - length) <= near * length, places.round(), places)
    before = places.astype(np.int64)
    after = np.minimum(before + 1, last)
    share = (places - before).ravel()
    left, right = (
        cases.values[:, (cases.bounds[:-1, None] + at).ravel()] for at in (before, after)
    )
    return Cases.of_lengths(left + share * (right - left), np.full(len(cases), length))
