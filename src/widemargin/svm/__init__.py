"""The five support vector machines, as scikit-learn estimators on the engine."""

from typing import TYPE_CHECKING

from widemargin.lazy import listing, offering

__all__ = ["SVC", "SVR", "Certificate", "NuSVC", "NuSVR", "OneClassSVM", "certify"]

if TYPE_CHECKING:
    from widemargin.svm.certificate import Certificate, certify
    from widemargin.svm.classifiers import SVC, NuSVC
    from widemargin.svm.one_class import OneClassSVM
    from widemargin.svm.regressors import SVR, NuSVR
else:
    # svm-train shares `parameters` and `convergence`, and does without scikit-learn.
    _HOMES = {
        "Certificate": ".certificate", "certify": ".certificate", "SVC": ".classifiers",
        "NuSVC": ".classifiers", "OneClassSVM": ".one_class", "SVR": ".regressors",
        "NuSVR": ".regressors",
    }  # fmt: skip
    __getattr__ = offering(__name__, _HOMES)
    __dir__ = listing(globals())
