"""Each command gives what its function gives."""

import inspect
import json
import re
from contextvars import copy_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from sklearn.datasets import dump_svmlight_file

import widemargin
from widemargin import cli, compare, load, predict, read, save, text, train
from widemargin.engine.kernels import NAMES


@pytest.fixture
def files(run, people):
    """train.csv with a slip in a label, sparse rows and series."""
    Path("train.csv").write_text(Path("train.csv").read_text().replace("tall", "Tall.", 1))
    random, y = np.random.default_rng(0), np.arange(24) % 2
    X = random.random((24, 30)) * (random.random((24, 30)) < 0.2) + np.eye(30)[y]
    dump_svmlight_file(X, 2 * y - 1, "rows.svm", query_id=np.arange(24) // 4)
    waves = np.sin(np.arange(20) * (0.3 + y[:12, None, None])) + random.normal(0, 0.1, (12, 2, 20))
    cases = [":".join(",".join(map(str, channel)) for channel in case) for case in waves]
    lines = [f"{case}:{'ab'[row % 2]}" for row, case in enumerate(cases)]
    Path("waves.ts").write_text(
        "\n".join(["@problemName w", "@classLabel true a b", "@data", *lines])
    )


@pytest.mark.parametrize(
    ("path", "flags", "keywords"),
    [
        ("train.csv", "", {}),
        ("rows.svm", "", {}),
        ("waves.ts", "", {}),
        (
            "train.csv",
            "--kernel rbf,linear -C 2 --class-weight tall=3 --groups town --folds 3 --seed 5",
            {"kernel": ["rbf", "linear"], "C": 2, "class_weight": {"tall": 3}}
            | {"groups": "town", "folds": 3, "seed": 5},
        ),
        (
            "rows.svm",
            "--no-scale --groups qid --gamma 1 --probability --class-weight +1=2 --metric f1",
            {"scaling": "none", "groups": "qid", "gamma": 1, "probability": True}
            | {"class_weight": {1: 2}, "metric": "f1"},
        ),
        ("rows.svm", "--task regression --nu 0.5 -C 3", {"task": "regression", "nu": 0.5, "C": 3}),
        ("waves.ts", "--channel 2 --seed 1", {"channel": 2, "seed": 1}),
        ("waves.ts", "--kernel laplacian --folds 2", {"kernel": "laplacian", "folds": 2}),
    ],
)
def test_train_saves_and_says_the_same(run, files, path, flags, keywords):
    printed = run("train --json -o by-command", path, "--test", path, flags).json
    data = read(path)
    (with_flags := copy_context()).run(text.on_command_line.set, True)  # as notes name options
    model = with_flags.run(train, data, test=read(path, like=data.layout), **keywords)
    save(model, "by-function")
    first, second = load("by-command"), load("by-function")
    method = "predict" if model.task == "regression" else "decision_function"
    np.testing.assert_array_equal(getattr(first, method)(data.X), getattr(second, method)(data.X))
    assert (first.layout, first.spellings) == (second.layout, second.spellings)
    said = json.loads(json.dumps(model.training.to_dict()))
    assert said | {"fit_seconds": 0} == printed | {"fit_seconds": 0}


def test_predict_says_the_same(run, people):
    run("train train.csv -C 1 --gamma 0.1 --probability -o m")
    people.assign(town="York").to_csv("later.csv", index=False)
    outcome = run("predict m later.csv --probability -o out.csv")
    result, written = predict("m", "later.csv", probability=True), pd.read_csv("out.csv")
    assert list(result.predictions) == list(written["prediction"])
    assert result.probabilities == pytest.approx(written[["short", "tall"]].to_numpy(), abs=1e-6)
    assert result.scores.facts["accuracy"] in outcome.err
    assert [f"note: {note}" for note in result.notes] == outcome.err.splitlines()[:2]


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--folds 3 --seed 2 --kernel rbf", {"folds": 3, "seed": 2, "kernel": "rbf"}),
        (
            "--groups town --ignore height --kernel rbf",
            {"groups": "town", "ignore": "height", "kernel": "rbf"},
        ),
        ("--test test.csv --kernel linear", {"test": "test.csv", "kernel": "linear"}),
    ],
)
def test_compare_says_the_same(run, files, flags, keywords):
    printed = run("compare train.csv --rivals knn --json", flags).json
    (with_flags := copy_context()).run(text.on_command_line.set, True)
    said = with_flags.run(compare, read("train.csv"), rivals=["knn"], **keywords).to_dict()
    for row in said["results"] + printed["results"]:
        del row["fit_seconds"], row["predict_seconds"]
    assert said == printed
    assert any("'Tall.' as 'tall'" in note for note in said["notes"])


@pytest.mark.parametrize("name", ["train", "evaluate", "explain", "predict", "compare"])
def test_every_option_but_those_for_output_is_a_keyword(name):
    command = typer.main.get_command(cli._application()).commands[name]
    flags = {p.opts[-1].lstrip("-") for p in command.params if p.param_type_name == "option"}
    keywords = {
        k.replace("_", "-") for k in inspect.signature(getattr(widemargin, name)).parameters
    }
    assert flags - keywords <= {"output", "report", "json", "csv", "markdown", "no-scale"}


@pytest.mark.parametrize(
    ("flags", "keywords", "flag", "keyword"),
    [
        ("--cache-size 0", {"cache_size": 0}, "--cache-size must", "^cache_size must"),
        ("--folds 99", {"folds": 99}, "--folds 99 is more", "^folds=99 is more"),
        ("--nu 0.5 -C 1", {"nu": 0.5, "C": 1}, "-C does not", "^C does not"),
        ("--target born", {"target": "born"}, "with --target", "with target=...$"),
    ],
)
def test_an_error_spells_the_option_as_the_caller_did(run, people, flags, keywords, flag, keyword):
    assert flag in run("train train.csv", flags).error
    with pytest.raises(ValueError, match=keyword):
        train("train.csv", **keywords)


@pytest.mark.parametrize("command", ["train", "compare"])
def test_the_help_names_every_kernel_that_rows_can_have(run, command):
    assert {*NAMES} - {*re.findall(r"\w+", run(f"{command} --help").out)} == {"precomputed"}
