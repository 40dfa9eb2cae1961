"""Solves the dual problem on the codes themselves, for cases too many to have a kernel matrix.

Each round proposes new values by coordinate descent in float32, and keeps them if they are better.
Where that is slow, as on a kernel of nearly low rank, a working set is also solved on its own
matrix. Only float64 products change the residuals, so the engine's outer loop finds the true gap.
"""

import math

import numpy as np

from widemargin import _core, progress
from widemargin.engine.dual import Problems, Solutions, Status
from widemargin.engine.kernels import PRECOMPUTED
from widemargin.engine.outer_loop import ROUNDING, Descent
from widemargin.engine.solver import Settings
from widemargin.series.codes import Codes

WORKING_SET = 2048  # the most cases whose matrix is made in a round
_STIFFNESS = 0.1  # how hard a sweep pulls Σβ to zero, on a kernel of unit variance
_PASSES, _SWEEPS = 30, 300  # a round visits at most so many times the cases, in so many sweeps


def descend(codes: Codes, settings: Settings, problem: Problems) -> Solutions:
    """Solve one problem. It has a variable for each case, one group, no ridge and no start."""
    order = problem.rows.argsort()
    names = "rows", "target", "lower", "upper"
    by_case = problem._replace(**{name: getattr(problem, name)[order] for name in names})
    beta, residual, outcomes = _CodeDescent(codes, settings, by_case).solve()
    return Solutions(beta[problem.rows], residual[problem.rows], outcomes)


class _CodeDescent(Descent):
    """Its variables are in the order of the cases."""

    share_of_tol = 0.9  # the rest is room for float32 in `coef_`

    def __init__(self, codes: Codes, settings: Settings, problem: Problems) -> None:
        super().__init__(problem, settings)
        self.codes, self.random = codes, np.random.default_rng(0)

    def round(self, far: bool) -> Status:
        v, gap, status = self.variables, self.variables.gap, Status.CONVERGED
        self._move_if_better(self._sweeps(max(0.25 * self.goal, 0.02 * gap)))
        if v.gap > max(gap / 2, self.goal):
            status = self._solve_working_set(max(0.5 * self.goal, 0.01 * v.gap))
        self.noise = math.hypot(*(ROUNDING * v.beta * self.codes.diagonal).tolist())
        return status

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
            violations = v.violations(active, beta[active], slopes[active])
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

    def _solve_working_set(self, tol: float) -> Status:
        v, threads = self.variables, self.settings.threads
        chosen = self.choose(WORKING_SET, sampled=False)
        matrix = self.codes.matrix(chosen, threads)
        beta, status = self.optimum_of(chosen, matrix, np.arange(len(chosen)), PRECOMPUTED, tol)
        change = np.zeros(len(v.beta))
        change[chosen] = beta - v.beta[chosen]
        v.move(chosen, beta, self.codes.product(change, threads))
        return status


def _balanced(beta: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Make the sum zero, by moving towards zero those that lose least by it."""
    excess = beta.sum()
    side = np.sign(excess)
    heavy = np.flatnonzero(side * beta > 0)
    heavy = heavy[np.argsort(side * slopes[heavy], kind="stable")]
    sizes = abs(beta[heavy])
    beta[heavy] -= side * np.clip(abs(excess) - (np.cumsum(sizes) - sizes), 0, sizes)
    return beta
