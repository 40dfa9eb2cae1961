"""Two routes through the commands give the same answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from widemargin import AutoSVC, evaluate, explain, load, notes, predict, save, train

QUICK = {"C": 1, "gamma": 0.1}
ROWS = 80


def numbers(random, signal):
    return random.normal(size=(ROWS, 4)) + signal[:, None]


def table(random, signal):
    frame = pd.DataFrame(numbers(random, signal), columns=[*"abcd"])
    return frame.mask(random.random(frame.shape) < 0.05).assign(town=random.choice([*"ERW"], ROWS))


def sparse_rows(random, signal):
    return sparse.csr_matrix(
        np.tile(numbers(random, signal), 3) * (random.random((ROWS, 12)) < 0.3)
    )


def series(random, signal):
    phases = np.arange(24) * (0.5 + 0.03 * signal[:, None]) + random.uniform(0, 6, (ROWS, 1))
    return (np.sin(phases) + random.normal(size=phases.shape))[:, None]


def some_of(**choices):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in choices.items()})


FOR_ANY = some_of(seed=[1, 2], groups=[np.arange(40) // 2], sample_weight=[1 + np.arange(40) % 3])
FOR_FLAT_ROWS = st.sampled_from(
    [
        {"kernel": "rbf"},
        QUICK,
        {"kernel": "linear"},
        {"nu": 0.3},
        {"select": 2, "C": 1},
        {"scaling": "none", "gamma": 0.1},
    ]
)
BY_TASK = {
    "two": some_of(
        class_weight=["balanced", {"b": 3}],
        positive=["a"],
        threshold=[0.3, "sensitivity=0.8", "specificity=0.7"],
        metric=["f1", "auc"],
        probability=[True],
    ),
    "three": some_of(class_weight=[{"c": 4}], metric=["f1_macro"], probability=[True]),
    "quantity": some_of(metric=["mae"]),
}


def labels(task, random):
    codes = np.arange(ROWS) // 2 % (2 if task == "two" else 3)
    y = (
        100 * (codes + random.normal(size=ROWS))
        if task == "quantity"
        else np.array([*"abc"])[codes]
    )
    return codes, y


def assert_they_agree(X, y, **options):
    test = X[40:], y[40:]
    trained = train(X[:40], y[:40], jobs=1, **options)
    evaluated = evaluate(X[:40], y[:40], test=test, jobs=1, **options)
    assert_array_equal(evaluated.predictions, trained.predict(test[0]))
    if trained.predict_proba:
        assert_array_equal(evaluated.probabilities, trained.predict_proba(test[0]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", BY_TASK)
@pytest.mark.parametrize("rows", [numbers, table, sparse_rows, series])
@settings(max_examples=5)
@given(st.data(), st.integers(0, 1000))
def test_evaluate_scores_the_model_that_train_makes(task, rows, draws, seed):
    random = np.random.default_rng(seed)
    signal, y = labels(task, random)
    options = draws.draw(FOR_ANY) | draws.draw(BY_TASK[task])
    if rows is not series:
        options |= draws.draw(FOR_FLAT_ROWS)
    if "nu" in options:  # its bound moves with the weights
        options = {k: v for k, v in options.items() if "weight" not in k}
    assert_they_agree(rows(random, signal), y, **options)


@pytest.mark.parametrize(
    ("task", "rows", "options"),
    [
        ("two", series, {"class_weight": {"b": 3}}),
        ("two", table, {"class_weight": {"b": 3}}),
        ("two", sparse_rows, {"metric": "f1", "positive": "a"}),
        ("two", numbers, {"threshold": "sensitivity=0.8"}),
        ("quantity", numbers, {}),
        ("quantity", numbers, QUICK | {"epsilon": 1, "groups": np.arange(40) // 2}),
        ("two", numbers, {"task": "one-class"}),
    ],
)
def test_and_so_for_the_other_methods_and_the_likeliest_slips(task, rows, options):
    random = np.random.default_rng(0)
    signal, y = labels(task, random)
    assert_they_agree(rows(random, signal), y, **options)


def test_the_folds_tell_no_notes_of_their_own():
    heard = []
    token = notes.listener.set(heard.append)
    try:
        result = evaluate("sample:iris", folds=2, nu=0.3, select=9)
    finally:
        notes.listener.reset(token)
    assert heard == result.notes
    assert not any("came from a search" in note or "keeps every" in note for note in heard)


def gaits(count=600):
    time = np.arange(count)
    walks = time < count // 2
    return np.sin(time * np.where(walks, 0.2, 0.9)), np.where(walks, "walk", "run")


@pytest.mark.parametrize("name", [None, "target", "X"])
def test_labels_given_apart_replace_no_channel(name):
    x, y = gaits()
    log = pd.DataFrame({"target": x, "x": -x})
    model = train(log, pd.Series(y, name=name), window=30, **QUICK)
    assert [column.name for column in model.layout.columns] == ["target", "x"]
    assert predict(model, log, y).scores.score == 1


def test_a_feature_may_have_the_name_of_the_labels(tmp_path):
    days = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["price", "sold"])
    model = train(days[:-1], days["price"].shift(-1)[:-1], epsilon=0.1, **QUICK)
    days.to_csv(tmp_path / "days.csv", index=False)
    for later in days, tmp_path / "days.csv":
        result = predict(model, later)
        assert result.predictions == pytest.approx(model.predict(days))
        assert result.scores is None


def test_declared_categories_stay_classes_however_the_labels_come(tmp_path):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 12)))
    genes = genes.add_prefix("S").add_prefix("g", axis=0)
    sheet = pd.DataFrame({"sample": genes.columns, "dose": pd.Categorical([10, 20, 50] * 4)})
    model = train(genes, transpose=True, labels=sheet, **QUICK)
    assert model.classes_.tolist() == [10, 20, 50]
    x, _ = gaits()
    doses = pd.Categorical(np.repeat([0.5, 1.5, 2.5], 200))
    assert train(pd.DataFrame({"x": x}), doses, window=20, **QUICK).task == "classification"


@pytest.mark.parametrize("kernel", ["auto", "linear"])
def test_a_saved_model_keeps_the_class_that_it_was_tuned_for(kernel, tmp_path):
    X = np.random.default_rng(0).normal(size=(12, 1))
    y = np.where(X[:, 0] > np.median(X), "ill", "well")
    model = train(X, y, kernel=kernel, metric="f1", positive="ill")
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").estimator.scoring == model.estimator.scoring
    pd.testing.assert_frame_equal(
        *(explain(m, X, y, refit=False) for m in (tmp_path / "model", model))
    )


def test_a_model_whose_scorer_was_not_saved_can_be_explained(tmp_path):
    X = np.random.default_rng(0).normal(size=(12, 2))
    save(AutoSVC(scoring=lambda *_: 0.0).fit(X, X[:, 0] > 0), tmp_path / "model")
    assert explain(tmp_path / "model", X, X[:, 0] > 0)["name"][0] == "feature 1"


@pytest.mark.parametrize("as_given", [pd.DataFrame, np.asarray])
def test_a_model_of_windows_does_not_take_each_reading_for_a_series(as_given):
    x, y = gaits()
    log = pd.DataFrame({"x": x})
    model = train(log, y, window=30, **QUICK)
    with pytest.raises(ValueError, match=r"windows of 30 readings.*predict\(model, log\)"):
        model.predict(as_given(log))
    assert_array_equal(model.predict(x.reshape(-1, 30)), predict(model, log).predictions)


def test_predict_prepares_the_rows_once(monkeypatch):
    model, calls = train("sample:iris", probability=True, **QUICK), []
    transform = model.preparation.transform
    monkeypatch.setattr(model.preparation, "transform", lambda *a: calls.append(1) or transform(*a))
    result = predict(model, "sample:iris", probability=True, interval=0.9)
    assert (len(calls), result.sets.shape, result.unfamiliar.any()) == (1, (150, 3), False)
