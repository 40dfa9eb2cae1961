"""From candidates' held-out values to a short weighted sum of them (Caruana et al. 2004)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import log_softmax

from widemargin.auto.losses import mean_loss
from widemargin.engine.multiclass import class_columns
from widemargin.engine.probability import fit_sharpness
from widemargin.engine.samples import Samples

SHORTLIST = 60
# A ridge on the shares, as a part of the least loss. It fades as the rows pass this many.
RIDGE, ENOUGH_ROWS = 0.06, 500
USUAL_SHARPNESS = 2.0


def choose(
    values: np.ndarray, held_out: Samples, picks: int, score: Callable[[np.ndarray], float] | None
) -> dict[int, float]:
    """Add `picks` times the candidate that most improves the mean. Gives each one's share.

    The best has the highest `score`, if there is one, and among equals the least loss. The ridge
    shares the weight among near equals, since which of them is best is mostly chance.
    """

    def ranked(options: np.ndarray, penalty: Any = 0.0) -> np.ndarray:
        scores = [score(option) for option in options] if score else np.zeros(len(options))
        losses = mean_loss(options, held_out) + penalty
        return np.lexsort((losses, -np.nan_to_num(scores, nan=-np.inf)))

    shortlist = ranked(values)[:SHORTLIST]
    values, times = values[shortlist], np.zeros(len(shortlist))
    ridge = RIDGE * min(1, ENOUGH_ROWS / values.shape[1]) * mean_loss(values, held_out).min()
    for count in range(1, picks + 1):
        total = np.tensordot(times, values, 1)
        times[ranked((total + values) / count, 2 * ridge * times / count**2)[0]] += 1
    return {int(shortlist[k]): float(times[k] / picks) for k in np.flatnonzero(times)}


def log_probabilities(values: np.ndarray, sharpness: float, class_weight: np.ndarray) -> np.ndarray:
    """A class's weight has multiplied its odds in the values, and is taken out again."""
    odds = np.log(class_weight, where=class_weight > 0, out=np.full(len(class_weight), np.inf))
    return log_softmax(sharpness * class_columns(values) - odds, axis=1)


def sharpness_of(values: np.ndarray, held_out: Samples, repeats: int = 1) -> float:
    columns, weights = class_columns(values), held_out.weights / repeats
    return fit_sharpness(columns, held_out.y, weights, USUAL_SHARPNESS)
