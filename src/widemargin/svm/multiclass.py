"""Many classes as binary contests: one-vs-one in LIBSVM's layout, or one-vs-rest."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from widemargin import _core
from widemargin.svm.dual import Solution
from widemargin.svm.formulations import Function

REST = -1


class Contest(NamedTuple):
    positive: int
    negative: int  # a class, or REST


class Fitted(NamedTuple):
    """The outcome of all a model's contests."""

    support: np.ndarray
    coef: np.ndarray
    intercepts: np.ndarray
    iterations: np.ndarray
    solutions: Sequence[Solution]
    sigmoids: np.ndarray | None  # a row for each contest


@lru_cache(maxsize=8)
def pairs_of(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and the second class of each one-vs-one contest."""
    first, second = np.triu_indices(classes, 1)
    return first, second


def contests(classes: int, one_vs_rest: bool) -> list[Contest]:
    """In the order of the model's functions. With two classes, the second is the positive one."""
    if classes == 2:
        return [Contest(1, 0)]
    if one_vs_rest:
        return [Contest(k, REST) for k in range(classes)]
    return [Contest(i, j) for i, j in combinations(range(classes), 2)]


def members_of(codes: np.ndarray, weights: np.ndarray, classes: int) -> list[np.ndarray]:
    """The rows of each class that have weight."""
    rows = np.flatnonzero(weights).astype(np.int32)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    ends = np.cumsum(np.bincount(codes[rows], minlength=classes)).tolist()
    return [rows[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]


def rows_of(contest: Contest, members: Sequence[np.ndarray]) -> tuple[np.ndarray, int]:
    """A contest's rows, and how many of them, coming first, are positive."""
    positive = members[contest.positive]
    if contest.negative == REST:
        others = [rows for k, rows in enumerate(members) if k != contest.positive]
    else:
        others = [members[contest.negative]]
    return np.concatenate([positive, *others]), len(positive)


def pack(
    played: Sequence[Contest], functions: Sequence[Function], codes: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The support rows, class by class, and `dual_coef_`.

    One-vs-one has a row for each of a vector's opponents; one-vs-rest, a row for each class.
    """
    rows = np.concatenate([f.rows for f in functions])
    sizes = [len(f.rows) for f in functions]
    if one_vs_rest := played[0].negative == REST:
        line = np.repeat(np.arange(classes), sizes)
    else:
        opponent = np.repeat([sum(contest) for contest in played], sizes) - codes[rows]
        line = line_against(opponent, codes[rows])
    values = np.concatenate([f.coef for f in functions])
    return place(rows, line, values, codes, classes if one_vs_rest else classes - 1)


def line_against(opponent: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The row of one-vs-one `dual_coef_`: classes in order, without the vector's own."""
    return opponent - (opponent > own)


def place(
    rows: np.ndarray, line: np.ndarray, values: np.ndarray, codes: np.ndarray, lines: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that occur, class by class, and a matrix of the values with a column for each."""
    used = np.zeros(len(codes), dtype=bool)
    used[rows] = True
    support = np.flatnonzero(used).astype(np.int32)
    support = support[np.argsort(codes[support], kind="stable")]
    column = np.empty(len(codes), dtype=np.intp)
    column[support] = np.arange(len(support))
    coef = np.zeros((lines, len(support)))
    coef[line, column[rows]] = values
    return support, coef


def unpack_pairs(coef: np.ndarray, n_support: np.ndarray) -> sp.csr_array:
    """One-vs-one `dual_coef_` as a matrix with a row for each pair of classes."""
    classes = len(n_support)
    line, column = np.nonzero(coef)
    own = np.repeat(np.arange(classes), n_support)[column]
    opponent = line + (line >= own)
    i, j = np.minimum(own, opponent), np.maximum(own, opponent)
    pair = i * (2 * classes - i - 1) // 2 + j - i - 1
    shape = classes * (classes - 1) // 2, coef.shape[1]
    return sp.csr_array((coef[line, column], (pair, column)), shape=shape)


def tally(for_first: np.ndarray, for_second: np.ndarray, classes: int) -> np.ndarray:
    """Sum, for each class, what it gets from its pairs. The last axis runs over pairs."""
    totals = np.zeros((*for_first.shape[:-1], classes))
    end = 0
    for k in range(classes - 1):
        pairs = slice(end, end := end + classes - 1 - k)
        totals[..., k] += for_first[..., pairs].sum(axis=-1)
        totals[..., k + 1 :] += for_second[..., pairs]
    return totals


def most_voted(values: np.ndarray, classes: int, threads: int) -> np.ndarray:
    """As in LIBSVM, a value of 0 is a vote for the later class, and a tie goes to the earliest."""
    return _core.most_voted(values, classes, threads)


def class_scores(values: np.ndarray, classes: int) -> np.ndarray:
    """scikit-learn's one-vs-rest shape: the votes, with the summed values breaking ties."""
    confidence = tally(values, -values, classes)
    wins = values >= 0
    return tally(wins, ~wins, classes) + confidence / (3 * (np.abs(confidence) + 1))
