"""Probabilities are softmax(sharpness × decision values). This chooses the sharpness."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

USUAL_SHARPNESS = 3.0
FOLDS = 5


def folds(classes: np.ndarray) -> np.ndarray:
    """Deal cases sorted by class into folds. A class's only case gets -1: it is never held out."""
    return np.where(np.bincount(classes)[classes] > 1, np.arange(len(classes)) % FOLDS, -1)


def best_sharpness(columns: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    """Maximise the likelihood of held-out decision values.

    A log-normal prior about the usual value keeps it finite when no held-out case is wrong.
    """

    def cost(log_ratio: float) -> float:
        logs = log_softmax(columns * USUAL_SHARPNESS * np.exp(log_ratio), axis=1)
        return 2 * log_ratio**2 - np.sum(weights * logs[np.arange(len(classes)), classes])

    best = minimize_scalar(cost, bounds=(-8, 4), method="bounded")
    return float(USUAL_SHARPNESS * np.exp(best.x))
