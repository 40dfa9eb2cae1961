"""Several quantities and several labels, through every command."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import accuracy_score, f1_score, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MultiLabelBinarizer

import widemargin
from widemargin import compare, evaluate, explain, load, predict, save, train
from widemargin.auto.joint import JointSVM
from widemargin.auto.wide import machines
from widemargin.cli import main
from widemargin.engine import ridge
from widemargin.engine.kernels import Kernel
from widemargin.engine.samples import Samples
from widemargin.report.pages import comparison_page, evaluation_page
from widemargin.series.joint import SeriesJointSVM
from widemargin.targets.tags import separator_in

FEATURES, AMOUNTS, LABELS = ["u", "v", "w", "x"], ["fat", "water"], ["amber", "blue", "green"]
PLAIN = {"C": 10, "gamma": 0.2}


def table(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=FEATURES)
    frame["fat"] = np.sin(frame.u) + 0.05 * rng.normal(size=rows)
    frame["water"] = 1000 * frame.v + 100 * rng.normal(size=rows)
    for name, column in zip(LABELS, FEATURES, strict=False):
        frame[name] = (frame[column] > 0.2) * 1
    return frame


def amounts(rows=150, seed=0):
    return table(rows, seed)[FEATURES + AMOUNTS]


def labels(rows=150, seed=0):
    return table(rows, seed)[FEATURES + LABELS]


def tags_of(frame, separator=";"):
    return [separator.join(np.array(LABELS)[row == 1]) for row in frame[LABELS].to_numpy()]


@pytest.fixture(scope="module")
def of_amounts():
    return train(amounts(), target=AMOUNTS)


@pytest.fixture(scope="module")
def of_labels():
    return train(labels(), target=LABELS)


# The machines


@pytest.mark.parametrize("rows", [40, ridge.MOST_TO_FACTOR + 50])
def test_the_shared_solution_is_kernel_ridge_regression(rows):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(rows, 3)), rng.normal(size=(rows, 3)), rng.uniform(1, 2, rows)
    K = rbf_kernel(X, gamma=0.5)
    alpha, means = ridge.solve(Samples(K, y, weights), C=4.0, tol=1e-7)
    wanted = KernelRidge(alpha=1 / 8, kernel="precomputed").fit(K, y - means, weights)
    assert np.allclose(means, np.average(y, axis=0, weights=weights))
    assert np.allclose(K @ alpha, wanted.predict(K), atol=1e-4)


def test_a_machine_in_parts_is_nearly_the_whole_one(monkeypatch):
    X = np.random.default_rng(0).normal(size=(400, 2))
    samples = Samples(X, np.sin(X) + np.array([0, 5]), np.ones(400))
    monkeypatch.setattr(machines, "MOST_ROWS", 150)
    values = machines.RidgeMachine.fitted(samples, Kernel("rbf", 0.5), 10, 1).values(X, 1)
    assert r2_score(samples.y, values) > 0.99


def test_each_quantity_is_learnt_in_its_own_units_with_its_own_interval(of_amounts):
    new = amounts(400, seed=1)
    assert of_amounts.targets == AMOUNTS
    assert r2_score(new[AMOUNTS], of_amounts.predict(new), multioutput="raw_values").min() > 0.95
    low, high = of_amounts.predict_interval(new, 0.9)
    covered = ((low <= new[AMOUNTS]) & (new[AMOUNTS] <= high)).mean()
    assert covered.between(0.8, 0.99).all()
    assert of_amounts.score(new, new[AMOUNTS[::-1]]) == pytest.approx(
        r2_score(new[AMOUNTS], of_amounts.predict(new))
    )


def test_labels_have_probabilities_and_sets_that_hold_the_truth(of_labels):
    new = labels(400, seed=1)
    truth, predicted = new[LABELS].to_numpy(), of_labels.predict(new)
    assert of_labels.score(new, truth) == f1_score(truth, predicted, average="micro") > 0.9
    assert np.mean((of_labels.predict_proba(new) - truth) ** 2) < 0.05
    assert np.array_equal(of_labels.decision_function(new) > 0, predicted == 1)
    sets = of_labels.predict_set(new, 0.98)
    assert np.take_along_axis(sets, truth[..., None], axis=2).mean() > 0.95
    assert sets.sum(axis=2).mean() < 1.4


def test_a_plain_svm_is_one_of_scikit_learns_for_each_target():
    frame, X = table(), table(50, seed=1)[FEATURES]
    model = train(frame[FEATURES], frame[LABELS], scaling="none", **PLAIN)
    wanted = [svm.SVC(**PLAIN).fit(frame[FEATURES], frame[k]).decision_function(X) for k in LABELS]
    assert np.allclose(model.decision_function(X).T, wanted, atol=0.02)
    model = train(frame[FEATURES], frame[AMOUNTS], scaling="none", epsilon=0.1, **PLAIN)
    wanted = [svm.SVR(**PLAIN).fit(frame[FEATURES], frame[k]).predict(X) for k in AMOUNTS]
    assert np.allclose(model.predict(X).T, wanted, atol=0.02)


def test_a_search_is_made_for_each_target():
    frame = amounts(40)
    model = train(frame, target=AMOUNTS, kernel="linear", epsilon=0.1)
    alone = train(frame[FEATURES], frame.water, kernel="linear", epsilon=0.1)
    assert np.allclose(model.predict(frame)[:, 1], alone.predict(frame))
    assert "Search" in str(model.training)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_wide_rows_share_their_kernel(is_sparse):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(200, 3))
    X = np.maximum(hidden @ rng.normal(size=(3, 120)) + rng.normal(size=(200, 120)), 0)
    X, y = (sparse.csr_matrix(X), hidden > 0) if is_sparse else (X, hidden * [1, 100, 1e-3])
    model = saved_and_loaded(train(X[:60], y[:60]))
    assert model.score(X[60:], y[60:]) > 0.8
    assert model.predict(X[60:]).dtype == y.dtype


def test_no_result_depends_on_the_threads():
    frame = table(60)
    one, two = (JointSVM(n_jobs=n).fit(frame[FEATURES], frame[AMOUNTS]) for n in (1, 2))
    assert np.array_equal(one.predict(frame[FEATURES]), two.predict(frame[FEATURES]))


def test_a_time_limit_still_leaves_a_model_of_every_target():
    model = train(amounts(), target=AMOUNTS, time_limit=1e-3)
    new = amounts(seed=1)
    assert r2_score(new[AMOUNTS], model.predict(new), multioutput="raw_values").min() > 0.5


def test_series_have_several_targets():
    rng = np.random.default_rng(0)
    y = rng.uniform([2, 1], [5, 3], size=(24, 2))
    X = (y[:, 1:] * np.sin(np.arange(24) / y[:, :1]))[:, None]
    assert saved_and_loaded(train(X[:18], y[:18])).score(X[18:], y[18:]) > 0.5
    y = np.column_stack([y > [3.5, 2], np.zeros(24, bool)])
    assert np.array_equal(SeriesJointSVM(labels=True, C=20).fit(X, y).predict(X) > 0.5, y)


def test_tagged_texts_are_learnt_and_explained():
    rng, words = np.random.default_rng(0), {"amber": "honey", "blue": "ocean", "green": "forest"}
    filler = "the a very quite small old new house road day night walk saw near".split()  # noqa: SIM905
    frame = labels(130)
    texts = [
        " ".join(rng.permutation([*rng.choice(filler, 6), *(words[k] for k in LABELS if row[k])]))
        for _, row in frame.iterrows()
    ]
    data = pd.DataFrame({"text": texts, "tags": tags_of(frame)})
    model = saved_and_loaded(train(data[:90], target="tags"))
    assert f1_score(frame[LABELS][90:], model.predict(data[90:]), average="micro") > 0.95
    towards = explain(model, data[90:]).set_index("name")["towards"]
    assert {name: towards[f"text: {word}"] for name, word in words.items()} == {
        k: k for k in LABELS
    }


# What the labels mean


@pytest.mark.parametrize("separator", [";", "|", ", "])
def test_tags_are_a_matrix_in_scikit_learns_order(separator):
    frame = labels()
    tags = tags_of(frame, separator)
    model = train(frame[FEATURES], tags, **PLAIN)
    binarizer = MultiLabelBinarizer()
    wanted = binarizer.fit_transform([set(cell.split(separator)) - {""} for cell in tags])
    assert model.targets == binarizer.classes_.tolist()
    assert (
        f1_score(wanted, model.predict(frame), average="micro") == model.score(frame, tags) > 0.95
    )


def test_sets_of_tags_are_tags_and_the_task_overrules():
    frame = labels(60)
    sets = [set(cell.split(";")) - {""} for cell in tags_of(frame)]
    assert train(frame[FEATURES], sets, **PLAIN).targets == LABELS
    classes = train(frame[FEATURES], tags_of(frame), task="classification", **PLAIN)
    assert "amber;blue" in classes.classes_


@pytest.mark.parametrize(
    "classes",
    [
        ["Ely, UK", "Rye, UK", "Rye, NY"],
        ["plant", "plant;tree", "plant;tree;oak", "animal;cat"],
        ["red|small", "red|large", "blue|small"],
        ["cat"] * 150 + ["dog"] * 150 + ["cat;dog"],
    ],
)
def test_classes_that_only_contain_a_separator_stay_classes(classes):
    assert separator_in(np.array(classes * 5, dtype=object)) is None


def test_a_row_gets_as_many_labels_as_training_rows_had():
    frame = labels()
    frame = frame[frame[LABELS].any(axis=1)]
    assert train(frame, target=LABELS, **PLAIN).predict(labels(seed=1)).any(axis=1).all()


def test_words_for_yes_and_no_come_back_as_they_were_given():
    frame = labels()
    frame["amber"] = frame.amber.map({0: "no", 1: "yes"})
    frame["blue"] = frame.blue == 1
    frame["never"] = 0
    model = train(frame, target=[*LABELS, "never"], **PLAIN)
    assert (model.predict(frame) == frame[model.targets]).mean().min() > 0.95
    assert np.array_equal(
        model.decision_function(frame)[:, 0] > 0, model.predict(frame)[:, 0] == "yes"
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": ["fat", "amber"]}, "'fat' is a quantity and the target 'amber' has"),
        ({"blue": [*"abc"] * 50}, {"target": LABELS}, "'blue' has 3 classes"),
        ({"blue": [0, 1, 2] * 50}, {"target": LABELS}, "'blue' seems to have more than two"),
        (
            {"fat": lambda f: f.fat.mask(f.index < 50)},
            {"target": AMOUNTS},
            "50 of .* 'fat'",
        ),
        ({}, {"target": ["fat", "fat"]}, "several different"),
        ({}, {"target": ["fat", "oil"]}, "no column 'oil'"),
        ({}, {"target": LABELS, "positive": 1}, "positive is for one target"),
        ({}, {"target": LABELS, "threshold": "sensitivity=0.9"}, "is a probability"),
        ({}, {"target": AMOUNTS, "threshold": 0.5}, "threshold is for two classes"),
        ({}, {"target": AMOUNTS, "task": "one-class"}, "at most one column"),
        (
            {"litres": lambda f: f.water / 1000},
            {"target": AMOUNTS},
            "'litres' is the target 'water'",
        ),
    ],
)
def test_what_cannot_be_learnt_is_refused_by_name(change, options, message):
    with pytest.raises(ValueError, match=message):
        train(table().assign(**change), **options, **PLAIN)


def test_too_many_targets_are_refused():
    with pytest.raises(ValueError, match="201 targets or tags, and the limit is 200"):
        train(np.eye(3), np.eye(3, 201))


def test_a_few_rows_that_lack_a_target_are_dropped():
    frame = amounts()
    frame.loc[:2, "water"] = np.nan
    model = train(frame, target=AMOUNTS, **PLAIN)
    assert "dropped 3 rows with no label for 'water'" in model.training.notes
    assert np.array_equal(
        model.predict(frame), train(frame[3:], target=AMOUNTS, **PLAIN).predict(frame)
    )


@pytest.mark.parametrize("are_labels", [False, True])
def test_units_that_flatter_only_the_last_target_stay_in_one_fold(are_labels):
    rng, unit = np.random.default_rng(0), np.arange(200) // 5
    X = rng.normal(size=(40, 6))[unit] + 0.3 * rng.normal(size=(200, 6))
    y = np.column_stack([rng.normal(size=(200, 3)), rng.normal(size=40)[unit]])
    frame = pd.DataFrame(X).add_prefix("x").assign(patient=[f"P{k}" for k in unit])
    order = rng.permutation(200)
    model = train(frame.iloc[order], (y > 0 if are_labels else y)[order], **PLAIN)
    assert model.errors.grouped_by == "patient"


# Files


def test_mekas_arff_names_its_labels_at_either_end(tmp_path):
    frame, path = labels(40), tmp_path / "d.arff"
    for count, names in (3, LABELS + FEATURES), (-3, FEATURES + LABELS):
        lines = [f"@relation 'things: -split 50 -C {count}'"]
        lines += [f"@attribute {k} {'{0,1}' if k in LABELS else 'numeric'}" for k in names]
        path.write_text(
            "\n".join([*lines, "@data", frame[names].to_csv(index=False, header=False)])
        )
        data = widemargin.read(path)
        assert (data.feature_names, data.target_names) == (FEATURES, LABELS)
        assert np.array_equal(data.y, frame[LABELS])
        assert widemargin.read(path, target="blue").feature_names == FEATURES


def test_libsvms_labels_are_tags_in_the_order_of_their_numbers(tmp_path):
    frame, path = labels(), tmp_path / "d.svm"
    with path.open("w") as file:
        for row in frame.to_numpy():
            tags = ",".join(np.array(["1", "2", "10"])[row[4:] == 1])
            print(tags, *(f"{k}:{value}" for k, value in enumerate(row[:4], 1)), file=file)
    model = train(path, **PLAIN)
    result = predict(model, path)
    assert model.targets == ["1", "2", "10"]
    assert (
        result.scores.score == f1_score(frame[LABELS], result.predictions, average="micro") > 0.95
    )


def test_targets_come_from_a_sheet_and_from_a_file_without_a_header(tmp_path):
    frame = amounts(40).assign(sample=[f"s{k}" for k in range(40)])
    frame[["sample", *FEATURES]].to_csv(tmp_path / "X.csv", index=False)
    frame[["sample", *AMOUNTS]][::-1].to_csv(tmp_path / "y.csv", index=False)
    data = widemargin.read(tmp_path / "X.csv", labels=tmp_path / "y.csv", target=AMOUNTS)
    assert np.allclose(data.y, frame[AMOUNTS])
    frame[["water", *FEATURES, "fat"]].to_csv(path := tmp_path / "d.csv", index=False, header=False)
    first = widemargin.read(path, target=[-1, 1])
    assert np.allclose(widemargin.read(path, like=first.layout).y, frame[AMOUNTS])


def saved_and_loaded(model):
    save(model, file := io.BytesIO())
    return load(io.BytesIO(file.getvalue()))


def test_a_model_is_saved_and_pickled_and_not_exported(of_amounts, of_labels):
    new = table(20, seed=1)
    for model in of_amounts, of_labels:
        for copy in saved_and_loaded(model), pickle.loads(pickle.dumps(model)):
            assert np.array_equal(copy.predict(new), model.predict(new))
            assert np.array_equal(copy.margin(0.9), model.margin(0.9))
        with pytest.raises(ValueError, match="compress is for one target"):
            widemargin.compress(model, new, vectors=5)
    pytest.importorskip("onnx")
    with pytest.raises(ValueError, match="ONNX export is for one target, and this model has 2"):
        widemargin.to_onnx(of_amounts)
    with pytest.raises(ValueError, match="has several targets"):
        widemargin.to_onnx(of_amounts.estimator)


def test_a_later_file_is_scored_on_the_targets_that_it_has(of_amounts, tmp_path):
    new = amounts(30, seed=1).drop(columns="fat")
    new.loc[:4, "water"] = np.nan
    new.to_csv(tmp_path / "new.csv", index=False)
    output = tmp_path / "out.csv"
    result = predict(of_amounts, tmp_path / "new.csv", output=output, interval=0.9, keep="water")
    written = pd.read_csv(output)
    assert list(written) == [
        "water", "fat", "fat low", "fat high", "water prediction", "water low", "water high",
        "unfamiliar",
    ]  # fmt: skip
    assert np.allclose(written[["fat", "water prediction"]], of_amounts.predict(new))
    [(name, scores)] = result.scores.details["targets"].items()
    assert (name, scores["n_samples"]) == ("water", 25)
    assert scores["r2"] == pytest.approx(r2_score(new.water[5:], written["water prediction"][5:]))


def test_later_labels_go_by_their_names_and_must_match_the_targets(of_amounts, tmp_path):
    new = amounts(30, seed=1)
    new.to_csv(tmp_path / "new.csv", index=False)
    turned = widemargin.read(tmp_path / "new.csv", target=AMOUNTS[::-1])
    assert predict(of_amounts, turned).scores.score == pytest.approx(
        r2_score(new[AMOUNTS], of_amounts.predict(new))
    )
    with pytest.raises(ValueError, match="1 column, but the targets are 2: fat, water"):
        predict(of_amounts, new[FEATURES], new.fat)
    with pytest.raises(ValueError, match="2 columns, but the model has one target"):
        predict(train(new[FEATURES], new.fat, **PLAIN), new[FEATURES], new[AMOUNTS])


def test_the_commands_take_target_twice(tmp_path, capsys):
    path, model = str(tmp_path / "d.csv"), str(tmp_path / "m.model")
    frame = labels(60).drop(columns="green").replace({"blue": {0: "no", 1: "yes"}})
    frame.to_csv(path, index=False)
    plain = ["-C", "10", "--gamma", "0.2", "--threshold", "0.4"]
    main(
        [
            "train",
            path,
            "--target",
            "amber",
            "--target",
            "blue",
            *plain,
            "-o",
            model,
            "--test",
            path,
            "--json",
        ]
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["n_features"], printed["targets"]) == (4, ["amber", "blue"])
    assert printed["test"]["targets"]["blue"]["f1"] > 0.9
    main(["predict", model, path, "--probability"])
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(written) == ["amber", "amber probability", "blue", "blue probability"]
    assert np.array_equal(written.blue == "yes", written["blue probability"] > 0.4)
    main(["inspect", model])
    assert "amber, blue" in capsys.readouterr().out
    assert main(["export", model, str(tmp_path / "m.txt")])
    assert "LIBSVM's format is for one target" in capsys.readouterr().err


# Scores


def test_labels_are_scored_together_and_one_by_one_as_scikit_learn_would():
    result = evaluate(labels(60), target=LABELS, folds=2, permutations=3, C=1, gamma=1)
    truth, predicted = result.truth, result.predictions
    assert np.array_equal(truth, labels(60)[LABELS])
    assert result.score == pytest.approx(f1_score(truth, predicted, average="micro"))
    assert result.metrics["f1_macro"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert result.metrics["exact_match"] == accuracy_score(truth, predicted)
    each = [own.score for own in result.targets.values()]
    assert each == pytest.approx(f1_score(truth, predicted, average=None))
    assert result.interval[0] < result.score < result.interval[1]
    assert result.permuted.max() < result.score
    assert "blue prediction" in result.to_csv().splitlines()[0]
    assert list(result.to_dict()["targets"]) == LABELS


def test_quantities_are_evaluated_and_reported():
    frame = amounts(60).rename(columns={"fat": "<b>fat"})
    result = evaluate(
        frame, target=["<b>fat", "water"], folds=2, C=100, kernel="linear", epsilon=0.1
    )
    each = r2_score(result.truth, result.predictions, multioutput="raw_values")
    assert [own.score for own in result.targets.values()] == pytest.approx(each)
    assert result.score == pytest.approx(each.mean())
    page = evaluation_page(result).decode()
    assert "&lt;b&gt;fat" in page
    assert "<b>fat" not in page


def test_methods_are_compared_on_all_the_labels():
    result = compare(labels(60), target=LABELS, rivals=["knn"], folds=2)
    for row in result.results:
        assert row.score == pytest.approx(f1_score(result.truth, row.predictions, average="micro"))
        assert list(row.targets) == LABELS
    assert b"amber" in comparison_page(result)


def test_explain_tells_which_target_a_column_matters_to(of_amounts):
    ranking = explain(of_amounts, amounts(100, seed=1)).set_index("name")
    assert set(ranking.index[:2]) == {"u", "v"}
    assert ranking.by_target["u"]["fat"] > 1 > 0.1 > ranking.by_target["u"]["water"]
    assert ranking.by_target["v"]["water"] > 1 > 0.1 > ranking.by_target["v"]["fat"]
