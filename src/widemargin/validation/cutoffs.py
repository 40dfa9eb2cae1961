"""Placing the line between two classes, by held-out values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import linregress

from widemargin.engine.conformal import upper_bound
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.probability import fit_sigmoids
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples
from widemargin.model import Model
from widemargin.targets.cutoff import Cutoff
from widemargin.validation.refitting import rows_of

_ROWS_FOR_THE_SIGMOID = 200


class _LogOdds(NamedTuple):
    """Those of the positive class, as a line in its values."""

    slope: float
    intercept: float


def placed(model: Model, samples: Samples, held_out: HeldOut) -> Cutoff:
    """The model's cut-off with its value and its probability, as far as those can be known."""
    cutoff = model.cutoff
    assert cutoff
    if model.predict_proba:
        line = _own_log_odds(model, samples, cutoff.positive)
    else:
        line = _estimated_log_odds(samples, held_out, cutoff.positive)
    if cutoff.rule == "probability":
        value = (logit(cutoff.level) - line.intercept) / line.slope if line else 0
        return replace(cutoff, value=float(value), probability=cutoff.level)
    value = _bound(cutoff, samples, held_out) if cutoff.is_by_rate else 0.0
    probability = float(expit(line.slope * value + line.intercept)) if line else None
    return replace(cutoff, value=value, probability=probability)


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


def _own_log_odds(model: Model, samples: Samples, positive: int) -> _LogOdds | None:
    """The line that the model's probabilities trace on some rows."""
    count = len(samples.weights)
    X = rows_of(samples.X, np.arange(0, count, max(1, count // _ROWS_FOR_THE_SIGMOID)))
    values = model.method.class_values(model.estimator, X)[:, positive]
    shares = model.estimator.predict_proba(X)[:, positive]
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
