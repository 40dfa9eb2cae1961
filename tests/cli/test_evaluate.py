import json
from contextvars import copy_context
from pathlib import Path

import pytest
import typer

from widemargin import cli, evaluate
from widemargin.text import on_command_line


def test_the_command_says_and_writes_what_the_function_does(run, people):
    flags = "--groups town --folds loo --permutations 3 --gamma 0.1 -C 2 --class-weight tall=2"
    printed = run("evaluate train.csv --json --predictions p.csv --no-scale", flags).json
    keywords = {"groups": "town", "folds": "loo", "permutations": 3, "gamma": 0.1, "C": 2}
    (with_flags := copy_context()).run(on_command_line.set, True)  # as notes name options
    result = with_flags.run(
        evaluate, "train.csv", class_weight={"tall": 2}, scaling="none", **keywords
    )
    assert json.loads(json.dumps(result.to_dict())) == printed
    assert Path("p.csv").read_text() == result.to_csv()
    assert {*printed["group_scores"]} == {"Ely", "Rye", "Wells"}
    promised = "metric", "score", "interval", "baseline", "metrics", "p_value", "n_samples", "notes"
    assert {*promised} <= {*printed}


def test_the_table_has_the_score_its_interval_and_its_baseline(run, people):
    lines = run("evaluate train.csv --test test.csv -C 1 --gamma 0.1").lines
    assert lines[1].split() == ["Accuracy", "100.00%", "88.65%", "to", "100.00%", "50.00%"]


def test_evaluate_and_explain_write_their_reports(run, people):
    assert run("evaluate train.csv -C 1 --gamma 0.1 --folds 2 --report e.html").lines
    assert run("train train.csv -C 1 --gamma 0.1 -o m").lines
    assert run("explain m test.csv --report x.html").lines
    assert "stratified 2-fold cross-validation of 60 rows" in Path("e.html").read_text("utf-8")
    assert "<td>height</td>" in Path("x.html").read_text("utf-8")


def test_it_has_every_flag_of_train_but_the_models_file():
    commands = typer.main.get_command(cli._application()).commands
    ours, theirs = ({p.opts[-1] for p in commands[name].params} for name in ("evaluate", "train"))
    assert (ours - theirs, theirs - ours) == ({"--permutations", "--predictions"}, {"--output"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--folds some", "--folds must be a whole number or loo"),
        ("--predictions train.csv", "train.csv"),
        ("--epsilon 1", "--epsilon does not apply"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(run, people, flags, message):
    assert message in run("evaluate train.csv", flags).error


def test_the_file_of_predictions_is_what_its_name_promises(run, people):
    assert run("evaluate train.csv -C 1 --gamma 0.1 --folds 2 --predictions p.tsv").lines
    assert Path("p.tsv").read_text().startswith("row\tfold\tactual\tprediction\t")
    assert "predictions are text" in run("evaluate train.csv --predictions p.xlsx").error
