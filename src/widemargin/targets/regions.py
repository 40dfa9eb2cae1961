"""How wide an interval or a set of classes must be, by a model's held-out errors."""

from numbers import Real

import numpy as np

from widemargin.engine.conformal import Errors, units_needed, upper_bound
from widemargin.targets.base import Target
from widemargin.text import counted


def margin_of(errors: Errors | None, level: float, target: Target, is_compressed: bool) -> float:
    """The size that the share `level` of new errors stay within. Raises if that is not known."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"an interval's level is between 0 and 1, such as 0.9; not {level!r}")
    if target.region is None:
        raise ValueError(f"a {target.task} model has no labels, and so no errors to give intervals")
    if is_compressed and errors and not errors.units:
        raise ValueError(
            "this model was compressed, and the held-out errors that intervals and sets need "
            "were the original's. Ask the original for them"
        )
    if errors is None:
        raise ValueError(
            "this model has no held-out errors, which intervals and sets need: it is from an "
            "older release, or not from `train`. Train it again"
        )
    if errors.units < units_needed(level):
        noun = "group" if errors.units < len(errors.sizes) else "row"
        needed = counted(units_needed(level), noun)
        raise ValueError(
            f"a level of {level:g} takes the held-out errors of {needed} or more, and this "
            f"model has those of {errors.units:,}"
        )
    margin = upper_bound(errors.sizes, errors.units, level)
    if np.isinf(margin):
        raise ValueError(
            f"the training data supports no level of {level:g}: too many held-out rows left "
            "no model to fit, or were of a class that their fold never learnt"
        )
    return max(margin, 0.0)
