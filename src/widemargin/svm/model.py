"""A fitted model: its public attributes are all of it, and its values follow from them."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from widemargin.caches import cache_of
from widemargin.display import Reported
from widemargin.engine.expansion import linear_weights
from widemargin.engine.kernels import Kernel
from widemargin.engine.machine import Machine
from widemargin.engine.multiclass import OneVsRest, Scheme, scheme_for
from widemargin.engine.pickling import Versioned
from widemargin.svm import validation
from widemargin.threads import thread_count

MOST_COMPARED = 2**15
NO_ROW = -1  # in `support_`, for a vector that is a function's weights
_NO_SIGMOIDS = np.empty(0)


class _Prepared(NamedTuple):
    """A model's machine, with what it was made from."""

    vectors: Any
    key: tuple[Any, ...]
    contents: list[bytearray]
    machine: Machine


class KernelModel(Reported, Versioned, BaseEstimator):
    """One or more functions f(x) = Σ coefᵢ K(vᵢ, x) + intercept over the same support vectors."""

    support_: np.ndarray
    support_vectors_: Any
    n_support_: np.ndarray
    dual_coef_: Any
    intercept_: np.ndarray
    gamma_: float
    n_iter_: Any
    fit_status_: int
    shape_fit_: tuple[int, ...]
    n_features_in_: int
    feature_names_in_: np.ndarray

    def _has_own_kernel(self) -> bool:
        return callable(self.kernel) or self.kernel == "precomputed"

    def _holds_only_weights(self) -> bool:
        """Whether it is a linear model that was saved without its support vectors."""
        return bool((self.support_ == NO_ROW).any())

    def _kernel(self) -> Kernel:
        name = "precomputed" if callable(self.kernel) else self.kernel
        return Kernel(name, self.gamma_, self.coef0, self.degree)

    def _scheme(self) -> Scheme:
        classes = len(getattr(self, "classes_", [None]))
        return scheme_for(classes, one_vs_rest=self.dual_coef_.shape[0] == classes)

    def _weights(self) -> Any:
        """The coefficients as CSR, with a row for each function and a column for each vector."""
        coef = _checked(self.dual_coef_)
        dense = coef.toarray() if sp.issparse(coef) else np.asarray(coef, float)
        return self._scheme().unpack(dense, self.n_support_)

    @property
    def coef_(self) -> Any:
        """The weights w of a linear model, a row for each function. Read-only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        self._require_fit()
        coef = linear_weights(self._weights(), _checked(self.support_vectors_))
        if sp.issparse(coef):
            coef = validation.public_sparse(coef.sorted_indices())
        (coef.data if sp.issparse(coef) else coef).flags.writeable = False
        return coef

    def _values(self, X: Any, signs_only: bool = False) -> np.ndarray:
        """Each function's value at each row of X."""
        machine, rows, threads = self._ready_for(X)
        return machine.values(rows, threads, signs_only)

    def _ready_for(self, X: Any, exact: bool = False) -> tuple[Machine, Any, int]:
        """The model's machine, X as that takes it, and the number of threads."""
        self._require_fit()
        threads = thread_count(self.n_jobs)
        rows = self._checked_rows(X, threads)
        if not has_consistent_shapes(self):
            raise ValueError(f"The internal representation of {type(self).__name__} was altered")
        accuracy = 0.0 if exact or self.precision == "float64" else self.tol / 10
        return self._machine(accuracy, threads), rows, threads

    def _checked_rows(self, X: Any, threads: int) -> Any:
        """For a callable kernel, its values against the support vectors."""
        if callable(self.kernel):
            if not len(self.support_):
                return np.empty((validation.count_rows(X), 0))
            return validation.call_kernel(self.kernel, X, self._support_rows)
        X = validation.placed(X, self.kernel)
        X = validation.check_rows(self, X, reset=False, threads=threads)
        if sp.issparse(X) and not sp.issparse(self.support_vectors_):
            raise ValueError(
                f"cannot use sparse input in {type(self).__name__!r} trained on dense data"
            )
        return X

    def _machine(self, accuracy: float, threads: int) -> Machine:
        """Made at the first prediction, and again only if the model has changed, even in place."""
        vectors, kernel = self.support_vectors_, self._kernel()
        A, B = getattr(self, "probA_", _NO_SIGMOIDS), getattr(self, "probB_", _NO_SIGMOIDS)
        compared = [*_parts(self.dual_coef_), self.n_support_, self.intercept_, A, B]
        if kernel.name == "precomputed":
            compared.append(self.support_)
        # Comparing large vectors would take longer than predicting a row, so they are locked.
        unlocked = []
        for array in _parts(vectors):
            if array.size <= MOST_COMPARED:
                compared.append(array)
            elif array.flags.writeable:
                unlocked.append(array)
        key = kernel, accuracy, callable(self.kernel)
        contents = [np.asarray(array).ravel().data for array in compared]
        known: _Prepared | None = cache_of(self).get("prepared")
        same = known and known.vectors is vectors and known.key == key and not unlocked
        if known and same and known.contents == contents:
            return known.machine
        for array in unlocked:
            array.flags.writeable = False
        # It gets copies, which stay as they were compared.
        intercept, sigmoids = self.intercept_.copy(), (np.array(A), np.array(B))
        weights, scheme = self._weights(), self._scheme()
        machine = Machine(
            kernel, self._vectors(), weights, intercept, scheme, sigmoids, accuracy, threads
        )
        cache_of(self)["prepared"] = _Prepared(vectors, key, [*map(bytearray, contents)], machine)
        return machine

    def _vectors(self) -> Any:
        """The support vectors as a `Machine` takes them."""
        if callable(self.kernel):
            return slice(None)
        if self.kernel == "precomputed":
            return self.support_.copy()
        if not np.isfinite(_parts(self.support_vectors_)[0]).all():
            raise ValueError("The support vectors are not finite.")
        return _checked(self.support_vectors_)

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )

    def __sklearn_is_fitted__(self) -> bool:
        return "intercept_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    # Converters and explainers reach for these private names of scikit-learn's.

    @property
    def _gamma(self) -> float:
        # skl2onnx takes our class for scikit-learn's while patched, and would get these wrong.
        if isinstance(self._scheme(), OneVsRest) or self.kernel in ("laplacian", "exponential"):
            raise AttributeError(
                "tools for scikit-learn's SVMs cannot express this kernel or multi_class='ovr'. "
                "widemargin.to_onnx can, and gamma_ is the value of gamma"
            )
        return self.gamma_

    @property
    def _n_support(self) -> np.ndarray:
        return self.n_support_

    @property
    def _intercept_(self) -> np.ndarray:
        return libsvm_sign(self) * self.intercept_

    @property
    def _dual_coef_(self) -> Any:
        return libsvm_sign(self) * self.dual_coef_

    @_dual_coef_.setter
    def _dual_coef_(self, coef: Any) -> None:
        self.dual_coef_ = libsvm_sign(self) * coef


def libsvm_sign(model: KernelModel) -> int:
    return scheme_for(len(getattr(model, "classes_", ()))).libsvm_sign


def has_consistent_shapes(model: KernelModel) -> bool:
    count, width = model.dual_coef_.shape[-1], getattr(model, "n_features_in_", 0)
    if model.kernel == "precomputed":
        fits = len(model.support_) == count
        fits &= bool(((model.support_ >= 0) & (model.support_ < width)).all())
    else:
        fits = callable(model.kernel) or model.support_vectors_.shape == (count, width)
    counts, scheme = model.n_support_.tolist(), model._scheme()
    shapes = model.dual_coef_.shape[:-1], model.intercept_.shape, len(counts)
    fits &= shapes == ((scheme.coef_rows,), (len(scheme),), scheme.classes)
    return fits and sum(counts) == count and min(counts) >= 0


def _checked(matrix: Any) -> Any:
    """An attribute may have been set from a file, so a sparse one's indices are not trusted."""
    return validation.canonical(matrix) if sp.issparse(matrix) else matrix


def _parts(matrix: Any) -> tuple[np.ndarray, ...]:
    return (matrix.data, matrix.indices, matrix.indptr) if sp.issparse(matrix) else (matrix,)
