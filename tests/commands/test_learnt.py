import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from widemargin import AutoSVC, SeriesSVC, TunedSVC, compare, load, read, to_sklearn, train
from widemargin.cli import main
from widemargin.methods import kernels_to_train
from widemargin.methods.auto import LearntKernel
from widemargin.options import Options
from widemargin.options.catalogue import TrainOptions
from widemargin.targets.classes import Classes

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"dose": rng.normal(size=120), "noise": rng.normal(size=120)})
TABLE["site"] = rng.choice(["north", "south", "east", "west"], 120)
TABLE["outcome"] = np.where(TABLE.site.isin(["north", "east"]) ^ (TABLE.dose > 1), "up", "down")


def test_the_command_reports_importance_by_the_files_columns(tmp_path, capsys):
    TABLE.to_csv(data := tmp_path / "a.csv", index=False)
    saved, page = str(tmp_path / "a.model"), tmp_path / "a.html"
    options = ["--test", str(data), "-o", saved, "--report", str(page), "--json"]
    assert main(["train", str(data), *options]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert list(printed["importance"]) in (["site", "dose", "noise"], ["dose", "site", "noise"])
    assert sum(printed["importance"].values()) == pytest.approx(1)
    assert "member 1" in page.read_text(encoding="utf-8")
    same = train(read(data), kernel="AUTO").decision_function(TABLE)
    np.testing.assert_array_equal(load(saved).decision_function(TABLE), same)
    assert main(["inspect", saved]) == 0
    assert "Columns that matter" in capsys.readouterr().out
    assert main(["export", saved, str(tmp_path / "libsvm")]) != 0
    assert "learnt kernel; train with --kernel rbf" in capsys.readouterr().err
    with pytest.raises(ValueError, match="learnt kernel; train with kernel='rbf'"):
        to_sklearn(load(saved))


PLAIN = {"C": 1, "gamma": 1, "nu": 0.5, "loss": "hinge", "multi_class": "ovo", "tol": 0.1}
PLAIN |= {"cache_size": 9, "folds": 2}
SHARED = {"probability": True, "class_weight": "balanced", "scaling": "standard", "select": 1}
SHARED |= {"threshold": 0.3, "metric": "f1", "time_limit": 9}


@pytest.mark.parametrize(
    ("options", "kernel"), [*(({k: v}, "rbf") for k, v in PLAIN.items()), (SHARED, "auto")]
)
def test_only_an_option_of_a_plain_svm_asks_for_one(options, kernel):
    data = read("sample:iris")
    options = Options.of(TrainOptions, options)
    assert kernels_to_train(data, Classes.of_data(data), options) == [kernel]


@pytest.mark.parametrize(
    ("X", "reason"),
    [
        (np.ones((8, 2)), "constant"),
        (1e200 * np.arange(8.0)[:, None] ** [0, 1], "too large"),
        (sparse.eye(8, 2**30, format="csr"), "too many"),
    ],
)
def test_rows_that_no_kernel_can_be_learnt_from_get_a_plain_one(X, reason):
    model = train(X, [*"ab"] * 4)
    assert isinstance(model.estimator, TunedSVC)
    assert any(reason in note for note in model.training.notes)


def test_two_rows_are_enough_and_one_group_is_not():
    assert train([[0.0], [1.0]], [*"ab"]).predict([[0.0], [1.0]]).tolist() == [*"ab"]
    with pytest.raises(ValueError, match=r"at least 2 groups; got 1\.$"):
        train(TABLE, target="outcome", groups=np.zeros(120))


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


def test_compare_tests_the_rivals_against_it_and_gives_them_standardised_rows():
    table = TABLE.assign(noise=1e6 * TABLE.noise)
    options = {"target": "outcome", "test": table[80:], "rivals": "logistic"}
    learnt, plain = (compare(table[:80], kernel=k, **options) for k in (None, "linear"))
    assert learnt["svm"] is learnt["auto_svm"] is learnt.results[0]
    assert (learnt["svm"].title, len(learnt.results)) == ("Learnt-kernel SVM", 2)
    assert "p is against the learnt-kernel SVM" in learnt.method
    np.testing.assert_array_equal(learnt["logistic"].predictions, plain["logistic"].predictions)


def test_as_a_rival_it_is_set_beside_the_plain_svm():
    result = compare(TABLE[:80], target="outcome", rivals=["auto_svm"], test=TABLE[80:])
    assert result["svm"].title == "Kernel SVM"
    assert result["auto_svm"].accuracy > 0.85
    assert "standard settings" not in result.method


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_intervals_and_sets_from_its_own_folds_cover_what_they_say(task):
    X = rng.normal(size=(4500, 4))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=4500)
    y = y if task == "regression" else np.digitize(y, [-0.7, 0.7])
    model = train(X[:500], y[:500], kernel="auto", task=task)
    assert len(model.errors.sizes) >= 300
    if task == "regression":
        low, high = model.predict_interval(X[500:], 0.9)
        covered = (low <= y[500:]) & (y[500:] <= high)
    else:
        covered = model.predict_set(X[500:], 0.9)[np.arange(4000), y[500:]]
    assert covered.mean() == pytest.approx(0.9, abs=0.035)


def test_a_refit_is_put_on_the_scale_of_its_model():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y, method = X[:, :3].argmax(axis=1), LearntKernel()
    model, refit = AutoSVC().fit(X[:90], y[:90]), AutoSVC().fit(X[:30], y[:30])
    refit.sharpness_ /= 3
    method.match_scale(refit, model, X[:30])
    wanted, found = (method.class_values(each, X[90:]).std() for each in (model, refit))
    assert found == pytest.approx(wanted, rel=0.15)


def test_a_comparison_on_series_takes_it_for_the_series_kernel_too():
    X = np.random.default_rng(0).normal(size=(12, 1, 20))
    result = compare(X, np.arange(12) % 2, kernel="auto", rivals=[], folds=2)
    assert [row.name for row in result.results] == ["svm", "series_svm"]
