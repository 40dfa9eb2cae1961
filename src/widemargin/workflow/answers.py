"""What one model said of rows that it had not seen."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.preparation.tally import Tally
from widemargin.workflow import summary
from widemargin.workflow.options import Options


class Answers(NamedTuple):
    """What one model said of some rows. `strengths` has a column for each of its `classes`."""

    predicted: np.ndarray
    classes: np.ndarray | None = None
    strengths: np.ndarray | None = None
    calibrated: bool = False

    @classmethod
    def of(cls, model: Model, rows: Dataset, with_strengths: bool = True) -> Self:
        predicted = model.predict(rows.X, Tally())
        if model.task == "regression" or not with_strengths:
            return cls(predicted)
        classes = np.array([-1, 1]) if model.task == "one-class" else model.classes_
        if hasattr(model.estimator, "predict_proba"):
            return cls(predicted, classes, model.predict_proba(rows.X, Tally()), True)
        values = model.decision_function(rows.X, Tally())
        return cls(predicted, classes, np.c_[-values, values] if values.ndim == 1 else values)


class Fold(NamedTuple):
    """What one fold's model said of its held-out rows, and what that model was."""

    answers: Answers
    summary: dict[str, Any]

    @classmethod
    def of(cls, model: Model, rows: Dataset) -> Self:
        return cls(Answers.of(model, rows), summary.of(model))


def calibrating(options: Options) -> Options:
    """With probabilities, which change no label and, unlike decision values, pool across folds."""
    if options.task != "classification":
        return options
    return replace(options, parameters=options.parameters | {"probability": True})
