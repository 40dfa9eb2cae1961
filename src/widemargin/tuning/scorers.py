"""From the `scoring` parameter to a scorer of fitted models."""

import warnings
from inspect import signature
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config, metrics
from sklearn.utils.metadata_routing import get_routing_for_object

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


def general_scorer(scoring: Any, classes: np.ndarray | None, weighted: bool) -> Scorer:
    function = metrics.get_scorer(scoring or ("r2" if classes is None else "accuracy"))
    if classes is not None and len(classes) == 2 and str(scoring) in OF_ONE_CLASS:
        function = scorer_of(scoring, classes[positive_class(classes)])
    if weighted and _declines_weights(function):
        weighted = False
    elif weighted and not _takes_weights(function):
        warnings.warn(
            f"The scoring {scoring!r} takes no sample_weight, so the scores are not weighted.",
            stacklevel=4,
        )
        weighted = False
    return Scorer(function, weighted)


def scorer_of(name: str, positive: Any) -> Any:
    """One of the scorers `OF_ONE_CLASS`, for this class."""
    function = getattr(metrics, f"{name}_score")
    scorer = metrics.make_scorer(function, response_method=OF_ONE_CLASS[name], pos_label=positive)
    scorer.__name__ = scorer.description = name  # as a model file and a summary call it
    scorer.positive = positive
    return scorer


def metric_of(scoring: Any, classes: np.ndarray | None) -> Metric | None:
    """The engine's own formula, which needs no models, for a name or a `scorer_of`."""
    if hasattr(scoring, "positive") and hasattr(scoring, "description"):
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
