"""A search's surfaces as the table that GridSearchCV gives."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from widemargin.tuning.grid import Cell
from widemargin.tuning.surface import TIE, Surface, highest


def tabulate(stages: Sequence[Sequence[Surface]], name_kernels: bool) -> tuple[dict[str, Any], int]:
    """`cv_results_`, with each cell's score on the largest sample that it met, and `best_index_`.

    Kernels follow one another, each in GridSearchCV's order. Of those that tie, the first wins.
    """
    last = stages[-1]
    latest = {
        (k, cell): (result.by_split, *moments, result.support, surface.rows)
        for stage in stages
        for k, surface in enumerate(stage)
        for (cell, result), moments in zip(
            surface.results.items(), surface.moments().values(), strict=True
        )
    }

    def place(key: tuple[int, Cell]) -> tuple[int, ...]:
        k, cell = key
        return k, *(axis.listed[i] for axis, i in zip(last[k].grid.axes, cell, strict=True))

    def parameters(k: int, cell: Cell) -> dict[str, Any]:
        grid = last[k].grid
        return grid.parameters_at(cell) | ({"kernel": grid.kernel.name} if name_kernels else {})

    keys = sorted(latest, key=place)
    params = [parameters(*key) for key in keys]
    scores, means, stds, supports, rows = map(np.array, zip(*map(latest.get, keys), strict=True))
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
    return table, keys.index(highest(winners, (latest[key][1] for key in winners))[0])


def warn_of_gaps(
    surfaces: Sequence[Surface], table: dict[str, Any], best: int, asked: bool
) -> None:
    """Tell of cells and splits without a score. Cells that nobody `asked` for may lose quietly."""
    given_up, defined = np.isnan(table["mean_n_support"]), surfaces[0].defined
    refusal = next((surface.refusal for surface in surfaces if surface.refusal), None)
    if given_up.any() and (asked or given_up[best]):
        warnings.warn(
            f"{given_up.sum()} of the {len(given_up)} cells, such as "
            f"{table['params'][given_up.argmax()]}, have no solution or are too badly "
            "conditioned to finish, and score NaN. Scale the data, or lower C.",
            ConvergenceWarning,
            stacklevel=3,
        )
    if given_up[best]:
        return
    unscored = (np.isnan(table["mean_test_score"]) & ~given_up).sum()
    if not defined.any():
        message = (
            "The score is undefined on every split, so the parameters are not tuned. There are too "
            "few rows, or too few of one class, for this scoring."
        )
    elif unscored:
        message = f"{unscored} cells lack a score on a split where others have one, and score NaN."
    elif not defined.all():
        message = (
            f"{(~defined).sum()} of the {len(defined)} splits have no score, and are left out."
        )
    else:
        return
    warnings.warn(message + (f" The scorer said: {refusal}" if refusal else ""), stacklevel=3)


def _ranks(means: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One more than the cells that beat each. A cell that met a larger sample beats the rest."""
    means = np.where(np.isnan(means), -np.inf, means)
    ranks = np.empty(len(means), dtype=np.int32)
    for size in np.unique(rows):
        own = means[rows == size]
        tied = np.sort(own).searchsorted(own * (1 + TIE * np.sign(own)), "right")
        ranks[rows == size] = 1 + np.count_nonzero(rows >= size) - tied
    return ranks
