"""Frames and arrays mean what a file of them would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widemargin import evaluate, explain, predict, read, train

FIXED = {"C": 3, "gamma": 0.2}
random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "dose": random.normal(20, 3, 60).round(2),
        "visits": random.integers(0, 9, 60).astype(float),
        "town": random.choice(["Ely", "Rye"], 60).astype(object),
        "smokes": (random.random(60) < 0.5).astype(object),
    }
)
Y = pd.Series(np.where(TABLE["dose"] + random.normal(0, 1, 60) > 20, "ill", "well"), name="y")
TABLE.iloc[[3, 9, 11, 20], :] = TABLE.iloc[[3, 9, 11, 20], :].mask(np.eye(4, dtype=bool))


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow", "objects"])
def test_a_frame_with_pandas_own_missing_value_is_the_same_frame(backend):
    if backend == "pyarrow":
        pytest.importorskip("pyarrow")
    whole = TABLE.assign(y=Y.mask(Y.index == 5))
    if backend == "objects":
        nullable = whole.astype(object).where(whole.notna(), pd.NA)
    else:
        nullable = whole.convert_dtypes(dtype_backend=backend)
    model, plain = (train(each, target="y", **FIXED) for each in (nullable, whole))
    assert_allclose(model.decision_function(nullable), plain.decision_function(whole))
    assert predict(model, nullable).scores.score == predict(plain, whole).scores.score
    assert evaluate(nullable, target="y", folds=2, **FIXED).score > 0.6
    assert explain(model, nullable)["name"][0] == "dose"
    pd.testing.assert_frame_equal(read(nullable).X, read(whole).X)


def test_a_frame_keeps_what_text_would_lose():
    frame = pd.DataFrame(
        {"a,b": ['say "hi"', "x\ny", "Total"], 7: [1.234, 2e-320, 3.0], "y": [*"pqp"]}
    )
    data = read(frame)
    assert data.X.to_numpy().tolist() == frame.iloc[:, :2].to_numpy().tolist()
    assert data.feature_names == ["a,b", "7"]


def test_codes_in_an_array_are_missing_in_training_and_later():
    X = np.random.default_rng(1).normal(20, 2, (80, 2))
    y, coded = X.sum(axis=1), X.copy()
    X[:6, 0], coded[:6, 0] = np.nan, -200
    model, plain = (train(each, y, epsilon=0.1, **FIXED) for each in (coded, X))
    assert coded[0, 0] == -200
    assert_array_equal(model.predict(coded), plain.predict(X))
    assert model.predict([[20, -200]]) == plain.predict([[20, np.nan]])
    assert len(train(X, np.where(np.arange(80) < 4, -999, y), C=1, gamma=1).training.data) == 76


def test_digits_in_text_stay_categories_and_numbers_can_be_declared_so():
    codes = np.arange(60) % 3 * 10
    frame = pd.DataFrame({"dose": TABLE["dose"], "code": codes})
    as_text = train(frame.astype({"code": str}), Y, **FIXED)
    for X, name in (frame, "code"), (frame.to_numpy(), "feature 2"):
        declared = train(X, Y, categorical=name, **FIXED)
        assert declared.preparation.transform(X).shape[1] == 4
        assert_allclose(declared.decision_function(X), as_text.decision_function(frame))


def test_a_later_frame_is_converted_by_the_model_itself():
    model = train(TABLE.assign(dose=TABLE["dose"].map("{} mg".format, "ignore")), Y, **FIXED)
    in_grams = TABLE.assign(dose=(TABLE["dose"] / 1000).map("{} g".format, "ignore"))
    assert_allclose(model.decision_function(in_grams), model.decision_function(TABLE))


def test_labels_in_two_spellings_are_one_class_but_genotypes_are_not():
    twice = Y.mask(Y.index % 2 == 0, Y.str.title())
    assert len(train(TABLE, twice, **FIXED).classes_) == 2
    assert len(train(TABLE, ["AA", "Aa", "aa"] * 20, **FIXED).classes_) == 3
    model = train(TABLE, (Y == "ill").astype(int), **FIXED)
    scores = [predict(model, TABLE, y).scores.score for y in (Y == "ill", (Y == "ill") * 1)]
    assert scores[0] == scores[1] > 0.8


def test_a_unit_is_converted_from_a_frames_header_and_from_rows_that_were_read():
    model = train(TABLE.rename(columns={"dose": "dose (mg)"}), Y, **FIXED)
    expected = predict(model, TABLE.rename(columns={"dose": "dose (mg)"})).predictions
    grams = TABLE.assign(dose=TABLE["dose"] / 1000)
    in_cells = grams.assign(dose=grams["dose"].map("{} g".format, "ignore"))
    already_read = read(in_cells.rename(columns={"dose": "dose (mg)"}), target=False)
    for later in grams.rename(columns={"dose": "Dose [g]"}), already_read:
        assert_array_equal(predict(model, later).predictions, expected)


def test_a_row_whose_label_is_a_code_is_not_scored():
    X = np.random.default_rng(1).normal(20, 2, (80, 2))
    y = np.where(np.arange(80) < 4, -999, X.sum(axis=1))
    model = train(X, y, epsilon=0.1, **FIXED)
    assert model.score(X, y) == pytest.approx(model.score(X[4:], y[4:]))
