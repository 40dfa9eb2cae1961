"""Linear machines for more rows than a kernel matrix may have.

On wide, sparse rows LIBLINEAR's coordinate descent is ten times as quick as our solver. It
penalises the intercept, so it gives the held-out values, and a start from which ours finishes.
"""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC, LinearSVR

from widemargin.auto.wide.losses import EPSILON, NUMBER_LOSS, ROUGH_TOL
from widemargin.engine.multiclass import for_all_classes
from widemargin.engine.samples import Samples

# The curved kernel sets every row apart from the others, which acts as a ridge of about this C.
HIGHEST_C = 2.0


def rough_values(samples: Samples, C: float, X: Any) -> np.ndarray:
    """At the rows X, those of each function that is fitted to the samples."""
    settings: dict[str, Any] = {"C": C, "tol": ROUGH_TOL / 10, "dual": True, "random_state": 0}
    present = np.unique(samples.codes)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if samples.classes is None:
            svm = LinearSVR(loss=NUMBER_LOSS, epsilon=EPSILON, **settings)
            return svm.fit(samples.X, samples.y, samples.weights).predict(X)[:, None]
        values = np.empty((X.shape[0], 0))
        if len(present) > 1:
            svm = LinearSVC(**settings).fit(samples.X, samples.y, samples.weights)
            values = svm.decision_function(X).reshape(X.shape[0], -1)
    return for_all_classes(values, present, len(samples.classes))


def rough_coefficients(samples: Samples, C: float) -> sparse.csr_array:
    """By function and row. With squared slack, each is twice its row's cost times its slack."""
    values = rough_values(samples, C, samples.X)
    if samples.classes is None:
        errors = samples.y[:, None] - values
        slack = np.sign(errors) * np.maximum(np.abs(errors) - EPSILON, 0)
    else:
        is_own = samples.y[:, None] == np.arange(len(samples.classes))[-values.shape[1] :]
        signs = np.where(is_own, 1, -1)
        slack = signs * np.maximum(1 - signs * values, 0)
    return sparse.csr_array((2 * C * samples.weights[:, None] * slack).T)
