"""Whether the intervals and p-values of `evaluate` keep their level, with fixed parameters.

python benchmarks/intervals.py [TRIALS]

An interval should hold, in 95% of trials, the score that `train`'s model of the same rows has on
many new ones. On noise, a p-value should be 0.05 or less in 5% of trials.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from widemargin import evaluate, train

Sample = tuple[np.ndarray, np.ndarray, np.ndarray | None]
Source = Callable[[np.random.Generator, int], Sample]
FIXED = {"C": 1, "gamma": "scale"}
NEW_UNITS = 2000


def source(columns: int, effect: float, repeats: int = 1, share: float | None = 0.5) -> Source:
    """Units measured `repeats` times. Three columns tell a class, or with no `share` a quantity."""

    def draw(rng: np.random.Generator, units: int) -> Sample:
        y = rng.normal(size=units) if share is None else rng.permutation(units) < share * units
        X, groups = rng.normal(size=(units, columns)), np.repeat(np.arange(units), repeats)
        X[:, :3] += effect * y[:, None]
        if repeats == 1:
            return X, y, None
        return X[groups] + 0.3 * rng.normal(size=(len(groups), columns)), y[groups], groups

    return draw


# The data, its units, and the options.
INTERVALS: dict[str, tuple[Source, int, dict[str, Any]]] = {
    "Noise, 60 × 10": (source(10, 0), 60, FIXED),
    "Noise, 30 samples × 3 scans": (source(10, 0, 3), 30, FIXED),
    "Noise, 40 × 500, select 10": (source(500, 0), 40, FIXED | {"select": 10}),
    "Signal, 60 × 200, select 5": (source(200, 1.2), 60, FIXED | {"select": 5}),
    "Signal, 60 × 10": (source(10, 1), 60, FIXED),
    "Signal, 60 × 10, searched": (source(10, 1), 60, {"kernel": "rbf"}),
    "Strong signal, 40 × 10": (source(10, 2.5), 40, FIXED),
    "Signal, 30 samples × 3 scans": (source(10, 1, 3), 30, FIXED),
    "Signal, 12 samples × 8 scans": (source(5, 1.5, 8), 12, FIXED),
    "One in ten positive, 200 × 10": (source(10, 1.5, share=0.1), 200, FIXED),
    "Regression on noise, 60 × 10": (source(10, 0, share=None), 60, FIXED | {"epsilon": 0.1}),
    "Regression, 60 × 10": (source(10, 1, share=None), 60, FIXED | {"epsilon": 0.1}),
    "Regression, 30 samples × 3 scans": (source(10, 1, 3, None), 30, FIXED | {"epsilon": 0.1}),
}
P_VALUES: dict[str, tuple[Source, int, dict[str, Any]]] = {
    "40 × 10": (source(10, 0), 40, FIXED),
    "20 samples × 3 scans": (source(10, 0, 3), 20, FIXED),
    "20 samples × 3 scans × 200, select 10": (source(200, 0, 3), 20, FIXED | {"select": 10}),
    "10 samples × 3 scans": (source(10, 0, 3), 10, FIXED),
    "Regression, 20 samples × 3 scans": (source(10, 0, 3, None), 20, FIXED | {"epsilon": 0.1}),
}


def coverage(draw: Source, units: int, options: dict[str, Any], trials: int) -> str:
    covered, gaps = [], []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        (X, y, groups), new = draw(rng, units), draw(rng, NEW_UNITS)[:2]
        result = evaluate(X, y, groups=groups, jobs=1, **options)
        calibrated = {"probability": True} if y.dtype == bool else {}
        model = train(X, y, groups=groups, test=new, jobs=1, **options, **calibrated)
        true = model.training.test.metrics
        covered.append([low <= true[k] <= high for k, (low, high) in result.intervals.items()])
        gaps.append(result.score - true[result.metric])
    shares = (f"{k} {share:.1%}" for k, share in zip(true, np.mean(covered, 0), strict=True))
    return f"bias {np.mean(gaps):+.3f}; covered: {', '.join(shares)}"


def level(draw: Source, units: int, options: dict[str, Any], trials: int) -> str:
    found = []
    for seed in range(trials):
        X, y, groups = draw(np.random.default_rng(seed), units)
        result = evaluate(X, y, groups=groups, folds=4, permutations=19, jobs=1, **options)
        found.append(result.p_value == 0.05)
    return f"p ≤ 0.05 in {np.mean(found):.1%}"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    for measure, cases in (coverage, INTERVALS), (level, P_VALUES):
        for name, case in cases.items():
            print(f"{name}: {measure(*case, trials)}", flush=True)
