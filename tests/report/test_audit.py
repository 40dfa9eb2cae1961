"""What a reviewer asks of a report, against scikit-learn and hashlib."""

import hashlib

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import metrics

from widemargin import compare, evaluate, read
from widemargin.io import checksums
from widemargin.report import audit
from widemargin.report.references import references_section, subjects_of
from widemargin.report.sections import data_section

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(60, 3)), columns=["a", "b", "c"])
NOISY = TABLE["a"] + RANDOM.normal(size=60)
CASES = np.where(NOISY > 0.3, "case", "control")
QUICK = {"C": 1, "gamma": 0.3, "folds": 3}


@pytest.mark.parametrize("y", [CASES, np.digitize(NOISY, [-0.5, 0.5])], ids=["two", "three"])
def test_precision_recall_and_mcc_are_scikit_learns(y):
    result = evaluate(TABLE, y, **QUICK)
    [section], pair = audit.class_sections(result), (result.truth, result.predictions)
    assert section.facts["MCC"] == f"{metrics.matthews_corrcoef(*pair):.3f}"
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(*pair)
    each = zip(np.unique(y), sizes, precision, recall, strict=True)
    expected = [[str(name), str(n), f"{p:.2%}", f"{r:.2%}"] for name, n, p, r in each]
    assert sorted([*row[:3], row[4]] for row in section.tables[0].rows) == expected


def test_a_comparison_gives_each_methods_precision_and_each_folds_choice():
    result = compare(TABLE, CASES, kernel="linear", rivals=["pls"], folds=2)
    scores, split = audit.comparison_sections(result)
    for row, own in zip(scores.tables[0].rows, result.results, strict=True):
        precision = metrics.precision_score(result.truth, own.predictions, pos_label="case")
        assert row[:2] == [own.title, f"{precision:.2%}"]
    for fold, row in enumerate(split.tables[0].rows):
        assert f"C = {result['svm'].params[fold]['C']:g}" in row[3]
        assert row[4] == f"n_components = {result['pls'].params[fold]['n_components']}"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "No units, copies or order in time were found"),
        ({"independent": True}, "declared independent"),
        ({"groups": np.arange(60) // 3}, "groups were given"),
        ({"time": "c"}, "times were given"),
        ({"test": (TABLE + 0.5, NOISY), "folds": None}, "test set was given"),
    ],
)
def test_the_split_has_its_reason(options, reason):
    result = evaluate(TABLE, NOISY, epsilon=0.1, **QUICK | options)
    section = audit.split_section(result.provenance, result.metric)
    assert reason in section.words
    assert sum(len(table.rows) for table in section.tables) == (result.n_folds or 0)
    papers = " ".join(references_section(subjects_of(result.provenance)).notes)
    assert ("Smola" in papers, "Matthews" in papers) == (True, False)
    assert ("Nadeau" in papers) == bool(result.n_folds)


def test_a_files_checksum_is_that_of_its_bytes_when_it_was_read(tmp_path):
    TABLE.assign(y=CASES).to_csv(path := tmp_path / "ward.csv", index=False)
    expected = hashlib.sha256(path.read_bytes()).hexdigest()
    result, data = evaluate(path, **QUICK), read(path)
    path.write_text("changed")
    section = audit.checksum_section(result.provenance.checksums, data, None, [])
    assert section.tables[0].rows[0] == ["ward.csv", expected]


def test_the_checksum_of_values_sees_each_change_and_no_layout():
    X = TABLE.to_numpy()
    assert checksums.of_values(np.asfortranarray(X)) == checksums.of_values(X.copy())
    forms = X, X + np.eye(60, 3) * 1e-9, X.reshape(3, 60), sp.csr_array(X), [X[0], X[1, :2]]
    forms += TABLE.assign(d="x"), TABLE.assign(d="y")
    assert len({checksums.of_values(form, CASES) for form in forms}) == len(forms)


def test_ignored_columns_are_listed_so_wherever_they_stand():
    section = data_section(read("sample:breast_cancer"), None, [], ["worst area"], classes=True)
    assert section.facts["Ignored columns"] == "worst area"
    section = data_section(read("sample:iris"), None, [], ["sepal width (cm)"], classes=True)
    assert section.tables[1].rows[1] == ["sepal width (cm)", "ignored", "", ""]
