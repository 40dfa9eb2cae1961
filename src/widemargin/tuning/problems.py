"""A split of the rows as dual problems for C = 1, and the way back from their values."""

from typing import Any, NamedTuple

import numpy as np

from widemargin.engine.folds import Split
from widemargin.svm import formulations, multiclass
from widemargin.svm.dual import Problem


class ClassFold(NamedTuple):
    problems: list[Problem]
    held_out: np.ndarray
    present: np.ndarray  # the classes that the training rows have
    voted_classes: int  # how many they are if their pairs vote, and otherwise 0

    def predictions(self, values: np.ndarray) -> np.ndarray:
        """From values or votes by C, output and row, to classes by C and row."""
        if len(self.present) == 1:
            return np.full((len(values), len(self.held_out)), self.present[0])
        if len(self.present) == 2:
            return self.present[(values[:, 0] >= 0).astype(np.intp)]
        return self.present[values.argmax(axis=1)]


class NumberFold(NamedTuple):
    problems: list[Problem]
    held_out: np.ndarray
    offset: float
    unit: float
    voted_classes: int = 0

    def predictions(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] * self.unit + self.offset


def class_fold(
    svc: Any, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray, split: Split
) -> ClassFold:
    train, held_out = split
    # A row may come twice, as in the bootstrap.
    costs = np.bincount(train, weights[train], len(codes))
    if svc.class_weight == "balanced":
        sizes = np.bincount(codes[train], minlength=len(classes))
        costs *= (len(train) / np.count_nonzero(sizes) / np.maximum(sizes, 1))[codes]
    elif svc.class_weight is not None:
        costs *= svc._class_weights(classes, classes)[codes]
    members = multiclass.members_of(codes, costs, len(classes))
    present = np.flatnonzero([len(rows) for rows in members]) if costs.any() else codes[train[:1]]
    members = [members[k] for k in present]
    pairwise = svc.multi_class == "ovo" and len(present) > 2
    problems = []
    for contest in multiclass.contests(len(present), not pairwise) if len(present) > 1 else ():
        rows, positives = multiclass.rows_of(contest, members)
        problems.append(svc._formulate(rows, positives, costs[rows]))
    return ClassFold(problems, held_out.astype(np.int32), present, len(present) if pairwise else 0)


def number_fold(
    y: np.ndarray, weights: np.ndarray, split: Split, unit: float, epsilon: float, tol: float
) -> NumberFold:
    """The problem is posed for y in this unit, and so are `tol` and C."""
    train, held_out = split
    costs = np.bincount(train, weights[train], len(y))
    rows = np.flatnonzero(costs).astype(np.int32)
    offset = float(np.median(y[rows]))
    target = (y[rows] - offset) / unit
    problem = formulations.epsilon_regression(rows, target, costs[rows], 1.0, epsilon / unit, tol)
    return NumberFold([problem], held_out.astype(np.int32), offset, unit)
