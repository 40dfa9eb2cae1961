"""Equal rows are solved as one, which must not show in the model."""

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from svm.oracle import ESTIMATORS, assert_promise, formula, values_of

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, certify


def replicated(seed, features=6, classes=2):
    """1,500 draws from 300 rows. Equal rows mostly agree, but not always."""
    rng = np.random.default_rng(seed)
    distinct = rng.normal(size=(300, features)) * (rng.random((300, features)) < 0.3 + 3 / features)
    X = distinct[rng.integers(300, size=1500)]
    signal = X[:, :6].sum(axis=1) + rng.choice([0, 0, 0, 1.5, -1.5], size=len(X))
    cuts = np.quantile(signal, np.linspace(0, 1, classes + 1)[1:-1])
    return X, np.digitize(signal, cuts), signal, rng.choice([0, 0.1, 1, 1, 3], size=len(X))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("features", "sparse"), [(6, False), (80, False), (300, True)])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_replicates_keep_the_promise(kind, features, sparse, weighted):
    X, labels, numbers, weights = replicated(features, features, classes=3)
    X, y = sp.csr_array(X) if sparse else X, numbers if kind in (SVR, NuSVR) else labels
    weights = weights if weighted else None
    model = kind(**({"nu": 0.6} if kind is NuSVC else {})).fit(X, y, sample_weight=weights)
    assert_promise(model, X, y, weights)
    assert_allclose(values_of(model, X[:200]), formula(model, X[:200]), rtol=0, atol=1e-4)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_replicates_give_scikit_learns_function_with_no_more_vectors(kind):
    X, labels, numbers, _ = replicated(0)
    y = numbers if kind in (SVR, NuSVR) else labels
    ours = kind(tol=1e-7).fit(X, y)
    theirs = getattr(sklearn.svm, kind.__name__)(tol=1e-7).fit(X, y)
    method = "predict" if kind in (SVR, NuSVR) else "decision_function"
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-3)
    assert len(ours.support_) <= len(theirs.support_)


def test_at_most_one_of_several_replicates_is_free():
    X, y, _, _ = replicated(1)
    model = SVC(C=0.3).fit(X, y)
    sizes = abs(model.dual_coef_[0])
    free = np.c_[X, y][model.support_[sizes < 0.3]]
    assert len(np.unique(free, axis=0)) == len(free) > 10
    assert sizes.max() == 0.3
    assert sizes.min() > 1e-9


@pytest.mark.parametrize(
    "model", [SVC(loss="squared_hinge"), SVR(loss="squared_epsilon_insensitive")]
)
def test_replicates_share_a_squared_loss(model):
    X, y, _, weights = replicated(2)
    assert_promise(model.fit(X, y, sample_weight=weights), X, y, weights)


def test_replicates_of_a_hard_margin_need_one_vector():
    X, _, _, _ = replicated(3)
    y = X[:, 0] > 0.1
    model = SVC(C=np.inf, gamma=1).fit(X, y)
    assert_promise(model, X, y)
    assert len(np.unique(model.support_vectors_, axis=0)) == len(model.support_)


def test_a_held_out_row_does_not_train_through_its_replicate():
    X, y, _, _ = replicated(4, features=80)
    train, test = np.arange(750, 1500), np.arange(750)  # the first of most replicates is held out
    search = TunedSVC(Cs=[3.0], gammas=[0.03], cv=[(train, test)]).fit(X, y)
    alone = sklearn.svm.SVC(C=3, gamma=0.03).fit(X[train], y[train])
    assert search.best_score_ == pytest.approx(alone.score(X[test], y[test]), abs=0.005)


def test_threads_change_nothing_among_replicates():
    X, _, _, _ = replicated(5)
    one, three = (OneClassSVM(n_jobs=jobs).fit(X) for jobs in (1, 3))
    assert_array_equal(one.dual_coef_, three.dual_coef_)
    assert_array_equal(one.support_, three.support_)


@pytest.mark.parametrize("seed", range(4))
def test_steps_too_small_for_the_residuals_last_digit_end_the_fit(seed):
    X = np.random.default_rng(seed).integers(2, size=(5000, 4)) + 20.0  # residuals of 1e13
    with pytest.warns(ConvergenceWarning):
        model = OneClassSVM(kernel="poly", max_iter=100_000).fit(X)
    assert model.n_iter_ < 10_000
    assert certify(model, X).kkt_violation < 0.1
