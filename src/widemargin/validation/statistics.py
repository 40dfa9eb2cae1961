"""Intervals and paired tests. docs/reference/statistics.md gives the reasons.

`correct` says for each test case whether a classifier got it right, and `fold` says which fold
tested the case: all zeros for a single split.
"""

import re
from collections.abc import Callable
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy import stats

from widemargin.targets.metrics import SHARES, SHARES_OF_CALLS, score_of_no_loss, usual_name
from widemargin.validation.predictions import Predictions

LEVEL = 0.05
_Z = stats.norm.isf(LEVEL / 2)
# A bootstrap draws as often as this many values allow, within these bounds.
_BOOTSTRAP_VALUES, _DRAWS = 4_000_000, (60, 400)
# Most samples from a long tail lack the rare errors that make much of the true loss, and no
# bootstrap can draw them. So a loss may be higher by this many standard errors, times its squared
# skewness. Simulation sets it: enough for lognormal errors, and little for normal ones.
_LONG_TAIL = 20

Verdict = Literal["better", "worse", "no clear difference"]

# One method's draws serve its interval and each of its paired tests.
_bootstraps: WeakKeyDictionary[Predictions, dict[str, np.ndarray]] = WeakKeyDictionary()


def verdict(p_value: float, first: float, second: float) -> Verdict:
    """How the first score stands to the second."""
    if p_value >= LEVEL:
        return "no clear difference"
    return "better" if first > second else "worse"


def interval_of(predictions: Predictions, metric: str) -> tuple[float, float]:
    """A 95% interval for any score, on a scale that keeps it within the score's range."""
    score, usual = predictions.score(metric), usual_name(metric, predictions.classes)
    if np.isnan(score):
        return np.nan, np.nan
    if usual in SHARES or usual in SHARES_OF_CALLS:
        return _share_interval(predictions, usual)
    if (best := score_of_no_loss(metric)) is not None:
        low, high = sorted(best + (score - best) * _factors_of_a_loss(predictions, usual))
        return float(low), float(high)
    draws = _finite(_bootstrap(predictions, usual))
    reach = _reach(draws, predictions)
    if re.search("mutual_info_score|likelihood", metric):
        return score - reach, score + reach
    least = -1.0 if re.match("matthews|adjusted", metric) else 0.0
    share, error = (score - least) / (1 - least), reach / (1 - least) / _Z
    if error > 1e-9 and 0 < share < 1:
        # Near the best score a bootstrap sees too little, so the rows bound it.
        sizes = _class_sizes(predictions, np.arange(len(predictions.truth)))
        worth = min(share * (1 - share) / error**2, len(sizes) ** 2 / np.sum(1 / sizes))
    else:
        sizes = _class_sizes(predictions, predictions.units)
        worth = min(len(sizes) * sizes.min(), _count(predictions)) / _overlap(predictions.fold)
    low, high = _wilson(share, worth)
    return least + (1 - least) * low, least + (1 - least) * high


def _share_interval(predictions: Predictions, metric: str) -> tuple[float, float]:
    """Wilson's, on the rows that the share is of."""
    rows = predictions.rows_of(metric)
    if not rows.any():
        return 0.0, 1.0
    correct = (predictions.truth == predictions.predicted)[rows]
    low, high = interval(correct, predictions.fold, predictions.units[rows])
    if metric == "f1":  # which rises with Jaccard's index J, as 2J / (1 + J)
        return 2 * low / (1 + low), 2 * high / (1 + high)
    return low, high


def _factors_of_a_loss(predictions: Predictions, metric: str) -> np.ndarray:
    """The least and the most that the true loss may be, as multiples of the one that was seen."""
    best = score_of_no_loss(metric)
    losses = np.abs(_finite(_bootstrap(predictions, metric)) - best)
    root = 2 if re.search("rmse|root", metric) else 1
    logs = root * np.log(losses[losses > 0])
    low, high = np.exp(np.array([-1, 1]) * _reach(logs, predictions))
    high += _LONG_TAIL * _error(logs, predictions) * _skewness(predictions, metric) ** 2
    if metric == "brier" and (score := predictions.score(metric)):
        # A mean of bounded losses varies no more than a share of rows does.
        most = 1 if len(predictions.classes) == 2 else 2
        worth = _count(predictions) / _overlap(predictions.fold)
        high = min(high, most * _wilson(score / most, worth)[1] / score)
    return np.array([low, high]) ** (1 / root)


def _skewness(predictions: Predictions, metric: str) -> float:
    """That of a mean loss: 0 if its terms are symmetric, and near 1 if one group has it all."""
    losses = predictions.losses(metric)
    if losses is None or not np.ptp(losses):
        return 0.0
    terms = np.bincount(predictions.units, losses / losses.mean() - 1)
    return max(0.0, float(np.sum(terms**3) / (np.sum(terms**2) ** 1.5 + 1e-300)))


def interval(
    correct: np.ndarray, fold: np.ndarray, groups: np.ndarray | None = None
) -> tuple[float, float]:
    """Wilson's 95% interval, on as many independent cases as the test cases are worth."""
    return _wilson(correct.mean(), _worth(correct, groups) / _overlap(fold))


def p_value_of(first: Predictions, second: Predictions, metric: str) -> float:
    """The two-sided p-value for two methods scoring alike on the same rows."""
    p, metric = 0.0, usual_name(metric, first.classes)
    if metric == "accuracy":
        p = paired_test(first.predicted == first.truth, second.predicted == first.truth, first.fold)
        if first.groups is None or np.ptp(first.fold):  # the folds' t-test sees the groups
            return p
    best = score_of_no_loss(metric)

    def scaled(scores: Any) -> Any:
        """Losses are compared by their log ratio, from which the spread of the target cancels."""
        return scores if best is None else np.log(np.abs(scores - best) + 1e-300)

    def gap(a: Predictions, b: Predictions) -> float:
        return scaled(b.score(metric)) - scaled(a.score(metric))

    ours, theirs = _bootstrap(first, metric), _bootstrap(second, metric)
    draws = _finite(scaled(theirs[: len(ours)]) - scaled(ours[: len(theirs)]))
    difference, error = abs(gap(first, second)), _error(draws, first)
    if not difference > 1e-12:
        return 1.0
    units = _count(first)
    if units <= _DRAWS[0]:  # a bootstrap of so few falls short, and a jackknife does not
        error = max(error, _jackknife_error(gap, first, second))
    by_t = 2 * stats.t.sf(difference / error, max(1, min(units, len(draws)) - 1)) if error else 0
    # Even if one method wins in every group, that is only so many tosses of a coin.
    return float(min(1, max(p, by_t, 2.0 ** (1 - units))))


def paired_test(first: np.ndarray, second: np.ndarray, fold: np.ndarray) -> float:
    """The two-sided p-value for two classifiers being equally accurate."""
    p = mcnemar(first, second)
    if not np.ptp(fold):
        return p
    # A few small folds can agree exactly by chance, which a t-test takes for certainty.
    return max(p, corrected_t_test(first, second, fold))


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """McNemar's exact test: are the cases that only one gets right split like coin tosses?"""
    wins, losses = np.sum(first & ~second), np.sum(second & ~first)
    return min(1.0, float(2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))


def corrected_t_test(first: np.ndarray, second: np.ndarray, fold: np.ndarray) -> float:
    """Nadeau and Bengio's (2003) t-test on the folds' differences in accuracy."""
    fold = np.unique(fold, return_inverse=True)[1]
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
    k = np.count_nonzero(np.bincount(fold))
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
    if groups is None or np.bincount(groups).max() == 1:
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
    return np.unique(np.unique([predictions.strata, units], axis=1)[0], return_counts=True)[1]


def _count(predictions: Predictions) -> int:
    return int(predictions.units.max()) + 1


def _bootstrap(predictions: Predictions, metric: str) -> np.ndarray:
    """The scores of groups drawn with replacement. Predictions of the same rows draw alike."""
    known = _bootstraps.setdefault(predictions, {})
    if metric in known:
        return known[metric]
    units, strengths, rng = predictions.units, predictions.strengths, np.random.default_rng(0)
    count, values, draws = units.max() + 1, (units if strengths is None else strengths).size, []
    for _ in range(np.clip(_BOOTSTRAP_VALUES // values, *_DRAWS)):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        draws.append(predictions.take(np.repeat(np.arange(len(units)), times[units])).score(metric))
    return known.setdefault(metric, np.array(draws))


def _finite(draws: np.ndarray) -> np.ndarray:
    return draws[np.isfinite(draws)]


def _jackknife_error(statistic: Callable[..., float], *predictions: Predictions) -> float:
    """The standard error, from leaving out each group in turn."""
    units = predictions[0].units
    rests = (np.flatnonzero(units != unit) for unit in np.unique(units))
    values = np.array(
        [statistic(*(o.take(rows) for o in predictions)) for rows in rests if len(rows)]
    )
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return 0.0
    return float(np.sqrt(values.var() * (len(values) - 1) * _overlap(predictions[0].fold)))


def _reach(draws: np.ndarray, predictions: Predictions) -> float:
    """Half the width of Student's interval."""
    freedom = max(1, min(_count(predictions), len(draws)) - 1)
    return float(stats.t.isf(LEVEL / 2, freedom) * _error(draws, predictions))


def _error(draws: np.ndarray, predictions: Predictions) -> float:
    """The standard error, with the bootstrap's shortfall on few groups and the folds' overlap."""
    if len(draws) < 2:
        return 0.0
    units = _count(predictions)
    return float(
        np.sqrt(draws.var(ddof=1) * units / max(1, units - 1) * _overlap(predictions.fold))
    )
