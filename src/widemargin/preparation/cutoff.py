"""The line between two classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from widemargin.engine.conformal import by_class

RULES = "probability", "sensitivity", "specificity"


@dataclass(frozen=True)
class Cutoff:
    """A row is of the class at place `positive` from this `value`, or `probability`, of that class.

    The `rule` and its `level` are what was asked for. Without a rule, the line is the estimator's.
    """

    positive: int
    rule: str | None = None
    level: float = 0.5
    value: float = 0.0
    probability: float | None = None

    def __post_init__(self) -> None:
        known = self.positive in (0, 1) and self.rule in (None, *RULES)
        if not (known and 0 < self.level < 1 and np.isfinite(self.value)):
            raise ValueError("the cut-off is not valid")

    def codes(self, estimator: Any, X: Any) -> np.ndarray:
        """Each prepared row's place among the classes."""
        if self.rule == "probability":
            reached = estimator.predict_proba(X)[:, self.positive] >= self.level
        else:
            reached = class_values(estimator, X)[:, self.positive] >= self.value
        return np.where(reached, self.positive, 1 - self.positive)


def learns_its_kernel(estimator: Any) -> bool:
    return not hasattr(estimator, "kernel")


def class_values(estimator: Any, X: Any) -> np.ndarray:
    """A column for each class, on a scale that fits to similar rows share.

    That is the decision values' scale; but where each fit learns a kernel, the log odds'.
    """
    if not (learns_its_kernel(estimator) and hasattr(estimator, "predict_proba")):
        return by_class(estimator.decision_function(X))
    return log_odds(estimator.predict_proba(X))


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    return logs - logs.mean(axis=1, keepdims=True)
