"""Quantiles over dyadic intervals of a series, its differences and its spectrum.

After QUANT (Dempster, Schmidt and Webb 2024).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np

from widemargin import _core
from widemargin.series.views import Views

_DEPTH = 6  # the shortest intervals are 1/32 of the series
_POINTS_PER_QUANTILE = 4
_MOST_PER_LEVEL = 64  # quantiles over the intervals of one size that tile a channel
_MOST_FEATURES = 2048  # beyond these, as with many channels, intervals are chosen at random


def _differences(values: np.ndarray, lag: int) -> np.ndarray:
    lag = max(1, min(lag, values.shape[-1] // 4))
    return values[..., lag:] - values[..., :-lag] if values.shape[-1] > 1 else values


SIGNALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "values": lambda values: values,
    "slopes": lambda values: _differences(values, 5),
    "bends": lambda values: _differences(_differences(values, 1), 1),
    "spectrum": lambda values: np.abs(np.fft.rfft(values.astype(np.float64))).astype(np.float32),
}


class Quantiles(TypedDict):
    kind: Literal["quantiles"]
    signal: str
    intervals: np.ndarray  # (intervals, 4): channel, start, stop, number of quantiles


@dataclass(frozen=True)
class QuantileRecipe:
    signal: str

    def draw(self, views: Views, random: np.random.Generator) -> Quantiles:
        n_channels = views.get(standardised=False, stretched=True).n_channels
        spans = _dyadic_intervals(SIGNALS[self.signal](np.zeros(views.length)).size)
        channel, span = np.divmod(random.permutation(n_channels * len(spans)), len(spans))
        intervals = np.column_stack([channel, spans[span]]).astype(np.int32)
        intervals = intervals[np.cumsum(intervals[:, 3]) <= _MOST_FEATURES]
        return Quantiles(kind="quantiles", signal=self.signal, intervals=intervals)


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


def quantile_features(quantiles: Quantiles, views: Views, threads: int) -> np.ndarray:
    cases = views.get(standardised=False, stretched=True)
    values = SIGNALS[quantiles["signal"]](cases.values.reshape(cases.n_channels, len(cases), -1))
    features = np.empty((len(cases), quantiles["intervals"][:, 3].sum()), np.float32)
    _core.interval_quantiles(values, quantiles["intervals"], features, threads)
    return features
