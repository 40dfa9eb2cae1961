"""How all five estimators are fitted: from checked data to dual problems, and on to a model."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils import _safe_indexing

from widemargin.svm import validation
from widemargin.svm.dual import NOT_FINITE, Problem, Solution, Status, check_solutions
from widemargin.svm.formulations import function_of
from widemargin.svm.kernels import resolve_gamma, variance_of
from widemargin.svm.model import KernelModel
from widemargin.svm.parameters import check_parameters
from widemargin.svm.training import LocalRows, Settings, TrainingRows
from widemargin.threads import thread_count


class BaseSVM(KernelModel):
    """A subclass states its problems in `_fit_rows`."""

    # Whether the coefficients sum to zero: moving X then changes only a linear model's intercept.
    _balanced = True
    _advice = "Scale the data, for instance with StandardScaler, or lower C."
    # What it means if `tol` is met, but not the tighter one that follows the solution's own scale.
    _no_margin: str | None = None

    def _keep_parameters(self, given: dict[str, Any]) -> None:
        self.__dict__.update((name, value) for name, value in given.items() if name != "self")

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
        if self._has_own_kernel():
            data = validation.symmetric(data)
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

    def _set_gamma(self, features: int, variance: Callable[[], float]) -> None:
        unused = self._has_own_kernel() or self.kernel == "linear"
        self.gamma_ = 0.0 if unused else resolve_gamma(self.gamma, features, variance)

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
                "float64 can tell. Use a finite C; if they are unscaled, scaling them may do."
            )
        if self.verbose:
            for s in solutions:
                print(f"[widemargin] {s.iterations} iterations, KKT gap {s.gap:.2g}")
        return check_solutions(solutions, self.tol, self.max_iter, self._advice, self._no_margin)

    def _fit_one(self, rows: TrainingRows, problem: Problem, offset: float = 0.0) -> None:
        """Fit a model of one function."""
        (solution,) = rows.solve([problem])
        self.fit_status_ = self._check_solutions([solution])
        f = function_of(problem, solution)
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


def _with_explicit_zeros(coef: np.ndarray) -> Any:
    """CSR whose `data` is the whole matrix, as scikit-learn's is."""
    rows, columns = coef.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    parts = coef.ravel(), indices, np.arange(rows + 1, dtype=np.int32) * columns
    return validation.public_sparse(sp.csr_array(parts, shape=coef.shape))
