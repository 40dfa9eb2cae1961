"""The data that a model learns from, once it has been checked."""

from typing import Any, NamedTuple

import numpy as np


class Samples(NamedTuple):
    """Each of `y`, `weights` and `groups` has an entry for each row."""

    X: Any  # rows of float64, dense or CSR; a kernel matrix; or `RemoteRows`
    y: Any  # numbers, or places in `classes`; a column for each of several targets; or None
    weights: np.ndarray  # not negative, and not all zero
    groups: np.ndarray | None = None  # codes, from 0
    classes: Any = None  # the sorted labels, in classification

    @property
    def codes(self) -> np.ndarray:
        """Each row's class. Where there are no classes, all the rows are of one."""
        return np.zeros(len(self.weights), dtype=np.intp) if self.classes is None else self.y

    @property
    def labels(self) -> Any:
        """y as it was given."""
        return self.y if self.classes is None else self.classes[self.y]

    @property
    def is_joint(self) -> bool:
        """Whether y has a column of numbers for each of several targets."""
        return np.ndim(self.y) == 2

    @property
    def has_labels(self) -> bool:
        """Whether there are several targets, none of which has more than two values."""
        y = self.y
        return self.is_joint and bool(np.all((y == y.min(axis=0)) | (y == y.max(axis=0))))

    @property
    def unit(self) -> str:
        """What is independent of every other such."""
        return "row" if self.groups is None else "group"

    def count_units(self, rows: Any = ...) -> int:
        """How many independent things these rows are: their groups, or else themselves."""
        return len(self.weights[rows] if self.groups is None else np.unique(self.groups[rows]))

    def units_by_class(self, rows: Any = ...) -> np.ndarray:
        """For each class, how many independent things have it among these rows."""
        codes = self.codes[rows]
        if self.groups is not None:
            codes = np.unique([codes, self.groups[rows]], axis=1)[0]
        return np.bincount(codes, minlength=1 if self.classes is None else len(self.classes))

    def totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each class's number of rows, or its sum of these weights."""
        return np.bincount(self.codes, weights, 1 if self.classes is None else len(self.classes))

    def take(self, rows: np.ndarray, X: Any) -> "Samples":
        """These rows, whose part of X the caller has taken."""
        y, groups = (None if column is None else column[rows] for column in (self.y, self.groups))
        return Samples(X, y, self.weights[rows], groups, self.classes)


def class_weights(given: np.ndarray | str, totals: np.ndarray) -> np.ndarray:
    """The weights given, or for "balanced" those that make the classes' totals equal."""
    if not isinstance(given, str):
        return given
    return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
