"""What the five estimators share in fitting: they check, call the engine, and keep its arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils import _safe_indexing

from widemargin.engine import fitting
from widemargin.engine.certificate import Certificate, certificate_of
from widemargin.engine.formulations import Formulation
from widemargin.engine.kernels import resolve_gamma
from widemargin.engine.matrices import symmetric
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.rows import variance_of
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.svm import validation
from widemargin.svm.convergence import fit_status
from widemargin.svm.model import KernelModel
from widemargin.svm.parameters import check_parameters
from widemargin.threads import thread_count


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSVM(KernelModel):
    """A subclass adds its own parameters, and states its problem in `_formulation`."""

    kernel: str | Callable[[Any, Any], Any] = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1
    n_jobs: int | None = None
    warm_start: bool = False
    precision: str = "auto"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A fit that fails or is interrupted leaves the estimator as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            With `kernel="precomputed"`, the square kernel matrix.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            A row's weight multiplies its C. Zero or less leaves the row out.
        """
        return self._fit(X, y, sample_weight)

    def _formulation(self) -> Formulation:
        raise NotImplementedError

    def _recipe(self, samples: Samples) -> fitting.Recipe:
        return fitting.Recipe(self._formulation(), scheme_for(1), np.ones(1))

    def _calibration(self) -> np.random.RandomState | None:
        return None

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Self:
        with validation.all_or_nothing(self):
            check_parameters(self)
            threads = thread_count(self.n_jobs)
            data = validation.check_training_rows(self, X, self.kernel, threads)
            data = symmetric(data) if self._has_own_kernel() else data
            samples = validation.check_samples(self, data, y, sample_weight, groups)
            recipe = self._recipe(samples)
            self.gamma_ = 0.0
            if self._kernel().has_gamma:
                self.gamma_ = resolve_gamma(self.gamma, data.shape[1], lambda: variance_of(data))
            limits = self.cache_size, self.max_iter, self.shrinking, self.precision
            fit = fitting.fit(
                samples,
                recipe,
                self._kernel(),
                Settings(threads, *limits),
                self._earlier_coefficients(samples, len(recipe.scheme)),
                self._calibration(),
            )
            for outcome in fit.outcomes if self.verbose else ():
                steps, gap = outcome["iterations"], outcome["gap"]
                print(f"[widemargin] {steps} iterations, KKT gap {gap:.2g}")
            self.fit_status_ = fit_status(fit.outcomes, samples, self.__dict__)
            self._keep(fit, samples, recipe)
            self.__dict__.pop("compression_", None)
            self.shape_fit_ = data.shape
            if callable(self.kernel):
                self.shape_fit_ = getattr(X, "shape", data.shape[:1])
                given = X.tocsr() if sp.issparse(X) else X
                self._support_rows = _safe_indexing(given, fit.support) if len(fit.support) else []
        return self

    def _keep(self, fit: fitting.Fit, samples: Samples, recipe: fitting.Recipe) -> None:
        vectors, coef = fit.vectors, fit.dual_coef
        fit.require_finite()
        if sp.issparse(vectors):
            vectors, coef = validation.public_sparse(vectors), with_explicit_zeros(coef)
        self.support_, self.support_vectors_, self.n_support_ = fit.support, vectors, fit.n_support
        self.dual_coef_, self.intercept_ = coef, fit.intercept
        self.n_iter_ = int(fit.outcomes["iterations"][0])
        self._fitted_C = getattr(self, "C", np.inf)

    def _earlier_coefficients(self, samples: Samples, functions: int) -> sp.csr_array | None:
        """For a warm start: the last fit's coefficients, by function and by today's rows."""
        if not (self.warm_start and self.__sklearn_is_fitted__()) or "compression_" in vars(self):
            return None
        if self._holds_only_weights():
            return None
        if not (self._has_classes_of(samples) and len(self.intercept_) == functions):
            return None
        weights, rows = self._weights().tocoo(), len(samples.weights)
        row = self.support_[weights.col]
        kept = row < rows
        # Coefficients at the bound are likely to stay there, so they follow C.
        C, earlier_C = getattr(self, "C", np.inf), getattr(self, "_fitted_C", np.inf)
        follow = np.isfinite(C) and (np.abs(weights.data) >= earlier_C).any()
        values = weights.data[kept] * (C / earlier_C if follow else 1)
        return sp.csr_array((values, (weights.row[kept], row[kept])), shape=(functions, rows))

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        machine, X, threads = self._ready_for(X, exact=True)
        if self._holds_only_weights():
            raise ValueError(
                "This linear model was saved as its weights, without the dual coefficients that a "
                "certificate needs. Certify it before saving, save it with keep_vectors=True, or "
                "fit it again."
            )
        if X.shape[0] != self.shape_fit_[0] or not self._holds_support_vectors(X):
            raise ValueError("X is not the data that the model was fitted on, in the same order.")
        samples = validation.check_samples(self, X, y, sample_weight)
        if not self._has_classes_of(samples):
            odd = set(samples.classes.tolist()) ^ set(self.__dict__["classes_"].tolist())
            raise ValueError(f"y lacks a class, or has one that the model was not fitted on: {odd}")
        class_weight = getattr(self, "class_weight_", np.ones(1))
        recipe = fitting.Recipe(self._formulation(), machine.scheme, class_weight)
        expansion = machine.weights, self.support_, machine.sums(X, threads), self.intercept_
        return certificate_of(samples, recipe, *expansion, self.tol)

    def _has_classes_of(self, samples: Samples) -> bool:
        return samples.classes is None or np.array_equal(samples.classes, self.__dict__["classes_"])

    def _holds_support_vectors(self, X: Any) -> bool:
        if self._has_own_kernel():
            return True
        vectors = self.support_vectors_
        given = sp.csr_array(X[self.support_]) if sp.issparse(vectors) else X[self.support_]
        return not (given != vectors).sum()


def with_explicit_zeros(coef: np.ndarray) -> Any:
    """CSR whose `data` is the whole matrix, as scikit-learn's is."""
    rows, columns = coef.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    parts = coef.ravel(), indices, np.arange(rows + 1, dtype=np.int32) * columns
    return validation.public_sparse(sp.csr_array(parts, shape=coef.shape))
