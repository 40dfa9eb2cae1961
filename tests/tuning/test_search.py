"""The default grid, its widening, ties, subsamples and hopeless cells."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_iris, make_friedman1, make_moons
from sklearn.exceptions import ConvergenceWarning

from widemargin import SVC, TunedSVC, TunedSVR, progress
from widemargin.tuning import SubsampleWarning, grid, search

IRIS = load_iris(return_X_y=True)
MOONS = make_moons(120, noise=0.25, random_state=0)


def scores(fitted):
    return fitted.cv_results_["mean_test_score"]


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential", "linear", "poly", "sigmoid"])
def test_the_default_grid_follows_the_scale_of_x(kernel):
    X, y = MOONS
    plain, large = (TunedSVC(kernel=kernel, cv=3).fit(X * scale, y) for scale in (1, 1024))
    assert plain.best_score_ > 0.8
    assert large.best_score_ == pytest.approx(plain.best_score_, abs=0.01)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential", "linear", "poly"])
def test_sparse_rows_get_the_grid_of_dense_ones(kernel):
    X = sp.random_array((60, 3000), density=0.02, format="csr", rng=0)
    y = np.arange(60) % 2
    dense, sparse = (TunedSVC(kernel=kernel, cv=2).fit(rows, y) for rows in (X.toarray(), X))
    assert sparse.best_params_ == pytest.approx(dense.best_params_)


def test_an_outlier_does_not_move_the_grid():
    X, y = MOONS
    assert TunedSVC(cv=3).fit(np.vstack([X, [1e9, 1e9]]), [*y, 0]).best_score_ > 0.9


def test_huge_weights_move_the_grid():
    plain, heavy = (TunedSVC(cv=3).fit(*MOONS, sample_weight=w) for w in (1.0, 4.0**10))
    assert heavy.best_params_["C"] * 4**10 == plain.best_params_["C"]


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9)])
@pytest.mark.filterwarnings("error")
def test_y_may_have_any_scale(scale, offset):
    X, y = make_friedman1(60, n_features=5, noise=0.5, random_state=0)
    plain, moved = (TunedSVR(cv=3).fit(X, target) for target in (y, y * scale + offset))
    assert plain.best_score_ > 0.75
    np.testing.assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=0.05)


def test_the_grid_widens_until_the_best_cell_is_inside():
    X = np.random.default_rng(0).uniform(size=(400, 1))
    stripes = (X[:, 0] * 30).astype(int) % 2
    fitted = TunedSVC(cv=3).fit(X, stripes)
    gammas = np.unique(fitted.cv_results_["param_gamma"])
    assert gammas[8] < fitted.best_params_["gamma"] < gammas[-1]
    assert fitted.best_score_ > 0.85


def test_widening_has_a_bound():
    fitted = TunedSVC(gammas=[1.0], cv=2, scoring=lambda model, X, y: model.C).fit(*MOONS)
    assert fitted.best_params_["C"] == grid.C_POWERS.base ** grid.C_POWERS.bounds[1]


def faint_band(rows):
    random, axis = np.random.default_rng(0), np.linspace(0, 1, 50)
    y = random.normal(size=rows)
    baseline = random.normal(size=(rows, 3)) @ [axis**0, axis, axis**2]
    band = 0.005 * np.outer(y, np.exp(-(((axis - 0.4) / 0.05) ** 2)))
    return baseline + band + 0.0002 * random.normal(size=band.shape), y


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.filterwarnings("error")
def test_a_faint_band_under_a_large_baseline_is_found(kernel):
    X, y = faint_band(160)
    for kind, target in (TunedSVR, y), (TunedSVC, y > 0):
        fitted = kind(kernel=kernel, cv=3).fit(X[:60], target[:60])
        assert fitted.score(X[60:], target[60:]) > 0.85


def test_an_outlier_and_repeated_columns_do_not_make_a_table_a_spectrum():
    X, y = IRIS
    fitted = TunedSVC(cv=2).fit(np.tile(np.vstack([X, [1e4] * 4]), 5), [*y, 0])
    assert fitted.cv_results_["param_C"].max() <= 4**9


def test_listed_values_are_never_widened():
    fitted = TunedSVC(Cs=[0.01, 0.02], gammas=[0.5], cv=3).fit(*MOONS)
    assert fitted.cv_results_["params"] == [{"C": 0.01, "gamma": 0.5}, {"C": 0.02, "gamma": 0.5}]


def test_ties_go_to_the_middle_of_the_plateau_and_then_the_smoothest_model():
    def plateau(model, X, y):
        return float(model.C >= 2 and 2 <= model.gamma <= 5)

    values = [6, 5, 4, 3, 2, 1]
    fitted = TunedSVC(Cs=values, gammas=values, cv=2, scoring=plateau).fit(*MOONS)
    assert fitted.best_params_ == {"C": 3, "gamma": 3}


def test_kernels_compete():
    fitted = TunedSVC(kernel=["linear", "rbf"], cv=3).fit(*MOONS)
    assert fitted.best_params_["kernel"] == fitted.best_estimator_.kernel == "rbf"
    table = fitted.cv_results_
    assert table["param_gamma"].mask.tolist() == (table["param_kernel"] == "linear").tolist()


def test_a_callable_kernel_is_the_kernel_that_it_computes():
    called = TunedSVC(kernel=lambda A, B: A @ B.T, cv=3).fit(*MOONS)
    built_in = TunedSVC(kernel="linear", cv=3).fit(*MOONS)
    np.testing.assert_allclose(scores(called), scores(built_in))
    assert called.predict(MOONS[0]).tolist() == built_in.predict(MOONS[0]).tolist()


def test_rows_that_do_not_fit_are_searched_on_growing_subsamples():
    X, y = make_moons(1500, noise=0.25, random_state=0)
    y[:2] = 2
    with pytest.warns(SubsampleWarning, match="1,024 of the 1,500 rows"):
        fitted = TunedSVC(cache_size=1).fit(X, y)
    table = fitted.cv_results_
    assert fitted.n_search_samples_ == table["n_samples"][fitted.best_index_] == 1024
    assert table["n_samples"].min() == 128
    assert table["rank_test_score"][fitted.best_index_] == 1
    assert fitted.best_estimator_.shape_fit_ == X.shape
    assert fitted.best_score_ > 0.9


def test_a_linear_search_reaches_all_the_rows_where_that_is_affordable(monkeypatch):
    X, y = make_moons(6000, noise=0.25, random_state=0)
    linear = TunedSVC(kernel="linear", Cs=[1], cv=2, cache_size=1)
    # All the rows come to about 9e7, and to five times that if they are charged for kernel values.
    monkeypatch.setattr(search, "MOST_WORK", 2e8)
    assert linear.fit(X, y).n_search_samples_ == 6000
    monkeypatch.setattr(search, "MOST_WORK", 5e7)
    with pytest.warns(SubsampleWarning, match="1,500 of the 6,000 rows"):
        linear.fit(X, y)


def test_subsamples_stop_growing_when_the_work_is_too_much(monkeypatch):
    monkeypatch.setattr(search, "MOST_WORK", 1)
    with pytest.warns(SubsampleWarning):
        fitted = TunedSVC(cache_size=1).fit(*make_moons(1500, noise=0.25, random_state=0))
    assert fitted.n_search_samples_ == 256


@pytest.mark.parametrize("scoring", [None, "average_precision"])
def test_a_cell_without_a_solution_scores_nan_and_says_so(scoring):
    with pytest.warns(ConvergenceWarning, match="1 of the 2 cells"):
        fitted = TunedSVC(Cs=[1, np.inf], kernel="linear", cv=3, scoring=scoring).fit(*MOONS)
    assert np.isnan(scores(fitted)).tolist() == [False, True]
    assert fitted.best_params_ == {"C": 1}


def test_the_hard_margin_is_a_cell_like_any_other():
    X, y = MOONS
    fitted = TunedSVC(Cs=[0.1, np.inf], gammas=[30], cv=[(np.arange(80), np.arange(80, 120))])
    alone = SVC(C=np.inf, gamma=30).fit(X[:80], y[:80])
    assert scores(fitted.fit(X, y))[1] == alone.score(X[80:], y[80:])


@pytest.mark.parametrize("data", [IRIS, make_moons(1200, noise=0.3, random_state=0)])
def test_the_threads_change_nothing(data):
    one, two = (TunedSVC(cv=3, n_jobs=n).fit(*data).cv_results_ for n in (1, 2))
    for name in "mean_test_score", "mean_n_support":
        np.testing.assert_array_equal(one[name], two[name])


def test_progress_only_rises():
    heard = []
    with progress.listening(lambda stage, done: heard.append(done)):
        TunedSVC(cv=3).fit(*IRIS)
    assert len(heard) >= 9
    assert np.diff([0, *heard, 1]).min() > -1e-12
