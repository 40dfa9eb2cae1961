"""From candidates' held-out values to a short weighted sum of them (Caruana et al. 2004)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from widemargin.auto.family import Family
from widemargin.engine.multiclass import class_columns
from widemargin.engine.probability import fit_sharpness
from widemargin.engine.samples import Samples

SHORTLIST = 60
# A family's ridge fades as the rows pass this many.
ENOUGH_ROWS = 500
# A smaller model is taken if its loss, with a standard error added, is at most this much more.
NEGLIGIBLE, BATCHES = 0.003, 20

# Takes values by candidate, row and function, and gives a number for each candidate.
Judge = Callable[[np.ndarray], np.ndarray]


def choose(
    values: np.ndarray, held_out: Samples, family: Family, score: Judge | None = None
) -> np.ndarray:
    """Add, again and again, the candidate that most improves the mean. Gives each one's share.

    The best has the highest `score`, if there is one, and among equals the least loss. The ridge
    shares the weight among near equals, since which of them is best is mostly chance.
    """
    loss, picks = partial(family.loss, held_out=held_out), family.most_members

    def ranked(options: np.ndarray, penalty: Any = 0.0) -> np.ndarray:
        scores = score(options) if score else np.zeros(len(options))
        return np.lexsort((loss(options) + penalty, -np.nan_to_num(scores, nan=-np.inf)))

    shares, shortlist = np.zeros(len(values)), ranked(values)[:SHORTLIST]
    values, times = values[shortlist], np.zeros(len(shortlist))
    ridge = family.ridge * min(1, ENOUGH_ROWS / values.shape[1]) * loss(values).min()
    for count in range(1, picks + 1):
        total = np.tensordot(times, values, 1)
        times[ranked((total + values) / count, 2 * ridge * times / count**2)[0]] += 1
    shares[shortlist] = times / picks
    return shares


def choose_small(
    values: np.ndarray,
    sizes: np.ndarray,
    held_out: Samples,
    family: Family,
    score: Judge | None = None,
) -> np.ndarray:
    """As `choose`, among candidates of one size: the least that is shown to do as well."""
    options = np.zeros((len(set(sizes)), len(values)))
    for shares, size in zip(options, np.unique(sizes), strict=True):
        shares[sizes == size] = choose(values[sizes == size], held_out, family, score)
    if len(options) == 1:
        return options[0]
    sums, best = np.tensordot(options, values, 1), len(options) - 1
    batches = [np.arange(k, values.shape[1], BATCHES) for k in range(min(BATCHES, values.shape[1]))]
    losses = np.transpose([family.loss(sums[:, at], held_out.take(at, None)) for at in batches])
    for smaller in reversed(range(best)):
        excess = losses[smaller] - losses[best]
        if excess.mean() + excess.std() / np.sqrt(len(excess)) <= NEGLIGIBLE * losses[best].mean():
            best = smaller
    return options[best]


def log_probabilities(values: np.ndarray, sharpness: float, class_weight: np.ndarray) -> np.ndarray:
    """A class's weight has multiplied its odds in the values, and is taken out again."""
    odds = np.log(class_weight, where=class_weight > 0, out=np.full(len(class_weight), np.inf))
    logs = sharpness * class_columns(values) - odds
    logs -= logs.max(axis=1, keepdims=True)  # SciPy's log_softmax takes longer than a small member
    return logs - np.log(np.exp(logs).sum(axis=1, keepdims=True))


def sharpness_of(values: np.ndarray, held_out: Samples, usual: float, repeats: float = 1) -> float:
    return fit_sharpness(class_columns(values), held_out.y, held_out.weights / repeats, usual)
