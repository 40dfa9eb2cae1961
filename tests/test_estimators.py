"""`Classifier` and `Regressor` are `train`, and are at home in scikit-learn."""

import io
import pickle
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from widemargin import Classifier, Regressor, compress, explain, load, predict, save, to_onnx, train
from widemargin.options.catalogue import TrainOptions
from widemargin.options.declaration import declared_in

FIXED = {"C": 3, "gamma": 0.2}
QUICK = FIXED | {"independent": True}
WEIGHTS = "a weight of two is one row in the folds and the scaling, and a repeated row is two"

random = np.random.default_rng(0)
X = pd.DataFrame({"age": random.normal(50, 15, 60), "town": random.choice(["Ely", "Rye"], 60)})
AMOUNT = X["age"] / 15 + 2 * (X["town"] == "Ely") + random.normal(0, 0.3, 60)
y = np.where(AMOUNT.median() < AMOUNT, "high", "low")
X.loc[::10, "age"] = np.nan


@parametrize_with_checks(
    [Classifier(**QUICK), Regressor(epsilon=0.1, **QUICK)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": WEIGHTS for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_the_parameters_are_the_options_of_train_with_their_types_and_defaults():
    about_files = {"target", "format", "encoding", "header", "sheet", "transpose", "labels"}
    others = {"window", "step", "test", "task", "groups", "sample_weight", "seed", "jobs"}
    options = declared_in(TrainOptions)
    ours = Classifier().get_params() | Regressor().get_params()
    assert ours.keys() ^ options.keys() == about_files | others | {"n_jobs", "random_state"}
    hints = get_type_hints(Classifier) | get_type_hints(Regressor)
    for name in ours.keys() & options.keys():
        assert ours[name] == options[name].default
        assert hints[name] == get_args(TrainOptions.__annotations__[name])[0]


def test_the_default_is_the_model_of_train_with_its_weights_and_seed():
    weights = np.arange(60) % 3 + 1
    fitted = Classifier(random_state=3).fit(X, y, sample_weight=weights)
    expected = train(X, y, seed=3, sample_weight=weights).predict_proba(X)
    np.testing.assert_array_equal(fitted.predict_proba(X), expected)
    assert fitted.predict(X.iloc[1].to_dict()) == fitted.predict(X)[1]
    assert fitted.feature_names_in_.tolist() == ["age", "town"]


@pytest.mark.parametrize(
    "classes", [[0.0, 1.0], [False, True], ["Yes", "yes"], ["1.5", "10"], [-999, 2]]
)
def test_answers_are_the_callers_own_labels(classes):
    labels = np.array(classes)[(y == "high").astype(int)]
    fitted = Classifier(**QUICK).fit(X, labels)
    np.testing.assert_array_equal(fitted.classes_, np.unique(labels), strict=True)
    assert fitted.score(X, labels) > 0.8


def test_the_task_is_never_inferred():
    assert Regressor(**QUICK).fit(X, y == "high").model_.task == "regression"


def test_several_targets_have_a_column_each():
    Y = pd.DataFrame({"a": AMOUNT, "b": -AMOUNT})
    assert Regressor(**QUICK).fit(X, Y).score(X, Y) > 0.7
    assert Classifier(**QUICK).fit(X, Y.median() < Y).score(X, Y.median() < Y) > 0.8


def test_a_raw_frame_goes_through_a_search_and_a_pipeline():
    assert cross_val_score(Classifier(**QUICK), X, y, cv=2, scoring="roc_auc").min() > 0.8
    pipeline = make_pipeline(FunctionTransformer(), Regressor(epsilon=0.1, **QUICK))
    search = GridSearchCV(pipeline, {"regressor__C": [1e-4, 3]}, cv=2).fit(X, AMOUNT)
    assert search.best_params_ == {"regressor__C": 3}


def test_groups_are_routed_to_the_inner_folds():
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"groups": np.arange(60) // 3}
        found = cross_validate(
            Classifier(**FIXED), X, y, cv=GroupKFold(2), params=params, return_estimator=True
        )
    assert [each.model_.errors.units for each in found["estimator"]] == [10, 10]


def test_a_frame_of_polars_is_that_of_pandas():
    pl = pytest.importorskip("polars")
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(60) * 7 % 31, "D")
    ours = X.assign(seen=days, ward=pd.Categorical([*"123"] * 20))
    theirs = pl.DataFrame(
        {
            "age": pl.Series(X["age"].to_numpy(), nan_to_null=True),
            "town": X["town"].tolist(),
            "seen": days.date.tolist(),
            "ward": pl.Series([*"123"] * 20, dtype=pl.Categorical),
        }
    )
    expected = Classifier(**QUICK).fit(ours, y).decision_function(ours)
    fitted = Classifier(**QUICK).fit(theirs, pl.Series(y))
    np.testing.assert_allclose(fitted.decision_function(theirs[:, ::-1]), expected)


def test_it_goes_wherever_a_model_does():
    fitted, file = Classifier(**QUICK).fit(X, y), io.BytesIO()
    expected = fitted.predict(X).tolist()
    save(fitted, file)
    assert load(io.BytesIO(file.getvalue())).predict(X).tolist() == expected
    assert pickle.loads(pickle.dumps(fitted)).predict(X).tolist() == expected
    assert predict(fitted, X).predictions.tolist() == expected
    assert {*explain(fitted, X, y)["name"]} == {"age", "town"}
    assert compress(fitted, X, vectors=5).compression.vectors_after == 5
    with pytest.raises(NotFittedError):
        save(clone(fitted), file)
    pytest.importorskip("onnx")
    assert to_onnx(fitted) == to_onnx(fitted.model_)


def test_probabilities_are_offered_only_where_there_are_any():
    assert hasattr(Classifier(), "predict_proba")
    assert hasattr(Classifier(C=1, probability=True), "predict_proba")
    assert not hasattr(Classifier(C=1), "predict_proba")
    assert not hasattr(Classifier(kernel="rbf"), "predict_proba")
