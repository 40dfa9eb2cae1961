"""A search's surfaces as the table that GridSearchCV gives."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from widemargin.tuning.grid import Cell, has_gamma
from widemargin.tuning.surface import TIE, Surface, highest


def tabulate(
    stages: Sequence[Sequence[Surface]], names: Collection[str]
) -> tuple[dict[str, Any], int]:
    """`cv_results_`, with each cell's score on the largest sample that it met, and `best_index_`.

    Kernels follow one another, each in GridSearchCV's order. Of those that tie, the first wins.
    """
    last = stages[-1]
    latest = {
        (k, cell): result
        for stage in stages
        for k, surface in enumerate(stage)
        for cell, result in surface.results.items()
    }

    def place(key: tuple[int, Cell]) -> tuple[int, ...]:
        k, cell = key
        return k, *(axis.listed[i] for axis, i in zip(last[k].grid.axes, cell, strict=True))

    def parameters(k: int, cell: Cell) -> dict[str, Any]:
        grid = last[k].grid
        values = grid.values_at(cell) | {"kernel": grid.kernel.name}
        unused = () if has_gamma(grid.kernel) else ("gamma",)
        return {
            name: value for name, value in values.items() if name in names and name not in unused
        }

    keys = sorted(latest, key=place)
    params = [parameters(*key) for key in keys]
    scores, means, stds, supports, _, rows = map(np.array, zip(*map(latest.get, keys), strict=True))
    table: dict[str, Any] = {"params": params}
    for name in sorted({name for cell in params for name in cell}):
        column = [cell.get(name, np.nan) for cell in params]
        table[f"param_{name}"] = np.ma.array(column, mask=[name not in cell for cell in params])
    table |= {f"split{k}_test_score": column for k, column in enumerate(scores.T.copy())}
    table |= {
        "mean_test_score": means,
        "std_test_score": stds,
        "rank_test_score": _ranks(means, rows),
        "mean_n_support": supports,
        "n_samples": rows,
    }
    winners = [(k, surface.best()) for k, surface in enumerate(last)]
    return table, keys.index(highest(winners, (latest[key].mean for key in winners))[0])


def _ranks(means: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One more than the cells that beat each. A cell that met a larger sample beats the rest."""
    means = np.where(np.isnan(means), -np.inf, means)
    ranks = np.empty(len(means), dtype=np.int32)
    for size in np.unique(rows):
        own = means[rows == size]
        tied = np.sort(own).searchsorted(own * (1 + TIE * np.sign(own)), "right")
        ranks[rows == size] = 1 + np.count_nonzero(rows >= size) - tied
    return ranks
