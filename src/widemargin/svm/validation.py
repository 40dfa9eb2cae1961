"""Checks data at the door, and brings it to the one form that the rest relies on.

That is float64: a C-ordered array, or CSR without duplicates. The caller's data is never changed.
"""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from widemargin import _core
from widemargin.svm.dual import NOT_FINITE


def check_rows(estimator: Any, X: Any, *, reset: bool, threads: int) -> Any:
    if sp.issparse(X) and X.ndim == 2:
        X = canonical(X)
    elif type(X) in (np.ndarray, list) and (array := np.asarray(X)).dtype.kind in "biuf":
        X = np.asarray(array, np.float64, order="C")
    # scikit-learn's checks take longer than a small fit, so ready data goes round them.
    if _is_ready(X, threads) and "feature_names_in_" not in vars(estimator):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == estimator.n_features_in_:
            return X
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64, order="C")
    X = X if sp.issparse(X) else np.require(X, requirements=["A", "E"])
    if not _is_ready(X, threads):
        raise ValueError(NOT_FINITE if reset else "X has values too large to square in float64.")
    return X


def canonical(X: Any) -> Any:
    if X.format == "csr" and _core.is_canonical(X.indices, X.indptr, *X.shape, len(X.data)):
        return X
    if X.format in ("csr", "csc", "bsr"):
        # SciPy trusts these indices, and writes out of bounds if they are wrong.
        X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
        X.check_format(full_check=True)
    elif X.format == "coo":
        X = sp.coo_array((X.data, X.coords), shape=X.shape)  # which checks them
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.astype(np.result_type(X.dtype, np.float64), copy=True)
        X.sum_duplicates()
    return X


def public_sparse(X: Any) -> Any:
    """CSR in the class that scikit-learn is set to return."""
    arrays = get_config().get("sparse_interface") == "sparray"
    return sp.csr_array(X) if arrays else sp.csr_matrix(X)


def _is_ready(X: Any, threads: int) -> bool:
    if type(X) is np.ndarray:
        values = X
    elif sp.issparse(X) and X.format == "csr":
        values = X.data
    else:
        return False
    return (
        X.ndim == 2
        and min(X.shape) > 0
        and values.dtype == np.float64
        and values.flags.c_contiguous
        and values.flags.aligned
        and _core.sum_of_squares(values.reshape(-1), threads) < np.inf
    )


def check_targets(estimator: Any, y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise ValueError(
            f"This {type(estimator).__name__} estimator requires y to be passed, "
            "but the target y is None."
        )
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf"):
        y = column_or_1d(y, warn=True)
    if y.dtype.kind == "O" or (y.dtype.kind == "f" and not np.isfinite(y).all()):
        check_array(y, ensure_2d=False, dtype=None, input_name="y")
    if len(y) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{rows}, {len(y)}]"
        )
    return y


def check_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Weights of zero or less leave their rows out, as in scikit-learn."""
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight and X have incompatible shapes: {weights.shape} for {rows} samples."
        )
    if not np.isfinite(weights).all():
        raise ValueError("Input sample_weight contains NaN or infinity.")
    if not (weights > 0).any():
        raise ValueError("Invalid input - all samples have zero or negative weights.")
    return np.maximum(weights, 0)


def symmetric(K: np.ndarray) -> np.ndarray:
    """The dual depends only on K's symmetric part, and on any other K the solver goes in circles.

    A grid of entries is compared, since reading all of K can take longer than the fit.
    """
    step = len(K) // 128 + 1
    grid = K[::step, ::step]
    if np.abs(grid - grid.T).max() <= 1e-4 * np.abs(grid).max():
        return K
    warnings.warn("The kernel matrix K is not symmetric, so (K + K.T) / 2 is fitted.", stacklevel=4)
    return np.add(K, K.T, order="C") / 2


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def call_kernel(kernel: Any, A: Any, B: Any) -> np.ndarray:
    """A callable kernel's matrix of A against B."""
    values = kernel(A, B)
    values = np.asarray(values.toarray() if sp.issparse(values) else values, np.float64, order="C")
    shape = count_rows(A), count_rows(B)
    if A is B and values.shape == (1, 1) != shape:  # scikit-learn accepts this when fitting
        warnings.warn("The kernel returned one value, which is used for every pair.", stacklevel=4)
        values = np.full(shape, values)
    if values.shape != shape:
        raise ValueError(f"The kernel returned a matrix of shape {values.shape}, not {shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The kernel returned NaN or infinity.")
    return values
