"""Solves a dual problem on rows that are elsewhere, and too many to bring here.

It is the core's outer loop, one level up. Each round fetches a working set and solves for it alone,
and then one kernel product passes the change on to every residual. It ends when the KKT gap of the
whole problem is within tolerance, so the answer is exact.
"""

import logging
import math
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import count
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
    """Solve one problem."""
    return _Descent(X, kernel, settings, problem).solve()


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


class _Descent:
    def __init__(
        self, X: RemoteRows, kernel: Kernel, settings: Settings, problem: Problems
    ) -> None:
        used = np.bincount(problem.rows) > 0
        self.X, self.row_of = X.subset(used.nonzero()[0]), (used.cumsum() - 1)[problem.rows]
        self.max_rows = self.X.max_rows
        self.problem, self.kernel, self.settings = problem, kernel, settings
        self.variables = Variables(problem)
        self.iterations = 0
        self.noise = 0.0  # what rounding in the products may hide of the gap

    def solve(self) -> Solutions:
        self._start()
        status, v = self._descend(), self.variables
        outcome = v.thresholds(), v.gap + self.noise, self.iterations, status
        return Solutions(v.beta, v.residual, np.array([outcome], OUTCOME))

    def _start(self) -> None:
        if (start := self.problem.start) is None:
            return
        support = np.flatnonzero(start)
        for first in range(0, len(support), self.max_rows):
            chosen = support[first : first + self.max_rows]
            vectors = self.X[self.row_of[chosen]]
            product = self.X.product(vectors, start[chosen], self.kernel)
            self.variables.move(chosen, start[chosen], product[self.row_of])
            self._count_rounding(vectors, self.kernel, start[chosen])

    def _descend(self) -> Status:
        v = self.variables
        patience = 50 + 20 * len(v.beta) // self.max_rows  # rounds in which to halve the gap
        first_gap, gap_to_halve, halved_at = v.gap, np.inf, 0
        chosen, status = np.empty(0, np.intp), Status.CONVERGED
        for turn in count():
            if not np.isfinite(v.residual).all():
                return Status.OVERFLOW
            if v.gap + self.noise <= 0.99 * v.tolerance():  # the rest is room for other rounding
                break
            if status != Status.CONVERGED or v.gap < self.noise / 10:
                return status or Status.IMPRECISE
            if v.gap < gap_to_halve / 2:
                gap_to_halve, halved_at = v.gap, turn
            way = max(np.log(first_gap / self.problem.tol.item()), 1.0)
            progress.report("Training", min(np.log(first_gap / gap_to_halve) / way, 0.99))
            if turn - halved_at > patience:
                return Status.STALLED
            chosen, status = self._round(chosen, sampled=v.gap > first_gap / 2)
        return Status.CONVERGED

    def _round(self, previous: np.ndarray, sampled: bool) -> tuple[np.ndarray, Status]:
        v, began, waiting = self.variables, perf_counter(), _Stopwatch()
        working_set = v.working_set(self.max_rows, previous, sampled)
        chosen = np.sort(working_set)
        rows, place = np.unique(self.row_of[chosen], return_inverse=True)
        with waiting:
            X, kernel = self.X.for_solver(rows, self.kernel)

        subproblem = v.subproblem(chosen, place, max(0.5 * v.tolerance(), 0.1 * v.gap))
        settings = self.settings
        if settings.max_iter >= 0:
            settings = settings._replace(max_iter=settings.max_iter - self.iterations)
        with progress.listening(None):
            steps, _, (outcome,) = solve(X, kernel, settings, subproblem)
        self.iterations += int(outcome["iterations"])
        status = Status(outcome["status"])

        beta = v.after(chosen, steps)
        change = np.bincount(place, beta - v.beta[chosen])
        if np.array_equal(beta, v.beta[chosen]):
            return working_set, status or Status.IMPRECISE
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
        return working_set, status

    def _count_rounding(self, X: Any, kernel: Kernel, steps: np.ndarray) -> None:
        """A few rows show how large the kernel's values are, and so how large their errors."""
        K = X[:16]
        if kernel.name != "precomputed":
            K = Expansion(K, sp.eye_array(K.shape[0], format="csr"), kernel, 0, 1)(K, 1)
        errors = 1e-15 * np.median(abs(K.diagonal())) * steps
        self.noise = math.hypot(self.noise, *errors.tolist())


class _Stopwatch:
    seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= perf_counter()

    def __exit__(self, *exception: object) -> None:
        self.seconds += perf_counter()
