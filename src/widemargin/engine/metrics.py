"""Scores of predictions, by the names of scikit-learn's scorers. Higher is better.

Each formula takes the truth, the outputs with a row for each of several models, and the weights.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples

Formula = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Metric(NamedTuple):
    formula: Formula
    ranks: bool = False  # takes decision values, not predictions
    pooled: bool = False  # means little on a few rows, and its mean over folds is not the whole's


class Counts(NamedTuple):
    """Weights of rows, with a row for each model and a column for each class."""

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


def metric_named(scoring: Any, classes: np.ndarray | None, positive: Any = None) -> Metric | None:
    """The metric that `scoring` names, or None where only scikit-learn's own scorer will do."""
    if not (scoring is None or isinstance(scoring, str)):
        return None
    if classes is None:
        return _FOR_NUMBERS.get(scoring or "r2")
    if formula := _FOR_CLASSES.get(scoring or "accuracy"):
        return Metric(formula)
    if scoring == "roc_auc" and len(classes) == 2:
        return Metric(_area_under_roc, ranks=True, pooled=True)
    name, _, average = str(scoring).partition("_")
    if name in _RATIOS and average in ("macro", "micro", "weighted"):
        return Metric(partial(_averaged, name, average))
    if scoring in _RATIOS and len(classes) == 2:
        place = positive_class(classes) if positive is None else classes.tolist().index(positive)
        return Metric(partial(_of_one_class, name, place))
    return None


def score(name: str, truth: Any, predicted: Any, weights: Any = None) -> float:
    """One model's score, from its labels or numbers. AUC takes its decision values."""
    truth, predicted, classes = np.asarray(truth), np.asarray(predicted), None
    if name == "roc_auc":
        classes, truth = np.unique(truth, return_inverse=True)
    elif name not in _FOR_NUMBERS:
        classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
        truth, predicted = np.split(codes, 2)
    if not (metric := metric_named(name, classes)):
        raise ValueError(f"There is no score {name!r} for these labels.")
    weights = np.ones(len(truth)) if weights is None else np.asarray(weights, dtype=float)
    return float(metric.formula(truth, predicted[None], weights)[0])


def scores_by(
    metric: Metric, samples: Samples, held_out: HeldOut, splits: int, pooled: int
) -> np.ndarray:
    """A row for each `pooled` splits together, and a column for each of the values' columns."""
    scores = np.full((splits // pooled, held_out.values.shape[1]), np.nan)
    cuts = np.searchsorted(held_out.split, np.arange(0, splits + 1, pooled))
    for k, part in enumerate(map(slice, cuts, cuts[1:])):
        rows = held_out.rows[part]
        if (weights := samples.weights[rows]).any():
            scores[k] = metric.formula(samples.y[rows], held_out.values[part].T, weights)
    return scores


def positive_class(classes: np.ndarray) -> int:
    """Which of two classes is positive: the label 1, as in scikit-learn, or else the second."""
    return int(classes.tolist()[0] != 1)


def explained(error: Any, variance: Any) -> Any:
    """R², from the mean squared error and the truth's variance, which can be gathered in parts."""
    return 1 - error / variance


def mean_area_under_roc(truth: np.ndarray, strengths: np.ndarray) -> float:
    """AUC from a column for each class: of the second, or the mean of each against the rest."""
    present, ones = np.unique(truth), np.ones(len(truth))
    classes = [1] if strengths.shape[1] == 2 else present
    return float(np.mean([_area_under_roc(truth == k, strengths.T[[k]], ones) for k in classes]))


def brier_score(truth: np.ndarray, probabilities: Any) -> float:
    """The squared error of the probabilities: of one class of two, or summed over more."""
    classes = np.arange(probabilities.shape[1])
    error = np.sum((probabilities - (truth[:, None] == classes)) ** 2) / len(truth)
    return float(error / 2 if len(classes) == 2 else error)


def _counts(truth: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> Counts:
    shape = len(guess), max(truth.max(), guess.max(), 1) + 1
    offsets = np.arange(shape[0])[:, None] * shape[1]

    def total(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        flat = np.broadcast_to(weights, guess.shape).ravel()
        return np.bincount((offsets + labels).ravel(), flat, shape[0] * shape[1]).reshape(shape)

    return Counts(
        total(truth, weight * (guess == truth)), total(guess, weight), total(truth, weight)
    )


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=below > 0)


def _mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return (values * weight).sum(axis=-1) / weight.sum(axis=-1)


_RATIOS: dict[str, Callable[[Counts], np.ndarray]] = {
    "precision": lambda c: _ratio(c.hits, c.predicted),
    "recall": lambda c: _ratio(c.hits, c.actual),
    "f1": lambda c: _ratio(2 * c.hits, c.predicted + c.actual),
    "jaccard": lambda c: _ratio(c.hits, c.predicted + c.actual - c.hits),
}


def _of_one_class(name: str, positive: int, *arrays: np.ndarray) -> np.ndarray:
    return _RATIOS[name](_counts(*arrays))[:, positive]


def _averaged(name: str, average: str, *arrays: np.ndarray) -> np.ndarray:
    counts = _counts(*arrays)
    if average == "micro":
        return _RATIOS[name](Counts(*(count.sum(axis=1) for count in counts)))
    seen = counts.actual + counts.predicted > 0
    return _mean(_RATIOS[name](counts), seen if average == "macro" else counts.actual)


def _accuracy(truth: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return _mean(guess == truth, weight)


def _balanced_accuracy(*arrays: np.ndarray) -> np.ndarray:
    counts = _counts(*arrays)
    return _mean(_RATIOS["recall"](counts), counts.actual > 0)


def _matthews(*arrays: np.ndarray) -> np.ndarray:
    counts = _counts(*arrays)
    hits, predicted, actual = (count / counts.actual[0].sum() for count in counts)
    spreads = (1 - (predicted**2).sum(axis=1)) * (1 - (actual**2).sum(axis=1))
    agreement = hits.sum(axis=1) - (predicted * actual).sum(axis=1)
    return _ratio(agreement, np.sqrt(np.where(spreads > 1e-14, spreads, 0)))


def _area_under_roc(truth: np.ndarray, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The chance that a positive row outranks a negative one, with ties counting half."""
    positive = truth == 1
    if not (weight[positive].any() and weight[~positive].any()):
        return np.full(len(values), np.nan)

    def area(value: np.ndarray) -> np.ndarray:
        order = np.argsort(value[~positive])
        below = np.append(0, np.cumsum(weight[~positive][order]))
        negatives, positives = value[~positive][order], value[positive]
        beaten = below[negatives.searchsorted(positives, "left")]
        not_above = below[negatives.searchsorted(positives, "right")]
        return _mean(beaten + not_above, weight[positive]) / (2 * below[-1])

    return np.array([area(value) for value in values])


def _squared_error(truth: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return _mean((guess - truth) ** 2, weight)


def _r2(truth: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if len(truth) < 2:
        return np.full(len(guess), np.nan)
    error = _squared_error(truth, guess, weight)
    if truth.min() == truth.max():
        return (error == 0).astype(float)
    return explained(error, _squared_error(truth, _mean(truth, weight), weight))


def _squared_correlation(truth: np.ndarray, guess: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """LIBSVM's score, which scikit-learn lacks. It is NaN where either side is constant."""
    a, b = truth - _mean(truth, weight), guess - _mean(guess, weight)[:, None]
    with np.errstate(invalid="ignore"):
        return _mean(a * b, weight) ** 2 / (_mean(a * a, weight) * _mean(b * b, weight))


_FOR_CLASSES: dict[str, Formula] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "matthews_corrcoef": _matthews,
}
_FOR_NUMBERS: dict[str, Metric] = {
    "r2": Metric(_r2, pooled=True),
    "squared_correlation": Metric(_squared_correlation, pooled=True),
    "neg_mean_squared_error": Metric(lambda *arrays: -_squared_error(*arrays)),
    "neg_root_mean_squared_error": Metric(lambda *a: -np.sqrt(_squared_error(*a)), pooled=True),
    "neg_mean_absolute_error": Metric(lambda truth, guess, w: -_mean(abs(guess - truth), w)),
}
