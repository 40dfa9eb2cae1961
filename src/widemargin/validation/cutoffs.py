"""Placing the line between two classes, or round the inliers, by held-out values."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import linregress

from widemargin.engine.conformal import by_class, units_needed, upper_bound
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.folds import FOLDS
from widemargin.engine.metrics import metric_named
from widemargin.engine.probability import fit_sigmoids
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples
from widemargin.model import Model
from widemargin.targets.cutoff import Cutoff
from widemargin.validation.refitting import FoldPlan, rows_of

_ROWS_FOR_THE_SIGMOID = 200

# A line is carried over from the folds' models, so these must be as like the model as can be. With
# 2,000 rows, a rate of 90% has a standard error of 0.7 points.
FOR_A_RATE = FoldPlan(FOLDS, 2000, whole=True)
# On wide data, how far out a new row lies depends much on the number of rows that were learnt from.
FOR_OUTLIERS = FoldPlan(10, 2000, whole=True)
# Values that a fit has left behind will do with so many rows of the class, or half of all it has.
_ENOUGH_FOR_A_RATE = 100

# The metrics of labels that are best at some other line than one half, and not at either end.
METRICS_WITH_A_LINE = {
    "balanced_accuracy", "recall_macro", "matthews_corrcoef",
    "f1", "f1_macro", "f1_weighted", "jaccard", "jaccard_macro", "jaccard_weighted",
}  # fmt: skip
_MOST_LINES = 200  # that are tried
_LEAST_PROBABILITY = 1e-12


class _LogOdds(NamedTuple):
    """Those of the positive class, as a line in its values."""

    slope: float
    intercept: float


def placed(model: Model, samples: Samples, held_out: HeldOut) -> Cutoff:
    """The model's cut-off with its value and its probability, as far as those can be known."""
    cutoff = model.cutoff
    assert cutoff
    if model.predict_proba:
        line = _own_log_odds(model, samples, cutoff)
    else:
        line = _estimated_log_odds(samples, held_out, cutoff.positive)
    if cutoff.rule == "probability":
        value = (logit(cutoff.level) - line.intercept) / line.slope if line else 0
        return replace(cutoff, value=float(value), probability=cutoff.level)
    value = _bound(cutoff, samples, held_out) if cutoff.is_by_rate else 0.0
    probability = float(expit(line.slope * value + line.intercept)) if line else None
    return replace(cutoff, value=value, probability=probability)


def suffice_for_the_rate(cutoff: Cutoff, samples: Samples, held_out: HeldOut) -> bool:
    """Whether more fits could not add enough rows of the class to be worth their time."""
    place = cutoff.class_of_rate
    held = samples.units_by_class(held_out.rows)[place]
    total = samples.units_by_class(np.flatnonzero(samples.weights))[place]
    wanted = max(units_needed(cutoff.level), min(_ENOUGH_FOR_A_RATE, total // 2))
    return bool(held >= min(wanted, total))


def for_a_rare_class(cutoff: Cutoff, samples: Samples, held_out: HeldOut, rare: int) -> Cutoff:
    """Moved just as far as finds a third of that class. The values are `log_odds`."""
    rows, chances = _chances(held_out, rare)
    lines = _lines_under(chances[samples.y[rows] == rare], chances)
    line = float(lines[-ceil(len(lines) / 3)])
    level = line if rare == cutoff.positive else 1 - line
    return replace(cutoff, rule="probability", level=level, favoured=rare)


def for_a_metric(cutoff: Cutoff, samples: Samples, held_out: HeldOut, name: str) -> Cutoff:
    """Of the lines that score best, the nearest to one half. The values are `log_odds`."""
    rows, chances = _chances(held_out, cutoff.positive)
    truth = (samples.y[rows] == cutoff.positive).astype(np.intp)
    metric = metric_named(name, np.arange(2))
    if not (metric and 0 < truth.sum() < len(truth)):
        return cutoff
    lines = _lines_under(chances[truth == 1], chances)
    lines = np.append(lines[:: ceil(len(lines) / _MOST_LINES)], 0.5)
    labels = (chances >= lines[:, None]).astype(np.intp)
    scores = metric.formula(truth, labels, samples.weights[rows])
    best = np.lexsort((abs(lines - 0.5), -scores.round(12)))[0]
    return replace(cutoff, rule="probability", level=float(lines[best]), metric=name)


def _chances(held_out: HeldOut, place: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that had a model, and their probabilities of one class of two."""
    known = ~np.isnan(held_out.values[:, place])
    return held_out.rows[known], expit(2 * held_out.values[known, place])


def _lines_under(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    """For each of some probabilities, in order, the point midway to the next lower of all."""
    some, steps = np.sort(some), np.append(0, np.unique(every))
    lines = (some + steps[np.searchsorted(steps[1:], some)]) / 2
    return lines.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)


def round_the_inliers(model: Model, samples: Samples, held_out: HeldOut) -> Cutoff:
    """A one-class model's cut-off, below which its share of new normal rows falls.

    Rows too few for that share put it under them all. Rows on the SVM's boundary, which may be
    most of them, lie on either side of 0 by the solver's tolerance: it stays clear of those.
    """
    cutoff, svm = model.cutoff, model.svm
    assert cutoff
    known = ~np.isnan(held_out.values)
    values, units = held_out.values[known], samples.count_units(held_out.rows[known])
    line = -upper_bound(-values, units, 1 - cutoff.level)
    if np.isinf(line):
        line = values.min(initial=0)
    tolerance = svm.tol * np.clip(abs(svm.offset_[0]), cutoff.level, 1)
    return replace(cutoff, value=float(min(line, 0) - 2 * tolerance))


def _bound(cutoff: Cutoff, samples: Samples, held_out: HeldOut) -> float:
    """The decision value that puts the wanted share of one class's new rows on their own side."""
    rows, values = held_out.rows, held_out.values[:, cutoff.positive]
    own = cutoff.rows_of_rate(samples, rows)
    if np.isnan(values).any():
        raise ValueError(
            f"{cutoff.as_asked} needs folds that each leave a model to fit, but a class is in too "
            f"few {samples.unit}s"
        )
    units = samples.count_units(rows[own])
    if cutoff.rule == "sensitivity":
        return -upper_bound(-values[own], units, cutoff.level)
    return float(np.nextafter(upper_bound(values[own], units, cutoff.level), np.inf))


def _own_log_odds(model: Model, samples: Samples, cutoff: Cutoff) -> _LogOdds | None:
    """The line that the model's probabilities trace on some rows."""
    count = len(samples.weights)
    X = rows_of(samples.X, np.arange(0, count, max(1, count // _ROWS_FOR_THE_SIGMOID)))
    if cutoff.rule:
        columns = model.method.class_values(model.estimator, X)
    else:  # the estimator's own line is where these are 0
        columns = by_class(model.estimator.decision_function(X))
    values = columns[:, cutoff.positive]
    shares = model.estimator.predict_proba(X)[:, cutoff.positive]
    unclipped = np.minimum(shares, 1 - shares) > 1e-6
    if not unclipped.any() or np.ptp(values[unclipped]) < 1e-9:
        return None
    line = linregress(values[unclipped], logit(shares[unclipped]))
    return _LogOdds(line.slope, line.intercept) if line.slope > 0 else None


def _estimated_log_odds(samples: Samples, held_out: HeldOut, positive: int) -> _LogOdds | None:
    values, rows = held_out.values[:, positive], held_out.rows
    signs = np.where(samples.y[rows] == positive, 1, -1)
    if not np.isfinite(values).all() or len(set(signs)) < 2:
        return None
    [[A, B]] = fit_sigmoids(Runs([len(rows)]), values, signs, samples.weights[rows])
    return _LogOdds(-A, -B)
