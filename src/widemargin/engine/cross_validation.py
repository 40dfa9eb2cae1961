"""Held-out predictions, of which scores, choices and calibrations are functions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from widemargin import progress
from widemargin.engine.folds import Split


class HeldOut(NamedTuple):
    """Each has an entry for each time that a row was held out, split after split."""

    rows: np.ndarray
    split: np.ndarray  # the split's number
    values: np.ndarray  # from a model that did not see the row


def cross_validate(
    predict: Callable[[np.ndarray, np.ndarray], np.ndarray], splits: Iterable[Split]
) -> HeldOut:
    """`predict(train, test)` learns from the rows `train`, and gives the values of `test`."""
    listed, values = list(splits), []
    for k, (train, test) in enumerate(listed):
        with progress.part(k / len(listed), (k + 1) / len(listed)):
            values.append(predict(train, test))
    tests = [test for _, test in listed]
    split = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    return HeldOut(np.concatenate(tests), split, np.concatenate(values))
