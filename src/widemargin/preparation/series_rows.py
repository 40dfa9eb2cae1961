"""Series: picking a channel, and laying a series out as one flat row."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from widemargin.preparation.tally import Tally
from widemargin.text import counted


@dataclass(frozen=True)
class Channel:
    """One channel of each series, counted from 1."""

    number: int

    def apply(self, X: Any, tally: Tally) -> Any:
        cases = _cases(X) if is_nested(X) else []
        available = min(map(len, cases), default=1)
        if not 1 <= self.number <= available:
            raise ValueError(f"there is no channel {self.number}: the data has {available}")
        if not cases:
            return X
        chosen = [case[self.number - 1] for case in cases]
        return chosen if isinstance(X, list) else np.array(chosen)


@dataclass(frozen=True)
class SeriesRows:
    """Series with the training data's number of `channels`; `length` is its median length."""

    channels: int
    length: int

    @classmethod
    def learn(cls, X: Any) -> Self:
        cases = _cases(X)
        return cls(len(cases[0]), int(np.median([case.shape[1] for case in cases])))

    def apply(self, X: Any, tally: Tally) -> Any:
        """Series of another length come as a list: in an array they would be taken for a slip."""
        cases = self._checked(X)
        return X if isinstance(X, np.ndarray) and X.shape[-1] == self.length else cases

    def _checked(self, X: Any) -> list[np.ndarray]:
        cases = _cases(X)
        for number, case in enumerate(cases, 1):
            if len(case) != self.channels:
                raise ValueError(
                    f"series {number} has {counted(len(case), 'channel')}, and those of training "
                    f"had {self.channels}"
                )
        lengths = [case.shape[1] for case in cases]
        if cases and (2 * max(lengths) < self.length or min(lengths) > 2 * self.length):
            warnings.warn(
                f"the series are far from the usual length in training, {self.length} points",
                stacklevel=1,
            )
        return cases


@dataclass(frozen=True)
class Flattening(SeriesRows):
    """The channels end to end, each stretched to `length` points if it has another number."""

    def apply(self, X: Any, tally: Tally) -> np.ndarray:
        return np.array([np.concatenate([*map(self._stretched, c)]) for c in self._checked(X)])

    def _stretched(self, values: np.ndarray) -> np.ndarray:
        if len(values) == self.length:
            return values
        known = np.flatnonzero(~np.isnan(values))
        if not known.size:
            return np.full(self.length, np.nan)
        return np.interp(np.linspace(0, len(values) - 1, self.length), known, values[known])


def is_nested(X: Any) -> bool:
    """Whether X is more than a table: it has channels, or is a list of series."""
    return isinstance(X, list) or np.ndim(X) == 3


def _cases(X: Any) -> list[np.ndarray]:
    rows = X.toarray() if sparse.issparse(X) else X if isinstance(X, list) else np.asarray(X)
    return [np.atleast_2d(np.asarray(case, dtype=np.float64)) for case in rows]
