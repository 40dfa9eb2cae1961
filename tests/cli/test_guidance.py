"""What the command tells a newcomer: its help, what to run next, and how far it has come."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from widemargin import cli, evaluate, progress, read
from widemargin.cli import terminal
from widemargin.cli.help import GUIDES

COMMANDS = typer.main.get_command(cli._application()).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses_and_each_option_once(run, name):
    command, out = COMMANDS[name], run(name, "--help").out
    examples = re.findall(rf"^  widemargin {name} (.*)", out.partition("\nExample")[2], re.M)
    assert examples
    assert not re.search(r"\{[A-Z]+\}|<(str|path|list)", out)
    for example in examples:
        command.make_context(name, example.split())
    flags = [each.opts[-1] for each in command.params if each.param_type_name == "option"]
    listed = re.findall(r"^  (?:-o, )?(-[-\w]+)", out.partition("\nExample")[2], re.M)
    assert sorted(listed) == sorted([*flags, "--help"])
    assert {*GUIDES[name].first.split()} <= {each.name for each in command.params}


def test_no_command_has_its_sentence_cut_off(run):
    assert "..." not in run("--help").out.partition("Commands:")[2]


def test_the_options_that_most_people_need_come_first(run):
    out = run("train --help").out
    places = [out.index(f"\n{line}") for line in ("Most used:", "  -o,", "A plain SVM:", "  -C X")]
    assert places == sorted(places)


@pytest.mark.posix
@pytest.mark.parametrize("model", ["it's $(mine).model", "./-m"])
def test_train_ends_with_a_command_that_can_be_pasted(run, people, capsys, model):
    def pasted(outcome):
        status = cli.main(shlex.split(outcome.lines[-1].partition("widemargin ")[2]))
        assert status == 0
        return capsys.readouterr().out.splitlines()

    shutil.copy("train.csv", data := Path("a b; c.csv"))
    Path("my.model").write_text("another's")
    unsaved = run("train -C 1 --gamma 1", data)
    assert "was not saved" in unsaved.lines[-2]
    assert "is saved as my1.model" in pasted(unsaved)[-2]

    saved = run("train -C 1 --gamma 1", data, "-o", Path(model))
    assert pasted(saved) == ["short", "tall"] * 30


def test_progress_lines_wait_for_a_long_run(monkeypatch, capsys):
    monkeypatch.setattr("time.monotonic", iter([0, 4, 9, 20, 20, 21]).__next__)
    with terminal.progress():
        for done in 0.1, 0.2, 0.5, 0.6:
            progress.report("Training", done)
    monkeypatch.undo()
    assert capsys.readouterr().err == "progress: Training 50%\n"


def test_samples_have_their_classes_names_and_the_case_is_positive():
    assert set(read("sample:iris").y) == {"setosa", "versicolor", "virginica"}
    assert (read("sample:breast_cancer").y == "malignant").sum() == 212
    assert evaluate("sample:breast_cancer", kernel="linear", C=1, folds=2).positive == "malignant"
