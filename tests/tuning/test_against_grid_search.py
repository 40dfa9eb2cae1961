"""On the same grid and folds, the cells score as scikit-learn's own search scores them."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import svm
from sklearn.datasets import make_blobs, make_classification, make_friedman1
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.multiclass import OneVsRestClassifier

from widemargin import SVC, TunedSVC, TunedSVR

CS, GAMMAS = [30.0, 0.3, 3.0], [0.2, 0.02]
FOLDS = KFold(3, shuffle=True, random_state=0)


def blobs(rows=90, classes=3, features=6, seed=0):
    return make_classification(
        rows, features, n_informative=4, n_classes=classes, flip_y=0.1, random_state=seed
    )


def assert_same_scores(ours, theirs, atol=1e-9):
    for k in range(theirs.n_splits_):
        name = f"split{k}_test_score"
        np.testing.assert_allclose(ours.cv_results_[name], theirs.cv_results_[name], atol=atol)


def both(X, y, cv=FOLDS, scoring=None, fit=None, peer=svm.SVC, **shared):
    shared = {"tol": 1e-7} | shared
    grid = {"C": CS} | (
        {} if shared.get("kernel") in ("linear", "precomputed") else {"gamma": GAMMAS}
    )
    ours = TunedSVC(Cs=CS, gammas=GAMMAS, cv=cv, scoring=scoring, **shared)
    theirs = GridSearchCV(peer(**shared), grid, cv=cv, scoring=scoring)
    return ours.fit(X, y, **fit or {}), theirs.fit(X, y, **fit or {})


def test_the_table_is_grid_searchs():
    ours, theirs = both(*blobs())
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name in "param_C", "param_gamma", "mean_test_score", "std_test_score":
        np.testing.assert_allclose(ours.cv_results_[name], theirs.cv_results_[name].astype(float))
    assert (
        ours.cv_results_["rank_test_score"].tolist()
        == theirs.cv_results_["rank_test_score"].tolist()
    )
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert ours.best_params_ == ours.cv_results_["params"][ours.best_index_]


def test_support_vectors_are_counted_once_over_all_the_pairs():
    X, y = blobs()
    table = TunedSVC(Cs=CS, gammas=GAMMAS, cv=FOLDS, tol=1e-7).fit(X, y).cv_results_
    for cell, count in zip(table["params"], table["mean_n_support"], strict=True):
        fits = [svm.SVC(tol=1e-7, **cell).fit(X[train], y[train]) for train, _ in FOLDS.split(X)]
        assert count == pytest.approx(np.mean([len(fit.support_) for fit in fits]))


@pytest.mark.parametrize(
    "shared",
    [
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 1.0},
        {"class_weight": "balanced"},
        {"class_weight": {0: 4.0, 2: 0.5}},
    ],
    ids=str,
)
def test_kernels_and_class_weights(shared):
    assert_same_scores(*both(*blobs(150), **shared))


@pytest.mark.parametrize(
    "shared",
    [{"kernel": "laplacian"}, {"kernel": "exponential"}, {"loss": "squared_hinge"}],
    ids=str,
)
def test_our_own_formulations_score_as_separate_fits_do(shared):
    assert_same_scores(*both(*blobs(), peer=SVC, **shared))


def test_one_against_the_rest():
    X, y = blobs()
    ours = TunedSVC(Cs=CS, gammas=GAMMAS, cv=FOLDS, multi_class="ovr", tol=1e-7).fit(X, y)
    grid = {"estimator__C": CS, "estimator__gamma": GAMMAS}
    peer = OneVsRestClassifier(svm.SVC(tol=1e-7))
    assert_same_scores(ours, GridSearchCV(peer, grid, cv=FOLDS).fit(X, y))


def test_a_precomputed_kernel():
    X, y = blobs()
    assert_same_scores(*both(X @ X.T, y, kernel="precomputed"))


@pytest.mark.parametrize(
    ("rows", "classes", "features", "sparse"),
    [(1100, 2, 6, False), (400, 4, 50, False), (150, 2, 900, True)],
    ids=["recomputed", "copied", "sparse"],
)
def test_each_way_of_holding_the_kernel(rows, classes, features, sparse):
    X, y = blobs(rows, classes, features)
    X = sp.csr_array(X * (np.abs(X) > 1.8) / 8) if sparse else X
    assert_same_scores(*both(X, y, tol=1e-4), atol=3.1 / rows)


@pytest.mark.parametrize(
    "cv", [3, GroupKFold(3), TimeSeriesSplit(2), ShuffleSplit(2, random_state=0)]
)
def test_any_splitter(cv):
    X, y = blobs()
    groups = {"groups": np.arange(len(y)) % 7} if isinstance(cv, GroupKFold) else {}
    assert_same_scores(*both(X, y, cv, fit=groups))


def test_a_split_may_repeat_rows_and_lack_a_class():
    X, y = blobs()
    train = np.flatnonzero(y != 1)[:40]
    assert_same_scores(*both(X, y, [(np.r_[train, train[:15]], np.arange(60, 90))]))


@pytest.mark.parametrize(
    ("classes", "scoring"),
    [
        (2, "roc_auc"),
        (2, "f1"),
        (3, "balanced_accuracy"),
        (2, "average_precision"),
        (2, make_scorer(fbeta_score, beta=2)),
        (3, lambda model, X, y, sample_weight: -len(model.support_)),
    ],
)
def test_scorers_with_sample_weights(classes, scoring):
    X, y = blobs(classes=classes)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    assert_same_scores(*both(X, y, scoring=scoring, fit={"sample_weight": weights}))


def test_a_scorer_of_probabilities():
    X, y = blobs()
    ours, theirs = both(X, y, scoring="neg_log_loss", peer=SVC, probability=True, random_state=0)
    assert_same_scores(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", "neg_median_absolute_error"])
def test_regression(scoring):
    X, y = make_friedman1(80, noise=1, random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    shared = {"cv": FOLDS, "scoring": scoring}
    ours = TunedSVR(Cs=CS, gammas=GAMMAS, epsilons=[1.0, 0.0], tol=1e-7, **shared)
    grid = {"C": CS, "gamma": GAMMAS, "epsilon": [1.0, 0.0]}
    theirs = GridSearchCV(svm.SVR(tol=1e-7), grid, **shared).fit(X, y, sample_weight=weights)
    assert ours.fit(X, y, weights).cv_results_["params"] == theirs.cv_results_["params"]
    assert_same_scores(ours, theirs, atol=1e-3)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(2, 4), st.floats(-1e6, 1e6))
def test_any_data_at_any_offset(seed, classes, offset):
    X, y = blobs(45, classes, seed=seed)
    ours = TunedSVC(Cs=CS, gammas=GAMMAS, cv=FOLDS, tol=1e-7).fit(X + offset, y)
    assert_same_scores(ours, both(X, y)[1])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("rows_in_a_class", [9, 36])
def test_many_small_classes_score_alike(kernel, rows_in_a_class):
    X, y = make_blobs(12 * rows_in_a_class, 4, centers=12, cluster_std=3, random_state=0)
    assert_same_scores(*both(X / 4, y, kernel=kernel))


def test_a_matrix_stored_in_float32_scores_alike_but_for_rows_on_the_boundary():
    X, y = blobs(1200, classes=2, features=30)
    assert_same_scores(*both(X, y, tol=1e-4), atol=1.01 / 400)


@pytest.mark.parametrize("scale", [1e-40, 1e-20, 1, 1e5, 1e7])
@pytest.mark.parametrize("gamma", [0.1, 30])
def test_a_given_kernel_of_any_size_scores_as_in_float64(gamma, scale):
    """A search rounds it to float32 where that has the range. The narrow one has tiny values."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(450, 3))
    y = np.sin(X[:, 0]) + 0.3 * rng.normal(size=len(X))
    K = scale * np.exp(-gamma * ((X[:, None] - X) ** 2).sum(axis=2))
    grid = {"Cs": np.array([0.1, 10, 1000]) / scale, "epsilons": [0.1]}
    searches = [
        TunedSVR(kernel="precomputed", cv=3, tol=tol, **grid).fit(K, y)
        for tol in (1e-4, 1e-6)  # the second forbids float32
    ]
    assert np.isfinite(searches[0].cv_results_["mean_test_score"]).all()
    assert_same_scores(*searches, atol=3e-4)
