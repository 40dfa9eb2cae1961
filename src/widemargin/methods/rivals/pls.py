"""Partial least squares, with as many components as predict held-out rows best."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from widemargin.engine import metrics
from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import Split

MOST_COMPONENTS = 30
_SPENT = 1e-24  # a component with this share of the first one's squares is only rounding


@dataclass(eq=False, repr=False)
class PLS(BaseEstimator):
    """A regression on the components; or for `classes`, coded from 0, a discriminant analysis.

    Their number has the least squared error on `splits`: of the target, or of the probabilities.
    """

    classes: int | None
    splits: Sequence[Split]
    best_params_: dict[str, int] = field(init=False)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        if sparse.issparse(X):
            raise ValueError("it centres the columns, and these are too many to make dense")
        fewest = min((len(train) for train, _ in self.splits), default=0)
        most = min(MOST_COMPONENTS, np.linalg.matrix_rank(X - X.mean(axis=0)))
        most = min(most, fewest - 1 - (self.classes or 0))
        if most < 1:
            raise ValueError("there are too few rows to choose its components")

        def by_count(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            pls = self._components(X[train], y[train], most)
            known, new = pls.transform(X[train]), pls.transform(X[test])
            if self.classes is None:  # the components are orthogonal, so each adds its own part
                mean, squares = y[train].mean(), (known * known).sum(axis=0)
                squares[squares <= _SPENT * squares[0]] = np.inf
                slopes = (y[train] - mean) @ known / squares
                return mean + np.cumsum(new * slopes, axis=1)
            heads = ((self._head(known[:, :k], y[train]), new[:, :k]) for k in range(1, most + 1))
            return np.stack([self._values(*pair) for pair in heads], axis=1)

        held_out = cross_validate(by_count, self.splits)
        errors = [self._error(y[held_out.rows], held_out.values[:, k]) for k in range(most)]
        self.best_params_ = {"n_components": int(np.nanargmin(errors)) + 1}
        self.pls_ = self._components(X, y, self.best_params_["n_components"])
        self.head_ = self._head(self.pls_.transform(X), y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.head_.predict(self.pls_.transform(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._values(self.head_, self.pls_.transform(X))

    def _components(self, X: Any, y: np.ndarray, count: int) -> PLSRegression:
        targets = y if self.classes is None else np.eye(self.classes)[y]
        return PLSRegression(count, scale=False).fit(X, targets)

    def _head(self, scores: np.ndarray, y: np.ndarray) -> Any:
        return (LinearDiscriminantAnalysis() if self.classes else LinearRegression()).fit(scores, y)

    def _values(self, head: Any, scores: np.ndarray) -> np.ndarray:
        assert self.classes
        probabilities = np.zeros((len(scores), self.classes))
        probabilities[:, head.classes_] = head.predict_proba(scores)
        return probabilities

    def _error(self, truth: np.ndarray, values: np.ndarray) -> float:
        if self.classes is None:
            return -metrics.score("neg_mean_squared_error", truth, values)
        return metrics.brier_score(truth, values)
