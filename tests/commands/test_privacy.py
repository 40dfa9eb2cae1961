"""Names, e-mail addresses and phone numbers reach nothing that is kept, unless trusted."""

import base64
import pickle
import re
import zipfile
from itertools import product

import numpy as np
import pandas as pd
import pytest

from widemargin import compare, evaluate, save, train
from widemargin.report.pages import comparison_page, evaluation_page, training_page

FIXED = {"C": 1, "gamma": "scale"}
SURNAMES = ["".join(parts) for parts in product(["Zq", "Xv", "Qw"], "aeiou", ["rtz", "lmk", "nbj"])]
SECRETS = {
    "name": [f"Ann {surname}" for surname in SURNAMES],
    "contact": [f"{surname.lower()}@example.org" for surname in SURNAMES],
    "reach": [f"+44 7700 900{k:03}" for k in range(len(SURNAMES))],
}
TRACES = re.compile("|".join([*SURNAMES, "7700 900"]).encode(), re.IGNORECASE)


def people(column, visits=1):
    rng, person = np.random.default_rng(0), np.repeat(np.arange(len(SURNAMES)), visits)
    X = rng.normal(size=(len(SURNAMES), 3))[person] + rng.normal(size=(len(person), 3)) / 10
    table = pd.DataFrame(X, columns=[*"abc"]).assign(y=np.array(["ill", "well"])[person % 2])
    return table.assign(**{column: np.array(SECRETS[column])[person]})


def opened(path):
    """The file's bytes, and those of anything that is packed in it."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


def with_figures(page):
    return page + b"".join(map(base64.b64decode, re.findall(rb"base64,([^\"]+)", page)))


@pytest.mark.parametrize("visits", [1, 4])
@pytest.mark.parametrize("column", SECRETS)
def test_a_model_its_pickle_and_its_report_hold_none(column, visits, tmp_path):
    model = train(people(column, visits), target="y", **FIXED)
    save(model, tmp_path / "model.wm")
    assert not TRACES.search(opened(tmp_path / "model.wm"))
    assert not TRACES.search(pickle.dumps(model))
    assert not TRACES.search(with_figures(training_page(model)))


def test_a_trusted_column_is_a_feature(tmp_path):
    save(train(people("name", 4), target="y", trust="name", **FIXED), tmp_path / "model.wm")
    assert TRACES.search(opened(tmp_path / "model.wm"))


def test_groups_that_are_named_after_people_are_numbered():
    result = evaluate(people("name", 2)[:24], target="y", groups="name", folds="loo", **FIXED)
    assert [*result.group_scores] == [str(k) for k in range(1, 13)]
    assert not TRACES.search(with_figures(evaluation_page(result)) + result.to_csv().encode())


def test_a_comparison_shows_none():
    result = compare(people("contact"), target="y", kernel="rbf", rivals=["knn"], folds=2)
    assert not TRACES.search(with_figures(comparison_page(result)) + str(result).encode())


def test_addresses_and_numbers_in_free_text_are_not_learnt(tmp_path):
    rng, words = np.random.default_rng(0), ["the", "pump", "was", "loud", "broken", "fine", "again"]
    texts = [
        f"{' '.join(rng.choice(words, 12))} write to {address} or ring 07700900123"
        for address in SECRETS["contact"] * 2
    ]
    table = pd.DataFrame({"comment": texts, "y": ["a", "b"] * len(SURNAMES)})
    save(train(table, target="y", **FIXED), tmp_path / "model.wm")
    kept = opened(tmp_path / "model.wm")
    assert b"broken" in kept
    assert not TRACES.search(kept)
    assert b"07700900123" not in kept


def test_samples_that_are_named_after_people_reach_no_pickle():
    table = people("name").set_index("name")
    genes, sheet = table[[*"abc"]].T, table["y"].reset_index()
    options = {"transpose": True, "labels": sheet, "folds": 2}
    for result in (
        evaluate(genes, **options, **FIXED),
        compare(genes, kernel="rbf", rivals=[], **options),
        compare(table, target="y", rivals=[], folds=2),
    ):
        assert not TRACES.search(pickle.dumps(result))
