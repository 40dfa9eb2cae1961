"""Distances and dot products keep their digits, even between sparse rows that nearly coincide."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from svm.oracle import KERNELS, gram

from widemargin import SVC, _core

FORMULAS = {
    "dot": lambda A, B: A @ B.T,
    "squared_distance": lambda A, B: cdist(A, B, "sqeuclidean"),
    "manhattan_distance": lambda A, B: cdist(A, B, "cityblock"),
}


def close_rows():
    """Rows at every distance from each other, down to none. Some differ in which are zero."""
    rng = np.random.default_rng(0)
    X = np.tile(100 * rng.random((10, 60)) * (rng.random((10, 60)) < 0.2), (15, 1))
    steps = np.repeat(np.r_[0, 0, np.logspace(-12, 0, 13)], 10)[:, None]
    X[0] = 0
    return X + steps * rng.random(X.shape) * (rng.random(X.shape) < 0.1)


def shuffled_csr(X):
    """The core takes a row's entries in any order."""
    X = sp.csr_array(X)
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    order = np.lexsort([np.random.default_rng(0).random(X.nnz), rows])
    return _core.Matrix(X.data[order], X.indices[order], X.indptr.astype(np.int64), X.shape[1])


@pytest.mark.parametrize("held", [_core.Matrix, shuffled_csr])
@pytest.mark.parametrize("measure", FORMULAS)
def test_measures_have_ten_digits_at_any_distance(measure, held):
    X = close_rows()
    a = held(X)
    for b, rows in [(a, X), (held(X[5:82]), X[5:82])]:
        found = np.empty((len(X), len(rows)))
        _core.measure_matrix(a, b, _core.Measure[measure], found, 2)
        assert_allclose(found, FORMULAS[measure](X, rows), rtol=1e-10, atol=0)


@pytest.mark.parametrize("name", KERNELS)
def test_each_kernel_follows_from_its_own_measure(name):
    X = close_rows() / 100
    kernel = _core.Kernel(_core.KernelKind[name], 0.3, 0.5, 3)
    measures, found = FORMULAS[kernel.measure.name](X, X), np.empty((len(X), len(X)))
    _core.kernel_from_measures(measures, kernel, found, 2)
    assert_allclose(found, gram(SVC(kernel=name, coef0=0.5), X, X, 0.3), rtol=1e-13)
