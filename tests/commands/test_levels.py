"""On noise, `evaluate` stays at chance, and its intervals and p-values keep their level.

benchmarks/intervals.py does the same with more trials, and with a signal.
"""

import numpy as np
import pytest
from scipy import stats

from widemargin import evaluate
from widemargin.validation import statistics

FIXED = {"C": 1, "gamma": "scale", "folds": 3, "jobs": 1}
TRIALS = 36
MOST_MISSES = stats.binom.isf(0.02, TRIALS, 0.05)


@pytest.fixture(autouse=True)
def _few_draws(monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", (30, 30))


def noise(seed, scans, quantity=False):
    """24 samples, each with a label of its own and scanned so many times."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(24), scans)
    X = rng.normal(size=(24, 60))[groups] + rng.normal(size=(len(groups), 60)) / 4
    y = rng.normal(size=24) if quantity else rng.permutation(24) % 2
    return X, y[groups], groups if scans > 1 else None


@pytest.mark.parametrize(("scans", "select"), [(1, None), (3, 5)])
def test_classes(scans, select):
    results = []
    for seed in range(TRIALS):
        X, y, groups = noise(seed, scans)
        results.append(evaluate(X, y, groups=groups, select=select, permutations=4, **FIXED))
    assert np.mean([result.score for result in results]) == pytest.approx(0.5, abs=0.05)
    for metric in "accuracy", "roc_auc":
        low, high = np.transpose([result.intervals[metric] for result in results])
        assert np.sum((low > 0.5) | (high < 0.5)) <= MOST_MISSES
    smallest = sum(result.p_value == 1 / 5 for result in results)
    assert 0 < smallest <= stats.binom.isf(0.02, TRIALS, 1 / 5)


def test_a_quantity_with_scans_and_selection():
    results = []
    for seed in range(TRIALS):
        X, y, groups = noise(seed, 3, quantity=True)
        options = {"groups": groups, "select": 5, "epsilon": 0.1, "permutations": 4}
        results.append(evaluate(X, y, **options, **FIXED))
    assert np.mean([result.score for result in results]) < 0
    assert sum(result.interval[0] > result.baseline for result in results) <= 1
    assert 0 < sum(r.p_value == 1 / 5 for r in results) <= stats.binom.isf(0.02, TRIALS, 1 / 5)


def test_scans_without_their_groups_flatter_only_if_called_independent():
    X, y, _ = noise(0, 3)
    assert evaluate(X, y, independent=True, **FIXED).interval[0] > 0.5
    assert evaluate(X, y, **FIXED).interval[0] < 0.5
