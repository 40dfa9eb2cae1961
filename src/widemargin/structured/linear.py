"""Linear machines for more rows than a kernel matrix may have.

On wide, sparse rows coordinate descent is far quicker than SMO. It penalises the intercept, so it
gives the held-out values, and a start from which SMO finishes.
"""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin import _core
from widemargin.auto.wide.losses import EPSILON, ROUGH_TOL
from widemargin.engine.samples import Samples
from widemargin.engine.storage import core_matrix

# The curved kernel sets every row apart from the others, which acts as a ridge of about this C.
HIGHEST_C = 2.0


def rough_coefficients(samples: Samples, C: float, threads: int) -> sparse.csr_array:
    """By function and row, for the kernel x·z + 1. The rows are CSR, and all have weight."""
    has_classes = samples.classes is not None
    targets = samples.y[None].astype(float)
    if has_classes:
        count = len(samples.classes)
        targets = np.where(samples.y == np.arange(count == 2, count)[:, None], 1.0, -1.0)
    rows, costs, coef = core_matrix(samples.X), C * samples.weights, np.empty_like(targets)
    tol = ROUGH_TOL / 4
    _core.descend_by_coordinates(rows, targets, costs, has_classes, EPSILON, tol, coef, threads)
    return sparse.csr_array(coef)


def rough_values(samples: Samples, C: float, X: Any, threads: int) -> np.ndarray:
    """At the rows X, those of each function that is fitted to the samples."""
    coef = rough_coefficients(samples, C, threads)
    return (X @ (coef @ samples.X).T).toarray() + coef.sum(axis=1)
