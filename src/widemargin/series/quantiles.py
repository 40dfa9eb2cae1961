"""Quantiles over dyadic intervals of a series, its differences and its spectrum.

After QUANT (Dempster, Schmidt and Webb 2024).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widemargin import _core
from widemargin.series.views import Views

_DEPTH = 6  # the shortest intervals are 1/32 of the series
_POINTS_PER_QUANTILE = 4
_MOST_PER_LEVEL = 64  # quantiles over the intervals of one size that tile a channel
_MOST_FEATURES = 2048  # beyond these, as with many channels, intervals are chosen at random


@dataclass(frozen=True, eq=False)
class Quantiles:
    lags: list[int]  # for each in turn, x[t] becomes x[t + lag] - x[t]
    spectrum: bool  # then take the magnitudes of the Fourier transform
    intervals: np.ndarray  # (intervals, 4): channel, start, stop, number of quantiles

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.intervals[:, 3].sum())

    def split(self, count: int) -> Iterator[Self]:
        """Up to so many transforms, whose features side by side are this one's."""
        for intervals in np.array_split(self.intervals, min(count, len(self.intervals))):
            yield replace(self, intervals=intervals)

    def features(self, views: Views, threads: int) -> np.ndarray:
        cases = views.get(standardised=False, stretched=True)
        values = cases.values.reshape(cases.n_channels, len(cases), -1)
        for lag in self.lags:
            values = values[..., lag:] - values[..., :-lag]
        if self.spectrum:
            values = np.abs(np.fft.rfft(values.astype(np.float64))).astype(np.float32)
        features = np.empty((len(cases), self.width), np.float32)
        _core.interval_quantiles(values, self.intervals, features, threads)
        return features


@dataclass(frozen=True)
class QuantileRecipe:
    lags: tuple[int, ...] = ()  # on a short series they shrink, to a quarter of its length
    spectrum: bool = False

    def draw(self, views: Views, random: np.random.Generator) -> Quantiles:
        n_channels = views.get(standardised=False, stretched=True).n_channels
        lags = [max(1, min(lag, views.length // 4)) for lag in self.lags[: views.length - 1]]
        length = views.length - sum(lags)
        spans = _dyadic_intervals(length // 2 + 1 if self.spectrum else length)
        channel, span = np.divmod(random.permutation(n_channels * len(spans)), len(spans))
        intervals = np.column_stack([channel, spans[span]]).astype(np.int32)
        intervals = intervals[np.cumsum(intervals[:, 3]) <= _MOST_FEATURES]
        return Quantiles(lags, self.spectrum, intervals)


def _dyadic_intervals(length: int) -> np.ndarray:
    """Rows of start, stop and count: the whole, its halves and so on, and those shifted by half."""
    rows = []
    for level in range(min(_DEPTH, length.bit_length())):
        pieces = 2**level
        edges = np.arange(2 * pieces + 1) * length // (2 * pieces)
        start, stop = edges[:-2], edges[2:]
        count = np.minimum(
            1 + (stop - start - 1) // _POINTS_PER_QUANTILE, _MOST_PER_LEVEL // pieces
        )
        rows.append(np.column_stack([start, stop, count]))
    return np.concatenate(rows)
