"""A linear SVM whose vectors are its weights, one for each function, in place of training rows.

It is an SVM like any other, so whatever predicts from one or exports it needs no other case.
"""

from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.svm.base import BaseSVM, with_explicit_zeros
from widemargin.svm.model import NO_ROW, has_consistent_shapes


def as_weights(svm: BaseSVM) -> BaseSVM:
    """A copy with the same values; or the SVM itself, unless it is linear and that is smaller."""
    if not (svm.kernel == "linear" and svm.__sklearn_is_fitted__() and has_consistent_shapes(svm)):
        return svm
    scheme = svm._scheme()
    if len(scheme) >= len(svm.support_):
        return svm
    # Each vector belongs to its function's positive class, and those classes ascend.
    functions, owners = np.arange(len(scheme)), scheme.members[:, 0]
    coef = np.zeros((scheme.coef_rows, len(scheme)))
    coef[scheme.coef_row(functions, owners), functions] = 1

    small, weights = copy(svm), svm.coef_
    small.support_vectors_ = weights
    small.dual_coef_ = with_explicit_zeros(coef) if sp.issparse(weights) else coef
    small.support_ = np.full(len(scheme), NO_ROW, dtype=np.int32)
    small.n_support_ = np.bincount(owners, minlength=scheme.classes).astype(np.int32)
    return small if _numbers_in(small) < _numbers_in(svm) else svm


def _numbers_in(svm: Any) -> int:
    """The size of a sparse matrix is the number of entries that it stores."""
    return int(svm.support_vectors_.size + svm.dual_coef_.size)
