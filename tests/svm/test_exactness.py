"""The precision promise on random data whose rounding errors are large, local or all alike.

$WIDEMARGIN_SEEDS asks for more seeds than the usual few.
"""

import os

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from svm.oracle import ESTIMATORS, KERNELS, assert_promise, formula, values_of

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM

SEEDS = range(int(os.environ.get("WIDEMARGIN_SEEDS", 4)))
# Above 512 rows the solver tries float32, and above 100,000 entries sparse rows stay sparse.
ROWS, SPARSE_FEATURES = 800, 130


def plain_rows(rng, features, filled):
    """Measurements, points of a lattice, normalised counts, or columns of unequal size."""
    X = rng.normal(size=(ROWS, features))
    used = rng.random(X.shape) < filled
    match rng.integers(5):
        case 0:
            return 0.7 * np.sign(X) * used
        case 1:
            used &= X > -0.5
            return used * np.sqrt(filled * features / np.maximum(used.sum(1, keepdims=True), 1))
        case 2:
            return X * used * np.logspace(0.5, -2, features)
    return X * used


def strained(rng, sparse):
    """Rows, a class and a number for each, and more rows that lie among them."""
    features = SPARSE_FEATURES if sparse else rng.choice([3, 20, 30, 70, 140])
    X = plain_rows(rng, features, 0.2 if sparse else 1)
    signal = X[:, :3].sum(1) + rng.normal(size=ROWS) * rng.choice([0.1, 1])
    spread = 10 ** rng.uniform(-4, -1.5)

    def near(rows, distance):
        return rows * (1 + distance * rng.normal(size=rows.shape))

    places = rng.permutation(ROWS)
    # A clump of noisy measurements, which disagree.
    clump, first, second, outliers, _ = np.split(
        places, np.cumsum([rng.choice([2, 10, 10, 40]), *[rng.choice([1, 5, 150])] * 2, 4])
    )
    X[clump] = near(X[[clump[0]] * len(clump)], spread)
    signal[clump] = np.resize([-2, 2], len(clump)) + np.median(signal)
    # Two sets of replicates side by side, with opposite labels. They may differ in the last column.
    X[first], X[second] = X[first[0]], near(X[first[0]], spread)
    X[[*first, *second], -1] += rng.choice([0, 0, 1e-7, 0.01]) * rng.normal(size=2 * len(first))
    signal[first], signal[second] = signal[clump[:2]]
    X[outliers] *= rng.choice([1, 3, 10])
    X[:, 0] += rng.choice([0, 0, 5])

    new = near(X[np.r_[np.resize(clump, 60), np.resize(first, 60), places[-60:]]], spread)
    X, new = (sp.csr_array(rows) if sparse else rows for rows in (X, new))
    return X, (signal > np.median(signal)).astype(int), signal / signal.std(), new


def strained_model(rng, kind, kernel, X):
    is_distance = kernel not in ("linear", "poly", "sigmoid")
    typical = np.median((X * X).sum(axis=1) if kernel != "laplacian" else abs(X).sum(axis=1))
    typical **= 0.5 if kernel == "exponential" else 1
    gamma = rng.choice([0.01, 0.5, 5, 30] if is_distance else [0.1, 0.5]) / typical
    C = 10 ** rng.uniform(0, 4 if is_distance else 2.5)
    nu = rng.uniform(0.05, 0.9)
    parameters = {
        SVC: {"C": C, "loss": rng.choice(["hinge", "hinge", "squared_hinge"]).item()},
        NuSVC: {"nu": 0.5 + nu / 2 if is_distance else 0.98},  # less leaves no margin
        SVR: {"C": C},
        NuSVR: {"C": C, "nu": nu},
        OneClassSVM: {"nu": nu},
    }[kind]
    if kernel == "sigmoid":  # which is indefinite, so unbounded coefficients have no optimum
        parameters.pop("loss", None)
    return kind(kernel=kernel, gamma=gamma, coef0=0.5, **parameters)


def assert_values(model, X):
    """They are within tol/10 of the formula, and the predicted classes are their signs."""
    values = values_of(model, X)
    assert_allclose(values, formula(model, X), rtol=0, atol=model.tol / 10)
    if hasattr(model, "decision_function"):
        assert_array_equal(model.predict(X) > 0, values[:, 0] >= 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_strained_data_keeps_the_promise(kind, kernel, sparse, seed):
    rng = np.random.default_rng([seed, sparse, KERNELS.index(kernel), ESTIMATORS.index(kind)])
    X, labels, numbers, new = strained(rng, sparse)
    if kind is OneClassSVM:  # which needs its rows to one side of the origin
        X, new = abs(X), abs(new)
    y = numbers if kind in (SVR, NuSVR) else labels
    model = strained_model(rng, kind, kernel, X).fit(X, y)
    assert_promise(model, X, y)
    assert_values(model, new)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [SVC, SVR, NuSVR])
def test_a_few_large_coefficients_among_many_small_ones_keep_the_promise(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(ROWS, 25)), rng.integers(2, size=ROWS)
    X[1:9], y[1:9] = X[1] + rng.normal(size=(8, 25)) / 400, [0, 1] * 4
    model = kind(C=2000, gamma=1).fit(X, y)
    assert_promise(model, X, y)
    assert_values(model, X[1] + rng.normal(size=(200, 25)) / 400)


@pytest.mark.parametrize("C", [0.1, 3, 100, 3000])
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential"])
def test_parity_keeps_the_promise(kernel, C):
    """No two rows are close, yet each distance has one label and so one rounding error."""
    X = (np.arange(1024)[:, None] >> np.arange(10) & 1).astype(float)
    y = X.sum(axis=1) % 2
    assert_promise(SVC(kernel=kernel, gamma=0.02, C=C).fit(X, y), X, y)


@pytest.mark.parametrize("C", [1, 1000])
def test_predictions_agree_with_values_on_the_boundary_itself(C):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, 30))
    y = (X[:, 0] + rng.normal(size=ROWS) > 0).astype(int)
    model = SVC(C=C).fit(X, y)
    sides = formula(model, X)[:, 0] > 0
    below, above = X[~sides][:200], X[sides][:200]
    for _ in range(24):
        middle = (below + above) / 2
        is_above = formula(model, middle) > 0
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    assert_values(model, above)
