import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from widemargin.preparation import Preparation


def random_rows(width, density):
    return sparse.random(60, width, density, format="csr", random_state=0)


@pytest.mark.parametrize(
    ("scaling", "reference"),
    [("auto", MaxAbsScaler()), ("standard", StandardScaler(with_mean=False))],
)
def test_sparse_rows_stay_sparse(scaling, reference):
    X = random_rows(20, 0.2) * -7
    result = Preparation(scaling).fit_transform(X)
    assert result.nnz == X.nnz
    assert_allclose(result.toarray(), reference.fit_transform(X).toarray())


def test_sparse_and_dense_bits_are_standardised_to_the_same_distances():
    X = random_rows(20, 0.2).toarray()
    X[:, :10], X[:, 10] = X[:, :10] > 0, 1
    dense, kept = (Preparation("standard").fit_transform(x) for x in (X, sparse.csr_matrix(X)))
    assert_array_equal(kept.toarray()[:, :10], X[:, :10])
    assert_allclose(np.diff(kept.toarray(), axis=0), np.diff(dense, axis=0), atol=1e-12)


def test_a_full_table_in_a_sparse_format_is_standardised():
    X = random_rows(4, 0.9)
    assert_allclose(Preparation().fit_transform(X), StandardScaler().fit_transform(X.toarray()))


def test_word_counts_get_tf_idf_unless_told_otherwise():
    X = (random_rows(2000, 0.01) * 4).ceil()
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    assert_allclose(Preparation().fit_transform(X).toarray(), expected.toarray())
    assert (Preparation("none").fit_transform(X) != X).nnz == 0


def test_later_rows_may_be_narrower_or_wider():
    preparation = Preparation().fit(sparse.csr_matrix([[2.0, 0, 0], [0, 0, 4]]))
    assert_array_equal(preparation.transform(sparse.csr_matrix([[1]])).toarray(), [[0.5, 0, 0]])
    wider = sparse.csr_matrix([[0, 9, 8, 9]])
    assert_array_equal(preparation.transform(wider).toarray(), [[0, 0, 2]])


def test_only_the_features_that_occur_are_stored():
    X = sparse.csr_matrix(([1.0, 2.0], [0, 99_999_999], [0, 1, 2]))
    assert len(Preparation().fit(X).steps_[-1].factors) == 2


def test_channels_are_laid_end_to_end_or_picked():
    X = np.arange(12.0).reshape(2, 2, 3)
    assert_array_equal(Preparation("none").fit_transform(X), X.reshape(2, 6))
    assert_array_equal(Preparation(series=True, channel=2).fit_transform(X), X[:, 1])
    with pytest.raises(ValueError, match="no channel 3: the data has 2"):
        Preparation(channel=3).fit(X)


@pytest.mark.parametrize("series", [False, True])
def test_another_number_of_channels_is_refused(series):
    preparation = Preparation(series=series).fit(np.arange(12.0).reshape(2, 2, 3))
    with pytest.raises(ValueError, match="has 1 channel, and those of training had 2"):
        preparation.transform(np.zeros((2, 6)))


def test_series_of_a_very_different_length_get_a_warning():
    preparation = Preparation(series=True).fit(np.zeros((2, 100)))
    with pytest.warns(UserWarning, match="100 points"):
        assert len(preparation.transform(np.zeros((3, 10)))) == 3


def test_unequal_series_are_stretched_to_the_median_length():
    X = [np.array([0.0, 2]), np.array([5.0, 6, 7]), np.array([0.0, 1, np.nan, 3, 4])]
    assert_array_equal(Preparation("none").fit_transform(X), [[0, 1, 2], [5, 6, 7], [0, 2, 4]])


def test_a_table_taken_as_series_keeps_its_scale_and_gaps():
    table = pd.DataFrame({"who": ["a", "b"], "t1": [10, 20], "t2": [np.nan, 30]})
    X = Preparation(series=True, ignore=["who"]).fit(table).transform(table[["t2", "t1"]])
    assert_array_equal(X, [[10, np.nan], [20, 30]])
