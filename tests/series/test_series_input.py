import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from widemargin.series.cases import as_cases, distinct
from widemargin.series.views import Views, typical_units

nan = np.nan
TABLE = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize(
    "X",
    [
        TABLE[:, None],
        TABLE.astype(int),
        np.asfortranarray(TABLE),
        TABLE.tolist(),
        list(TABLE[:, None]),
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).astype("Float64"),
        pd.Series(list(TABLE), index=[7, 8, 9]),
        np.c_[TABLE, np.full((3, 2), nan)],
        np.ma.masked_equal(np.c_[TABLE, [-1, -1, -1]], -1),
    ],
)
def test_every_form_of_the_same_series_is_read_alike(X):
    cases = as_cases(X)
    assert_array_equal(cases.values, [np.arange(12)])
    assert_array_equal(cases.bounds, [0, 4, 8, 12])


def test_gaps_are_bridged_and_the_input_is_left_alone():
    X = np.array([[[nan, 1, nan, 5, nan, nan], [1, 2, 3, 4, 5, nan], [nan] * 6]])
    before = X.copy()
    assert_array_equal(as_cases(X)[0], [[1, 1, 3, 5, 5], [1, 2, 3, 4, 5], [nan] * 5])
    assert_array_equal(X, before)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.arange(5.0), "Expected 2D array"),
        (np.zeros((2, 2, 2, 2)), r"has shape \(2, 2, 2, 2\)"),
        (np.zeros((2, 2, 0)), r"has shape \(2, 2, 0\)"),
        (np.array([[1, np.inf]]), "infinity"),
        (sparse.csr_array(TABLE), "[Ss]parse"),
        ([[1, 2], [1, np.inf, 3]], r"X\[1\] contains infinity"),
        ([[1, 2], []], r"X\[1\] must be"),
        ([[1, 2], [nan, nan]], r"X\[1\].* has no values"),
        ([[1, 2], ["a", "b"]], r"X\[1\] is not an array of real numbers"),
        ([[1, 2], [1j, 2]], "complex"),
        ([[[1, 2], [3]]], r"X\[0\] is not an array"),
        ([np.zeros((9, 2)), np.zeros((8, 2))], r"X\[1\] has 8 channels but X\[0\] has 9"),
    ],
)
def test_bad_series_are_named(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_cases(X)


def test_repeats_merge_only_if_their_targets_agree():
    cases = as_cases([[2, 2], [1, 1], [2, 2], [2, 2], [3, 3]])
    rows, weights = distinct(cases, np.array([0, 0, 1, 0, 0]), np.array([1.0, 2, 3, 4, 0]))
    assert rows.tolist() == [1, 0, 2]
    assert weights.tolist() == [2, 5, 3]


def test_views_standardise_and_stretch():
    random = np.random.default_rng(0)
    series = [random.normal(7, 3, n) for n in (8, 20, 50)]
    cases = as_cases(series)
    views = Views(cases, typical_units(cases))
    for case, x in enumerate(series):
        z = (x - x.mean()) / x.std()
        stretched = np.interp(np.linspace(0, len(x) - 1, 20), np.arange(len(x)), z)
        assert_allclose(views.get(True, False)[case][0], z, atol=1e-6)
        assert_allclose(views.get(True, True)[case][0], stretched, atol=1e-6)


def test_one_wild_case_does_not_set_the_units():
    X = np.random.default_rng(0).normal(5, 2, (9, 500))
    X[0, 0] = 1e30
    units = typical_units(as_cases(X))
    assert_allclose([units.centre, units.spread], [[5], [2]], rtol=0.05)
