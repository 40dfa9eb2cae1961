"""Class probabilities: a sigmoid for each function (Platt 1999), or softmax."""

from typing import NamedTuple

import numpy as np

from widemargin.engine.folds import FOLDS
from widemargin.engine.formulations import TrainingSets
from widemargin.engine.runs import Runs

# No pairwise probability is taken to be nearer than this to 0 or 1.
LEAST = 1e-7
# The least slope of a sigmoid, for each standard deviation of its values.
FLATTEST = 1e-3


class FoldedSets(NamedTuple):
    """Training sets, followed by their copies for each fold, in which the fold has no weight."""

    sets: TrainingSets
    original: np.ndarray  # each entry's place in the sets that were copied
    held_out: np.ndarray

    def held_out_values(self, values: np.ndarray) -> np.ndarray:
        """From a value at every entry, that of each original entry where it was held out."""
        found = values[: self.original.max() + 1].copy()
        found[self.original[self.held_out]] = values[self.held_out]
        return found


def with_folds(sets: TrainingSets, fold_of_row: np.ndarray) -> FoldedSets:
    """A set is not copied if a class is too small to give each fold a row, or lies all in the fold.

    Cross-validation then does harm: taking a row from a tiny class moves the boundary towards that
    class, so that held-out values run against the labels. The model's own values serve instead,
    and Platt's targets keep the probabilities modest.
    """
    fold, count = fold_of_row[sets.rows], len(sets.runs)
    counts = np.zeros((2, FOLDS, count), dtype=int)  # by side, fold and set
    np.add.at(counts, ((sets.y > 0).astype(int), fold, sets.runs.repeat(np.arange(count))), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    usable = ((sizes >= FOLDS) & (counts < sizes)).all(axis=0) & counts.any(axis=0)
    left_out, copied = np.nonzero(np.vstack([np.ones(count, dtype=bool), usable]))
    runs, original = Runs(sets.runs.sizes[copied]), sets.runs.entries(copied)
    held_out = fold[original] == runs.repeat(left_out - 1)
    rows, y, weight, guess = (column[original] for column in sets[1:])
    return FoldedSets(TrainingSets(runs, rows, y, weight * ~held_out, guess), original, held_out)


def fit_sigmoids(runs: Runs, values: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row of A and B for each run, where P(y = 1) = 1 / (1 + exp(A f + B)).

    A is always negative, so that the probability never falls as f rises.
    """
    positives, negatives = map(runs.repeat, runs.sum(np.array([y > 0, y < 0])))
    targets = np.where(y > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    weights = weights / runs.repeat(runs.sum(weights))
    centre = runs.sum(weights * values)
    spread = np.sqrt(runs.sum(weights * (values - runs.repeat(centre)) ** 2))
    spread = np.where(spread > 1e-9 * np.abs(centre), spread, 1.0)
    design = np.array([(values - runs.repeat(centre)) / runs.repeat(spread), np.ones(len(values))])

    def logits(line: np.ndarray) -> np.ndarray:
        return runs.repeat(line[0]) * design[0] + runs.repeat(line[1])

    def loss(line: np.ndarray) -> np.ndarray:
        logit = logits(line)
        return runs.sum(weights * (np.logaddexp(0, logit) - targets * logit))

    rate = runs.sum(weights * targets)
    prior = line = np.array([np.zeros(len(runs)), np.log(rate / (1 - rate))])
    for _ in range(100):  # Newton's method, with backtracking
        p = _logistic(logits(line))
        gradient = runs.sum(design * (weights * (p - targets)))
        hessian = runs.sum(design * design[:, None] * (weights * p * (1 - p))).T
        step = np.linalg.solve(hessian + 1e-12 * np.eye(2), gradient.T[..., None])[..., 0].T
        step *= (gradient * step).sum(axis=0) >= 1e-14
        if not step.any():
            break
        present = loss(line)
        while (worse := (loss(line - step) > present) & (np.abs(step).max(axis=0) > 1e-12)).any():
            step[:, worse] /= 2
        line = line - step
    slope, level = np.where(line[0] > FLATTEST, line, prior + np.array([[FLATTEST], [0]]))
    return np.column_stack([-slope / spread, slope * centre / spread - level])


def fit_sharpness(columns: np.ndarray, y: np.ndarray, weights: np.ndarray, usual: float) -> float:
    """The s for which softmax(s × columns) makes held-out classes likeliest.

    A log-normal prior about the usual value keeps it finite when no held-out row is wrong. A class
    that a fold did not learn may have the value -inf, and its rows there tell nothing.
    """
    from scipy.optimize import minimize_scalar  # both are slow to import
    from scipy.special import log_softmax

    told = np.isfinite(columns[np.arange(len(y)), y])
    columns, y, weights = columns[told], y[told], weights[told]

    def cost(log_ratio: float) -> float:
        logs = log_softmax(columns * usual * np.exp(log_ratio), axis=1)
        return 2 * log_ratio**2 - np.sum(weights * logs[np.arange(len(y)), y])

    return float(usual * np.exp(minimize_scalar(cost, bounds=(-8, 4), method="bounded").x))


def sigmoid(values: np.ndarray, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.clip(_logistic(-(A * values + B)), LEAST, 1 - LEAST)


def _logistic(x: np.ndarray) -> np.ndarray:
    """SciPy's `expit`, whose import would take longer than a small `svm-train -b 1`."""
    return 1 / (1 + np.exp(np.minimum(-x, 700)))  # which cannot overflow
