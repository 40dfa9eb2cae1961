"""The linear machine against scikit-learn's, whose intercept is made all but free."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.svm import LinearSVC, LinearSVR

from widemargin.auto.wide.losses import EPSILON
from widemargin.engine.samples import Samples
from widemargin.structured.linear import rough_values

RANDOM = np.random.default_rng(0)
X = sparse.csr_matrix(RANDOM.poisson(0.1, (60, 80)) / 3)
WEIGHTS = RANDOM.uniform(0.5, 2, 60)
EXACT = {"C": 2, "tol": 1e-10, "dual": False, "intercept_scaling": 100}


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_the_values_are_the_optimum(classes):
    if classes:
        samples = Samples(X, np.arange(60) % classes, WEIGHTS, classes=np.arange(classes))
        expected = LinearSVC(**EXACT).fit(X, samples.y, WEIGHTS).decision_function(X)
    else:
        samples = Samples(X, np.sin(np.arange(60)), WEIGHTS)
        svm = LinearSVR(loss="squared_epsilon_insensitive", epsilon=EPSILON, **EXACT)
        expected = svm.fit(X, samples.y, WEIGHTS).predict(X)
    found = rough_values(samples, 2.0, X, threads=1)
    assert_allclose(found, expected.reshape(60, -1), atol=0.01)
    assert_array_equal(rough_values(samples, 2.0, X, threads=2), found)


@pytest.mark.parametrize(("y", "signs"), [([1], [1]), ([1], [-1, 1, -1]), ([0, 2], [0, -1, 0])])
def test_a_function_with_rows_on_one_side_only_is_that_sides_sign(y, signs):
    samples = Samples(X, np.resize(y, 60), WEIGHTS, classes=np.arange(max(2, len(signs))))
    values, constant = rough_values(samples, 2.0, X, threads=1), np.flatnonzero(signs)
    assert (values[:, constant] == np.array(signs)[constant]).all()
