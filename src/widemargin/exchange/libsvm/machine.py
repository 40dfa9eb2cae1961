"""A model as LIBSVM has it, and its predictions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from widemargin.engine.expansion import Expansion
from widemargin.engine.fitting import BATCH_VALUES
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import Scheme, scheme_for
from widemargin.engine.probability import sigmoid
from widemargin.engine.sparse import dense
from widemargin.engine.storage import SMALL
from widemargin.exchange.libsvm import density
from widemargin.exchange.libsvm.data import Features
from widemargin.threads import thread_count

# In the order of `svm-train -s`.
SVM_TYPES = "c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"
CLASSIFIERS, REGRESSORS = SVM_TYPES[:2], SVM_TYPES[3:]

# Fewer multiplications than this take less time than learning how many cores may be used.
_LITTLE_WORK = 10**8
NONE = np.empty(0)


class Machine(NamedTuple):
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


class Predictor:
    """A machine made ready for rows of one width. An `accuracy` of 0 asks for float64."""

    def __init__(self, machine: Machine, width: int, accuracy: float = 0.0) -> None:
        self.machine, self.width = machine, width
        self._sums = _sums(machine, width, accuracy)

    def values(self, X: Any, signs_only: bool = False) -> np.ndarray:
        """A column for each function."""
        machine = self.machine
        threads = threads_for(X.shape[0], machine.vectors)
        values = self._sums(X, threads, machine.rho if signs_only else None) - machine.rho
        if not np.isfinite(values).all():
            raise ValueError("the decision values are not finite: scale the data with svm-scale")
        return values

    def outputs(self, X: Any, probability: bool = False) -> np.ndarray:
        """The lines of `svm-predict`: the prediction, and then any probabilities."""
        step = max(256, BATCH_VALUES // len(self.machine.rho))
        batches = (X[at : at + step] for at in range(0, X.shape[0], step))
        return np.concatenate([self._outputs(batch, probability) for batch in batches])

    def _outputs(self, X: Any, probability: bool) -> np.ndarray:
        machine, scheme = self.machine, self.machine.scheme
        values = self.values(X, machine.svm_type in CLASSIFIERS and not probability)
        if machine.svm_type in REGRESSORS:
            return values
        if machine.svm_type == "one_class":
            sides = np.where(values > 0, 1, -1)  # to LIBSVM, a row on the boundary is outside
            if not probability:
                return sides
            normal = density.probabilities(values, machine.prob_density_marks)
            return np.hstack([sides, normal, 1 - normal])
        if not probability:
            return machine.labels[scheme.predict(scheme.libsvm_sign * values), None]
        shares = scheme.probabilities(sigmoid(values, machine.probA, machine.probB))
        return np.column_stack([machine.labels[shares.argmax(axis=1)], shares])


def _sums(machine: Machine, width: int, accuracy: float) -> Callable[..., np.ndarray]:
    """Like an `Expansion`, for any machine."""
    functions, count = len(machine.rho), machine.vectors.height
    small = count * max(functions, width) <= SMALL and functions**2 <= SMALL
    weights = machine.scheme.unpack(machine.coef, machine.n_support, dense=small)
    if not count:
        return lambda X, *_: np.zeros((X.shape[0], functions))
    if machine.kernel.name == "precomputed":
        columns = machine.vectors.values.astype(int)
        return lambda X, *_: (weights @ dense(X[:, columns]).T).T
    threads = threads_for(count, machine.vectors)
    return Expansion(machine.vectors.matrix(width), weights, machine.kernel, accuracy, threads)


def serial_numbers(columns: np.ndarray) -> Features:
    """The vectors of a precomputed kernel."""
    count = len(columns)
    return Features(columns.astype(float), np.zeros(count, np.int32), np.arange(count + 1))


def threads_for(rows: int, against: Features) -> int:
    return 1 if rows * len(against.values) < _LITTLE_WORK else thread_count()
