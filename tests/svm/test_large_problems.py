"""The turns that the descent takes only among thousands of variables."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from svm.oracle import assert_promise

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM


def waves(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize("weights", ["equal", "uneven", "one heavy"])
@pytest.mark.parametrize("nu", [0.45, 0.85])
@pytest.mark.parametrize("kind", [NuSVC, OneClassSVM])
def test_a_start_from_a_sample_keeps_the_sums_that_nu_sets(kind, nu, weights):
    X, y = waves(2400, 4)
    y = np.where(y > 0, 1, -1)
    weights = {
        "equal": np.ones(len(y)),
        "uneven": np.random.default_rng(1).choice([0, 0.1, 1, 7], size=len(y)),
        "one heavy": np.r_[200, np.ones(len(y) - 1)],
    }[weights]
    model = kind(nu=nu).fit(X, y, sample_weight=weights)
    assert_promise(model, X, y, weights)
    theirs = getattr(sklearn.svm, kind.__name__)(nu=nu, tol=1e-5).fit(X, y, sample_weight=weights)
    assert_allclose(model.decision_function(X[:300]), theirs.decision_function(X[:300]), atol=0.02)


@pytest.mark.parametrize("kind", [NuSVC, OneClassSVM])
def test_a_start_from_a_sample_respects_max_iter(kind):
    X, y = waves(2400, 4)
    with pytest.warns(sklearn.exceptions.ConvergenceWarning, match="max_iter"):
        model = kind(max_iter=20).fit(X, y > 0)
    assert np.max(model.n_iter_) == 20


@pytest.mark.parametrize(
    "model",
    [
        SVR(C=10, gamma=1),
        SVC(C=30, gamma=1, loss="squared_hinge"),
        NuSVR(C=10, gamma=1),
        SVR(C=10, kernel="laplacian"),
    ],
)
def test_more_free_variables_than_a_working_set_holds(model):
    X, y = waves(3000, 5)
    y = y > 0 if isinstance(model, SVC) else y
    model.set_params(cache_size=1)  # which leaves room for 512
    sizes = abs(model.set_params(n_jobs=1).fit(X, y).dual_coef_)
    assert (sizes < sizes.max()).sum() > 1000
    assert_promise(model, X, y)
    assert_array_equal(abs(model.set_params(n_jobs=3).fit(X, y).dual_coef_), sizes)


@pytest.mark.parametrize("rows", [600, 1100])
def test_rounding_does_not_make_nu_regression_wander_once_its_tube_has_no_width(rows):
    X, y = waves(rows, 20)
    narrow, wide = (NuSVR(C=1000, nu=0.3, precision=p).fit(X, y) for p in ("auto", "float64"))
    assert_promise(narrow, X, y)
    assert narrow.n_iter_ < 3 * wide.n_iter_
