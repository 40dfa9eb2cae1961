"""Rows that belong together are found, and independent rows are left alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_limits

from widemargin.engine.samples import Samples
from widemargin.preparation import Preparation
from widemargin.preparation.sources import Sources
from widemargin.validation.doubts import judge, settle, shared_with_training

pytestmark = pytest.mark.filterwarnings("error")
NO_TABLE = pd.DataFrame()
seeds = pytest.mark.parametrize("seed", range(3))


def samples_of(X, y):
    weights = np.ones(X.shape[0] if sparse.issparse(X) else len(X))
    if y is None or np.asarray(y).dtype.kind == "f":
        return Samples(X, None if y is None else np.asarray(y), weights)
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    return Samples(X, codes, weights, classes=classes)


def verdict_on(table, trusted=()):
    """The column `y` is the target, and the index says which rows truly belong together."""
    columns = table.drop(columns="y", errors="ignore")
    preparation = Preparation().fit(columns)
    X = preparation.transform(columns)
    return settle(columns, samples_of(X, table.get("y")), Sources.of(preparation, X), trusted, 0)


def marked(table, test):
    verdict, columns = verdict_on(table), table.drop(columns="y")
    preparation = Preparation(ignore=verdict.left_out).fit(columns)
    samples = samples_of(preparation.transform(columns), table["y"])
    return shared_with_training(verdict, columns, samples, test, preparation.transform(test))


def frame(X, **columns):
    return pd.DataFrame(np.round(X, 3)).add_prefix("x").assign(**columns)


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def visits(seed, people=60, each=(2, 6), noise=0.4, width=10):
    """A person's rows are alike, and nothing tells a new person's label."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), rng.integers(*each, people))
    X = rng.normal(size=(people, width))[who] + rng.normal(0, noise, (len(who), width))
    return frame(X, y=rng.permutation(people)[who] % 2).set_axis(who)


def independent(seed, rows=200, width=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 1)) + 0.5 * rng.normal(size=(rows, width))
    return frame(X, y=X[:, 0] + 0.3 * rng.normal(size=rows))


def walks(seed, rows=250):
    steps = np.random.default_rng(seed).normal(size=(rows, 4))
    return frame(steps[:, 1:].cumsum(axis=0), y=steps[:, 0].cumsum())


def days(count):
    return pd.date_range("2021-03-01", periods=count)


def share_kept_whole(verdict, who):
    return np.mean(pd.Series(verdict.groups).groupby(np.asarray(who)).transform("nunique") == 1)


# Units


@seeds
@pytest.mark.parametrize("name", [lambda k: 7919 * k % 10_007, "H{}".format, lambda k: k + 1.0])
def test_a_unit_is_found_under_any_name_and_in_any_order(seed, name):
    table = shuffled(visits(seed))
    verdict = verdict_on(table.assign(home=table.index.map(name)))
    assert (verdict.column, verdict.left_out, verdict.times) == ("home", ("home",), None)
    assert verdict.what == "rows with the same 'home'"
    assert verdict.shuffled > 0.85 > 0.7 > verdict.cautious
    assert_array_equal(pd.factorize(verdict.groups)[0], pd.factorize(table.index)[0])


def test_codes_match_whatever_their_case_but_are_not_read_as_numbers():
    table = visits(0, people=20, each=(6, 7))
    plots = np.array([f"Plot{k}" if k < 10 else f"1.{k - 9}" for k in table.index], dtype=object)
    plots[::4] = [f" {plot.lower()}" for plot in plots[::4]]
    assert verdict_on(table.assign(plot=plots)).groups.max() + 1 == 20


def test_a_patient_is_a_unit_even_if_only_the_code_is_recognised():
    table = visits(0, noise=50)
    assert verdict_on(table.assign(patient_id=table.index.map("P{}".format))).column == "patient_id"


def test_a_trusted_column_is_never_left_out():
    table = visits(0)
    assert not verdict_on(table.assign(home=table.index), trusted=["home"]).left_out


def test_a_rare_class_is_not_confined_to_one_group():
    table = visits(0)
    table.loc[7, "y"] = 2
    verdict = verdict_on(table.assign(home=table.index))
    assert verdict.column == "home"
    assert len(set(verdict.groups[table["y"] == 2])) > 1


@pytest.mark.parametrize("name", ["home", None])
def test_units_are_found_in_more_rows_than_the_judge_sees(name):
    table = shuffled(visits(0, people=2000, each=(3, 4), noise=0.15, width=15))
    verdict = verdict_on(table.assign(home=table.index) if name else table)
    assert verdict.matters
    assert verdict.column == name
    assert share_kept_whole(verdict, table.index) > 0.95


# Replicates without a column


@seeds
@pytest.mark.parametrize(
    ("what", "make"),
    [
        ("blocks of 3 lines", lambda seed: visits(seed, each=(3, 4), noise=0.8)),
        ("runs of similar lines", lambda seed: visits(seed, noise=0.65)),
        ("near copies of one another", lambda seed: shuffled(visits(seed, noise=0.2))),
        ("copies of one another", lambda seed: shuffled(visits(seed, noise=0))),
        ("blocks of 3 lines", lambda seed: visits(seed, each=(3, 4), noise=0.2).drop(columns="y")),
    ],
)
def test_replicates_are_kept_together(seed, what, make):
    table = make(seed)
    verdict = verdict_on(table)
    assert (verdict.what, verdict.left_out, verdict.times) == (what, (), None)
    assert share_kept_whole(verdict, table.index) > 0.9


@seeds
def test_noisy_replicates_are_known_by_their_quantity(seed):
    table = shuffled(visits(seed, noise=0.8))
    verdict = verdict_on(table.assign(y=np.random.default_rng(seed).normal(size=60)[table.index]))
    assert verdict.what == "rows with the same target"


def test_a_few_copies_share_a_fold_and_nothing_is_said():
    table = independent(0).iloc[[*range(200), 3, 4]]
    verdict = verdict_on(table)
    assert not verdict.matters
    assert_array_equal(verdict.groups, table.index)


@pytest.mark.parametrize("form", [np.array, list, lambda cases: np.array(cases)[:, 0]])
def test_overlapping_windows_of_series_are_kept_together(form):
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(40, 2, 150))
    logs[::7, :, 60] = np.nan
    cases = [log[:, at : at + 100] for log in logs for at in range(0, 51, 10)]
    cases[0] = cases[0][:, :90] if form is list else cases[0]
    who = np.arange(240) // 6
    verdict = settle(NO_TABLE, samples_of(form(cases), rng.permutation(40)[who] % 2), None, (), 0)
    assert verdict.matters
    assert share_kept_whole(verdict, who) == 1


def test_copies_of_sparse_rows_are_kept_together():
    X = sparse.random(80, 2000, density=0.02, format="csr", random_state=0)
    who = np.random.default_rng(0).permutation(240) % 80
    sources = Sources.of(Preparation().fit(X), X)
    verdict = settle(NO_TABLE, samples_of(X[who], who % 2), sources, (), 0)
    assert (verdict.matters, share_kept_whole(verdict, who)) == (True, 1)


@pytest.mark.parametrize("name", ["fish_oil", "mayonnaise"])
@pytest.mark.parametrize("dropped", [[], ["sample"]])
def test_the_scans_of_real_spectra_are_grouped_by_sample(shared, name, dropped):
    table = pd.read_csv(shared / "data" / "lab" / f"{name}.csv.gz")
    verdict = verdict_on(table.rename(columns={table.columns[-1]: "y"}).drop(columns=dropped))
    assert_array_equal(pd.factorize(verdict.groups)[0], pd.factorize(table["sample"])[0])


# Time


@seeds
@pytest.mark.parametrize("rows", [250, 3000])
def test_unrelated_random_walks_are_in_time_order(seed, rows):
    verdict = verdict_on(walks(seed, rows))
    assert (verdict.what, verdict.column, verdict.groups) == ("rows in time order", None, None)
    assert_array_equal(verdict.times, np.arange(rows))


@pytest.mark.parametrize(
    ("times", "arranged"),
    [
        (days(250), shuffled),
        (days(250).date, shuffled),
        (days(250).tz_localize("UTC").where(np.arange(250) != 9), lambda table: table),
        (days(250), lambda table: table[::-1]),
        (np.arange(250) / 4, lambda table: table),
    ],
)
def test_a_time_column_gives_the_order(times, arranged):
    table = arranged(walks(0).assign(time=times))
    verdict = verdict_on(table)
    assert (verdict.column, verdict.left_out) == ("time", ())
    assert_array_equal(table.index[np.argsort(verdict.times, kind="stable")], np.arange(250))


# Independent rows


def with_category(rng, rows, names, shift=0):
    kind = np.sort(rng.integers(len(names), size=rows))
    X = rng.normal(size=(rows, 3)) + shift * rng.normal(size=(len(names), 3))[kind]
    return frame(X, kind=np.array(names)[kind], y=rng.permutation(len(names))[kind] % 2)


def with_amount(rng, rows, name, amounts):
    X = rng.normal(size=(rows, 3)) + 3 * (amounts / amounts.std())[:, None]
    return frame(X, y=np.sin(amounts / amounts.std()) + rng.normal(0, 0.1, rows), **{name: amounts})


def clusters(rng, rows):
    which = rng.integers(8, size=rows)
    return frame(10 * rng.normal(size=(8, 6))[which] + rng.normal(size=(rows, 6)), y=which % 2)


PRODUCTS = ["tea", "jam", "oil", "rye", "egg", "ham", "cod", "gin", "nut", "pie", "fig", "yam"]
CLEAN = {
    "plain": independent,
    "wide": lambda rng, rows: independent(rng, rows, 300),
    "one class": lambda rng, rows: independent(rng, rows).drop(columns="y"),
    "one label": lambda rng, rows: independent(rng, rows).assign(y=1.0),
    "rare class": lambda rng, rows: independent(rng, rows).eval("y = y > 1.5"),
    "by feature": lambda rng, rows: independent(rng, rows).sort_values("x1"),
    "by quantity": lambda rng, rows: independent(rng, rows).round({"y": 1}).sort_values("y"),
    "by class": lambda rng, rows: independent(rng, rows).eval("y = y > 0").sort_values("y"),
    "dated": lambda rng, rows: independent(rng, rows).assign(day=days(rows)),
    "nullable": lambda rng, rows: (
        frame(rng.integers(20, size=(rows, 3)), y=rng.random(rows))
        .astype({"x0": "Int64", "x1": "category"})
        .replace({"x0": {3: pd.NA}})
    ),
    "coarse": lambda rng, rows: frame(rng.integers(3, size=(rows, 3)), y=rng.random(rows)),
    "clusters": clusters,
    "postcodes": lambda rng, rows: with_category(rng, rows, rng.integers(10_000, 99_999, 30)),
    "products": lambda rng, rows: with_category(rng, rows, PRODUCTS, shift=2),
    "products alone": lambda rng, rows: with_category(rng, rows, PRODUCTS)[["kind", "y"]],
    "swept": lambda rng, rows: with_amount(rng, rows, "temperature", np.arange(rows)),
    "duration": lambda rng, rows: with_amount(rng, rows, "time", np.sort(rng.random(rows))),
    "count": lambda rng, rows: with_amount(rng, rows, "sessions", rng.integers(1, 25, rows)),
}


@pytest.mark.parametrize("kind", CLEAN)
def test_independent_rows_raise_no_doubt(kind):
    for seed, rows in enumerate([4, 10, 30, 100, 400]):
        assert not verdict_on(CLEAN[kind](np.random.default_rng(seed), rows)).matters


def test_rows_that_recur_by_chance_are_no_copies():
    assert verdict_on(CLEAN["products alone"](np.random.default_rng(0), 300)).groups is None


# The judge


def test_the_closed_forms_give_the_errors_of_fitting_each_fold():
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(40, 5)), rng.normal(size=(40, 2)), rng.integers(6, size=40)
    kernel = X @ X.T + np.eye(40)
    held_out = judge._held_out_errors(np.linalg.inv(kernel), y, groups)
    forward = judge._forward_errors(kernel, y, groups)
    for group in range(1, 6):
        held = groups == group
        for errors, used in (held_out, ~held), (forward, groups < group):
            fitted = kernel[held][:, used] @ np.linalg.solve(kernel[used][:, used], y[used])
            assert_allclose(errors[held], y[held] - fitted)


def test_the_verdict_does_not_depend_on_the_number_of_threads():
    table, verdicts = shuffled(visits(0, people=200, noise=0.2)), []
    for threads in 1, 2:
        with threadpool_limits(threads):
            verdicts.append(verdict_on(table))
    np.testing.assert_equal(*map(tuple, verdicts))


# Test files


@seeds
def test_test_rows_of_a_known_unit_are_marked_however_it_is_spelled(seed):
    table = shuffled(visits(seed))
    table["home"] = table.index.map("Pat{}".format)
    training, test = table[:150], table[150:].assign(home=table["home"][150:].str.upper())
    assert_array_equal(marked(training, test), test.index.isin(training.index))


@seeds
@pytest.mark.parametrize("name", [lambda k: k + 1, "S{:02}".format])
def test_files_that_each_number_their_samples_share_none(seed, name):
    training, test = visits(seed), visits(seed + 10, people=20)
    training, test = (table.assign(sample=table.index.map(name)) for table in (training, test))
    assert not marked(training, test).any()


@seeds
def test_near_copies_of_training_rows_are_marked_and_new_samples_are_not(seed):
    table = shuffled(visits(seed, people=90, noise=0.15))
    training, test = table[:220], table[220:]
    assert np.mean(marked(training, test) == test.index.isin(training.index)) > 0.95
    assert not marked(training, visits(seed + 10, noise=0.15)).any()


def test_copies_of_training_rows_are_marked():
    table = independent(0)
    assert_array_equal(marked(table[:150], table[145:]), np.arange(55) < 5)


@seeds
@pytest.mark.parametrize("width", [2, 5, 8])
def test_coarse_test_rows_that_recur_by_chance_are_not_marked(seed, width):
    table = independent(seed, 900, width)
    table = table.round().clip(-2, 2).assign(y=table["y"])
    assert not marked(table[:600], table[600:]).any()
