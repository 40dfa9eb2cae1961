"""Scoring predictions against labels, a batch at a time."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from widemargin.cli import terminal
from widemargin.io import Dataset
from widemargin.preparation import Model

_WIDEST_MATRIX = 160
_CONFUSIONS_LISTED = 15


class ClassScores:
    """Accuracy and the confusion matrix."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._pairs: Counter[tuple[str, str]] = Counter()

    def add(self, data: Dataset, predicted: np.ndarray) -> None:
        truth = self._model.spelled(data.y if data.labels is None else data.labels)
        pairs = zip(truth, self._model.spelled(predicted), strict=True)
        self._pairs.update(pair for pair in pairs if pair[0])

    @property
    def rows(self) -> int:
        return self._pairs.total()

    @property
    def score(self) -> float | None:
        return self._correct / self.rows if self.rows else None

    def facts(self) -> dict[str, str]:
        return {"accuracy": f"{self.score:.2%} ({self._correct:,} of {self.rows:,})"}

    def details(self) -> dict[str, Any]:
        labels = self._labels()
        matrix = [[self._pairs[actual, guess] for guess in labels] for actual in labels]
        return {"confusion": {"labels": labels, "matrix": matrix}}

    def table(self) -> str:
        labels = self._labels()
        if 4 * len(labels) <= _WIDEST_MATRIX:
            matrix = self.details()["confusion"]["matrix"]
            heads = labels
            if sum(len(label) + 2 for label in labels) > _WIDEST_MATRIX / 2:
                heads = [f"#{number}" for number in range(1, len(labels) + 1)]
                labels = [f"{head} {label}" for head, label in zip(heads, labels, strict=True)]
            rows = [[label, *counts] for label, counts in zip(labels, matrix, strict=True)]
            title = "Confusion matrix (rows: actual, columns: predicted)"
            return f"{title}\n{terminal.table_text([['', *heads], *rows])}"
        errors = [(*pair, count) for pair, count in self._pairs.most_common() if pair[0] != pair[1]]
        listing = terminal.table_text(
            [("actual", "predicted", "rows"), *errors[:_CONFUSIONS_LISTED]]
        )
        return f"Commonest confusions\n{listing}"

    @property
    def _correct(self) -> int:
        return sum(count for (actual, guess), count in self._pairs.items() if actual == guess)

    def _labels(self) -> list[str]:
        known = self._model.spelled(self._model.classes_).tolist()
        return known + sorted({actual for actual, _ in self._pairs} - set(known))


class QuantityScores:
    """R², and the root mean square and mean absolute errors."""

    def __init__(self) -> None:
        self.rows = 0
        self._mean = self._variation = self._squared_error = self._absolute_error = 0.0

    def add(self, data: Dataset, predicted: np.ndarray) -> None:
        truth = np.asarray(pd.to_numeric(data.y, errors="coerce"), dtype=np.float64)
        known = ~np.isnan(truth)
        if not known.any():
            return
        truth, errors = truth[known], (predicted - truth)[known]
        shift, share = truth.mean() - self._mean, len(truth) / (self.rows + len(truth))
        self._variation += len(truth) * truth.var() + shift**2 * self.rows * share
        self._mean += shift * share
        self.rows += len(truth)
        self._squared_error += float(errors @ errors)
        self._absolute_error += float(np.abs(errors).sum())

    @property
    def score(self) -> float | None:
        return 1 - self._squared_error / self._variation if self._variation else None

    def facts(self) -> dict[str, str]:
        r2 = "undefined, as the target is constant" if self.score is None else f"{self.score:.4f}"
        errors = "RMSE {rmse:.6g}, MAE {mae:.6g}".format(**self.details())
        return {"R²": r2, "errors": f"{errors} on {self.rows:,} rows"}

    def details(self) -> dict[str, Any]:
        rmse = (self._squared_error / self.rows) ** 0.5
        return {"rmse": rmse, "mae": self._absolute_error / self.rows}

    def table(self) -> str:
        return ""


class OutlierScores:
    """The share of outliers; and accuracy, where the labels are 1 (inlier) and -1."""

    def __init__(self) -> None:
        self.rows = self._outliers = self._labelled = self._correct = 0

    def add(self, data: Dataset, predicted: np.ndarray) -> None:
        self.rows += len(predicted)
        self._outliers += int(np.sum(predicted < 0))
        if data.y is not None and data.y.dtype != object:
            self._labelled += int(np.sum(np.abs(data.y) == 1))
            self._correct += int(np.sum(data.y == predicted))

    @property
    def score(self) -> float | None:
        return self._correct / self.rows if 0 < self.rows == self._labelled else None

    def facts(self) -> dict[str, str]:
        share = f"{self._outliers / self.rows:.2%} ({self._outliers:,} of {self.rows:,})"
        return {"outliers": share} | (
            {} if self.score is None else {"accuracy": f"{self.score:.2%}"}
        )

    def details(self) -> dict[str, Any]:
        return {"outliers": self._outliers}

    def table(self) -> str:
        return ""


Scores = ClassScores | QuantityScores | OutlierScores


def scores_for(model: Model) -> Scores:
    if model.task == "classification":
        return ClassScores(model)
    return QuantityScores() if model.task == "regression" else OutlierScores()
