"""Whether the default options keep their promises on simulated data.

python benchmarks/levels.py [TRIALS] [WORD]

Nothing is told about how the rows were made. `evaluate`'s score should be, on average, that of
`train`'s model on fresh rows, and its interval should hold that score in 95% of trials. Of the
fresh rows, 90% should lie in their intervals, 90% of each class in their sets, and 90% of the cases
above a cut-off for that sensitivity. A one-class model should pass 90%. A WORD picks the kinds of
data.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import signal

from widemargin import evaluate, train
from widemargin.commands.experiment import Experiment

# The second run, on shuffled folds, only fills in a sentence, and would take most of the time.
Experiment.note_the_shuffled_score = lambda *_: None

# Features, and a quantity, for so many rows. Any further rows are fresh.
Source = Callable[[np.random.Generator, int], tuple[pd.DataFrame, np.ndarray]]
LEVEL, FRESH, COLUMNS = 0.9, 3000, 8


def table(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X, columns=[*"abcdefgh"])


def effect(X: np.ndarray) -> np.ndarray:
    return X[:, 0] + X[:, 1]


def independent(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    X = rng.normal(size=(rows, COLUMNS))
    return table(X), effect(X) + rng.normal(size=rows)


def units(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Five visits of each patient, who has a column and a level of their own."""
    unit = np.arange(rows) // 5
    X = rng.normal(size=(rows, COLUMNS))[unit] + 0.4 * rng.normal(size=(rows, COLUMNS))
    y = effect(X) + rng.normal(size=rows)[unit] + 0.3 * rng.normal(size=rows)
    return table(X).assign(who=[f"K{k}" for k in unit]), y


def replicates(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Three scans of each sample, which no column names."""
    X, y = independent(rng, rows)
    sample = np.arange(rows) // 3
    return table(X.to_numpy()[sample] + 0.1 * rng.normal(size=X.shape)), y[sample]


def drift(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The features and the error all wander, and no column tells the time."""
    steps = rng.normal(size=(rows + 200, COLUMNS + 1))
    wandering = signal.lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], steps, axis=0)[200:]
    return table(wandering[:, 1:]), effect(wandering[:, 1:]) + wandering[:, 0]


def skewed(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    X = rng.normal(size=(rows, COLUMNS))
    return table(X), effect(X) + rng.lognormal(0, 0.8, rows)


# The source, its training rows, and the share of them that are cases; or None for a quantity.
KINDS: dict[str, tuple[Source, int, float | None]] = {
    "Independent rows, classes": (independent, 150, 0.5),
    "Independent rows, a quantity": (independent, 150, None),
    "Units, classes": (units, 250, 0.5),
    "Units, a quantity": (units, 250, None),
    "Replicates, classes": (replicates, 180, 0.5),
    "Replicates, a quantity": (replicates, 180, None),
    "Drift, classes": (drift, 500, 0.5),
    "Drift, a quantity": (drift, 500, None),
    "A rare class, one in ten": (independent, 400, 0.1),
    "Skewed errors": (skewed, 200, None),
}


def trial(kind: str, seed: int) -> dict[str, float]:
    source, rows, share = KINDS[kind]
    X, y = source(np.random.default_rng(seed), rows + FRESH)
    if share:
        y = np.where(y > np.quantile(y, 1 - share), "case", "control")
    known, fresh, truth = (X[:rows], y[:rows]), X[rows:], y[rows:]

    result, model = evaluate(*known, kernel="rbf", jobs=1), train(*known, kernel="rbf", jobs=1)
    score, (low, high) = model.score(fresh, truth), result.interval
    found = {"score": result.score, "truth": score, "its interval": low <= score <= high}
    if share is None:
        low, high = model.predict_interval(fresh, LEVEL)
        novelty = train(known[0], task="one-class", kernel="rbf", jobs=1)
        found["one-class"] = np.mean(novelty.predict(fresh) == 1)
        return found | {"intervals": np.mean((low <= truth) & (truth <= high))}

    for label, holds in zip(model.classes_, model.predict_set(fresh, LEVEL).T, strict=True):
        found[f"sets of {label}s"] = holds[truth == label].mean()
    careful = train(*known, threshold=f"sensitivity={LEVEL}", kernel="rbf", jobs=1)
    return found | {"cut-off": np.mean(careful.predict(fresh)[truth == "case"] == "case")}


def report(kind: str, trials: int) -> str:
    with ProcessPoolExecutor() as pool:
        found = pd.DataFrame(pool.map(trial, repeat(kind), range(trials)))
    gaps = found.pop("score") - found.pop("truth")
    levels = ", ".join(f"{name} {share:.1%}" for name, share in found.mean().items())
    return f"{kind}: score − truth {gaps.mean():+.3f} ± {gaps.sem():.3f}; {levels}"


if __name__ == "__main__":
    trials, word = int(sys.argv[1]) if sys.argv[1:] else 30, "".join(sys.argv[2:]).lower()
    for kind in KINDS:
        if word in kind.lower():
            print(report(kind, trials), flush=True)
