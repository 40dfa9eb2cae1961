"""Random dilated filters: convolutions, competing convolutions and shapelets.

After ROCKET, MiniRocket and MultiRocket (Dempster, Tan et al. 2020-22), Hydra (Dempster et al.
2023) and the random dilated shapelet transform (Guillaume et al. 2022). Filters come in banks that
read the same windows; cpp/series/filters.hpp defines their responses and what is pooled from them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from widemargin import _core
from widemargin.series.cases import Cases
from widemargin.series.views import Views

Kind = Literal["convolution", "competing", "shapelet", "shape"]

_FEATURES_PER_FILTER = {"convolution": 6, "competing": 2, "shapelet": 4, "shape": 4}
_MOST_CHANNELS = 8  # that one bank reads
_ENOUGH_WINDOWS = 512  # a bank with a wide dilation skips windows beyond about this many
_FLOOR = 0.1  # of a channel's size: a flatter window is not blown up when standardised
_PROBES = 12  # a shapelet's threshold is its best response to so many random windows


@dataclass(frozen=True, eq=False)
class Filters:
    kind: Kind
    standardised: bool
    stretched: bool
    group_size: int  # of the filters that compete with each other; 1 for the other kinds
    layout: np.ndarray  # (banks, 5): width in channels, dilation, stride, lag, padded
    channels: np.ndarray  # (sum of widths,)
    floors: np.ndarray  # (sum of widths,)
    weights: np.ndarray  # (sum of widths, taps, filters)
    thresholds: np.ndarray  # (banks, filters)

    @property
    def width(self) -> int:
        """The number of features."""
        return self.thresholds.size * _FEATURES_PER_FILTER[self.kind]

    def split(self, count: int) -> Iterator[Self]:
        """Up to so many transforms, whose features side by side are this one's."""
        bank_of_row = np.arange(len(self.layout)).repeat(self.layout[:, 0])
        for banks in np.array_split(np.arange(len(self.layout)), min(count, len(self.layout))):
            rows = np.isin(bank_of_row, banks)
            yield replace(
                self,
                layout=self.layout[banks],
                channels=self.channels[rows],
                floors=self.floors[rows],
                weights=self.weights[rows],
                thresholds=self.thresholds[banks],
            )

    def features(self, views: Views, threads: int) -> np.ndarray:
        cases = views.get(self.standardised, self.stretched)
        features = np.empty((len(cases), self.width), np.float32)
        banks = self.layout, self.channels, self.floors, self.weights, self.thresholds
        _core.apply_filters(
            cases.values, cases.bounds, self.kind, self.group_size, *banks, features, threads
        )
        return features


@dataclass(frozen=True)
class FilterRecipe:
    kind: Kind
    banks: int
    taps: int
    slopes: bool = False  # read the series' changes, not its values
    standardised: bool = False
    stretched: bool = False

    def draw(self, views: Views, random: np.random.Generator) -> Filters:
        cases = views.get(self.standardised, self.stretched)
        taps = min(self.taps, max(views.length, 3))
        layout = self._layout(taps, views.length, cases.n_channels, random)
        widths = layout[:, 0]
        channels = _deal_channels(widths, cases.n_channels, random)
        filters, group_size = (128, 8) if self.kind == "competing" else (32, 1)
        distance = self.kind in ("shapelet", "shape")

        count = filters + _PROBES if distance else filters
        windows = random_windows(cases, layout, channels, taps, count, random)
        floors = _FLOOR**2 * np.mean(windows**2, axis=(1, 2)) + np.float32(1e-20)
        if self.kind == "shape":
            windows -= windows.mean(axis=1, keepdims=True)
            windows /= np.sqrt(np.mean(windows**2, axis=1, keepdims=True) + floors[:, None, None])

        starts = np.cumsum(widths) - widths
        if distance:
            weights, probes = windows[:, :, :filters], windows[:, :, filters:]
            responses = np.einsum("ctp,ctf->cpf", probes, weights)
            responses -= np.sum(probes**2, axis=1)[:, :, None] / 2
            thresholds = np.add.reduceat(responses, starts).max(axis=1)
        else:
            weights = random.standard_normal(windows.shape, dtype=np.float32)
            weights -= weights.mean(axis=1, keepdims=True)
            weights /= np.abs(weights).sum(axis=1, keepdims=True)
            # The response to a random window is a random quantile of all the responses.
            thresholds = np.add.reduceat(np.sum(weights * windows, axis=1), starts)
        arrays = layout, channels, floors, np.ascontiguousarray(weights), thresholds
        return Filters(self.kind, self.standardised, self.stretched, group_size, *arrays)

    def _layout(
        self, taps: int, length: int, n_channels: int, random: np.random.Generator
    ) -> np.ndarray:
        """Spread the dilations evenly, on a log scale, up to a window as long as the series."""
        order = np.arange(self.banks)
        widest = max((length - 1) / (taps - 1), 1.0)
        dilation = (widest ** ((order + random.random(self.banks)) / self.banks)).astype(int)
        width = (min(n_channels, _MOST_CHANNELS) + 1) ** random.random(self.banks)
        stride = np.clip(length // _ENOUGH_WINDOWS, 1, (dilation + 1) // 2)
        lag = np.maximum(dilation // 2, 1) * self.slopes
        padded = (order % 3 != 1) | (self.kind == "competing")
        return np.column_stack([width, dilation, stride, lag, padded]).astype(np.int32)


def _deal_channels(widths: np.ndarray, n_channels: int, random: np.random.Generator) -> np.ndarray:
    """Give each bank its number of different channels."""
    shuffled = random.random((len(widths), n_channels)).argsort(axis=1)
    return shuffled[np.arange(n_channels) < widths[:, None]].astype(np.int32)


def random_windows(
    cases: Cases,
    layout: np.ndarray,
    channels: np.ndarray,
    taps: int,
    count: int,
    random: np.random.Generator,
) -> np.ndarray:
    """`count` windows for each bank, from random cases, as (sum of widths, taps, count)."""
    width, dilation, _, lag, padded = layout.T.astype(np.int64)[:, :, None, None]
    case = random.integers(len(cases), size=(len(layout), 1, count))
    length, span = cases.lengths[case] - lag, (taps - 1) * dilation
    padded = (padded == 1) | (length <= span)
    start = random.integers(np.where(padded, np.maximum(length, 1), length - span))
    place = start - padded * (span // 2) + np.arange(taps)[:, None] * dilation
    inside = (place >= 0) & (place < length)

    bank = np.arange(len(layout)).repeat(width.ravel())
    index = (cases.bounds[case] + place)[bank]
    index += channels[:, None, None] * np.int64(cases.values.shape[1])
    windows = cases.values.take(index, mode="clip")
    if lag.any():
        windows = cases.values.take(index + lag[bank], mode="clip") - windows * (lag[bank] > 0)
    return windows * inside[bank]
