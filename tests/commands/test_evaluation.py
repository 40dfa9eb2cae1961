import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from widemargin import evaluate, train
from widemargin.engine.folds import Folds
from widemargin.preparation import Preparation
from widemargin.validation import permutations

FIXED = {"C": 1, "gamma": 0.1}


@pytest.fixture(scope="module")
def two_classes():
    X, y = make_classification(90, 5, weights=[0.7], flip_y=0.1, random_state=0)
    return X, np.array(["well", "yellow"])[y]


def test_classes_are_predicted_and_scored_as_scikit_learn_does(two_classes):
    X, y = two_classes
    result = evaluate(X, y, folds=3, seed=4, **FIXED)
    pipeline = make_pipeline(StandardScaler(), SVC(**FIXED))
    guess = cross_val_predict(pipeline, X, y, cv=Folds(3, stratified=True, seed=4))
    np.testing.assert_array_equal(result.predictions, guess)
    chance = result.probabilities[:, 1]
    assert result.metrics == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, guess),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
            "roc_auc": metrics.roc_auc_score(y, chance),
            "sensitivity": metrics.recall_score(y, guess, pos_label="yellow"),
            "specificity": metrics.recall_score(y, guess, pos_label="well"),
            "brier": metrics.brier_score_loss(y == "yellow", chance),
        }
    )
    assert (result.score, result.positive) == (result.metrics["accuracy"], "yellow")
    assert result.baseline == pytest.approx(np.mean(y == "well"))
    assert all(low < result.metrics[k] < high for k, (low, high) in result.intervals.items())
    assert result.p_value is None
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_each_fold_has_the_model_that_train_makes_with_a_search():
    X, y = load_iris(return_X_y=True)
    result = evaluate(X[::3], y[::3], kernel="rbf", folds=2, class_weight="balanced")
    for fold, params in enumerate(result.params):
        learnt = result.fold != fold
        model = train(X[::3][learnt], y[::3][learnt], kernel="rbf", class_weight="balanced")
        assert params == model.training.summary["params"]
        np.testing.assert_array_equal(result.predictions[~learnt], model.predict(X[::3][~learnt]))
    auc = metrics.roc_auc_score(y[::3], result.probabilities, multi_class="ovr")
    assert result.metrics["roc_auc"] == pytest.approx(auc)
    assert "Its C and gamma were chosen by inner cross-validation, for accuracy" in result.method


def test_leaving_out_each_group_gives_its_score():
    X, y = make_regression(40, 3, noise=20, random_state=0)
    farms, options = np.array([*"abcde"]).repeat(8), {"kernel": "linear", "C": 50, "epsilon": 1}
    result = evaluate(X, y, groups=farms, folds="loo", tol=1e-6, **options)
    pipeline = make_pipeline(StandardScaler(), SVR(tol=1e-6, **options))
    guess = cross_val_predict(pipeline, X, y, groups=farms, cv=LeaveOneGroupOut())
    assert result.predictions == pytest.approx(guess, abs=1e-2)
    by_farm = {k: metrics.r2_score(y[farms == k], guess[farms == k]) for k in "abcde"}
    assert result.group_scores == pytest.approx(by_farm, abs=1e-3)
    errors = metrics.mean_squared_error(y, guess) ** 0.5, metrics.mean_absolute_error(y, guess)
    assert [*result.metrics.values()] == pytest.approx([metrics.r2_score(y, guess), *errors], 1e-3)
    assert result.baselines["r2"] == pytest.approx(0)
    assert "leaving out one group at a time, of 40 rows in 5 groups" in result.method


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("f1", lambda y, r: metrics.f1_score(y, r.predictions, pos_label="yellow")),
        ("matthews_corrcoef", lambda y, r: metrics.matthews_corrcoef(y, r.predictions)),
        ("neg_log_loss", lambda y, r: -metrics.log_loss(y, r.probabilities)),
        (
            "average_precision",
            lambda y, r: metrics.average_precision_score(y == "yellow", r.probabilities[:, 1]),
        ),
    ],
)
def test_any_scorer_is_the_score(two_classes, metric, function):
    X, y = two_classes
    result = evaluate(X[:45], y[:45], test=(X[45:], y[45:]), metric=metric, **FIXED)
    assert result.score == pytest.approx(function(y[45:], result))
    assert result.interval[0] < result.score < result.interval[1]


def test_train_scores_a_test_set_as_evaluate_does(two_classes):
    X, y = two_classes
    options = {"test": (X[60:], y[60:]), "metric": "roc_auc", "probability": True, **FIXED}
    scores, result = (
        train(X[:60], y[:60], **options).training.test,
        evaluate(X[:60], y[:60], **options),
    )
    assert (scores.metrics, scores.baselines) == (result.metrics, result.baselines)
    assert next(iter(scores.facts.items())) == ("AUC", f"{result.score:.3f}")
    assert (
        f"{np.mean(y[60:] == 'well'):.2%}, by always answering 'well'" in scores.facts["baseline"]
    )


def test_series_and_one_class_models_are_evaluated_too():
    rng, y = np.random.default_rng(0), np.arange(12) % 2
    waves = [np.sin(np.arange(20 + i) / (1 + 3 * k) + rng.random()) for i, k in enumerate(y)]
    result = evaluate(waves, y, folds=2)
    assert result.score == 1
    assert "series kernel" in result.method
    X, signs = rng.normal(size=(200, 2)), np.where(np.arange(200) < 10, -1, 1)
    unlabelled = evaluate(X, task="one-class", nu=0.2, folds=4)
    assert (unlabelled.metric, unlabelled.baseline) == ("inliers", None)
    assert 0.7 < unlabelled.score < 0.85
    X[:10] *= 20
    assert evaluate(X, signs, task="one-class", folds=4).metrics["roc_auc"] > 0.9


def test_permutations_find_a_signal_and_prepare_each_fold_once_more(two_classes, monkeypatch):
    fits, fit = [], Preparation.fit
    monkeypatch.setattr(Preparation, "fit", lambda self, X: fits.append(len(X)) or fit(self, X))
    result = evaluate(*two_classes, folds=3, permutations=19, **FIXED)
    assert (result.p_value, len(result.permuted)) == (0.05, 19)
    assert result.permuted.mean() == pytest.approx(result.baseline, abs=0.05)
    assert fits == [90] + [60] * 6


@pytest.mark.parametrize("options", [{}, {"select": 2}, {"metric": "roc_auc"}, {"threshold": 0.2}])
def test_a_permutation_that_moves_nothing_gives_the_score(two_classes, monkeypatch, options):
    X, y = two_classes
    table = pd.DataFrame(X * 50).add_prefix("x").assign(kind=[*"abc"] * 30)
    monkeypatch.setattr(permutations, "shuffled_by_group", lambda y, *_: np.arange(len(y)))
    result = evaluate(table, y, folds=3, permutations=1, **FIXED, **options)
    assert (result.permuted.tolist(), result.p_value) == ([result.score], 1)


def test_the_methods_say_what_was_done_and_nothing_else(two_classes):
    X, y = two_classes
    table = pd.DataFrame(X).add_prefix("x").assign(farm=np.arange(90) % 9)
    plain = evaluate(table, y, folds=2, scaling="none", kernel="linear", C=2).method
    table.loc[0, "x1"] = np.nan
    options = {"groups": "farm", "ignore": "x0", "select": 2, "threshold": "specificity=0.8"}
    full = evaluate(table, y, folds=3, gamma="scale", permutations=2, **options).method
    assert "with the linear kernel" in plain
    assert "It had C = 2." in plain
    for words in (
        "did not see x0.", "filled in with the training median.", "standardised", "The 2 columns",
        "It had gamma = scale.", "Its C was chosen by inner cross-validation by group",
        "specificity of 0.8", "in 9 groups by farm", "of the labels among the groups",
    ):  # fmt: skip
        assert words in full
        assert words not in plain


def test_the_file_of_predictions_numbers_the_rows_as_read_and_keeps_text_as_text(tmp_path):
    y = ["=1+1", "b"] * 6 + [None] + ["=1+1", "b"]
    table = pd.DataFrame({"x": np.arange(15) % 2, "who": [*"@@ppqqrrssttuuv"]})
    result = evaluate(table, y, groups="who", folds=2, predictions=tmp_path / "p.csv", **FIXED)
    written = pd.read_csv(tmp_path / "p.csv")
    assert [*written] == ["row", "group", "fold", "actual", "prediction", "'=1+1", "b"]
    assert written["row"].tolist() == [*range(1, 13), 14, 15]
    assert written["group"].tolist() == ["'@", "'@", *"ppqqrrssttuv"]
    assert written["prediction"].str.lstrip("'").tolist() == result.predictions.tolist()


def test_it_takes_and_shows_every_option_of_train():
    ours, theirs = (inspect.signature(function).parameters for function in (evaluate, train))
    assert {*ours} - {*theirs} == {"permutations", "predictions"}
    assert all(ours[name].default == theirs[name].default for name in theirs)
    with pytest.raises(TypeError, match="kernal"):
        evaluate("sample:iris", kernal="linear")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": np.arange(150) % 2}, "too few groups to cross-validate: it takes 3"),
        ({"groups": np.minimum(np.arange(150), 100)}, "in one group only .*: 2"),
        ({"groups": np.arange(150) % 4, "folds": 5}, "from 2 to 4 here"),
        ({"folds": "all"}, "a whole number or loo"),
        ({"folds": 1}, "2 or more"),
        ({"permutations": -1}, "0 or more"),
        ({"folds": 3, "test": (np.ones((2, 4)), [0, 1])}, "cannot be set with a test set"),
        ({"task": "one-class", "C": None, "permutations": 9}, "needs labels"),
        ({"predictions": "no/such/folder.csv"}, "folder.csv"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_with_its_cause(change, message):
    with pytest.raises((ValueError, OSError), match=message):
        evaluate(*load_iris(return_X_y=True), **FIXED | change)
