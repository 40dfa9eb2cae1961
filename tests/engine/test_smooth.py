import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import kv
from sklearn.linear_model import LogisticRegression, Ridge

from widemargin.engine import smooth
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import kernel_between
from widemargin.engine.smooth import Gram, SmoothProblem


def rows_and_costs(seed, count, C):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    X[-1] = X[0]
    return rng, X, C * rng.uniform(0.2, 2, (count, 1))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([2, 30, 750]), st.sampled_from([1e-2, 1.0, 1e4]))
def test_the_squared_loss_gives_the_closed_form(seed, count, C):
    rng, X, costs = rows_and_costs(seed, count, C)
    K, y = np.exp(-cdist(X, X)), rng.normal(size=(count, 1 + seed % 6))
    alpha = smooth.solve(Gram.of_matrix(K), SmoothProblem(y, costs, logistic=False), 1e-7)
    assert_allclose(K @ alpha, K @ np.linalg.solve(K + np.diag(1 / costs[:, 0]), y), atol=1e-5)


@pytest.mark.parametrize("C", [0.1, 10, 3e4])
@pytest.mark.parametrize("whole", [True, False])
def test_the_logistic_loss_gives_scikit_learns_model_of_the_features(C, whole):
    rng, X, costs = rows_and_costs(0, 400, C)
    features = np.cos(X @ rng.normal(size=(3, 150)) + rng.normal(size=150)) / 10
    # One class can be separated, one is rare and noisy, and one is mere noise.
    y = np.column_stack([X[:, 0] > 0, X[:, 1] + rng.normal(size=400) > 2, rng.random(400) < 0.5])
    gram = Gram.of_matrix(features @ features.T) if whole else Gram.of_features(features, True)
    alpha = smooth.solve(gram, SmoothProblem(y.astype(float), costs, logistic=True), 1e-7)
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    for own, labels in zip(gram.times(alpha).T, y.T, strict=True):
        expected = peer.fit(features, labels, costs[:, 0]).decision_function(features)
        assert_allclose(own, expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("C", [1, 100, 3e4])
def test_many_features_take_few_products_whatever_the_cost(C):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 10))
    y = (X[:, 0] * X[:, 1] > 0) ^ (rng.random(len(X)) < 0.02)
    K = 1 + np.exp(-cdist(X, X[: smooth.ROUGH_RANK + 100]) / 4)
    features = K @ smooth.whitening(K[: K.shape[1]])
    problem = SmoothProblem(y[:, None].astype(float), np.full((len(X), 1), C), logistic=True)
    checks = []  # there is one before each product
    alpha = smooth.solve(Gram.of_features(features, True), problem, 1e-4, lambda: checks.append(1))
    assert len(checks) < 80
    peer = LogisticRegression(C=C, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    expected = peer.fit(features, y).decision_function(features)
    assert_allclose(features @ (features.T @ alpha[:, 0]), expected, atol=1e-2, rtol=1e-3)


def test_features_with_the_squared_loss_give_ridge_regression():
    rng, X, costs = rows_and_costs(1, 50, 3.0)
    y = rng.normal(size=(50, 1))
    alpha = smooth.solve(Gram.of_features(X, False), SmoothProblem(y, costs, False), 1e-9)
    assert_allclose(
        (X.T @ alpha).ravel(), Ridge(fit_intercept=False).fit(X, y, costs[:, 0]).coef_.ravel()
    )


@pytest.mark.parametrize("s", [0, 0.4, 1])
def test_the_matern_kernel_mixes_those_of_the_bessel_formula(s):
    A, B = np.random.default_rng(0).normal(size=(2, 9, 4))
    r = 0.7 * cdist(A, B)
    orders = [r**nu * kv(nu, r) / (1e-30**nu * kv(nu, 1e-30)) for nu in (0.5, 1.5, 2.5)]
    expected = np.tensordot([1 - s, s - s * s, s * s], orders, 1)
    assert_allclose(kernel_between(A, B, Kernel("matern", 0.7, s)), expected, rtol=1e-9)
