"""A table's columns as the kernel sees them: places along curves, and flags."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.auto.tall import codes
from widemargin.auto.tall.codes import FEW_LEVELS, MOST_FUNCTIONS, Levels, Means
from widemargin.engine.folds import assign_folds
from widemargin.engine.samples import Samples
from widemargin.engine.sparse import dense

# A curve has so many pieces over the bulk of its column, and one as long as that at each end.
PIECES, TAIL = 16, 0.004
# Of more than a few levels, one has a flag if it has this share of the rows.
COMMON = 0.01
PARTS = 10  # for the means of the training rows


@dataclass(frozen=True, eq=False)
class Columns:
    """`apply` gives a place among its `knots` for each of `numbers` and `means`, and then `flags`.

    `parts` has an entry for each training row, which is -1 if the means were not learnt from it.
    """

    numbers: np.ndarray
    flags: np.ndarray
    levels: list[Levels]
    means: list[Means]
    functions: np.ndarray  # those whose targets the means are of
    parts: np.ndarray
    knots: np.ndarray

    def __post_init__(self) -> None:
        if not (np.isfinite(self.knots).all() and np.all(np.diff(self.knots) >= 0)):
            raise ValueError("the knots are not finite and in order")

    @property
    def key(self) -> int:
        """Equal for the equal columns of one model, which differ only in the rows that taught."""
        return int(np.sum(self.parts >= 0)) if self.means else 0

    def apply(self, X: Any) -> np.ndarray:
        found = [levels.of(X) for levels in self.levels]
        means = [m.of(codes.keys_of(m.sources, found, self.levels)) for m in self.means]
        return self._placed(X, means)

    def taught(
        self, X: Any, targets: np.ndarray, weights: np.ndarray, parts: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """With means learnt from the rows that have a part; and those rows, as it learns them."""
        rows = np.flatnonzero(parts >= 0)
        X = X if len(rows) == len(parts) else X[rows]
        means, values = self._means(X, targets[rows], weights[rows], parts[rows])
        return replace(self, means=means, parts=parts), self._placed(X, values)

    def sources(self) -> list[np.ndarray]:
        """For each column of `apply`, the columns of X that it comes from."""
        of_means = [np.concatenate([self.levels[k].columns for k in m.sources]) for m in self.means]
        each = 1 + len(self.functions)
        of_means = [columns for columns in of_means for _ in range(each)]
        return [*self.numbers[:, None], *of_means, *self.flags[:, None]]

    def _means(
        self, X: Any, targets: np.ndarray, weights: np.ndarray, parts: np.ndarray
    ) -> tuple[list[Means], list[np.ndarray]]:
        found = [levels.of(X) for levels in self.levels]
        contrasts = codes.contrasts_of(targets, weights, self.functions)
        learnt = [
            Means.learn(m.sources, codes.keys_of(m.sources, found, self.levels), contrasts, parts)
            for m in self.means
        ]
        return [means for means, _ in learnt], [values for _, values in learnt]

    def _placed(self, X: Any, means: list[np.ndarray]) -> np.ndarray:
        placed = np.concatenate([dense(X[:, self.numbers]), *means, dense(X[:, self.flags])], 1)
        steps = np.arange(float(self.knots.shape[1]))
        for k, knots in enumerate(self.knots):
            placed[:, k] = np.interp(placed[:, k], knots, steps)
        return placed


class Start(NamedTuple):
    """Each piece's rise in curves of two kinds, and which category each flag belongs to."""

    softened: np.ndarray
    straight: np.ndarray
    owners: np.ndarray


def learn_columns(
    samples: Samples, targets: np.ndarray, parts: np.ndarray
) -> tuple[Columns, Start]:
    """The columns, which have yet to be `taught`; and where a descent starts."""
    X, count = samples.X, len(parts)
    indicators, runs = codes.indicator_runs(X)
    low, high, sums = (np.ravel(dense(f(axis=0))) for f in (X.min, X.max, X.sum))
    varies = high - low > 1e-14 * np.abs(low)
    numbers = np.setdiff1d(np.flatnonzero(varies), indicators)
    if not varies.any():  # one flat curve leaves a model of the mean
        numbers = np.zeros(1, dtype=np.intp)

    owners, has_flag = np.arange(X.shape[1]), np.zeros(X.shape[1], dtype=bool)
    has_flag[indicators] = varies[indicators]
    for run in runs:
        owners[run] = run[0]
        if len(run) >= FEW_LEVELS:
            has_flag[run] = sums[run] >= COMMON * count
        elif has_flag[run].sum() == 2:  # the one says all that the other does
            has_flag[run[0]] = False
    flags = np.flatnonzero(has_flag)

    functions = np.sort(np.argsort(-targets.var(axis=0), kind="stable")[:MOST_FUNCTIONS])
    units = np.arange(count) if samples.groups is None else np.unique(samples.groups, True)[1]
    levels, sources = codes.telling_levels(X, runs, numbers, targets[:, functions], units)
    blank = [Means(each, np.empty(0), np.empty((1, 0))) for each in sources]
    columns = Columns(numbers, flags, levels, blank, functions, parts, np.empty((0, 0)))
    _, means = columns._means(X, targets, samples.weights, parts)
    values = np.sort(np.hstack([dense(X[:, numbers]), *means]).T, axis=1)
    curves = np.array([_curve(column) for column in values]).reshape(-1, 3, PIECES + 3)
    owners = np.unique(owners[flags], return_inverse=True)[1]
    start = Start(np.diff(curves[:, 1]), np.diff(curves[:, 2]), owners)
    return replace(columns, knots=curves[:, 0].copy()), start


def parts_of(samples: Samples, rng: np.random.RandomState) -> np.ndarray:
    """As `Columns.parts`. Rows of one group are in one part."""
    parts = assign_folds(samples.codes, samples.groups, PARTS, rng).astype(np.int8)
    return np.where(samples.weights > 0, parts, np.int8(-1))


def _curve(values: np.ndarray) -> np.ndarray:
    """The knots of sorted values, of which the last may repeat, and two heights at each.

    The straight one is the z-score. The softened one is the mean of its asinh and the standardised
    rank, so that outliers and skew do not swamp the distances. Two values are 1 apart, like a flag.
    """
    span = values[-1] - values[0]
    rounding = 1e-14 * np.abs(values[[len(values) // 20, -1 - len(values) // 20]]).max()
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > rounding)
    distinct, counts = values[firsts], np.diff(firsts, append=len(values))
    if len(distinct) <= 2:
        knots = distinct
        softened = straight = np.arange(len(distinct), dtype=float)
    else:
        ranks = np.cumsum(counts) - counts / 2
        ranks = (ranks - len(values) / 2) / np.repeat(ranks, counts).std()
        # Knots are spread over ranks and over distinct values, so both sides of a tie have one.
        along = (ranks - ranks[0]) / np.ptp(ranks) + np.linspace(0, 1, len(ranks))
        shares = np.linspace(0, 1, PIECES + 1).clip(TAIL, 1 - TAIL)
        at = np.unique(np.interp(2 * shares, along, np.arange(len(along))).round().astype(int))
        knots, ranks = distinct[at], ranks[at]
        ends = 2 * knots[[0, -1]] - knots[[-1, 0]]
        knots = np.concatenate([ends[:1], knots, ends[1:]])
        unit = (values - distinct[0]) / span  # whose squares cannot overflow
        straight = ((knots - distinct[0]) / span - unit.mean()) / unit.std()
        softened = (np.arcsinh(straight) + np.pad(ranks, 1, mode="edge")) / 2
    return np.pad([knots, softened, straight], [(0, 0), (0, PIECES + 3 - len(knots))], mode="edge")
