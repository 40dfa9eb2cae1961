"""Finding the SVM, or the search, inside whatever wraps it."""

from typing import Any

from sklearn.pipeline import Pipeline

from widemargin.model import Model, unwrapped


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The estimator inside any searches and pipelines, and X as it reaches that estimator."""
    if hasattr(model, "best_estimator_"):
        return last_step(model.best_estimator_, X)
    if isinstance(model, Pipeline):
        return last_step(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return model, X


def search_in(model: Any) -> Any:
    """The fitted search that `model` is, or that it ends in."""
    model = unwrapped(model)
    if isinstance(model, Pipeline | Model):
        return search_in(model.estimator if isinstance(model, Model) else model[-1])
    if not hasattr(model, "best_index_"):
        raise ValueError("this plot needs a fitted search, such as TunedSVC or train(kernel='rbf')")
    return model
