"""Permutation importance: how much worse held-out rows fare with a part taken from other rows."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from widemargin.engine.folds import codes_of
from widemargin.engine.probability import fit_sigmoids, sigmoid
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples
from widemargin.importance.parts import Piece
from widemargin.validation.refitting import FoldModel, rows_of

_MOST_REPEATS = 20


class Importance(NamedTuple):
    mean: float
    spread: float  # its standard error, over the groups or rows
    by_column: np.ndarray  # the mean for each class or target, as a share of its own variance


class Shuffling:
    """Models, each with rows that it has not seen, and for each row some others to take parts from.

    The loss is the squared error as a share of the target's variance, so an importance is a fall in
    R². For classes it is that of their probabilities, which move where a label seldom would.
    """

    def __init__(
        self, samples: Samples, folds: Sequence[tuple[FoldModel, np.ndarray]], draws: int, seed: int
    ) -> None:
        rng, usable = np.random.default_rng(seed), np.flatnonzero(samples.weights)
        share = min(1.0, draws / sum(len(rows) for _, rows in folds))
        tested = [rng.permutation(rows)[: ceil(share * len(rows))] for _, rows in folds]
        self.rows = rows = np.concatenate(tested)
        self._repeats = repeats = min(_MOST_REPEATS, ceil(draws / len(rows)))
        self._folds = []
        for (fitted, _), own in zip(folds, tested, strict=True):
            own = own.repeat(repeats)
            places = np.searchsorted(usable, own)
            donors = usable[(places + rng.integers(1, len(usable), len(own))) % len(usable)]
            self._folds.append((fitted, rows_of(samples.X, own), rows_of(samples.X, donors)))

        y, self._weights = samples.y[rows], samples.weights[rows] / samples.weights[rows].sum()
        self._units = codes_of(rows if samples.groups is None else samples.groups[rows])
        classes = samples.classes
        self._truth = y.reshape(len(y), -1)
        if classes is not None:
            self._truth = self._truth == np.arange(len(classes))
        self._variances = self._weights @ (self._truth - self._weights @ self._truth) ** 2
        self._variance, self._exclusive = self._variances.sum(), classes is not None
        if samples.is_joint and not samples.has_labels:  # each quantity counts alike
            varies = np.ptp(y, axis=0) > 0
            self._variance = np.where(varies, self._variances * varies.sum(), np.inf)
        if not np.ptp(y, axis=0).any():
            raise ValueError(
                "every held-out row has the same label, so no column can tell them apart"
            )
        values = np.concatenate(
            [f.values(rows_of(samples.X, own)) for (f, _), own in zip(folds, tested, strict=True)]
        )
        self._sigmoids = (
            self._calibration(values) if self._exclusive or samples.has_labels else None
        )
        self._values, self._intact = values.reshape(len(rows), 1, -1), self._losses(values[:, None])

    @property
    def score(self) -> float:
        """R², or the Brier skill score, of the rows as they are."""
        return float(1 - self._weights @ (self._intact / self._variance).sum(axis=1))

    def importance(self, piece: Piece) -> Importance:
        values = np.concatenate([f.values(piece.swap(X, donors)) for f, X, donors in self._folds])
        return self._rise_at(values.reshape(len(self.rows), self._repeats, -1))

    def linear_importance(self, feature: int, slopes: np.ndarray) -> Importance:
        """That of a feature of sparse rows, if the values follow it at these slopes."""
        changes = sparse.vstack(
            [donors[:, feature] - X[:, feature] for _, X, donors in self._folds]
        )
        by_repeat = changes.toarray().reshape(len(self.rows), self._repeats, 1)
        return self._rise_at(self._values + by_repeat * slopes)

    def _rise_at(self, values: np.ndarray) -> Importance:
        each = self._losses(values) - self._intact
        rises = (each / self._variance).sum(axis=1)
        mean = float(self._weights @ rises)
        by_unit = np.bincount(self._units, self._weights * (rises - mean))
        count = len(by_unit)
        spread = np.sqrt(by_unit @ by_unit * count / (count - 1)) if count > 1 else np.nan
        variances = np.where(self._variances > 0, self._variances, np.nan)
        return Importance(mean, float(spread), self._weights @ each / variances)

    def _calibration(self, values: np.ndarray) -> np.ndarray:
        """A sigmoid for each class against the rest."""
        rows, classes = values.shape
        finite = np.maximum(values, values[np.isfinite(values)].min())
        signs, weights = np.where(self._truth.T, 1, -1).ravel(), np.tile(self._weights, classes)
        return fit_sigmoids(Runs([rows] * classes), finite.T.ravel(), signs, weights).T

    def _losses(self, values: Any) -> np.ndarray:
        """By row and column, from the values in each repeat."""
        values = values.reshape(*values.shape[:2], -1)
        if self._sigmoids is not None:
            values = sigmoid(values, *self._sigmoids)
        if self._exclusive:
            values /= values.sum(axis=2, keepdims=True)
        return ((values - self._truth[:, None]) ** 2).mean(axis=1)
