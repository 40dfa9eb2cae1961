"""The quicker ways to fit and predict give what the plain formulas give."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import pairwise_kernels

from widemargin import SVC, SVR, certify


def by_formula(model, X):
    kernel = pairwise_kernels(
        X, model.support_vectors_, model.kernel, filter_params=True,
        gamma=model.gamma_, degree=model.degree, coef0=model.coef0,
    )  # fmt: skip
    return kernel @ sp.csr_array(model.dual_coef_).toarray()[0] + model.intercept_[0]


def by_full_vote(model, X):
    values = model.set_params(decision_function_shape="ovo").decision_function(X)
    first, second = np.triu_indices(len(model.classes_), 1)
    winners = np.where(values > 0, first, second)
    return model.classes_[[np.bincount(row).argmax() for row in winners]]


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("classes", "kernel"), [(12, "rbf"), (9, "poly"), (60, "laplacian")])
def test_a_few_pairs_find_the_winner_of_the_full_vote(classes, kernel, storage):
    X, y = make_blobs(2400, 20, centers=classes, cluster_std=9, random_state=classes)
    model = SVC(kernel=kernel, gamma=3e-4, coef0=1, C=3).fit(storage(X[:1200]), y[:1200])
    rows = storage(np.vstack([X[1200:], X[:50] * 1e3, X[:50] * 0]))
    machine, _, _ = model._ready_for(rows)
    expected = by_full_vote(model, rows)
    assert np.array_equal(model.predict(rows), expected)
    assert np.array_equal(model.predict(rows[[5]]), expected[[5]])
    assert np.mean(machine._tournament_for(1).winners(rows, 1) >= 0) > 0.5


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 0.3), (-1, 1)])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_indicators_are_exact_in_any_company(kernel, low, high, storage):
    random = np.random.default_rng(0)
    bits = random.random((1500, 64)) < 0.45
    X, y = np.where(bits, high, low) * 1.0, bits[:, :9].sum(axis=1) + random.normal(size=1500) > 4
    model = SVC(kernel=kernel).fit(storage(X[:1300]), y[:1300])
    assert certify(model, storage(X[:1300]), y[:1300]).kkt_violation <= 1e-3
    rows = X[1300:].copy()
    rows[::3, 4] = 0.123
    values = model.decision_function(storage(rows))
    assert values == pytest.approx(by_formula(model, rows), abs=1e-4)
    assert np.array_equal(model.decision_function(storage(rows[1::3])), values[1::3])


def test_rare_words_are_summed_apart_to_the_same_values():
    random = np.random.default_rng(1)
    used = random.random((900, 3000)) < 1 / np.arange(2, 3002) ** 0.8
    X = sp.csr_array(used * random.random(used.shape))
    model = SVR(gamma=0.1).fit(X[:700], random.normal(size=700))
    values = model.predict(X[700:])
    assert values == pytest.approx(by_formula(model, X[700:]), abs=1e-4)
    assert np.array_equal(model.predict(X[[777]]), values[[77]])


@pytest.mark.parametrize("far", [1, 1e4, 1e9])
def test_large_coefficients_are_summed_accurately_beside_distant_rows(far):
    random = np.random.default_rng(2)
    X = random.normal(size=(500, 3))
    X[::2, 0] += far
    model = SVR(C=300, gamma=0.5, max_iter=3000, tol=1e-3)
    with pytest.warns(match="max_iter"):
        model.fit(X, np.sin(X[:, 1]) + random.normal(size=500))
    distances = np.square(X[:, None] - model.support_vectors_).sum(axis=2)
    expected = np.exp(-0.5 * distances) @ model.dual_coef_[0] + model.intercept_
    assert model.predict(X) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
def test_small_pairs_of_wide_rows_share_values_on_any_number_of_threads(storage):
    X, y = make_blobs(600, 200, centers=6, cluster_std=40, random_state=0)
    X = storage(np.where(X > 35, X, 0))
    one, two = (SVC(n_jobs=n, probability=True, random_state=0).fit(X, y) for n in (1, 2))
    assert certify(one, X, y).kkt_violation <= 1e-3
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))
