"""A later file gets answers only if it means what the training file meant."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

from widemargin import load, predict, save, train
from widemargin.io import source

FIXED = {"C": 3, "gamma": 0.1}


def clinic(seed, rows):
    """Glucose, weight and smoking decide. The shoe size and the ward do not."""
    random = np.random.default_rng(seed)
    z, smokes = random.normal(size=(rows, 3)), random.random(rows) < 0.5
    table = pd.DataFrame(z * [1, 12, 2] + [5.5, 75, 40], columns=["glucose", "weight", "shoe"])
    table["smoker"], table["ward"] = np.where(smokes, "yes", "no"), random.choice([*"AB"], rows)
    table["remark"], table["site"] = np.nan, 1
    risk = z[:, 0] + z[:, 1] + 2 * smokes - 1 + random.normal(0, 0.4, rows)
    return table.round(2).assign(ill=np.where(risk > 0, "ill", "well"))


NEW = clinic(1, 60)


@pytest.fixture(scope="module", params=[{}, FIXED], ids=["learnt", "rbf"])
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clinic") / "model"
    save(train(clinic(0, 200), target="ill", **request.param), path)
    return load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"glucose": np.nan}, "no values in 'glucose'"),
        ({"glucose": -999}, "no values in 'glucose'"),
        ({"smoker": None}, "no values in 'smoker'"),
        ({"smoker": NEW["smoker"].map({"yes": "oui", "no": "non"})}, "categories in 'smoker'"),
        ({"glucose": NEW["glucose"] * 18}, "values in 'glucose' lie far"),
        ({"weight": NEW["weight"] * 2.2}, "values in 'weight' lie far"),
        ({"weight": NEW["weight"] / 1000}, "values in 'weight' lie far"),
        ({"weight": NEW["weight"] / 3.5}, "values in 'weight' are far smaller"),
        ({"shoe": NEW["shoe"] * 10}, "values in 'shoe' lie far"),
    ],
)
def test_a_file_that_means_something_else_is_refused_unless_forced(model, change, cause, tmp_path):
    NEW.assign(**change).to_csv(path := tmp_path / "later.csv", index=False)
    for later in path, NEW.assign(**change):
        with pytest.raises(ValueError, match=f"does not match.*{cause}.*force=True"):
            predict(model, later, output=(written := io.StringIO()))
        assert not written.getvalue()
    forced = predict(model, path, force=True)
    assert len(forced.predictions) == 60
    assert "does not match" in "".join(forced.notes)


@pytest.mark.parametrize(
    "change", [{"shoe": np.nan}, {"ward": "C"}, {"remark": "late"}, {"site": "north"}]
)
def test_a_column_that_does_not_matter_blocks_nothing(model, change, tmp_path):
    NEW.assign(**change).to_csv(path := tmp_path / "later.csv", index=False)
    for later in path, NEW.assign(**change), NEW.drop(columns=["remark", "site"]):
        assert predict(model, later).scores.score > 0.8


def test_a_few_odd_rows_are_marked_and_never_refused(model):
    odd = NEW.assign(glucose=NEW["glucose"].mask(NEW.index < 3, 100))
    odd.loc[3, ["glucose", "weight", "shoe", "smoker", "ward"]] = np.nan
    assert_array_equal(np.flatnonzero(predict(model, odd).unfamiliar), range(4))
    assert predict(model, odd[:4]).unfamiliar.all()


def test_other_spellings_and_units_give_the_same_answers(model):
    later = NEW.assign(
        smoker=NEW["smoker"].str[0].str.upper(), weight=NEW["weight"].map("{} kg".format)
    )
    assert_array_equal(model.predict(later), model.predict(NEW))


def test_a_model_warns_of_what_predict_refuses(model):
    with pytest.warns(UserWarning, match="no values in 'glucose'"):
        model.predict(NEW.assign(glucose=np.nan))
    with warnings.catch_warnings(action="error"):
        model.predict(NEW)


def test_a_long_file_is_judged_as_a_whole(tmp_path, monkeypatch):
    model, later = train(clinic(0, 200), target="ill", **FIXED), clinic(2, 3000)
    later.loc[:1500, "glucose"] = np.nan
    later.to_csv(path := tmp_path / "later.csv", index=False)
    monkeypatch.setattr(source, "BLOCK", 1 << 10)
    assert_array_equal(predict(model, path).predictions, model.predict(later))


def test_a_column_that_was_mostly_empty_may_be_empty():
    table = clinic(0, 400)
    table.loc[40:, "glucose"] = np.nan
    model = train(table[["glucose", "shoe", "ill"]], target="ill", **FIXED)
    assert len(predict(model, NEW[:12].assign(glucose=np.nan)).predictions) == 12


def test_shares_are_not_taken_for_percentages():
    share = np.random.default_rng(0).uniform(0, 100, 80).round(1)
    table = pd.DataFrame({"fat": [f"{value}%" for value in share], "shoe": clinic(0, 80)["shoe"]})
    model = train(table, share / 10 + table["shoe"] / 2, epsilon=0.1, **FIXED)
    with pytest.raises(ValueError, match="'fat' are far smaller"):
        predict(model, table.assign(fat=share / 100))


def test_a_dead_sensor_is_refused_but_a_dry_month_is_not():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"flow": random.uniform(0, 100, 200), "rain": random.normal(size=200)})
    table["rain"] = table["rain"].clip(0)
    model = train(table, table["flow"] / 50 + table["rain"], epsilon=0.1, **FIXED)
    assert len(predict(model, table.assign(rain=0)).predictions) == 200
    with pytest.raises(ValueError, match="values in 'flow'"):
        predict(model, table.assign(flow=0))


def test_one_of_many_columns_that_move_together_is_missed_in_another_unit():
    X, y = load_wine(return_X_y=True, as_frame=True)
    with pytest.raises(ValueError, match="'magnesium' lie far"):
        predict(train(X, y, **FIXED), X.assign(magnesium=2.2 * X["magnesium"]))


def test_of_sheets_that_are_alike_a_model_reads_its_own(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "both.xlsx") as book:
        clinic(0, 40).to_excel(book, sheet_name="Old", index=False)
        clinic(1, 50).to_excel(book, sheet_name="New", index=False)
    assert len(predict(train(path, sheet="new", **FIXED), path).predictions) == 50


def test_rows_that_are_only_later_get_a_forecast():
    table = clinic(0, 260).assign(day=pd.date_range("2020-01-01", periods=260))
    model = train(table[:200], target="ill", independent=True, **FIXED)
    later = table[200:].assign(day=table["day"][200:] + pd.Timedelta(days=900))
    assert predict(model, later).unfamiliar.all()


def test_a_one_class_model_may_find_every_row_unusual():
    X = np.random.default_rng(0).normal(size=(100, 3))
    model = train(X, task="one-class")
    assert (predict(model, X + 50).predictions == -1).all()
    with pytest.raises(ValueError, match="no values in 'feature 1'"):
        predict(model, X * np.nan)


def test_a_wide_table_is_refused_when_much_of_it_is_empty():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 400)) + (y := np.arange(60) % 2)[:, None]
    model = train(X, y, kernel="linear", C=1)
    assert predict(model, np.where(np.arange(400) < 5, np.nan, X), y).scores.score == 1
    with pytest.raises(ValueError, match="no values in"):
        predict(model, np.where(np.arange(400) < 200, np.nan, X))


def test_a_dead_channel_of_a_log_is_refused():
    time = np.arange(2000) / 50
    log = pd.DataFrame({"x": np.sin(time * np.where(time < 20, 6, 15)), "z": np.cos(time)})
    model = train(log.assign(doing=np.where(time < 20, "walk", "run")), window=100, C=1)
    with pytest.raises(ValueError, match="no values in 'x'"):
        predict(model, log.assign(x=np.nan))


def test_unused_columns_of_a_file_without_a_header_may_hold_anything(tmp_path):
    table = clinic(0, 100)[["glucose", "site", "weight", "ill"]]
    table.to_csv(path := tmp_path / "d.csv", index=False, header=False)
    model = train(path, **FIXED)
    expected = predict(model, path).predictions
    table.assign(site="north").to_csv(path, index=False, header=False)
    assert_array_equal(predict(model, path).predictions, expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, None),
        ({"glucose": np.nan}, "no values in 'glucose'"),
        ({"smoker": NEW["smoker"].map({"yes": "oui", "no": "non"})}, "categories in 'smoker'"),
        ({"weight": NEW["weight"] * 2.2}, "values in 'weight' lie far"),
        ({"weight": NEW["weight"] / 3.5}, "values in 'weight' are far smaller"),
    ],
)
def test_test_rows_that_do_not_match_are_scored_with_the_cause(change, cause):
    test = NEW.assign(**change)
    training = train(clinic(0, 200), target="ill", test=test, independent=True, **FIXED).training
    notes = [note for note in training.notes if "do not match" in note]
    assert training.test.n_samples == len(NEW)
    assert [cause in note for note in notes] == ([True] if cause else [])
