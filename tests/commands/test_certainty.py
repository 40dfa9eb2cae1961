"""Seeded simulations of intervals, sets, cut-offs and selection, each judged on new rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import zscore
from sklearn.feature_selection import f_classif, f_regression
from sklearn.metrics import recall_score

from widemargin import SVR, evaluate, load, predict, save, train
from widemargin.engine.conformal import Errors, upper_bound
from widemargin.validation import refitting


def simulated(seed, units, replicates=1, classes=None):
    """Replicates share their sample's noise, so that a model can learn it by heart."""
    random, groups = np.random.default_rng(seed), np.arange(units).repeat(replicates)
    X = random.normal(size=(units, 5))
    y = np.sin(X[:, 0]) + X[:, 1] + random.normal(0, 0.8, units)
    y = y if classes is None else np.digitize(y, classes)
    return X[groups] + random.normal(0, 0.02, (len(groups), 5)), y[groups], groups


def coverage(model, X, y):
    if model.task == "classification":
        return model.predict_set(X, 0.9)[np.arange(len(y)), y].mean()
    low, high = model.predict_interval(X, 0.9)
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize(("count", "level", "rank"), [(9, 0.9, 9), (19, 0.9, 18), (20, 0.5, 11)])
def test_the_bound_is_the_conformal_order_statistic(count, level, rank):
    values = np.random.default_rng(0).permutation(count) + 1.0
    assert upper_bound(values, count, level) == rank
    assert upper_bound(values[:8], 8, 0.9) == np.inf


@pytest.mark.parametrize("classes", [None, [0], [-0.7, 0.7]])
@pytest.mark.parametrize("replicates", [1, 3])
def test_ninety_percent_covers_about_ninety_percent(classes, replicates):
    new, covered = simulated(99, 2000, classes=classes)[:2], []
    for seed in range(12):
        X, y, groups = simulated(seed, 80, replicates, classes)
        covered.append(
            coverage(train(X, y, groups=groups if replicates > 1 else None, folds=3), *new)
        )
    assert 0.87 < np.mean(covered) < 0.94


def test_replicates_taken_for_independent_give_intervals_that_are_far_too_narrow():
    (X, y, groups), new = simulated(0, 80, 4), simulated(99, 2000)[:2]
    leaking, grouped, found = (
        coverage(train(X, y, C=100, gamma=1, epsilon=0.01, **split), *new)
        for split in ({"independent": True}, {"groups": groups}, {})
    )
    assert leaking < 0.5 < 0.85 < min(grouped, found)


def test_intervals_after_selection_among_noise_still_cover():
    random, covered = np.random.default_rng(0), []
    for _ in range(8):
        X, y = random.normal(size=(560, 400)), random.normal(size=560)
        covered.append(coverage(train(X[:60], y[:60], select=10, folds=3), X[60:], y[60:]))
    assert 0.86 < np.mean(covered) < 0.95


def test_large_data_takes_one_more_fit_whose_rows_weigh_as_much_as_all(monkeypatch):
    fits, fit = [], SVR.fit

    def noted(svr, X, y, sample_weight=None):
        fits.append((len(X), len(X) if sample_weight is None else round(sample_weight.sum())))
        return fit(svr, X, y, sample_weight)

    monkeypatch.setattr(SVR, "fit", noted)
    monkeypatch.setattr(refitting, "_FEWEST_ROWS", 500)
    monkeypatch.setattr(refitting, "_MOST_ROWS", 500)
    model = train(*simulated(0, 3000)[:2], C=0.01, gamma=0.1, epsilon=0.5)
    assert fits == [(3000, 3000), (500, 3000)]
    assert coverage(model, *simulated(1, 3000)[:2]) == pytest.approx(0.9, abs=0.03)


def shifted(seed, rows, shares):
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), rows, p=shares)
    return random.normal(size=(rows, 4)) + 1.5 * np.eye(4)[y], y


def test_a_rate_is_reached_on_large_data_where_c_is_small():
    new, truth = shifted(1, 10_000, [0.5, 0.5])
    model = train(*shifted(0, 12_000, [0.5, 0.5]), threshold="sensitivity=0.95", C=1e-3, gamma=0.05)
    assert recall_score(truth, model.predict(new)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("shares", [[0.93, 0.07], [0.6, 0.33, 0.07]])
def test_sets_hold_a_rare_class_as_often_as_was_asked(shares):
    (new, truth), covered = shifted(99, 6000, shares), []
    for seed in range(6):
        sets = train(*shifted(seed, 1000, shares), C=1, gamma=0.1).predict_set(new, 0.9)
        covered.append([sets[truth == k, k].mean() for k in range(len(shares))])
    assert np.mean(covered, axis=0).min() > 0.87
    assert np.mean(covered, axis=0)[-1] < 0.96


def test_a_class_with_too_few_groups_to_bound_is_in_every_set():
    X, y, groups = simulated(0, 60, 3, classes=[0])
    y[groups < 5] = 2
    result = predict(train(X, y, groups=groups, C=1, gamma=0.1), X, interval=0.9)
    assert result.sets.all(axis=0).tolist() == [False, False, True]
    assert any(note.startswith("in every set") and note.endswith(": 2") for note in result.notes)


@pytest.mark.parametrize(
    ("classes", "units"), [([0, 1], None), ([0, 2], [1, 1]), ([0], [1]), ([0, 1], [2, 0])]
)
def test_errors_must_match_their_classes(classes, units):
    with pytest.raises(ValueError, match="do not match their classes"):
        Errors(np.zeros(2), 2, None, np.array(classes), units and np.array(units))


def test_series_have_sets_too():
    random, y = np.random.default_rng(0), np.arange(500) % 2
    X = random.normal(size=(500, 30)) + 0.25 * y[:, None]
    assert 0.84 < coverage(train(X[:120], y[:120], kernel="series"), X[120:], y[120:]) < 0.97


def test_a_saved_model_is_as_sure_as_it_was(tmp_path):
    X, y, _ = simulated(0, 100, classes=[0.5])
    save(model := train(X, y, C=1, select=2, threshold="sensitivity=0.9"), tmp_path / "model")
    again, X = load(tmp_path / "model"), 4 * X
    for method in "predict", "predict_set", "is_unfamiliar":
        np.testing.assert_array_equal(getattr(again, method)(X), getattr(model, method)(X))
    assert model.predict_set(X)[np.arange(100), model.predict(X)].all()


def test_an_interval_that_cannot_be_given_is_refused():
    X, y, groups = simulated(0, 8, 5)
    fixed, lone = {"C": 1, "gamma": 0.1}, (np.arange(200) < 50).astype(int)
    one_group = np.maximum(np.arange(200), 49)
    for ask, message in [
        (lambda: train(X, y, C=1, groups=groups).predict_interval(X), "9 groups or more.* of 8$"),
        (
            lambda: train(X, y, C=1, independent=True).predict_interval(X, 0.99),
            "99 rows or .* of 40$",
        ),
        (lambda: train(X, y, C=1).predict_interval(X, 90), "between 0 and 1"),
        (lambda: train(X, y, C=1).predict_set(X), "use predict_interval"),
        (lambda: train(X, y > 0, C=1).predict_interval(X), "use predict_set"),
        (lambda: predict(train(X, task="one-class"), X, interval=0.9), "one-class"),
        (lambda: predict(SVR().fit(X, y), X, interval=0.9), "no held-out errors"),
        (lambda: train(X.repeat(5, 0), lone, groups=one_group, **fixed).predict_set(X), "no level"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


@pytest.mark.parametrize("rule", ["sensitivity", "specificity"])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_cut_off_reaches_its_rate_on_new_rows(rule, positive):
    (new, truth, _), rates = simulated(99, 4000, classes=[1]), []
    for seed in range(8):
        X, y, groups = simulated(seed, 200, 2, [1])
        model = train(X, y, groups=groups, positive=positive, threshold=f"{rule}=0.9", folds=3)
        counted = positive if rule == "sensitivity" else 1 - positive
        rates.append(recall_score(truth, model.predict(new), pos_label=counted))
    assert 0.86 < np.mean(rates) < 0.95


@pytest.mark.parametrize("kernel", ["rbf", "series"])
def test_a_cut_off_may_be_a_probability(kernel):
    X, y, _ = simulated(0, 100, classes=[0])
    X = X.repeat(3, axis=1)
    model = train(X, np.where(y, "well", "ill"), positive="ill", threshold=0.2, kernel=kernel)
    assert list(model.predict(X) == "ill") == list(model.predict_proba(X)[:, 0] >= 0.2)
    assert model.training.facts()["Cut-off"] == "ill from a probability of 0.2"


def test_the_cut_off_that_class_weights_make_is_told():
    X, y, _ = simulated(0, 600, classes=[1.5])
    options = {"C": 1, "gamma": 0.1, "class_weight": "balanced"}
    model = train(X, y, probability=True, **options)
    told, result = model.training.summary["cutoff"], predict(model, X, probability=True)
    assert list(result.predictions) == list(result.probabilities[:, 1] >= told["probability"])
    assert told["probability"] == pytest.approx(y.mean(), abs=0.08)
    assert f"not the likeliest class: the cut-off is {told['description']}" in result.notes[0]
    estimated = train(X, y, **options).training.summary["cutoff"]["probability"]
    assert estimated == pytest.approx(told["probability"], abs=0.03)
    assert train(X, y, C=1, gamma=0.1).training.summary["cutoff"] is None


def test_the_search_scores_the_positive_class():
    X, y, _ = simulated(0, 200, classes=[1.2])
    options = {"metric": "recall", "C": 1e-3, "gamma": 0.1}  # it always answers 0
    said = [train(X, y, positive=k, **options).training.summary for k in (0, 1)]
    assert [(s["search"]["metric"], s["cv_score"]) for s in said] == [("recall", 1), ("recall", 0)]


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        ([0], {"positive": "maybe"}, "no class maybe among 0, 1"),
        ([0, 1], {"positive": 1}, "for two classes, not for 3 classes"),
        (None, {"threshold": 0.5}, "for two classes, not for regression"),
        ([0], {"threshold": "recall=0.9"}, "must be a probability, sensitivity=X"),
        ([0], {"threshold": "sensitivity=90"}, "below 1"),
        ([0], {"threshold": "sensitivity=0.99"}, "at least 99 rows with the class 1"),
        ([0], {"select": 0}, "select must be a whole number"),
        ([0], {"select": 2, "kernel": "series"}, "takes whole series"),
        ([0], {"select": 2, "task": "one-class"}, "needs labels"),
    ],
)
def test_a_bad_cut_off_or_selection_is_refused(classes, options, message):
    with pytest.raises(ValueError, match=message):
        train(*simulated(0, 60, classes=classes)[:2], **options)


def test_selection_on_noise_scores_at_chance_though_its_search_does_not():
    random, y = np.random.default_rng(0), np.arange(50) % 2
    tables = [random.normal(size=(50, 1000)) for _ in range(10)]
    models = [train(X, y, select=10, folds=3, C=1, gamma="scale") for X in tables]
    assert train(tables[0], y, select=10, folds=3).training.cv_score is None
    assert np.mean([model.training.cv_score for model in models]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([model.estimator.best_score_ for model in models]) > 0.8


@pytest.mark.parametrize("test", [f_classif, f_regression])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_selection_ranks_straight_dependence_as_the_f_test_does(test, form):
    random, y = np.random.default_rng(0), np.arange(300) % 3
    X = (random.normal(size=(300, 30)) + y[:, None] * random.random(30)) * random.random(30)
    task = "classification" if test is f_classif else "regression"
    model = train(form(X), y, task=task, select=6, scaling="maxabs", C=1)
    assert model.selection.columns == [f"feature {k + 1}" for k in np.argsort(-test(X, y)[0])[:6]]
    assert model.svm.n_features_in_ == 6


def test_selection_keeps_whole_columns_and_later_files_need_no_others(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 40))).add_prefix("gene ")
    X["town"], X["ward"] = random.choice([*"ABCD"], 200), random.integers(0, 40, 200).astype(str)
    y = X["gene 7"] ** 2 + X["gene 30"] + 2 * (X["town"] == "B")
    model = train(X, y, select=3, C=10, epsilon=0.1)
    assert sorted(model.selection.columns) == ["gene 30", "gene 7", "town"]
    X[model.selection.columns].to_csv(path := tmp_path / "few.csv", index=False)
    assert predict(model, path).predictions == pytest.approx(model.predict(X))
    assert (
        "keeps every column"
        in train(X, y, select=42, C=1, gamma=0.1, epsilon=0.1).training.notes[-1]
    )


def test_evaluate_repeats_the_selection_and_tells_how_often_each_column_was_chosen():
    X, y = np.random.default_rng(0).normal(size=(100, 1000)), np.arange(100) % 2
    options = {"select": 5, "folds": 5, "C": 1, "gamma": 0.1}
    low, high = evaluate(X, y, **options).interval
    assert low < 0.5 < high
    X[:, 41] += 3 * y
    result = evaluate(X, y, **options)
    assert next(iter(result.to_dict()["selected"].items())) == ("feature 42", 1)
    assert sum(result.selected.values()) == pytest.approx(5)
    assert len(result.selected) > 5
    assert "The 5 columns" in result.method
    assert "Folds that chose it" in str(result)


def test_evaluate_repeats_the_cut_off_for_the_positive_class():
    X, y, _ = simulated(0, 600, classes=[-1])
    result = evaluate(X, y, positive=0, threshold="sensitivity=0.9", folds=5, C=1, gamma=0.1)
    assert result.positive == 0
    assert result.metrics["sensitivity"] == recall_score(y, result.predictions, pos_label=0)
    assert result.metrics["sensitivity"] == pytest.approx(0.9, abs=0.04)
    assert "for a sensitivity of 0.9" in result.method


def test_a_spectrum_is_corrected_whole_before_its_bands_are_selected(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 50)), np.arange(60) % 2
    X[:, 20] += 4 * y
    table = pd.DataFrame(X, columns=np.arange(900, 950).astype(str))
    table.assign(y=y).to_csv(path := tmp_path / "spectra.csv", index=False)
    model = train(path, preprocess="snv", select=1, C=1, gamma=1)
    expected = zscore(zscore(X, axis=1)[:, [20]])
    assert model.preparation.transform(table) == pytest.approx(expected)
    assert predict(model, path).scores.score > 0.9
