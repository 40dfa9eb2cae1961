"""From the `scoring` parameter to a scorer of fitted models."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context, get_config, metrics
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if

from widemargin.engine.metrics import Metric, metric_named, positive_class

# The scorers that single out one of two classes, and what each asks of the model.
OF_ONE_CLASS = {
    **dict.fromkeys(["f1", "precision", "recall", "jaccard"], "predict"),
    "average_precision": "decision_function",
}


class Scorer(NamedTuple):
    """Any scorer of scikit-learn's kind. It needs a fitted model."""

    function: Any
    weighted: bool

    def __call__(self, model: Any, X: Any, y: Any, weights: Any) -> float:
        try:
            score = self.function(
                model, X, y, **{"sample_weight": weights} if self.weighted else {}
            )
        except AttributeError as error:
            # scikit-learn's scorers say only in words which of a model's methods they lack.
            if "predict_proba" in str(error) and not getattr(model, "probability", True):
                raise ValueError(
                    "This scoring needs probabilities: set probability=True."
                ) from None
            if "predict_proba" in str(error) or "decision_function" in str(error):
                raise ValueError(f"This scoring does not suit {type(model).__name__}.") from error
            raise
        if not isinstance(score, Real):
            raise ValueError(f"scoring must return one number, not {score!r}.")
        return float(score)


@dataclass(frozen=True)
class ScorerOfClass:
    """The scorer of OF_ONE_CLASS named `description`, for the class `positive`.

    Unlike what `make_scorer` gives, it is no code, and so a model file can hold it.
    """

    description: str
    positive: str | int

    def __post_init__(self) -> None:
        if self.description not in OF_ONE_CLASS:
            raise ValueError(f"{self.description!r} is no scorer of one class")

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        scorer = metrics.make_scorer(
            getattr(metrics, f"{self.description}_score"),
            response_method=OF_ONE_CLASS[self.description],
            pos_label=self.positive,
        )
        with config_context(enable_metadata_routing=False):
            return scorer(model, X, y, sample_weight=sample_weight)


class RecordedAnswers(BaseEstimator):
    """Shows a scorer held-out answers as if one model had given them, whatever it asks about.

    `classes` is None for a quantity. `probabilities` is a function, as they may be dear to find.
    Where there are no `decisions`, a scorer that could take either gets the probabilities.
    """

    def __init__(
        self,
        predicted: np.ndarray,
        classes: np.ndarray | None = None,
        probabilities: Callable[[], np.ndarray] | None = None,
        decisions: np.ndarray | None = None,
    ) -> None:
        self.predicted, self.classes_ = predicted, classes
        self.probabilities, self.decisions = probabilities, decisions

    def predict(self, X: Any) -> np.ndarray:
        return self.predicted

    @available_if(lambda self: self.decisions is not None)
    def decision_function(self, X: Any) -> Any:
        return self.decisions

    def predict_proba(self, X: Any) -> np.ndarray:
        if self.probabilities is None:
            raise ValueError("This scoring needs probabilities, and there are none.")
        return self.probabilities()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags


def general_scorer(scoring: Any, classes: np.ndarray | None, weighted: bool) -> Scorer:
    function = metrics.get_scorer(scoring or ("r2" if classes is None else "accuracy"))
    if classes is not None and len(classes) == 2:
        positive = classes.tolist()[positive_class(classes)]
        if str(scoring) in OF_ONE_CLASS:
            function = ScorerOfClass(scoring, positive)
        elif str(scoring) == "neg_brier_score":  # the same for either class, but it must have one
            function = metrics.make_scorer(
                metrics.brier_score_loss,
                response_method="predict_proba",
                greater_is_better=False,
                pos_label=positive,
            )
    if weighted and _declines_weights(function):
        weighted = False
    elif weighted and not _takes_weights(function):
        warnings.warn(
            f"The scoring {scoring!r} takes no sample_weight, so the scores are not weighted.",
            stacklevel=4,
        )
        weighted = False
    return Scorer(function, weighted)


def metric_of(scoring: Any, classes: np.ndarray | None) -> Metric | None:
    """The engine's own formula, which needs no models, for a name or a `ScorerOfClass`."""
    if isinstance(scoring, ScorerOfClass):
        return metric_named(scoring.description, classes, scoring.positive)
    return metric_named(scoring, classes)


def _declines_weights(scorer: Any) -> bool:
    if not get_config()["enable_metadata_routing"]:
        return False
    request = getattr(get_routing_for_object(scorer), "score", None)
    return getattr(request, "requests", {}).get("sample_weight") not in (None, True)


def _takes_weights(scorer: Any) -> bool:
    # What `make_scorer` returns always has the argument, whether or not its metric does.
    return "sample_weight" in signature(getattr(scorer, "_score_func", scorer)).parameters
