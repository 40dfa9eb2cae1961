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
from widemargin.engine.kernels import Kernel
from widemargin.engine.rows import RemoteRows, bytes_of
from widemargin.engine.solver import Settings, solve
from widemargin.engine.variables import Variables

logger = logging.getLogger("widemargin.distributed")

ROUNDING = 1e-15  # of a kernel value


class Round(NamedTuple):
    """What is logged, at the level INFO, after each round."""

    gap: float
    fetched_rows: int
    moved_rows: int
    fetched_bytes: int  # the working set, to the driver
    broadcast_bytes: int  # the rows that moved and their steps, to each worker
    returned_bytes: int  # the kernel products, from all the workers together
    driver_seconds: float
    cluster_seconds: float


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
            steps, _, (outcome,) = solve(X, kernel, settings, subproblem)
        self.iterations += int(outcome["iterations"])
        return self.variables.after(chosen, steps), Status(outcome["status"])


class _RemoteDescent(Descent):
    """Each round fetches a working set, and solves for it alone."""

    def __init__(
        self, X: RemoteRows, kernel: Kernel, settings: Settings, problem: Problems
    ) -> None:
        super().__init__(problem, settings)
        used = np.bincount(problem.rows) > 0
        self.X, self.row_of = X.subset(used.nonzero()[0]), (used.cumsum() - 1)[problem.rows]
        self.kernel, self.max_rows = kernel, self.X.max_rows
        self.patience += 20 * len(problem.rows) // self.max_rows
        if problem.start is not None:
            self._move_to(problem.start)

    def _move_to(self, start: np.ndarray) -> None:
        support = np.flatnonzero(start)
        for first in range(0, len(support), self.max_rows):
            chosen = support[first : first + self.max_rows]
            vectors = self.X[self.row_of[chosen]]
            product = self.X.product(vectors, start[chosen], self.kernel)
            self.variables.move(chosen, start[chosen], product[self.row_of])
            self._count_rounding(vectors, self.kernel, start[chosen])

    def round(self, far: bool) -> Status:
        v, began, waiting = self.variables, perf_counter(), _Stopwatch()
        chosen = self.choose(self.max_rows, sampled=far)
        rows, place = np.unique(self.row_of[chosen], return_inverse=True)
        with waiting:
            X, kernel = self.X.for_solver(rows, self.kernel)
        tol = max(0.5 * v.tolerance(), 0.1 * v.gap)
        beta, status = self.optimum_of(chosen, X, place, kernel, tol)

        change = np.bincount(place, beta - v.beta[chosen])
        if np.array_equal(beta, v.beta[chosen]):
            return status or Status.IMPRECISE
        moved = np.flatnonzero(change)
        vectors = X[moved] if kernel == self.kernel else self.X.subset(rows[moved])
        product = np.zeros(self.X.shape[0])
        if len(moved):
            with waiting:
                product = self.X.product(vectors, change[moved], self.kernel)
        v.move(chosen, beta, product[self.row_of])
        self._count_rounding(X, kernel, change)

        traffic = bytes_of(X), bytes_of(vectors) + 8 * len(moved), product.nbytes
        seconds = perf_counter() - began - waiting.seconds, waiting.seconds
        logger.info(Round(v.gap, len(rows), len(moved), *traffic, *seconds))
        return status

    def _count_rounding(self, X: Any, kernel: Kernel, steps: np.ndarray) -> None:
        """A few rows show how large the kernel's values are, and so how large their errors."""
        K = X[:16]
        if kernel.name != "precomputed":
            K = Expansion(K, sp.eye_array(K.shape[0], format="csr"), kernel, 0, 1)(K, 1)
        errors = ROUNDING * np.median(abs(K.diagonal())) * steps
        self.noise = math.hypot(self.noise, *errors.tolist())


class _Stopwatch:
    seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= perf_counter()

    def __exit__(self, *exception: object) -> None:
        self.seconds += perf_counter()
