"""From classes to binary functions, and from the functions' values back to classes."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from widemargin import _core
from widemargin.engine import sparse as sp
from widemargin.engine.formulations import TrainingSets
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples


class Scheme:
    """Which rows each of a model's functions learns from, and how `dual_coef_` holds them.

    This one has a single function of all the rows, for models without classes. Values have a last
    axis that runs over the functions.
    """

    # The value of a function that has no positive rows. It is 1 if it has no negative ones.
    lost = -1.0

    def __init__(self, classes: int) -> None:
        self.classes = classes

    def __len__(self) -> int:
        return 1

    @property
    def coef_rows(self) -> int:
        return len(self)

    @property
    def libsvm_sign(self) -> int:
        """With two classes a positive value means the second to us, and the first to LIBSVM."""
        return -1 if self.classes == 2 else 1

    @cached_property
    def members(self) -> np.ndarray:
        """A row for each function: its positive class, and then its negative ones."""
        return np.array([[0]])

    def sides(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given each class's total, that of each function's positive and negative classes."""
        return totals[self.members[:, 0]], totals[self.members[:, 1:]].sum(axis=1)

    def learnable(self, totals: np.ndarray) -> np.ndarray:
        """The functions that have weight on both sides."""
        positive, negative = self.sides(totals)
        return np.flatnonzero((positive > 0) & ((negative > 0) | (self.classes == 1)))

    def highest_nu(self, totals: np.ndarray) -> tuple[float, int]:
        """Twice the smaller side's share in the most uneven function, and that function."""
        functions = self.learnable(totals)
        sides = np.array(self.sides(totals))[:, functions]
        bounds = 2 * sides.min(axis=0) / sides.sum(axis=0)
        return bounds.min(), functions[bounds.argmin()]

    def training_sets(self, samples: Samples, costs: np.ndarray, functions: Any) -> TrainingSets:
        """These functions' rows, class by class, without those that cost nothing."""
        rows, codes = costs.nonzero()[0].astype(np.int32), samples.codes
        by_class = Runs(np.bincount(codes[rows], minlength=self.classes))
        members = self.members[functions]
        rows = rows[codes[rows].argsort(kind="stable")][by_class.entries(members.ravel())]
        runs = Runs(by_class.sizes[members].sum(axis=1))
        if samples.classes is None and samples.y is not None:
            y = samples.y[rows]
        else:
            y = 2.0 * (codes[rows] == runs.repeat(members[:, 0])) - 1
        return TrainingSets(runs, rows, y, costs[rows], np.zeros(len(rows)))

    def pack(
        self, functions: np.ndarray, rows: np.ndarray, values: np.ndarray, codes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From coefficients by function and row: `support_`, class by class, and `dual_coef_`."""
        support = np.bincount(rows).nonzero()[0].astype(np.int32)
        support = support[codes[support].argsort(kind="stable")]
        column = np.empty(len(codes), dtype=np.intp)
        column[support] = np.arange(len(support))
        coef = np.zeros((self.coef_rows, len(support)))
        coef[self.coef_row(functions, codes[rows]), column[rows]] = values
        return support, coef

    def unpack(self, coef: np.ndarray, n_support: np.ndarray, dense: bool = False) -> Any:
        """`dual_coef_` with a row for each function, as CSR unless `dense`."""
        return coef if dense else sp.csr_array(coef)

    def coef_row(self, functions: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The row of `dual_coef_` that holds each function's weight for a vector of class `own`."""
        return functions

    def name(self, function: int, labels: np.ndarray) -> str:
        positive, *negative = labels[self.members[function]]
        return f"{positive} vs {negative[0] if len(negative) == 1 else 'rest'}"

    def scores(self, values: np.ndarray) -> np.ndarray:
        """A column for each class, or one value a row if there is one function."""
        return values[..., 0] if len(self) == 1 else values

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        return values.argmax(axis=-1)

    def probabilities(self, p: np.ndarray, threads: int = 1) -> np.ndarray:
        """Each class's, from the probability that each function gives its earliest class."""
        return p / p.sum(axis=1, keepdims=True)


class Binary(Scheme):
    """Two classes, of which the second is positive and takes a value of 0."""

    @cached_property
    def members(self) -> np.ndarray:
        return np.array([[1, 0]])

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        return (values[..., 0] >= 0).astype(np.intp)

    def probabilities(self, p: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.hstack([p, 1 - p])


class OneVsRest(Scheme):
    lost = -1e30  # classes are ranked by their values, so one without rows must rank below any

    def __len__(self) -> int:
        return self.classes

    @cached_property
    def members(self) -> np.ndarray:
        return np.argsort(~np.eye(self.classes, dtype=bool), axis=1, kind="stable")


class OneVsOne(Scheme):
    """In LIBSVM's layout: `dual_coef_` has a row for each class but the vector's own."""

    def __len__(self) -> int:
        return self.classes * (self.classes - 1) // 2

    @property
    def coef_rows(self) -> int:
        return self.classes - 1

    @cached_property
    def members(self) -> np.ndarray:
        return np.column_stack(np.triu_indices(self.classes, 1))

    @cached_property
    def signs(self) -> sp.csr_array:
        """A row for each pair: 1 at its first class, and -1 at its second."""
        starts = np.arange(len(self) + 1) * 2
        return sp.csr_array((np.tile([1.0, -1.0], len(self)), self.members.ravel(), starts))

    def coef_row(self, functions: np.ndarray, own: np.ndarray) -> np.ndarray:
        other = self.members.sum(axis=1)[functions] - own
        return other - (other > own)

    def unpack(self, coef: np.ndarray, n_support: np.ndarray, dense: bool = False) -> Any:
        row, column = np.nonzero(coef)
        own = np.repeat(np.arange(self.classes), n_support)[column]
        other = row + (row >= own)
        i, j = np.minimum(own, other), np.maximum(own, other)
        pair = i * (2 * self.classes - i - 1) // 2 + j - i - 1
        shape = len(self), coef.shape[1]
        if not dense:
            return sp.csr_array((coef[row, column], (pair, column)), shape=shape)
        weights = np.zeros(shape)
        weights[pair, column] = coef[row, column]
        return weights

    def scores(self, values: np.ndarray) -> np.ndarray:
        """scikit-learn's: the votes, with 0 for the earlier class, and the sums to break ties."""
        sums = values @ self.signs
        votes = self.classes - 1 - self._votes(-values, 1)
        return votes + sums / (3 * (np.abs(sums) + 1))

    def predict(self, values: np.ndarray, threads: int = 1) -> np.ndarray:
        """As in LIBSVM, a value of 0 is a vote for the later class, and a tie goes to the first."""
        return self._votes(values, threads).argmax(axis=1)

    def _votes(self, values: np.ndarray, threads: int) -> np.ndarray:
        votes = np.zeros((len(values), self.classes), dtype=np.int32)
        _core.count_votes(values, votes, threads)
        return votes

    def probabilities(self, p: np.ndarray, threads: int = 1) -> np.ndarray:
        coupled = np.empty((len(p), self.classes))
        _core.couple(p, coupled, threads)
        return coupled


def check_nu(nu: float, scheme: Scheme, totals: np.ndarray, labels: np.ndarray) -> None:
    highest, function = scheme.highest_nu(totals)
    if nu > highest * (1 + 1e-12):
        raise ValueError(
            f"specified nu is infeasible: nu={nu:g}, but for {scheme.name(function, labels)} it "
            f"can be at most {highest:.12g}, twice the smaller side's share."
        )


def class_columns(values: np.ndarray) -> np.ndarray:
    """One-vs-rest values with a column for each class, also where two classes share a function."""
    return np.concatenate([-values, values], axis=-1) if values.shape[-1] == 1 else values


def for_all_classes(values: np.ndarray, present: np.ndarray, classes: int) -> np.ndarray:
    """From a one-vs-rest model of the `present` classes, the values of a model of them all."""
    columns = np.full((*values.shape[:-1], classes), -1.0)
    columns[..., present] = class_columns(values) if len(present) > 1 else 1.0
    return columns[..., 1:] if classes == 2 else columns


@lru_cache(maxsize=8)
def scheme_for(classes: int, one_vs_rest: bool = False) -> Scheme:
    if classes <= 2:
        return Binary(2) if classes == 2 else Scheme(1)
    return OneVsRest(classes) if one_vs_rest else OneVsOne(classes)
