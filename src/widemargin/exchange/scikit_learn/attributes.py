"""A fit in scikit-learn's attributes, and in ours. Only this file knows its private names.

The public arrays are the same on both sides. scikit-learn predicts from private copies of them,
which have LIBSVM's signs.
"""

from copy import copy, deepcopy
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import is_classifier
from sklearn.svm import _classes  # where pickles look, and which `patch_sklearn` leaves alone
from sklearn.utils import _safe_indexing

from widemargin.engine.sparse import dense
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.svm.base import with_explicit_zeros
from widemargin.svm.classification import wants_probability
from widemargin.svm.model import libsvm_sign
from widemargin.svm.validation import canonical, public_sparse

THEIRS: dict[type, type] = {
    kind: getattr(_classes, kind.__name__) for kind in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)
}
OURS = {theirs: ours for ours, theirs in THEIRS.items()}

_SHARED = (
    "support_", "support_vectors_", "dual_coef_", "intercept_", "offset_", "classes_",
    "class_weight_", "n_iter_", "fit_status_", "shape_fit_", "n_features_in_", "feature_names_in_",
)  # fmt: skip
_TRAINING_ROWS = "_BaseLibSVM__Xfit"  # a callable kernel's second argument


def is_fitted(svm: Any) -> bool:
    return "intercept_" in vars(svm)


def as_ours(theirs: Any) -> Any:
    ours = _counterpart(theirs, OURS[type(theirs)])
    if not is_fitted(theirs):
        return ours
    ours.precision = "float64"  # as scikit-learn predicts
    ours.gamma_ = float(theirs._gamma)
    # Their sparse fits without classes may leave the count unset.
    counts = theirs.n_support_ if is_classifier(ours) else [len(ours.support_)]
    ours.n_support_ = np.array(counts, np.int32)
    vars(ours).setdefault("n_iter_", np.zeros(len(ours.intercept_), np.int32))  # new in 1.1
    if is_classifier(ours):
        ours.probA_, ours.probB_ = theirs._probA.copy(), theirs._probB.copy()
    if callable(ours.kernel):
        rows, support = getattr(theirs, _TRAINING_ROWS), ours.support_
        rows = rows.tocsr() if sp.issparse(rows) else rows
        ours._support_rows = _safe_indexing(rows, support) if len(support) else []
    return ours


def as_theirs(ours: Any) -> Any:
    theirs = _counterpart(ours, THEIRS[type(ours)])
    if not is_fitted(ours):
        return theirs
    coef = np.array(dense(ours.dual_coef_), np.float64, order="C")
    count = coef.shape[1]
    # Their sparse code reads the coefficients' `data` as a whole matrix.
    theirs._sparse = sp.issparse(ours.support_vectors_)
    store = with_explicit_zeros if theirs._sparse else np.asarray
    theirs.dual_coef_, theirs._dual_coef_ = store(coef), store(libsvm_sign(ours) * coef)
    theirs._intercept_, theirs._gamma = libsvm_sign(ours) * ours.intercept_, ours.gamma_
    theirs.support_ = theirs.support_.astype(np.int32)
    if theirs._sparse:
        vectors = theirs.support_vectors_ = public_sparse(canonical(theirs.support_vectors_))
        vectors.indices, vectors.indptr = np.int32(vectors.indices), np.int32(vectors.indptr)

    classifies = is_classifier(ours)
    # LIBSVM counts two classes in a model that has none.
    theirs._n_support = np.array(ours.n_support_ if classifies else [count, count], np.int32)
    theirs._probA, theirs._probB = np.array([ours.probA_, ours.probB_] if classifies else [[], []])
    theirs._effective_probability = _has_sigmoids(theirs)
    theirs._num_iter = np.array(ours.n_iter_, np.int32, ndmin=1)

    if callable(ours.kernel):  # we keep no training rows but the support vectors
        setattr(theirs, _TRAINING_ROWS, deepcopy(ours._support_rows))
        theirs.support_ = np.arange(count, dtype=np.int32)
        theirs.shape_fit_ = count, *ours.shape_fit_[1:]
    elif ours.kernel == "precomputed":  # a file of LIBSVM's does not give the number of rows
        theirs.shape_fit_ = ours.n_features_in_, ours.n_features_in_
    return theirs


def usable(theirs: Any) -> Any:
    """A shallow copy that can predict, also if it was pickled before 1.9 added this name."""
    theirs = copy(theirs)
    theirs._effective_probability = _has_sigmoids(theirs)
    return theirs


def _has_sigmoids(theirs: Any) -> bool:
    return len(theirs._probA) == len(theirs._probB) == len(theirs.intercept_)


def _counterpart(svm: Any, kind: type) -> Any:
    """The other side's estimator, with copies of all that has the same name and meaning there."""
    other = kind()
    names = {*other.get_params(), *_SHARED, "_metadata_request"}
    if not (is_classifier(svm) and wants_probability(svm)):
        names.discard("probability")  # each side has its own way to say no
    shared = {name: value for name, value in vars(svm).items() if name in names}
    # A request for metadata points back to its estimator; a kernel may hold anything.
    vars(other).update(deepcopy(shared, {id(svm): other, id(svm.kernel): svm.kernel}))
    return other
