"""One contest between classes: the problems to solve for it, and what their solutions give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from widemargin.svm.dual import Problem, Solution, Status
from widemargin.svm.formulations import Function, function_of, scale_and_intercept
from widemargin.svm.multiclass import REST, Contest
from widemargin.svm.probability import fit_sigmoid

_EMPTY = np.empty(0)
# Against the rest, classes are ranked by their values, so one without rows must rank below any.
_NEVER = -1e30


class Outcome(NamedTuple):
    function: Function
    solution: Solution  # without its arrays, which would add up over many contests
    sigmoid: tuple[float, float] | None


class Match(NamedTuple):
    problem: Problem
    positives: int
    # For probabilities: each fold's rows, as a mask, and the problem with those rows held out.
    folds: Sequence[np.ndarray] = ()
    trials: Sequence[Problem] = ()

    def outcome(self, solved: Iterator[Solution], weights: np.ndarray | None) -> Outcome:
        """Take the solutions of `problem` and `trials`. Given sample weights, fit a sigmoid too."""
        solution, sigmoid = next(solved), None
        if weights is not None:
            values = _own_values(self.problem, solution)
            for fold, trial in zip(self.folds, self.trials, strict=True):
                values[fold] = _own_values(trial, next(solved))[fold]
            sigmoid = fit_sigmoid(values, self.positives, weights[self.problem.rows])
        summary = Solution(_EMPTY, _EMPTY, *solution[2:])
        first, second = solution.thresholds
        no_margin = self.problem.is_nu_classification and first >= second
        if no_margin and solution.status == Status.CONVERGED:
            summary = summary._replace(status=Status.IMPRECISE)
        return Outcome(function_of(self.problem, solution), summary, sigmoid)


def walkover(contest: Contest, totals: np.ndarray) -> Outcome:
    """A class whose total weight is zero stays in `classes_`, and loses to every other."""
    lost = _NEVER if contest.negative == REST else -1.0
    function = Function(np.empty(0, np.int32), _EMPTY, 1.0 if totals[contest.positive] else lost)
    nothing_solved = Solution(_EMPTY, _EMPTY, (0.0, 0.0), 0.0, 0, Status.CONVERGED)
    return Outcome(function, nothing_solved, sigmoid=(-50.0, 0.0))


def _own_values(problem: Problem, solution: Solution) -> np.ndarray:
    """The decision function at the problem's own rows, which the residuals already hold."""
    sums = problem.target - solution.residual
    if problem.ridge is not None:
        sums -= problem.ridge * solution.beta
    scale, intercept = scale_and_intercept(problem, solution)
    return scale * sums + intercept
