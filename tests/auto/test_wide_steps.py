import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import rankdata, zscore
from sklearn.feature_selection import f_classif

from widemargin import SVC
from widemargin.auto.wide import steps
from widemargin.auto.wide.scaling import Scaling
from widemargin.auto.wide.stretch import Stretch, View
from widemargin.engine.samples import Samples

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 5))
y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2], [-0.5, 0.5])
SAMPLES = Samples(X, y, np.ones(60), None, np.arange(3))
PLAIN = Stretch.of_columns(np.ones(5))


@pytest.mark.parametrize("classes", [2, 3])
def test_sensitivity_is_the_sum_of_squared_finite_differences(classes, monkeypatch):
    samples = SAMPLES._replace(y=y % classes, classes=np.arange(classes))
    monkeypatch.setattr("widemargin.auto.wide.losses.ROUGH_TOL", 1e-9)
    axes = np.linalg.qr(rng.normal(size=(5, 2)))[0].T.copy()
    stretch = Stretch(np.linspace(0.3, 1, 5), axes, np.array([0.2, 0.6]))
    view = View(X, stretch)
    gamma = view.in_own_units(steps.GRADIENT_KERNEL).gamma
    svm = SVC(C=steps.GRADIENT_C, kernel="exponential", gamma=gamma, tol=1e-9)
    svm.set_params(loss="squared_hinge", multi_class="ovr").fit(view.rows, samples.y)

    def values(rows):  # a row's own term is the same on both sides of it, and cancels
        return np.exp(-gamma * cdist(stretch.apply(rows), svm.support_vectors_)) @ svm.dual_coef_.T

    expected = [(((values(X + h) - values(X - h)) / 2e-6) ** 2).sum() for h in 1e-6 * np.eye(5)]
    found = steps.sensitivity(view, samples)
    assert_allclose(found / found.sum(), expected / np.sum(expected), rtol=1e-4)


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_relevance_is_the_share_of_variance_between_the_classes(convert):
    F = f_classif(X, y)[0]
    share = 2 * F / (2 * F + 57)
    found = steps.by_relevance(View(convert(X), PLAIN), SAMPLES, power=1).weights
    assert_allclose(found, share / share.max())


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_correlation_weights_are_the_excess_of_squared_correlations(convert):
    Z = X + np.outer(X[:, 0], [0, 2, 1, 0, 0])
    excess = np.maximum((np.corrcoef(Z.T) ** 2).sum(axis=0) - 1 - 4 / 59, 0)
    assert_allclose(steps.by_correlation(convert(Z)).weights ** 2, excess / excess.max(), atol=1e-9)


def test_whitening_evens_the_spread_within_the_classes():
    Z = X @ rng.normal(size=(5, 5))
    Z = steps.by_whitening(View(Z, PLAIN), SAMPLES, axes=5, ridge=1e-12).apply(Z)
    within = sum(np.cov(Z[y == k].T, bias=True) * np.sum(y == k) for k in range(3))
    assert_allclose(within / within[0, 0], np.eye(5), atol=1e-5)


@pytest.mark.parametrize("name", steps.STEPS)
def test_no_step_sees_a_row_without_weight(name):
    weights = 1.0 * (np.arange(60) < 40)
    first, second = (
        steps.STEPS[name](View(X, PLAIN), SAMPLES._replace(y=labels, weights=weights)).apply(X)
        for labels in (y, np.where(weights, y, y[::-1]))
    )
    np.testing.assert_array_equal(first, second)


@given(st.integers(0, 10**6), st.integers(3, 400))
def test_softening_is_near_its_formula_and_keeps_each_columns_order(seed, rows):
    rng = np.random.default_rng(seed)
    counts = np.append([0, 1, 2], rng.poisson(0.5, rows - 3))
    Z = np.column_stack([rng.normal(size=rows), rng.lognormal(0, 2, rows), counts])
    soft = Scaling.learn(Z)[1]
    exact = (np.arcsinh(zscore(Z)) + zscore(rankdata(Z, axis=0))) / 2
    assert_allclose(soft.apply(Z), exact, atol=0.12)
    wider = np.sort(np.vstack([Z, 1e6 * rng.normal(size=(20, 3))]), axis=0)
    assert (np.diff(soft.apply(wider), axis=0) >= 0).all()


def test_a_column_of_two_values_is_an_indicator():
    Z = np.array([[5.0, 1], [5, 2], [9, 4]])
    for scaling in Scaling.learn(Z):
        assert_allclose(scaling.apply(Z)[:, 0], [0, 0, 1], atol=1e-12)
