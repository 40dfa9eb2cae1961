"""Linear problems that are large enough to be solved with their weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as sklearn_svm
from sklearn.exceptions import ConvergenceWarning

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify


def rows_of(shape, seed=0):
    """Words are for coordinate descent, and the others for Newton's method."""
    rng = np.random.default_rng(seed)
    if shape == "words":
        X = sparse.csr_matrix((rng.random((1400, 1500)) < 0.01) / 4)
    elif shape == "indicators":
        X = sparse.csr_matrix(rng.random((2700, 60)) < 0.2, dtype=float)
    else:
        X = rng.normal(1, size=(2700, 8))
        X *= np.logspace(-2, 2, 8) if shape == "unscaled" else 1
    signal = X @ (rng.normal(size=X.shape[1]) / np.ravel(abs(X).mean(axis=0) + 0.01))
    signal = (signal - signal.mean()) / signal.std()
    return (
        X,
        signal + 0.3 * rng.normal(size=len(signal)),
        rng.choice([0, 0.5, 1, 1, 3], len(signal)),
    )


MODELS = {
    "hinge": SVC(),
    "squared": SVC(loss="squared_hinge"),
    "tiny C": SVC(C=1e-6),
    "large C": SVC(C=100),
    "no shrinking": SVC(shrinking=False),
    "nu": NuSVC(nu=0.45),
    "regression": SVR(),
    "squared regression": SVR(loss="squared_epsilon_insensitive"),
    "nu regression": NuSVR(),
    "one class": OneClassSVM(nu=0.2),
}


@pytest.mark.parametrize("shape", ["words", "indicators", "tall", "unscaled"])
@pytest.mark.parametrize("name", MODELS)
def test_every_formulation_is_exact_whatever_the_threads(name, shape):
    X, y, weights = rows_of(shape, seed=len(name))
    y = y if "regression" in name else y > 0.3
    model = MODELS[name].set_params(kernel="linear", n_jobs=1).fit(X, y, weights)
    assert certify(model, X, y, weights).kkt_violation <= model.tol
    coef = sparse.csr_array(model.dual_coef_).data
    total = model.nu * weights.sum() if name == "one class" else 0
    assert abs(coef.sum() - total) <= 1e-12 * np.abs(coef).sum()
    again = model.set_params(n_jobs=3).fit(X, y, weights)
    assert_array_equal(sparse.csr_array(again.dual_coef_).data, coef)


@pytest.mark.parametrize("shape", ["words", "tall"])
def test_the_function_is_scikit_learns_with_its_free_intercept(shape):
    X, y, _ = rows_of(shape)
    ours = SVC(kernel="linear", C=0.5, tol=1e-6).fit(X, y > 1)
    theirs = sklearn_svm.SVC(kernel="linear", C=0.5, tol=1e-6).fit(X, y > 1)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("shape", ["words", "indicators", "tall", "unscaled"])
def test_squared_slack_takes_a_few_passes_where_pairs_would_take_thousands_of_moves(shape):
    X, y, _ = rows_of(shape)
    assert SVC(kernel="linear", loss="squared_hinge").fit(X, y > 0).n_iter_[0] < 100


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_many_classes_with_probabilities_are_exact(multi_class):
    X, y, _ = rows_of("indicators")
    y = np.digitize(y, [-0.5, 0.5])
    model = SVC(kernel="linear", multi_class=multi_class, probability=True, random_state=0)
    assert certify(model.fit(X, y), X, y).kkt_violation <= model.tol
    # The calibration's folds must tell the outer classes apart as the model itself does.
    probabilities = model.predict_proba(X)
    assert probabilities[y == 0, 0].mean() > 0.6 > 0.1 > probabilities[y == 2, 0].mean()


@pytest.mark.parametrize("shape", ["words", "tall"])
def test_a_warm_start_follows_c_and_has_nothing_to_do_at_the_same_one(shape):
    X, y, _ = rows_of(shape)
    model = SVC(kernel="linear", warm_start=True)
    for C in 0.1, 1, 0.3:
        assert certify(model.set_params(C=C).fit(X, y > 0), X, y > 0).kkt_violation <= model.tol
    assert model.set_params(tol=2e-3).fit(X, y > 0).n_iter_[0] == 0


def test_a_hard_margin_is_met_or_refused():
    X, y, _ = rows_of("words")
    assert (SVC(kernel="linear", C=np.inf).fit(X, y > 0).predict(X) == (y > 0)).all()
    X, y, _ = rows_of("tall")
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel="linear", C=np.inf).fit(X, y > 0)


def test_max_iter_counts_passes():
    X, y, _ = rows_of("words")
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model = SVC(kernel="linear", max_iter=2).fit(X, y > 0)
    assert model.n_iter_[0] == 2
    assert certify(model, X, y > 0).kkt_violation > model.tol  # which also needs it feasible


@pytest.mark.parametrize(("width", "classes"), [(5000, 3), (2**23, 3), (2**30, 2), (2**30, 130)])
def test_sparse_rows_of_any_width_get_their_dot_products(width, classes):
    rng = np.random.default_rng(0)
    narrow = sparse.csr_matrix(rng.random((600, 1000)) < 0.01, dtype=float)
    X = sparse.csr_matrix((narrow.data, narrow.indices * (width // 1000), narrow.indptr))
    y = np.arange(400) % classes
    wide = SVC(kernel="linear", decision_function_shape="ovo", tol=1e-6).fit(X[:400], y)
    coef = wide.coef_
    weights = sparse.csr_matrix((coef.data, coef.indices // (width // 1000), coef.indptr))
    weights.resize(coef.shape[0], 1000)
    expected = (narrow[400:] @ weights.T).toarray() + wide.intercept_
    assert_allclose(wide.decision_function(X[400:]), expected.squeeze(), atol=1e-12)
