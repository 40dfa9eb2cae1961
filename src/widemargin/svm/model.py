"""A fitted model: its public attributes are all of it, and its values follow from them."""

import atexit
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from widemargin.device.rows import DeviceRows
from widemargin.engine.expansion import Expansion, linear_weights
from widemargin.engine.kernels import Kernel
from widemargin.engine.multiclass import OneVsRest, Scheme, scheme_for
from widemargin.engine.pickling import Versioned
from widemargin.svm import validation
from widemargin.threads import thread_count

MOST_COMPARED = 2**15


class _Prepared(NamedTuple):
    """A model made ready for prediction, with what it was made from."""

    vectors: Any
    key: tuple[Any, ...]
    contents: list[bytearray]
    weights: Any
    expansion: Expansion | None  # None if the caller brings the kernel values


# Kept beside the estimators, so that predicting leaves them unchanged, and plain to pickle.
_prepared: WeakKeyDictionary["KernelModel", _Prepared] = WeakKeyDictionary()
# A thread can keep an estimator alive past the end, and the core would report its part as leaked.
atexit.register(_prepared.clear)


class KernelModel(Versioned, BaseEstimator):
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
        return self._sums(self._check_for_prediction(X), signs_only=signs_only) + self.intercept_

    def _check_for_prediction(self, X: Any) -> Any:
        self._require_fit()
        if callable(self.kernel):
            return X
        X = validation.placed(X, self.kernel)
        X = validation.check_rows(self, X, reset=False, threads=thread_count(self.n_jobs))
        if sp.issparse(X) and not sp.issparse(self.support_vectors_):
            raise ValueError(
                f"cannot use sparse input in {type(self).__name__!r} trained on dense data"
            )
        return X

    def _sums(self, X: Any, exact: bool = False, signs_only: bool = False) -> np.ndarray:
        """The functions without their intercepts, at rows that have been checked.

        With `signs_only`, a value may be rough, so long as its sign (with the intercept) is sure.
        """
        if not has_consistent_shapes(self):
            raise ValueError(f"The internal representation of {type(self).__name__} was altered")
        if not self.dual_coef_.shape[1]:
            return np.zeros((validation.count_rows(X), len(self.intercept_)))
        threads = thread_count(self.n_jobs)
        *_, weights, expansion = self._prepare(exact or self.precision == "float64", threads)
        if isinstance(X, DeviceRows) and X.has_room_for(self.support_vectors_, weights):
            sums = X.sums(self.support_vectors_, weights, self._kernel())
        elif expansion:
            X = X[:] if isinstance(X, DeviceRows) else X
            sums = expansion(X, threads, -self.intercept_ if signs_only else None)
        elif callable(self.kernel):
            sums = (weights @ validation.call_kernel(self.kernel, X, self._support_rows).T).T
        else:
            sums = (weights @ X.T[self.support_]).T
        if not np.isfinite(sums).all():
            raise ValueError("The decision values are not finite: X is too large for this kernel.")
        return sums

    def _prepare(self, exact: bool, threads: int) -> _Prepared:
        """Done at the first prediction, and again only if the model has changed, even in place."""
        vectors, kernel = self.support_vectors_, self._kernel()
        accuracy = 0.0 if exact else self.tol / 10
        # Comparing large vectors would take longer than predicting a row, so they are locked.
        large = [array for array in _parts(vectors) if array.size > MOST_COMPARED]
        small = [array for array in _parts(vectors) if array.size <= MOST_COMPARED]
        compared = *small, *_parts(self.dual_coef_), self.n_support_
        key, contents = (kernel, accuracy), [np.ravel(array).data for array in compared]
        known, unlocked = _prepared.get(self), [array for array in large if array.flags.writeable]
        same = known and known.vectors is vectors and known.key == key and not unlocked
        if known and same and known.contents == contents:
            return known
        for array in unlocked:
            array.flags.writeable = False
        weights, expansion = self._weights(), None
        if not self._has_own_kernel():
            if not np.isfinite(_parts(vectors)[0]).all():
                raise ValueError("The support vectors are not finite.")
            expansion = Expansion(_checked(vectors), weights, kernel, accuracy, threads)
        known = _prepared[self] = _Prepared(
            vectors, key, [*map(bytearray, contents)], weights, expansion
        )
        return known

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
