"""Whether a model leaves out the rarer of two classes, and whether it need not have.

Where no row is likelier to be of the rare class than not, accuracy is best served by never
predicting it. The hinge loss is then least for a flat function, whose values hardly rank the rows,
so the line is moved by weighing the classes alike and fitting again, not by shifting those values.
Calibrated probabilities do rank the rows, and there the cut-off itself is moved.
"""

import numpy as np

from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.metrics import score
from widemargin.engine.samples import Samples
from widemargin.methods.base import Method
from widemargin.text import option

# A class is left out if less than this share of its held-out rows is found.
_LEAST_FOUND = 0.15
# Where no setting beats the commoner class by this `_gain`, chance picks among them, and often
# picks one that finds some rare rows only by overfitting. More must then be found.
_LEAST_GAIN, _LEAST_FOUND_WITHOUT_GAIN = 0.05, 1 / 3
# A ranking must be of some use, and beyond what the best of a search comes to by chance.
_LEAST_AUC, _STANDARD_ERRORS = 0.6, 3.0
# A calibrated model's held-out values are not the best of a search, and so need a smaller margin.
_STANDARD_ERRORS_IF_CALIBRATED = 2.5


def rarer_class(samples: Samples) -> int:
    return int(samples.totals(samples.weights).argmin())


def may_be_left_out(samples: Samples, accuracy: float) -> bool:
    """By a search's score alone: all that it gains on the commoner class is rare rows found."""
    could_show = _is_beyond_chance(1.0, samples.units_by_class(samples.weights > 0))
    return could_show and _gain(samples, accuracy) < _LEAST_FOUND


def is_left_out(samples: Samples, accuracy: float, held_out: HeldOut, method: Method) -> bool:
    rare = rarer_class(samples)
    values = held_out.values[samples.y[held_out.rows] == rare, rare]
    values = values[~np.isnan(values)]
    is_by_chance = not method.is_calibrated and _gain(samples, accuracy) < _LEAST_GAIN
    least = _LEAST_FOUND_WITHOUT_GAIN if is_by_chance else _LEAST_FOUND
    return bool(np.sum(values > 0) < least * len(values))


def can_be_ranked(samples: Samples, held_out: HeldOut, method: Method) -> bool:
    known = ~np.isnan(held_out.values[:, 1])
    rows, values = held_out.rows[known], held_out.values[known, 1]
    units = samples.units_by_class(rows)
    if not units.all():
        return False
    auc = score("roc_auc", samples.y[rows], values)
    errors = _STANDARD_ERRORS_IF_CALIBRATED if method.is_calibrated else _STANDARD_ERRORS
    return auc >= _LEAST_AUC and _is_beyond_chance(auc, units, errors)


def note_on(label: str, method: Method, where: str = "") -> str:
    how = "to find a third of the rarer class"
    how = how if method.is_calibrated else "by weighing the classes alike"
    return (
        f"moved the cut-off{where} {how}, as {label!r} can be ranked but "
        f"would hardly ever be predicted. That costs accuracy: {option('metric', 'accuracy')} "
        "leaves it unmoved"
    )


def _gain(samples: Samples, accuracy: float) -> float:
    """The rare rows found, less the false alarms, as a share of the rare rows."""
    totals = samples.totals(samples.weights)
    return float(1 - (1 - accuracy) * totals.sum() / totals.min())


def _is_beyond_chance(auc: float, units: np.ndarray, errors: float = _STANDARD_ERRORS) -> bool:
    """Mann and Whitney's test, with so many independent things in each class."""
    return bool(12 * units.prod() * (auc - 0.5) ** 2 >= errors**2 * (units.sum() + 1))
