from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.datasets import load_diabetes, load_svmlight_files, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin import load, read

FIXED = "-C 1 --gamma 0.1"


def write_halves(X, y):
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    table[::2].to_csv("train.csv", index=False)
    table[1::2].to_csv("test.csv", index=False)


def write_series(channels=2):
    """Only the last channel tells the classes apart."""
    random, lines = (
        np.random.default_rng(0),
        ["@problemName waves", "@classLabel true a b", "@data"],
    )
    for case in range(12):
        values = random.normal(0, 0.1, (channels, 30))
        values[-1] += np.sin(np.arange(30) * (0.3 + case % 2))
        lines.append(":".join([*(",".join(map(str, row)) for row in values), "ab"[case % 2]]))
    Path("waves.ts").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("sample", "options", "reference"),
    [
        (load_wine, "-C 2 --gamma 0.5", svm.SVC(C=2, gamma=0.5)),
        (
            load_wine,
            "-C 1 --gamma scale --kernel Poly --degree 2",
            svm.SVC(kernel="poly", degree=2),
        ),
        (load_wine, "--nu 0.4 --gamma auto", svm.NuSVC(nu=0.4, gamma="auto")),
        (
            load_wine,
            "-C .1 --gamma .1 --class-weight 0=5",
            svm.SVC(C=0.1, gamma=0.1, class_weight={0: 5}),
        ),
        (load_diabetes, "-C 50 --gamma 0.1 --epsilon 9", svm.SVR(C=50, gamma=0.1, epsilon=9)),
        (load_diabetes, "-C 50 --kernel linear --nu 0.3", svm.NuSVR(C=50, kernel="linear", nu=0.3)),
    ],
)
def test_fixed_parameters_give_the_score_of_scikit_learn(run, sample, options, reference):
    X, y = sample(return_X_y=True)
    write_halves(X, y)
    pipeline = make_pipeline(StandardScaler(), reference).fit(X[::2], y[::2])
    result = run("train train.csv --test test.csv --json", options).json
    assert result["test_score"] == pytest.approx(pipeline.score(X[1::2], y[1::2]), abs=1e-4)
    assert result["n_support"] == pytest.approx(len(reference.support_), abs=2)
    assert result["cv_score"] is None


def test_unscaled_sparse_rows_give_the_score_of_scikit_learn(run, shared):
    files = [shared / "data/bench" / name for name in ("svmguide1.gz", "svmguide1.t.gz")]
    X, y, X_test, y_test = load_svmlight_files([str(file) for file in files])
    expected = svm.SVC(gamma=0.001).fit(X.toarray(), y).score(X_test.toarray(), y_test)
    result = run("train --no-scale -C 1 --gamma 0.001 --json", files[0], "--test", files[1]).json
    assert result["test_score"] == pytest.approx(expected, abs=3e-4)


def test_results_go_to_stdout_and_inferences_to_stderr(run, people):
    outcome = run("train train.csv --test test.csv", FIXED)
    assert "100.00% (30 of 30)" in outcome.out
    assert "Support vectors" in outcome.out
    assert [line.split() for line in outcome.lines[-5:-3]] == [
        ["short", "15", "0"],
        ["tall", "0", "15"],
    ]
    for said in "2 classes", "identifiers: id", "each: town", "training median (in weight)":
        assert said in outcome.err
        assert said not in outcome.out


def test_a_slip_in_a_label_makes_no_new_class(run, people):
    clean = run("train train.csv --json", FIXED).json
    Path("train.csv").write_text(Path("train.csv").read_text().replace("tall", "Tall.", 1))
    slipped = run("train train.csv --json", FIXED).json
    assert (slipped["classes"], slipped["n_support"]) == (["short", "tall"], clean["n_support"])
    assert "'Tall.' as 'tall'" in " ".join(slipped["notes"])


def test_only_what_is_not_fixed_is_tuned(run, people):
    result = run("train train.csv -C 3 --folds 3 --metric f1_macro -o m --json").json
    cells = load("m").estimator.cv_results_["params"]
    assert {cell["C"] for cell in cells} == {result["params"]["C"]} == {3}
    assert len({cell["gamma"] for cell in cells}) > 3
    assert (result["search"]["n_splits"], result["search"]["metric"]) == (3, "f1_macro")
    assert (result["cv_score"], result["test_score"]) == (None, None)
    assert load("m").estimator.best_score_ == 1


def test_an_unsuitable_metric_is_named(run, people):
    assert "--metric r2 is not for classification" in run("train train.csv --metric r2").error


@pytest.mark.parametrize("metric", ["neg_log_loss", "brier", "roc_auc_ovr"])
def test_a_metric_of_probabilities_asks_for_them(run, metric):
    result = run("train sample:iris --folds 2 --json", FIXED, "--metric", metric).json
    assert result["probability"]


def test_the_test_labels_change_no_parameter(run, people):
    first = run("train train.csv --test test.csv --folds 3 --json").json
    people.assign(size=people["size"].to_numpy()[::-1]).to_csv("test.csv", index=False)
    second = run("train train.csv --test test.csv --folds 3 --json").json
    assert first["params"] == second["params"]
    assert (first["test_score"], second["test_score"]) == (1, 0)


def test_groups_keep_copies_of_a_row_out_of_its_test_fold(run):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(40, 3)), columns=[*"abc"])
    rows = rows.assign(person=np.arange(40), y=np.arange(40) % 2)
    pd.concat([rows] * 4).to_csv("copies.csv", index=False)
    options = "train copies.csv -C 10 --gamma 10 --folds 4 --json"
    assert run(options, "--ignore person --independent").json["cv_score"] > 0.9
    grouped = run(options, "--groups person").json
    assert grouped["cv_score"] < 0.7
    assert grouped["n_features"] == 3


def test_a_search_on_a_subsample_says_so_once(run):
    outcome = run("train sample:breast_cancer -C 1 --folds 2 --cache-size 0.5 --json")
    searched = outcome.json["search"]["n_samples"]
    assert searched < outcome.json["n_samples"] == 569
    assert outcome.err.count("subsample") == outcome.err.count(f"{searched} of the 569") == 1


def test_a_cluster_gives_the_local_result(run, people):
    dask = pytest.importorskip("dask.distributed")
    options = "train train.csv --test test.csv -C 1 --folds 2 --json"
    with dask.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        spread = run(options, "--scheduler", cluster.scheduler_address).json
        assert cluster.scheduler.n_tasks > 0
    local = run(options).json
    assert (spread["params"], spread["test_score"]) == (local["params"], local["test_score"])


def test_nu_borrows_its_kernel_from_a_search(run, people):
    result = run("train train.csv --test test.csv --nu 0.3 --folds 3 --json").json
    assert (result["estimator"], result["params"]["nu"], result["test_score"]) == ("NuSVC", 0.3, 1)
    assert any("gamma came from a search" in note for note in result["notes"])


def test_one_class_uses_every_column(run):
    np.savetxt("cloud.csv", np.random.default_rng(0).normal(size=(200, 2)), delimiter=",")
    assert run("train cloud.csv --task one-class -o m --json").json["n_features"] == 2
    Path("new.csv").write_text("0.1,0.2\n9.5,9.5\n")
    assert run("predict m new.csv").lines == ["1", "-1"]


def test_series_formats_get_the_series_kernel_unless_another_is_named(run):
    write_series()
    result = run("train waves.ts --test waves.ts -o m --json").json
    assert (result["estimator"], result["test_score"]) == ("SeriesSVC", 1)
    assert run("predict m waves.ts").lines == ["a", "b"] * 6
    assert run("train waves.ts --kernel rbf --json", FIXED).json["n_features"] == 60
    assert run("train waves.ts --channel 2 --json", FIXED).json["n_features"] == 30


def test_any_table_can_be_taken_as_series(run):
    write_series(channels=1)
    data = read("waves.ts")
    pd.DataFrame(data.X).add_prefix("t").assign(y=data.y).to_csv("waves.csv", index=False)
    assert run("train waves.csv --kernel series -o m --json").json["estimator"] == "SeriesSVC"
    assert run("predict m waves.csv").lines == list(data.y)


def test_the_report_is_written(run, people):
    assert run("train train.csv --test test.csv --report page.html", FIXED).status == 0
    assert "Accuracy 100.00% (95% interval" in Path("page.html").read_text()


def test_inspect_repeats_what_train_said(run, people):
    trained = run("train train.csv -o m -C inf --gamma 0.1 --json").json
    inspected = run("inspect m --json").json
    assert trained["params"] == inspected["params"] == {"kernel": "rbf", "C": "inf", "gamma": 0.1}
    assert trained["n_support"] == inspected["n_support"]
    assert inspected["columns"] == ["height", "weight", "town", "born"]
    assert "short, tall" in run("inspect m").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-C -1", "-C must be positive"),
        ("-C nan", "-C must be positive"),
        ("-C many", "-C"),
        ("--gamma wide", "--gamma must be a number"),
        ("--kernel rfb", "--kernel must be one of"),
        ("--metric f1macro", "f1_macro"),
        ("--epsilon 1", "--epsilon does not apply to classification"),
        ("--nu 0.5 -C 1", "-C does not apply"),
        ("--class-weight huge=2", "no class huge"),
        ("--class-weight tall", "LABEL=X"),
        ("--folds 61", "more than the 60 rows"),
        ("--groups nobody", "no feature column 'nobody'"),
        ("--target born", "holds dates"),
        ("--task regression", "a target of numbers"),
        ("--channel 2", "no channel 2"),
        ("--colour", "--colour"),
        ("-o no/such/folder", "no/such/folder: No such file"),
        ("-o train.csv", "would be overwritten"),
        ("--test absent.csv", "absent.csv: No such file"),
        ("--test sample:iris", "missing"),
    ],
)
def test_a_bad_option_gets_one_line_before_any_fit(run, people, monkeypatch, options, cause):
    monkeypatch.setattr("widemargin.methods.base.fit_on", lambda *_: pytest.fail("it was fitted"))
    assert cause in run("train train.csv", options).error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,y\n1,x\n2,x\n", "only one class, 'x'"),
        ("a,y\n1,x\n", "too few rows"),
        ("a,y\n" + "".join(f"{i},name{i}\n" for i in range(30)), "--target"),
        ("1 1:nan\n-1 1:2\n", "line 1"),
    ],
)
def test_unusable_data_is_refused_with_its_reason(run, text, cause):
    Path("data").write_text(text)
    assert cause in run("train data").error


def test_ambiguous_dates_are_read_as_the_refusal_advises(run, people, tmp_path):
    people.assign(born=people["born"].dt.strftime("%d/%m/%Y")).to_csv("days.csv", index=False)
    assert "--date-order dmy" in run("train days.csv").error
    assert run("train days.csv --test days.csv --date-order dmy -C 1 --gamma 0.1").lines
    assert run("train test.csv --target weight -C 1 --gamma 0.1 --epsilon 0.1 -o model").lines
    assert "--date-order dmy" in run("predict model days.csv").error
    expected = run("predict model test.csv").lines
    assert run("predict model days.csv --date-order dmy").lines == expected
    assert run("predict model days.csv --date-order mdy").lines != expected


@pytest.mark.parametrize(("odd", "format"), [("oops", "csv"), ([1, 2], "parquet")])
def test_an_ignored_column_is_no_reason_to_refuse_a_file(run, people, odd, format):
    people = people.assign(weight=[odd, *(people["weight"][1:] if odd == "oops" else [odd] * 29)])
    getattr(people, f"to_{format}")("odd", index=False)
    assert "'weight'" in run("train odd").error
    assert run("train odd --test odd --ignore weight -C 1 --gamma 0.1 -o model").lines
    assert run("predict model odd").lines == people["size"].tolist()


def test_folds_of_one_group_each_still_tune_a_regression(run):
    x = np.repeat(np.arange(12.0), 2)
    pd.DataFrame({"s": x, "x": x + [0, 0.01] * 12, "y": 2 * x + 0.5}).to_csv("a.csv", index=False)
    result = run("train a.csv --test a.csv --groups s --folds 12 --trust x -o m --json").json
    assert min(load("m").estimator.best_score_, result["test_score"]) > 0.99
