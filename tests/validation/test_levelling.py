import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from widemargin import evaluate
from widemargin.validation.levelling import levelled_splits
from widemargin.validation.predictions import Predictions

FIXED = {"C": 1, "gamma": "scale", "jobs": 1}


def blank(rows, scans=1):
    """Rows all equally far apart, from which a model learns nothing but its class shares."""
    groups = np.repeat(np.arange(rows), scans)
    X = np.eye(rows)[groups]
    return X, groups % 2, groups if scans > 1 else None


@pytest.mark.parametrize(("scans", "folds"), [(1, "loo"), (3, "loo"), (1, 4)])
def test_class_shares_alone_rank_nothing(scans, folds):
    X, y, groups = blank(12, scans)
    result = evaluate(X, y, groups=groups, folds=folds, scaling="none", **FIXED)
    assert np.ptp(result.held_out.ranking[:, 1]) < 0.01 < np.ptp(result.probabilities[:, 1])


@pytest.mark.parametrize("metric", ["average_precision", "roc_auc_ovr"])
def test_every_metric_that_ranks_takes_the_levelled_strengths(metric):
    y = np.arange(12) % 2
    leaning, even = np.eye(2)[1 - y], np.full((12, 2), 0.5)
    found = Predictions(y, y, 0 * y, None, np.arange(2), leaning, True, levelled=even)
    assert found.score(metric) == 0.5
    assert found.score("brier") == 1


def test_the_answers_stay_those_of_plain_leave_one_out_and_the_curve_has_the_area():
    plot = pytest.importorskip("widemargin.plot")
    X, y = np.random.default_rng(0).normal(size=(20, 4)), np.arange(20) % 2
    result = evaluate(X, y, folds="loo", scaling="none", **FIXED)
    assert result.held_out.levelled is not None
    assert result.predictions.tolist() == cross_val_predict(SVC(), X, y, cv=LeaveOneOut()).tolist()
    false, true = plot.roc(result).lines[1].get_data()
    area = np.sum(np.diff(false) * (true[1:] + true[:-1]) / 2)
    assert area == pytest.approx(result.metrics["roc_auc"])
    assert "same class counts" in result.method


def test_every_fold_learns_the_same_counts_and_loses_whole_groups():
    groups = np.repeat(np.arange(9), 4)
    y = groups % 3
    splits = [(np.flatnonzero(groups != k), np.flatnonzero(groups == k)) for k in range(9)]
    levelled = levelled_splits(Predictions(y, y, 0 * y, groups, np.arange(3)), splits, seed=0)
    for (kept, _), (train, _) in zip(levelled, splits, strict=True):
        assert np.bincount(y[kept]).tolist() == [8, 8, 8]
        assert set(np.bincount(groups[kept])) == {0, 4}
        assert set(kept) <= set(train)
