"""Telling whole numbers that count something from those that are codes for classes."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

from widemargin.io import Dataset

# A scale of up to seven grades is taken for classes. A count has more values, or starts at 0.
_MOST_GRADES, _FEWEST_FROM_ZERO = 7, 5
_MOST_ROWS, _MOST_COLUMNS, _CHANCE = 5000, 500, 1e-4


def is_a_count(data: Dataset) -> bool:
    """A count has a thin tail, and the rows change by degrees along it. Codes have no order."""
    values, places, sizes = np.unique(np.asarray(data.y), return_inverse=True, return_counts=True)
    fewest = _FEWEST_FROM_ZERO if values[0] == 0 else _MOST_GRADES + 1
    has_a_thin_tail = min(sizes[0], sizes[-1]) < sizes.max() / 3
    if len(values) < fewest or np.median(np.diff(values)) > 1 or not has_a_thin_tail:
        return False
    in_order = _are_in_order(data, values, places)
    return _has_one_peak(sizes) if in_order is None else in_order


def _are_in_order(data: Dataset, values: np.ndarray, places: np.ndarray) -> bool | None:
    """Whether a gentle curve in the label accounts for how the columns differ between its values.

    None if no column differs between them.
    """
    X = data.X
    if sparse.issparse(X) or data.is_series:
        return False
    step = len(places) // _MOST_ROWS + 1
    numbers = pd.DataFrame(X).iloc[::step].select_dtypes("number").iloc[:, :_MOST_COLUMNS]
    ranks = numbers.rank().fillna(len(numbers) / 2).to_numpy()
    ranks = ranks[:, np.ptp(ranks, axis=0) > 0]
    places = places[::step]
    between = _explained(ranks, places[:, None] == np.unique(places))
    freedom = len(np.unique(places)) - 1
    telling = stats.chi2.sf(len(places) * between, freedom) < _CHANCE / max(1, len(between))
    if not telling.any():
        return None
    along = _explained(ranks[:, telling], np.vander(places / len(values), 3))
    by_chance = (freedom - 2) / len(places)
    return bool(np.mean(between[telling] - along - by_chance) < 0.2 * np.mean(between[telling]))


def _explained(columns: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Each column's R² in a regression on the design."""
    centred = columns - columns.mean(axis=0)
    fitted = design @ np.linalg.lstsq(design.astype(float), centred)[0]
    return (fitted**2).sum(axis=0) / (centred**2).sum(axis=0)


def _has_one_peak(sizes: np.ndarray) -> bool:
    """Whether no value is clearly rarer than one on each side of it."""
    roots = 2 * np.sqrt(sizes)  # which have a standard error of 1
    rim = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return bool(np.all(rim - roots < 4))
