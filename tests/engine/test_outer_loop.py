"""The rounds, on rows that only pretend to be elsewhere, and whose products err all they may."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import svm as reference
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning

import widemargin
from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify
from widemargin.engine import outer_loop
from widemargin.engine.expansion import Expansion
from widemargin.engine.rows import RemoteRows

X, CLASSES = make_classification(400, 6, n_informative=4, n_classes=3, random_state=0)
BINARY = CLASSES == 0
TARGET = np.sin(X[:, 0]) + X[:, 1] / 2
WEIGHTS = np.random.default_rng(0).integers(0, 3, len(X)).astype(float)


@dataclass(eq=False)
class Careless(RemoteRows):
    array: np.ndarray
    max_rows: int
    asked: list = field(default_factory=list)  # each product's accuracy, and its kernel values

    @property
    def shape(self):
        return self.array.shape

    def __getitem__(self, rows):
        return self.array[rows]

    def subset(self, rows):
        return replace(self, array=self.array[rows])

    def moved(self, origin):
        return replace(self, array=self.array - origin.toarray())

    def variance(self):
        return self.array.var()

    def product(self, vectors, weights, kernel):
        expansion = Expansion(vectors.array, sp.csr_array(weights[None]), kernel, 0, 1)
        return expansion(self.array, 1)[:, 0]

    def estimate(self, vectors, weights, kernel, accuracy):
        """A row errs the same way every time, so that its errors add up."""
        self.asked.append((accuracy, len(weights) * len(self.array)))
        accuracy = min(accuracy, 0.1)
        errors = accuracy * np.sign(np.sin(1000 * self.array[:, 0]))
        return self.product(vectors, weights, kernel) + errors, accuracy

    def solve(self, kernel, settings, problems, classes):
        solve_one = partial(outer_loop.descend, self, kernel)
        return outer_loop.side_by_side(solve_one, settings, problems)


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize(
    ("name", "parameters", "y"),
    [
        ("SVC", {"C": 3, "class_weight": {True: 2}}, BINARY),
        ("SVC", {"kernel": "linear", "C": 0.1}, CLASSES),
        ("NuSVC", {"nu": 0.4}, BINARY),
        ("SVR", {"kernel": "poly", "degree": 2}, TARGET),
        ("NuSVR", {"nu": 0.2}, TARGET),
        ("OneClassSVM", {"nu": 0.6}, None),
    ],
)
def test_rounds_reach_scikit_learns_model(name, parameters, y):
    model = getattr(widemargin, name)(tol=1e-5, **parameters).fit(Careless(X, 150), y)
    expected = getattr(reference, name)(tol=1e-8, **parameters).fit(X, y)
    np.testing.assert_allclose(values(model, X), values(expected, X), atol=2e-3)


@pytest.mark.parametrize(
    ("model", "y", "max_rows"),
    [
        (SVC(loss="squared_hinge", C=0.05), BINARY, 250),
        (SVC(multi_class="ovr"), CLASSES, 200),
        (SVR(epsilon=0.2), TARGET, 100),
        (NuSVC(nu=0.3), BINARY, 150),
    ],
)
def test_weighted_fits_match_the_local_ones(model, y, max_rows):
    local = clone(model).set_params(tol=1e-5).fit(X, y, WEIGHTS)
    spread = clone(local).fit(Careless(X, max_rows), y, WEIGHTS)
    np.testing.assert_allclose(values(spread, X), values(local, X), atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_rough_products_hide_no_violation(kind, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 2)).round(1 + seed)  # with replicates, at first
    y = np.sin(X[:, 0]) + rng.normal(0, 0.3, len(X))
    y = y > 0 if kind in (SVC, NuSVC) else y
    rows, weights = Careless(X, 100), rng.uniform(0.5, 2, len(X))
    model = kind(tol=1e-4).fit(rows, y, weights)
    assert sum(accuracy for accuracy, _ in rows.asked if accuracy < np.inf) > 10 * model.tol
    assert certify(model, X, y, weights).kkt_violation <= model.tol


@pytest.mark.parametrize("parameters", [{"precision": "float64"}, {"tol": 1e-6}])
def test_float64_is_kept_where_the_core_would_keep_it(parameters):
    rows = Careless(X, 100)
    SVC(**parameters).fit(rows, BINARY)
    assert {accuracy for accuracy, _ in rows.asked} == {0}


def test_a_sample_spares_a_cold_start_most_of_its_moves(monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    ranked, cold = Careless(X, 300), Careless(X, 300)
    OneClassSVM(nu=0.3, gamma=0.05).fit(ranked)
    monkeypatch.setattr(outer_loop._RemoteDescent, "_ranked_start", lambda self, given: None)
    OneClassSVM(nu=0.3, gamma=0.05).fit(cold)
    assert sum(work for _, work in ranked.asked) < 0.7 * sum(work for _, work in cold.asked)


@pytest.mark.parametrize("rare", [1, 3, 12])
def test_a_class_that_the_sample_misses_is_still_learnt(rare):
    y = np.arange(len(X)) < rare
    model = NuSVC(nu=1.9 * rare / len(X), gamma=1).fit(Careless(X, 40), y)
    assert certify(model, X, y).kkt_violation <= model.tol


def test_max_iter_counts_over_all_rounds():
    with pytest.warns(ConvergenceWarning, match="max_iter=60"):
        model = SVC(max_iter=60).fit(Careless(X, 32), BINARY)
    assert model.n_iter_.tolist() == [60]


def test_a_hard_margin_on_overlapping_classes_is_refused():
    with pytest.raises(ValueError, match="not separable"):
        SVC(C=np.inf, kernel="linear").fit(Careless(X, 100), BINARY)
