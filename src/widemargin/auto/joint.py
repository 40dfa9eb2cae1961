"""The learnt kernel for several targets at once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from widemargin.auto import ensemble
from widemargin.auto.estimators import BaseAuto, without_wild
from widemargin.auto.learning import Learnt
from widemargin.engine.certificate import Certificate
from widemargin.engine.probability import fit_sigmoids, sigmoid
from widemargin.engine.runs import Runs
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of

FEWEST_TO_CALIBRATE = 20  # held-out rows with a label, and without it


@dataclass(kw_only=True, eq=False, repr=False)
class JointSVM(MultiOutputMixin, RegressorMixin, BaseAuto):
    """`AutoSVR` for a y with a column for each target. Each member is one machine for them all.

    With `labels`, the columns are of 0 and 1, and what is predicted is the probability of a 1.
    The members' values are of the targets less their `centres_`, over their `units_`.
    """

    labels: bool = False

    centres_: np.ndarray = field(init=False)
    units_: np.ndarray = field(init=False)
    sigmoids_: np.ndarray = field(init=False)

    @property
    def n_targets(self) -> int:
        return len(self.centres_)

    def predict(self, X: Any) -> np.ndarray:
        """For each row of X and each target, the quantity or the probability."""
        return self._predictions(self._values(X), None)

    @available_if(lambda self: self.labels)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label."""
        return self.predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of each label."""
        return logit(self.predict_proba(X))

    def _begin(self, samples: Samples) -> None:
        """Labels share one unit, or the noise in the rare ones would shape the kernel."""
        y, weights = _tamed(samples), samples.weights
        self.centres_ = np.average(y, axis=0, weights=weights)
        self.units_ = np.array([spread_of(column, weights) for column in y.T])
        if self.labels:
            self.units_[:] = np.sqrt(np.mean(self.centres_ * (1 - self.centres_))) or 1

    def _as_learnt(self, samples: Samples) -> Samples:
        standard = (_tamed(samples) - self.centres_) / self.units_
        return super()._as_learnt(samples._replace(y=standard))

    def _judge(self, held_out: Samples, sharpness: float, weighted: bool) -> ensemble.Judge:
        """By R², as the targets have a variance of 1."""
        weights = held_out.weights / held_out.weights.sum()
        return lambda options: 1 - np.mean((options - held_out.y) ** 2, axis=-1) @ weights

    def _keep(self, learnt: Learnt) -> None:
        self.sigmoids_ = np.empty((0, 2))
        if self.labels:
            held_out = learnt.held_out
            truth = self.centres_ + self.units_ * held_out.y > 0.5
            values = self.centres_ + self.units_ * learnt.unflattered
            self.sigmoids_ = _sigmoids(values, truth, held_out.weights)
        super()._keep(learnt)

    def _predictions(self, values: np.ndarray, classes: Any) -> np.ndarray:
        values = self.centres_ + self.units_ * values
        return sigmoid(values, *self.sigmoids_.T) if self.labels else values

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        raise ValueError("a model of several targets has no certificate")


def _sigmoids(values: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row for each label. One with too few rows on a side takes that of all the labels."""
    rows, count = values.shape
    entries = values.T.ravel(), np.where(truth, 1, -1).T.ravel(), np.tile(weights, count)
    own, pooled = (fit_sigmoids(Runs(sizes), *entries) for sizes in ([rows] * count, [values.size]))
    has_rows = np.minimum(truth.sum(axis=0), (~truth).sum(axis=0)) >= FEWEST_TO_CALIBRATE
    return np.where(has_rows[:, None], own, pooled)


def _tamed(samples: Samples) -> np.ndarray:
    return np.column_stack([without_wild(column, samples.weights) for column in samples.y.T])
