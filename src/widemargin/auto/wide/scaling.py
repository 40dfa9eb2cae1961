"""Each column on a common scale. Nothing here sees the labels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata

from widemargin.engine.occurrence import columns_in_use
from widemargin.engine.storage import narrowed

# Up to so many columns, a table is narrow: it is kept dense.
NARROW = 100
# A wider one is kept sparse if less than this share of it is filled, in whichever form it came.
SPARSE = 0.15
KNOTS = 16
# asinh of a z-score lies within this, so the columns' curves can stand side by side as one.
REACH = 64.0
BLOCK_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class Scaling:
    """z-scores of the columns that vary; and if there are knots, a rising curve of each z-score.

    Sparse columns are moved so that zero stays zero, which changes no distance.
    """

    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    knots: np.ndarray
    levels: np.ndarray
    sparse: bool

    def __post_init__(self) -> None:
        same = self.columns.shape == self.centre.shape == self.spread.shape
        if not (same and self.knots.shape == self.levels.shape and self.columns.ndim == 1):
            raise ValueError("the scaling's arrays do not match")

    @classmethod
    def learn(cls, X: Any) -> tuple[Self, Self]:
        """The plain scaling and the softened one.

        A softened column is the mean of asinh(z-score) and the standardised rank, so that outliers
        and skew do not swamp the distances. In both, a column of two values becomes an indicator.
        """
        used = columns_in_use(X) if sp.issparse(X) else np.arange(X.shape[1])
        X = sp.csc_array(narrowed(X, used)) if sp.issparse(X) else X
        step, parts = BLOCK_VALUES // X.shape[0] + 1, []
        for first in range(0, max(len(used), 1), step):
            block = X[:, first : min(first + step, len(used))]
            block = np.sort(block.toarray() if sp.issparse(block) else block, axis=0)
            varies = block[-1] - block[0] > 1e-14 * np.abs(block[0])
            block = block[:, varies]
            parts.append((used[first : first + step][varies], (block != 0).sum(0), *_curves(block)))
        columns, filled, centre, spread, knots, levels = map(
            np.concatenate, zip(*parts, strict=True)
        )
        sparse = bool(len(columns) > NARROW and filled.mean() < SPARSE * X.shape[0])
        knots, distinct = np.unique(knots + offsets_of(np.arange(len(columns)))[:, None], True)
        soft = cls(columns, centre, spread, knots, levels.ravel()[distinct], sparse)
        if sparse:  # z-scores would make rare words loud, so those keep their own proportions
            rare = filled < X.shape[0] / 2
            spread = np.where(rare, np.median(spread[rare]), spread)
        return cls(columns, centre, spread, np.empty(0), np.empty(0), sparse), soft

    @property
    def key(self) -> int:
        """Equal for the equal scalings of one model, which are the plain and the softened."""
        return len(self.knots)

    def apply(self, X: Any) -> Any:
        places = np.arange(len(self.columns))
        if not (self.sparse or sp.issparse(X)):
            return self.curve(X.take(self.columns, axis=1), places)
        X = narrowed(sp.csr_array(X), self.columns)[:, :-1]
        if not self.sparse:
            return self.curve(X.toarray(), places)
        X.data = self.curve(X.data, X.indices) - self.curve(0.0, places)[X.indices]
        return X

    def curve(self, values: Any, places: np.ndarray) -> np.ndarray:
        z = np.ascontiguousarray((values - self.centre[places]) / self.spread[places])
        if not len(self.knots):
            return z
        z = np.arcsinh(z).clip(1 - REACH, REACH - 1) + offsets_of(places)
        return np.ascontiguousarray(np.interp(z.T, self.knots, self.levels).T)


def offsets_of(places: np.ndarray) -> np.ndarray:
    return 4 * REACH * places


def _curves(block: np.ndarray) -> tuple[np.ndarray, ...]:
    """The centre, spread, knots and levels of sorted columns."""
    low, span = block[0], block[-1] - block[0]
    unit = (block - low) / span
    two_valued = ((unit == 0) | (unit == 1)).all(axis=0)
    centre = np.where(two_valued, low, low + span * unit.mean(axis=0))
    spread = span * np.where(two_valued, 1, unit.std(axis=0))
    squashed, ranks = np.arcsinh((block - centre) / spread), rankdata(block, axis=0)
    # Knots are spread over ranks and over distinct values, so that both sides of a tie have one.
    along = ranks / len(block) + (steps := _running_changes(block)) / steps[-1]
    along = (along - along[0]) / (along[-1] - along[0])
    rows = np.array([(along < share).sum(axis=0) for share in np.linspace(0, 1, KNOTS)])
    ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    knots, ranks = (np.take_along_axis(a, rows, axis=0) for a in (squashed, ranks))
    ends = np.full((1, block.shape[1]), REACH)
    knots, ranks = np.vstack([-ends, knots, ends]), np.vstack([ranks[:1], ranks, ranks[-1:]])
    levels = np.where(two_valued, knots / np.arcsinh(1), (knots + ranks) / 2)
    return centre, spread, knots.T, levels.T


def _running_changes(block: np.ndarray) -> np.ndarray:
    return np.cumsum(np.diff(block, axis=0, prepend=block[:1]) > 0, axis=0)
