"""The target: whether it names classes or measures a quantity, and how its labels are spelled."""

from typing import Literal

import numpy as np
import pandas as pd

from widemargin.io.spelling import as_text

_MOST_UNORDERED_CODES = 20


def infer_task(y: np.ndarray) -> Literal["classification", "regression"]:
    """What a target without missing values is for, where the file does not say.

    Parameters
    ----------
    y : ndarray
        The labels: numbers or strings.

    Examples
    --------
    >>> infer_task(np.array([0, 1, 1])), infer_task(np.array([0.5, 1.5, 2.5]))
    ('classification', 'regression')
    """
    if y.dtype.kind not in "iuf":
        return "classification"
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= 2:
        return "classification"
    if np.any(values % 1):
        return "regression"
    numbered_in_turn = values[0] in (0, 1) and np.all(np.diff(values) == 1)
    if len(values) <= _MOST_UNORDERED_CODES:
        rows_a_value = 1.5 if numbered_in_turn else 5
        return "classification" if counts.mean() >= rows_a_value else "regression"
    # Many classes are of like size, where a count or an age has rare values in its tails.
    of_like_size = counts.min() >= max(2, counts.mean() / 10)
    return "classification" if numbered_in_turn and of_like_size else "regression"


def as_classes(y: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    """Whole numbers, or else strings: scikit-learn takes nothing between for a class."""
    if y.dtype.kind in "iub":
        return y
    if y.dtype.kind == "f" and not np.any(y % 1) and np.all(np.abs(y) < 2**53):
        return y.astype(np.int64)
    return as_text(y if labels is None else labels)


def spellings(classes: np.ndarray, labels: np.ndarray | None) -> dict[str, str]:
    """For each class that the file spells its own way ("+1", "01"), its commonest spelling."""
    if labels is None:
        return {}
    pairs = pd.DataFrame({"class": as_text(classes), "label": as_text(labels)})
    commonest_last = pairs.value_counts(sort=False).sort_values(kind="stable").index
    return {name: label for name, label in dict(list(commonest_last)).items() if name != label}
