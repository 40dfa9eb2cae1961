"""Predictions for rows that a model did not learn from, beside the truth. Scores come from them."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Self

import numpy as np
from sklearn.metrics import get_scorer

from widemargin.engine import metrics
from widemargin.engine.probability import LEAST
from widemargin.targets.metrics import (
    ERRORS,
    SHARES,
    SHARES_OF_CALLS,
    is_for_quantities,
    needs_strengths,
    ranks_rows,
    title_of,
)
from widemargin.tuning.scorers import RecordedAnswers

_BY_ROW = "truth", "predicted", "fold", "groups", "strengths", "rows", "levelled"


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every array but `classes` and `names` has an entry for each row.

    With classes, `truth` and `predicted` are places in `classes`, where of two the positive one
    is second. `strengths` then has a column for each: probabilities, or else decision values.
    """

    truth: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray  # all zeros for a test set
    groups: np.ndarray | None = None  # codes, not negative
    classes: Any = None
    strengths: np.ndarray | None = None
    calibrated: bool = False  # whether the strengths are probabilities
    names: Any = None  # the classes as the file spells them
    rows: Any = None  # places in the data that was scored
    levelled: np.ndarray | None = None  # strengths from folds of equal class counts, to rank by
    forward: bool = False  # whether each fold is a later stretch of time than it learnt from

    @classmethod
    def joined(cls, folds: Sequence[Self]) -> Self:
        """The predictions of each fold, together in the order of the rows."""
        first = folds[0]
        columns: dict[str, Any] = {}
        for name in _BY_ROW:
            if getattr(first, name) is not None:
                columns[name] = np.concatenate([getattr(fold, name) for fold in folds])
        return replace(first, **columns).take(np.argsort(columns["rows"]))

    @property
    def ranking(self) -> Any:
        """The strengths by which rows of different folds can be put in one order."""
        return self.strengths if self.levelled is None else self.levelled

    @property
    def units(self) -> np.ndarray:
        """What may be taken for independent, numbered from 0 without gaps: groups, or else rows.

        Errors that are near in time go together, so n rows of forward folds make √n stretches.
        """
        if self.groups is not None:
            return np.unique(self.groups, return_inverse=True)[1]
        count = len(self.truth)
        if not self.forward:
            return np.arange(count)
        turn = np.argsort(np.argsort(self.fold, kind="stable"))
        return turn * isqrt(count) // count

    @property
    def strata(self) -> np.ndarray:
        """Each row's class."""
        return self.truth

    def take(self, rows: np.ndarray) -> Self:
        """These rows. The groups keep their codes."""
        columns = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{k: v[rows] for k, v in columns.items() if v is not None})

    def always(self, answer: Any, strengths: np.ndarray | None) -> Self:
        """The predictions of giving every row the same answer."""
        count = len(self.truth)
        same = None if strengths is None else np.tile(strengths, (count, 1))
        return replace(
            self, predicted=np.full(self.truth.shape, answer), strengths=same, levelled=None
        )

    def can_give(self, metric: str) -> bool:
        if metric == "brier":
            return self.calibrated
        return self.strengths is not None or not needs_strengths(metric)

    def score(self, metric: str) -> float:
        """One of our own names, or any scorer of scikit-learn's. It is NaN where undefined."""
        truth = self.truth
        if metric in SHARES:
            hits = (truth == self.predicted)[self.rows_of(metric)]
            return float(hits.mean()) if hits.size else np.nan
        if metric in ERRORS:
            return -self.score(ERRORS[metric])
        if self.classes is not None and is_for_quantities(metric):
            grades = Predictions(self.labelled(truth), self.labelled(self.predicted), self.fold)
            return grades.score(metric)
        if metric == "r2" and not np.ptp(truth):
            return np.nan
        if metric == "neg_brier_score" and self.calibrated:
            return -self.score("brier")
        if metric == "brier":
            return metrics.brier_score(truth, self.strengths)
        if metric == "roc_auc" and self.strengths is not None:
            return metrics.mean_area_under_roc(truth, self.ranking)
        places = None if self.classes is None else np.arange(len(self.classes))
        own = metrics.metric_named(metric, places)
        if own and not own.ranks:
            return float(own.formula(truth, self.predicted[None], np.ones(len(truth)))[0])
        strengths = self.ranking if ranks_rows(metric) else self.strengths
        answers = RecordedAnswers(
            self.predicted, places, None if strengths is None else lambda: strengths
        )
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            return float(get_scorer(metric)(answers, None, truth))
        return np.nan

    def rows_of(self, share: str) -> np.ndarray:
        """Whether each row counts towards one of SHARES or SHARES_OF_CALLS."""
        if share == "precision":
            return self.predicted == 1
        if share in SHARES_OF_CALLS:
            return (self.predicted == 1) | (self.truth == 1)
        wanted = SHARES[share]
        return np.ones(len(self.truth), bool) if wanted is None else self.truth == wanted

    def losses(self, metric: str) -> np.ndarray | None:
        """Each row's part in a metric that rests on a mean of unbounded losses."""
        if "log_loss" in metric and self.strengths is not None:
            return -np.log(self.strengths[np.arange(len(self.truth)), self.truth].clip(LEAST))
        of_errors = self.classes is None or metric in ERRORS or is_for_quantities(metric)
        if not of_errors or re.search("median|max_error", metric):
            return None
        errors = np.abs(self.labelled(self.truth) - self.labelled(self.predicted))
        return errors if re.search("mae|absolute", metric) else errors**2

    def labelled(self, values: np.ndarray) -> np.ndarray:
        """`truth` or `predicted`, as the labels themselves."""
        return values if self.classes is None else self.classes[values]

    def spelled(self, values: np.ndarray) -> np.ndarray:
        """Likewise, as the file spells them."""
        return values if self.classes is None else self.names[values]

    def title(self, metric: str) -> str:
        """A metric's name, with the class that it is about."""
        place = SHARES.get(metric)
        return title_of(metric) if place is None else f"{title_of(metric)} ({self.names[place]})"
