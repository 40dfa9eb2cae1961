"""Solves a dual problem that the core cannot take whole, as its rows are elsewhere or too many.

It is the core's outer loop, one level up. Each round improves some variables, and then one kernel
product passes the change on to every residual. It ends when the KKT gap of the whole problem is
within tolerance, so the answer is exact.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.engine import sparse as sp
from widemargin.engine.dual import OUTCOME, Problems, Solutions, Status
from widemargin.engine.expansion import Expansion
from widemargin.engine.formulations import spread
from widemargin.engine.kernels import Kernel
from widemargin.engine.rows import RemoteRows
from widemargin.engine.runs import Runs
from widemargin.engine.solver import Settings, solve
from widemargin.engine.variables import Variables

logger = logging.getLogger("widemargin.distributed")

ROUNDING = 1e-15  # of a kernel value
HARMLESS = 0.02  # the share of tol that a residual's error may take

# These affect only the speed. A working set is solved to a share of the whole gap, which is smaller
# if all the other variables are clear of the thresholds by a share of it.
SET_GOAL, LAST_SET_GOAL, CLEAR = 0.1, 1e-4, 0.25
# Moving every variable may cost a residual this share of the usual distance from a threshold.
ROUGHNESS = 0.02
FLOAT32_ROUNDING = 1e-5  # a guess at the core's bound on a kernel value of 1, with room to spare
SAMPLED = 16  # a cold start is ranked by one variable in so many


class Round(NamedTuple):
    """What is logged, at the level INFO, after each round."""

    gap: float
    rows: int  # in the working set
    moved: int
    solving_seconds: float
    product_seconds: float


def descend(X: RemoteRows, kernel: Kernel, settings: Settings, problem: Problems) -> Solutions:
    """Solve one problem on rows that are elsewhere."""
    return _RemoteDescent(X, kernel, settings, problem).solve()


def side_by_side(
    solve_one: Callable[[Settings, Problems], Solutions], settings: Settings, problems: Problems
) -> Solutions:
    """Solve each problem alone, with the threads shared out among them."""
    if (total := len(problems.runs)) == 1:
        return solve_one(settings, problems)
    lanes, ended = min(total, settings.threads), Event()
    settings = settings._replace(threads=settings.threads // lanes)

    def stop_if_ended(stage: str, done: float) -> None:
        if ended.is_set():
            raise CancelledError

    def in_lane(k: int) -> Solutions:
        with progress.listening(stop_if_ended):
            return solve_one(settings, problems.select([k]))

    with ThreadPoolExecutor(lanes) as pool:
        try:
            solved = []
            for solution in pool.map(in_lane, range(total)):
                solved.append(solution)
                progress.report("Training", len(solved) / total)
        finally:
            ended.set()
    return Solutions(*map(np.concatenate, zip(*solved, strict=True)))


class Descent(ABC):
    """The loop, and when it ends. A subclass makes the rounds, and keeps `noise` up to date."""

    share_of_tol = 0.99  # the rest is room for other rounding
    patience = 50  # rounds in which to halve the gap

    def __init__(self, problem: Problems, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        self.variables = Variables(problem)
        self.working_set = np.empty(0, np.intp)
        self.iterations = 0
        self.noise = 0.0  # what rounding in the products may hide of the gap
        self.done = 0.0  # the progress

    @abstractmethod
    def round(self, far: bool) -> Status:
        """Move some variables. They are `far` from the optimum until the first gap has halved."""

    @property
    def goal(self) -> float:
        return self.share_of_tol * self.variables.tolerance()

    def solve(self) -> Solutions:
        status, v = self._descend(), self.variables
        outcome = v.thresholds(), v.gap + self.noise, self.iterations, status
        return Solutions(v.beta, v.residual, np.array([outcome], OUTCOME))

    def _descend(self) -> Status:
        v, status = self.variables, Status.CONVERGED
        first_gap, gap_to_halve, waited = v.gap, np.inf, 0
        while np.isfinite(v.residual).all():
            if v.gap + self.noise <= self.goal:
                return Status.CONVERGED
            if status != Status.CONVERGED:
                return status
            if v.gap < self.noise / 10:
                return Status.IMPRECISE
            if v.gap < gap_to_halve / 2:
                gap_to_halve, waited = v.gap, 0
            if waited > self.patience:
                return Status.STALLED
            way = max(np.log(first_gap / self.problem.tol.item()), 1.0)
            self.done = min(np.log(first_gap / gap_to_halve) / way, 0.99)
            progress.report("Training", self.done)
            status = self.round(far=v.gap > first_gap / 2)
            waited += 1
        return Status.OVERFLOW

    def choose(self, size: int, sampled: bool) -> np.ndarray:
        """The next working set, in ascending order."""
        self.working_set = self.variables.working_set(size, self.working_set, sampled)
        return np.sort(self.working_set)

    def optimum_of(
        self, chosen: np.ndarray, X: Any, rows: np.ndarray, kernel: Kernel, tol: float
    ) -> tuple[np.ndarray, Status]:
        """The best values of the chosen variables while the others stay. They have `rows` of X."""
        subproblem, settings = self.variables.subproblem(chosen, rows, tol), self.settings
        if settings.max_iter >= 0:
            settings = settings._replace(max_iter=settings.max_iter - self.iterations)
        with progress.listening(None):
            steps, _, (outcome,) = self.solve_whole(X, kernel, settings, subproblem)
        self.iterations += int(outcome["iterations"])
        return self.variables.after(chosen, steps), Status(outcome["status"])

    def solve_whole(
        self, X: Any, kernel: Kernel, settings: Settings, problem: Problems
    ) -> Solutions:
        """A working set's problem, by the core's solver."""
        return solve(X, kernel, settings, problem)


class _RemoteDescent(Descent):
    """Each round solves for a working set alone, and passes its moves on to every row.

    The products may be rough. Their bounds add up in `errors`, and a row whose error could decide
    the gap is made exact at the end.
    """

    def __init__(
        self, X: RemoteRows, kernel: Kernel, settings: Settings, problem: Problems
    ) -> None:
        super().__init__(problem, settings)
        used = np.bincount(problem.rows) > 0
        self.X, self.row_of = X.subset(used.nonzero()[0]), (used.cumsum() - 1)[problem.rows]
        self.kernel, self.errors = kernel, np.zeros(self.X.shape[0])
        self.rounding, self.kernel_size = 0.0, self._typical_kernel_value()
        self.patience += 20 * len(problem.rows) // self.X.max_rows
        if problem.start is not None:
            start, residual = self._ranked_start(problem.start) or (problem.start, problem.target)
            self._move(np.arange(len(start)), start, residual.std())

    def round(self, far: bool) -> Status:
        v, began = self.variables, perf_counter()
        violations, free = v.present_violations(), v.count_free()
        # Free variables settle slowly unless they all fit in their half of the set. If they do not,
        # the violators are mostly they, and it pays to take the worst.
        size = min(max(self.X.max_rows, 2 * free), self.X.growth * self.X.max_rows)
        chosen = self.choose(size, sampled=far or 2 * free <= size)
        scale = min(v.gap, float(np.median(abs(violations[np.isfinite(violations)]))))
        # Digits are wasted on a set, unless the other variables are too far away to join it.
        is_last = np.delete(violations, chosen).max(initial=-np.inf) < -CLEAR * v.gap
        tol = max(0.85 * (self.goal - self.noise), (LAST_SET_GOAL if is_last else SET_GOAL) * v.gap)
        rows, place = np.unique(self.row_of[chosen], return_inverse=True)
        beta, status = self.optimum_of(chosen, self.X.subset(rows), place, self.kernel, tol)
        solved, moved = perf_counter(), np.count_nonzero(beta != v.beta[chosen])
        if not moved:
            return status or Status.IMPRECISE
        self._move(chosen, beta, scale)
        logger.info(Round(v.gap, len(rows), int(moved), solved - began, perf_counter() - solved))
        return status

    def solve_whole(
        self, X: RemoteRows, kernel: Kernel, settings: Settings, problem: Problems
    ) -> Solutions:
        return X.solve_whole(kernel, settings, problem)

    def _ranked_start(self, given: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """In place of a cold start, the worst variables at their bounds; and their residuals.

        These are by a rough solution on a sample, whose bounds are widened to stand for all the
        rows. The core starts so too.
        """
        problem, count = self.problem, len(self.problem.rows)
        size = min(count // SAMPLED, self.X.max_rows)
        if not problem.cold or size < SAMPLED:
            return None
        sample = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
        rows, place = np.unique(self.row_of[sample], return_inverse=True)
        totals = [given[group].sum() for group in problem.groups]
        rough = _sampled(problem, sample)._replace(rows=place.astype(np.int32))
        start = _filled(rough, totals, np.zeros(size))
        if not np.allclose([start[group].sum() for group in rough.groups], totals, atol=0):
            return None
        beta, rough = np.zeros(count), rough._replace(start=start)
        with progress.listening(None):
            solved = self.X.subset(rows).solve_whole(self.kernel, self.settings, rough)
        if solved.outcomes["status"] != Status.CONVERGED:
            return None
        beta[sample] = solved.beta
        residual = problem.target - self._product(beta, self.X, np.inf)[0][self.row_of]
        return _filled(problem, totals, residual), residual

    def _move(self, chosen: np.ndarray, beta: np.ndarray, scale: float) -> None:
        v, steps = self.variables, np.zeros(len(self.row_of))
        steps[chosen] = beta - v.beta[chosen]
        product, bound = self._product(steps, self.X, self._accuracy(steps[chosen], scale))
        v.move(chosen, beta, product[self.row_of])
        self.errors += bound
        errors = ROUNDING * self.kernel_size * steps[chosen]
        self.rounding = math.hypot(self.rounding, *errors.tolist())
        self._verify()

    def _accuracy(self, steps: np.ndarray, scale: float) -> float:
        """What to ask of the steps' product, if most rows are about `scale` from a threshold.

        A large bound leaves many rows to be made exact, and a small one rules out float32. Its
        errors add up as squares at best, and in full at worst.
        """
        if not self.settings.allows_float32(self.problem.tol.item()):
            return 0.0
        errors = FLOAT32_ROUNDING * self.kernel_size * abs(steps)
        cheap = ROUGHNESS * scale * np.count_nonzero(steps) / len(self.row_of)
        accuracy = min(np.clip(cheap, np.sqrt(np.sum(errors**2)), errors.sum()), scale / 10)
        return max(float(accuracy), HARMLESS * self.variables.tolerance() / 2)

    def _verify(self) -> None:
        """If the gap seems small enough, make exact the residuals that could be hiding more."""
        v = self.variables
        harmless = HARMLESS * v.tolerance()
        self.noise = self.rounding + 2 * min(self.errors.max(), harmless)
        while v.gap + self.noise <= self.goal:
            errors = self.errors[self.row_of]
            reach = np.where(errors > harmless, v.present_violations() + errors, -np.inf)
            if reach.max() <= 0:
                return
            # The thresholds will move a little, so those that are nearly in doubt are taken too.
            rows = np.unique(self.row_of[reach > -v.tolerance()])
            exact, self.errors[rows] = self._product(v.beta, self.X.subset(rows), 0.0)
            which = np.flatnonzero(np.isin(self.row_of, rows))
            v.renew(which, exact[np.searchsorted(rows, self.row_of[which])])

    def _product(self, beta: np.ndarray, at: RemoteRows, accuracy: float) -> tuple[Any, float]:
        """Kβ at these rows, and a bound on its error."""
        weights = np.bincount(self.row_of, beta)
        support, total, bound = np.flatnonzero(weights), np.zeros(at.shape[0]), 0.0
        for first in range(0, len(support), self.X.max_rows):
            rows = support[first : first + self.X.max_rows]
            share = accuracy * np.sqrt(len(rows) / len(support))  # as squares, at best
            values, error = at.estimate(self.X.subset(rows), weights[rows], self.kernel, share)
            total, bound = total + values, bound + error
        return total, bound

    def _typical_kernel_value(self) -> float:
        """A few rows show how large the kernel's values are, and so how large their errors."""
        few = self.X[np.arange(0, self.X.shape[0], self.X.shape[0] // 16 + 1)]
        K = Expansion(few, sp.eye_array(few.shape[0], format="csr"), self.kernel, 0, 1)(few, 1)
        return float(np.median(abs(K.diagonal())))


def _sampled(problem: Problems, sample: np.ndarray) -> Problems:
    """A rough problem, without a start, in which these variables stand for all of them."""
    weight = len(problem.rows) / len(sample)
    return problem._replace(
        runs=Runs([len(sample)]),
        target=problem.target[sample],
        lower=weight * problem.lower[sample],
        upper=weight * problem.upper[sample],
        tol=100 * problem.tol,
        split=None if problem.split is None else np.searchsorted(sample, problem.split),
    )


def _filled(problem: Problems, totals: list[Any], residual: np.ndarray) -> np.ndarray:
    """Variables go to their bounds, from the most eager, until each group has its total."""
    beta = np.zeros(len(residual))
    for group, total in zip(problem.groups, totals, strict=False):
        sign, bounds = (1, problem.upper) if total > 0 else (-1, problem.lower)
        order = group.start + np.argsort(-sign * residual[group], kind="stable")
        beta[order] = sign * spread(sign * total, sign * bounds[order], np.zeros(len(order)))
    return beta
