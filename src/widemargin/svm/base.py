"""What all five estimators share: from checked data to dual problems, to a model, to its values."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing

from widemargin.svm import validation
from widemargin.svm.dual import NOT_FINITE, Problem, Solution, Status, check_solutions
from widemargin.svm.expansion import Expansion
from widemargin.svm.formulations import Function, function_of
from widemargin.svm.kernels import Kernel, resolve_gamma, variance_of
from widemargin.svm.parameters import check_parameters
from widemargin.svm.training import LocalRows, Settings, TrainingRows
from widemargin.threads import thread_count


class _Prepared(NamedTuple):
    """A model made ready for prediction, with what it was made from."""

    vectors: Any
    coefficients: np.ndarray
    key: tuple[Any, ...]
    expansion: Expansion


# Kept beside the estimators, so that predicting leaves them unchanged and they pickle as plain data.
_prepared: WeakKeyDictionary["BaseSVM", _Prepared] = WeakKeyDictionary()


class BaseSVM(BaseEstimator):
    """A subclass states its problems in `_fit_rows`. The fitted attributes are the whole model."""

    # Whether the coefficients sum to zero, so that moving X changes only a linear model's intercept.
    _balanced = True
    _advice = "Scale the data, for instance with StandardScaler, or lower C."

    support_: np.ndarray
    support_vectors_: Any
    n_support_: np.ndarray
    dual_coef_: Any
    intercept_: np.ndarray

    def _keep_parameters(self, given: dict[str, Any]) -> None:
        vars(self).update((name, value) for name, value in given.items() if name != "self")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A row's weight multiplies its C; zero or less leaves the row out.

        With `kernel="precomputed"`, X is the square kernel matrix. A fit that fails or is
        interrupted leaves the estimator as it was.
        """
        before = dict(vars(self))
        try:
            self._fit(X, y, sample_weight)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        check_parameters(self)
        settings = self._settings()
        if callable(self.kernel):
            data = validation.call_kernel(self.kernel, X, X)
        else:
            if self.kernel == "precomputed" and sp.issparse(X):
                raise TypeError("Sparse precomputed kernels are not supported.")
            data = X = validation.check_rows(self, X, reset=True, threads=settings.threads)
        count, features = data.shape
        y = self._check_targets(y, count)
        if self.kernel == "precomputed" and count != features:
            raise ValueError(
                f"Precomputed matrix must be a square matrix. Input is a {count}x{features} matrix."
            )
        weights = validation.check_weights(sample_weight, count)
        self._set_gamma(features, lambda: variance_of(data))
        self._fit_rows(LocalRows(data, self._kernel(), settings, self._balanced), y, weights)
        self.shape_fit_ = X.shape if hasattr(X, "shape") else (count,)
        if callable(self.kernel):
            given = X.tocsr() if sp.issparse(X) else X
            self._support_rows = _safe_indexing(given, self.support_) if len(self.support_) else []

    def _check_targets(self, y: Any, rows: int) -> Any:
        raise NotImplementedError

    def _fit_rows(self, rows: TrainingRows, y: Any, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _problems(self, y: Any, weights: np.ndarray) -> Sequence[Problem | None]:
        """The problem behind each of the model's functions; None where there is nothing to fit."""
        raise NotImplementedError

    def _function_names(self) -> list[str]:
        raise NotImplementedError

    def _settings(self) -> Settings:
        threads = thread_count(self.n_jobs)
        return Settings(threads, self.cache_size, self.max_iter, self.shrinking, self.precision)

    def _set_gamma(self, features: int, variance: Any) -> None:
        unused = self._has_own_kernel() or self.kernel == "linear"
        self.gamma_ = 0.0 if unused else resolve_gamma(self.gamma, features, variance)

    def _has_own_kernel(self) -> bool:
        return callable(self.kernel) or self.kernel == "precomputed"

    def _kernel(self) -> Kernel:
        name = "precomputed" if callable(self.kernel) else self.kernel
        return Kernel(name, self.gamma_, self.coef0, self.degree)

    def _earlier_coefficients(self, rows: int, functions: int) -> Any:
        """For a warm start: the last fit's coefficients on today's rows, as CSR. Or None."""
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        if len(self.intercept_) != functions:
            return None
        weights = self._weights().tocoo()
        row = self.support_[weights.col]
        kept = row < rows
        # Coefficients at the bound are likely to stay there, so they follow C.
        C, earlier_C = getattr(self, "C", np.inf), getattr(self, "_fitted_C", np.inf)
        follow = np.isfinite(C) and (np.abs(weights.data) >= earlier_C).any()
        values = weights.data[kept] * (C / earlier_C if follow else 1)
        return sp.csr_array((values, (weights.row[kept], row[kept])), shape=(functions, rows))

    def _earlier_guess(self, rows: np.ndarray, count: int) -> np.ndarray | None:
        """For a warm start of a model with one function: its coefficients at these rows."""
        earlier = self._earlier_coefficients(count, 1)
        return None if earlier is None else earlier.toarray()[0, rows]

    def _check_solutions(self, solutions: Sequence[Solution]) -> int:
        hopeless = (Status.UNBOUNDED, Status.STALLED, Status.IMPRECISE)
        if getattr(self, "C", 1) == np.inf and any(
            s.status == Status.UNBOUNDED or (s.status in hopeless and s.gap > 1) for s in solutions
        ):
            raise ValueError(
                "With C=inf no point may violate the margin, but these data are not separable "
                "(or, in regression, do not fit within epsilon) with this kernel, as far as "
                "float64 can tell. Use a finite C."
            )
        if self.verbose:
            for s in solutions:
                print(f"[widemargin] {s.iterations} iterations, KKT gap {s.gap:.2g}")
        return check_solutions(solutions, self.tol, self.max_iter, self._advice)

    def _fit_one(self, rows: TrainingRows, problem: Problem, offset: float = 0.0) -> None:
        """Fit a model of one function."""
        (solution,) = rows.solve([problem])
        self.fit_status_ = self._check_solutions([solution])
        f: Function = function_of(problem, solution)
        self.n_iter_: Any = solution.iterations
        self.n_support_ = np.array([len(f.rows)], dtype=np.int32)
        self._keep_model(rows, f.rows, f.coef[None], np.array([f.intercept + offset]))

    def _keep_model(
        self, rows: TrainingRows, support: np.ndarray, coef: np.ndarray, intercept: np.ndarray
    ) -> None:
        if not (np.isfinite(coef).all() and np.isfinite(intercept).all()):
            raise ValueError(NOT_FINITE)
        vectors = np.empty((0, 0)) if self._has_own_kernel() else rows.take(support)
        if sp.issparse(vectors):
            vectors, coef = validation.public_sparse(vectors), _with_explicit_zeros(coef)
        self.support_, self.support_vectors_, self.dual_coef_ = support, vectors, coef
        self.intercept_ = intercept - rows.origin_term(self._coef)
        self._fitted_C = getattr(self, "C", np.inf)

    def _dense_dual_coef(self) -> np.ndarray:
        coef = self.dual_coef_
        return (
            validation.canonical(coef).toarray() if sp.issparse(coef) else np.asarray(coef, float)
        )

    def _weights(self) -> Any:
        """The coefficients as CSR, with a row for each function and a column for each vector."""
        return sp.csr_array(self._dense_dual_coef())

    def _coef(self) -> Any:
        vectors = self.support_vectors_
        return self._weights() @ (
            validation.canonical(vectors) if sp.issparse(vectors) else vectors
        )

    @property
    def coef_(self) -> Any:
        """The weights w of a linear model, a row for each function. Read-only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        coef = self._coef()
        if sp.issparse(coef):
            coef = validation.public_sparse(coef.sorted_indices())
        (coef.data if sp.issparse(coef) else coef).flags.writeable = False
        return coef

    def _values(self, X: Any) -> np.ndarray:
        """Each function's value at each row of X."""
        return self._sums(self._check_for_prediction(X)) + self.intercept_

    def _check_for_prediction(self, X: Any) -> Any:
        self._require_fit()
        if callable(self.kernel):
            return X
        X = validation.check_rows(self, X, reset=False, threads=thread_count(self.n_jobs))
        if sp.issparse(X) and not sp.issparse(self.support_vectors_):
            raise ValueError(
                f"cannot use sparse input in {type(self).__name__!r} trained on dense data"
            )
        return X

    def _sums(self, X: Any, exact: bool = False) -> np.ndarray:
        """The functions without their intercepts, at rows that have been checked."""
        self._require_consistency()
        if not self.dual_coef_.shape[1]:
            return np.zeros((validation.count_rows(X), len(self.intercept_)))
        if callable(self.kernel):
            return validation.call_kernel(self.kernel, X, self._support_rows) @ self._weights().T
        if self.kernel == "precomputed":
            return X[:, self.support_] @ self._weights().T
        threads = thread_count(self.n_jobs)
        sums = self._expansion(exact or self.precision == "float64", threads)(X, threads)
        if not np.isfinite(sums).all():
            raise ValueError("The decision values are not finite: X is too large for this kernel.")
        return sums

    def _expansion(self, exact: bool, threads: int) -> Expansion:
        vectors, coef = self.support_vectors_, self.dual_coef_
        coefficients = coef.data if sp.issparse(coef) else coef
        accuracy = 0.0 if exact else self.tol / 10
        key = self._kernel(), accuracy, self.n_support_.tobytes()
        known = _prepared.get(self)
        if (
            known
            and known.vectors is vectors
            and known.key == key
            and np.array_equal(known.coefficients, coefficients)
        ):
            return known.expansion
        checked = validation.canonical(vectors) if sp.issparse(vectors) else vectors
        expansion = Expansion(checked, self._weights(), self._kernel(), accuracy, threads)
        _prepared[self] = _Prepared(vectors, np.array(coefficients), key, expansion)
        return expansion

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )

    def _require_consistency(self) -> None:
        if not self._is_consistent():
            raise ValueError(f"The internal representation of {type(self).__name__} was altered")

    def _is_consistent(self) -> bool:
        count = self.dual_coef_.shape[-1]
        if self.kernel == "precomputed":
            fits = len(self.support_) == count
            fits &= bool(((self.support_ >= 0) & (self.support_ < self.n_features_in_)).all())
        else:
            fits = callable(self.kernel) or self.support_vectors_.shape == (
                count,
                self.n_features_in_,
            )
        counts = self.n_support_.tolist()
        return fits and sum(counts) == count and min(counts) >= 0 and self._has_its_functions()

    def _has_its_functions(self) -> bool:
        return self.dual_coef_.shape[:-1] == self.intercept_.shape == (1,)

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
        return self.gamma_

    @property
    def _n_support(self) -> np.ndarray:
        return self.n_support_

    @property
    def _libsvm_sign(self) -> int:
        return -1 if len(getattr(self, "classes_", ())) == 2 else 1

    @property
    def _intercept_(self) -> np.ndarray:
        return self._libsvm_sign * self.intercept_

    @property
    def _dual_coef_(self) -> Any:
        return self._libsvm_sign * self.dual_coef_

    @_dual_coef_.setter
    def _dual_coef_(self, coef: Any) -> None:
        self.dual_coef_ = self._libsvm_sign * coef


def _with_explicit_zeros(coef: np.ndarray) -> Any:
    """CSR whose `data` is the whole matrix, as scikit-learn's is."""
    rows, columns = coef.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    parts = coef.ravel(), indices, np.arange(rows + 1, dtype=np.int32) * columns
    return validation.public_sparse(sp.csr_array(parts, shape=coef.shape))
