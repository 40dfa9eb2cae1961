from pathlib import Path

import pytest

from widemargin import load


@pytest.fixture
def trained(run, people):
    return run("train train.csv --kernel rbf -C 0.1 --gamma 0.1 -o whole.model --json").json


def test_the_new_model_is_saved_with_what_was_lost(run, trained, people):
    lines = run("compress whole.model train.csv --vectors 10 -o small.model").lines
    assert lines[0].split(None, 1) == ["Vectors", f"{trained['n_support']} before, 10 after"]
    assert lines[-2].startswith("Accuracy")
    assert run("predict small.model test.csv").lines == people["size"].tolist()
    lost = run("compress whole.model train.csv --vectors 10 --json").json
    assert lost == load("small.model").compression.to_dict()
    assert lost == run("inspect small.model --json").json["compression"]
    assert "vectors to 10" in run("inspect small.model").out


def test_the_data_needs_no_labels(run, trained, people):
    people.drop(columns="size").to_csv("bare.csv", index=False)
    assert run("compress whole.model bare.csv --vectors 10 --json").json["score_after"] is None


def test_a_small_model_is_copied(run, trained):
    assert "left as it is" in run("compress whole.model train.csv -o same.model").err
    assert Path("same.model").read_bytes() == Path("whole.model").read_bytes()


@pytest.mark.parametrize("output", ["whole.model", "train.csv", "test.csv"])
def test_no_input_or_other_data_is_overwritten(run, trained, output):
    before = Path(output).read_bytes()
    assert output in run("compress whole.model train.csv --vectors 10 -o", output).error
    assert Path(output).read_bytes() == before
