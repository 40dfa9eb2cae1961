import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from svm.oracle import column, sample

from widemargin import SVC, NuSVC, SeriesSVC, TunedSVC
from widemargin.engine.folds import Folds
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.probability import fit_sigmoids
from widemargin.engine.runs import Runs


def platt(values, positive):
    """A and B, from a logistic regression on each value as both classes."""
    high, low = (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2)
    targets = np.where(positive, high, low)
    fit = LogisticRegression(C=1e12, tol=1e-12).fit(
        np.tile(values, 2)[:, None], np.repeat([1, 0], len(values)), np.r_[targets, 1 - targets]
    )
    return -fit.coef_[0, 0], -fit.intercept_[0]


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "nu"])
def test_the_sigmoid_is_platts_on_cross_validated_values(loss):
    X, y = sample(SVC, 100)
    order = np.argsort(y, kind="stable")
    X, y = X[order], y[order]
    model = (NuSVC() if loss == "nu" else SVC(loss=loss)).set_params(gamma=0.3, tol=1e-8)
    values = np.empty(100)
    for train, test in Folds(5, stratified=True).split(X, y):
        values[test] = model.fit(X[train], y[train]).decision_function(X[test])
    A, B = platt(values, y == 1)
    model.set_params(probability=True, random_state=0).fit(X, y)
    expected = expit(-(A * model.decision_function(X) + B))
    assert_allclose(model.predict_proba(X)[:, 1], expected, atol=1e-5)


def test_the_sigmoid_rises_even_where_the_values_run_against_the_labels():
    values = np.array([-2.0, -1, 1, 2])
    ((A, _),) = fit_sigmoids(Runs([4]), values, -np.sign(values), np.ones(4))
    assert A < 0


def test_coupling_recovers_consistent_probabilities():
    p = np.random.default_rng(0).dirichlet(np.ones(5) * 3, 50)
    first, second = np.triu_indices(5, 1)
    pairwise = p[:, first] / (p[:, first] + p[:, second])
    assert_allclose(scheme_for(5).probabilities(pairwise), p, atol=5e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 4])
def test_libsvms_sigmoids_give_libsvms_probabilities(classes):
    X, y = sample(SVC, 120, classes=classes)
    ours, other = (m(probability=True, tol=1e-9).fit(X, y) for m in (SVC, sklearn.svm.SVC))
    ours.probA_, ours.probB_ = other.probA_, other.probB_
    # With two classes scikit-learn iterates towards what we give directly.
    assert_allclose(
        ours.predict_proba(X), other.predict_proba(X), 0, 1e-2 if classes == 2 else 1e-4
    )


@pytest.mark.parametrize(
    "model",
    [SVC(), SVC(multi_class="ovr"), SVC(C=np.inf, kernel="laplacian"), NuSVC(nu=0.6)],
    ids=str,
)
def test_probabilities_are_nearly_as_good_as_the_true_models(model):
    X, y = sample(SVC, 1500, classes=3)
    model.set_params(probability=True, random_state=0).fit(X[:500], y[:500])
    p = model.predict_proba(X[500:])
    assert_allclose(p.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(X[500:]), np.log(p))
    best = LogisticRegression().fit(X, y).predict_proba(X[500:])
    assert log_loss(y[500:], p) < log_loss(y[500:], best) + 0.2


def test_probabilities_leave_the_model_alone_and_follow_the_seed():
    X, y = sample(SVC, 90, classes=3)
    first, again, other = (SVC(probability=True, random_state=s).fit(X, y) for s in (0, 0, 1))
    assert_array_equal(first.dual_coef_, SVC().fit(X, y).dual_coef_)
    assert_array_equal(first.probA_, again.probA_)
    assert (first.probA_ != other.probA_).all()


def test_identical_rows_get_the_share_of_their_class():
    model = SVC(probability=True, random_state=0).fit(np.ones((40, 1)), np.arange(40) < 10)
    assert_allclose(model.predict_proba(column(1)), [[0.75, 0.25]], atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        SVC(C=100, gamma=0.05),
        SVC(C=100, gamma=0.05, multi_class="ovr"),
        NuSVC(nu=0.1, gamma=0.05),
        TunedSVC(Cs=[100], gammas=[0.05]),
        SeriesSVC(),
    ],
    ids=str,
)
@pytest.mark.parametrize("classes", [2, 3])
def test_replicates_of_noise_are_not_sure_when_their_groups_are_given(model, classes):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(36), 4)
    X = rng.normal(size=(36, 12))[groups] + rng.normal(0, 0.01, (144, 12))
    model = clone(model).set_params(probability=True, random_state=0)
    new, truth = rng.normal(size=(600, 12)), np.arange(600) % classes
    by_rows, by_groups = (
        log_loss(truth, model.fit(X, groups % classes, groups=given).predict_proba(new))
        for given in (None, groups)
    )
    assert by_groups < np.log(classes) + 0.15 < by_rows


@pytest.mark.parametrize("model", [SVC(), NuSVC(nu=0.2), SeriesSVC()], ids=str)
def test_a_class_that_lies_in_one_group_still_has_probabilities(model):
    X, y = sample(SVC, 60, classes=3)
    groups = np.where(y == 0, -1, np.arange(60) % 2)
    p = clone(model).set_params(probability=True).fit(X, y, groups=groups).predict_proba(X)
    assert_allclose(p.sum(axis=1), 1)
    assert p[y == 0, 0].mean() > p[y != 0, 0].mean()


@pytest.mark.parametrize("option", ["verbose", "probability"])
def test_an_option_changes_no_coefficient_where_some_pairs_need_a_tighter_tol(option):
    X, y = sample(SVC, 800, classes=4)
    weights = np.where(y < 2, 1, 1e-5)
    plain, other = (SVC(**options).fit(X, y, weights) for options in ({}, {option: True}))
    assert_array_equal(plain.dual_coef_, other.dual_coef_)
