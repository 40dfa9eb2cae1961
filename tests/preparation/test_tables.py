import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler

from widemargin.preparation import Preparation
from widemargin.preparation.dates import are_iso_dates
from widemargin.preparation.tally import Tally


def prepared(training, later=None, **parameters):
    preparation = Preparation(**parameters).fit(pd.DataFrame(training))
    tally = Tally()
    X = preparation.transform(pd.DataFrame(training if later is None else later), tally)
    return X, " ".join([*preparation.notes_, *tally.notes()])


@pytest.mark.parametrize("scaling", ["auto", "standard"])
def test_columns_of_zeros_and_ones_stay_as_they_are(scaling):
    training = {"bit": [0, 0, 0, 1], "gap": [0, 1, None, None], "two": [0, 0, 2, 2], "same": 1}
    later = {"bit": [1, 3], "gap": [1, None], "two": [0, 2], "same": [1, 0]}
    X, _ = prepared(training, later, scaling=scaling)
    assert_array_equal(X, [[1, 1, -1, 0], [3, 0.5, 1, 0]])


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(1, 5))
def test_numbers_are_standardised_as_scikit_learn_does(seed, rows, columns):
    random = np.random.default_rng(seed)
    X, later = random.normal(50, 10, (2, rows, columns)) * 10.0 ** random.integers(-6, 7, columns)
    expected = StandardScaler().fit(X).transform(later)
    assert_allclose(Preparation().fit(X).transform(later), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_extreme_magnitudes_do_not_overflow(size):
    assert_allclose(prepared({"a": [size, 3 * size]})[0], [[-1], [1]])


def test_a_gap_gets_the_training_median_and_is_reported():
    X, notes = prepared({"a": [1, 2, 90, np.nan]}, {"a": [np.nan, 7]}, scaling="none")
    assert_array_equal(X, [[2], [7]])
    assert "filled in 1 value with the training median (in a)" in notes


def test_a_column_that_was_constant_or_empty_has_no_effect_later():
    training = {"year": [2024, 2024], "empty": [np.nan] * 2, "a": [0, 2]}
    X, notes = prepared(training, {"year": [2025], "empty": [5], "a": [2]})
    assert_array_equal(X, [[0, 0, 1]])
    assert "year, empty" in notes


def test_the_input_is_left_untouched():
    X = np.array([[1, np.nan], [3, 4], [5, 6]])
    Preparation().fit_transform(X)
    assert_array_equal(X, [[1, np.nan], [3, 4], [5, 6]])


def test_categories_get_an_indicator_each_and_an_unseen_one_gets_none():
    X, notes = prepared({"c": ["b", "a", None, "a"]}, {"c": ["a", None, "z", " B "]})
    assert_array_equal(X, [[0, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1]])
    assert "gave no category to 1 value" in notes


def test_codes_match_when_a_later_table_holds_them_as_numbers():
    X, _ = prepared({"c": ["01", "02", "X"]}, {"c": [2.0, 1.0]})
    assert_array_equal(X, [[0, 1, 0], [1, 0, 0]])


def test_a_rare_spelling_joins_the_usual_one_but_single_letters_do_not():
    X, notes = prepared({"c": ["yes"] * 4 + ["Yes.", "ｙｅｓ"] + ["a"] * 4 + ["A"]})
    assert_array_equal(X.sum(axis=0), [1, 4, 6])
    assert "matched 2 values" in notes


def test_a_spelling_that_fits_two_categories_is_given_neither():
    X, _ = prepared({"c": ["aa", "AA"]}, {"c": ["Aa", "aa"]})
    assert_array_equal(X, [[0, 0], [0, 1]])


def test_many_categories_give_a_sparse_matrix():
    X, _ = prepared({"town": [f"t{i % 1500}" for i in range(4500)]})
    assert sparse.issparse(X)
    assert (X.shape, X.nnz) == ((4500, 1500), 4500)


def test_free_text_gets_the_tf_idf_of_scikit_learn():
    texts = ["The cat sat, the end", "a dog sat down", "the cat and dog sat", None]
    later = ["the THE cat sat, flew", None]

    def words(text):
        return re.findall(r"\w+|\S", (text or "").lower())

    def words_and_pairs(text):
        return ["^", *words(text), *map(" ".join, pairwise(["^", *words(text)]))]

    def pieces(text):
        padded = [f" {word} " for word in words(text)]
        return [w[at : at + n] for w in padded for n in (3, 4, 5) for at in range(len(w) - n + 1)]

    singles = sorted({word for text in texts for word in ["^", *words(text)]})
    known = [*singles, "^ the", "dog sat", "the cat"]  # the pairs that two rows have
    blocks = [
        TfidfVectorizer(analyzer=terms, vocabulary=kept, sublinear_tf=True)
        .fit(texts)
        .transform(later)
        for terms, kept in [(words_and_pairs, known), (pieces, None)]
    ]
    expected = sparse.hstack(blocks).toarray() / np.sqrt(2)
    assert_allclose(prepared({"t": texts}, {"t": later})[0].toarray(), expected)


def test_text_without_spaces_is_split_into_characters():
    table = Preparation().fit(pd.DataFrame({"t": ["今天天气", "明天下雨"]})).table
    assert "t: 雨" in table.feature_names


def test_dates_keep_their_order_and_join_the_ends_of_the_year():
    days = pd.to_datetime(["2020-12-31", "2021-01-01", "2021-07-01", "2023-02-02", None])
    preparation = Preparation().fit(pd.DataFrame({"d": days}))
    X = pd.DataFrame(preparation.transform(pd.DataFrame({"d": days})))
    X.columns = preparation.table.feature_names
    year = X[["d: sin of year", "d: cos of year"]].to_numpy()
    assert X["d"][:4].is_monotonic_increasing
    assert np.linalg.norm(year[0] - year[1]) < 0.02
    assert np.linalg.norm(year[1] - year[2]) > 1.99
    assert "d: sin of day" not in X
    assert_array_equal(preparation.transform(pd.DataFrame({"d": ["2021-07-01"]})), X[2:3])


def test_identifiers_are_dropped_and_need_not_come_again():
    rows = np.arange(30)
    training = {"code": [f"K-{i}" for i in rows], "humid": rows}
    X, notes = prepared(training, {"humid": [3]}, scaling="none")
    assert_array_equal(X, [[3]])
    assert "identifiers that differ in nearly every row: code" in notes


def test_columns_are_matched_by_name():
    X, _ = prepared({"a": [0, 1], "b": [5, 6]}, {"x": [9], "b": [2], "a": [1]}, scaling="none")
    assert_array_equal(X, [[1, 2]])


def test_declared_and_ignored_columns_survive_cloning():
    preparation = clone(Preparation(columns=["a", "b"], nominal=["a"], ignore=["b"]))
    assert_array_equal(preparation.fit_transform(np.array([[7, 1], [9, 2]])), np.eye(2))


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (pd.DataFrame({"a": [1]}), "lacks columns that the model needs: b"),
        (pd.DataFrame({"a": [1], "b": ["tall"]}), "column 'b' must hold numbers"),
        (pd.DataFrame({"a": [1, 2], "b": [0, np.inf]}), "'b' is infinite in row 2"),
        (np.zeros((1, 3)), "has 3 columns, and the model takes 2"),
        (np.zeros(2), "1-dimensional"),
    ],
)
def test_unsuitable_rows_are_refused_by_name(later, message):
    preparation = Preparation().fit(pd.DataFrame({"a": [0, 1], "b": [5, 6]}))
    with pytest.raises(ValueError, match=message):
        preparation.transform(later)


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(ValueError, match=r"no column is left.*same in every row: c"):
        prepared({"c": ["x", "x"]})


def test_iso_dates_as_text_are_dates():
    days = pd.Series(pd.date_range("2023-01-01", periods=30, freq="17D")).mask(
        lambda s: s.index == 3
    )
    as_text, notes = prepared({"day": days.dt.strftime("%Y-%m-%d")})
    assert_allclose(as_text, prepared({"day": days})[0])
    assert notes.startswith("dates")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([None, "2024-12-31", "2025-01-01T08:30:00+01:00"], True),
        (["2024-12-31", "soon"], False),
        (["2024-13-45", "2024-12-31"], False),
        (["31/12/2024", "01/01/2025"], False),
        (["2024", "2025"], False),
        ([None, None], False),
        (pd.Categorical(["2024-12-31", "2025-01-01"]), False),
    ],
)
def test_text_is_dates_only_if_all_of_it_is_iso(cells, expected):
    assert are_iso_dates(pd.Series(cells)) is expected
