import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_diabetes, load_wine
from sklearn.metrics import confusion_matrix, mean_absolute_error, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from widemargin import SVC, Model, load, predict, read, save, train

FIXED = {"C": 10, "gamma": 0.1}


@pytest.fixture
def houses():
    """The roof decides the price."""
    roof = np.array(["None", "Tile", "Slate"] * 10, dtype=object)
    table = pd.DataFrame({"roof": roof, "age": np.arange(30) % 7, "garden": np.arange(30) % 2 == 0})
    table["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(30) % 4, "D")
    return table.assign(price=np.where(roof == "None", "cheap", "dear"))


def test_arrays_and_weights_give_what_a_scikit_learn_pipeline_gives():
    X, y = load_wine(return_X_y=True)
    weights = 1 + np.arange(89) % 3
    model = train(X[::2], y[::2], sample_weight=weights, test=(X[1::2], y[1::2]), C=0.1, gamma=0.2)
    reference = make_pipeline(StandardScaler(), svm.SVC(C=0.1, gamma=0.2))
    expected = reference.fit(X[::2], y[::2], svc__sample_weight=weights).predict(X[1::2])
    assert isinstance(model, Model)
    assert_array_equal(model.predict(X[1::2]), expected)
    assert (
        model.training.test_score == model.score(X[1::2], y[1::2]) == np.mean(expected == y[1::2])
    )
    matrix = model.training.test.to_dict()["confusion"]["matrix"]
    assert matrix == confusion_matrix(y[1::2], expected).tolist()


def test_sparse_rows_stay_sparse():
    X = sparse.random(60, 40, density=0.1, random_state=0, format="coo")
    y = np.arange(60) % 2
    model = train(X, y, tol=1e-6, **FIXED)
    reference = make_pipeline(MaxAbsScaler(), svm.SVC(tol=1e-6, **FIXED)).fit(X, y)
    assert sparse.issparse(model.svm.support_vectors_)
    assert_allclose(model.decision_function(X), reference.decision_function(X), atol=1e-4)


def test_a_regression_is_scored_as_scikit_learn_scores_it():
    X, y = load_diabetes(return_X_y=True)
    model = train(X[:99], y[:99], test=(X[99:], y[99:]), metric="neg_mean_absolute_error", folds=2)
    predicted, scores = model.predict(X[99:]), model.training.test
    assert scores.score == pytest.approx(r2_score(y[99:], predicted))
    assert model.score(X[99:], y[99:]) == pytest.approx(scores.score)
    assert scores.details["mae"] == pytest.approx(mean_absolute_error(y[99:], predicted))
    assert model.estimator.best_score_ < 0


def test_a_frame_gives_the_model_of_its_file_and_that_predicts_files(houses, tmp_path):
    houses.to_csv(path := tmp_path / "houses.csv", index=False)
    save(train(houses, target="price", **FIXED), tmp_path / "model")
    model = load(tmp_path / "model")
    from_file = predict(model, path)
    assert list(from_file.predictions) == list(houses["price"])
    assert from_file.scores.score == predict(model, houses).scores.score == 1
    same = train(path, **FIXED).decision_function(houses)
    assert_allclose(model.decision_function(houses), same, atol=1e-6)


@pytest.mark.parametrize(
    "case",
    [
        lambda k, i: [9.0 * k + i / 10, "ab"[i % 2]],
        lambda k, i: f"film number {i} was {['good', 'bad'][k]} {['fun', 'work'][k]}",
        lambda k, i: np.sin(np.arange(30 + i) * (0.3 + k)),
        lambda k, i: np.sin(np.arange(30) * (0.3 + k) + [[i], [0]]),
    ],
    ids=["mixed rows", "texts", "unequal series", "channels"],
)
def test_a_saved_model_takes_rows_in_the_form_that_it_learnt_from(case, tmp_path):
    save(train([case(i % 2, i // 2) for i in range(12)], ["x", "y"] * 6, C=10), tmp_path / "model")
    assert load(tmp_path / "model").predict([case(1, 3), case(0, 2)]).tolist() == ["y", "x"]


def test_a_dataset_is_matched_by_its_columns_names(tmp_path):
    table = pd.DataFrame({"a": [0, 1, 8, 9], "b": [9, 8, 1, 0], "y": [*"xxyy"]})
    table.to_csv(tmp_path / "train.csv", index=False)
    table[["b", "a", "y"]].to_csv(tmp_path / "swapped.csv", index=False)
    swapped = read(tmp_path / "swapped.csv")
    model = train(tmp_path / "train.csv", test=swapped, **FIXED)
    assert model.training.test_score == predict(model, swapped).scores.score == 1


def test_predict_takes_an_estimator_once_it_is_fitted():
    table, y = pd.DataFrame({"a": [0, 1, 8, 9], "b": [9, 8, 1, 0]}), [*"xxyy"]
    with pytest.raises(ValueError, match="not fitted"):
        predict(SVC(), table)
    with warnings.catch_warnings(action="error"):
        assert predict(SVC().fit(table, y), table[["b", "a"]], y).scores.score == 1


def test_groups_may_be_values_and_follow_the_rows_that_are_dropped():
    groups = np.repeat([f"person {i}" for i in range(40)], 4)
    X = np.random.default_rng(0).normal(size=(40, 3)).repeat(4, axis=0)
    y = [None, *(np.arange(1, 160) // 4 % 2)]
    options = {"C": 10, "gamma": 10, "folds": 4}
    leaking, grouped = (
        train(X, y, independent=True, **options),
        train(X, y, groups=groups, **options),
    )
    assert grouped.training.cv_score < 0.7 < 0.9 < leaking.training.cv_score
    assert grouped.classes_.tolist() == [0, 1]


def test_outliers_are_counted_and_scored_where_labels_are_signs():
    X = np.random.default_rng(0).normal(size=(100, 2))
    new = np.array([[0, 0], [9, 9], [-9, 9], [9, 0]])
    model = train(X, task="one-class", gamma=0.01, test=(new, [1, -1, -1, 1]))
    assert (model.training.test_score, model.training.test.details) == (0.75, {"outliers": 3})
    assert predict(model, new, [*"abcd"]).scores.score is None


def test_a_pickle_keeps_the_scores_but_not_the_rows(houses):
    model = train(houses, target="price", test=houses, **FIXED)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.training.test_score, copy.training.data) == (1, None)
    assert str(copy.training) == str(model.training)
    assert "100.00% (30 of 30)" in str(copy.training)


def test_a_category_that_training_never_saw_is_not_lost_in_silence(houses):
    model = train(houses, target="price", **FIXED)
    with warnings.catch_warnings(action="error"):
        model.predict(houses)
    as_native_reads_it = houses.assign(roof=houses["roof"].where(houses["roof"] != "None"))
    with pytest.warns(UserWarning, match=r"10 values that training never saw \(in roof\)"):
        model.predict(as_native_reads_it)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": None}, "X and its labels y"),
        ({"y": [0, 1]}, "one label for each of the 178"),
        ({"y": pd.date_range("2020", periods=178)}, "holds dates"),
        ({"y": [np.inf, 0] * 89}, "infinite value"),
        ({"X": "sample:wine"}, "holds its own labels"),
        ({"X": np.ones(178)}, "1-dimensional"),
        ({"target": "y"}, "must name a column"),
        ({"sample_weight": [1]}, "sample_weight must hold"),
        ({"groups": "farm"}, "no feature column 'farm'"),
        ({"C": "1"}, "C must be positive; not '1'"),
        ({"folds": 2.5}, "folds must be a whole number"),
        ({"kernel": []}, "kernel must be one of"),
        ({"kernel": ["series", "rbf"]}, "kernel='series' cannot be searched"),
        ({"class_weight": {0: -1}}, "class_weight must be"),
        ({"class_weight": "even"}, "class_weight must be balanced"),
        ({"probability": "maybe"}, "probability"),
        ({"test": ([[1, 2]], [0])}, "has 2 columns"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    X, y = load_wine(return_X_y=True)
    with pytest.raises(ValueError, match=message):
        train(**{"X": X, "y": y, **change})


def test_probabilities_are_calibrated_on_whole_groups():
    """The labels are noise, but each row has copies that would give its label away."""
    groups = np.repeat(np.arange(40), 5)
    X, y = np.random.default_rng(0).normal(size=(40, 5))[groups], groups % 2
    options = {"C": 10, "gamma": 1, "probability": True}
    leaking = train(X, y, independent=True, **options).predict_proba(X)
    grouped = train(X, y, groups=groups, **options).predict_proba(X)
    assert grouped.max(axis=1).mean() < 0.8 < 0.9 < leaking.max(axis=1).mean()
