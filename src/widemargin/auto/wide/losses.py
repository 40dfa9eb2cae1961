"""The loss of every SVM for a wide table, and of the choice among them: squared slack.

Its minimiser is the mean of a target, or twice a class's probability less one. The hinge's is a
median or a sign, which ranks cases worse and gains less from being averaged.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from widemargin.engine import ridge
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import Split
from widemargin.engine.formulations import Formulation, c_classification, epsilon_regression
from widemargin.engine.kernels import PRECOMPUTED
from widemargin.engine.paths import Paths
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings

CLASS_LOSS, NUMBER_LOSS = "squared_hinge", "squared_epsilon_insensitive"
EPSILON = 0.02  # in standard deviations of the target
# Fits that only steer the choice are rough, and run side by side on a thread each.
ROUGH_TOL, SETTINGS = 1e-2, Settings(threads=1, max_iter=500_000)


def formulation_for(samples: Samples, C: float) -> Formulation:
    """A regression's target has been standardised."""
    if samples.classes is None:
        return partial(epsilon_regression, C=C, epsilon=EPSILON, loss=NUMBER_LOSS, tol=ROUGH_TOL)
    return partial(c_classification, C=C, loss=CLASS_LOSS, tol=ROUGH_TOL)


def along_C(
    samples: Samples, splits: Sequence[Split], Cs: np.ndarray, settings: Settings
) -> tuple[HeldOut, np.ndarray]:
    """Held-out values by entry, function and C; and whether each C could be solved.

    The samples' X is their kernel matrix.
    """
    if samples.is_joint:
        return ridge.held_out(samples, splits, Cs.tolist()), np.ones(len(Cs), dtype=bool)
    paths, unit = Paths(samples, splits, one_vs_rest=True), formulation_for(samples, 1.0)
    held_out, support, _ = paths.cross_validate(PRECOMPUTED, unit, Cs, settings, raw=True)
    return held_out, ~np.isnan(support).any(axis=0)


def mean_loss(values: np.ndarray, samples: Samples) -> np.ndarray:
    """Of decision values whose last two axes are the samples' rows and the functions."""
    if samples.classes is None:
        slack = values - samples.y.reshape(len(samples.y), -1)
    else:
        positive = samples.y[:, None] == np.arange(len(samples.classes))[-values.shape[-1] :]
        slack = np.maximum(1 - np.where(positive, values, -values), 0)
    return np.einsum("...ij,...ij,i->...", slack, slack, samples.weights / samples.weights.sum())
