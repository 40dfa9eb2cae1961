"""The model of several targets."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logit

from widemargin.device.arrays import to_host
from widemargin.engine.conformal import Errors, by_class, shortfalls
from widemargin.engine.probability import LEAST
from widemargin.io import Dataset
from widemargin.io.label_sets import as_matrix, in_order_of, joined_tags
from widemargin.model import Model
from widemargin.preparation.tally import Tally
from widemargin.targets.labels import Labels
from widemargin.targets.regions import margin_of
from widemargin.targets.several import Several, SeveralQuantities


@dataclass(eq=False, repr=False, kw_only=True)
class JointModel(Model):
    """A `Model` whose answers have a column for each of its `targets`.

    `predict_proba` gives each label's probability. `predict_set` has a last axis of two: whether a
    row may lack the label, and whether it may have it.

    Attributes
    ----------
    targets : the names of the quantities, labels or tags
    line : the probability from which a label is predicted; None for the estimator's own line
    errors_by_target : each target's held-out errors

    Examples
    --------
    >>> from widemargin import train
    >>> model = train([[0], [1], [2], [3], [4], [5]], ["a", "a", "a;b", "a;b", "b", "b"], C=10)
    >>> model.targets, model.predict([[0.5], [2.5]]).tolist()
    (['a', 'b'], [[1, 0], [1, 1]])
    """

    several: SeveralQuantities | Labels
    line: float | None = None
    errors_by_target: list[Errors] = field(default_factory=list)

    @property
    def target(self) -> Several:
        """The kind of labels that it predicts, with their names."""
        return self.several

    @property
    def targets(self) -> list[str]:
        """The name of each column of the answers."""
        return list(self.several.names)

    @property
    def classes_(self) -> np.ndarray:
        """The labels or tags."""
        if not isinstance(self.several, Labels):
            raise AttributeError("quantities have no classes_")
        return np.array(self.targets, dtype=object)

    def predict(self, X: Any, tally: Tally | None = None, device: str | None = None) -> np.ndarray:
        """For each row and target, the quantity or the class; for a tag, 1 or 0."""
        if device:
            self.several.require_one("a device")
        if not isinstance(self.several, Labels):
            return super().predict(X, tally)
        return self.several.answers(self.several.decided(self.decision_function(X, tally)))

    def decision_function(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        """For each row and label, how far it is past the line from which that is predicted."""
        if not isinstance(self.several, Labels):
            raise ValueError("quantities have no decision values: use predict")
        estimator, X = self._estimator_and_rows(X, tally)
        if self.line is None:
            return estimator.decision_function(X)
        return logit(estimator.predict_proba(X).clip(LEAST, 1 - LEAST)) - logit(self.line)

    def predict_set(
        self, X: Any, level: float = 0.9, tally: Tally | None = None, device: str | None = None
    ) -> np.ndarray:
        """By row and label: whether the row may lack it, and whether it may have it.

        Each is so for at least the share `level` of the rows of which it is true.
        """
        if not isinstance(self.several, Labels):
            raise ValueError("a quantity has no set of classes: use predict_interval")
        margins, prepared = self.class_margins(level), self.prepare(X, tally)
        estimator, X = self._estimator_and_rows(prepared, tally)
        behind = [shortfalls(by_class(values - 0.5)) for values in estimator.predict(X).T]
        said = self.several.encoded(self.predict(prepared, device=device))
        return (np.stack(behind, axis=1) <= margins) | (said[..., None] == np.arange(2))

    def margin(self, level: float) -> Any:
        """For each target, half the width of an interval that holds the share `level`."""
        each: list[Any] = self.errors_by_target or [None]
        return np.array([margin_of(errors, level, self.target, False) for errors in each])

    def class_margins(self, level: float) -> np.ndarray:
        """For each label, how far its absence and its presence may lie behind, and be in a set."""
        self.margin(level)  # which refuses a level that the errors do not support
        return np.array([errors.class_bounds(level) for errors in self.errors_by_target])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The targets' mean R², or the labels' micro-averaged F1. y is as for `train`."""
        if sample_weight is not None:
            self.several.require_one("sample_weight in a score")
        y = to_host(y)
        tags = joined_tags(y)
        y = in_order_of(as_matrix(y), self.targets) if tags is None else tags
        predicted, y = self.predict(X), np.asarray(y)
        if len(y) != len(predicted):
            raise ValueError(f"there are {len(y):,} rows of labels for {len(predicted):,} rows")
        scores = self.several.scores([(Dataset(predicted, y, self.layout), predicted)])
        return np.nan if scores is None or scores.score is None else scores.score

    @property
    def _order(self) -> np.ndarray:
        return np.arange(len(self.several.names))
