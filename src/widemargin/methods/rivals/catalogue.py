"""The rivals. A new one is an entry in RIVALS, for each kind of label that it can learn."""

import warnings
from dataclasses import replace
from typing import Any, Self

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

from widemargin.methods.rivals.bayes_network import BayesNetwork
from widemargin.methods.rivals.estimator import Rival, RivalRows
from widemargin.methods.rivals.pls import MOST_COMPONENTS, PLS
from widemargin.targets import Target

_MOST_NETWORK_INPUTS = 50_000
_MOST_BINNED_COLUMNS, _FEWEST_BINNED_ROWS = 200, 1000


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
        exact = (
            ensemble.GradientBoostingClassifier
            if classifies
            else ensemble.GradientBoostingRegressor
        )
        return exact(max_features="sqrt" if is_wide else None)
    if classifies:
        return ensemble.HistGradientBoostingClassifier(early_stopping=False)
    return ensemble.HistGradientBoostingRegressor(early_stopping=False)


_LOGISTIC = Rival(
    "logistic",
    "Logistic regression",
    "multinomial, L2 penalty, C = 1",
    lambda _: LogisticRegression(max_iter=1000),
    {"C": [1, 0.1, 10, 0.01, 100, 0.001, 1000]},
)
_RIDGE = Rival(
    "ridge",
    "Ridge regression",
    "alpha = 1",
    lambda _: Ridge(),
    {"alpha": [1, 10, 0.1, 100, 0.01, 1000, 0.001]},
)
_NETWORK = Rival(
    "neural_net",
    "Neural network",
    "one hidden layer of 100 ReLU units, Adam",
    _neural_network,
    {"alpha": [0.0001, 0.1, 1, 10]},
)
_BAYES_NETWORK = Rival(
    "bayes_net",
    "Bayes network",
    "MDL discretisation, the class as only parent, smoothing 0.5",
    lambda training: BayesNetwork(categories=training.categories),
    {"alpha": [0.5, 0.05, 2]},
)
_NEIGHBOURS = Rival(
    "knn",
    "KNN",
    "k = 1, features scaled to their range",
    _nearest_neighbour,
    {"knn__n_neighbors": [1, 3, 5, 9, 15, 25]},
)
_BAGGING = Rival(
    "bagging",
    "Bagging",
    "10 decision trees",
    lambda _: ensemble.BaggingClassifier(DecisionTreeClassifier()),
    {"n_estimators": [10, 50], "estimator__min_samples_leaf": [1, 5]},
)
_FOREST = Rival(
    "random_forest",
    "Random forest",
    "100 trees, the square root of the features tried at a split",
    lambda _: ensemble.RandomForestClassifier(),
    {"max_features": ["sqrt", 0.3], "min_samples_leaf": [1, 5]},
)
_BOOSTING = Rival(
    "boosting",
    "Gradient boosting",
    "100 rounds of trees, at a rate of 0.1",
    _boosting,
    {"learning_rate": [0.1, 0.03, 0.3]},
)
_PLS = Rival(
    "pls",
    "PLS with LDA",
    f"up to {MOST_COMPONENTS} components",
    lambda training: PLS(int(training.y.max()) + 1, training.splits),
    own_tuning="PLS chose its own number of components.",
)

# By the type of estimator, in the order of the table.
RIVALS = {
    "classifier": [
        _LOGISTIC,
        _NETWORK,
        _BAYES_NETWORK,
        _NEIGHBOURS,
        _BAGGING,
        _FOREST,
        _BOOSTING,
        _PLS,
    ],
    "regressor": [
        _RIDGE,
        replace(_NETWORK, grid={"regressor__alpha": [0.0001, 0.1, 1, 10]}),
        replace(
            _NEIGHBOURS,
            standard="k = 5, features scaled to their range",
            grid={"knn__n_neighbors": [5, 1, 3, 9, 15, 25]},
        ),
        replace(_BAGGING, build=lambda _: ensemble.BaggingRegressor(DecisionTreeRegressor())),
        replace(
            _FOREST,
            standard="100 trees, a third of the features tried at a split",
            build=lambda _: ensemble.RandomForestRegressor(max_features=1 / 3),
            grid={"max_features": [1 / 3, 1.0], "min_samples_leaf": [1, 5]},
        ),
        _BOOSTING,
        replace(_PLS, title="PLS", build=lambda training: PLS(None, training.splits)),
    ],
}


def rivals_of(target: Target) -> list[Rival]:
    return RIVALS.get(target.estimator_type, [])
