"""OneClassSVM."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from widemargin.device.rows import answers_on_device
from widemargin.engine.formulations import Formulation, one_class
from widemargin.svm.base import BaseSVM


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, BaseSVM):
    """Novelty detection (Schölkopf et al. 2001), with scikit-learn's arguments and attributes.

    Parameters
    ----------
    nu : float, default=0.5
        At least the share of outliers, and at most the share of support vectors.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking, precision, n_jobs
        As for `SVC`, whose attributes it has too, apart from those of classes.
    warm_start, verbose
        As for `SVC`.

    Attributes
    ----------
    offset_ : ndarray of shape (1,)
        What `score_samples` must reach for a row to be an inlier.

    Examples
    --------
    >>> OneClassSVM(nu=0.1, gamma=0.1).fit([[0], [1], [2]]).predict([[1], [9]])
    array([ 1, -1])
    """

    nu: float = 0.5
    offset_: np.ndarray = field(init=False)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the region that holds most of X.

        Parameters
        ----------
        X, sample_weight
            As for `SVC.fit`.
        y
            Ignored.
        """
        self._fit(X, y, sample_weight)
        self.offset_ = -self.intercept_
        return self

    def _formulation(self) -> Formulation:
        return partial(one_class, nu=self.nu, tol=self.tol)

    @answers_on_device
    def decision_function(self, X: Any) -> np.ndarray:
        """A value for each row of X, negative for an outlier. The boundary counts as inside."""
        return self._values(X)[:, 0]

    @answers_on_device
    def score_samples(self, X: Any) -> np.ndarray:
        """`decision_function(X)` plus `offset_`."""
        return self.decision_function(X) + self.offset_

    @answers_on_device
    def predict(self, X: Any) -> np.ndarray:
        """For each row of X, 1 if it is an inlier and -1 if it is an outlier."""
        return np.where(self._values(X, signs_only=True)[:, 0] >= 0, 1, -1)
