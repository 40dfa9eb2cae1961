import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from widemargin import SVC, SVR, load, read, save

FIXED = "-o m -C 10 --gamma 0.1"


def test_columns_are_matched_by_name_and_the_label_may_be_absent(run, people):
    run("train train.csv", FIXED)
    labelled = run("predict m test.csv")
    assert labelled.lines == list(people["size"])
    assert "100.00% (30 of 30)" in labelled.err

    later = people[["born", "town", "weight", "height"]].assign(town="York", extra=1)
    later.to_csv("later.csv", index=False)
    unlabelled = run("predict m later.csv")
    assert unlabelled.lines == labelled.lines
    assert "30 values that training never saw (in town)" in unlabelled.err
    assert "Accuracy" not in unlabelled.err


def test_the_loaded_model_predicts_from_python(run, people):
    run("train train.csv", FIXED)
    model = load("m")
    for X in read("test.csv", like=model.layout).X, read("test.csv").X, pd.read_csv("test.csv"):
        assert list(model.predict(X)) == list(people["size"])


@pytest.mark.parametrize("labels", [("+1", "-1"), ("01", "02"), ("1.0", "2.0"), ("0.5", "1.50")])
def test_labels_come_back_as_they_were_written(run, labels):
    Path("data").write_text("x,y\n1,{0}\n2,{0}\n8,{1}\n9,{1}\n".format(*labels))
    run("train data", FIXED)
    outcome = run("predict m data")
    assert outcome.lines == [labels[0]] * 2 + [labels[1]] * 2
    assert "100.00%" in outcome.err


def test_a_label_stays_text_in_a_spreadsheet_and_on_a_terminal(run):
    Path("data").write_text('x,y\n1,=1+1\n4,"a,b"\n7,-1\n10,"\x1b[2Jx\ny"\n')
    assert "\x1b" not in "".join(run("train data --test data --no-scale", FIXED)[1:])
    assert run("predict m data").lines == ["=1+1", "a,b", "-1", r"\x1b[2Jx\ny"]
    run("predict m data -o out.csv")
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert rows[:3] == [["'=1+1"], ["a,b"], ["-1"]]


def test_the_model_remembers_the_index_base(run):
    Path("train").write_text("1 0:7\n2 1:7\n")
    Path("test").write_text("2 1:7\n")
    run("train train", FIXED)
    assert run("predict m test").lines == ["2"]


def test_a_file_of_many_chunks_is_predicted_and_scored_as_a_whole(run, monkeypatch):
    X = np.sort(np.random.default_rng(0).normal(size=(400, 2)), axis=0)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=X[:, 0] ** 3)
    table.to_csv("data.csv", index=False)
    run("train data.csv --epsilon 0.1", FIXED)
    expected = load("m").predict(table)
    monkeypatch.setattr("widemargin.io.source.BLOCK", 2000)
    outcome = run("predict m data.csv")
    assert np.array(outcome.lines, dtype=float) == pytest.approx(expected)
    assert f"{r2_score(table['y'], expected):.4f}" in outcome.err


def test_a_bad_row_leaves_the_earlier_output(run, people):
    run("train train.csv", FIXED)
    Path("out").write_text("earlier")
    people.assign(height="tall").to_csv("bad.csv", index=False)
    assert "line 2, column 'height'" in run("predict m bad.csv -o out").error
    assert Path("out").read_text() == "earlier"


def test_probabilities_are_a_table(run, people):
    run("train train.csv", FIXED)
    assert "train a classifier with --probability" in run("predict m test.csv --probability").error
    run("train train.csv --probability", FIXED)
    run("predict m test.csv --probability -o out.csv")
    table = pd.read_csv("out.csv", index_col="prediction")
    assert list(table.index) == list(table.idxmax(axis=1)) == list(people["size"])
    assert table.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)


def test_an_estimator_saved_from_python_is_applied_as_it_is(run):
    table = pd.DataFrame({"a": [0, 1, 8, 9], "b": [9, 8, 1, 0]})
    table[["b", "a"]].to_csv("swapped.csv", index=False)
    save(SVC().fit(table, [*"xxyy"]), "named")
    assert run("predict named swapped.csv").lines == [*"xxyy"]
    save(plain := SVR().fit(table.to_numpy(), [1, 2, 3, 4]), "plain")
    expected = plain.predict(table[["b", "a"]].to_numpy())
    assert [*map(float, run("predict plain swapped.csv").lines)] == pytest.approx(expected)


def test_an_interval_and_the_kept_columns_make_a_table(run, people, monkeypatch):
    run("train train.csv --target height --epsilon 1", FIXED)
    later = people.assign(id=[f"{k:03}" for k in range(30)])
    later.iloc[20, later.columns.get_loc("weight")] = 7000
    later.to_csv("later.csv", index=False)
    monkeypatch.setattr("widemargin.io.source.BLOCK", 300)
    outcome = run(
        "predict m later.csv --interval 0.9 --keep id --keep town --keep height -o out.csv"
    )
    table = pd.read_csv("out.csv", dtype={"id": str})
    assert list(table) == ["id", "town", "height", "prediction", "low", "high", "unfamiliar"]
    assert table.iloc[:, :3].values.tolist() == later[["id", "town", "height"]].values.tolist()
    ends = np.column_stack(load("m").predict_interval(later, 0.9))
    assert table[["low", "high"]].to_numpy() == pytest.approx(ends)
    assert list(np.flatnonzero(table["unfamiliar"] == "yes")) == [20]
    assert "not to be trusted: 1 of 30 rows (row 21)" in outcome.err
    plain = run("predict m later.csv")
    assert [*map(float, plain.lines)] == pytest.approx(list(table["prediction"]))
    assert "(row 21)" in plain.err


def test_a_set_lists_its_classes(run, people):
    run("train train.csv --ignore height", FIXED)
    head, *rows = csv.reader(run("predict m test.csv --interval 0.9").lines)
    assert head == ["prediction", "set", "unfamiliar"]
    members = [[name in row[1].split("|") for name in ("short", "tall")] for row in rows]
    assert members == load("m").predict_set(people, 0.9).tolist()
    assert [True, True] in members


def test_a_kept_column_stays_text(run):
    Path("data").write_text("x,y\n1,a\n2,a\n8,b\n9,b\n")
    Path("new").write_text('=who,x\n=1+1,1\n"@a,b",2\nNA,8\n-1,9\n')
    run("train data", FIXED)
    rows = csv.reader(run("predict m new --keep =who").lines)
    assert [row[0] for row in rows] == ["'=who", "'=1+1", "'@a,b", "NA", "-1"]
    assert "new: there is no column 'name'" in run("predict m new --keep name").error


def test_without_a_header_a_column_is_kept_by_its_position(run):
    Path("data").write_text("007,1.5,a\n008,2.5,a\n009,8.5,b\n010,9.5,b\n")
    run("train data --ignore 1 --target 3", FIXED)
    assert run("predict m data --keep 1").lines[1:3] == ["007,a,no", "008,a,no"]


def test_an_older_model_says_that_it_has_no_held_out_errors(run):
    older = Path(__file__).parents[1] / "exchange/kept/version-1/table.model"
    assert "older release" in run("predict", older, "sample:iris --interval 0.9").error


def test_a_threshold_is_told_and_never_lost_in_an_export(run):
    run("train sample:breast_cancer --threshold sensitivity=0.99", FIXED)
    assert "for a sensitivity of 99%" in run("inspect m").out
    assert "note: the cut-off is malignant from" in run("predict m sample:breast_cancer").err
    assert "cannot express a threshold" in run("export m out").error
