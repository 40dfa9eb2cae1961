"""The one dual problem.

    minimise    ½ βᵀKβ + ½ Σ ridgeᵢ βᵢ² + ε Σ |βᵢ| − Σ targetᵢ βᵢ
    subject to  lowerᵢ ≤ βᵢ ≤ upperᵢ,  and Σ βᵢ over each group as at the start.

The model is f(x) = Σ βᵢ K(xᵢ, x) + b. In classification βᵢ = yᵢαᵢ, and the target is yᵢ.
"""

from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.engine.runs import Runs

NOT_FINITE = (
    "The dual coefficients or intercepts are not finite. The input data may contain large values "
    "and need to be preprocessed: scale them, for instance with StandardScaler."
)


class Problems(NamedTuple):
    """One or more problems, each a run of variables. `tol` and `split` have an entry for each."""

    runs: Runs
    rows: np.ndarray  # each variable's training row, as int32
    target: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    tol: np.ndarray
    start: np.ndarray | None = None  # None is zero
    ridge: np.ndarray | None = None
    epsilon: float = 0.0
    split: np.ndarray | None = None  # how many variables come before a second group
    relative_tol: bool = False  # tol shrinks with the thresholds, where they are under 1
    cold: bool = False  # the start is arbitrary but for the sums, and the groups share no row
    offset: float = 0.0  # was taken from the targets, and belongs in the intercept

    @property
    def is_nu_classification(self) -> bool:
        """The groups are the two classes, and the solution is rescaled to margins of ±1."""
        return self.split is not None and self.relative_tol

    @property
    def is_nu_regression(self) -> bool:
        """The groups are the top and the bottom of the tube, and each row is in both."""
        return self.split is not None and not self.relative_tol

    @property
    def groups(self) -> list[slice]:
        """The variables of each group, where there is only one problem."""
        size = len(self.rows)
        split = size if self.split is None else self.split.item()
        return [slice(0, split), slice(split, size)][: 1 + (split < size)]

    def select(self, chosen: Any) -> Self:
        places = dict.fromkeys(["tol", "split"], chosen)
        places |= dict.fromkeys(_OF_A_VARIABLE, self.runs.entries(chosen))
        arrays = ((name, getattr(self, name), at) for name, at in places.items())
        parts = {name: array[at] for name, array, at in arrays if array is not None}
        return self._replace(runs=Runs(self.runs.sizes[chosen]), **parts)


_OF_A_VARIABLE = "rows", "target", "lower", "upper", "start", "ridge"


class Status(IntEnum):
    CONVERGED = 0
    ITERATION_LIMIT = 1
    STALLED = 2
    IMPRECISE = 3
    UNBOUNDED = 4
    OVERFLOW = 5


# How the solver ended, on one problem.
OUTCOME = np.dtype(
    [
        ("thresholds", float, 2),  # each group's residual at its free variables
        ("gap", float),  # the KKT gap, with rounding errors counted
        ("iterations", np.int64),
        ("status", np.int64),
    ]
)


class Solutions(NamedTuple):
    beta: np.ndarray
    residual: np.ndarray  # target − Kβ − ridge β
    outcomes: np.ndarray  # an OUTCOME for each problem
