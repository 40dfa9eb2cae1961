"""Probabilities are softmax(sharpness × decision values). This chooses the sharpness."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

USUAL_SHARPNESS = 3.0


def best_sharpness(columns: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    """Maximise the likelihood of held-out decision values.

    A log-normal prior about the usual value keeps it finite when no held-out case is wrong. A
    class that a fold did not learn has the value -inf, and its cases there tell nothing.
    """
    told = np.isfinite(columns[np.arange(len(classes)), classes])
    columns, classes, weights = columns[told], classes[told], weights[told]

    def cost(log_ratio: float) -> float:
        logs = log_softmax(columns * USUAL_SHARPNESS * np.exp(log_ratio), axis=1)
        return 2 * log_ratio**2 - np.sum(weights * logs[np.arange(len(classes)), classes])

    best = minimize_scalar(cost, bounds=(-8, 4), method="bounded")
    return float(USUAL_SHARPNESS * np.exp(best.x))
