"""TunedSVC and TunedSVR."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from widemargin.svm import SVC, SVR
from widemargin.svm.classification import _has_probability
from widemargin.tuning.base import BaseSearch
from widemargin.tuning.scales import spread_of
from widemargin.tuning.trial import Trial


class TunedSVC(ClassifierMixin, BaseSearch):
    """An `SVC` whose C and gamma, and kernel if several are listed, come from cross-validation.

    `Cs` and `gammas` list the values to try. None takes a grid from the data's own distances, and
    widens it while the best cell is on its edge. `cv` and `scoring` are as in GridSearchCV, but by
    default the five folds are shuffled, and repeated on small data. Rows whose kernel matrix does
    not fit in `cache_size` megabytes are searched on growing subsamples.

    After `fit`: `best_estimator_`, `best_params_`, `best_score_`, `best_index_`, `cv_results_` and
    `n_splits_`, as in GridSearchCV, and `n_search_samples_`.
    """

    _model = SVC
    score = BaseSearch.score

    def __init__(
        self,
        *,
        Cs: Sequence[float] | None = None,
        gammas: Sequence[float | str] | None = None,
        kernel: str | Sequence[str] | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        cv: Any = None,
        scoring: str | Callable[..., float] | None = None,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = False,
        loss: str = "hinge",
        multi_class: str = "ovo",
        tol: float = 1e-3,
        cache_size: float = 400,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self._keep_parameters(locals())

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, Any, float]:
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("The number of classes has to be greater than one; got 1 class")
        model = self._new_model()
        model._check_classes((), np.bincount(codes, weights) * model._class_weights(classes, y))
        return codes, classes, 1.0

    def decision_function(self, X: Any) -> np.ndarray:
        """The best model's values: one a row for two classes, and otherwise one for each class."""
        return self._fitted().decision_function(X)

    @available_if(_has_probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability. Needs `probability=True` when fitting."""
        return self._fitted().predict_proba(X)

    @available_if(_has_probability)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        return self._fitted().predict_log_proba(X)


class TunedSVR(RegressorMixin, BaseSearch):
    """An `SVR` whose C, gamma and epsilon come from cross-validation. See `TunedSVC`.

    The default values of C and epsilon, and `tol`, are in standard deviations of y, so y needs no
    scaling. Values that are listed, and the results, are in y's own units.
    """

    _model = SVR
    score = BaseSearch.score

    def __init__(
        self,
        *,
        Cs: Sequence[float] | None = None,
        gammas: Sequence[float | str] | None = None,
        epsilons: Sequence[float] | None = None,
        kernel: str | Sequence[str] | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        cv: Any = None,
        scoring: str | Callable[..., float] | None = None,
        tol: float = 1e-3,
        cache_size: float = 400,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self._keep_parameters(locals())

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, Any, float]:
        return y, None, spread_of(y, weights)

    def _final_model(self, model: Any, trial: Trial) -> Any:
        # SVR itself shrinks tol for a small y.
        return model.set_params(tol=self.tol * max(1.0, trial.y_unit))
