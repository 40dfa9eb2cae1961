"""The five support vector machines, as scikit-learn estimators on the engine."""

from widemargin.svm.certificate import Certificate, certify
from widemargin.svm.classifiers import SVC, NuSVC
from widemargin.svm.one_class import OneClassSVM
from widemargin.svm.regressors import SVR, NuSVR

__all__ = ["SVC", "SVR", "Certificate", "NuSVC", "NuSVR", "OneClassSVM", "certify"]
