"""Options are held against all the data, before any fit and whatever a fold happens to hold."""

import numpy as np
import pytest
from sklearn import metrics

from widemargin import evaluate, train

FIXED = {"C": 1, "gamma": 0.1}
X = np.random.default_rng(0).normal(size=(60, 3))
GRADES = np.array([1, 5, 50])[np.digitize(X[:, 0], [-0.5, 0.5])]
SICK = np.where(np.argsort(np.argsort(X[:, 0])) >= 40, "sick", "well")
AMOUNT = X[:, 0] + X[:, 1]


@pytest.mark.parametrize("command", [train, evaluate])
@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (AMOUNT, {"metric": "accuracy"}, "^metric='accuracy' is not for regression"),
        (SICK, {"metric": "r2"}, "^metric='r2' is not for classification"),
        (GRADES, {"metric": "auc"}, "is for two classes: for 3, use roc_auc_ovr"),
        (GRADES, {"metric": "f1"}, "is for two classes: for 3, use f1_macro"),
        (GRADES, {"positive": 5}, "^positive is for two classes, not for 3"),
        (SICK, {"class_weight": {"ill": 2}}, "^class_weight: no class ill among sick, well"),
        (SICK, {"epsilon": 1}, "^epsilon does not apply to classification"),
        (
            SICK,
            {"threshold": "sensitivity=0.99"},
            "99 rows with the class 'sick', and there are 20",
        ),
    ],
)
def test_a_refusal_comes_before_any_fit(command, y, options, message, monkeypatch):
    monkeypatch.setattr("widemargin.methods.base.fit_on", lambda *_: pytest.fail("fitted"))
    with pytest.raises(ValueError, match=message):
        command(X, y, **options)


def test_what_only_a_fold_lacks_is_told_as_that():
    with pytest.raises(ValueError, match=r"^on the training rows of one fold: .* there are 10$"):
        evaluate(X, SICK, folds=2, threshold="sensitivity=0.95", **FIXED)


def test_a_class_may_have_a_weight_though_a_fold_lacks_it():
    y = np.array(["odd", *SICK[1:]])
    result = evaluate(X, y, folds=3, class_weight={"odd": 3, "sick": 2}, **FIXED)
    weights = [params["class_weight"] for params in result.params]
    assert weights.pop(result.fold[0]) == {"sick": 2}
    assert weights == [{"odd": 3, "sick": 2}] * 2


def test_classes_that_are_numbers_are_scored_by_their_values():
    result = evaluate(X, GRADES, folds=2, metric="neg_mean_absolute_error", **FIXED)
    error = metrics.mean_absolute_error(GRADES, result.predictions)
    assert result.score == pytest.approx(-error)
    assert error > 1


@pytest.mark.parametrize(
    ("y", "name", "sign"),
    [(AMOUNT, "rmse", -1), (AMOUNT, "mae", -1), (SICK, "sensitivity", 1), (SICK, "brier", -1)],
)
def test_a_metric_may_be_asked_for_by_the_name_that_is_printed(y, name, sign):
    fixed = FIXED | ({"epsilon": 0.1} if y.dtype.kind == "f" else {})
    result = evaluate(X, y, folds=2, metric=name.upper(), **fixed)
    assert result.metric != name
    assert result.score == pytest.approx(sign * result.metrics[name])


def test_a_constant_target_has_no_r2():
    with pytest.raises(ValueError, match="undefined for these labels"):
        evaluate(X, np.full(60, 3.5), task="regression", folds=2, epsilon=0.1, **FIXED)


def test_a_one_class_model_is_scored_by_a_metric_only_with_labels():
    inlier = np.where(np.linalg.norm(X, axis=1) > 2.3, -1, 1)
    assert evaluate(X, inlier, task="one-class", metric="auc", folds=2).score > 0.8
    with pytest.raises(ValueError, match="metric needs labels"):
        evaluate(X, task="one-class", metric="auc")


@pytest.mark.parametrize("metric", ["f1", "recall"])
def test_a_search_for_the_first_class_is_that_for_the_second_renamed(metric, monkeypatch):
    monkeypatch.setattr("widemargin.tuning.base.general_scorer", lambda *_: pytest.fail("slow"))
    y = np.roll(SICK, 1)
    y[:40] = SICK[:40]
    named = train(X, y, metric=metric, positive="sick", **FIXED).training.cv_score
    renamed = train(X, np.where(y == "sick", "z", y), metric=metric, **FIXED).training.cv_score
    assert named == pytest.approx(renamed)
    assert named < train(X, y, metric=metric, positive="well", **FIXED).training.cv_score
