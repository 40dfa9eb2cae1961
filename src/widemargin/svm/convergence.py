"""What to tell the user when the solver stops short."""

import warnings
from typing import Any

import numpy as np

from widemargin.engine.dual import NOT_FINITE, Status
from widemargin.engine.samples import Samples
from widemargin.engine.scales import condition_of

# A hard margin's coefficients grow as the square of this, and float64 then cannot rule one out.
BADLY_CONDITIONED = 1e4

_NO_MARGIN_BETWEEN_CLASSES = (
    "At this nu the classes have no margin that float64 can resolve, so the decision values "
    "may be rounding noise. Scale the data, choose a more flexible kernel, or raise nu."
)
_NO_MARGIN_FROM_ORIGIN = (
    "No margin that float64 can resolve sets the data apart from this kernel's origin, so the "
    "decision values may be rounding noise. Choose another kernel, like 'rbf', or raise nu."
)


def fit_status(outcomes: np.ndarray, samples: Samples, parameters: dict[str, Any]) -> int:
    """Raise or warn about the worst outcome, and return 1 if any problem is short of `tol`.

    A problem may have asked for less than `tol`. Missing only that is no fault, unless the solution
    sets its own scale (there is no C), when it means that there is no margin.
    """
    worst, gap, tol = outcomes["status"].max(), outcomes["gap"].max(), parameters["tol"]
    if worst == Status.CONVERGED:
        return 0
    if cause := _why_no_optimum(outcomes, samples, parameters):
        raise ValueError(cause)
    stopped = f"The solver stopped with a KKT gap of up to {gap:.2g}, for tol={tol:g}"
    remedy = ", or lower C" if "C" in parameters else "" if samples.y is None else ", or raise nu"
    advice = f"Scale the data, for instance with StandardScaler{remedy}."
    if (outcomes["status"] == Status.ITERATION_LIMIT).any():
        message = (
            f"Solver terminated early (max_iter={parameters['max_iter']}).  Consider "
            "pre-processing your data with StandardScaler or MinMaxScaler."
        )
    elif gap <= tol and "C" in parameters:
        return 0
    elif worst == Status.STALLED:
        message = f"{stopped}: the problem is too badly conditioned to make progress. {advice}"
    elif gap <= tol:
        message = _NO_MARGIN_FROM_ORIGIN if samples.y is None else _NO_MARGIN_BETWEEN_CLASSES
    else:
        message = f"{stopped}: float64 has too few digits for this problem. {advice}"
    from sklearn.exceptions import ConvergenceWarning  # here, since svm-train seldom needs it

    warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return 1


def _why_no_optimum(outcomes: np.ndarray, samples: Samples, parameters: dict[str, Any]) -> str:
    status, kernel, hard = outcomes["status"], parameters["kernel"], parameters.get("C") == np.inf
    own_kernel = callable(kernel) or kernel == "precomputed"
    indefinite = own_kernel or kernel == "sigmoid" or parameters["coef0"] < 0
    overflowed = (status == Status.OVERFLOW).any()
    if overflowed and indefinite and (hard or "squared" in parameters.get("loss", "")):
        return (
            "The dual coefficients are not finite: with a kernel that is not positive definite "
            "(like 'sigmoid'), the hard margin and a squared loss may have no optimum. Use "
            "the default loss and a finite C."
        )
    stuck = np.isin(status, [Status.STALLED, Status.IMPRECISE]) & (outcomes["gap"] > 1)
    if not (hard and (stuck | (status == Status.UNBOUNDED)).any()):
        return NOT_FINITE if overflowed else ""
    if not own_kernel and condition_of(samples.X, samples.weights) > BADLY_CONDITIONED:
        return (
            "With C=inf no point may violate the margin, and these data are too badly conditioned "
            "for float64 to find such a model, or to rule it out. Scale the data, for instance "
            "with StandardScaler, or use a finite C."
        )
    return (
        "With C=inf no point may violate the margin, but these data are not separable (or, in "
        "regression, do not fit within epsilon) with this kernel, as far as float64 can tell. Use "
        "a finite C."
    )
