"""The scores of one kernel's cells on one set of rows, and the choice among them."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from widemargin.tuning.grid import Cell, Grid
from widemargin.tuning.objective import Path, PathScores

# PathScores that agree to this many parts differ only in how they were summed.
TIE = 1e-12

T = TypeVar("T")


class CellResult(NamedTuple):
    by_split: np.ndarray
    judged: np.ndarray
    support: float  # NaN if the cell was given up
    effort: float


class Surface:
    """`defined` marks the splits, or repeats, on which any cell of any kernel has a score.

    The others count for no cell, as when AUC meets one class. A cell that lacks a score where
    another has one scores NaN, so that none gains by missing a hard split.
    """

    def __init__(self, grid: Grid, rows: int, defined: np.ndarray) -> None:
        self.grid, self.rows, self.defined = grid, rows, defined
        self.results: dict[Cell, CellResult] = {}
        self.refusal: ValueError | None = None

    def paths(self, cells: Iterable[Cell]) -> list[tuple[list[Cell], Path]]:
        """Those of the cells that have no score yet, as paths along C.

        The middle gamma comes first, since it is the best guess if time runs out.
        """
        grid, found = self.grid, []
        wanted = sorted(set(cells) - set(self.results), key=lambda cell: cell[::-1])
        for (epsilon, gamma), group in groupby(wanted, key=lambda cell: cell[1:]):
            members = list(group)
            kernel = grid.kernel._replace(gamma=grid.gamma.values[gamma])
            Cs = tuple(grid.C.values[cell[0]] for cell in members)
            found.append((members, Path(kernel, grid.epsilon.values[epsilon], Cs)))
        gammas = sorted({cell[2] for cell in wanted})
        return sorted(found, key=lambda item: abs(item[0][0][2] - gammas[len(gammas) // 2]))

    def record(self, cells: list[Cell], scores: PathScores) -> None:
        self.defined |= ~np.isnan(scores.judged).all(axis=1)
        if scores.refusal and not self.defined.any():
            raise scores.refusal
        self.refusal = self.refusal or scores.refusal
        costs = scores.support.mean(axis=0), scores.effort.sum(axis=0)
        self.results.update(
            zip(cells, map(CellResult, scores[0].T, scores[1].T, *costs), strict=True)
        )

    def moments(self) -> dict[Cell, tuple[float, float]]:
        """Each cell's mean score, and the standard deviation of the same scores."""
        judged = np.array([result.judged for result in self.results.values()])
        judged = judged[:, self.defined] if self.defined.any() else judged
        with np.errstate(invalid="ignore"):
            moments = zip(judged.mean(axis=1), judged.std(axis=1), strict=True)
        return dict(zip(self.results, moments, strict=True))

    def best(self) -> Cell:
        """The cell with the highest score.

        Of several, it is the one whose neighbours score best, since a plateau's middle is the
        safest against chance. After that it is the smoothest model: least C, then least gamma.
        """
        means = {cell: mean for cell, (mean, _) in self.moments().items()}

        def neighbourhood(cell: Cell) -> float:
            near = (means.get(other, np.nan) for other in self.grid.around(cell))
            known = [mean for mean in near if not np.isnan(mean)]
            return sum(known) / len(known) if known else np.nan

        cells = highest(list(means), means.values())
        cells = highest(cells, (means.keys() >= set(self.grid.around(cell)) for cell in cells))
        cells = highest(cells, map(neighbourhood, cells))
        return min(cells, key=lambda cell: (cell[0], cell[2], -cell[1]))


def highest(items: list[T], scores: Iterable[float]) -> list[T]:
    """The items that tie for the highest score. NaN is the lowest."""
    values = np.fromiter(scores, float)
    values[np.isnan(values)] = -np.inf
    tied = np.isclose(values, values.max(), rtol=TIE, atol=0)
    return [item for item, ties in zip(items, tied, strict=True) if ties]
