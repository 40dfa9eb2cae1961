"""The time limit, on a clock that moves a second for each path that is scored."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_moons

from widemargin import TunedSVC, TunedSVR
from widemargin.tuning import SubsampleWarning
from widemargin.tuning.objective import Objective

X, y = make_moons(120, noise=0.25, random_state=0)


@pytest.fixture(autouse=True)
def paths(monkeypatch):
    scored, score = [], Objective.score

    def counted(objective, path):
        scored.append(path)
        return score(objective, path)

    monkeypatch.setattr(Objective, "score", counted)
    monkeypatch.setattr("widemargin.deadline.monotonic", lambda: len(scored))
    return scored


@pytest.mark.parametrize("kind", [TunedSVC, TunedSVR])
def test_the_search_stops_in_time_to_fit_the_best_so_far(kind, paths):
    fitted = kind(cv=3, time_limit=4).fit(X, y)
    assert len(paths) == 3
    assert fitted.best_score_ == fitted.cv_results_["mean_test_score"].max()
    assert fitted.best_estimator_.shape_fit_ == X.shape


def test_no_time_at_all_gives_a_model_at_the_middle_gamma(paths):
    fitted = TunedSVC(kernel=["rbf", "linear"], gammas=[1e-6, 1, 1e6], time_limit=1e-9).fit(X, y)
    assert len(paths) == 1
    assert fitted.best_params_["gamma"] == 1
    assert fitted.score(X, y) > 0.9


def test_an_ample_limit_changes_nothing():
    free, limited = (TunedSVC(cv=3, time_limit=limit).fit(X, y) for limit in (None, 1000))
    np.testing.assert_equal(limited.cv_results_, free.cv_results_)


def test_more_time_is_kept_for_a_final_fit_on_more_rows(paths):
    many = make_moons(1500, noise=0.25, random_state=0)
    with pytest.warns(SubsampleWarning):
        fitted = TunedSVC(cache_size=1, time_limit=10).fit(*many)
    assert len(paths) < 5
    assert fitted.n_search_samples_ == 128


def test_less_time_is_kept_for_a_final_fit_that_is_linear():
    many = make_moons(1500, noise=0.25, random_state=0)
    # After the first path, a final fit is reckoned at 12 s; by the square of its rows, at 275.
    fitted = TunedSVC(kernel="linear", Cs=[1], cv=2, cache_size=1, time_limit=30).fit(*many)
    assert fitted.n_search_samples_ == 1500


@pytest.mark.parametrize("limit", range(8, 24, 3))
def test_time_may_run_out_on_any_subsample(limit, paths):
    many = make_moons(600, noise=0.25, random_state=0)
    with pytest.warns(SubsampleWarning):
        fitted = TunedSVC(kernel=["rbf", "linear"], cache_size=1, time_limit=limit).fit(*many)
    assert len(paths) < limit
    assert fitted.score(*many) > 0.9


@pytest.mark.parametrize("limit", [0, -1, np.nan, "60"])
def test_the_limit_is_a_positive_number(limit):
    with pytest.raises(ValueError, match="time_limit"):
        TunedSVC(time_limit=limit).fit(X, y)


def test_a_pickle_without_a_limit_has_none():
    old = TunedSVC(cv=2)
    del old.time_limit
    assert pickle.loads(pickle.dumps(old)).fit(X, y).get_params()["time_limit"] is None
