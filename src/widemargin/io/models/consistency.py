"""Checks that the parts of a loaded model fit together, before anything computes with them."""

from typing import Any

import numpy as np
from scipy import sparse


def check_model(model: Any) -> None:
    """Raise an error unless the model, and each SVM inside it, is whole."""
    from widemargin.preparation import Model
    from widemargin.preparation.model import fitted_state
    from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

    if isinstance(model, Model):
        _require(isinstance(model.preparation.steps_, list), "the preparation")
        check_model(model.estimator)
    elif isinstance(model, SVC | NuSVC | SVR | NuSVR | OneClassSVM):
        _check_svm(model)
    else:
        inner = [part for part in fitted_state(model).values() if hasattr(part, "fit")]
        _require(bool(inner), "the estimator's SVM")
        for part in inner:
            check_model(part)


def _check_svm(svm: Any) -> None:
    vectors = len(svm.support_)
    classes = len(getattr(svm, "classes_", (-1, 1)))
    if classes > 2 and svm.multi_class == "ovr":
        coefficient_rows, problems = classes, classes
    else:
        coefficient_rows, problems = classes - 1, classes * (classes - 1) // 2
    _require(classes >= 2, "classes_")
    _check_array(svm, "dual_coef_", (coefficient_rows, vectors))
    _check_array(svm, "intercept_", (problems,))
    if svm.kernel == "precomputed":
        _require(np.all((svm.support_ >= 0) & (svm.support_ < svm.n_features_in_)), "support_")
    else:
        _check_array(svm, "support_vectors_", (vectors, svm.n_features_in_))
    if hasattr(svm, "classes_"):
        _check_array(svm, "n_support_", (classes,))
        _require(svm.n_support_.min() >= 0 and svm.n_support_.sum() == vectors, "n_support_")
        if len(svm.probA_):
            _check_array(svm, "probA_", (problems,))
            _check_array(svm, "probB_", (problems,))
    _require(0 <= svm.gamma_ < np.inf, "gamma_")


def _check_array(svm: Any, name: str, shape: tuple[int, ...]) -> None:
    array = getattr(svm, name)
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, not {shape}")
    _require(np.isfinite(array.data if sparse.issparse(array) else array).all(), name)


def _require(holds: Any, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} is not valid")
