"""TunedSVC and TunedSVR."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from widemargin.svm import SVC, SVR
from widemargin.svm.classification import has_probability
from widemargin.tuning.base import BaseSearch


@dataclass(kw_only=True, eq=False, repr=False)
class TunedSVC(ClassifierMixin, BaseSearch):
    """An `SVC` whose C and gamma, and kernel if several are listed, come from cross-validation.

    Parameters
    ----------
    Cs, gammas : list, optional
        The values to try. By default a grid comes from the data's own distances, and is widened
        while the best cell is on its edge. A list is never widened, so a list of one fixes a value.
    kernel : str, list of str or callable, default="rbf"
        As for `SVC`, or several built-in kernels, each searched on its own grid.
    cv : int, splitter or list of (train, test) rows, optional
        As in `GridSearchCV`. By default five shuffled folds, repeated on small data, over which R²,
        RMSE and AUC are pooled.
    scoring : str or callable, optional
        A scorer's name, or `scorer(model, X, y)`. By default accuracy.
    cache_size : float, default=400
        Megabytes for the kernel. Rows whose matrix does not fit are searched on growing subsamples.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the subsamples.
    time_limit : float, optional
        Seconds for the whole of `fit`. The search stops in time to fit the best cell so far, so the
        result depends on the machine's speed. The Cs of one gamma are always tried, and the final
        fit runs to its end, even if these take longer.
    degree, coef0, class_weight, probability, loss, multi_class, tol, n_jobs
        As for `SVC`.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_, n_splits_, classes_
        As in `GridSearchCV`. `best_score_` is the highest of many, and so it flatters.
        `cv_results_` has no times, but has `mean_n_support`, and the `n_samples` of each cell.
    n_search_samples_ : int
        The rows that the choice was made on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> TunedSVC(Cs=[0.001, 1], gammas=[0.5]).fit(*load_iris(return_X_y=True)).best_score_ > 0.9
    True
    """

    class_weight: dict[Any, float] | str | None = None
    probability: bool = False
    loss: str = "hinge"
    multi_class: str = "ovo"
    classes_: np.ndarray = field(init=False)

    _model = SVC
    score = BaseSearch.score

    def decision_function(self, X: Any) -> np.ndarray:
        """The best model's values at X: one a row for two classes, or else one for each class."""
        return self._fitted().decision_function(X)

    @available_if(has_probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability at each row of X. Needs `probability=True` when fitting."""
        return self._fitted().predict_proba(X)

    @available_if(has_probability)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba(X)`."""
        return self._fitted().predict_log_proba(X)


@dataclass(kw_only=True, eq=False, repr=False)
class TunedSVR(RegressorMixin, BaseSearch):
    """An `SVR` whose C, gamma and epsilon come from cross-validation.

    The default values of C and epsilon, and `tol`, are in standard deviations of y, so y needs no
    scaling. Values that are listed, and the results, are in y's own units.

    Parameters
    ----------
    Cs, gammas, epsilons : list, optional
        The values to try.
    scoring : str or callable, optional
        By default R².
    kernel, degree, coef0, cv, tol, cache_size, n_jobs, random_state, time_limit
        As for `TunedSVC`, whose attributes it has too.

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> TunedSVR().fit(X, 100 * np.sin(X[:, 0])).best_score_ > 0.99
    True
    """

    epsilons: Sequence[float] | np.ndarray | None = None

    _model = SVR
    score = BaseSearch.score
