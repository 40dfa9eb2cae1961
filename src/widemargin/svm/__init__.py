"""The five support vector machines, as scikit-learn estimators on the engine."""

from typing import TYPE_CHECKING

import lazy_loader as lazy

__all__ = ["SVC", "SVR", "Certificate", "NuSVC", "NuSVR", "OneClassSVM", "certify"]

if TYPE_CHECKING:
    from widemargin.svm.certificate import Certificate, certify
    from widemargin.svm.classifiers import SVC, NuSVC
    from widemargin.svm.one_class import OneClassSVM
    from widemargin.svm.regressors import SVR, NuSVR
else:
    # svm-train shares `parameters` and `convergence`, and does without scikit-learn.
    __getattr__, __dir__, _ = lazy.attach(
        __name__,
        submodules=["classifiers", "one_class", "regressors"],
        submod_attrs={
            "certificate": ["Certificate", "certify"],
            "classifiers": ["SVC", "NuSVC"],
            "one_class": ["OneClassSVM"],
            "regressors": ["SVR", "NuSVR"],
        },
    )
