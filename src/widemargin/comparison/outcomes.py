"""Predictions for rows that a method did not learn from, beside the truth, and their scores."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from widemargin.engine import metrics

METRIC_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "inliers": "Inliers",
}
# The metrics that are a share of rows, and the class that those rows have, if only one.
SHARES = {"accuracy": None, "inliers": None, "sensitivity": 1, "specificity": 0}
ERRORS = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error"}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Every array but `classes` has an entry for each row.

    With classes, `truth` and `predicted` are places in `classes`, where of two the positive one
    is second. `strengths` then has a column for each: probabilities, or else decision values.
    """

    truth: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray  # all zeros for a test set
    groups: np.ndarray | None = None  # codes, from 0
    classes: Any = None
    strengths: np.ndarray | None = None
    calibrated: bool = False

    @property
    def usual_metrics(self) -> list[str]:
        """Those that the field reports for such a task, and that these outcomes can give."""
        if self.classes is None:
            return ["r2", "rmse", "mae"]
        names = ["accuracy", "balanced_accuracy", *["roc_auc"] * (self.strengths is not None)]
        names += ["sensitivity", "specificity"] * (len(self.classes) == 2)
        return names + ["brier"] * self.calibrated

    def score(self, metric: str) -> float:
        """One of METRIC_TITLES, or any scorer of scikit-learn's. It is NaN where undefined."""
        truth, ones = self.truth, np.ones(len(self.truth))
        if metric in SHARES:
            hits = (truth == self.predicted)[self.rows_of(metric)]
            return metrics.score("accuracy", hits, np.ones_like(hits)) if hits.size else np.nan
        if metric in ERRORS:
            return -self.score(ERRORS[metric])
        if self.classes is not None and is_for_quantities(metric):
            graded = Outcomes(self.labelled(truth), self.labelled(self.predicted), self.fold)
            return graded.score(metric)
        if metric == "r2" and not np.ptp(truth):
            return np.nan
        if metric == "brier":
            return metrics.brier_score(truth, self.strengths)
        if metric == "roc_auc" and self.strengths is not None:
            return metrics.mean_area_under_roc(truth, self.strengths)
        places = None if self.classes is None else np.arange(len(self.classes))
        if (own := metrics.metric_named(metric, places)) and not own.ranks:
            return float(own.formula(truth, self.predicted[None], ones)[0])
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            return float(get_scorer(metric)(_Recorded(self), None, truth))
        return np.nan

    def labelled(self, values: np.ndarray) -> np.ndarray:
        """`truth` or `predicted`, as the labels themselves."""
        return values if self.classes is None else self.classes[values]

    def rows_of(self, share: str) -> np.ndarray:
        """Whether each row counts towards one of SHARES."""
        wanted = SHARES[share]
        return np.ones(len(self.truth), bool) if wanted is None else self.truth == wanted

    def take(self, rows: np.ndarray) -> Self:
        """These rows. The groups keep their codes."""
        names = "truth", "predicted", "fold", "groups", "strengths"
        columns = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v[rows] for k, v in columns.items() if v is not None})

    def guessed(self, known: np.ndarray) -> Self:
        """The outcomes of always answering the commonest class, or the mean, of `known` truths."""
        if self.classes is None:
            return replace(self, predicted=np.full(len(self.truth), known.mean()))
        shares = np.bincount(known, minlength=len(self.classes)) / len(known)
        strengths = np.tile(shares, (len(self.truth), 1))
        return replace(self, predicted=strengths.argmax(axis=1), strengths=strengths)


def needs_strengths(metric: str) -> bool:
    """Whether the metric looks past the predicted class."""
    return bool(re.search("auc|average_precision|brier|log_loss|top_k", metric))


def is_for_quantities(scorer: str) -> bool:
    """Whether one of scikit-learn's scorers is for regression."""
    return bool(re.search("^r2|explained_variance|_error|_deviance", scorer))


def shown(metric: str, value: float | None) -> str:
    """A score as people write it."""
    if value is None or np.isnan(value):
        return "undefined"
    if metric in SHARES or metric == "balanced_accuracy":
        return f"{value:.2%}"
    return f"{value:.4g}" if metric in ERRORS or "error" in metric else f"{value:z.3f}"


class _Recorded(ClassifierMixin, BaseEstimator):
    """Gives scikit-learn's scorers the answers that were recorded, whatever they ask about."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.classes_ = np.arange(2 if outcomes.classes is None else len(outcomes.classes))

    def predict(self, X: None) -> np.ndarray:
        return self.outcomes.predicted

    def predict_proba(self, X: None) -> np.ndarray:
        if self.outcomes.strengths is None:
            raise ValueError("there are no probabilities")
        return self.outcomes.strengths
