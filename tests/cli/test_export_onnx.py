"""`export MODEL FILE.onnx`. The graphs themselves are tested in `exchange/test_onnx.py`."""

from pathlib import Path

import pytest

from widemargin import load

pytest.importorskip("onnx", reason="needs the extra `onnx`")
onnxruntime = pytest.importorskip("onnxruntime", reason="needs onnxruntime, to run the graphs")


def test_the_file_predicts_from_the_inputs_that_were_printed(run, people):
    run("train train.csv -C 1 --gamma 0.2 --ignore born --probability -o m")
    done = run("export m m.ONNX")
    assert [" ".join(line.split()) for line in done.lines] == [
        "Wrote m.ONNX",
        "input X float64 rows x 2 height, weight",
        "input categories string rows x 1 town",
        "output label string rows",
        "output probabilities float64 rows x 2 short, tall",
        "output scores float64 rows",
    ]
    assert "missing category" in done.err
    feed = {
        "X": people[["height", "weight"]].to_numpy(),
        "categories": people[["town"]].to_numpy(str),
    }
    [labels] = onnxruntime.InferenceSession(Path("m.ONNX").read_bytes()).run(["label"], feed)
    assert labels.tolist() == load("m").predict(people).tolist()


def test_it_says_how_to_give_dates(run, people):
    run("train train.csv --kernel auto -o m")
    assert "give born as days since 1970-01-01" in run("export m m.onnx").err


def test_a_refusal_names_the_column_and_leaves_no_file(run, people):
    says = [f"it is number {n}" for n in range(len(people))]
    people.assign(says=says).iloc[:, [-1, *range(people.shape[1])]].to_csv("text.csv", index=False)
    run("train text.csv -C 1 --gamma 0.2 -o m")
    assert "free text (says); train with --ignore" in run("export m m.onnx").error
    assert not Path("m.onnx").exists()


def test_float32_is_asked_for_by_a_flag_and_its_error_is_told(run, people):
    run("train train.csv -C 1 --gamma 0.2 -o m")
    assert "float32 is used for 1 kernel sum," in run("export m m.onnx --precision float32").err
    assert "--precision must be" in run("export m m.onnx --precision half").error
    assert "is for ONNX" in run("export m m.svm --precision float32").error
