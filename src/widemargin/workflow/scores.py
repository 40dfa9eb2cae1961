"""Scoring predictions against labels, in memory that does not grow with the rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin import text
from widemargin.comparison.outcomes import shown
from widemargin.engine.metrics import explained, score
from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.text import in_prose
from widemargin.workflow.answers import Answers
from widemargin.workflow.intake import Intake
from widemargin.workflow.validation import Validation

Batches = Iterable[tuple[Dataset, np.ndarray]]  # rows, and their predictions

_WIDEST_MATRIX = 160
_CONFUSIONS_LISTED = 15


@dataclass(frozen=True)
class Scores:
    """How well predictions match labels.

    Attributes
    ----------
    n_samples, score : the rows that were scored, and their accuracy or R² where that is defined
    facts : the scores in words
    details : "rmse" and "mae" of a regression, or the number of "outliers"
    labels, confusion : the classes, and the count of each pair (actual, predicted)
    metrics, baselines : on a test set, as `evaluate` gives them
    """

    n_samples: int
    score: float | None
    facts: dict[str, str] = field(repr=False)
    details: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list, repr=False)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter, repr=False)
    metrics: dict[str, float] = field(default_factory=dict, repr=False)
    baselines: dict[str, float] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The value of "test" in the JSON of `train`."""
        matrix = {"confusion": {"labels": self.labels, "matrix": self._matrix()}}
        scores = {"metrics": self.metrics, "baselines": self.baselines}
        return {"n_samples": self.n_samples, **(self.details or matrix), **scores}

    def to_text(self, facts: dict[str, str]) -> str:
        """These facts, and under them the confusion matrix or as much of it as can be read."""
        heads = labels = self.labels
        if not labels:
            return text.table(facts.items())
        if sum(len(label) + 2 for label in labels) > _WIDEST_MATRIX / 2:
            heads = [f"#{number}" for number in range(1, len(labels) + 1)]
            labels = [f"{head} {label}" for head, label in zip(heads, labels, strict=True)]
        if 4 * len(labels) <= _WIDEST_MATRIX:
            title = "Confusion matrix (rows: actual, columns: predicted)"
            rows = [["", *heads], *([a, *n] for a, n in zip(labels, self._matrix(), strict=True))]
        else:
            errors = [[a, b, n] for (a, b), n in self.confusion.most_common() if a != b]
            title = "Commonest confusions"
            rows = [["actual", "predicted", "rows"], *errors[:_CONFUSIONS_LISTED]]
        return f"{text.table(facts.items())}\n\n{title}\n{text.table(rows, range(1, len(rows[0])))}"

    def _matrix(self) -> list[list[Any]]:
        return [[self.confusion[actual, guess] for guess in self.labels] for actual in self.labels]


def scores_of(model: Model, batches: Batches) -> Scores | None:
    """Go through every batch. There are no scores if no row has a label that the task needs."""
    if model.task == "one-class":
        return _of_outliers(batches)
    with_labels = (batch for batch in batches if batch[0].y is not None)
    if model.task == "regression":
        return _of_quantities(with_labels)
    pairs: Counter[tuple[str, str]] = Counter()
    for data, predicted in with_labels:
        truth = model.spelled(data.y if data.labels is None else data.labels)
        pairs.update(pair for pair in zip(truth, model.spelled(predicted), strict=True) if pair[0])
    if not (rows := pairs.total()):
        return None
    actual, guessed = zip(*pairs, strict=True)
    accuracy = score("accuracy", actual, guessed, [*pairs.values()])
    facts = {"accuracy": f"{accuracy:.2%} ({round(accuracy * rows):,} of {rows:,})"}
    known = model.spelled(model.classes_).tolist()
    return Scores(rows, accuracy, facts, {}, known + sorted({*actual} - {*known}), pairs)


def scores_on_test(model: Model, intake: Intake) -> Scores | None:
    """The scores of the test rows, with the metrics and baselines of `evaluate`."""
    validation = Validation(intake.data, intake.options, intake.test)
    answers = Answers.of(model, validation.scored)
    scores = scores_of(model, [(validation.scored, answers.predicted)])
    if scores is None or validation.metric == "inliers":
        return scores
    outcomes = validation.outcomes([answers])
    metrics, baselines = validation.scores(outcomes), validation.baselines(outcomes)
    told = {"accuracy", "r2", "rmse", "mae"}
    facts = {
        in_prose(validation.title(k)): shown(k, v) for k, v in metrics.items() if k not in told
    }
    headline = dict.fromkeys([validation.metric, outcomes.usual_metrics[0]])
    guessed = [f"{in_prose(validation.title(k))} {shown(k, baselines[k])}" for k in headline]
    facts["baseline"] = f"{', '.join(guessed)}, by always answering {validation.guess(outcomes)}"
    first = {} if validation.metric in told else dict([next(iter(facts.items()))])
    return replace(scores, facts=first | scores.facts | facts, metrics=metrics, baselines=baselines)


def _of_quantities(batches: Batches) -> Scores | None:
    parts = []
    for data, predicted in batches:
        y = np.asarray(pd.to_numeric(data.y, errors="coerce"), dtype=np.float64)
        if (known := ~np.isnan(y)).any():
            y, predicted = y[known], predicted[known]
            errors = [-score(f"neg_mean_{k}_error", y, predicted) for k in ("squared", "absolute")]
            parts.append([len(y), y.mean(), y.var(), *errors])
    if not parts:
        return None
    sizes, means = np.transpose(parts)[:2]
    mean, within, squared, mae = np.average(parts, 0, sizes)[1:].tolist()
    variance = within - score("neg_mean_squared_error", means, np.full_like(means, mean), sizes)
    rows, r2 = int(sizes.sum()), float(explained(squared, variance)) if variance else None
    facts = {
        "R²": "undefined, as the target is constant" if r2 is None else f"{r2:.4f}",
        "errors": f"RMSE {squared**0.5:.6g}, MAE {mae:.6g} on {rows:,} rows",
    }
    return Scores(rows, r2, facts, {"rmse": squared**0.5, "mae": mae})


def _of_outliers(batches: Batches) -> Scores:
    """The share of outliers; and accuracy, where every label is 1 (inlier) or -1."""
    rows, outliers, correct = 0, 0, 0.0
    for data, predicted in batches:
        rows, outliers = rows + len(data), outliers + int(np.sum(predicted < 0))
        signed = data.y is not None and np.isin(data.y, [-1, 1]).all()
        correct += len(data) * score("accuracy", data.y, predicted) if signed else np.nan
    accuracy = None if np.isnan(correct) else correct / rows
    facts = {"outliers": f"{outliers / rows:.2%} ({outliers:,} of {rows:,})"}
    facts |= {} if accuracy is None else {"accuracy": f"{accuracy:.2%}"}
    return Scores(rows, accuracy, facts, {"outliers": outliers})
