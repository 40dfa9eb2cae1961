import csv
import io
import json

import numpy as np
import pytest


def write_table(path, seed, labels=("no", "yes")):
    """A mixed table with gaps, in which `size` tells the class."""
    rng, lines = np.random.default_rng(seed), ["patient,size,colour,outcome"]
    for row in range(24):
        colour = rng.choice(["red", "blue", ""])
        lines.append(f"p{row // 4},{row % 2 * 9 + rng.random():.2f},{colour},{labels[row % 2]}")
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def train(tmp_path):
    return write_table(tmp_path / "train.csv", 0)


@pytest.fixture
def test(tmp_path):
    return write_table(tmp_path / "test.csv", 1)


def test_json_has_all_nine_with_the_promised_fields(run, train, test):
    status, out, err = run("compare", train, "--test", test, "--json")
    results = json.loads(out)["results"]
    assert status == 0
    assert [row["name"] for row in results] == [
        "svm", "logistic", "neural_net", "bayes_net", "knn", "bagging", "random_forest", "boosting",
        "pls",
    ]  # fmt: skip
    assert all({"accuracy", "interval", "p_value", "fit_seconds"} <= {*row} for row in results)
    assert (results[0]["accuracy"], results[0]["p_value"]) == (1, None)
    assert "categories" in err


def test_the_table_csv_and_markdown(run, train, test):
    arguments = train, "--test", test, "--rivals", "KNN,logistic", "--kernel", "rbf"
    assert run("compare", *arguments)[1].splitlines()[1].split()[:3] == ["Kernel", "SVM", "100.00%"]
    assert run("compare", *arguments, "--markdown")[1].splitlines()[2].startswith("| Kernel SVM ")
    lines = csv.DictReader(io.StringIO(run("compare", *arguments, "--csv")[1]))
    assert [line["name"] for line in lines] == ["svm", "logistic", "knn"]


def test_groups_set_the_folds_and_are_no_feature(run, train):
    _, out, err = run("compare", train, "--groups", "patient", "--rivals knn --kernel rbf --json")
    assert json.loads(out)["folds"] == 6
    assert "patient" not in err


def test_a_series_file_adds_the_series_svm_and_its_figure(run, tmp_path):
    rng, path, page = np.random.default_rng(0), tmp_path / "waves.ts", tmp_path / "page.html"
    cases = [":".join(",".join(map(str, c)) for c in rng.normal(size=(2, 16))) for _ in range(8)]
    lines = [f"{case}:{'ab'[row % 2]}" for row, case in enumerate(cases)]
    path.write_text("\n".join(["@problemName waves", "@classLabel true a b", "@data", *lines]))
    _, out, _ = run("compare", path, "--test", path, "--channel", 2, "--report", page, "--json")
    assert json.loads(out)["results"][-1]["name"] == "series_svm"
    assert "each class, channel 2 of 2" in page.read_text(encoding="utf-8")
    assert "series_svm" not in run("compare", path, "--test", path, "--kernel", "rbf", "--json")[1]


def test_labels_reach_the_terminal_as_text(run, train, tmp_path):
    test = write_table(tmp_path / "odd.csv", 1, labels=("no", "[bold]\x1b[2J"))
    _, out, err = run("compare", train, "--test", test, "--rivals", "knn")
    assert err.count(r"[bold]\x1b[2J") == 1
    assert "\x1b" not in out + err
    assert "50.00%" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample:diabetes", "--metric", "roc_auc"], "--metric roc_auc is not for regression"),
        (["sample:iris", "--task", "one-class"], "needs labels"),
        (["sample:iris", "--json", "--csv"], "choose one of"),
        (["sample:iris", "--rivals", "oracle"], "no rival 'oracle'"),
        (["sample:iris", "--groups", "farm"], "no feature column 'farm'"),
        (["sample:iris", "--report", "no/such/page.html"], "no/such/page.html"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(run, arguments, message):
    outcome = run("compare", *arguments)
    assert message in outcome.error
    assert outcome.out == ""
