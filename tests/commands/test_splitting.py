"""With no options the commands keep together what belongs together, and options overrule that."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from widemargin import SVC, TunedSVC, compare, evaluate, explain, load, save, train
from widemargin.engine.folds import ForwardFolds

FIXED = {"C": 10, "gamma": "scale"}
LINE = {"C": 10, "gamma": "scale", "epsilon": 0.1}


def visits(seed=0, patients=40, first=0, spread=0.2, column="who"):
    """Five visits of each patient, in no order. The outcome is noise: the truth is 0.5."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.arange(5 * patients) // 5)
    X = rng.normal(size=(patients, 6))[patient] + spread * rng.normal(size=(len(patient), 6))
    table = pd.DataFrame(X, columns=[*"abcdef"])
    if column:
        table.insert(0, column, [f"P{first + k}" for k in patient])
    return table.assign(outcome=np.array(["ill", "well"])[patient % 2]), patient


def walks(seed=0, rows=300):
    """Random walks that have nothing to do with one another."""
    steps = np.random.default_rng(seed).normal(size=(rows, 6))
    return pd.DataFrame(steps.cumsum(axis=0), columns=[*"abcdey"])


def independent_rows(seed=0, rows=150):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)), columns=[*"abcd"])
    return table.assign(y=np.where(table.a + rng.normal(size=rows) / 2 > 0, "up", "down"))


def folds_of(result):
    return result.experiment.validation().splits


def assert_kept_together(splits, units):
    for learnt, tested in splits:
        assert set(units[learnt]).isdisjoint(units[tested])


@pytest.mark.parametrize("column", ["who", None])
def test_the_visits_of_a_patient_share_a_fold_with_or_without_a_column(column):
    table, patient = visits(column=column, spread=0.1)
    result = evaluate(table, target="outcome", **FIXED)
    assert_kept_together(folds_of(result), patient)
    assert result.score < 0.7
    assert len(result.leaks) == 1
    assert "independent=True overrules this" in result.leaks[0]


def test_the_sentence_gives_the_score_that_independent_gives():
    table, _ = visits()
    shuffled = evaluate(table, target="outcome", independent=True, **FIXED)
    assert shuffled.score > 0.95
    assert shuffled.leaks == []
    assert f"{shuffled.score:.2%}" in evaluate(table, target="outcome", **FIXED).leaks[0]


def test_where_the_split_does_not_matter_nothing_changes_and_nothing_is_said():
    table = independent_rows(rows=80)
    found, told = (evaluate(table, target="y", C=1, folds=3, independent=b) for b in (False, True))
    assert found.notes == told.notes
    assert (found.score, found.design, found.params) == (told.score, told.design, told.params)


def test_a_few_copies_share_a_fold_without_a_word():
    table, unit = independent_rows(), np.r_[0:150, 0:8]
    result = evaluate(table.iloc[unit], target="y", **FIXED)
    assert_kept_together(folds_of(result), unit)
    assert result.notes == evaluate(table, target="y", independent=True, **FIXED).notes
    assert "group" not in result.design + result.method
    assert train(table.iloc[unit], target="y", **FIXED).errors.grouped_by is None


def test_groups_overrule_all_guessing():
    table, _ = visits(column=None)
    result = evaluate(table, target="outcome", groups=np.arange(len(table)) // 2, **FIXED)
    assert result.score > 0.95
    assert result.leaks == []


def test_a_column_of_units_is_no_feature_unless_it_is_trusted():
    table, _ = visits()
    model = train(table, target="outcome", **FIXED)
    assert len(model.predict(table.drop(columns="who"))) == len(table)
    with pytest.raises(ValueError, match="who"):
        train(table, target="outcome", trust="who", **FIXED).predict(table.drop(columns="who"))


def test_group_names_match_as_categories_do_and_are_never_numbers(tmp_path):
    names = np.array(["1.1", "1.10", "Pat3", "pat3", "01", "1"])
    table = independent_rows(rows=60).assign(unit=np.tile(names, 10))
    table.to_csv(tmp_path / "rows.csv", index=False)
    result = evaluate(tmp_path / "rows.csv", target="y", groups="unit", folds="loo", **FIXED)
    assert {name.lower() for name in result.group_scores} == {"1.1", "1.10", "pat3", "01", "1"}
    assert result.n_folds == 5


def test_the_search_and_the_intervals_use_the_same_split():
    table, patient = visits()
    table["outcome"] = np.random.default_rng(1).normal(size=200)[patient]
    new, patient = visits(seed=2, patients=200, first=100)
    truth = np.random.default_rng(3).normal(size=200)[patient]

    def fitted(**options):
        model = train(table, target="outcome", ignore="who", kernel="rbf", **options)
        low, high = model.predict_interval(new.drop(columns="outcome"))
        return model.estimator.best_score_, np.mean((low <= truth) & (truth <= high))

    (searched, covered), (flattered, too_few) = fitted(), fitted(independent=True)
    assert searched < 0.3 < 0.8 < flattered
    assert too_few < 0.6 < 0.8 < covered


def test_compare_and_explain_keep_them_together_too():
    table, _ = visits()
    comparison = compare(table, target="outcome", kernel="rbf", rivals=["knn"], folds=4)
    assert "rows with the same 'who' stay in one fold" in str(comparison).lower()
    assert max(result.accuracy for result in comparison.results) < 0.75
    ranking = explain(train(table, target="outcome", **FIXED), table)
    assert "who" not in set(ranking["name"])


def test_estimators_do_as_they_are_told():
    table, _ = visits(column=None)
    X, y = table.drop(columns="outcome"), table["outcome"]
    assert TunedSVC(random_state=0).fit(X, y).best_score_ > 0.95
    assert SVC(C=10).fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_walks_get_forward_folds(seed):
    result = evaluate(walks(seed), target="y", **LINE)
    for learnt, tested in folds_of(result):
        assert learnt.max() < tested.min()
    assert result.score < 0.5 < evaluate(walks(seed), target="y", independent=True, **LINE).score
    assert "each fold is later" in result.leaks[0]
    assert "stretches of time" in result.method


def test_walks_are_no_surprise_to_the_permutation_test():
    options = {"target": "y", "permutations": 9, "folds": 2} | LINE
    assert np.mean([evaluate(walks(seed), **options).p_value for seed in range(6)]) > 0.25
    assert evaluate(walks(), independent=True, **options).p_value == 0.1


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", None])
def test_time_orders_the_rows_of_any_table(spelling, tmp_path):
    table, days = walks(), pd.date_range("2020-01-01", periods=300)
    table["when"] = days.strftime(spelling) if spelling else np.arange(300) * 2.5
    table.to_csv(tmp_path / "a.csv", index=False)
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "b.csv", index=False)
    in_order, shuffled = (
        evaluate(tmp_path / f"{k}.csv", time="when", target="y", **LINE) for k in "ab"
    )
    assert shuffled.score == pytest.approx(in_order.score)
    assert in_order.design.startswith("5 forward folds of 300 rows in the order of when")
    assert len(in_order.predictions) == 150
    assert in_order.leaks == []


def test_rows_of_one_time_are_never_parted():
    table = walks().assign(year=np.arange(300) // 20 + 2000)
    result = evaluate(table, target="y", time="year", **LINE)
    for learnt, tested in folds_of(result):
        assert table.year[learnt].max() < table.year[tested].min()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "gap"}, "'gap' is empty in row 3"),
        ({"time": "word"}, "'word'"),
        ({"time": "nowhere"}, "nowhere"),
        ({"time": "half"}, "too few times"),
        ({"time": "a", "independent": True}, "independent contradicts time"),
        ({"groups": "half", "independent": True}, "independent contradicts groups"),
        ({"trust": "a", "ignore": "a"}, "left out by an option"),
    ],
)
def test_options_that_cannot_be_followed(options, message):
    table = walks(rows=40).assign(gap=np.arange(40.0), word=["x", "y"] * 20, half=[1, 2] * 20)
    table.loc[2, "gap"] = np.nan
    with pytest.raises(ValueError, match=message):
        evaluate(table, target="y", **options, **LINE)


@pytest.mark.parametrize("kernel", ["rbf", "auto"])
def test_a_model_of_rows_in_time_order_is_saved_whole(kernel, tmp_path):
    table = walks(rows=80)
    model = train(table.assign(t=np.arange(80)), target="y", time="t", kernel=kernel)
    if kernel == "rbf":
        assert isinstance(model.estimator.cv, ForwardFolds)
    else:
        assert model.estimator.forward
    save(model, tmp_path / "model.wm")
    rows = table.drop(columns="y").assign(t=np.arange(80))
    again = load(tmp_path / "model.wm")
    np.testing.assert_array_equal(again.predict_interval(rows), model.predict_interval(rows))
    assert again.estimator.get_params() == model.estimator.get_params()


@pytest.mark.parametrize("column", ["who", None])
def test_test_rows_of_known_patients_are_not_scored(column):
    known, _ = visits(column=column, spread=0.1)
    new, _ = visits(seed=1, first=100, column=column, spread=0.1)
    learnt, seen = known.iloc[:160], known.iloc[160:]
    clean = evaluate(learnt, target="outcome", test=new, **FIXED)
    mixed = evaluate(learnt, target="outcome", test=pd.concat([new, seen]), **FIXED)
    assert mixed.score == pytest.approx(clean.score, abs=0.02)
    assert "are not scored" in mixed.leaks[0]

    by_folds = evaluate(learnt, target="outcome", test=seen, **FIXED)
    assert by_folds.score == evaluate(learnt, target="outcome", **FIXED).score
    assert by_folds.leaks[0].endswith("is not used; independent=True scores them all")
    assert train(learnt, target="outcome", test=seen, **FIXED).training.test_score is None
    assert evaluate(learnt, target="outcome", test=seen, independent=True, **FIXED).score > 0.9


@pytest.mark.parametrize("options", [{"time": "t"}, {}])
def test_test_rows_from_the_midst_of_the_training_times_are_not_used(options):
    table = walks().assign(t=np.arange(300)) if options else walks()
    options = options | LINE | {"target": "y"}
    midst = table.index % 5 == 2
    assert train(table[~midst], test=table[midst], **options).training.test_score is None
    assert train(table[~midst], test=table[midst], independent=True, **options).training.test_score
    assert evaluate(table[:240], test=table[240:], **options).leaks == []


@pytest.mark.parametrize("seed", range(3))
def test_loose_replicates_in_a_test_set_are_found_on_the_whole(seed):
    rng, sample = np.random.default_rng(seed), np.arange(480) // 4
    X = rng.normal(size=(120, 6))[sample] + 0.35 * rng.normal(size=(480, 6))
    y, is_new, is_last = sample % 2, sample >= 90, np.arange(480) % 4 == 3
    learnt = X[~is_new & ~is_last], y[~is_new & ~is_last]
    again, new = ((X[rows], y[rows]) for rows in (~is_new & is_last, is_new))
    assert len(train(*learnt, test=again, **FIXED).training.test_data or ()) < 90 / 4
    assert len(train(*learnt, test=new, **FIXED).training.test_data) > 120 * 3 / 4


def test_a_test_file_may_lack_the_columns_that_are_no_features(tmp_path):
    new, _ = visits(seed=1, first=100)
    visits()[0].to_csv(tmp_path / "train.csv", index=False)
    new.drop(columns="who")[[*"fedcba", "outcome"]].to_csv(tmp_path / "test.csv", index=False)
    scores = [
        train(tmp_path / "train.csv", test=test, **FIXED).training.test_score
        for test in (tmp_path / "test.csv", new)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


def test_with_time_and_groups_a_fold_knows_neither_the_future_nor_its_groups():
    site = np.arange(300) % 15
    result = evaluate(walks().assign(t=np.arange(300)), target="y", time="t", groups=site, **LINE)
    assert_kept_together(folds_of(result), site)
    assert all(learnt.max() < tested.min() for learnt, tested in folds_of(result))


DAYS = pd.date_range("2020-01-01", periods=300)


@pytest.mark.parametrize(
    ("name", "times", "shuffled"),
    [
        ("odometer", np.random.default_rng(0).uniform(1, 9, 300).cumsum(), False),
        ("timestamp", 1_600_000_000 + 3600 * np.arange(300), True),
        ("when", DAYS, True),
        ("when", DAYS.strftime("%Y-%m-%d"), True),
    ],
)
def test_a_clock_is_found(name, times, shuffled):
    table = walks().assign(**{name: times})
    table = table.sample(frac=1, random_state=0) if shuffled else table
    assert f"in the order of {name}," in evaluate(table, target="y", **LINE).design


@pytest.mark.parametrize("name", ["dose", "time"])
def test_a_curve_along_a_column_is_no_drift(name):
    table = independent_rows(rows=300).rename(columns={"a": name})
    table["y"] = np.sin(4 * table[name]) + table["b"] / 10
    table = table.sort_values(name) if name == "dose" else table
    assert evaluate(table, target="y", folds=2, **LINE).leaks == []


def test_explain_splits_as_training_did(tmp_path):
    table = walks().assign(k=np.arange(300.0)).sample(frac=1, random_state=0)
    save(train(table, target="y", time="k", **LINE), tmp_path / "model")
    assert explain(tmp_path / "model", table).attrs["score"] < 0.5

    table, _ = visits(spread=0.4)
    table.loc[:4, "who"] = None
    model = train(table, target="outcome", **FIXED)
    assert explain(model, table).attrs["score"] < 0.1
    assert "by who, which these rows lack" in str(explain(model, table.drop(columns="who")).attrs)


def test_train_prints_no_score_that_its_search_chose():
    searched = train(independent_rows(), target="y")
    assert searched.training.cv_score is None
    assert f"{searched.estimator.best_score_:.2%}" not in str(searched.training)


@pytest.mark.parametrize(("memory", "least", "most"), [(0, 240, 300), (0.95, 20, 100)])
def test_errors_that_follow_one_another_count_as_fewer(memory, least, most):
    x, steps = np.random.default_rng(0).normal(size=(2, 600))
    table = pd.DataFrame({"x": x, "t": np.arange(600), "y": lfilter([1], [1, -memory], steps)})
    errors = train(table, target="y", time="t", ignore="t", **LINE).errors
    assert len(errors.sizes) == 300
    assert least <= errors.units <= most
