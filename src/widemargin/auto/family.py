"""What a family of learnt kernels answers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from widemargin.auto.members import Member
from widemargin.deadline import Deadline
from widemargin.engine.folds import Split
from widemargin.engine.samples import Samples

# So many quantities, or fewer, each choose their own members. More choose them together, and so do
# labels, each of which tells too little.
MOST_APART = 12

Members = tuple[dict[Any, Member], np.ndarray]  # by candidate, and the columns' importances


class Family(ABC):
    """Candidate machines for some samples. They are tried on a `sample`, which is of these `rows`.

    The weights include those of the classes, and have a mean of 1. In the sample and in held-out
    values, a quantity is less its `centre` and over its `unit`. Several come standardised.
    """

    rows: np.ndarray
    sample: Samples
    centre: float
    unit: float
    usual_sharpness: float  # what makes log odds of the classes' values, until rows say otherwise
    most_members: int
    ridge: float  # on the members' weights, as a part of the least loss

    @abstractmethod
    def splits(self, forward: bool) -> list[Split]:
        """Of the sample."""

    @abstractmethod
    def cross_validate(self, splits: list[Split], deadline: Deadline) -> dict[Any, np.ndarray]:
        """The values of one candidate or more, by entry of `HeldOut.of(splits)` and function."""

    @abstractmethod
    def loss(self, values: np.ndarray, held_out: Samples) -> np.ndarray:
        """The mean, of values whose last two axes are the samples' rows and the functions."""

    @abstractmethod
    def fit(self, chosen: dict[Any, float], deadline: Deadline) -> Members:
        """Members with these weights, fitted on all the rows; and each column's importance."""

    @cached_property
    def chooses_apart(self) -> bool:
        """Whether there are several targets, and each chooses its own members."""
        sample = self.sample
        return sample.is_joint and sample.y.shape[1] <= MOST_APART and not sample.has_labels

    def size(self, candidate: Hashable) -> float:
        """How many vectors it keeps, where that is fewer than all."""
        return np.inf
