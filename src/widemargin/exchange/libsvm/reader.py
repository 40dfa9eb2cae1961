"""LIBSVM's models as ours."""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin.exchange.libsvm.machine import CLASSIFIERS, SVM_TYPES, Machine
from widemargin.exchange.libsvm.model_file import KERNEL_PARAMETERS
from widemargin.io.dataset import Layout
from widemargin.preparation import Model
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ESTIMATORS: dict[str, Any] = dict(
    zip(SVM_TYPES, (SVC, NuSVC, OneClassSVM, SVR, NuSVR), strict=True)
)


def model_of(machine: Machine) -> Model:
    """Features count from 1, or from 0 if the model has that one."""
    kernel, sign = machine.kernel, machine.scheme.libsvm_sign
    parameters = {name: getattr(kernel, name) for name in KERNEL_PARAMETERS.get(kernel.name, [])}
    svm = ESTIMATORS[machine.svm_type](kernel=kernel.name, precision="float64", **parameters)
    svm.gamma_, svm.n_support_ = kernel.gamma, machine.n_support
    svm.dual_coef_, svm.intercept_ = sparse.csr_matrix(sign * machine.coef), -sign * machine.rho
    svm.probA_, svm.probB_ = machine.probA, machine.probB
    if machine.svm_type in CLASSIFIERS:
        svm.classes_, svm.class_weight_ = machine.labels, np.ones(len(machine.labels))
        svm.probability = machine.has_probabilities
    if machine.svm_type == "one_class":
        svm.offset_ = machine.rho
        if machine.has_probabilities:
            svm.prob_density_marks_ = machine.prob_density_marks
    base = _set_vectors(svm, machine)
    svm.n_features_in_ = machine.width - base
    svm.shape_fit_ = (0, svm.n_features_in_)  # the file does not say how many rows there were
    svm.n_iter_, svm.fit_status_ = np.zeros(len(machine.rho), dtype=np.int32), 0
    return Model.of_rows(svm, Layout("libsvm", index_base=base, n_features=svm.n_features_in_))


def _set_vectors(svm: Any, machine: Machine) -> int:
    """Returns the index of the first feature."""
    vectors = machine.vectors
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
