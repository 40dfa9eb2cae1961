"""The road from samples to a model: training sets, dual problems, solutions, coefficients."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.engine import probability, solver
from widemargin.engine import sparse as sp
from widemargin.engine.dual import NOT_FINITE, OUTCOME, Problems, Solutions, Status
from widemargin.engine.expansion import linear_weights
from widemargin.engine.folds import FOLDS, assign_folds
from widemargin.engine.formulations import Formulation, TrainingSets, functions_of, own_values
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import OneVsOne, Scheme
from widemargin.engine.rows import RemoteRows, take_rows
from widemargin.engine.samples import Samples
from widemargin.engine.storage import distant_centre, moved

# Many functions are solved, and many rows predicted, in batches of about this many values.
BATCH_VALUES = 2**22

Solve = Callable[[Problems], Solutions]


class Recipe(NamedTuple):
    """How samples become dual problems."""

    formulate: Formulation
    scheme: Scheme
    class_weight: np.ndarray

    def costs(self, samples: Samples) -> np.ndarray:
        return samples.weights * self.class_weight[samples.codes]


class Fit(NamedTuple):
    """The arrays of a model. The last three have an entry for each function."""

    support: np.ndarray
    vectors: Any
    n_support: np.ndarray
    dual_coef: np.ndarray
    intercept: np.ndarray
    outcomes: np.ndarray
    sigmoids: np.ndarray  # rows of A and B, if they were asked for

    def require_finite(self) -> None:
        if not (np.isfinite(self.dual_coef).all() and np.isfinite(self.intercept).all()):
            raise ValueError(NOT_FINITE)


def fit(
    samples: Samples,
    recipe: Recipe,
    kernel: Kernel,
    settings: solver.Settings,
    earlier: sp.csr_array | None = None,
    calibration: np.random.RandomState | None = None,
    solve: Solve | None = None,
) -> Fit:
    """Solve many functions at a time, so that they share kernel rows.

    `earlier` has coefficients to start from, by function and row. `calibration` shuffles the folds
    for probabilities. A class without weight loses to every other. `solve` takes the place of the
    core's solver, for a precomputed kernel that has no matrix.
    """
    X, codes, scheme, costs = samples.X, samples.codes, recipe.scheme, recipe.costs(samples)
    # Where the coefficients sum to zero, moving X changes only a linear model's intercept.
    origin = distant_centre(X) if kernel.name == "linear" and samples.y is not None else None
    classes = codes if isinstance(scheme, OneVsOne) else None
    solve = solve or _solver(X, origin, kernel, settings, classes)
    folds = assign_folds(codes, samples.groups, FOLDS, calibration) if calibration else None

    totals = samples.totals(costs)
    intercept = np.where(scheme.sides(totals)[0] > 0, 1.0, scheme.lost)
    outcomes, sigmoids = np.zeros(len(scheme), OUTCOME), np.full((len(scheme), 2), (-50.0, 0.0))
    learnable, terms = scheme.learnable(totals), []
    at_once = max(1, BATCH_VALUES * scheme.classes // (len(codes) * scheme.members.shape[1]))
    for first in range(0, len(learnable), at_once):
        batch = learnable[first : first + at_once]
        sets = scheme.training_sets(samples, costs, batch)
        function = sets.runs.repeat(batch)
        if earlier is not None:
            sets = sets._replace(guess=earlier[function, sets.rows])
        with progress.part(first / len(learnable), (first + len(batch)) / len(learnable)):
            coef, intercept[batch], outcomes[batch], values = _learn(sets, recipe, solve, folds)
        if values is not None:
            weights = samples.weights[sets.rows]
            sigmoids[batch] = probability.fit_sigmoids(sets.runs, values, sets.y, weights)
        used = coef.nonzero()[0]
        terms.append((function[used], sets.rows[used], coef[used]))

    function, rows, coef = map(np.concatenate, zip(*terms, strict=True))
    support, dual_coef = scheme.pack(function, rows, coef, codes)
    n_support = np.bincount(codes[support], minlength=scheme.classes).astype(np.int32)
    precomputed = kernel.name == "precomputed"
    vectors = np.empty((0, 0)) if precomputed else take_rows(X, support, settings.threads)
    if origin is not None:
        w = linear_weights(scheme.unpack(dual_coef, n_support), vectors)
        intercept -= sp.csr_array(w).multiply(origin).sum(axis=1)
    return Fit(support, vectors, n_support, dual_coef, intercept, outcomes, sigmoids)


def _solver(
    X: Any, origin: Any, kernel: Kernel, settings: solver.Settings, classes: np.ndarray | None
) -> Solve:
    if isinstance(X, RemoteRows):
        rows = X if origin is None else X.moved(origin)
        return partial(rows.solve, kernel, settings, classes=classes)
    return partial(solver.solve, moved(X, origin), kernel, settings, classes=classes)


def _learn(
    sets: TrainingSets, recipe: Recipe, solve: Solve, folds: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """The sets' coefficients, intercepts and outcomes; and given folds, their held-out values."""
    folded = None if folds is None else probability.with_folds(sets, folds)
    problems = recipe.formulate(folded.sets if folded else sets)
    solutions = solve(problems)
    coef, intercept = functions_of(problems, solutions)
    outcomes = solutions.outcomes[: len(sets.runs)]
    if problems.is_nu_classification:
        first, second = outcomes["thresholds"].T
        no_margin = (first >= second) & (outcomes["status"] == Status.CONVERGED)
        outcomes["status"][no_margin] = Status.IMPRECISE
    values = folded.held_out_values(own_values(problems, solutions)) if folded else None
    return coef[: len(sets.rows)], intercept[: len(outcomes)], outcomes, values
