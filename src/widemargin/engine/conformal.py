"""How wrong a model may be on a new row, going by its errors on rows that it had not seen.

This is cross-conformal prediction (Vovk 2015). A new row's error is as likely to take any rank
among the held-out errors, so their quantile bounds it. Rows of one group count as one.
Each class has a bound of its own (Vovk 2012), or the common ones would set it for the rare.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Errors:
    """The `sizes` of the errors on held-out rows, which came from this many groups or lone rows.

    `grouped_by` is the groups' column: "" where their values were given, and else None.
    `timed_by` is the column of times, if the folds went forward.
    `classes` has the place of each error's true class, and `class_units` each class's own `units`.
    Without them, all the classes share one bound.
    """

    sizes: np.ndarray
    units: int
    grouped_by: str | None = None
    classes: np.ndarray | None = None
    class_units: np.ndarray | None = None
    timed_by: str | None = None

    def __post_init__(self) -> None:
        if not (self.sizes.ndim == 1 and 0 <= self.units <= len(self.sizes)):
            raise ValueError("the held-out errors do not match their number")
        least = 0 if self.classes is None else -np.inf
        if self.sizes.dtype.kind != "f" or not np.all(self.sizes >= least):
            raise ValueError("a held-out error is not a size")
        if not self._classes_match():
            raise ValueError("the held-out errors do not match their classes")

    def class_bounds(self, level: float) -> np.ndarray:
        """The `upper_bound` of each class's errors, or one for them all."""
        if self.class_units is None:
            return np.array([upper_bound(self.sizes, self.units, level)])
        counts = enumerate(self.class_units.tolist())
        return np.array([upper_bound(self.sizes[self.classes == k], n, level) for k, n in counts])

    def _classes_match(self) -> bool:
        classes, units = self.classes, self.class_units
        if classes is None or units is None:
            return classes is units
        are_whole = classes.dtype.kind == units.dtype.kind == "i"
        if not (are_whole and classes.shape == self.sizes.shape and units.ndim == 1):
            return False
        if np.any((classes < 0) | (classes >= len(units))):
            return False
        return bool(np.all((units >= 0) & (units <= np.bincount(classes, minlength=len(units)))))


def units_needed(level: float) -> int:
    """The fewest values of which the largest bounds a new one with this probability."""
    return ceil(level / (1 - level) - _ROUNDING)


def upper_bound(values: np.ndarray, units: int, level: float) -> float:
    """What a new value is at most, with probability `level`. Too few `units` bound nothing."""
    if units < max(1, units_needed(level)):
        return np.inf
    rank = ceil(level * (units + 1) / units * len(values) - _ROUNDING)
    return float(np.sort(values)[np.clip(rank, 1, len(values)) - 1])


def by_class(decisions: np.ndarray) -> np.ndarray:
    """Decision values with a column for each class, also where there are two."""
    return np.column_stack([-decisions, decisions]) if decisions.ndim == 1 else decisions


def shortfalls(columns: np.ndarray) -> np.ndarray:
    """How far each class lies behind the best of its row's others: below 0 for the one ahead."""
    second, best = np.partition(columns, -2, axis=1)[:, -2:].T[:, :, None]
    return np.where(columns == best, second, best) - columns


def error_sizes(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The distance to the true number, or the true class's shortfall. No answer is infinite."""
    if values.ndim == 1:
        sizes = np.abs(values - truth)
    else:
        sizes = shortfalls(values)[np.arange(len(truth)), truth]
    return np.where(np.isnan(sizes), np.inf, sizes)
