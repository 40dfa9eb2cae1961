"""Least-squares SVMs for several targets, which share one kernel matrix and one factorisation.

    minimise  ½ αᵀKα + C Σ weightᵢ (yᵢ − mean − fᵢ)²  for each column of y,  where f = Kα

It is support vector regression with squared slack and no tube, so C means what it does there.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from widemargin.engine import smooth
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.folds import Split
from widemargin.engine.samples import Samples

# With more rows, conjugate gradients are quicker than a factorisation.
MOST_TO_FACTOR = 700
# A solution that is only tried on held-out rows may be rough.
TOL, ROUGH_TOL = 1e-3, 1e-2

Solution = tuple[np.ndarray, np.ndarray]  # α, by row and target; and each target's mean


def solve(samples: Samples, C: float, tol: float = TOL) -> Solution:
    """The samples' X is their kernel matrix, and each has weight."""
    return next(_solutions(samples, [C], tol))


def held_out(samples: Samples, splits: Sequence[Split], Cs: Sequence[float]) -> HeldOut:
    """The values are by entry, target and C. The samples' X is their kernel matrix."""

    def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        K, across = samples.X[np.ix_(train, train)], samples.X[np.ix_(test, train)]
        solutions = _solutions(samples.take(train, K), Cs, ROUGH_TOL)
        return np.stack([across @ alpha + means for alpha, means in solutions], axis=-1)

    return cross_validate(predict, splits)


def _solutions(samples: Samples, Cs: Sequence[float], tol: float) -> Iterator[Solution]:
    K, weights = samples.X, samples.weights
    means = np.average(samples.y, axis=0, weights=weights)
    y, gram = samples.y - means, None
    if len(K) > MOST_TO_FACTOR:
        gram = smooth.Gram.of_matrix(K, np.random.RandomState(0).permutation(len(K)))
    for C in Cs:
        costs = (2 * C * weights).clip(1e-12)
        if gram:
            yield smooth.solve(gram, smooth.SmoothProblem(y, costs[:, None], False), tol), means
        else:
            ridged = K.copy()
            ridged.flat[:: len(K) + 1] += 1 / costs + smooth.JITTER
            factor = cho_factor(ridged.T, lower=True, overwrite_a=True, check_finite=False)
            yield cho_solve(factor, y, check_finite=False), means
