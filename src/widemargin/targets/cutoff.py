"""The line between two classes, or between inliers and outliers."""

from dataclasses import dataclass

import numpy as np

from widemargin.engine.conformal import units_needed
from widemargin.engine.samples import Samples
from widemargin.options.checks import THRESHOLD_RULES
from widemargin.text import counted, option


@dataclass(frozen=True)
class Cutoff:
    """A row is of the class at place `positive` from this `value`, or `probability`, of that class.

    The `rule` and its `level` are what was asked for. Without a rule, the line is the estimator's.
    The rule "outliers" is a one-class model's, whose positive class is that of the inliers.
    `favoured` is the place of a class that it was moved for unasked, so as to be predicted at all:
    by class weights if there is no rule. `metric` is one that held-out rows placed it for.
    """

    positive: int
    rule: str | None = None
    level: float = 0.5
    value: float = 0.0
    probability: float | None = None
    favoured: int | None = None
    metric: str | None = None

    def __post_init__(self) -> None:
        known = self.positive in (0, 1) and self.rule in (None, "outliers", *THRESHOLD_RULES)
        known = known and self.favoured in (None, 0, 1)
        if not (known and 0 < self.level < 1 and np.isfinite(self.value)):
            raise ValueError("the cut-off is not valid")

    @property
    def is_by_rate(self) -> bool:
        """Whether held-out rows of one class must place it."""
        return self.rule in ("sensitivity", "specificity")

    @property
    def class_of_rate(self) -> int:
        return self.positive if self.rule == "sensitivity" else 1 - self.positive

    @property
    def is_for_outliers(self) -> bool:
        return self.rule == "outliers"

    @property
    def as_asked(self) -> str:
        return option("threshold", f"{self.rule}={self.level:g}")

    def places(self, columns: np.ndarray) -> np.ndarray:
        """Each row's class, from its probabilities if that is the rule, or else its values."""
        line = self.level if self.rule == "probability" else self.value
        return np.where(columns[:, self.positive] >= line, self.positive, 1 - self.positive)

    def rows_of_rate(self, samples: Samples, rows: np.ndarray) -> np.ndarray:
        """Which of the rows the sensitivity or specificity is a share of. Too few are refused."""
        place = self.class_of_rate
        own = samples.y[rows] == place
        units, needed = samples.count_units(rows[own]), units_needed(self.level)
        if units < needed:
            raise ValueError(
                f"{self.as_asked} takes at least {counted(needed, samples.unit)} with the class "
                f"{samples.classes.tolist()[place]!r}, and there are {units:,}"
            )
        return own
