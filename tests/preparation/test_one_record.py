"""A record means what its row does in a frame or a file, by the shortcut or without it."""

import pickle
import warnings
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from widemargin import predict, train
from widemargin.preparation import table as tables
from widemargin.preparation.tally import Tally

FIXED = {"C": 1, "gamma": 0.2}
RECORD = {"age": 61, "weight (kg)": 70.5, "town": "Ely", "ward": 2, "seen": "2024-03-05"}


def people(rows=80):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "weight (kg)": random.normal(75, 9, rows).round(1),
            "town": random.choice(["Ely", "Rye", "Bath", None], rows),
            "ward": random.integers(1, 4, rows),
            "seen": pd.to_datetime(random.integers(19000, 19900, rows), unit="D"),
            "same": 1.0,
        }
    )
    frame["risk"] = frame["age"] + frame["weight (kg)"] + 20 * (frame["town"] == "Ely")
    frame["risk"] += random.normal(0, 9, rows)
    frame.loc[:5, "weight (kg)"] = -999
    return frame


@cache
def model_of(kind):
    X, y = people().drop(columns="risk"), people()["risk"]
    options = {"categorical": "ward", "independent": True}
    if kind == "learnt":
        return train(X, y > 140, **options)
    if kind == "several":
        return train(X, pd.DataFrame({"a": y > 140, "b": y > 120}), **options, **FIXED)
    more = {"stated": {"missing": ["unknown", "77"]}, "selected": {"select": 3}}.get(kind, {})
    return train(X, y, **options, **more, **FIXED)


GAPS = st.sampled_from([None, np.nan, pd.NA])
ODD_NUMBERS = [-999, -9999.0, 77, True, np.float32(0.1), np.int8(3), Decimal("-999"), np.inf]
TEXTS = ["61", " 7.5e1 ", "-999", "77.0", "", "?", "NA", "n/a", "1,5", "70 kg", "x", "inf", "1_0"]
NUMBERS = st.floats(-99, 99) | st.integers(-99, 99) | st.sampled_from(ODD_NUMBERS + TEXTS) | GAPS
TOWNS = ["Ely", " rye ", "BATH.", "Hove", "", "?", "unknown", "Unknown", 77, np.str_("Rye")]
MOMENTS = st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1))
DATES = (
    MOMENTS
    | MOMENTS.map(pd.Timestamp)
    | MOMENTS.map(lambda moment: moment.replace(tzinfo=timezone(timedelta(hours=5))))
    | MOMENTS.map(lambda moment: moment.isoformat(timespec="minutes"))
    | st.sampled_from([date(2024, 2, 29), "2024-02-29", "2023-02-29", "25/12/2024", "", pd.NaT])
    | GAPS
)
RECORDS = st.fixed_dictionaries(
    {
        "age": NUMBERS,
        "weight (kg)": NUMBERS,
        "town": st.sampled_from(TOWNS) | GAPS,
        "ward": st.sampled_from([1, 2.0, "3", "03", 9, 77, True]) | GAPS,
        "seen": DATES,
    },
    optional={"same": NUMBERS, "note": st.just(["extra"])},
)


@settings(max_examples=100)
@given(st.sampled_from(["plain", "stated", "selected", "learnt"]), RECORDS)
def test_the_shortcut_gives_the_features_of_the_long_way(kind, record):
    model, quick, long = model_of(kind), Tally(), Tally()
    features = model.input.quickly(record, quick)
    if features is not None:
        expected = model.prepare(pd.DataFrame([record]), long).X
        np.testing.assert_allclose(features, expected, rtol=1e-9, atol=1e-9)
        assert [t for t in quick.treatments if t.unseen] == [t for t in long.treatments if t.unseen]


@pytest.mark.parametrize("kind", ["plain", "stated", "selected", "learnt"])
def test_usual_rows_take_the_shortcut(kind):
    model, rows = model_of(kind), people()[3:9]
    for X in RECORD, RECORD | {"age": "61", "town": None}, rows, rows.iloc[0]:
        np.testing.assert_array_equal(model.input.quickly(X, Tally()), model.prepare(X, Tally()).X)


def test_the_shortcut_makes_sparse_rows_too(monkeypatch):
    monkeypatch.setattr(tables, "_MOST_DENSE_INDICATORS", 1)
    model = train(people(), target="risk", categorical="ward", independent=True, **FIXED)
    quick, long = model.input.quickly(RECORD, Tally()), model.prepare(RECORD, Tally()).X
    assert sparse.issparse(quick)
    assert (quick != long).nnz == 0


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"town": "?", "weight (kg)": -999},
        {"town": None, "age": None, "seen": None},
        {"town": " ELY", "age": "61", "weight (kg)": "155 lb", "seen": "25/12/2024"},
        {"weight (kg)": Decimal("-999"), "id": "p7"},
    ],
)
def test_a_record_has_the_answer_of_its_row_in_a_file(changes, tmp_path):
    model, record = model_of("plain"), RECORD | changes
    pd.DataFrame([record]).to_csv(tmp_path / "row.csv", index=False)
    [expected] = predict(model, tmp_path / "row.csv").predictions
    respelled = {key.upper(): record[key] for key in reversed(record)}
    for X in record, pd.Series(record), respelled, [record], pd.DataFrame([record]):
        assert model.predict(X) == pytest.approx([expected])
    assert model.predict([record] * 2 + people().to_dict("records"))[1] == pytest.approx(expected)
    assert predict(model, record).predictions == pytest.approx([expected])


@pytest.mark.parametrize(
    ("kind", "methods"),
    [
        ("plain", ["predict_interval", "is_unfamiliar"]),
        ("learnt", ["predict", "predict_proba", "decision_function", "predict_set"]),
        ("several", ["predict", "decision_function", "predict_set"]),
    ],
)
def test_every_method_gives_an_array_of_one(kind, methods):
    model, frame = model_of(kind), people()
    for name in methods:
        whole = np.array(getattr(model, name)(frame), float)
        expected = whole[:, 7:8] if name == "predict_interval" else whole[7:8]
        for X in frame.iloc[7].to_dict(), model.prepare(frame.iloc[7]):
            np.testing.assert_allclose(getattr(model, name)(X), expected, strict=False)
            assert np.shape(getattr(model, name)(X)) == expected.shape


def test_predicting_leaves_nothing_in_a_pickle_and_sees_a_replaced_part():
    model = pickle.loads(pickle.dumps(model_of("learnt")))
    before = pickle.dumps(model)
    model.predict(RECORD)
    assert pickle.dumps(model) == before
    other = model_of("selected")
    model.preparation, model.layout, model.estimator = other.preparation, other.layout, other.svm
    np.testing.assert_array_equal(model.prepare(RECORD).X, other.prepare(RECORD).X)


def test_an_unseen_category_is_warned_of_at_the_callers_line():
    with pytest.warns(UserWarning, match="never saw .in town") as caught:
        model_of("plain").predict(RECORD | {"town": "Hove"})
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"age": 61, "ward": 1, "seen": None, "weight (kg)": 1}, "lacks columns .*: town"),
        ({}, "lacks columns .*: age"),
        ([RECORD, {k: v for k, v in RECORD.items() if k != "age"}], "record 2 lacks 'age'"),
        (RECORD | {"town": ["Ely"]}, "'town' must be one value, not a list"),
        (RECORD | {"age": "old"}, "'age': 'old' is not a finite number"),
        (RECORD | {"age": np.inf}, "'age' is infinite"),
        (pd.Series([1, 2], ["age", "age"]), "same name: age"),
        ("Ely", "only for a model of one column, and this one takes age"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(X, message):
    with pytest.raises(ValueError, match=message):
        model_of("plain").predict(X)


def test_a_model_without_names_goes_by_position_and_never_by_the_order_of_keys():
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = train(X, X @ [1, 2, 3], **FIXED)
    expected, (a, b, c) = model.predict(X)[:1], X[0]
    for row in pd.Series(X[0], [*"xyz"]), {2: c, 0: a, 1: b}, X[:1], [[a, b, c]]:
        assert model.predict(row) == pytest.approx(expected)
    with pytest.raises(ValueError, match="without names"):
        model.predict({"x": a, "y": b, "z": c})
    with pytest.raises(ValueError, match="without names"):
        train(sparse.csr_matrix(X * (X > 1)), X[:, 0], **FIXED).predict({2: 1.0})


@pytest.mark.parametrize("is_named", [False, True])
def test_a_string_is_a_record_and_a_series_of_strings_is_a_column(is_named):
    things = ["soup", "bread", "rice", "tea", "cake", "fish"]
    texts = [f"the {a} and {b} were {c}" for a in things for b in things for c in ("good", "bad")]
    model = train(pd.DataFrame({"review": texts}) if is_named else texts, ["+", "-"] * 36, C=1)
    with warnings.catch_warnings(action="error"):
        assert model.predict("the tea was bad").tolist() == ["-"]
        assert model.predict({"review": "the tea was good"}).tolist() == ["+"]
        assert model.predict(pd.Series(texts[:2], ["first", "second"])).tolist() == ["+", "-"]
    if is_named:
        assert model.predict(pd.Series({"id": "7", "review": texts[1]})).tolist() == ["-"]


@pytest.mark.parametrize("labels", [[5, 3, 9], [2, 0, 1], [2, 1, 0], [0, "age", 2021]])
def test_labels_that_do_not_just_count_the_columns_are_names(labels):
    X = np.random.default_rng(0).normal(size=(40, 3)) * [1, 10, 100]
    frame = pd.DataFrame(X, columns=labels)
    model = train(frame, X @ [1, 0.2, 0.03], **FIXED)
    expected, turned = model.predict(X), frame.iloc[:, [1, 2, 0]]
    assert model.predict(turned) == pytest.approx(expected)
    for row in turned[:1], turned.iloc[0], turned.iloc[0].to_dict():
        assert model.predict(row) == pytest.approx(expected[:1])


def test_numbered_keys_out_of_order_are_not_taken_by_position():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[1, 2, 3])
    model, record = train(frame, frame @ [1, 2, 3], **FIXED), frame.iloc[0].to_dict()
    assert model.predict(record) == pytest.approx(model.predict(frame)[:1])
    with pytest.raises(ValueError, match="without names"):
        model.predict(dict(reversed(record.items())))
