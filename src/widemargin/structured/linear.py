"""Linear machines for more rows than a kernel matrix may have."""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin.engine import fitting
from widemargin.engine.kernels import Kernel
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.structured.machines import recipe_for

# The curved kernel sets every row apart from the others, which acts as a ridge of about this C.
HIGHEST_C = 2.0


def rough_coefficients(samples: Samples, C: float, threads: int) -> sparse.csr_array:
    """By function and row. The rows are CSR."""
    return _functions(samples, C, threads)[0]


def rough_values(samples: Samples, C: float, X: Any, threads: int) -> np.ndarray:
    """At the rows X, those of each function that is fitted to the samples."""
    coef, intercept = _functions(samples, C, threads)
    return (X @ (coef @ samples.X).T).toarray() + intercept


def _functions(samples: Samples, C: float, threads: int) -> tuple[sparse.csr_array, np.ndarray]:
    """A function whose rows all lie on one side is that side's sign."""
    recipe, totals = recipe_for(samples, C), samples.totals()
    scheme, learnable = recipe.scheme, recipe.scheme.learnable(totals)
    shape = len(scheme), len(samples.weights)
    intercept = np.where(scheme.sides(totals)[0] > 0, 1.0, -1.0)
    if not len(learnable):
        return sparse.csr_array(shape), intercept
    fit = fitting.fit(samples, recipe, Kernel("linear"), Settings(threads))
    intercept[learnable] = fit.intercept[learnable]
    coef = scheme.unpack(fit.dual_coef, fit.n_support)
    return sparse.csr_array((coef.data, fit.support[coef.indices], coef.indptr), shape), intercept
