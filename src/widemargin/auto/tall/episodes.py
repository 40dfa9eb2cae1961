"""Which rows each step of a descent learns from, and which it is scored on."""

from math import ceil
from typing import NamedTuple

import numpy as np

from widemargin.engine.samples import Samples

# The share of the rows that is fitted, and the most. With a larger share, the kernel learns the
# noise in its rows. A quantity takes one solve where classes take three, and can afford more.
FOR_CLASSES, FOR_NUMBERS, MOST_SCORED = (0.4, 384), (0.6, 576), 640
# Of many classes, an episode takes a few against the rest, and draws more of them if they are rare.
MOST_FUNCTIONS, LEAST_SHARE = 3, 0.15
# Several targets take turns, so that each is in one of about so many episodes.
TURNS = 8


class Episode(NamedTuple):
    rows: np.ndarray
    fitted: int  # how many of the first rows
    targets: np.ndarray  # by function and row
    costs: np.ndarray
    scored: float  # the other rows' total cost


class Episodes:
    """No group has rows on both sides of an episode, unless all the rows are of one.

    If the rows run `forward` in time, the cut is by time alone, and the later ones are scored.
    """

    def __init__(self, samples: Samples, targets: np.ndarray, forward: bool = False) -> None:
        self._forward = forward
        self._samples, count = samples._replace(X=None), len(targets)
        self._targets = targets.T.astype(np.float32)
        self._costs = samples.weights.astype(np.float32).clip(1e-12)
        self._shares = samples.totals() / count
        share, most = FOR_NUMBERS if samples.classes is None else FOR_CLASSES
        self._fitted = int(np.clip(share * count, 1, most))
        self._size = min(count, self._fitted + MOST_SCORED)
        # Rows drawn from a whole large table are too far apart to show a quantity's finer detail.
        self.has_neighbourhoods = samples.classes is None and count > 2 * self._size
        self._groups = None
        if samples.groups is not None and np.ptp(samples.groups):
            self._groups = np.unique(samples.groups, return_inverse=True)[1]

    def draw(self, rng: np.random.Generator, points: np.ndarray | None = None) -> Episode:
        """Given every row's point, the rows are the neighbours of one."""
        functions, odds = np.arange(len(self._targets)), np.ones(len(self._shares))
        wanted = np.flatnonzero(self._shares)
        if self._samples.is_joint:
            count = min(MOST_FUNCTIONS, ceil(len(functions) / TURNS))
            functions = rng.permutation(functions)[:count]
        elif len(functions) > MOST_FUNCTIONS:
            wanted = functions = rng.permutation(wanted)[:MOST_FUNCTIONS]
        elif len(functions) > 1:
            wanted = functions
        odds[wanted] = np.maximum(1, LEAST_SHARE / np.maximum(self._shares[wanted], 1e-12))

        if points is None:
            turns = rng.standard_exponential(len(self._costs)) / odds[self._samples.codes]
        else:
            apart = points - points[rng.integers(len(points))]
            turns = np.einsum("ij,ij->i", apart, apart)
        rows, fitted = self._parted(np.argpartition(turns, self._size - 1)[: self._size], rng)
        costs = self._costs[rows]
        targets = self._targets[functions[:, None], rows]
        return Episode(rows, fitted, targets, costs, float(costs[fitted:].sum()))

    def _parted(self, rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        if self._forward and len(rows) > 1:
            cut = int(rng.integers(len(rows) // 3 or 1, len(rows)))
            fitted = min(cut, self._fitted)
            return np.sort(rows)[cut - fitted :], fitted
        rows = rng.permutation(np.sort(rows))
        if self._groups is None:
            return rows, self._fitted
        groups = np.unique(self._groups[rows], return_inverse=True)[1]
        groups = rng.permutation(groups.max() + 1)[groups]
        order = np.argsort(groups, kind="stable")
        rows, groups = rows[order], groups[order]
        # The group that the cut falls in is fitted, as far as there is room, unless it is the last.
        last_fitted = min(groups[self._fitted - 1], max(groups[-1] - 1, 0))
        first, others = rows[groups <= last_fitted][: self._fitted], rows[groups > last_fitted]
        return np.concatenate([first, others]), len(first)
