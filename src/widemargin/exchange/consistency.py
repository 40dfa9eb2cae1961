"""Checks that the parts of a loaded model fit together, before anything computes with them."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from scipy import sparse

from widemargin.io.dataset import Layout
from widemargin.preparation import Model
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.transformer import Step
from widemargin.svm.base import BaseSVM
from widemargin.svm.parameters import RULES, check_parameters

_PREPARATION = {"steps_": list[Step], "notes_": list[str], "scaling_": str}
_SEARCH = {
    "best_estimator_": BaseSVM,
    "best_params_": dict,
    "best_score_": float,
    "cv_results_": dict,
    "n_splits_": int,
    "n_search_samples_": int,
}
_SVM = {"support_": np.ndarray, "shape_fit_": tuple[int, ...], "n_features_in_": int}
# A random state that could not be saved is no obstacle to prediction.
_PARAMETER_RULES = {name: rule for name, rule in RULES.items() if name != "random_state"}

_field_types: Any = cache(get_type_hints)


def check_model(model: Any) -> None:
    """Raise an error unless the model, and each estimator inside it, is whole."""
    if isinstance(model, Model):
        _require_types(model, _field_types(Model) | {"layout": Layout})
        _require_types(model.preparation, _PREPARATION)
        for before, step in pairwise([None, *model.preparation.steps_]):
            if isinstance(step, SparseScaling):
                _require(isinstance(before, SparseRows) and not before.make_dense, "steps_")
        check_model(model.estimator)
    elif hasattr(model, "cv"):
        _require_types(model, _SEARCH)
        _require(isinstance(model.cv_results_["params"], list), "cv_results_")
        check_model(model.best_estimator_)
        classes = getattr(model.best_estimator_, "classes_", ())
        _require(np.array_equal(getattr(model, "classes_", ()), classes), "classes_")
    elif isinstance(model, BaseSVM):
        _check_svm(model)
    else:  # Only using a series model goes through all of its kernel.
        _require_types(model, {"support_": np.ndarray})
        _require_finite(model, "coef_", "intercept_")
        model.predict([np.zeros((model.n_channels_, 2))])
    if hasattr(model, "classes_"):
        _require(np.unique(model.classes_).shape == model.classes_.shape, "classes_")


def _check_svm(svm: Any) -> None:
    check_parameters(svm, _PARAMETER_RULES)
    _require_types(svm, _SVM)
    _require_finite(svm, "support_vectors_", "dual_coef_", "intercept_")
    _require_finite(svm, *{"probA_", "probB_"} & set(vars(svm)))
    _require(0 <= svm.gamma_ < np.inf, "gamma_")
    if not (svm._is_consistent() and len(svm.shape_fit_) == 2):
        raise ValueError("the shapes of its arrays do not match")


def _require_types(owner: Any, types: Mapping[str, Any]) -> None:
    for name, hint in types.items():
        _require(_conforms(getattr(owner, name), hint), name)


def _conforms(value: Any, hint: Any) -> bool:
    """Whether the value is of the annotated type, down to the fields of any record in it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin is Literal:
        return value in arguments
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in arguments)
    if not isinstance(value, origin or hint):
        return False
    if dataclasses.is_dataclass(value):
        _require_types(value, _field_types(type(value)))
    if origin is dict:
        return all(_conforms(item, arguments[1]) for item in value.values())
    return origin not in (list, tuple) or all(_conforms(item, arguments[0]) for item in value)


def _require_finite(model: Any, *names: str) -> None:
    for name in names:
        array = getattr(model, name)
        values = array.data if sparse.issparse(array) else array
        _require(isinstance(values, np.ndarray) and np.isfinite(values).all(), name)


def _require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} is not valid")
