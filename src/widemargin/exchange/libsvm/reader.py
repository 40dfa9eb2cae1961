"""LIBSVM's models as ours."""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin.exchange.libsvm.model import CLASSIFIERS, SVM_TYPES, LibsvmModel
from widemargin.exchange.libsvm.model_file import KERNEL_PARAMETERS
from widemargin.io.dataset import Layout
from widemargin.model import Model
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ESTIMATORS: dict[str, Any] = dict(
    zip(SVM_TYPES, (SVC, NuSVC, OneClassSVM, SVR, NuSVR), strict=True)
)


def model_of(given: LibsvmModel) -> Model:
    """Features count from 1, or from 0 if the model has that one."""
    kernel, sign = given.kernel, given.scheme.libsvm_sign
    parameters = {name: getattr(kernel, name) for name in KERNEL_PARAMETERS.get(kernel.name, [])}
    svm = ESTIMATORS[given.svm_type](kernel=kernel.name, precision="float64", **parameters)
    svm.gamma_, svm.n_support_ = kernel.gamma, given.n_support
    svm.dual_coef_, svm.intercept_ = sparse.csr_matrix(sign * given.coef), -sign * given.rho
    svm.probA_, svm.probB_ = given.probA, given.probB
    if given.svm_type in CLASSIFIERS:
        svm.classes_, svm.class_weight_ = given.labels, np.ones(len(given.labels))
        svm.probability = given.has_probabilities
    if given.svm_type == "one_class":
        svm.offset_ = given.rho
        if given.has_probabilities:
            svm.prob_density_marks_ = given.prob_density_marks
    base = _set_vectors(svm, given)
    svm.n_features_in_ = given.width - base
    svm.shape_fit_ = (0, svm.n_features_in_)  # the file does not say how many rows there were
    svm.n_iter_, svm.fit_status_ = np.zeros(len(given.rho), dtype=np.int32), 0
    return Model.of_rows(svm, Layout("libsvm", index_base=base, n_features=svm.n_features_in_))


def _set_vectors(svm: Any, given: LibsvmModel) -> int:
    """Returns the index of the first feature."""
    vectors = given.vectors
    if svm.kernel == "precomputed":
        svm.support_ = vectors.values.astype(np.int32)
        svm.support_vectors_ = np.empty((0, 0))
        svm.dual_coef_ = svm.dual_coef_.toarray()
        return 0
    base = int(vectors.indices.all())
    shifted = vectors.values, vectors.indices - base, vectors.starts
    svm.support_vectors_ = sparse.csr_matrix(shifted, (vectors.height, vectors.width - base))
    svm.support_ = np.arange(vectors.height, dtype=np.int32)
    return base
