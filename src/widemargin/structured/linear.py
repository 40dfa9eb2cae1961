"""Linear machines for more rows than a kernel matrix may have."""

from typing import Any

import numpy as np

from widemargin.engine import fitting
from widemargin.engine.kernels import Kernel
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.structured.machines import recipe_for

# The curved kernel sets every row apart from the others, which acts as a ridge of about this C.
HIGHEST_C = 2.0


def rough_values(samples: Samples, C: float, X: Any, threads: int) -> np.ndarray:
    """At the CSR rows X, those of each function that is fitted to the samples.

    A function whose samples all lie on one side is that side's sign.
    """
    recipe, totals = recipe_for(samples, C), samples.totals()
    scheme, learnable = recipe.scheme, recipe.scheme.learnable(totals)
    values = np.tile(np.where(scheme.sides(totals)[0] > 0, 1.0, -1.0), (X.shape[0], 1))
    if len(learnable):
        fit = fitting.fit(samples, recipe, Kernel("linear"), Settings(threads))
        weights = scheme.unpack(fit.dual_coef, fit.n_support) @ fit.vectors
        values[:, learnable] = ((X @ weights.T).toarray() + fit.intercept)[:, learnable]
    return values
