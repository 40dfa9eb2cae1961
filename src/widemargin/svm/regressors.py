"""SVR and NuSVR."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from widemargin.svm import formulations, validation
from widemargin.svm.base import BaseSVM
from widemargin.svm.dual import Problem
from widemargin.svm.training import TrainingRows


class BaseRegressor(RegressorMixin, BaseSVM):
    def _formulate(
        self, rows: np.ndarray, y: np.ndarray, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        raise NotImplementedError

    def _check_targets(self, y: Any, rows: int) -> np.ndarray:
        numbers = validation.check_targets(self, y, rows).astype(np.float64)
        if not np.isfinite(numbers).all():
            raise ValueError("Input y contains NaN or infinity.")
        return numbers

    def _fit_rows(self, rows: TrainingRows, y: np.ndarray, weights: np.ndarray) -> None:
        used = np.flatnonzero(weights).astype(np.int32)
        # An offset in y belongs in the intercept, where it costs the residuals no digits.
        offset = float(np.clip(0, y[used].min(), y[used].max()))
        guess = self._earlier_guess(used, len(y))
        self._fit_one(rows, self._formulate(used, y[used] - offset, weights[used], guess), offset)

    def _problems(self, y: np.ndarray, weights: np.ndarray) -> list[Problem]:
        used = np.flatnonzero(weights).astype(np.int32)
        return [self._formulate(used, y[used], weights[used])]

    def _function_names(self) -> list[str]:
        return ["regression"]

    def predict(self, X: Any) -> np.ndarray:
        """The regression function at each row."""
        return self._values(X)[:, 0]


class SVR(BaseRegressor):
    """Epsilon-support vector regression, with scikit-learn's arguments and attributes.

    `C=float("inf")` keeps every point within `epsilon`. For the other additions, see `SVC`.
    """

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        precision: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def _formulate(
        self, rows: np.ndarray, y: np.ndarray, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        return formulations.epsilon_regression(
            rows, y, weight, self.C, self.epsilon, self.tol, guess
        )


class NuSVR(BaseRegressor):
    """nu-support vector regression: as `SVR`, with the tube's width found by the fit.

    `nu` is at least the share of points outside the tube, and at most the share of support vectors.
    """

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        precision: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def _formulate(
        self, rows: np.ndarray, y: np.ndarray, weight: np.ndarray, guess: np.ndarray | None = None
    ) -> Problem:
        if np.inf == self.C:
            raise ValueError("NuSVR needs a finite C: its coefficients sum to C times nu times n.")
        return formulations.nu_regression(rows, y, weight, self.C, self.nu, self.tol, guess)
