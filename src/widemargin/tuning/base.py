"""What the two searches share: from checked data to a trial, to the best cell, to its model."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from widemargin import progress
from widemargin.engine.folds import Folds, Split, default_folds
from widemargin.engine.pickling import Versioned
from widemargin.svm import validation
from widemargin.svm.kernels import Kernel
from widemargin.svm.parameters import check_parameters
from widemargin.threads import thread_count
from widemargin.tuning.grid import Grid, grid_for
from widemargin.tuning.parameters import RULES, is_list
from widemargin.tuning.results import tabulate
from widemargin.tuning.scorers import general_scorer, scorer_for
from widemargin.tuning.search import Spread, in_this_process, search
from widemargin.tuning.trial import Trial

Refit = Callable[[Any, Any, Any, Any], Any]

# Iterations for each row before a problem is given up: in the default grid, and in the caller's.
PATIENCE, PATIENCE_WHEN_ASKED = 30, 1000
SEARCH_SHARE = 0.85  # of the progress; the final fit has the rest


def _fit_here(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Any:
    return estimator.fit(X, y, sample_weight)


class BaseSearch(Versioned, BaseEstimator):
    _model: Any  # the class of the estimator that is tuned

    def _keep_parameters(self, given: dict[str, Any]) -> None:
        self.__dict__.update((name, value) for name, value in given.items() if name != "self")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, and fit the best cell's model on all the rows.

        Weights count in the fits and in the scores. Rows of one group stay in one fold.
        """
        return self._fit(X, y, sample_weight, groups)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        spread: Spread = in_this_process,
        refit: Refit = _fit_here,
    ) -> Self:
        """`spread` and `refit` decide where the work is done. A failure changes nothing here."""
        check_parameters(self, RULES)
        model = self._new_model()
        data = self._checked_rows(model, X)
        y = model._check_targets(y, data.shape[0])
        trial = self._trial(data, y, sample_weight, groups)
        with progress.part(0, SEARCH_SHARE):
            table, best = self._search(trial, spread)
        chosen = table["params"][best]
        model = self._final_model(self._new_model().set_params(**chosen), trial)
        with progress.part(SEARCH_SHARE, 1):
            model = refit(model, X, y, sample_weight)

        self.best_estimator_, self.best_params_, self.best_index_ = model, dict(chosen), best
        self.best_score_ = float(table["mean_test_score"][best])
        self.cv_results_, self.n_splits_ = table, len(trial.splits)
        sampled = table["n_samples"][best] < np.count_nonzero(trial.weights)
        self.n_search_samples_ = int(table["n_samples"][best]) if sampled else len(y)
        for name in "classes_", "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        return self

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, Any, float]:
        """A trial's `y`, `classes` and `y_unit`."""
        raise NotImplementedError

    def _final_model(self, model: Any, trial: Trial) -> Any:
        return model

    def _new_model(self) -> Any:
        model = self._model()
        shared = model.get_params().keys() & self.get_params(deep=False).keys()
        model.set_params(**{name: getattr(self, name) for name in shared})
        return model.set_params(kernel=str(self.kernel[0])) if is_list(self.kernel) else model

    def _checked_rows(self, model: Any, X: Any) -> Any:
        if callable(self.kernel):
            return validation.call_kernel(self.kernel, X, X)
        if model.kernel == "precomputed" and sp.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported.")
        X = validation.check_rows(model, X, reset=True, threads=thread_count(self.n_jobs))
        if model.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(
                "Precomputed matrix must be a square matrix. "
                f"Input is a {X.shape[0]}x{X.shape[1]} matrix."
            )
        return X

    def _trial(self, X: Any, y: np.ndarray, sample_weight: Any, groups: Any) -> Trial:
        weights = validation.check_weights(sample_weight, len(y))
        targets, classes, unit = self._targets(y, weights)
        model = self._new_model()
        if callable(self.kernel):
            model.set_params(kernel="precomputed")
        splits = self._splits(X, y, groups)
        scorer = scorer_for(self.scoring, classes, sample_weight is not None)
        patience = PATIENCE if self.Cs is None else PATIENCE_WHEN_ASKED
        return Trial(model, X, targets, classes, unit, weights, splits, scorer, patience)

    def _splits(self, X: Any, y: np.ndarray, groups: Any) -> list[Split]:
        check_consistent_length(y, groups)
        classes = is_classifier(self)
        splitter: Any = self.cv
        seed: Any = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        if splitter is None:
            splitter = default_folds(y, groups, seed, classes)
        elif isinstance(splitter, Integral) and groups is not None:
            splitter = Folds(self.cv, 1, classes, seed)
        rows = np.arange(len(y))
        given = check_cv(splitter, y, classifier=classes).split(X, y, groups)
        try:
            splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in given]
        except IndexError as error:
            raise ValueError(f"cv gave rows that X does not have: {error}") from None
        if not any(len(train) and len(test) for train, test in splits):
            raise ValueError("cv gave no split with both training and test rows.")
        return splits

    def _grids(self, trial: Trial) -> list[Grid]:
        names = map(str, self.kernel) if is_list(self.kernel) else [trial.estimator.kernel]
        kernels = (Kernel(name, 0.0, self.coef0, self.degree) for name in dict.fromkeys(names))
        axes = self.Cs, getattr(self, "epsilons", None), self.gammas
        unit = trial.y_unit if trial.classes is None else None
        return [grid_for(kernel, trial.X, trial.weights, unit, *axes) for kernel in kernels]

    def _search(self, trial: Trial, spread: Spread) -> tuple[dict[str, Any], int]:
        names = ["C", "gamma"] + ["epsilon"] * (trial.classes is None)
        names += ["kernel"] * is_list(self.kernel)
        rng = check_random_state(self.random_state)
        table, best = tabulate(search(trial, self._grids(trial), spread, rng), names)
        given_up = np.isnan(table["mean_n_support"])
        if given_up.any() and (self.Cs is not None or given_up[best]):
            warnings.warn(
                f"{given_up.sum()} of the {len(given_up)} cells, such as "
                f"{table['params'][given_up.argmax()]}, have no solution or are too badly "
                "conditioned to finish, and score NaN. Scale the data, or lower C.",
                ConvergenceWarning,
                stacklevel=4,
            )
        elif np.isnan(table["mean_test_score"][best]):
            warnings.warn(
                "The score is undefined on every split, so the parameters are not tuned. There "
                "are too few rows, or too few of one class, for this scoring.",
                stacklevel=4,
            )
        return table, best

    def predict(self, X: Any) -> np.ndarray:
        """The best model's prediction for each row."""
        return self._fitted().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score by `scoring`, which by default is accuracy or R²."""
        model = self._fitted()
        if self.scoring is None:
            return float(model.score(X, y, sample_weight))
        classes = getattr(self, "classes_", None)
        scorer = general_scorer(self.scoring, classes, sample_weight is not None)
        return scorer(model, X, y, sample_weight)

    def _fitted(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        precomputed = isinstance(self.kernel, str) and self.kernel == "precomputed"
        tags.input_tags.pairwise, tags.input_tags.sparse = precomputed, not precomputed
        return tags
