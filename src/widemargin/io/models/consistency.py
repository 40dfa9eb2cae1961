"""Checks that the parts of a loaded model fit together, before anything computes with them."""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin.preparation import Model
from widemargin.svm.base import BaseSVM
from widemargin.svm.parameters import RULES, check_parameters


def check_model(model: Any) -> None:
    """Raise an error unless the model, and each estimator inside it, is whole."""
    if isinstance(model, Model):
        _require(all(callable(step.apply) for step in model.preparation.steps_), "the preparation")
        check_model(model.estimator)
    elif hasattr(model, "cv"):
        check_model(model.best_estimator_)
    elif isinstance(model, BaseSVM):
        _check_svm(model)
    else:  # Only using a series model goes through all of its kernel.
        _require_finite(model, "coef_", "intercept_")
        model.predict([np.zeros((model.n_channels_, 2))])


def _check_svm(svm: Any) -> None:
    check_parameters(svm, {name: rule for name, rule in RULES.items() if name != "random_state"})
    _require_finite(svm, "support_vectors_", "dual_coef_", "intercept_", "gamma_")
    _require(svm.gamma_ >= 0, "gamma_")
    if not svm._is_consistent():
        raise ValueError("the shapes of its arrays do not match")
    if getattr(svm, "probability", False):
        _require_finite(svm, "probA_", "probB_")


def _require_finite(model: Any, *names: str) -> None:
    for name in names:
        values = getattr(model, name)
        _require(np.isfinite(values.data if sparse.issparse(values) else values).all(), name)


def _require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} is not valid")
