"""The rivals: a new one is a function and an entry in RIVALS, or in REGRESSORS."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from widemargin.comparison.bayes_network import BayesNetwork
from widemargin.comparison.pls import MOST_COMPONENTS, PLS
from widemargin.engine.folds import Split

_MOST_NETWORK_INPUTS = 50_000
_MOST_BINNED_COLUMNS, _FEWEST_BINNED_ROWS = 200, 1000


class RivalRows(NamedTuple):
    """Prepared rows, with classes coded from 0, each nominal's columns, and inner folds."""

    X: Any
    y: np.ndarray
    classifies: bool
    categories: list[range]
    splits: list[Split]


@dataclass(frozen=True)
class Rival:
    """`build` raises ValueError with the reason if the rival cannot cope with the data.

    `grid` is searched when the rivals are tuned. The standard value comes first, and so wins a tie.
    """

    title: str
    settings: str
    build: Callable[[RivalRows], Any]
    grid: dict[str, list[Any]] = field(default_factory=dict)

    def grid_for(self, rows: int) -> dict[str, list[Any]]:
        """The grid, without more neighbours than a fold has rows."""
        return {
            name: [k for k in values if k <= rows] if name.endswith("n_neighbors") else values
            for name, values in self.grid.items()
        }


class _Interruptible:
    """Passes on Ctrl-C, which scikit-learn's network turns into a warning and a shorter fit."""

    def fit(self, X: Any, y: Any) -> Self:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Training interrupted")
            try:
                return super().fit(X, y)  # type: ignore[misc]
            except UserWarning:
                raise KeyboardInterrupt from None


class _Network(_Interruptible, MLPClassifier):
    pass


class _RegressionNetwork(_Interruptible, MLPRegressor):
    pass


def _neural_network(training: RivalRows) -> Any:
    rows, inputs = training.X.shape
    if inputs > _MOST_NETWORK_INPUTS:
        raise ValueError(
            f"its dense first layer would take {inputs:,} inputs, "
            f"and the limit is {_MOST_NETWORK_INPUTS:,}"
        )
    if not training.classifies:  # squared errors are soon overfitted
        network = _RegressionNetwork(max_iter=1000, early_stopping=rows >= 100)
        return TransformedTargetRegressor(network, transformer=StandardScaler())
    if rows <= 1000:  # an epoch is only a few steps, so the usual 200 would stop it short
        return _Network(max_iter=1000)
    sizes = np.bincount(training.y)
    can_hold_out = sizes.min() > 1 and sizes.mean() >= 10
    return _Network(early_stopping=bool(can_hold_out and (rows > 10_000 or inputs > 1000)))


def _nearest_neighbour(training: RivalRows) -> Pipeline:
    scaler = MaxAbsScaler() if sparse.issparse(training.X) else MinMaxScaler()
    kind, k = (KNeighborsClassifier, 1) if training.classifies else (KNeighborsRegressor, 5)
    return Pipeline([("scale", scaler), ("knn", kind(min(k, len(training.y)), weights="distance"))])


def _boosting(training: RivalRows) -> Any:
    """Histograms pay on many rows of few columns. Otherwise a split tries only some columns."""
    X, classifies = training.X, training.classifies
    is_wide = sparse.issparse(X) or X.shape[1] > _MOST_BINNED_COLUMNS
    if is_wide or X.shape[0] < _FEWEST_BINNED_ROWS:
        exact = ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor
        return exact[not classifies](max_features="sqrt" if is_wide else None)
    binned = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
    return binned[not classifies](early_stopping=False)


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
        lambda _: ensemble.BaggingClassifier(DecisionTreeClassifier()),
        {"n_estimators": [10, 50], "estimator__min_samples_leaf": [1, 5]},
    ),
    "random_forest": Rival(
        "Random forest",
        "100 trees, the square root of the features tried at a split",
        lambda _: ensemble.RandomForestClassifier(),
        {"max_features": ["sqrt", 0.3], "min_samples_leaf": [1, 5]},
    ),
    "boosting": Rival(
        "Gradient boosting",
        "100 rounds of trees, at a rate of 0.1",
        _boosting,
        {"learning_rate": [0.1, 0.03, 0.3]},
    ),
    "pls": Rival(
        "PLS with LDA",
        f"up to {MOST_COMPONENTS} components",
        lambda training: PLS(int(training.y.max()) + 1, training.splits),
    ),
}
REGRESSORS = {
    "ridge": Rival(
        "Ridge regression",
        "alpha = 1",
        lambda _: Ridge(),
        {"alpha": [1, 10, 0.1, 100, 0.01, 1000, 0.001]},
    ),
    "neural_net": replace(RIVALS["neural_net"], grid={"regressor__alpha": [0.0001, 0.1, 1, 10]}),
    "knn": replace(
        RIVALS["knn"],
        settings="k = 5, features scaled to their range",
        grid={"knn__n_neighbors": [5, 1, 3, 9, 15, 25]},
    ),
    "bagging": replace(
        RIVALS["bagging"], build=lambda _: ensemble.BaggingRegressor(DecisionTreeRegressor())
    ),
    "random_forest": replace(
        RIVALS["random_forest"],
        settings="100 trees, a third of the features tried at a split",
        build=lambda _: ensemble.RandomForestRegressor(max_features=1 / 3),
        grid={"max_features": [1 / 3, 1.0], "min_samples_leaf": [1, 5]},
    ),
    "boosting": RIVALS["boosting"],
    "pls": replace(RIVALS["pls"], title="PLS", build=lambda training: PLS(None, training.splits)),
}
