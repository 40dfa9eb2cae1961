"""The SVM of coded cases: on their kernel matrix if they are few, and on the codes if not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from widemargin.engine import fitting
from widemargin.engine.kernels import PRECOMPUTED
from widemargin.engine.outer_loop import side_by_side
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.series.codes import Codes
from widemargin.series.descent import descend

# One matrix serves all of a model's functions, while descent starts afresh for each. So the matrix
# is made for up to so many cases a function, within these limits.
_CASES_PER_FUNCTION, _MATRIX_LIMITS = 400, (3000, 12_000)


Solver = Callable[[Samples, fitting.Recipe], tuple[fitting.Fit, np.ndarray]]


def solver_of(codes: Codes, functions: int, threads: int) -> Solver:
    """On the kernel, scaled to unit variance. It gives a fit, and that folded into `coef_`."""
    count, settings = len(codes), Settings(threads)
    X: Any
    if count <= np.clip(_CASES_PER_FUNCTION * functions, *_MATRIX_LIMITS):
        matrix = codes.matrix(np.arange(count), threads)
        variance = float(matrix.diagonal().mean() - matrix.mean()) or 1.0
        matrix /= variance
        codes = Codes(codes.parts, codes.factors / variance)
        X, solve = matrix, None
    else:
        mean = codes.product(np.ones(count), threads).mean() / count
        codes = Codes(codes.parts, codes.factors / (codes.diagonal.mean() - mean or 1.0))
        X, solve = codes, partial(side_by_side, partial(descend, codes), settings)

    def solver(samples: Samples, recipe: fitting.Recipe) -> tuple[fitting.Fit, np.ndarray]:
        fit = fitting.fit(samples._replace(X=X), recipe, PRECOMPUTED, settings, solve=solve)
        dual = np.zeros((len(fit.dual_coef), count))
        dual[:, fit.support] = fit.dual_coef
        return fit, codes.coefficients(dual, threads)

    return solver
