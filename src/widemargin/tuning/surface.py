"""The scores of one kernel's cells on one set of rows, and the choice among them."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from widemargin.tuning.grid import Cell, Grid
from widemargin.tuning.trial import Line, Scores

# Scores that agree to this many parts differ only in how they were summed.
TIE = 1e-12

T = TypeVar("T")


class Result(NamedTuple):
    scores: np.ndarray  # on each split
    mean: float  # NaN if the cell was given up, or no split could be scored
    std: float
    support: float  # NaN if the cell was given up
    effort: float
    rows: int


class Surface:
    def __init__(self, grid: Grid, rows: int) -> None:
        self.grid, self.rows = grid, rows
        self.results: dict[Cell, Result] = {}

    def lines(self, cells: Iterable[Cell]) -> list[tuple[list[Cell], Line]]:
        """Those of the cells that have no score yet, as lines along C."""
        grid, found = self.grid, []
        wanted = sorted(set(cells) - set(self.results), key=lambda cell: cell[::-1])
        for (epsilon, gamma), group in groupby(wanted, key=lambda cell: cell[1:]):
            members = list(group)
            kernel = grid.kernel._replace(gamma=grid.gamma.values[gamma])
            Cs = tuple(grid.C.values[cell[0]] for cell in members)
            found.append((members, Line(kernel, grid.epsilon.values[epsilon], Cs)))
        return found

    def record(self, cells: list[Cell], scores: Scores) -> None:
        # A split on which the scorer is undefined, as AUC is with one class, counts for no cell.
        counted = ~np.isnan(scores.score[0])
        supports = scores.support.mean(axis=1)
        means = stds = np.full(len(cells), np.nan)
        if counted.any():
            with np.errstate(invalid="ignore"):
                means = np.where(np.isnan(supports), np.nan, scores.score[:, counted].mean(axis=1))
                stds = np.where(np.isnan(means), np.nan, scores.score[:, counted].std(axis=1))
        columns = zip(scores.score, means, stds, supports, scores.effort.sum(axis=1), strict=True)
        for cell, column in zip(cells, columns, strict=True):
            self.results[cell] = Result._make((*column, self.rows))

    def best(self) -> Cell:
        """The cell with the highest score.

        Of several, it is the one whose neighbours score best, since a plateau's middle is the
        safest against chance. After that it is the smoothest model: least C, then least gamma.
        """
        cells = highest(list(self.results), [result.mean for result in self.results.values()])
        cells = highest(cells, [self._is_surrounded(cell) for cell in cells])
        cells = highest(cells, [self._neighbourhood(cell) for cell in cells])
        return min(cells, key=lambda cell: (cell[0], cell[2], -cell[1]))

    def _is_surrounded(self, cell: Cell) -> bool:
        return all(other in self.results for other in self.grid.around(cell))

    def _neighbourhood(self, cell: Cell) -> float:
        near = [self.results[c].mean for c in self.grid.around(cell) if c in self.results]
        known = [mean for mean in near if not np.isnan(mean)]
        return sum(known) / len(known) if known else np.nan


def highest(items: list[T], scores: Iterable[float]) -> list[T]:
    """The items that tie for the highest score. NaN is the lowest."""
    values = np.fromiter(scores, float)
    values[np.isnan(values)] = -np.inf
    tied = np.isclose(values, values.max(), rtol=TIE, atol=0)
    return [item for item, ties in zip(items, tied, strict=True) if ties]
