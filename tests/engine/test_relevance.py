"""A column's relevance, against least squares."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from widemargin.engine.relevance import Contrasts, explained_share
from widemargin.engine.samples import Samples

rng = np.random.default_rng(0)
CODES = np.arange(40) % 4
X = rng.normal(3, size=(40, 5)) + np.outer(CODES, np.arange(5))
WEIGHTS = rng.uniform(0.5, 2, 40) * (CODES != 2)  # so one class has no weight


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array, sp.csr_matrix])
@pytest.mark.parametrize("classes", [np.arange(4), None])
def test_relevance_is_the_r2_of_a_column_on_the_target(store, classes):
    design = CODES[:, None] if classes is None else np.eye(4)[CODES]
    fitted = LinearRegression().fit(design, X, WEIGHTS).predict(design)
    expected = r2_score(X, fitted, sample_weight=WEIGHTS, multioutput="raw_values")
    contrasts = Contrasts.of(Samples(X, CODES, WEIGHTS, classes=classes))
    assert_allclose(explained_share(store(X), contrasts), expected)


@pytest.mark.parametrize("value", [0, 0.1])
def test_nothing_constant_is_relevant_or_explains(value):
    contrasts = Contrasts.of(Samples(X, CODES, WEIGHTS))
    assert not explained_share(np.full((40, 2), value), contrasts).any()
    contrasts = Contrasts.of(Samples(X, np.full(40, value), WEIGHTS))
    assert_allclose(explained_share(X, contrasts), 0, atol=1e-20)
