"""Coordinate descent against scikit-learn's linear SVMs, which pose the same problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.svm import LinearSVC, LinearSVR

from widemargin.engine.samples import Samples
from widemargin.structured.linear import EPSILON, rough_values

RANDOM = np.random.default_rng(0)
X = sparse.csr_matrix(RANDOM.poisson(0.1, (60, 80)) / 3)
WEIGHTS = RANDOM.uniform(0.5, 2, 60)


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_the_values_are_the_optimum(classes):
    if classes:
        samples = Samples(X, np.arange(60) % classes, WEIGHTS, classes=np.arange(classes))
        expected = LinearSVC(C=2, tol=1e-8).fit(X, samples.y, WEIGHTS).decision_function(X)
    else:
        samples = Samples(X, np.sin(np.arange(60)), WEIGHTS)
        svm = LinearSVR(C=2, loss="squared_epsilon_insensitive", epsilon=EPSILON, tol=1e-8)
        expected = svm.fit(X, samples.y, WEIGHTS).predict(X)
    found = rough_values(samples, 2.0, X, threads=1)
    assert_allclose(found, expected.reshape(60, -1), atol=0.01)
    assert_array_equal(rough_values(samples, 2.0, X, threads=2), found)
