"""`time_limit` reaches whatever searches. No test here depends on how long anything takes."""

import numpy as np
import pytest

from widemargin import compare, evaluate, explain, train
from widemargin.commands.experiment import Experiment

X = np.random.default_rng(0).normal(size=(60, 3))
Y = X[:, 0] > 0
NO_TIME = 1e-9


def test_the_estimator_gets_what_reading_has_left(monkeypatch):
    now, read = [0.0], Experiment.of

    def slowly(*given):
        now[0] += 40
        return read(*given)

    monkeypatch.setattr("widemargin.deadline.monotonic", lambda: now[0])
    monkeypatch.setattr(Experiment, "of", slowly)
    assert train(X, Y, time_limit=100).estimator.time_limit == 60
    assert 0 < train(X, Y, time_limit=100, gamma=1).estimator.time_limit < 60


@pytest.mark.parametrize("options", [{}, {"select": 2}, {"kernel": "rbf"}])
def test_with_no_time_there_is_still_a_model_that_can_be_explained(options):
    model = train(X, Y, time_limit=NO_TIME, **options)
    assert model.estimator.time_limit > 0
    assert explain(model, X, Y)["name"][0] == "feature 1"


def test_late_folds_are_left_out_unless_a_rate_needs_them():
    options = {"gamma": 1, "time_limit": NO_TIME}
    assert len(train(X, Y, **options).errors.sizes) == 12
    assert len(train(X, Y, threshold="sensitivity=0.9", **options).errors.sizes) == 60


def test_each_fold_has_the_limit():
    assert "limited to about 1e-09 seconds" in evaluate(X, Y, folds=2, time_limit=NO_TIME).method
    assert compare(X, Y, folds=2, rivals="knn", time_limit=NO_TIME).svm.model.time_limit < 1


@pytest.mark.parametrize("command", [train, evaluate])
def test_it_is_idle_where_nothing_is_searched(command):
    with pytest.warns(UserWarning, match="time_limit has no effect"):
        command(X, Y, C=1, gamma=1, time_limit=1)


def test_it_must_be_positive():
    with pytest.raises(ValueError, match="time_limit must be"):
        train(X, Y, time_limit=0)
