"""SVR and NuSVR."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from widemargin.device.arrays import to_host
from widemargin.device.rows import answers_on_device
from widemargin.engine.formulations import Formulation, epsilon_regression, nu_regression
from widemargin.svm.base import BaseSVM


class BaseRegressor(RegressorMixin, BaseSVM):
    @answers_on_device
    def predict(self, X: Any) -> np.ndarray:
        """The regression function at each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        """
        return self._values(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of `predict(X)`. The arguments are as for `fit`."""
        from sklearn.metrics import r2_score  # which is slow to import

        y, predicted, weights = map(to_host, (y, self.predict(X), sample_weight))
        return r2_score(y, predicted, sample_weight=weights)


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(BaseRegressor):
    """Epsilon-support vector regression, with scikit-learn's arguments and attributes.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. `float("inf")` keeps every point within `epsilon`.
    epsilon : float, default=0.1
        Half the width of the tube in which errors cost nothing.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}, default="epsilon_insensitive"
        The first aims at the target's median, and the second at its mean.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking, precision, n_jobs
        As for `SVC`, whose attributes it has too, apart from those of classes.
    warm_start, verbose
        As for `SVC`.

    Examples
    --------
    >>> line = SVR(kernel="linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> line.predict([[3]]).round(2)
    array([7.])
    """

    C: float = 1.0
    epsilon: float = 0.1
    loss: str = "epsilon_insensitive"

    def _formulation(self) -> Formulation:
        return partial(
            epsilon_regression, C=self.C, epsilon=self.epsilon, loss=self.loss, tol=self.tol
        )


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(BaseRegressor):
    """nu-support vector regression: as `SVR`, with the tube's width found by the fit.

    Parameters
    ----------
    nu : float, default=0.5
        At least the share of points outside the tube, and at most the share of support vectors.
    C : float, default=1.0
        The cost of slack, which must be finite.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking, precision, n_jobs
        As for `SVC`, whose attributes it has too, apart from those of classes.
    warm_start, verbose
        As for `SVC`.

    Examples
    --------
    >>> NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
    array([7.])
    """

    nu: float = 0.5
    C: float = 1.0

    def _formulation(self) -> Formulation:
        return partial(nu_regression, C=self.C, nu=self.nu, tol=self.tol)
