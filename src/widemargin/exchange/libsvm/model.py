"""A model as LIBSVM has it."""

from typing import NamedTuple

import numpy as np

from widemargin.engine.kernels import Kernel
from widemargin.engine.machine import Machine
from widemargin.engine.multiclass import Scheme, scheme_for
from widemargin.engine.storage import SMALL
from widemargin.exchange.libsvm.data import Features
from widemargin.threads import thread_count

# In the order of `svm-train -s`.
SVM_TYPES = "c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"
CLASSIFIERS, REGRESSORS = SVM_TYPES[:2], SVM_TYPES[3:]

# Fewer multiplications than this take less time than learning how many cores may be used.
_LITTLE_WORK = 10**8
NONE = np.empty(0)


class LibsvmModel(NamedTuple):
    """Its functions are Σ coefᵢ K(vᵢ, x) − rho, and positive for the earlier of two labels.

    With a precomputed kernel each vector is `0:N`, where N is a column of the data.
    """

    svm_type: str
    kernel: Kernel
    vectors: Features
    coef: np.ndarray  # laid out as `dual_coef_` is
    rho: np.ndarray
    n_support: np.ndarray
    labels: np.ndarray = NONE
    probA: np.ndarray = NONE  # in regression, the scale of Laplace noise
    probB: np.ndarray = NONE
    prob_density_marks: np.ndarray = NONE

    @property
    def scheme(self) -> Scheme:
        return scheme_for(len(self.n_support))

    @property
    def width(self) -> int:
        """The columns that rows must have."""
        if self.kernel.name == "precomputed":
            return int(self.vectors.values.max(initial=0)) + 1
        return self.vectors.width

    @property
    def has_probabilities(self) -> bool:
        return bool(len(self.prob_density_marks if self.svm_type == "one_class" else self.probA))

    def machine(self, width: int, accuracy: float = 0.0) -> Machine:
        """For rows of this width. An `accuracy` of 0 asks for float64."""
        scheme, count = self.scheme, self.vectors.height
        # Dense weights need no SciPy.
        small = count * max(len(scheme), width) <= SMALL and len(scheme) ** 2 <= SMALL
        weights = scheme.unpack(scheme.libsvm_sign * self.coef, self.n_support, dense=small)
        intercept, sigmoids = -scheme.libsvm_sign * self.rho, (self.probA, self.probB)
        if self.kernel.name == "precomputed":
            vectors = self.vectors.values.astype(int)
        else:
            vectors = self.vectors.matrix(width)
        threads = threads_for(count, self.vectors)
        return Machine(
            self.kernel, vectors, weights, intercept, scheme, sigmoids, accuracy, threads
        )


def serial_numbers(columns: np.ndarray) -> Features:
    """The vectors of a precomputed kernel."""
    count = len(columns)
    return Features(columns.astype(float), np.zeros(count, np.int32), np.arange(count + 1))


def threads_for(rows: int, against: Features) -> int:
    return 1 if rows * len(against.values) < _LITTLE_WORK else thread_count()
