"""The one rival that scikit-learn lacks."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from widemargin.methods.rivals.discretisation import cut_points


class BayesNetwork(ClassifierMixin, BaseEstimator):
    """A Bayes network of discrete nodes, in which the class is every node's only parent.

    A numeric column becomes a node by MDL discretisation, and drops out if it gets no cut.

    Parameters
    ----------
    alpha : the count added to every cell of every probability table
    categories : for each nominal variable, its one-hot columns, which make one node together
    """

    def __init__(self, alpha: float = 0.5, categories: Sequence[Sequence[int]] = ()) -> None:
        self.alpha = alpha
        self.categories = categories

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csc", dtype=float)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        X = _by_column(X)
        nominal = {column for columns in self.categories for column in columns}
        self.cuts_ = {j: cuts for j, cuts in cut_points(X, y).items() if j not in nominal}

        totals = np.bincount(y)
        self.log_prior_ = self._log_probabilities(totals[:, None])[:, 0]
        self.log_tables_ = []
        for rows, states, resting, n_states in self._nodes(X):
            counts = np.zeros((n_states, len(totals)))
            np.add.at(counts, (states, y[rows]), 1)
            if resting is not None:
                counts[resting] += totals - counts.sum(axis=0)
            self.log_tables_.append(self._log_probabilities(counts))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = _by_column(validate_data(self, X, accept_sparse="csc", dtype=float, reset=False))
        at_rest, evidence = self.log_prior_, np.zeros((X.shape[0], len(self.classes_)))
        for (rows, states, resting, _), table in zip(self._nodes(X), self.log_tables_, strict=True):
            rest = 0 if resting is None else table[resting]
            at_rest = at_rest + rest
            evidence[rows] += table[states] - rest
        return softmax(at_rest + evidence, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _nodes(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray, int | None, int]]:
        """For each node: some rows, their states, the state of all other rows, and how many
        states it has. Rows with an unseen category are in no state, and give no evidence.
        """
        for column, cuts in self.cuts_.items():
            rows, values = _nonzeros(X, column)
            yield rows, np.searchsorted(cuts, values), int(np.searchsorted(cuts, 0)), len(cuts) + 1
        for columns in self.categories:
            members = [_nonzeros(X, column)[0] for column in columns]
            states = np.repeat(np.arange(len(columns)), [len(rows) for rows in members])
            yield np.concatenate(members), states, None, len(columns)

    def _log_probabilities(self, counts: np.ndarray) -> np.ndarray:
        smoothed = counts + self.alpha
        return np.log(smoothed / smoothed.sum(axis=0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _by_column(X: Any) -> np.ndarray | sparse.csc_array:
    if not sparse.issparse(X):
        return X
    X = sparse.csc_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def _nonzeros(X: np.ndarray | sparse.csc_array, column: int) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(X, np.ndarray):
        rows = np.flatnonzero(X[:, column])
        return rows, X[rows, column]
    stored = slice(X.indptr[column], X.indptr[column + 1])
    return X.indices[stored], X.data[stored]
