"""A batch of series, and how users' arrays, frames and lists become one."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array


@dataclass(frozen=True)
class Cases:
    """Series laid end to end: case i is `values[:, bounds[i]:bounds[i + 1]]`, a row a channel."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of_lengths(cls, values: np.ndarray, lengths: Any) -> Self:
        return cls(values, np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64))

    @classmethod
    def joining(cls, series: Sequence[np.ndarray]) -> Self:
        return cls.of_lengths(np.concatenate(series, axis=1), [one.shape[1] for one in series])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, case: int) -> np.ndarray:
        return self.values[:, self.bounds[case] : self.bounds[case + 1]]

    def take(self, cases: Any) -> Self:
        return self.joining([self[case] for case in cases])

    def between(self, start: int, stop: int) -> Self:
        bounds = self.bounds[start : stop + 1]
        return type(self)(self.values[:, bounds[0] : bounds[-1]], bounds - bounds[0])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def n_channels(self) -> int:
        return len(self.values)


def is_list_of_series(X: Any) -> bool:
    """Whether X holds its series one by one, so that their lengths may differ."""
    if isinstance(X, list | tuple) or (getattr(X, "ndim", None) == 1 and X.dtype == object):
        return len(X) > 0 and hasattr(next(iter(X)), "__len__")
    return False


def as_cases(X: Any) -> Cases:
    """Check X, strip the NaN that pads a series' end, and bridge the other gaps.

    Only a channel without any value stays NaN.
    """
    cases = _from_list(X) if is_list_of_series(X) else _from_array(X)
    if not np.isnan(cases.values).any():
        return cases
    return Cases.joining([_without_gaps(cases[case], case) for case in range(len(cases))])


def distinct(cases: Cases, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the distinct cases that have weight, and their summed weights.

    They are sorted by y and then by content, so random draws do not depend on the order of the
    rows, and a weight of two is exactly a repeated row.
    """
    repeats: dict[tuple[Any, ...], list[int]] = {}
    for row in np.flatnonzero(weights).tolist():
        opening = np.fmax(cases[row][0, :8], -np.inf).tolist()  # NaN would not sort
        digest = blake2b(cases[row].tobytes()).digest()
        repeats.setdefault((y[row], tuple(opening), digest), []).append(row)
    groups = [repeats[key] for key in sorted(repeats)]
    firsts, sums = [rows[0] for rows in groups], [weights[rows].sum() for rows in groups]
    return np.array(firsts), np.array(sums)


def _from_array(X: Any) -> Cases:
    array = check_array(
        X, dtype=np.float64, ensure_all_finite="allow-nan", allow_nd=True, input_name="X"
    )
    if np.ma.is_masked(X):
        array = np.where(X.mask, np.nan, array)
    if array.ndim > 3 or array.size == 0:
        raise ValueError(
            f"X must be (cases, length) or (cases, channels, length), but has shape {array.shape}"
        )
    array = array.reshape(len(array), -1, array.shape[-1])
    n_cases, n_channels, length = array.shape
    return Cases.of_lengths(array.swapaxes(0, 1).reshape(n_channels, -1), np.full(n_cases, length))


def _from_list(X: Any) -> Cases:
    series: list[np.ndarray] = []
    for case, given in enumerate(X):
        try:
            if np.iscomplexobj(given):
                raise ValueError("its values are complex")
            one = np.atleast_2d(np.ma.filled(np.ma.asarray(given, dtype=np.float64), np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(f"X[{case}] is not an array of real numbers: {error}") from None
        if one.ndim > 2 or one.size == 0:
            raise ValueError(
                f"X[{case}] must be (length,) or (channels, length), not {np.shape(given)}"
            )
        if series and len(one) != len(series[0]):
            raise ValueError(
                f"X[{case}] has {len(one)} channels but X[0] has {len(series[0])}; "
                "a series is (channels, length)"
            )
        if np.isinf(one).any():
            raise ValueError(f"X[{case}] contains infinity")
        series.append(one)
    return Cases.joining(series)


def _without_gaps(series: np.ndarray, case: int) -> np.ndarray:
    known = ~np.isnan(series)
    if not known.any():
        raise ValueError(f"series {case + 1} (X[{case}]) has no values: all are missing")
    length = np.flatnonzero(known.any(axis=0))[-1] + 1
    series, known = series[:, :length].copy(), known[:, :length]
    for channel in np.flatnonzero(known.any(axis=1) & ~known.all(axis=1)):
        places = np.flatnonzero(known[channel])
        series[channel] = np.interp(np.arange(length), places, series[channel, places])
    return series
