import json

import numpy as np
import pandas as pd
import pytest

from widemargin import AutoSVC, SeriesSVC, compare, load, read, train
from widemargin.cli import main

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"dose": rng.normal(size=120), "noise": rng.normal(size=120)})
TABLE["site"] = rng.choice(["north", "south", "east", "west"], 120)
TABLE["outcome"] = np.where(TABLE.site.isin(["north", "east"]) ^ (TABLE.dose > 1), "up", "down")


def test_the_command_reports_importance_by_the_files_columns(tmp_path, capsys):
    TABLE.to_csv(data := tmp_path / "a.csv", index=False)
    saved, page = str(tmp_path / "a.model"), tmp_path / "a.html"
    options = ["--kernel", "AUTO", "-o", saved, "--report", str(page), "--json"]
    assert main(["train", str(data), *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert list(printed["importance"]) in (["site", "dose", "noise"], ["dose", "site", "noise"])
    assert sum(printed["importance"].values()) == pytest.approx(1)
    assert "member 1" in page.read_text(encoding="utf-8")
    same = train(read(data), kernel="auto").decision_function(TABLE)
    np.testing.assert_array_equal(load(saved).decision_function(TABLE), same)
    assert main(["inspect", saved]) == 0
    assert "Columns that matter" in capsys.readouterr().out
    assert main(["export", saved, str(tmp_path / "libsvm")]) != 0
    assert "learnt kernel" in capsys.readouterr().err


def test_plain_training_mentions_the_option():
    assert any("'auto'" in note for note in train(TABLE, target="outcome").training.notes)
    assert not any("'auto'" in note for note in train(TABLE, target="outcome", C=1).training.notes)


def test_for_series_it_means_the_series_kernel():
    model = train(rng.normal(size=(12, 2, 30)), [*"ab"] * 6, kernel="auto")
    assert isinstance(model.estimator, SeriesSVC)


@pytest.mark.parametrize(("name", "ordered"), [("{}00 nm", True), ("x{}", None), ("{}", None)])
def test_a_header_of_wavelengths_is_ordered_and_one_that_counts_is_not(name, ordered):
    X = pd.DataFrame(rng.normal(size=(12, 12)), columns=[name.format(k) for k in range(1, 13)])
    estimator = train(X, [*"ab"] * 6, kernel="auto").estimator
    assert isinstance(estimator, AutoSVC)
    assert estimator.ordered is ordered


@pytest.mark.parametrize(
    ("options", "message"),
    [({"C": 1}, "C does not apply"), ({"task": "one-class"}, "no one-class auto model")],
)
def test_options_that_it_has_no_use_for_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        train(TABLE, target="outcome", kernel="auto", **options)


def test_compare_can_run_it():
    result = compare(TABLE, target="outcome", rivals=["auto_svm"], folds=2)
    assert result["auto_svm"].accuracy > 0.85
    assert "standard settings" not in result.method


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_intervals_and_sets_from_its_own_folds_cover_what_they_say(task):
    X = rng.normal(size=(4500, 4))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=4500)
    y = y if task == "regression" else np.digitize(y, [-0.7, 0.7])
    model = train(X[:500], y[:500], kernel="auto", task=task)
    assert len(model.errors.sizes) == 500
    if task == "regression":
        low, high = model.predict_interval(X[500:], 0.9)
        covered = (low <= y[500:]) & (y[500:] <= high)
    else:
        covered = model.predict_set(X[500:], 0.9)[np.arange(4000), y[500:]]
    assert covered.mean() == pytest.approx(0.9, abs=0.035)


def test_a_comparison_on_series_takes_it_for_the_series_kernel_too():
    X = np.random.default_rng(0).normal(size=(12, 1, 20))
    result = compare(X, np.arange(12) % 2, kernel="auto", rivals=[], folds=2)
    assert [row.name for row in result.results] == ["svm", "series_svm"]
