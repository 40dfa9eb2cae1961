"""Numbers that stand for a missing value."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from widemargin import read
from widemargin.io.measures import extremes

random = np.random.default_rng(0)
COLUMNS = {
    "warmth": random.normal(12, 8, 200).round(1),
    "age": random.integers(18, 90, 200),
    "answer": random.integers(1, 6, 200),
    "gas": random.lognormal(5, 0.8, 200).round(),
    "flag": random.integers(0, 2, 200),
}


def with_codes(name, *codes, times=5):
    values = np.array(COLUMNS[name], float)
    values[: times * len(codes)] = np.repeat(codes, times)
    return pd.DataFrame({"x": values, "y": ["p", "q"] * 100})


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        *((name, [code]) for name in COLUMNS for code in (-999, -9999, 99999, -999.25, -32768)),
        ("warmth", [-200]),
        ("warmth", [999.9]),
        ("warmth", [-99.9]),
        ("warmth", [1e30]),
        ("warmth", [-999, 9999]),
        ("warmth", [65535]),
        ("warmth", [-7999]),
        ("gas", [-200]),
        ("age", [999]),
        ("age", [-1]),
        ("answer", [99]),
        ("answer", [-9]),
        ("answer", [77, 88, 99]),
        ("answer", [-999, -998]),
    ],
)
def test_an_isolated_repeated_code_is_missing(name, codes):
    data = read(with_codes(name, *codes))
    assert_array_equal(np.flatnonzero(np.isnan(data.X)), np.arange(5 * len(codes)))
    assert len(data.notes) == len(codes)
    assert "as a code for missing in 'x'" in data.notes[0]


@pytest.mark.parametrize(
    "values",
    [
        [*COLUMNS["age"], 99, 99],
        [*COLUMNS["gas"], 5000, 5000],
        [*COLUMNS["warmth"] + 1000, 0, 0],
        [*COLUMNS["age"], 999],
        [*range(100), -1, -1],
        [*abs(COLUMNS["warmth"]), -5, -5],
        [-1, 0, 1] * 20,
        [-80, -20, 4, 20, 21, 22] * 10,
        [*range(-100, 20, 10)] * 3,
        [9.99, 19.99, 49.99, 99.99] * 10,
        [0, 999] * 20,
    ],
)
def test_a_measurement_is_not_taken_for_a_code(values):
    assert_array_equal(read(pd.DataFrame({"x": values}), target=False).X[:, 0], values)


def test_chance_makes_no_codes_among_thousands_of_genes():
    genes = np.random.default_rng(1).standard_t(3, (70, 5000)) * 40 + 30
    assert not np.isnan(read(pd.DataFrame(genes.round()), target=False).X).any()


def test_a_code_of_one_column_is_known_in_another():
    table = with_codes("warmth", -200).assign(flag=[-200, *COLUMNS["flag"][1:]])
    assert np.isnan(read(table, target="y").X).sum(axis=0).tolist() == [5, 1]


@pytest.mark.parametrize("stated", [(), "-999.9"])
def test_a_code_is_found_in_float32(stated):
    data = read(with_codes("warmth", -999.9).astype({"x": np.float32}), missing=stated)
    assert np.isnan(data.X).sum() == 5
    assert data.layout.columns[0].missing == ("-999.9",)


def test_a_few_codes_are_found_among_many_rows():
    values = np.random.default_rng(3).integers(-9, 100, (30_000, 2)).astype(float)
    values[[1, 2, 3], 0] = 9999
    assert np.isnan(read(pd.DataFrame(values), target=False).X).sum(axis=0).tolist() == [3, 0]


def test_a_trusted_column_keeps_its_values():
    assert read(with_codes("age", 999), trust="x").X.max() == 999


def test_a_code_is_no_label_but_may_be_a_class():
    assert np.isnan(read(with_codes("warmth", -999), target="x").y).sum() == 5
    assert np.sum(read(with_codes("answer", 99), target="x").y == 99) == 5


def test_stated_codes_hold_for_every_kind_of_column_and_for_later_files():
    table = pd.DataFrame(
        {"n": [0, 1.5, 2], "town": ["Ely", "Unknown", "0"], "y": ["unknown", *"ab"]}
    )
    first = read(table, missing=[0, "unknown"])
    for data in first, read(table, like=first.layout):
        assert data.X.isna().to_numpy().tolist() == [[True, False], [False, True], [False, True]]
        assert data.y.tolist() == [None, "a", "b"]


def test_a_later_file_may_bring_a_code_that_training_lacked():
    layout = read(with_codes("age")).layout
    later = read(pd.DataFrame({"x": [-999, 99, 40, 5000]}), like=layout)
    assert_array_equal(later.X[:, 0], [np.nan, 99, 40, 5000])


@pytest.mark.parametrize("shape", [(1, 1), (700, 3), (5, 2000), (1024, 1)])
def test_extremes_are_numpys(shape):
    values = np.random.default_rng(2).normal(size=shape)
    values[1::3] = np.nan
    assert_array_equal(extremes(values), [np.nanmin(values, 0), np.nanmax(values, 0)])
