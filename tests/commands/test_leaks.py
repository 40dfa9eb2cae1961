"""Each kind of leak gets a note that names its column and its option. Plain tables get none."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from widemargin import train
from widemargin.commands.experiment import Experiment
from widemargin.options import Options
from widemargin.options.catalogue import TrainOptions

UNITS = np.repeat(np.arange(30), 3)


def leaks(X, y=None, groups=None, **options):
    return Experiment.of(X, y, Options.of(TrainOptions, options | {"groups": groups})).notes.leaks


def noise(rows=90, columns=6, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def labels(count=30, seed=1):
    return np.random.default_rng(seed).permutation(count) % 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient", UNITS * 7 % 31),
        ("SubjectID", UNITS + 100),
        ("mouse no.", UNITS // 5),
        ("k", [f"F{unit:02}" for unit in UNITS]),
        ("k", [chr(65 + unit) * 2 for unit in UNITS]),
        ("k", UNITS * 11 % 30),
    ],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_column_of_samples_is_named_until_it_is_the_groups(name, values, shuffled):
    order = np.random.default_rng(0).permutation(90) if shuffled else np.arange(90)
    table, y = noise().assign(**{name: values}).iloc[order], labels()[UNITS][order]
    assert any(note.endswith(f"groups={name!r}") for note in leaks(table, y))
    assert leaks(table, y, groups=name) == []


def test_a_patient_who_spans_the_groups_is_named():
    table = noise().assign(visit=np.arange(90) % 9, patient=UNITS)
    [note] = leaks(table, labels(90), groups="visit")
    assert "different groups" in note
    assert note.endswith("groups='patient'")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, lambda X: X[:, None]])
@pytest.mark.parametrize("spread", [0, 0.2])
def test_repeats_are_noticed_in_any_order_until_they_are_grouped(form, spread):
    units = np.random.default_rng(0).permutation(UNITS)
    X = form(noise(30, 20).to_numpy()[units] + spread * noise(90, 20, 5).to_numpy())
    [note] = leaks(X, labels()[units])
    assert "repeats" in note
    assert note.endswith("groups=...")
    assert leaks(X, labels()[units], groups=units) == []


def test_noisy_repeats_are_noticed_where_they_are_filed_together():
    X = noise(30, 10).to_numpy()[UNITS] + 0.8 * noise(90, 10, 5).to_numpy()
    assert "repeats" in leaks(X, np.arange(90) // 45)[0]
    assert "repeats" in leaks(noise(), noise(30, 1, 9)["x0"].to_numpy()[UNITS])[0]


@pytest.mark.parametrize("y", [np.arange(90) // 30, np.arange(90) // 9 % 2, np.arange(90) ** 0.5])
def test_row_numbers_that_follow_the_label_are_named_in_any_order(y):
    table, order = noise().assign(n=np.arange(500, 590)), np.random.default_rng(0).permutation(90)
    for rows in np.arange(90), order:
        [note] = leaks(table.iloc[rows], y[rows])
        assert note.endswith("ignore='n'")
    assert leaks(table, y, ignore="n") == leaks(table, y[order]) == []


def test_groups_or_people_in_both_files_are_named():
    table, y = noise(60).assign(donor=np.arange(60) // 2), labels(60)
    for groups in "donor", None:
        [note] = leaks(table[::2], y[::2], groups, test=(table[1::2], y[1::2]))
        assert note.startswith(
            "30 of the 30 test rows share their 'donor' with training rows (0, 1"
        )
    assert leaks(table[:30], y[:30], "donor", test=(table[30:], y[30:])) == []


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_rows_in_both_files_are_counted(form):
    X, y = noise(100, 20).to_numpy(), labels(100)
    assert "about 25% of the test" in leaks(form(X[:70]), y[:70], test=(form(X[60:]), y[60:]))[0]
    again = form(X[:30] + noise(30, 20, 3).to_numpy() / 20), y[:30]
    assert "near copies" in leaks(form(X[:70]), y[:70], test=again)[0]
    assert leaks(form(X[:60]), y[:60], test=(form(X[60:]), y[60:])) == []


@pytest.mark.parametrize("seed", range(10))
def test_an_ordinary_table_gets_no_note(seed):
    """It is sorted, and has counts, categories, rows that agree by chance, and its own numbers."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": np.sort(rng.integers(20, 60, 300)),
            "sample_size": rng.integers(1, 5, 300),
            "patient_visits": rng.integers(0, 4, 300),
            "county": rng.choice([*"abcdefghijklmno"], 300),
        }
    )
    y = table["age"] + rng.normal(0, 8, 300) > 40
    few = table[["sample_size", "patient_visits"]].assign(smokes=y ^ (rng.random(300) < 0.2))
    for X in table, few, noise(300, 3, seed), table.assign(id=np.arange(300) // 2):
        assert leaks(X[::2], y[::2], test=(X[1::2], y[1::2])) == []


def test_train_keeps_the_note():
    model = train(noise().assign(patient=UNITS), labels()[UNITS], C=1, gamma=1)
    assert any("groups='patient'" in note for note in model.training.notes)


def test_the_public_tables_are_quiet_but_for_one_of_triplicates(shared):
    paths = sorted((shared / "data/tables").glob("*.gz"))
    small = [path for path in paths if path.stat().st_size < 50_000 or "tox171" in path.name]
    assert [path.name for path in small if leaks(path)] == ["tox171.csv.gz"]
