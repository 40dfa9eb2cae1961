"""The parts of a row that `explain` weighs: columns, bands of a spectrum, stretches of a series."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from widemargin.preparation.kept import taken
from widemargin.preparation.sources import Sources
from widemargin.preparation.spectra import bands_among, positions_of
from widemargin.series.spectra import is_spectrum

_CORRELATED = 0.8  # Spearman's coefficient, between every two columns of a set
_MOST_CORRELATED_FEATURES = 20  # in one column
_ROWS_LOOKED_AT, _ROWS_REGRESSED = 1000, 300
_BANDS, _FEWEST_IN_A_SPECTRUM = 30, 40
_STRETCHES, _STRETCHES_IN_ALL = 20, 60
_RAMP = 0.25  # of a stretch's length


class Piece(NamedTuple):
    """`swap(X, donors)` is X with this part of each row taken from its donor."""

    name: str
    swap: Callable[[Any, Any], Any]
    place: dict[str, Any]


def of_columns(name: str, sources: Sources, columns: Any, **place: Any) -> Piece:
    return Piece(name, partial(_with_features, sources.features_of(columns)), place)


def correlated_sets(X: Any, sources: Sources, columns: np.ndarray) -> list[np.ndarray]:
    """These rising columns in sets that could stand in for one another. Most sets are of one."""
    narrow = np.bincount(sources.owners)[columns] <= _MOST_CORRELATED_FEATURES
    if narrow.sum() < 2:
        return [*columns[:, None]]
    features = sources.features_of(columns[narrow])
    rows = taken(X[:: max(1, X.shape[0] // _ROWS_LOOKED_AT)], features)
    ranks = rankdata(rows.toarray() if sparse.issparse(rows) else rows, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.nan_to_num(np.abs(np.corrcoef(ranks.T)))
    among = Sources([], features, sources.owners[np.isin(sources.features, features)])
    distances = (1 - among.greatest(among.greatest(alike).T)).clip(0)
    tree = linkage(squareform(distances, checks=False), "complete")
    labels = fcluster(tree, 1 - _CORRELATED, "distance")
    return [*(columns[narrow][labels == k] for k in np.unique(labels)), *columns[~narrow, None]]


def bands(X: Any, sources: Sources, ridge: float | None = None) -> list[Piece] | None:
    """A spectrum's neighbouring columns together, since each nearly repeats the next.

    Any other columns follow, one by one. None without a spectrum: names like x1, x2 are not enough.
    With a `ridge`, a band gives up only what the rest of the spectrum does not predict of it.
    """
    names, spectrum = sources.names, bands_among(sources.names) or []
    if len(spectrum) < _FEWEST_IN_A_SPECTRUM or sparse.issparse(X):
        return None
    is_band, positions = pd.Index(names).isin(spectrum), np.asarray(positions_of(spectrum))
    columns = np.flatnonzero(is_band)
    if not is_spectrum(taken(X, sources.features_of(columns)), positions):
        return None
    found, cut = [], np.array_split(np.arange(len(spectrum)), _BANDS)
    for at, band in enumerate(cut):
        name = " to ".join(dict.fromkeys([spectrum[band[0]], spectrum[band[-1]]]))
        start, end = positions[band].min(), positions[band].max()
        part = of_columns(name, sources, columns[band], start=start, end=end)
        if ridge:  # its neighbours hold the flanks of its own peaks, and would predict them
            far = np.delete(columns, np.concatenate(cut[max(0, at - 1) : at + 2]))
            own, others = sources.features_of(columns[band]), sources.features_of(far)
            known = X[:: len(X) // _ROWS_REGRESSED + 1]
            part = part._replace(swap=partial(_with_residual, known, own, others, ridge))
        found.append(part)
    return found + [of_columns(names[at], sources, at) for at in np.flatnonzero(~is_band)]


def stretches(
    channels: list[int], length: int | None, positions: np.ndarray | None = None
) -> Iterator[Piece]:
    """Each channel's stretches; and where there are several channels, each as a whole.

    Without one `length` for all series, a stretch is a percentage of each. `positions` name points.
    """
    points = length or 100
    count = min(_BANDS if positions is not None else _STRETCHES, max(1, points // 4))
    count = min(count, max(2, _STRETCHES_IN_ALL // len(channels)))
    spans = [*pairwise(np.linspace(0, points, count + 1).astype(int).tolist())]
    if len(channels) > 1 and len(spans) > 1:
        spans.insert(0, (0, points))
    for at, channel in enumerate(channels):
        for first, stop in spans:
            start, end = (first + 1, stop) if length else (first, stop)
            name = f"points {start} to {end}" if length else f"{start}% to {end}%"
            if positions is not None:
                start, end = np.sort(positions[[first, stop - 1]])
                name = f"{start:g} to {end:g}"
            if len(channels) > 1:
                name = (
                    f"channel {channel}, {name}" if stop - first < points else f"channel {channel}"
                )
            swap = partial(_with_stretch, len(channels), at, first / points, stop / points)
            yield Piece(name, swap, {"channel": channel, "start": start, "end": end})


def _with_features(features: np.ndarray, X: Any, donors: Any) -> Any:
    if not sparse.issparse(X):
        swapped = X.copy()
        swapped[:, features] = donors[:, features]
        return swapped
    own, given = X.copy(), donors.copy()
    own.data[np.isin(own.indices, features)] = 0
    given.data[~np.isin(given.indices, features)] = 0
    return own + given


def _with_residual(
    known: np.ndarray, own: np.ndarray, others: np.ndarray, ridge: float, X: Any, donors: Any
) -> np.ndarray:
    """Conditional permutation, by a regression of the `own` features on the `others`."""
    scaler = StandardScaler().fit(known[:, others])
    line = Ridge(ridge * len(known) * len(others)).fit(
        scaler.transform(known[:, others]), known[:, own]
    )
    change, swapped = donors - X, X.copy()
    slopes = line.coef_.reshape(len(own), -1) / scaler.scale_
    swapped[:, own] += change[:, own] - change[:, others] @ slopes.T
    return swapped


def _with_stretch(channels: int, at: int, start: float, stop: float, X: Any, donors: Any) -> Any:
    """The donor's stretch fades in and out, since a step would itself be news to the model."""
    ramp, swapped = _RAMP * (stop - start), []
    for case, donor in zip(X, donors, strict=True):
        series, given = case.reshape(channels, -1).copy(), donor.reshape(channels, -1)[at]
        if (known := np.flatnonzero(~np.isnan(given))).size:
            times = (np.arange(series.shape[1]) + 0.5) / series.shape[1]
            share = np.interp(times, [start - ramp, start, stop, stop + ramp], [0, 1, 1, 0])
            other = np.interp(times, (known + 0.5) / len(given), given[known])
            series[at] += share * (other - series[at])
        swapped.append(series.reshape(case.shape))
    return swapped if isinstance(X, list) else np.array(swapped)
