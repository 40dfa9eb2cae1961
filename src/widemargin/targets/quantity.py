"""Labels that measure a quantity."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from widemargin.engine.metrics import explained, score
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.io.spelling import as_text
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.targets.base import Target, check_labels, inference, labelled
from widemargin.targets.metrics import is_for_quantities
from widemargin.targets.scores import Batches, Scores
from widemargin.text import option


class Quantity(Target):
    """Encoded, they are float64."""

    task = "regression"
    estimator_type = "regressor"
    svm_in_words = "support vector regression"
    usual_metric, plain_metric = "r2", "mae"
    region = "interval"

    @classmethod
    def recognises(cls, data: Dataset) -> bool:
        return np.asarray(data.y).dtype.kind in "iuf"

    @classmethod
    def encode(cls, data: Dataset, notes: Notes, inferred: bool) -> Dataset:
        check_labels(data)
        encoded = cls.with_numbers(data)
        if inferred:
            notes.add(inference(data, "is a quantity", cls.task))
        return encoded

    @classmethod
    def with_numbers(cls, data: Dataset) -> Dataset:
        try:
            return replace(data, y=np.asarray(data.y).astype(np.float64))
        except (TypeError, ValueError) as error:
            raise ValueError(f"regression needs a target of numbers: {error}") from None

    def conform(self, data: Dataset, notes: Notes) -> Dataset:
        return self.with_numbers(labelled(data, notes))

    def settle(self, options: Options, samples: Samples) -> Options:
        if options.metric and not is_for_quantities(options.metric):
            raise ValueError(f"{option('metric', options.metric)} is not for {self.task}")
        if options.loss:  # the option is about the hinge, though `SVR` has a loss of its own
            raise ValueError(f"{option('loss')} does not apply to {self.task}")
        return super().settle(options, samples)

    def metrics(self, truth: np.ndarray, classes: Any) -> list[str]:
        return ["r2", "rmse", "mae"]

    def baseline(self, train: Dataset, scored: Dataset, classes: Any) -> tuple[Any, Any]:
        return self.truth(train).mean(), None

    def baseline_in_words(self, answer: Any, classes: Any) -> str:
        return "the mean"

    def score(self, y: Any, predicted: np.ndarray, weights: Any) -> float:
        return score("r2", check_array(y, ensure_2d=False, dtype=float), predicted, weights)

    def scores(self, batches: Batches) -> Scores | None:
        moments = []
        for data, predicted in batches:
            if data.y is not None:
                y = np.asarray(pd.to_numeric(data.y, errors="coerce"), dtype=np.float64)
                moments += moments_of(y, predicted)
        return scores_of(moments) if moments else None

    def spelled(self, labels: Any) -> np.ndarray:
        return as_text(labels)

    def cells(self, answers: np.ndarray) -> Iterable[str]:
        return map(repr, answers.tolist())


def moments_of(y: np.ndarray, predicted: np.ndarray) -> list[list[float]]:
    """All that scores need of one batch: a row of numbers, or none if it has no label."""
    known = ~np.isnan(y)
    y, errors = y[known], np.abs(y - predicted)[known]
    return [[len(y), y.mean(), y.var(), np.mean(errors**2), errors.mean()]] if len(y) else []


def scores_of(moments: list[list[float]]) -> Scores:
    sizes, means = np.transpose(moments)[:2]
    _, mean, within, squared, mae = np.average(moments, 0, sizes).tolist()
    variance = within + np.average((means - mean) ** 2, weights=sizes)
    r2 = float(explained(squared, variance)) if variance else None
    rows, rmse = int(sizes.sum()), squared**0.5
    facts = {
        "R²": "undefined, as the target is constant" if r2 is None else f"{r2:.4f}",
        "errors": f"RMSE {rmse:.6g}, MAE {mae:.6g} on {rows:,} rows",
    }
    return Scores(rows, r2, facts, {"rmse": rmse, "mae": mae})
