"""Text, molecules and sequences, through each command."""

import io
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from structured import cases
from structured.cases import KINDS, MOTIF, table

from widemargin import (
    certify,
    compare,
    compress,
    evaluate,
    explain,
    load,
    predict,
    save,
    to_onnx,
    train,
)
from widemargin.exchange import values
from widemargin.io import ModelFileError
from widemargin.report.pages import explanation_page, training_page
from widemargin.structured import learning

each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def model_of(kind):
    return train(table(kind)[:80], target="y")


def saved(model):
    save(model, file := io.BytesIO())
    return file.getvalue()


def certified(model, X):
    return certify(model.estimator, model.prepare(X).X, X["y"])


def beside_numbers(kind, rows=160):
    """The number decides most, and the column of this kind adds a step."""
    X, random = table(kind, rows), np.random.default_rng(1)
    X["dose"] = random.normal(size=rows)
    return X.assign(y=3 * np.sin(X["dose"]) + (X["y"] == "yes") + random.normal(0, 0.05, rows))


@each_kind
def test_a_lone_column_is_learnt_with_probabilities_and_sets(kind):
    model, later = model_of(kind), table(kind)[80:]
    result = predict(model, later, probability=True, interval=0.9)
    assert result.scores.score >= 0.95
    assert np.mean(result.probabilities[np.arange(40), np.arange(40) % 2]) > 0.8
    assert np.mean(result.sets[np.arange(40), np.arange(40) % 2]) >= 0.9
    assert not result.unfamiliar.any()
    assert (
        certified(model, table(kind)[:80]).kkt_violation
        <= 0.01
        < certified(model, table(kind, seed=1)[:80]).kkt_violation
    )


@each_kind
def test_a_model_comes_back_from_a_file_and_a_pickle(kind):
    model, later = model_of(kind), table(kind)[80:]
    for again in load(io.BytesIO(saved(model))), pickle.loads(pickle.dumps(model)):
        assert_array_equal(again.decision_function(later), model.decision_function(later))
    assert model.decision_function(later[3:4]) == model.decision_function(later)[3]


@pytest.mark.parametrize("field", ["coef", "intercept", "vectors"])
def test_a_damaged_machine_is_refused(field):
    contents = values.encode(model_of("sequences").estimator)
    machine = contents.model["fitted"]["machine_"]["parameters"]
    machine = machine if field in machine else machine["parts"][0]["parameters"]
    contents.arrays.append(np.ones((3, 3)))
    machine[field] = {"type": "array", "index": len(contents.arrays) - 1}
    with pytest.raises(ModelFileError):
        values.decode(contents)


@each_kind
def test_explain_names_the_telling_part(kind):
    ranking = explain(model_of(kind), table(kind)[80:])
    assert ranking["name"][0] == "item"
    best = ranking[ranking["towards"] == "yes"]["name"].iloc[0].removeprefix("item: ")
    assert {"text": "superb" in best, "molecules": "+" in best, "sequences": best in MOTIF}[kind]


def test_the_reports_name_the_kernel_and_the_words():
    model = model_of("text")
    assert b"the n-grams of item" in training_page(model)
    assert b"superb" in explanation_page(explain(model, table("text")[:80]))


@each_kind
def test_export_and_compression_say_what_they_cannot_hold(kind):
    with pytest.raises(ValueError, match=rf"{kind} \(item\)"):
        to_onnx(model_of(kind))
    with pytest.raises(ValueError, match="cannot be compressed"):
        compress(model_of(kind), table(kind), vectors=5)


@each_kind
def test_beside_numbers_both_count_and_intervals_hold(kind):
    X = beside_numbers(kind)
    model = load(io.BytesIO(saved(train(X[:120], target="y"))))
    assert np.std(model.predict(X[120:]) - X["y"][120:]) < 0.3  # 0.5 from the number alone
    assert certified(model, X[:120]).kkt_violation <= 0.01
    low, high = model.predict_interval(X[120:], 0.9)
    assert np.mean((low <= X["y"][120:]) & (X["y"][120:] <= high)) >= 0.75


def test_text_that_says_nothing_costs_the_other_columns_nothing():
    X = beside_numbers("text")
    X["y"] = np.sin(2 * X["dose"])
    alone = train(X[:120], target="y", ignore="item", scaling="standard")
    assert_allclose(train(X[:120], target="y").predict(X[120:]), alone.predict(X[120:]))


def test_two_kinds_are_learnt_together():
    X = pd.DataFrame({"says": cases.texts(160), "site": cases.sequences(160)[::-1]})
    order = np.random.default_rng(0).permutation(160)
    X["site"], y = X["site"].to_numpy()[order], np.arange(160) % 2 + 2.5 * (1 - order % 2)
    assert train(X[:120], y[:120], task="regression").score(X[120:], y[120:]) > 0.8


def test_compare_runs_the_rivals_on_the_same_features():
    X = beside_numbers("text", 60).assign(town=["Ely", "Rye", "Wells"] * 20)
    X["y"] = ["no", "yes"] * 30
    result = compare(X[:40], target="y", test=X[40:], rivals=["logistic", "bayes_net"])
    assert [row.accuracy > 0.8 for row in result.results] == [True] * 3


def test_compare_sets_the_learnt_kernel_beside_a_plain_svm_under_its_usual_name():
    X = table("text", 40)
    result = compare(X[:30], target="y", test=X[30:], rivals=["auto_svm"])
    assert result["auto_svm"].accuracy == 1


def test_groups_reach_the_held_out_errors():
    """Each text has a label of its own, which only its twin could tell."""
    random = np.random.default_rng(0)
    said = [" ".join(cases.letters(random, "abcdefgh", 5) for _ in range(6)) for _ in range(60)]
    twins, y = [each + end for each in said for end in (" one", " two")], random.normal(size=60)
    apart = train(twins, y.repeat(2), groups=np.arange(120) // 2)
    mixed = train(twins, y.repeat(2), independent=True)
    assert apart.estimator.best_score_ < 0.1 < 0.5 < mixed.estimator.best_score_


def test_with_times_only_later_rows_are_held_out():
    model = train(table("text").assign(day=range(120)), target="y", time="day", ignore="day")
    assert_array_equal(np.isnan(model.estimator.cv_predictions_[:, 0]), np.arange(120) < 60)


def test_a_row_without_weight_has_no_part():
    X = table("text")
    wrong = X.assign(y=np.where(np.arange(120) < 80, X["y"][::-1], X["y"]))
    model = train(wrong, target="y", sample_weight=np.arange(120) >= 80, independent=True)
    assert model.score(X[["item"]], X["y"]) == 1


@pytest.mark.parametrize("kind", ["text", "sequences"])
def test_past_the_limit_no_matrix_has_all_the_rows(kind, monkeypatch):
    monkeypatch.setattr(learning, "MOST_ROWS", 45)
    monkeypatch.setattr(learning, "ROWS_FOR_C", 45)
    monkeypatch.setattr(learning, "ROWS_TO_WEIGH", 45)
    sizes, solved = [], learning._solved
    monkeypatch.setattr(learning, "_solved", lambda s, *a: sizes.append(s.X.shape) or solved(s, *a))
    model = load(io.BytesIO(saved(train(table(kind)[:80], target="y"))))
    assert (80, 80) not in sizes
    assert model.estimator.machine_.is_linear == (kind == "text")
    assert predict(model, table(kind)[80:]).scores.score >= 0.95
    assert certified(model, table(kind)[:80]).kkt_violation <= 0.01


@pytest.mark.parametrize("y", [np.arange(120) % 2 * 5.0 + 100, np.array([*"abac"] * 30)])
def test_a_linear_machine_learns_a_quantity_or_several_classes(y, monkeypatch):
    monkeypatch.setattr(learning, "MOST_ROWS", 45)
    X = table("text").assign(y=y)
    X["item"] += [" today", " now", " today", " then"] * 30
    model = train(X[:80], target="y", task=None if y.dtype.kind == "U" else "regression")
    assert model.estimator.machine_.is_linear
    assert predict(model, X[80:]).scores.score >= 0.9
    assert certified(model, X[:80]).kkt_violation <= 0.01


def test_a_column_that_is_mostly_empty_is_learnt_where_it_is_filled(monkeypatch):
    monkeypatch.setattr(learning, "ROWS_FOR_A_MEAN", 20)
    said, y = cases.texts(60), np.arange(60) % 2
    model = train(pd.DataFrame({"says": said[:20] + [None] * 400}), [*y[:20], *[0] * 400])
    assert model.score(pd.DataFrame({"says": said[20:]}), y[20:]) > 0.9


def test_the_threads_change_nothing():
    X = table("sequences", 40)
    one, two = (train(X, target="y", jobs=jobs).decision_function(X) for jobs in (1, 2))
    assert_array_equal(one, two)


def test_the_kernel_for_aligned_sequences_is_chosen_where_places_matter():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"site": [cases.letters(random, "ACGT", 16) for _ in range(140)]})
    y = X["site"].str[7].isin(["A", "C"])
    model = train(X[:100], y[:100])
    assert "letters in their places" in model.training.summary["params"]["compares"]
    assert model.score(X[100:], y[100:]) > 0.85
    assert explain(model, X[100:], y[100:])["name"][1].endswith(" at 8")


def test_peptides_are_learnt():
    X, y = cases.sequences(120, 0, "ACDEFGHIKLMNPQRSTVWY", "KWKLF"), np.arange(120) % 2
    X = [each[:24].lower() for each in X]  # as short as names, and no more in capitals
    assert train(X[:80], y[:80]).score(X[80:], y[80:]) > 0.9


def test_scaffolds_stay_in_one_fold_and_are_scored_by_default():
    X = table("molecules", 56)
    ring = X["item"].str.extract(r"^(.*1)")[0]
    X["y"] = pd.factorize(ring)[0] + np.random.default_rng(0).normal(0, 0.1, 56)
    chemists = evaluate(X, target="y", groups="scaffold", folds=3)
    folds = pd.Series(chemists.held_out.fold, chemists.held_out.rows).sort_index()
    assert set(folds.groupby(ring).nunique()) == {1}
    assert "7 groups by scaffold" in chemists.design
    usual = evaluate(X, target="y", folds=3)
    assert usual.to_dict()["scaffold_metrics"] == chemists.metrics
    assert f"new scaffolds, R² is {chemists.score:.3f}" in " ".join(str(usual).split())


def test_a_model_that_was_grouped_by_scaffold_is_explained_so(tmp_path):
    table("molecules", 40).to_csv(path := tmp_path / "set.csv", index=False)
    ranking = explain(train(path, groups="scaffold"), path)
    assert not any("lack" in note for note in ranking.attrs["notes"])


def test_a_column_named_scaffold_is_taken_as_it_is_and_without_molecules_there_is_none():
    X = table("text", 40)
    result = evaluate(X.assign(scaffold=np.arange(40) // 4), target="y", groups="scaffold", folds=2)
    assert "10 groups by scaffold" in result.design
    with pytest.raises(ValueError, match="needs a column of SMILES"):
        train(X, target="y", groups="scaffold")


def test_two_spellings_of_a_molecule_share_a_fold():
    from rdkit import Chem

    written = cases.molecules(40)
    again = [Chem.MolToSmiles(Chem.MolFromSmiles(each), kekuleSmiles=True) for each in written]
    y = np.tile(np.random.default_rng(0).normal(size=40), 2)
    groups = train(pd.DataFrame({"smiles": written + again}), y).training.data.groups
    assert_array_equal(groups[:40], groups[40:])
