"""The one dual problem, and what it means when the solver stops short.

    minimise    ½ βᵀKβ + ½ Σ ridgeᵢ βᵢ² + ε Σ |βᵢ| − Σ targetᵢ βᵢ
    subject to  lowerᵢ ≤ βᵢ ≤ upperᵢ,  and Σ βᵢ over each group as at the start.

The model is f(x) = Σ βᵢ K(xᵢ, x) + b. In classification βᵢ = yᵢαᵢ, and the target is yᵢ.
"""

import warnings
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

NOT_FINITE = (
    "The dual coefficients or intercepts are not finite. The input data may contain large values "
    "and need to be preprocessed: scale them, for instance with StandardScaler."
)


class Problem(NamedTuple):
    rows: np.ndarray  # each variable's training row, as int32
    target: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    tol: float
    start: np.ndarray | None = None  # None is zero
    ridge: np.ndarray | None = None
    epsilon: float = 0.0
    split: int | None = None  # where a second group of variables begins
    relative_tol: bool = False  # tol shrinks with the thresholds, where they are under 1

    @property
    def is_nu_classification(self) -> bool:
        """The groups are the two classes, and the solution is rescaled to margins of ±1."""
        return self.split is not None and self.relative_tol

    @property
    def is_nu_regression(self) -> bool:
        """The groups are the top and the bottom of the tube, and each row is in both."""
        return self.split is not None and not self.relative_tol


class Status(IntEnum):
    CONVERGED = 0
    ITERATION_LIMIT = 1
    STALLED = 2
    IMPRECISE = 3
    UNBOUNDED = 4
    OVERFLOW = 5


class Solution(NamedTuple):
    beta: np.ndarray
    residual: np.ndarray  # target − Kβ − ridge β
    thresholds: tuple[float, float]  # each group's residual at its free variables
    gap: float  # the KKT gap, with rounding errors counted
    iterations: int
    status: Status


def check_solutions(
    solutions: Sequence[Solution],
    tol: float,
    max_iter: int,
    advice: str,
    no_margin: str | None = None,
) -> int:
    """Raise or warn about the worst outcome, and return 1 if any solution is short of `tol`.

    A problem may have asked for less than `tol`. Missing only that is `no_margin`, or no fault.
    """
    worst = max(solutions, key=lambda solution: (solution.status, solution.gap))
    if worst.status == Status.CONVERGED:
        return 0
    if worst.status == Status.OVERFLOW:
        raise ValueError(NOT_FINITE)
    gap = max(solution.gap for solution in solutions)
    stopped = f"The solver stopped with a KKT gap of up to {gap:.2g}, for tol={tol:g}"
    if any(solution.status == Status.ITERATION_LIMIT for solution in solutions):
        message = (
            f"Solver terminated early (max_iter={max_iter}).  Consider pre-processing your data "
            "with StandardScaler or MinMaxScaler."
        )
    elif gap <= tol and no_margin is None:
        return 0
    elif worst.status == Status.STALLED:
        message = f"{stopped}: the problem is too badly conditioned to make progress. {advice}"
    elif gap <= tol and no_margin:
        message = no_margin
    else:
        message = f"{stopped}: float64 has too few digits for this problem. {advice}"
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return 1
