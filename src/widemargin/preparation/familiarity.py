"""Whether a row is like some training row, from a small sketch of them that the model keeps."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from widemargin.engine.occurrence import by_entry
from widemargin.series.cases import as_cases

# These two are part of the model format.
_WIDTH, _STRETCHES = 64, 8
_MOST_POINTS = 1000
# A row is unfamiliar from this many times the distance at which nearly every training row has
# neighbours. They are several, because a row's nearest may be replicates of itself.
_MARGIN, _NEARLY_EVERY, _NEIGHBOURS = 2.0, 0.99, 20
_LEAST_SPREAD = 0.05  # of a series' feature, as a share of its channel's size
_FIRST_LOOK, _BATCH = 32, 4096


@dataclass(frozen=True, eq=False)
class Familiar:
    """Balls of one `radius` round `points`, which are sketches of some of the training `rows`.

    Features that have no common scale, such as those `of_series`, are divided by `spreads`.
    For each column that the model needs, `reliance` is the share of the variance of its values that
    depends on the column, `usually_odd` is the share of cells that are empty or new, and a number
    is far nearer to 0 than usual if its size is under `small`.
    """

    points: np.ndarray
    radius: float
    rows: int
    spreads: np.ndarray | None = None
    of_series: bool = False
    reliance: np.ndarray | None = None
    usually_odd: np.ndarray | None = None
    small: np.ndarray | None = None

    def __post_init__(self) -> None:
        if not (self.points.ndim == 2 and 0 < len(self.points) <= self.rows and self.radius >= 0):
            raise ValueError("the sketch of the training rows is not valid")

    @classmethod
    def learn(cls, X: Any, groups: np.ndarray | None, is_series: bool, rescale: bool) -> Self:
        """From prepared rows. `rescale` is for a model that does not care about their units."""
        spreads = None
        if is_series:
            features = _series_features(X)
            sizes = np.hypot(features[:, :, 0].mean(axis=0), features[:, :, :-2].std(axis=(0, 2)))
            spreads = np.maximum(features.std(axis=0), _LEAST_SPREAD * sizes[:, None]).ravel()
            spreads[spreads == 0] = np.inf
            X = features.reshape(len(features), -1) / spreads
        elif rescale and not sparse.issparse(X):
            spreads = np.where(np.isin(X, [0, 1]).all(axis=0), 1, X.std(axis=0))
            spreads[(np.ptp(X, axis=0) == 0) | (spreads == 0)] = np.inf
            X = X / spreads
        sketches = _sketch(X)
        _, distinct = np.unique(_keys(sketches), return_index=True)
        order = np.random.default_rng(0).permutation(distinct)
        chosen, units = order[:_MOST_POINTS], np.arange(len(sketches)) if groups is None else groups
        distances = cdist(sketches[chosen], sketches[chosen])
        if np.ptp(units[chosen]):
            distances[units[chosen, None] == units[chosen]] = np.inf
        near = np.sort(distances, axis=1)[:, : np.clip(len(chosen) // 5, 2, _NEIGHBOURS)]
        reach = np.where(np.isfinite(near), near, 0).max(axis=1)
        deviation = np.sqrt(sketches[chosen].var(axis=0, dtype=float).sum())
        radius = float(max(_MARGIN * np.quantile(reach, _NEARLY_EVERY), deviation))
        left_out = order[_far(sketches[order], sketches[chosen], radius)][:_MOST_POINTS]
        return cls(sketches[np.append(chosen, left_out)], radius, len(distinct), spreads, is_series)

    def lacks(self, X: Any) -> np.ndarray:
        """Whether each prepared row is far from every training row."""
        return _far(self._sketch(X), self.points, self.radius)

    def share_seen(self, X: Any) -> float:
        """About what share of these prepared rows are the training rows themselves."""
        keys = np.unique(_keys(self._sketch(X)))
        found = np.isin(keys, _keys(self.points)).mean()
        return min(1.0, float(found) * self.rows / len(self.points))

    def _sketch(self, X: Any) -> np.ndarray:
        if self.of_series:
            X = (features := _series_features(X)).reshape(len(features), -1)
        return _sketch(X if self.spreads is None else X / self.spreads)


def _sketch(X: Any) -> np.ndarray:
    """Narrow rows at about the same distances: each feature joins one place, with a random sign."""
    if X.shape[1] <= _WIDTH:
        narrow = X.toarray() if sparse.issparse(X) else X
    elif sparse.issparse(X):
        places, signs = _places_and_signs(by_entry(X, _hashed))
        narrow = sparse.csr_matrix((X.data * signs, places, X.indptr), (X.shape[0], _WIDTH))
        narrow = narrow.toarray()
    else:
        places, signs = _places_and_signs(_hashed(np.arange(X.shape[1])))
        narrow = np.array([np.bincount(places, row * signs, _WIDTH) for row in X])
        narrow = narrow.reshape(-1, _WIDTH)
    most = np.finfo(np.float32).max
    return np.clip(narrow, -most, most).astype(np.float32) + np.float32(0)  # which turns -0 into 0


def _hashed(features: np.ndarray) -> np.ndarray:
    """By the mixing steps of SplitMix64, so that nothing needs saving for each feature."""
    bits = features.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return ((bits >> np.uint64(32)) % np.uint64(2 * _WIDTH)).astype(np.int16)


def _places_and_signs(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return hashes >> 1, 1 - 2 * (hashes & 1)


def _series_features(X: Any) -> np.ndarray:
    """By case and channel: the mean of each stretch, the deviation, and the size of the steps."""
    cases = as_cases(X)
    features = np.empty((len(cases), cases.n_channels, _STRETCHES + 2))
    for at, length in enumerate(cases.lengths):
        values = np.nan_to_num(cases[at])
        starts = np.arange(_STRETCHES) * length // _STRETCHES
        means = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=length).clip(1)
        steps = np.abs(np.diff(values, axis=1)).sum(axis=1) / length
        features[at] = np.column_stack([means, values.std(axis=1), steps])
    return features


def _keys(sketches: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(sketches)
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()


def _far(sketches: np.ndarray, points: np.ndarray, radius: float) -> np.ndarray:
    """Most rows are near one of the first few points, and need not meet the others."""
    far = np.ones(len(sketches), dtype=bool)
    for some in points[:_FIRST_LOOK], points[_FIRST_LOOK:]:
        rows = np.flatnonzero(far)
        for batch in np.split(rows, range(_BATCH, len(rows), _BATCH)):
            far[batch] = cdist(sketches[batch], some).min(axis=1, initial=np.inf) > radius
    return far
