"""Intervals and paired tests. docs/evaluating.md and docs/comparing.md give the reasons.

`correct` says for each test case whether a classifier got it right, and `fold` says which fold
tested the case: all zeros for a single split.
"""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy import stats

from widemargin.targets.metrics import SHARES, score_of_no_loss
from widemargin.validation.predictions import Predictions

LEVEL = 0.05
_Z = stats.norm.isf(LEVEL / 2)
# A bootstrap draws as often as this many values allow, within these bounds.
_BOOTSTRAP_VALUES, _DRAWS = 4_000_000, (60, 400)

Verdict = Literal["better", "worse", "no clear difference"]


def verdict(p_value: float, first: float, second: float) -> Verdict:
    """How the first score stands to the second."""
    if p_value >= LEVEL:
        return "no clear difference"
    return "better" if first > second else "worse"


def interval_of(predictions: Predictions, metric: str) -> tuple[float, float]:
    """A 95% interval for any score, on a scale that keeps it within the score's range."""
    score = predictions.score(metric)
    if np.isnan(score):
        return np.nan, np.nan
    if metric in SHARES:
        part = predictions.take(predictions.rows_of(metric))
        return interval(part.truth == part.predicted, predictions.fold, part.groups)
    draws = _bootstrap(lambda drawn: drawn.score(metric), predictions)
    quantile = stats.t.isf(LEVEL / 2, max(1, min(_units(predictions).max(), len(draws) - 1)))
    if (best := score_of_no_loss(metric)) is not None:
        losses = np.abs(draws - best)
        reach = quantile * _error(np.log(losses[losses > 0]), predictions)
        low, high = sorted(best + (score - best) * np.exp([-reach, reach]))
        if metric == "brier":  # a mean of bounded losses varies no more than a share of rows does
            most = 1 if len(predictions.classes) == 2 else 2
            units = (_units(predictions).max() + 1) / _overlap(predictions.fold)
            high = min(high, most * _wilson(score / most, units)[1])
        return float(low), float(high)
    error = _error(draws, predictions)
    if re.search("mutual_info_score|likelihood", metric):
        return float(score - quantile * error), float(score + quantile * error)
    least = -1.0 if re.match("matthews|adjusted", metric) else 0.0
    share, error = (score - least) / (1 - least), error / (1 - least) * quantile / _Z
    if error > 1e-9:  # near the best score a bootstrap sees too little, so the rows bound it
        sizes = _class_sizes(predictions, np.arange(len(predictions.truth)))
        worth = min(share * (1 - share) / error**2, len(sizes) ** 2 / np.sum(1 / sizes))
    else:
        sizes = _class_sizes(predictions, _units(predictions))
        worth = min(len(sizes) * sizes.min(), _units(predictions).max() + 1) / _overlap(
            predictions.fold
        )
    low, high = _wilson(share, worth)
    return least + (1 - least) * low, least + (1 - least) * high


def interval(
    correct: np.ndarray, fold: np.ndarray, groups: np.ndarray | None = None
) -> tuple[float, float]:
    """Wilson's 95% interval, on as many independent cases as the test cases are worth."""
    return _wilson(correct.mean(), _worth(correct, groups) / _overlap(fold))


def p_value_of(first: Predictions, second: Predictions, metric: str) -> float:
    """The two-sided p-value for two methods scoring alike on the same rows."""
    p = 0.0
    if metric == "accuracy":
        p = paired_test(first.predicted == first.truth, second.predicted == first.truth, first.fold)
        if first.groups is None or first.fold.any():  # the folds' t-test sees the groups
            return p
    best = score_of_no_loss(metric)

    def gap(a: Predictions, b: Predictions) -> float:
        """Of two losses their log ratio, from which the spread of the target cancels."""
        scores = np.array([a.score(metric), b.score(metric)])
        return np.diff(scores if best is None else np.log(np.abs(scores - best) + 1e-300))[0]

    draws = _bootstrap(gap, first, second)
    difference, error = abs(gap(first, second)), _error(draws, first)
    if not difference > 1e-12:
        return 1.0
    units = int(_units(first).max()) + 1
    if units <= _DRAWS[0]:  # a bootstrap of so few falls short, and a jackknife does not
        error = max(error, _jackknife_error(gap, first, second))
    by_t = 2 * stats.t.sf(difference / error, max(1, min(units, len(draws)) - 1)) if error else 0
    # Even if one method wins in every group, that is only so many tosses of a coin.
    return float(min(1, max(p, by_t, 2.0 ** (1 - units))))


def paired_test(first: np.ndarray, second: np.ndarray, fold: np.ndarray) -> float:
    """The two-sided p-value for two classifiers being equally accurate."""
    p = mcnemar(first, second)
    if fold.max() == 0:
        return p
    # A few small folds can agree exactly by chance, which a t-test takes for certainty.
    return max(p, corrected_t_test(first, second, fold))


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """McNemar's exact test: are the cases that only one gets right split like coin tosses?"""
    wins, losses = np.sum(first & ~second), np.sum(second & ~first)
    return min(1.0, float(2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))


def corrected_t_test(first: np.ndarray, second: np.ndarray, fold: np.ndarray) -> float:
    """Nadeau and Bengio's (2003) t-test on the folds' differences in accuracy."""
    differences = np.bincount(fold, first.astype(float) - second) / np.bincount(fold)
    k, mean = len(differences), differences.mean()
    variance = differences.var(ddof=1) / k * _overlap(fold)
    if variance == 0:
        return float(mean == 0)
    return float(2 * stats.t.sf(abs(mean) / np.sqrt(variance), k - 1))


def holm(p_values: list[float]) -> list[float]:
    """Holm's adjustment: the chance of any false finding in the whole list stays under LEVEL."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _overlap(fold: np.ndarray) -> float:
    """How much sharing training rows inflates the variance of a mean over k folds."""
    k = fold.max() + 1
    return 1.0 if k == 1 else 1 + k / (k - 1)


def _wilson(share: float, n: float) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * n)
    half = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    low, high = (centre - half) / (1 + _Z**2 / n), (centre + half) / (1 + _Z**2 / n)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def _worth(correct: np.ndarray, groups: np.ndarray | None) -> float:
    """The independent cases that would fix the mean as well (Korn and Graubard 1998).

    That is at most the rows, and at least what they would be worth if each group were copies.
    """
    if groups is None:
        return len(correct)
    sizes, count = np.bincount(groups), len(np.unique(groups))
    least = sizes.sum() ** 2 / np.sum(sizes**2)
    if correct.var() == 0 or count == 1:
        return least
    variance = np.sum(np.bincount(groups, correct - correct.mean()) ** 2) / len(correct) ** 2
    variance *= count / (count - 1) * (stats.t.isf(LEVEL / 2, count - 1) / _Z) ** 2
    return max(least, correct.var() / max(variance, correct.var() / len(correct)))


def _class_sizes(predictions: Predictions, units: np.ndarray) -> np.ndarray:
    """How many of the rows or groups have each class that occurs."""
    return np.unique(np.unique([predictions.truth, units], axis=1)[0], return_counts=True)[1]


def _units(predictions: Predictions) -> np.ndarray:
    return np.arange(len(predictions.truth)) if predictions.groups is None else predictions.groups


def _bootstrap(statistic: Callable[..., float], *predictions: Predictions) -> np.ndarray:
    """The statistic of groups drawn with replacement, wherever it is defined."""
    first = predictions[0]
    units, rng, draws = _units(first), np.random.default_rng(0), []
    count, values = units.max() + 1, (units if first.strengths is None else first.strengths).size
    for _ in range(np.clip(_BOOTSTRAP_VALUES // values, *_DRAWS)):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(units)), times[units])
        draws.append(statistic(*(one.take(rows) for one in predictions)))
    return np.array(draws)[np.isfinite(draws)]


def _jackknife_error(statistic: Callable[..., float], *predictions: Predictions) -> float:
    """The standard error, from leaving out each group in turn."""
    units = _units(predictions[0])
    rests = (np.flatnonzero(units != unit) for unit in np.unique(units))
    values = np.array(
        [statistic(*(o.take(rows) for o in predictions)) for rows in rests if len(rows)]
    )
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return 0.0
    return float(np.sqrt(values.var() * (len(values) - 1) * _overlap(predictions[0].fold)))


def _error(draws: np.ndarray, predictions: Predictions) -> float:
    """The standard error, with the bootstrap's shortfall on few groups and the folds' overlap."""
    if len(draws) < 2:
        return 0.0
    units = _units(predictions).max() + 1
    return float(
        np.sqrt(draws.var(ddof=1) * units / max(1, units - 1) * _overlap(predictions.fold))
    )
