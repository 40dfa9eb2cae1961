"""The search: score the first cells, widen round the best, and on large data grow the sample."""

import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from widemargin import progress
from widemargin.engine.folds import sampling_order
from widemargin.tuning.grid import Cell, Grid
from widemargin.tuning.matrices import rows_that_fit
from widemargin.tuning.surface import Surface
from widemargin.tuning.trial import Line, Scores, Trial

# Gives `trial.score(line)` for each line, in order, from wherever it likes.
Spread = Callable[[Trial, Sequence[Line]], Iterable[Scores]]

# How often the grid may be widened on the first rows, and on each larger sample.
MOST_WIDENINGS, MOST_LATER_WIDENINGS = 12, 2
LEAST_SAMPLE = 100
GROWTH = 2
# Samples too large to store may take about this many multiplications in all.
MOST_WORK = 5e11


class SubsampleWarning(UserWarning):
    """The parameters were chosen on a part of the rows."""


def search(
    trial: Trial, grids: Sequence[Grid], spread: Spread, rng: np.random.RandomState
) -> list[list[Surface]]:
    """For each sample, from the smallest, a surface for each kernel."""
    usable = np.flatnonzero(trial.weights)
    sizes = _sample_sizes(len(usable), trial)
    strata = np.zeros(len(usable), int) if trial.classes is None else trial.y[usable]
    order = usable[sampling_order(strata, rng)]
    stages: list[list[Surface]] = []
    for k, size in enumerate(sizes):
        spent = sum(_work_done(surface, trial) for stage in stages for surface in stage)
        if stages and spent + sum(_work_ahead(s, trial, size) for s in stages[-1]) > MOST_WORK:
            break
        sample = trial if size == len(trial.y) else trial.on_rows(np.sort(order[:size]))
        surfaces = [Surface(grid, size) for grid in grids]
        for j, surface in enumerate(surfaces):
            grid = surface.grid
            cells = grid.around(stages[-1][j].best()) if stages else grid.first_cells()
            # Nobody knows how many samples there will be, so each gets half of what is left.
            begin, share = 1 - 0.5**k, (1 if k == len(sizes) - 1 else 0.5) * 0.5**k / len(grids)
            with progress.part(begin + j * share, begin + (j + 1) * share):
                widenings = MOST_LATER_WIDENINGS if stages else MOST_WIDENINGS
                _explore(surface, cells, widenings, sample, spread)
        stages.append(surfaces)
    if (searched := stages[-1][0].rows) < len(usable):
        warnings.warn(
            f"The search used subsamples of up to {searched:,} of the {len(usable):,} rows, whose "
            f"kernel matrix does not fit in cache_size={trial.estimator.cache_size:g} MB. The "
            "model is fitted on them all.",
            SubsampleWarning,
            stacklevel=4,
        )
    return stages


def in_this_process(trial: Trial, lines: Sequence[Line]) -> Iterable[Scores]:
    for k, line in enumerate(lines):
        with progress.part(k / len(lines), (k + 1) / len(lines)):
            scores = trial.score(line)
        yield scores


def _explore(
    surface: Surface, cells: Iterable[Cell], widenings: int, trial: Trial, spread: Spread
) -> None:
    """Score the cells, and then the best one's neighbours until it has no more."""
    done = 0.0
    for _ in range(widenings + 1):
        work = surface.lines(cells)
        if not work or _work_done(surface, trial) > MOST_WORK / 2:
            break
        begin, done = done, done + (1 - done) * (0.3 if done else 0.7)
        with progress.part(begin, done):
            for k, scores in enumerate(spread(trial, [line for _, line in work])):
                surface.record(work[k][0], scores)
                progress.report("Searching", (k + 1) / len(work))
        cells = surface.grid.around(surface.best())


def _sample_sizes(rows: int, trial: Trial) -> list[int]:
    if rows <= _most_rows(trial):
        return [rows]
    sizes = [int(_most_rows(trial)) // GROWTH]
    while sizes[-1] * GROWTH < rows:
        sizes.append(sizes[-1] * GROWTH)
    return sizes


def _work_done(surface: Surface, trial: Trial) -> float:
    return sum(result.effort for result in surface.results.values()) * _price(trial, surface.rows)


def _work_ahead(surface: Surface, trial: Trial, rows: int) -> float:
    """What the cells round the best would take on this many rows, going by the last sample."""
    near = (surface.results.get(cell) for cell in surface.grid.around(surface.best()))
    effort = sum(result.effort for result in near if result) * (rows / surface.rows) ** 2
    return effort * _price(trial, rows)


def _price(trial: Trial, rows: int) -> float:
    """The multiplications in a kernel value. Rows that may be searched in full are not charged."""
    return 20 + trial.features if rows > _most_rows(trial) else 0


def _most_rows(trial: Trial) -> float:
    if trial.estimator.kernel == "precomputed":
        return np.inf
    return max(rows_that_fit(trial.estimator.cache_size), GROWTH * LEAST_SAMPLE)
