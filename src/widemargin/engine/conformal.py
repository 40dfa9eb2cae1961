"""How wrong a model may be on a new row, going by its errors on rows that it had not seen.

This is cross-conformal prediction (Vovk 2015). A new row's error is as likely to take any rank
among the held-out errors, so their quantile bounds it. Rows of one group count as one.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Errors:
    """The `sizes` of the errors on held-out rows, which came from this many groups or lone rows.

    `grouped_by` is the groups' column: "" where they had no name, and None without groups.
    """

    sizes: np.ndarray
    units: int
    grouped_by: str | None = None

    def __post_init__(self) -> None:
        if not (self.sizes.ndim == 1 and 0 <= self.units <= len(self.sizes)):
            raise ValueError("the held-out errors do not match their number")
        if self.sizes.dtype.kind != "f" or not np.all(self.sizes >= 0):
            raise ValueError("a held-out error is not a size")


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
    """How far each class lies behind its row's best."""
    return columns.max(axis=1, keepdims=True) - columns


def error_sizes(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The distance to the true number, or the true class's shortfall. No answer is infinite."""
    if values.ndim == 1:
        sizes = np.abs(values - truth)
    else:
        sizes = shortfalls(values)[np.arange(len(truth)), truth]
    return np.where(np.isnan(sizes), np.inf, sizes)
