import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import f1_score, get_scorer
from sklearn.utils.estimator_checks import parametrize_with_checks

from widemargin import SVC, TunedSVC, TunedSVR, load, save

X, y = make_moons(60, noise=0.25, random_state=0)


@parametrize_with_checks([TunedSVC(cv=2, Cs=[1, 10]), TunedSVR(cv=2, Cs=[1, 10], epsilons=[0.1])])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_the_model_is_the_best_cell_fitted_on_every_row():
    fitted = TunedSVC(cv=3, probability=True, scoring="f1").fit(X, y)
    alone = SVC(**fitted.best_params_, probability=True, random_state=0).fit(X, y)
    np.testing.assert_array_equal(fitted.decision_function(X), alone.decision_function(X))
    np.testing.assert_array_equal(fitted.predict_proba(X), alone.predict_proba(X))
    assert fitted.score(X, y) == f1_score(y, alone.predict(X))
    assert not hasattr(TunedSVC(), "predict_proba")


def test_a_search_survives_a_model_file(tmp_path):
    table = pd.DataFrame(X, columns=["a", "b"])
    fitted = TunedSVC(kernel=["linear", "rbf"], cv=3).fit(table, np.array(["no", "yes"])[y])
    save(fitted, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.predict(table).tolist() == fitted.predict(table).tolist()
    assert loaded.cv_results_["params"] == fitted.cv_results_["params"]
    assert loaded.feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize("labels", ["ab", "aab", "abc", "aabbc", "aaaaaab", "aaabbbccd"])
@pytest.mark.filterwarnings("error")
def test_tiny_classes(labels):
    rows = np.array([[ord(label) + k / 100] for k, label in enumerate(labels)])
    fitted = TunedSVC().fit(rows, list(labels))
    assert 0 <= fitted.best_score_ <= 1
    assert fitted.classes_.tolist() == sorted(set(labels))
    assert "".join(fitted.predict(rows)).startswith(labels[:-1])


def test_folds_that_lack_a_class_do_not_count_for_auc():
    rare = np.arange(60) < 3
    fitted = TunedSVC(scoring="roc_auc").fit(X + 5 * rare[:, None], rare)
    assert fitted.best_score_ == 1


def test_folds_that_a_scorer_refuses_do_not_count():
    labels = np.where(np.arange(60) < 2, 2, y)
    search = TunedSVC(Cs=[1], gammas=[1], scoring="neg_log_loss", probability=True)
    with pytest.warns(UserWarning, match="30 of the 50 splits have no score.*number of classes"):
        table = search.fit(X, labels).cv_results_
    scores = np.array([table[f"split{k}_test_score"][0] for k in range(search.n_splits_)])
    assert np.isnan(scores).sum() == 30
    assert search.best_score_ == pytest.approx(np.nanmean(scores))


def test_too_few_rows_for_any_score_is_said():
    with pytest.warns(UserWarning, match="undefined on every split"):
        fitted = TunedSVR(cv=2).fit([[0], [1]], [0, 1])
    assert fitted.predict([[0]]) < fitted.predict([[1]])


def test_constant_data():
    assert TunedSVR().fit(X[:10], np.full(10, 7.0)).predict(X[:1]) == pytest.approx(7)
    assert TunedSVC(cv=2).fit(np.ones((9, 2)), [0] * 6 + [1] * 3).predict(X[:1]) == 0


@pytest.mark.parametrize("cv", [None, 3])
def test_groups_keep_copies_of_a_row_from_flattering_the_score(cv):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    rows, labels = rng.normal(size=(40, 5))[groups], rng.integers(2, size=40)[groups]
    assert TunedSVC().fit(rows, labels).best_score_ > 0.95
    assert TunedSVC(cv=cv).fit(rows, labels, groups=groups).best_score_ < 0.8


def test_rows_without_weight_play_no_part():
    weights, spoilt = np.arange(60) % 4 > 0, X.copy()
    spoilt[~weights] = 1e3
    first, second = (TunedSVC().fit(rows, y, weights) for rows in (X, spoilt))
    np.testing.assert_equal(first.cv_results_, second.cv_results_)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"Cs": []}, {}, "'Cs'"),
        ({"Cs": 10}, {}, "'Cs'"),
        ({"Cs": [1, -1]}, {}, "'Cs'"),
        ({"gammas": [np.nan]}, {}, "'gammas'"),
        ({"kernel": ["rbf", "precomputed"]}, {}, "'kernel'"),
        ({"cv": 1}, {}, "'cv'"),
        ({"cv": []}, {}, "no split"),
        ({"cv": [([0, 99], [1])]}, {}, "rows that X does not have"),
        ({"scoring": "acuracy"}, {}, "'scoring'"),
        ({"scoring": ["f1", "accuracy"]}, {}, "'scoring'"),
        ({"scoring": "neg_log_loss"}, {}, "probability=True"),
        ({"scoring": lambda model, X, y: {}}, {}, "one number"),
        ({"kernel": "precomputed"}, {}, "square"),
        ({}, {"groups": np.zeros(60)}, "at least 2 groups"),
        ({"cv": 4}, {"groups": np.arange(60) % 3}, "the 3 groups"),
        ({}, {"groups": [1, 2]}, "inconsistent"),
        ({}, {"sample_weight": y}, "same class"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing_fitted(parameters, arguments, message):
    search = TunedSVC(**parameters)
    with pytest.raises(ValueError, match=message):
        search.fit(X, y, **arguments)
    assert not [name for name in vars(search) if name.endswith("_")]


@pytest.mark.parametrize("scoring", ["f1", "precision", "recall", "jaccard", "average_precision"])
@pytest.mark.parametrize("names", [["no", "yes"], [0, 2], [False, True]], ids=str)
def test_scores_of_the_positive_class_do_not_depend_on_its_name(scoring, names):
    named = np.array(names)[y]
    plain = TunedSVC(Cs=[0.3], gammas=[0.5], cv=2, scoring=scoring).fit(X, y)
    renamed = TunedSVC(Cs=[0.3], gammas=[0.5], cv=2, scoring=scoring).fit(X, named)
    assert renamed.best_score_ == plain.best_score_
    assert renamed.score(X, named) == get_scorer(scoring)(plain.best_estimator_, X, y) < 1


def test_a_metric_in_place_of_a_scorer_is_explained():
    with pytest.raises(ValueError, match="make_scorer"):
        TunedSVC(scoring=f1_score).fit(X, y)
