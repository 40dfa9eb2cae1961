import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning


@pytest.fixture(autouse=True)
def _no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


def _among_many_empty_columns(X):
    X = sp.csr_array(np.asarray(X, dtype=float))
    return sp.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], 200_000))


STORAGES = {"dense": np.asarray, "sparse": sp.csr_array, "wide": _among_many_empty_columns}


@pytest.fixture(params=STORAGES)
def store(request):
    """Each way to hold the same rows. Only "wide" stays sparse in the core however few they are."""
    return STORAGES[request.param]
