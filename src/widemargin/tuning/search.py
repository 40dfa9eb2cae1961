"""The search: score the first cells, widen round the best, and on large data grow the sample."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from widemargin import progress
from widemargin.engine.folds import sampling_order
from widemargin.engine.matrices import entries_in_a_row, rows_that_fit
from widemargin.engine.rows import Mapper, RemoteRows, map_here
from widemargin.tuning.clock import Clock
from widemargin.tuning.grid import Cell, Grid
from widemargin.tuning.objective import Objective
from widemargin.tuning.surface import Surface

# How often the grid may be widened on the first rows, and on each larger sample.
MOST_WIDENINGS, MOST_LATER_WIDENINGS = 12, 2
LEAST_SAMPLE = 100
# From one sample to the next, a fit's work grows fourfold.
GROWTH, LINEAR_GROWTH = 2, 4
# Samples too large to store may take about this many multiplications in all.
MOST_WORK = 5e11
# A linear fit's visits to a support vector take about as long as this many kernel values.
LINEAR_VISITS = 1000


class SubsampleWarning(UserWarning):
    """The parameters were chosen on a part of the rows."""


def search(
    objective: Objective,
    grids_for: Callable[[Objective], list[Grid]],
    rng: np.random.RandomState,
    clock: Clock,
) -> list[list[Surface]]:
    """For each sample, from the smallest, a surface for each kernel that there was time for."""
    X = objective.samples.X
    apply: Mapper = partial(map_here, Objective.score)
    if isinstance(X, RemoteRows):
        objective, apply = _brought_here(objective, X, rng), X.mapper(Objective.score)
    grids, order = grids_for(objective), _order(objective, rng)
    sizes = _sample_sizes(len(order), objective, grids)
    stages: list[list[Surface]] = []
    for k, size in enumerate(sizes):
        spent = sum(_work_done(surface, objective) for stage in stages for surface in stage)
        if stages and spent + sum(_work_ahead(s, objective, size) for s in stages[-1]) > MOST_WORK:
            break
        whole = size == len(objective.samples.weights)
        sample = objective if whole else objective.on_rows(np.sort(order[:size]))
        defined = np.zeros(len(sample.splits) // sample.pooled, dtype=bool)
        surfaces = [Surface(grid, size, defined) for grid in grids]
        for j, surface in enumerate(surfaces):
            grid = surface.grid
            cells = grid.around(stages[-1][j].best()) if stages else grid.first_cells()
            # Nobody knows how many samples there will be, so each gets half of what is left.
            begin, share = 1 - 0.5**k, (1 if k == len(sizes) - 1 else 0.5) * 0.5**k / len(grids)
            with progress.part(begin + j * share, begin + (j + 1) * share):
                widenings = MOST_LATER_WIDENINGS if stages else MOST_WIDENINGS
                _explore(surface, cells, widenings, sample, apply, clock)
        if not stages:
            stages.append([surface for surface in surfaces if surface.results])
        elif all(old.best() in new.results for old, new in zip(stages[-1], surfaces, strict=True)):
            stages.append(surfaces)  # else time ran out before the best so far could compete
        if clock.is_up:
            break
    if (searched := stages[-1][0].rows) < len(order):
        _warn(
            f"The search used subsamples of up to {searched:,} of the {len(order):,} rows, whose "
            f"kernel matrix does not fit in cache_size={objective.estimator.cache_size:g} MB."
        )
    return stages


def _brought_here(objective: Objective, X: RemoteRows, rng: np.random.RandomState) -> Objective:
    if X.shape[0] <= X.max_searched:
        return objective.on_rows(np.arange(X.shape[0]))
    rows = np.sort(_order(objective, rng)[: X.max_searched])
    _warn(f"The search sees {len(rows):,} of the {X.shape[0]:,} rows, because of max_rows.", 5)
    return objective.on_rows(rows)


def _order(objective: Objective, rng: np.random.RandomState) -> np.ndarray:
    usable = np.flatnonzero(objective.samples.weights)
    return usable[sampling_order(objective.samples.codes[usable], rng)]


def _warn(cause: str, stacklevel: int = 4) -> None:
    warnings.warn(f"{cause} The model is fitted on them all.", SubsampleWarning, stacklevel)


def _explore(
    surface: Surface,
    cells: Iterable[Cell],
    widenings: int,
    objective: Objective,
    apply: Mapper,
    clock: Clock,
) -> None:
    """Score the cells, and then the best one's neighbours until it has no more."""
    done = 0.0
    for _ in range(widenings + 1):
        work = surface.paths(cells)
        if clock.is_up or not work or _work_done(surface, objective) > MOST_WORK / 2:
            break
        begin, done = done, done + (1 - done) * (0.3 if done else 0.7)
        clock.start()
        with progress.part(begin, done):
            for k, scores in enumerate(apply(objective, [path for _, path in work])):
                surface.record(work[k][0], scores)
                progress.report("Searching", (k + 1) / len(work))
                clock.lap(work[k][1], objective)
                if clock.is_up:
                    return
        cells = surface.grid.around(surface.best())


def _sample_sizes(rows: int, objective: Objective, grids: list[Grid]) -> list[int]:
    """Only a linear search goes on to all the rows: a kernel's last sample would cost too much."""
    most = _most_rows(objective)
    if rows <= most:
        return [rows]
    first = int(most) // GROWTH
    if all(grid.kernel.name == "linear" for grid in grids):
        sizes = [rows]
        while sizes[-1] > most:
            sizes.append(max(sizes[-1] // LINEAR_GROWTH, first))
        return sizes[::-1]
    sizes = [first]
    while sizes[-1] * GROWTH < rows:
        sizes.append(sizes[-1] * GROWTH)
    return sizes


def _work_done(surface: Surface, objective: Objective) -> float:
    effort = sum(result.effort for result in surface.results.values())
    return effort * _price(objective, surface.grid, surface.rows)


def _work_ahead(surface: Surface, objective: Objective, rows: int) -> float:
    """What the cells round the best would take on this many rows, going by the last sample."""
    near = (surface.results.get(cell) for cell in surface.grid.around(surface.best()))
    effort = sum(result.effort for result in near if result) * (rows / surface.rows) ** 2
    return effort * _price(objective, surface.grid, rows)


def _price(objective: Objective, grid: Grid, rows: int) -> float:
    """The multiplications in a kernel value. Rows that may be searched in full are not charged.

    Effort counts a value for each support vector and row, which a linear fit does not make.
    """
    if rows <= _most_rows(objective):
        return 0
    share = min(1, LINEAR_VISITS / rows) if grid.kernel.name == "linear" else 1
    return share * (20 + entries_in_a_row(objective.samples.X))


def _most_rows(objective: Objective) -> float:
    if objective.estimator.kernel == "precomputed":
        return np.inf
    return max(rows_that_fit(objective.estimator.cache_size), GROWTH * LEAST_SAMPLE)
