"""The six rivals: a new one is a function and an entry in RIVALS."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from widemargin.comparison.bayes_network import BayesNetwork
from widemargin.preparation.categories import Categories
from widemargin.preparation.table import Table

_MOST_NETWORK_INPUTS = 50_000
# Rivals are far quicker on a dense copy of sparse data that is narrow and not too long.
_MOST_DENSE_COLUMNS, _MOST_DENSE_CELLS = 500, 2**25


@dataclass(frozen=True, eq=False)
class RivalRows:
    """A split's prepared rows, with `y` as positions in `classes`, and each nominal's columns."""

    X: Any
    y: np.ndarray
    test_X: Any
    classes: np.ndarray
    categories: list[range]

    @classmethod
    def of(cls, X: Any, y: np.ndarray, test_X: Any, table: Table | None) -> Self:
        if sparse.issparse(X):
            if table is None:  # a rival's size grows with the width, used or not
                used = np.unique(X.indices)
                X, test_X = X[:, used], test_X[:, used]
            cells = (X.shape[0] + test_X.shape[0]) * X.shape[1]
            if X.shape[1] <= _MOST_DENSE_COLUMNS and cells <= _MOST_DENSE_CELLS:
                X, test_X = X.toarray(), test_X.toarray()
        stop, categories = 0, []
        for encoder in table.encoders if table else ():
            start, stop = stop, stop + len(encoder.feature_names)
            if isinstance(encoder, Categories):
                categories.append(range(start, stop))
        classes, codes = np.unique(y, return_inverse=True)
        return cls(X, codes, test_X, classes, categories)


@dataclass(frozen=True)
class Rival:
    """`build` raises ValueError with the reason if the rival cannot cope with the data.

    `grid` is searched when the rivals are tuned. The standard value comes first, and so wins a tie.
    """

    title: str
    settings: str
    build: Callable[[RivalRows], Any]
    grid: dict[str, list[Any]]

    def grid_for(self, rows: int) -> dict[str, list[Any]]:
        """The grid, without more neighbours than a fold has rows."""
        return {
            name: [k for k in values if k <= rows] if name.endswith("n_neighbors") else values
            for name, values in self.grid.items()
        }


class _Network(MLPClassifier):
    """Passes on Ctrl-C, which scikit-learn's network turns into a warning and a shorter fit."""

    def fit(self, X: Any, y: Any) -> Self:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Training interrupted")
            try:
                return super().fit(X, y)
            except UserWarning:
                raise KeyboardInterrupt from None


def _neural_network(training: RivalRows) -> MLPClassifier:
    rows, inputs = training.X.shape
    if inputs > _MOST_NETWORK_INPUTS:
        raise ValueError(
            f"its dense first layer would take {inputs:,} inputs, "
            f"and the limit is {_MOST_NETWORK_INPUTS:,}"
        )
    if rows <= 1000:  # an epoch is only a few steps, so the usual 200 would stop it short
        return _Network(max_iter=1000)
    sizes = np.bincount(training.y)
    can_hold_out = sizes.min() > 1 and sizes.mean() >= 10
    return _Network(early_stopping=bool(can_hold_out and (rows > 10_000 or inputs > 1000)))


def _nearest_neighbour(training: RivalRows) -> Pipeline:
    scaler = MaxAbsScaler() if sparse.issparse(training.X) else MinMaxScaler()
    return Pipeline([("scale", scaler), ("knn", KNeighborsClassifier(1, weights="distance"))])


RIVALS = {
    "logistic": Rival(
        "Logistic regression",
        "multinomial, L2 penalty, C = 1",
        lambda _: LogisticRegression(max_iter=1000),
        {"C": [1, 0.1, 10, 0.01, 100, 0.001, 1000]},
    ),
    "neural_net": Rival(
        "Neural network",
        "one hidden layer of 100 ReLU units, Adam",
        _neural_network,
        {"alpha": [0.0001, 0.1, 1, 10]},
    ),
    "bayes_net": Rival(
        "Bayes network",
        "MDL discretisation, the class as only parent, smoothing 0.5",
        lambda training: BayesNetwork(categories=training.categories),
        {"alpha": [0.5, 0.05, 2]},
    ),
    "knn": Rival(
        "KNN",
        "k = 1, features scaled to their range",
        _nearest_neighbour,
        {"knn__n_neighbors": [1, 3, 5, 9, 15, 25]},
    ),
    "bagging": Rival(
        "Bagging",
        "10 decision trees",
        lambda _: BaggingClassifier(DecisionTreeClassifier()),
        {"n_estimators": [10, 50], "estimator__min_samples_leaf": [1, 5]},
    ),
    "random_forest": Rival(
        "Random forest",
        "100 trees, the square root of the features tried at a split",
        lambda _: RandomForestClassifier(),
        {"max_features": ["sqrt", 0.3], "min_samples_leaf": [1, 5]},
    ),
}
