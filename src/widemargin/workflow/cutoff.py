"""Where a model of two classes draws its line, and saying so."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit
from scipy.stats import linregress

from widemargin.engine.conformal import units_needed, upper_bound
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.metrics import positive_class
from widemargin.engine.probability import fit_sigmoids
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples
from widemargin.io.spelling import as_text, positions
from widemargin.preparation import Model
from widemargin.preparation.cutoff import Cutoff, class_values
from widemargin.text import counted, listed, option
from widemargin.workflow.held_out import count_units, rows_of
from widemargin.workflow.options import Options

_ROWS_FOR_THE_SIGMOID = 200


def asked_cutoff(classes: np.ndarray | None, options: Options) -> Cutoff | None:
    """The cut-off that the options ask for, not yet `placed`. Only two classes have one."""
    if classes is not None and len(classes) == 2:
        return Cutoff(positive_of(classes, options), *options.threshold or ())
    if given := [option(k) for k in ("positive", "threshold") if getattr(options, k) is not None]:
        found = options.task if classes is None else f"{len(classes):,} classes"
        raise ValueError(f"{given[0]} is for two classes, not for {found}")
    return None


def positive_of(classes: np.ndarray, options: Options) -> int:
    """The positive one's place among two sorted classes."""
    if options.positive is None:
        return positive_class(classes)
    [found] = positions(as_text([options.positive]), as_text(classes).tolist())
    if found < 0:
        known = listed(classes.tolist())
        raise ValueError(f"{option('positive')}: no class {options.positive!r} among {known}")
    return int(found)


def placed(cutoff: Cutoff, estimator: Any, samples: Samples, held_out: HeldOut) -> Cutoff:
    """The cut-off with its value and its probability, as far as those can be known."""
    if hasattr(estimator, "predict_proba"):
        line = _log_odds(estimator, samples, cutoff.positive)
    else:
        line = _estimated_log_odds(samples, held_out, cutoff.positive)
    if cutoff.rule == "probability":
        value = (logit(cutoff.level) - line[1]) / line[0] if line else 0
        return replace(cutoff, value=float(value), probability=cutoff.level)
    value = _bound(cutoff, samples, held_out) if cutoff.rule else 0.0
    return replace(cutoff, value=value, probability=line and float(expit(np.polyval(line, value))))


def class_of_rate(cutoff: Cutoff, samples: Samples, rows: np.ndarray) -> np.ndarray:
    """Which of the rows a sensitivity or specificity is a share of. Too few are refused."""
    code = cutoff.positive if cutoff.rule == "sensitivity" else 1 - cutoff.positive
    own = samples.y[rows] == code
    if (units := count_units(samples, rows[own])) < (needed := units_needed(cutoff.level)):
        raise ValueError(
            f"{_asked(cutoff)} takes at least {counted(needed, _unit(samples))} with the class "
            f"{samples.classes.tolist()[code]!r}, and there are {units:,}"
        )
    return own


def in_words(model: Model) -> str | None:
    """Such as "yes from a probability of 0.08, for a sensitivity of 90%".

    None where each label is simply the likeliest class.
    """
    cutoff, weighted = model.cutoff, getattr(model.svm, "class_weight", None)
    if cutoff is None:
        return "the class weights tilt each label away from the likeliest" if weighted else None
    has_own, share = hasattr(model.estimator, "predict_proba"), cutoff.probability
    if not (cutoff.rule or weighted or (has_own and share and abs(share - 0.5) > 0.005)):
        return None
    place = f"a decision value of {cutoff.value * (2 * cutoff.positive - 1) + 0:.3g}"
    if share is not None:
        place = f"a probability of {share:.3g}" if has_own else f"about a {share:.1%} chance"
    text = f"{model.spelled(model.classes_)[cutoff.positive]} from {place}"
    if cutoff.rule in ("sensitivity", "specificity"):
        return f"{text}, for a {cutoff.rule} of {100 * cutoff.level:.4g}% on held-out rows"
    return f"{text}, with the class weights" if weighted and not cutoff.rule else text


def _bound(cutoff: Cutoff, samples: Samples, held_out: HeldOut) -> float:
    """The decision value that puts the wanted share of one class's new rows on their own side."""
    rows, values = held_out.rows, held_out.values[:, cutoff.positive]
    own = class_of_rate(cutoff, samples, rows)
    if np.isnan(values).any():
        raise ValueError(
            f"{_asked(cutoff)} needs folds that each leave a model to fit, but a class is in too "
            f"few {_unit(samples)}s"
        )
    units = count_units(samples, rows[own])
    if cutoff.rule == "sensitivity":
        return -upper_bound(-values[own], units, cutoff.level)
    return float(np.nextafter(upper_bound(values[own], units, cutoff.level), np.inf))


def _asked(cutoff: Cutoff) -> str:
    return option("threshold", f"{cutoff.rule}={cutoff.level:g}")


def _unit(samples: Samples) -> str:
    return "row" if samples.groups is None else "group"


def _log_odds(estimator: Any, samples: Samples, positive: int) -> tuple[float, float] | None:
    """The slope and level of a model's log odds, a line in its values that some rows trace."""
    count = len(samples.weights)
    X = rows_of(samples.X, np.arange(0, count, max(1, count // _ROWS_FOR_THE_SIGMOID)))
    values, shares = (
        class_values(estimator, X)[:, positive],
        estimator.predict_proba(X)[:, positive],
    )
    unclipped = np.minimum(shares, 1 - shares) > 1e-6
    if np.ptp(values[unclipped] if unclipped.any() else 0) < 1e-9:
        return None
    line = linregress(values[unclipped], logit(shares[unclipped]))
    return (line.slope, line.intercept) if line.slope > 0 else None


def _estimated_log_odds(
    samples: Samples, held_out: HeldOut, positive: int
) -> tuple[float, float] | None:
    values, rows = held_out.values[:, positive], held_out.rows
    signs = np.where(samples.y[rows] == positive, 1, -1)
    if not np.isfinite(values).all() or len(set(signs)) < 2:
        return None
    [[A, B]] = fit_sigmoids(Runs([len(rows)]), values, signs, samples.weights[rows])
    return -A, -B
