"""Checks that the parts of a loaded model fit together, before anything computes with them."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from widemargin.methods.each import OneEach
from widemargin.preparation.pretrained import Pretrained
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.svm import OneClassSVM
from widemargin.svm.model import has_consistent_shapes
from widemargin.svm.parameters import RULES, check_parameters
from widemargin.targets.labels import Labels

# A random state that could not be saved is no obstacle to prediction.
_PARAMETER_RULES = {name: rule for name, rule in RULES.items() if name != "random_state"}


def check_svm(svm: Any) -> None:
    check_parameters(svm, _PARAMETER_RULES)
    _check_arrays(svm, "support_vectors_", "dual_coef_", "intercept_", "probA_", "probB_")
    _check_arrays(svm, "prob_density_marks_")
    require(0 <= svm.gamma_ < np.inf, "gamma_")
    require(len(svm.shape_fit_) == 2, "shape_fit_")
    require(not hasattr(svm, "classes_") or len(svm.classes_) > 1, "classes_")
    if not (has_consistent_shapes(svm) and len(svm.support_) == svm.n_support_.sum()):
        raise ValueError("the shapes of its arrays do not match")


def check_search(search: Any) -> None:
    require(isinstance(search.cv_results_["params"], list), "cv_results_")
    classes = getattr(search.best_estimator_, "classes_", ())
    require(np.array_equal(getattr(search, "classes_", ()), classes), "classes_")


def check_series(model: Any) -> None:
    _check_arrays(model, "coef_", "intercept_")
    model.predict([np.zeros((model.n_channels_, 2))])  # which goes through all of its kernel


def check_model(model: Any) -> None:
    cutoff, errors = model.cutoff, model.errors
    classes = len(getattr(model.estimator, "classes_", ()))
    if cutoff and cutoff.is_for_outliers:
        require(isinstance(model.estimator, OneClassSVM) and cutoff.positive == 1, "cutoff")
    elif cutoff:
        require(classes == 2, "cutoff")
        require(cutoff.rule != "probability" or model.predict_proba, "cutoff")
    if errors and errors.class_units is not None:
        require(len(errors.class_units) == classes, "errors")


def check_learnt(model: Any) -> None:
    _check_arrays(model, "feature_importances_")
    require(model.feature_importances_.shape == (model.n_features_in_,), "feature_importances_")
    row, classes = np.zeros((1, model.n_features_in_)), getattr(model, "classes_", None)
    require(model.members_ and np.isfinite([m.weight for m in model.members_]).all(), "members_")
    _check_calibration(model, classes)
    for member in model.members_:  # which goes through all of its arrays
        require(np.isfinite(member.values(row, classes, 1)).all(), "members_")


def check_structured(model: Any) -> None:
    _check_arrays(model)
    classes, machine = getattr(model, "classes_", None), model.machine_
    _check_calibration(model, classes)
    require(machine or model.members_, "members_")
    if machine:
        _check_arrays(machine, "vectors")
        require(machine.vectors.shape[1] == model.n_features_in_, "machine_")
        require(
            len(machine.support) == sum(part.coef.shape[1] for part in machine.parts), "machine_"
        )
    with warnings.catch_warnings(action="ignore"):  # that the row's features have no names
        values = model._values(sparse.csr_matrix((1, model.n_features_in_)))  # by all its arrays
    functions = 1 if classes is None or len(classes) == 2 else len(classes)
    require(values.shape == (1, functions) and np.isfinite(values).all(), "machine_")


def check_joint(model: Any) -> None:
    _check_arrays(model, "centres_", "units_", "sigmoids_", "feature_importances_")
    with warnings.catch_warnings(action="ignore"):  # that the row's features have no names
        values = model.predict(np.zeros((1, model.n_features_in_)))  # by all its arrays
    require(values.shape == (1, model.n_targets) and np.isfinite(values).all(), "members_")


def check_joint_model(model: Any) -> None:
    estimator, count = model.estimator, len(model.targets)
    if isinstance(estimator, OneEach):
        kind = is_classifier if estimator.labels else is_regressor
        require(estimator.fitted and all(map(kind, estimator.fitted)), "estimators")
    require(estimator.n_targets == count and model.cutoff is None, "estimator")
    require(estimator.labels == isinstance(model.several, Labels), "estimator")
    require(len(model.errors_by_target) in (0, count), "errors_by_target")
    require(model.line is None or (0 < model.line < 1 and model.predict_proba), "line")


def _check_calibration(model: Any, classes: np.ndarray | None) -> None:
    require(classes is None or model.class_weight_.shape == classes.shape, "class_weight_")
    require(classes is None or 0 < model.sharpness_ < np.inf, "sharpness_")


def check_steps(preparation: Any) -> None:
    require(isinstance(preparation.encoder, Pretrained | None), "encoder")
    for before, step in pairwise([None, *preparation.steps_]):
        if isinstance(step, SparseScaling):
            require(isinstance(before, SparseRows) and not before.make_dense, "steps_")


def _check_arrays(model: Any, *names: str) -> None:
    """These must be finite, and the classes distinct."""
    for name in names:
        array: Any = getattr(model, name, np.empty(0))
        values = array.data if sparse.issparse(array) else array
        require(isinstance(values, np.ndarray) and np.isfinite(values).all(), name)
    classes = getattr(model, "classes_", np.empty(0))
    require(np.unique(classes).shape == classes.shape, "classes_")


def require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} is not valid")
