"""A rival as a method, and as one estimator of prepared rows."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Self

import joblib
import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Tags, gen_batches
from threadpoolctl import ThreadpoolController

from widemargin.engine.folds import FOLDS, Split
from widemargin.engine.occurrence import columns_in_use
from widemargin.methods.base import Job, Method, settings_in_words
from widemargin.options import Options
from widemargin.preparation.categories import Categories
from widemargin.preparation.table import Table
from widemargin.splitters import splits_by
from widemargin.threads import thread_count
from widemargin.tuning.scorers import OF_ONE_CLASS

# Rivals are far quicker on a dense copy of sparse data that is narrow and not too long.
_MOST_DENSE_COLUMNS, _MOST_DENSE_CELLS = 500, 2**25
# On small products a library's threads only wait for each other, and for long on a busy machine.
_MOST_CELLS_FOR_ONE_THREAD = 2**20
# On so few, growing a tree takes less time than the Python round it, which threads cannot share.
_FEW_CELLS = 2**13
_MOST_TERMS = 20_000


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit. The rivals' are loaded with them."""
    return ThreadpoolController()


class RivalRows(NamedTuple):
    """Prepared rows, with classes coded from 0, each nominal's columns, and inner folds."""

    X: Any
    y: np.ndarray
    classifies: bool
    categories: list[range]
    splits: list[Split]


@dataclass(eq=False)
class Rival(Method):
    """`build` raises ValueError with the reason if the rival cannot cope with the data.

    `grid` is searched when the rivals are tuned. The standard value comes first, and so wins a tie.
    """

    name: str
    title: str
    standard: str  # its settings, in words
    build: Callable[[RivalRows], Any]
    grid: dict[str, list[Any]] = field(default_factory=dict)
    own_tuning: str = ""

    def fit(self, job: Job) -> "RivalEstimator":
        options, samples, classes = job.options, job.samples, job.target.classes
        cutoff = job.target.cutoff(options)
        scoring = None
        if options.tune_rivals:
            scoring = options.metric or job.target.usual_metric
        if scoring in OF_ONE_CLASS and cutoff and cutoff.positive == 0:
            classes = classes[::-1]  # such a scorer is about the second
        folds = splits_by(job.splitter.for_search(samples), samples)
        threads = thread_count(options.jobs)
        estimator = RivalEstimator(
            self, classes, job.preparation.table, scoring, options.seed, threads
        )
        return estimator.fit(samples.X, samples.labels, folds)

    def chosen(self, estimator: Any) -> dict[str, Any]:
        """Without the names of a pipeline's steps."""
        return {name.split("__")[-1]: value for name, value in estimator.best_params_.items()}

    def converged(self, estimator: Any) -> bool:
        return estimator.converged_

    def settings(self, options: Options, chosen: list[dict[str, Any]]) -> tuple[bool, str]:
        return settings_in_words(self.standard, chosen)

    def grid_for(self, rows: int) -> dict[str, list[Any]]:
        """The grid, without more neighbours than a fold has rows."""
        return {
            name: [k for k in values if k <= rows] if name.endswith("n_neighbors") else values
            for name, values in self.grid.items()
        }


@dataclass(eq=False, repr=False)
class RivalEstimator(BaseEstimator):
    """With a `scoring` it searches the rival's grid, on the folds that the SVM's search has."""

    rival: Rival
    classes_: Any  # in the order of their codes; None for a quantity
    table: Table | None
    scoring: Any
    seed: int
    threads: int

    @property
    def classifies(self) -> bool:
        return self.classes_ is not None

    def fit(self, X: Any, y: np.ndarray, folds: Iterable[Split]) -> Self:
        # A rival's size grows with the width, used or not.
        self.used_ = self._features_in_use(X) if sparse.issparse(X) else None
        width = X.shape[1] if self.used_ is None else len(self.used_)
        self.dense_ = width <= _MOST_DENSE_COLUMNS and X.shape[0] * width <= _MOST_DENSE_CELLS
        X = self._compact(X)
        y = pd.Index(self.classes_).get_indexer(y) if self.classifies else y
        # A fold that learns from one class favours no setting, and some rivals refuse it.
        splits = [split for split in folds if np.ptp(y[split[0]])]
        model = self.rival.build(RivalRows(X, y, self.classifies, self._nominals(), splits[:FOLDS]))
        seeded = {"random_state", "regressor__random_state"} & model.get_params().keys()
        model.set_params(**dict.fromkeys(seeded, self.seed))
        searches = bool(self.scoring and self.rival.grid and splits)
        if searches:
            grid = self.rival.grid_for(min(len(learnt) for learnt, _ in splits))
            model = GridSearchCV(model, grid, scoring=self.scoring, cv=splits, n_jobs=self.threads)
        elif {"n_estimators", "n_jobs"} <= model.get_params().keys() and X.size > _FEW_CELLS:
            model.set_params(n_jobs=self.threads)
        self.is_small_ = X.size <= _MOST_CELLS_FOR_ONE_THREAD
        with self._contained("loky" if searches else "threading") as caught:
            if not searches:  # a search's workers would print theirs
                warnings.simplefilter("always", ConvergenceWarning)
            self.model_ = model.fit(X, y)
        self.converged_ = not any(w.category is ConvergenceWarning for w in caught)
        self.best_params_ = getattr(model, "best_params_", {})
        return self

    def predict(self, X: Any) -> np.ndarray:
        values = self._in_batches(self.model_.predict, X)
        return self.classes_[values] if self.classifies else values

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._in_batches(self.model_.predict_proba, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.classifies else "regressor"
        return tags

    def _features_in_use(self, X: Any) -> np.ndarray | None:
        """A table's other columns stay whole, beside the commonest of its n-grams and the like."""
        if self.table is None:
            return columns_in_use(X)
        encoders = self.table.encoders
        is_term = np.repeat([e.is_structured for e in encoders], [e.width for e in encoders])
        if not is_term.any():
            return None
        rows_with = np.bincount(X.indices, minlength=X.shape[1]) * is_term
        commonest = np.argsort(-rows_with, kind="stable")[:_MOST_TERMS]
        return np.union1d(np.flatnonzero(~is_term), commonest[rows_with[commonest] > 0])

    def _compact(self, X: Any) -> Any:
        X = X if self.used_ is None else X[:, self.used_]
        return X.toarray() if self.dense_ and sparse.issparse(X) else X

    def _nominals(self) -> list[range]:
        nominals = []
        for encoder, start, stop in self.table.spans if self.table else ():
            if isinstance(encoder, Categories):
                first = start if self.used_ is None else int(np.searchsorted(self.used_, start))
                nominals.append(range(first, first + stop - start))
        return nominals

    def _in_batches(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        batches = gen_batches(X.shape[0], _MOST_DENSE_CELLS // _MOST_DENSE_COLUMNS)
        with self._contained("threading"):
            return np.concatenate([method(self._compact(X[batch])) for batch in batches])

    @contextmanager
    def _contained(self, backend: str) -> Iterator[list[warnings.WarningMessage]]:
        with (
            warnings.catch_warnings(record=True, action="ignore") as caught,
            _thread_pools().limit(limits=1 if self.is_small_ else None),
            # The parameters are our own, and a forest would check them again for each tree.
            sklearn.config_context(working_memory=128, skip_parameter_validation=True),
            joblib.parallel_config(backend),
        ):
            yield caught
