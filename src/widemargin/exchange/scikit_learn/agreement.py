"""Holds a converted SVM to its original, so that no release of scikit-learn breaks one silently."""

from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing
from sklearn.utils.extmath import row_norms

from widemargin.exchange.scikit_learn.attributes import usable

# Each row's values depend on all the vectors, and scikit-learn is slow to compute them.
MOST_ROWS = 64
# For two classes we give the sigmoid itself, and scikit-learn iterates until it is this near.
PROBABILITY_GAP = 0.01


def require_agreement(ours: Any, theirs: Any) -> None:
    """Raises unless the two give the same values, classes and probabilities."""
    ours, theirs, rows = copy(ours), usable(theirs), _rows(ours)
    ours.precision = "float64"
    for svm in ours, theirs:
        vars(svm).pop("feature_names_in_", None)
        # Votes jump where a function crosses 0, so the functions themselves are compared.
        svm.decision_function_shape, svm.break_ties = "ovo", False

    def compared(method: str, allowed: float) -> np.ndarray:
        mine, other = getattr(ours, method)(rows), getattr(theirs, method)(rows)
        gap = np.abs(mine - other).max() if mine.shape == other.shape else np.inf
        if not gap <= allowed:
            raise ValueError(f"the two differ by {gap:.3g} in {method}")
        return mine

    method = "predict" if is_regressor(ours) else "decision_function"
    allowed = _allowance(ours, getattr(ours, method)(rows))
    values = compared(method, allowed)
    if not is_regressor(ours):
        sure = (np.abs(values) > allowed).reshape(len(values), -1).all(axis=1)
        if (ours.predict(rows) != theirs.predict(rows))[sure].any():
            raise ValueError("the two differ in predict")
    if is_classifier(ours) and hasattr(ours, "predict_proba") and len(ours.probA_):
        compared("predict_proba", PROBABILITY_GAP)


def _rows(svm: Any) -> Any:
    """Support vectors, spread over the classes; or made-up rows, if the model holds none."""
    count = len(svm.support_)
    chosen = np.linspace(0, count - 1, min(count, MOST_ROWS)).astype(int)
    if callable(svm.kernel):
        return _safe_indexing(svm._support_rows, chosen)
    if svm.kernel == "precomputed":
        return np.random.default_rng(0).random((8, svm.n_features_in_))
    if count:
        return svm.support_vectors_[chosen]
    blank = sp.csr_array if sp.issparse(svm.support_vectors_) else np.zeros
    return blank((1, svm.n_features_in_))


def _allowance(svm: Any, values: np.ndarray) -> float:
    """A little of the sums' size, and the rounding of their terms, which may be far larger."""
    largest = 1.0
    if svm.kernel in ("linear", "poly") and len(svm.support_):
        largest = row_norms(svm.support_vectors_, squared=True).max()
        if svm.kernel == "poly":
            largest = (svm.gamma_ * largest + abs(svm.coef0)) ** svm.degree
    terms = largest * abs(svm.dual_coef_).sum() + np.abs(svm.intercept_).max()
    return 1e-4 * np.abs(values - svm.intercept_).max() + 1e-13 * terms
