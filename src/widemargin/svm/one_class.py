"""OneClassSVM."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from widemargin.svm import formulations
from widemargin.svm.base import BaseSVM
from widemargin.svm.dual import Problem
from widemargin.svm.training import TrainingRows


class OneClassSVM(OutlierMixin, BaseSVM):
    """Novelty detection (Schölkopf et al. 2001), with scikit-learn's arguments and attributes.

    `nu` is at least the share of outliers, and at most the share of support vectors. For the
    additions, see `SVC`.
    """

    _balanced = False
    _advice = "Scale the data, for instance with StandardScaler."
    _no_margin = (
        "No margin that float64 can resolve sets the data apart from this kernel's origin, so the "
        "decision values may be rounding noise. Choose another kernel, like 'rbf', or raise nu."
    )

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        precision: str = "auto",
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the region that holds most of X. `y` is ignored."""
        return super().fit(X, y, sample_weight)

    def _check_targets(self, y: Any, rows: int) -> None:
        return None

    def _fit_rows(self, rows: TrainingRows, y: None, weights: np.ndarray) -> None:
        used = np.flatnonzero(weights).astype(np.int32)
        guess = self._earlier_guess(used, len(weights))
        self._fit_one(rows, formulations.one_class(used, weights[used], self.nu, self.tol, guess))
        self.offset_ = -self.intercept_

    def _problems(self, y: None, weights: np.ndarray) -> list[Problem]:
        used = np.flatnonzero(weights).astype(np.int32)
        return [formulations.one_class(used, weights[used], self.nu, self.tol)]

    def _function_names(self) -> list[str]:
        return ["one class"]

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for an outlier. The boundary itself counts as inside."""
        return self._values(X)[:, 0]

    def score_samples(self, X: Any) -> np.ndarray:
        """The decision function without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for an inlier, -1 for an outlier."""
        return np.where(self._values(X, signs_only=True)[:, 0] >= 0, 1, -1)
