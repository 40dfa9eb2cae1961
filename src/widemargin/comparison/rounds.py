"""One split: learn the preparation, then fit and time each classifier on the same rows."""

import time
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from widemargin.comparison.cases import classes_of
from widemargin.comparison.rivals import RIVALS, Rival, Training
from widemargin.engine.folds import default_folds
from widemargin.io import Dataset
from widemargin.preparation import Preparation
from widemargin.preparation.categories import Categories
from widemargin.preparation.notes import Tally
from widemargin.series import SeriesSVC
from widemargin.threads import thread_count
from widemargin.tuning import TunedSVC

# Rivals are far quicker on a dense copy of sparse data that is narrow and not too long.
_MOST_DENSE_COLUMNS, _MOST_DENSE_CELLS = 500, 2**25
# On small products BLAS's threads only wait for each other, and for long on a busy machine.
_MOST_CELLS_FOR_ONE_THREAD = 2**20


@dataclass(frozen=True)
class Rules:
    """What is the same in every round."""

    preparation: Preparation
    kernel: str
    tune_rivals: bool
    n_jobs: int | None
    seed: int


@dataclass(frozen=True, eq=False)
class Attempt:
    """What one classifier did in one round."""

    predictions: np.ndarray
    fit_seconds: float
    predict_seconds: float
    params: dict[str, Any]
    converged: bool = True


class Round:
    """The test rows' labels never come here, so nothing can be chosen by them."""

    def __init__(self, train: Dataset, test_X: Any, rules: Rules) -> None:
        self.train, self._test_X, self._rules = train, test_X, rules
        self.preparation = clone(rules.preparation).fit(train.X)
        tally = Tally()
        self.X, self.y = self.preparation.transform(train.X, tally), classes_of(train)
        self._prepared_test = self.preparation.transform(test_X, tally)
        self.notes = self.preparation.notes_ + tally.notes()
        self.svm = TunedSVC(kernel=rules.kernel, n_jobs=rules.n_jobs, random_state=rules.seed)

    def run(self, name: str) -> Attempt:
        if name in RIVALS:
            return self._run_rival(RIVALS[name])
        if name == "svm":
            fit = {"groups": self.train.groups}
            return _timed(self.svm, self.X, self.y, self._prepared_test, **fit)
        series = clone(self._rules.preparation).set_params(series=True).fit(self.train.X)
        model = SeriesSVC(random_state=self._rules.seed, n_jobs=self._rules.n_jobs)
        X, test_X = series.transform(self.train.X), series.transform(self._test_X)
        return _timed(model, X, self.y, test_X)

    def _run_rival(self, rival: Rival) -> Attempt:
        classes, codes = np.unique(self.y, return_inverse=True)
        X, test_X = self._for_rivals
        model = rival.build(Training(X, codes, self._categories()))
        threads = thread_count(self._rules.n_jobs)
        if "random_state" in model.get_params():
            model.set_params(random_state=self._rules.seed)
        if self._rules.tune_rivals:
            model = self._search(model, rival, threads)
        elif hasattr(model, "n_estimators"):
            model.set_params(n_jobs=threads)
        with (
            warnings.catch_warnings(record=True) as caught,
            threadpool_limits(1 if X.size <= _MOST_CELLS_FOR_ONE_THREAD else None, "blas"),
            sklearn.config_context(working_memory=128),
            joblib.parallel_config("loky" if self._rules.tune_rivals else "threading"),
        ):
            warnings.simplefilter("ignore")  # a search's workers would print theirs
            if not self._rules.tune_rivals:
                warnings.simplefilter("always", ConvergenceWarning)
            attempt = _timed(model, X, codes, test_X)
        converged = not any(w.category is ConvergenceWarning for w in caught)
        return replace(attempt, predictions=classes[attempt.predictions], converged=converged)

    def _search(self, model: Any, rival: Rival, threads: int) -> Any:
        y, groups = self.y, self.train.groups
        splits = default_folds(y, groups, self._rules.seed).split(self.X, y, groups)
        # A fold that learns from one class favours no setting, and some rivals refuse it.
        folds = [(train, test) for train, test in splits if len(np.unique(y[train])) > 1]
        if not folds:
            return model
        grid = rival.grid_for(min(len(rows) for rows, _ in folds))
        return GridSearchCV(model, grid, cv=folds, n_jobs=threads)

    @cached_property
    def _for_rivals(self) -> tuple[Any, Any]:
        X, test_X = self.X, self._prepared_test
        if not sparse.issparse(X):
            return X, test_X
        if self.preparation.table is None:  # a rival's size grows with the width, used or not
            used = np.unique(X.indices)
            X, test_X = X[:, used], test_X[:, used]
        rows, columns = X.shape[0] + test_X.shape[0], X.shape[1]
        if columns <= _MOST_DENSE_COLUMNS and rows * columns <= _MOST_DENSE_CELLS:
            return X.toarray(), test_X.toarray()
        return X, test_X

    def _categories(self) -> list[range]:
        table, start, found = self.preparation.table, 0, []
        for encoder in table.encoders if table else ():
            stop = start + len(encoder.feature_names)
            if isinstance(encoder, Categories):
                found.append(range(start, stop))
            start = stop
        return found


def _timed(model: Any, X: Any, y: np.ndarray, test_X: Any, **fit: Any) -> Attempt:
    start = time.perf_counter()
    model.fit(X, y, **fit)
    fitted = time.perf_counter()
    predictions = model.predict(test_X)
    seconds = fitted - start, time.perf_counter() - fitted
    params = {
        name.split("__")[-1]: value.item() if isinstance(value, np.generic) else value
        for name, value in getattr(model, "best_params_", {}).items()
    }
    return Attempt(predictions, *seconds, params)
