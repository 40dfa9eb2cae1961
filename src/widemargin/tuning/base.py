"""What the two searches share: from samples to an objective, to its best cell, to that model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from widemargin import progress
from widemargin.device.arrays import to_host
from widemargin.display import Reported
from widemargin.engine.folds import Folds, Split, default_folds
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import is_symmetric
from widemargin.engine.pickling import Versioned
from widemargin.engine.rows import RemoteRows
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.svm import validation
from widemargin.svm.parameters import check_parameters
from widemargin.threads import thread_count
from widemargin.tuning.clock import Clock
from widemargin.tuning.grid import Grid, grid_for
from widemargin.tuning.objective import Objective, answerable
from widemargin.tuning.parameters import RULES, is_list
from widemargin.tuning.results import tabulate, warn_of_gaps
from widemargin.tuning.scorers import general_scorer, metric_of
from widemargin.tuning.search import search

# Iterations for each row before a problem is given up: in the default grid, and in the caller's.
PATIENCE, PATIENCE_WHEN_ASKED = 30, 1000
SEARCH_SHARE = 0.85  # of the progress; the final fit has the rest


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSearch(Reported, Versioned, BaseEstimator):
    Cs: Sequence[float] | np.ndarray | None = None
    gammas: Sequence[float | str] | np.ndarray | None = None
    kernel: str | Sequence[str] | Callable[[Any, Any], Any] = "rbf"
    degree: int = 3
    coef0: float = 0.0
    cv: Any = None
    scoring: str | Callable[..., float] | None = None
    tol: float = 1e-3
    cache_size: float = 400
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    time_limit: float | None = None

    best_estimator_: Any = field(init=False)
    best_params_: dict[str, Any] = field(init=False)
    best_score_: float = field(init=False)
    best_index_: int = field(init=False)
    cv_results_: dict[str, Any] = field(init=False)
    n_splits_: int = field(init=False)
    n_search_samples_: int = field(init=False)
    n_features_in_: int = field(init=False)
    feature_names_in_: np.ndarray = field(init=False)

    _model: ClassVar[Any]  # the class of the estimator that is tuned
    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, and fit the best cell's model on all the rows. A failure changes nothing.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            With `kernel="precomputed"`, the square kernel matrix.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Weights count in the fits and in the scores.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay in one fold, in the search and in calibration.
        """
        check_parameters(self, RULES)
        clock = Clock(self.time_limit)
        model, groups = self._new_model(), to_host(groups)
        data = validation.check_training_rows(model, X, model.kernel, thread_count(self.n_jobs))
        samples = validation.check_samples(model, data, y, sample_weight, groups)
        objective = self._objective(samples, groups, weighted=sample_weight is not None)
        clock.rows = int(np.count_nonzero(samples.weights))
        with progress.shown_in_a_notebook():
            with progress.part(0, SEARCH_SHARE):
                stages = search(
                    objective, self._grids, check_random_state(self.random_state), clock
                )
            table, best = tabulate(stages, name_kernels=is_list(self.kernel))
            warn_of_gaps(stages[-1], table, best, asked=self.Cs is not None)

            # SVR itself shrinks tol for a small y.
            model = self._new_model().set_params(tol=self.tol * max(1.0, objective.y_unit))
            grouping = {} if samples.classes is None else {"groups": groups}
            with progress.part(SEARCH_SHARE, 1):
                model.set_params(**table["params"][best])
                model.fit(X, samples.labels, sample_weight, **grouping)

        self.best_estimator_, self.best_params_ = model, dict(table["params"][best])
        self.best_index_, self.best_score_ = best, float(table["mean_test_score"][best])
        self.cv_results_, self.n_splits_ = table, len(objective.splits)
        sampled = table["n_samples"][best] < np.count_nonzero(samples.weights)
        self.n_search_samples_ = int(table["n_samples"][best]) if sampled else len(samples.weights)
        for name in "classes_", "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))
        return self

    def _new_model(self) -> Any:
        model = self._model()
        shared = model.get_params().keys() & self.get_params(deep=False).keys()
        model.set_params(**{name: getattr(self, name) for name in shared})
        return model.set_params(kernel=self._kernel_names()[0]) if is_list(self.kernel) else model

    def _kernel_names(self) -> list[str]:
        names = np.ravel("precomputed" if callable(self.kernel) else self.kernel)
        return list(dict.fromkeys(names.tolist()))

    def _objective(self, samples: Samples, groups: Any, weighted: bool) -> Objective:
        model, unit = self._new_model().set_params(kernel=self._kernel_names()[0]), 1.0
        if samples.classes is None:
            unit = spread_of(samples.labels, samples.weights)
        else:
            class_weight = validation.check_class_weight(model.class_weight, samples)
            balanced = isinstance(class_weight, str)
            totals = samples.totals(samples.weights)
            validation.require_two_classes(totals if balanced else totals * class_weight)
        # A fit takes a kernel's symmetric part and a prediction does not: only models can do both.
        plain = model.kernel != "precomputed" or is_symmetric(samples.X)
        metric = metric_of(self.scoring, samples.classes) if plain else None
        scorer = metric or general_scorer(self.scoring, samples.classes, weighted)
        splitter = self._splitter(samples)
        ours = isinstance(splitter, Folds) and not isinstance(self.cv, Integral)
        pooled = splitter.count if ours and metric and metric.pooled else 1
        patience = PATIENCE if self.Cs is None else PATIENCE_WHEN_ASKED
        splits = _splits(splitter, samples, groups)
        return Objective(model, samples, splits, scorer, pooled, unit, patience)

    def _splitter(self, samples: Samples) -> Any:
        stratified, seed = samples.classes is not None, validation.check_seed(self.random_state)
        if self.cv is None:
            return default_folds(samples.y, samples.groups, seed, stratified)
        if isinstance(self.cv, Integral) and samples.groups is not None:
            return Folds(int(self.cv), 1, stratified, seed)
        return check_cv(self.cv, samples.labels, classifier=stratified)

    def _grids(self, objective: Objective) -> list[Grid]:
        kernels = (Kernel(name, 0.0, self.coef0, self.degree) for name in self._kernel_names())
        axes = self.Cs, getattr(self, "epsilons", None), self.gammas
        return [grid_for(kernel, objective.samples, objective.y_unit, *axes) for kernel in kernels]

    def predict(self, X: Any) -> np.ndarray:
        """The best model's prediction for each row of X."""
        return self._fitted().predict(X)

    @property
    def coef_(self) -> Any:
        """The best model's weights, if its kernel is linear. `RFE` ranks the features by them."""
        return self._fitted().coef_

    @property
    def compression_(self) -> Any:
        """What was lost, if this search came from `compress`."""
        return self._fitted().compression_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score by `scoring`, which by default is accuracy or R².

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        """
        model, classes = self._fitted(), getattr(self, "classes_", None)
        scorer = general_scorer(self.scoring, classes, sample_weight is not None)
        return scorer(model, *map(to_host, (X, y, sample_weight)))

    def _fitted(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        precomputed = isinstance(self.kernel, str) and self.kernel == "precomputed"
        tags.input_tags.pairwise, tags.input_tags.sparse = precomputed, not precomputed
        return tags


def _splits(splitter: Any, samples: Samples, groups: Any) -> list[Split]:
    rows = np.arange(len(samples.weights))
    X = rows[:, None] if isinstance(samples.X, RemoteRows) else samples.X
    given = splitter.split(X, samples.labels, groups)
    try:
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in given]
    except IndexError as error:
        raise ValueError(f"cv gave rows that X does not have: {error}") from None
    splits = answerable(splits, samples)
    if not any(len(test) for _, test in splits):
        raise ValueError("cv gave no split with both training and test rows.")
    return splits
