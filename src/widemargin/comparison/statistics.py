"""Intervals and paired tests for accuracy. docs/comparing.md gives the reason for each choice.

`correct` says for each test case whether a classifier got it right, and `fold` says which fold
tested the case: all zeros for a single split.
"""

from typing import Literal

import numpy as np
from scipy import stats

LEVEL = 0.05

Verdict = Literal["better", "worse", "no clear difference"]


def verdict(p_value: float, first: np.ndarray, second: np.ndarray) -> Verdict:
    """How the first classifier stands to the second."""
    if p_value >= LEVEL:
        return "no clear difference"
    return "better" if first.sum() > second.sum() else "worse"


def interval(
    correct: np.ndarray, fold: np.ndarray, groups: np.ndarray | None = None
) -> tuple[float, float]:
    """Wilson's 95% interval, on as many independent cases as the test cases are worth."""
    n, accuracy = len(correct) / _overlap(fold) / _clustering(correct, groups), correct.mean()
    z = stats.norm.isf(LEVEL / 2)
    centre = accuracy + z**2 / (2 * n)
    half = z * np.sqrt(accuracy * (1 - accuracy) / n + z**2 / (4 * n**2))
    low, high = (centre - half) / (1 + z**2 / n), (centre + half) / (1 + z**2 / n)
    return float(np.clip(low, 0, accuracy)), float(np.clip(high, accuracy, 1))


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


def _clustering(correct: np.ndarray, groups: np.ndarray | None) -> float:
    """How much the likeness of cases within a group inflates the variance of their mean."""
    if groups is None or correct.var() == 0:
        return 1.0
    residuals = correct - correct.mean()
    return max(1.0, np.sum(np.bincount(groups, residuals) ** 2) / np.sum(residuals**2))
