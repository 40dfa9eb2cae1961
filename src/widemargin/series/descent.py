"""Solves the dual problem on the codes themselves, for cases too many to have a kernel matrix.

Each round proposes new values by coordinate descent in float32, and keeps them if they are better.
Where that is slow, as on a kernel of nearly low rank, a working set is also solved on its own
matrix. Only float64 products change the residuals, and the loop ends when the KKT gap of the whole
problem is within tolerance, so the answer is exact.
"""

import math

import numpy as np

from widemargin import _core, progress
from widemargin.engine import solver
from widemargin.engine.dual import OUTCOME, Problems, Solutions, Status
from widemargin.engine.kernels import PRECOMPUTED
from widemargin.engine.variables import Variables
from widemargin.series.codes import Codes

WORKING_SET = 2048  # the most cases whose matrix is made in a round
_STIFFNESS = 0.1  # how hard a sweep pulls Σβ to zero, on a kernel of unit variance
_PASSES, _SWEEPS = 30, 300  # a round visits at most so many times the cases, in so many sweeps
_PATIENCE = 50  # rounds in which to halve the gap
_ROUNDING = 1e-15  # of a kernel value


def descend(codes: Codes, settings: solver.Settings, problem: Problems) -> Solutions:
    """Solve one problem. It has a variable for each case, one group, no ridge and no start."""
    return _Descent(codes, settings, problem).solve()


class _Descent:
    """Its variables are in the order of the cases."""

    def __init__(self, codes: Codes, settings: solver.Settings, problem: Problems) -> None:
        self.codes, self.settings, self.rows = codes, settings, problem.rows
        order = problem.rows.argsort()
        names = "rows", "target", "lower", "upper"
        self.problem = problem._replace(**{name: getattr(problem, name)[order] for name in names})
        self.variables = Variables(self.problem)
        self.random = np.random.default_rng(0)
        self.working_set = np.empty(0, np.intp)
        self.iterations, self.done = 0, 0.0

    def solve(self) -> Solutions:
        status, v = self._descend(), self.variables
        outcome = v.thresholds(), v.gap + self._noise(), self.iterations, status
        return Solutions(v.beta[self.rows], v.residual[self.rows], np.array([outcome], OUTCOME))

    def _descend(self) -> Status:
        v = self.variables
        first_gap, gap_to_halve, waited = v.gap, v.gap, 0
        goal = 0.9 * v.tolerance()  # the rest is room for float32 in `coef_`
        while v.gap + self._noise() > goal:
            if v.gap < self._noise():
                return Status.IMPRECISE
            if waited > _PATIENCE:
                return Status.STALLED
            way = max(np.log(first_gap / goal), 1.0)
            self.done = min(np.log(first_gap / gap_to_halve) / way, 0.99)
            gap = v.gap
            self._move_if_better(self._sweeps(max(0.25 * goal, 0.02 * gap)))
            slow = v.gap > max(gap / 2, goal)
            if slow and (status := self._solve_working_set(max(0.5 * goal, 0.01 * v.gap))):
                return status
            waited += 1
            if v.gap < gap_to_halve / 2:
                gap_to_halve, waited = v.gap, 0
        return Status.CONVERGED

    def _noise(self) -> float:
        """What rounding in the products may hide of the gap."""
        return math.hypot(*(_ROUNDING * self.variables.beta * self.codes.diagonal).tolist())

    def _sweeps(self, goal: float) -> np.ndarray:
        """Values for the variables, none more than about `goal` from optimal if the budget lasts.

        Sweeps skip those that are firmly at a bound. Between them comes Nesterov's momentum, which
        restarts when a sweep opposes it (O'Donoghue and Candès 2015). It may overshoot a bound, but
        the next sweep visits all that moved.
        """
        v, problem, codes = self.variables, self.problem, self.codes
        terms = np.stack([v.residual, problem.lower, problem.upper, codes.diagonal])
        beta, w = v.beta.copy(), np.zeros(sum(part.shape[1] for part in codes.parts), np.float32)
        last_beta, last_w, streak, (bias, _) = beta, w, 0, v.thresholds()
        slopes, active = v.residual - bias, np.arange(len(beta))
        enough = self.iterations + _PASSES * len(beta)
        for sweep in range(_SWEEPS):
            violations = self._violations(active, beta, slopes)
            worst = max(violations.max(), _STIFFNESS * abs(beta.sum()))
            if sweep and (worst <= goal or self.iterations > enough):
                break
            moves, momentum = beta - last_beta, max(streak - 1, 0) / (streak + 2)
            loose = violations >= min(-worst / 2, violations.max())
            active = self.random.permutation(active[loose | (moves[active] != 0)])
            ahead = beta + momentum * moves
            last_beta, last_w, beta, w = beta, w, ahead.copy(), w + momentum * (w - last_w)
            bias += _STIFFNESS * momentum * moves.sum()
            constants = terms, problem.epsilon, _STIFFNESS, bias
            bias = _core.sweep_codes(
                codes.parts, codes.factors, active, *constants, beta, slopes, w
            )
            bias += _STIFFNESS * beta.sum()  # the multiplier's step
            streak = streak + 1 if ((beta - ahead) * (beta - last_beta)).sum() >= 0 else 0
            self.iterations += len(active)
            progress.report("Training", self.done)
        return _balanced(beta, slopes)

    def _move_if_better(self, beta: np.ndarray) -> None:
        v = self.variables
        steps = beta - v.beta
        product = self.codes.product(steps, self.settings.threads)
        slopes = v.residual - v.thresholds()[0] - product / 2
        if (steps * slopes - self.problem.epsilon * (abs(beta) - abs(v.beta))).sum() > 0:
            v.move(np.arange(len(beta)), beta, product)

    def _violations(self, cases: np.ndarray, beta: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """What each gains by its better move: negative where it is firmly at a bound."""
        problem, beta, slopes = self.problem, beta[cases], slopes[cases]
        up = slopes - np.where(beta < 0, -1, 1) * problem.epsilon
        down = slopes - np.where(beta > 0, 1, -1) * problem.epsilon
        can_rise, can_fall = beta < problem.upper[cases], beta > problem.lower[cases]
        return np.maximum(np.where(can_rise, up, -np.inf), np.where(can_fall, -down, -np.inf))

    def _solve_working_set(self, tol: float) -> Status:
        v, threads = self.variables, self.settings.threads
        self.working_set = v.working_set(WORKING_SET, self.working_set, sampled=False)
        chosen = np.sort(self.working_set)
        subproblem = v.subproblem(chosen, np.arange(len(chosen)), tol)
        matrix = self.codes.matrix(chosen, threads)
        with progress.listening(None):
            steps, _, (outcome,) = solver.solve(matrix, PRECOMPUTED, self.settings, subproblem)
        self.iterations += int(outcome["iterations"])
        beta, change = v.after(chosen, steps), np.zeros(len(v.beta))
        change[chosen] = beta - v.beta[chosen]
        v.move(chosen, beta, self.codes.product(change, threads))
        return Status(outcome["status"])


def _balanced(beta: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Make the sum zero, by moving towards zero those that lose least by it."""
    side = np.sign(excess := beta.sum())
    heavy = np.flatnonzero(side * beta > 0)
    heavy = heavy[np.argsort(side * slopes[heavy], kind="stable")]
    sizes = abs(beta[heavy])
    beta[heavy] -= side * np.clip(abs(excess) - (np.cumsum(sizes) - sizes), 0, sizes)
    return beta
