import csv
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris, make_circles, make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, f1_score, mean_absolute_error, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin import TunedSVC, compare, evaluate, read
from widemargin.engine.folds import Folds
from widemargin.methods.rivals import catalogue, estimator
from widemargin.preparation import Preparation
from widemargin.results.comparison import Skipped

SEVEN = ["svm", "logistic", "neural_net", "bayes_net", "knn", "bagging", "random_forest"]
NINE = [*SEVEN, "boosting", "pls"]


def halves(X, y):
    return (X[::2], y[::2]), (X[1::2], y[1::2])


@pytest.fixture(scope="module")
def circles():
    return halves(*make_circles(160, noise=0.1, factor=0.4, random_state=0))


@pytest.fixture(scope="module")
def on_circles(circles):
    return compare(*circles[0], test=circles[1], kernel="rbf")


def test_nine_classifiers_are_scored_on_the_test_cases(on_circles, circles):
    truth = circles[1][1]
    assert [row.name for row in on_circles.results] == NINE
    for row in on_circles.results:
        assert row.accuracy == np.mean(row.predictions == truth)
        assert row.balanced_accuracy == pytest.approx(
            balanced_accuracy_score(truth, row.predictions)
        )
        assert row.interval[0] < row.accuracy <= row.interval[1]
        assert row.fit_seconds > 0


def test_only_a_clear_difference_is_called_one(on_circles, circles):
    svm, line = (on_circles[name].predictions == circles[1][1] for name in ("svm", "logistic"))
    raw = stats.binomtest(int(np.sum(svm & ~line)), int(np.sum(svm != line))).pvalue
    assert on_circles["logistic"].p_value == pytest.approx(8 * raw)
    assert on_circles["logistic"].verdict == "worse"
    assert on_circles["knn"].verdict == "no clear difference"
    assert on_circles["svm"].p_value is None
    assert "better than logistic regression, which unlike it was not tuned" in on_circles.conclusion
    assert "is significantly better than PLS with LDA." in on_circles.conclusion
    assert "standard settings" in on_circles.method


def test_a_better_rival_is_called_better(circles):
    result = compare(*circles[0], test=circles[1], kernel="linear", rivals=["knn"])
    assert result["knn"].verdict == "better"
    assert "is significantly worse than KNN" in result.conclusion
    assert result.conclusion.startswith("KNN scored highest")


def test_changing_the_test_labels_changes_no_parameter(circles):
    train, (X, y) = circles
    first, second = (
        compare(
            *train, test=(X, labels), kernel="rbf", rivals=["bayes_net"], tune_rivals=True, n_jobs=1
        )
        for labels in (y, 1 - y)
    )
    for before, after in zip(first.results, second.results, strict=True):
        assert before.params == after.params != [{}]
        np.testing.assert_array_equal(before.predictions, after.predictions)
        assert after.accuracy == pytest.approx(1 - before.accuracy)
    assert "all tuned on the same inner folds" in first.method


def test_tuned_rivals_get_the_folds_of_the_svm(circles, monkeypatch):
    searches = []

    class Search(estimator.GridSearchCV):
        def fit(self, X, y):
            searches.append(self)
            return super().fit(X, y)

    monkeypatch.setattr(estimator, "GridSearchCV", Search)
    svm = compare(
        *circles[0], test=circles[1], kernel="rbf", rivals=["bayes_net"], tune_rivals=True, n_jobs=1
    ).svm
    on_the_rivals_folds = TunedSVC(cv=searches[0].cv).fit(svm.X, svm.y)
    np.testing.assert_array_equal(
        on_the_rivals_folds.cv_results_["mean_test_score"], svm.model.cv_results_["mean_test_score"]
    )


def test_a_search_asks_for_no_more_neighbours_than_there_are_rows():
    assert catalogue._NEIGHBOURS.grid_for(5) == {"knn__n_neighbors": [1, 3, 5]}


def test_folds_give_what_a_scikit_learn_pipeline_gives():
    X, y = make_classification(60, 6, flip_y=0.2, random_state=0)
    result = compare(X, y, folds=3, kernel="rbf", rivals=["logistic"], random_state=4)
    expected = cross_val_predict(
        make_pipeline(StandardScaler(), LogisticRegression()),
        X, y, cv=Folds(3, stratified=True, seed=4),
    )  # fmt: skip
    np.testing.assert_array_equal(result["logistic"].predictions, expected)
    assert result.folds == len(result["svm"].params) == 3


def test_a_quantity_is_compared_on_any_metric_as_evaluate_scores_it():
    X, y = make_regression(100, 6, noise=10, random_state=0)
    options = {"kernel": "rbf", "folds": 2, "metric": "neg_mean_absolute_error"}
    result, alone = compare(X, y, **options), evaluate(X, y, **options)
    assert (result["svm"].score, result["svm"].interval) == (alone.score, alone.interval)
    assert (result.baseline, len(result.results), result.skipped) == (alone.baseline, 8, [])
    ridge = cross_val_predict(make_pipeline(StandardScaler(), Ridge()), X, y, cv=Folds(2))
    assert result["ridge"].score == pytest.approx(-mean_absolute_error(y, ridge))
    assert (result["knn"].verdict, result["pls"].verdict) == ("worse", "no clear difference")
    assert json.loads(json.dumps(result.to_dict()))["results"][0]["accuracy"] is None


def test_classes_are_compared_on_their_probabilities_or_on_the_positive_class():
    train, (X, y) = halves(*make_classification(120, 6, flip_y=0.2, random_state=0))
    result = compare(*train, test=(X, y), kernel="rbf", rivals="logistic", metric="roc_auc")
    line = make_pipeline(StandardScaler(), LogisticRegression()).fit(*train)
    assert result["logistic"].score == pytest.approx(roc_auc_score(y, line.predict_proba(X)[:, 1]))
    options = {"metric": "f1", "positive": 0, "tune_rivals": True, "jobs": 1}
    for row in compare(*train, test=(X, y), rivals="bayes_net", **options).results:
        assert row.score == pytest.approx(f1_score(y, row.predictions, pos_label=0))


def test_a_comparison_says_what_it_kept_together():
    X, y = make_classification(20, 8, random_state=0)
    result = compare(X.repeat(3, axis=0), y.repeat(3), kernel="rbf", folds=2, rivals=[])
    assert result.leaks[0] in result.notes
    assert "Beware: copies of one another stay in one fold" in str(result)


def test_preparation_never_learns_from_the_rows_it_is_tested_on(monkeypatch):
    seen, fit = [], Preparation.fit
    monkeypatch.setattr(Preparation, "fit", lambda self, X: seen.append(X[:, 0]) or fit(self, X))
    y = np.arange(24) % 2
    compare(np.c_[np.arange(24.0), y], y, kernel="rbf", folds=3, rivals=[], independent=True)
    splits = Folds(3, stratified=True).split(y, y)
    _for_the_notes, *for_the_models = map(list, seen)
    assert for_the_models == [list(train) for train, _ in splits]


def test_the_seed_fixes_everything_whatever_the_threads():
    train, test = halves(*make_classification(80, 5, flip_y=0.4, random_state=0))
    random = ["bagging", "random_forest"]
    first, again, other = (
        np.array(
            [row.predictions for row in compare(*train, test=test, kernel="rbf", **options).results]
        )
        for options in (
            {"rivals": random, "n_jobs": 1},
            {"rivals": random, "n_jobs": 2},
            {"rivals": random, "random_state": 1},
        )
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_a_group_stays_in_one_fold():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 4)
    X, y = rng.normal(size=(20, 3))[groups], (np.arange(20) % 2)[groups]
    leaking = compare(X, y, kernel="linear", folds=4, independent=True, rivals="knn")
    grouped = compare(X, y, kernel="linear", folds=4, groups=groups, rivals="knn")
    assert grouped["knn"].accuracy < 0.8 < leaking["knn"].accuracy
    assert np.ptp(grouped["knn"].interval) > 0.45


def test_a_mixed_table_with_gaps_and_tiny_classes():
    rng = np.random.default_rng(0)
    y = np.array(["a"] * 14 + ["b"] * 14 + ["pair"] * 2 + ["lone", None], dtype=object)
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(32) < 0.2, np.nan, rng.normal(size=32)),
            "colour": [{"a": "red", "b": "blue"}.get(label) for label in y],
        }
    )
    result = compare(table, y, folds=2)
    assert [row.name for row in result.results] == NINE
    assert result["bayes_net"].accuracy >= 28 / 31
    assert "dropped 1 row with no label" in result.notes
    assert any(note.endswith("never both learnt and tested: lone") for note in result.notes)


def test_two_rows_a_class_are_enough():
    result = compare([[0.0], [0.1], [5.0], [5.1]], ["a", "a", "b", "b"], rivals=["knn"])
    assert (result.folds, result["svm"].accuracy, result["knn"].accuracy) == (2, 1, 1)


def test_wide_sparse_data_is_never_made_dense(monkeypatch):
    monkeypatch.setattr(catalogue, "_MOST_NETWORK_INPUTS", 1000)
    y = np.arange(60) % 2
    columns = np.c_[4 * y[:, None] + np.arange(4), 100 * np.arange(1, 1801).reshape(60, 30)].ravel()
    X = sparse.csr_matrix((np.ones(len(columns)), columns, 34 * np.arange(61)))
    for kind in sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix, sparse.csc_array:

        def toarray(self, *args, original=kind.toarray, **kwargs):
            assert self.shape[1] < 1000
            return original(self, *args, **kwargs)

        monkeypatch.setattr(kind, "toarray", toarray)
    result = compare(X[:40], y[:40], test=(X[40:], y[40:]), kernel="rbf", rivals=SEVEN[1:6])
    assert [row.name for row in result.skipped] == ["neural_net"]
    assert "1,208 inputs" in result.skipped[0].reason
    assert "Neural network was skipped" in str(result)
    assert result["svm"].accuracy == result["bayes_net"].accuracy == 1


def waves(lengths, channels=()):
    """Classes that differ in frequency, on the last channel only."""
    rng, y = np.random.default_rng(0), np.arange(len(lengths)) // 2 % 2
    X = [rng.normal(size=(*channels, length)) / 5 for length in lengths]
    for case, label in zip(X, y, strict=True):
        np.atleast_2d(case)[-1] += np.sin(
            np.arange(case.shape[-1]) / (1 + label) + rng.random() * 6
        )
    return X, y


def test_series_add_the_series_svm():
    train, test = halves(*waves(range(40, 64)))
    result = compare(*train, test=test)
    assert [row.name for row in result.results] == [*NINE, "series_svm"]
    assert result["series_svm"].accuracy == 1


def test_a_table_gets_the_series_svm_when_asked_and_a_channel_can_be_picked():
    X, y = waves([40] * 40, channels=[2])
    train, test = halves(np.array(X), y)
    noise, signal = (compare(*train, test=test, channel=c, rivals=["series_svm"]) for c in (1, 2))
    assert noise["series_svm"].accuracy < 0.8
    assert signal["series_svm"].accuracy == 1
    train, test = halves(np.array(X)[:, 1], y)
    assert compare(*train, test=test, kernel="series", rivals=[])["series_svm"].accuracy == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.linspace(0, 1, 150), "rivals": "logistic"}, "no rival 'logistic' for regression"),
        ({"y": np.linspace(0, 1, 150), "metric": "f1"}, "metric='f1' is not for regression"),
        ({"y": [*"abc"] * 50, "metric": "r2"}, "metric='r2' is not for classification"),
        ({"task": "one-class"}, "needs labels"),
        ({"y": np.zeros(150)}, "only one class"),
        ({"y": np.arange(150) == 0}, "two classes with two rows each"),
        ({"y": [0, 1]}, "one label for each of the 150"),
        ({"y": None}, "X and its labels"),
        ({"folds": 51}, "from 2 to 50"),
        ({"folds": 3, "test": ([[1, 2, 3, 4]], [0])}, "cannot be set with a test set"),
        ({"test": np.ones((3, 4))}, "a pair"),
        ({"test": ([[1, 2, 3, 4]], ["x"])}, "none of the test labels"),
        ({"test": ([[1, 2, 3]], [0])}, "has 3 columns"),
        ({"rivals": ["oracle"]}, "no rival 'oracle'"),
        ({"kernel": "precomputed"}, "kernel must be"),
        ({"groups": [1, 2]}, "groups must hold"),
        ({"channel": 2}, "no channel 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match=message):
        compare(X, **{"y": y, **change})


def test_every_form_of_the_table_has_the_same_figures(on_circles):
    values = json.loads(json.dumps(on_circles.to_dict(), allow_nan=False))["results"]
    lines = list(csv.DictReader(io.StringIO(on_circles.to_csv())))
    markdown, plain = on_circles.to_markdown().splitlines()[2:], str(on_circles).splitlines()[1:]
    for i, row in enumerate(on_circles.results):
        assert values[i]["name"] == lines[i]["name"] == row.name
        assert values[i]["accuracy"] == float(lines[i]["accuracy"]) == row.accuracy
        assert values[i]["interval"] == [float(lines[i][f"interval_{e}"]) for e in ("low", "high")]
        assert markdown[i].split("|")[2].strip() == f"{row.accuracy:.2%}"
        assert f"{row.accuracy:.2%}" in plain[i]


def test_a_reason_that_quotes_the_data_stays_text(on_circles):
    result = replace(on_circles, skipped=[Skipped("knn", "KNN", "=1+1 <b>|*a*")])
    assert r"=1+1 \<b\>\|\*a\*" in result.to_markdown()
    *_, line = csv.DictReader(io.StringIO(result.to_csv()))
    assert line["settings"] == "skipped: =1+1 <b>|*a*"


@pytest.mark.parametrize(
    ("stem", "svm", "bayes_net", "knn"),
    [
        ("Epilepsy/EpilepsyDimension1", 124, 78, 95),
        ("BasicMotions/BasicMotionsDimension6", 39, 34, 25),
    ],
)
def test_the_papers_counts_of_correct_cases(shared, stem, svm, bayes_net, knn):
    train = read(shared / f"data/paper/{stem}_TRAIN.arff")
    test = read(shared / f"data/paper/{stem}_TEST.arff", like=train.layout)
    result = compare(train, test=test, rivals=["bayes_net", "knn"])
    correct = {row.name: round(row.accuracy * len(test)) for row in result.results}
    assert result["svm"].title == "Kernel SVM"
    assert correct["knn"] == knn
    assert abs(correct["bayes_net"] - bayes_net) <= 2
    assert correct["svm"] >= svm - 3


def test_texts_may_come_as_a_list_and_labels_as_a_column():
    moods = [["good", "fine", "great"], ["bad", "poor", "awful"]]
    texts = [f"the film number {i} was {moods[i % 2][i % 3]} to the very end" for i in range(24)]
    y = np.arange(24) % 2
    options = {"kernel": "rbf", "folds": 2, "rivals": []}
    in_a_table = compare(pd.DataFrame({"review": texts}), y, **options)["svm"]
    in_a_list = compare(texts, pd.DataFrame({"mood": y}), **options)["svm"]
    assert in_a_list.predictions.tolist() == in_a_table.predictions.tolist()
    assert in_a_list.accuracy > 0.7


def test_unequal_series_may_come_in_a_column_and_their_svm_is_not_called_tuned():
    X = pd.Series([np.sin(np.arange(20 + i) / (1 + 3 * (i % 2))) for i in range(8)])
    result = compare(X, np.arange(8) % 2, folds=2, rivals=["series_svm"], tune_rivals=True)
    assert result["series_svm"].accuracy == 1
    assert "The series SVM has its standard settings" in result.method
    assert "same inner folds" not in result.method
    with pytest.raises(KeyError, match="there are svm and series_svm"):
        result["knn"]


def test_rivals_are_tuned_though_an_inner_fold_has_one_class():
    options = {"rivals": ["logistic"], "tune_rivals": True, "n_jobs": 1}
    assert not compare([[0], [0.1], [1], [1.1]], list("aabb"), **options).skipped


def test_numbers_beside_text_in_a_list_of_rows_stay_numbers():
    rows = [[size + 0.1, "ab"[size % 2]] for size in range(12)]
    unseen = [[-0.5, "a"], [-1.5, "b"], [12.5, "a"], [11.5, "b"]]
    result = compare(rows, np.arange(12) > 5, test=(unseen, [False, False, True, True]), rivals=[])
    assert result["svm"].accuracy == 1
