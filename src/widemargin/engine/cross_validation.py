"""Held-out predictions, of which scores, choices and calibrations are functions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from widemargin import progress
from widemargin.engine.folds import Split

T = TypeVar("T")


class HeldOut(NamedTuple):
    """Each has an entry for each time that a row was held out, split after split."""

    rows: np.ndarray
    split: np.ndarray  # the split's number
    values: np.ndarray  # from a model that did not see the row

    @classmethod
    def of(cls, splits: Sequence[Split], values: np.ndarray) -> Self:
        tests = [test for _, test in splits]
        split = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
        return cls(np.concatenate(tests), split, values)


def cross_validate(
    predict: Callable[[np.ndarray, np.ndarray], np.ndarray], splits: Iterable[Split]
) -> HeldOut:
    """`predict(train, test)` learns from the rows `train`, and gives the values of `test`."""
    listed = list(splits)
    return HeldOut.of(listed, np.concatenate(for_each_split(predict, listed)))


def for_each_split(work: Callable[..., T], splits: Sequence[tuple[Any, ...]]) -> list[T]:
    """What `work(*split)` gives for each split, as equal parts of the progress."""
    results = []
    for k, split in enumerate(splits):
        with progress.part(k / len(splits), (k + 1) / len(splits)):
            results.append(work(*split))
    return results
