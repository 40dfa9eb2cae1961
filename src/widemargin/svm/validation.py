"""Checks data at the door, and brings it to the one form that the rest relies on.

That is float64: a C-ordered array, or CSR without duplicates. The caller's data is never changed.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.base import ClassifierMixin, MultiOutputMixin, OutlierMixin
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from widemargin import _core, progress
from widemargin.device.arrays import is_on_device, to_host
from widemargin.device.rows import DeviceRows
from widemargin.engine.dual import NOT_FINITE
from widemargin.engine.folds import codes_of
from widemargin.engine.rows import RemoteRows
from widemargin.engine.samples import Samples


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """A fit that fails or is interrupted leaves the estimator as it was. A long one has a bar."""
    before = dict(vars(estimator))
    try:
        with progress.shown_in_a_notebook():
            yield
    except BaseException:
        estimator.__dict__ = before
        raise


def check_samples(
    estimator: Any, X: Any, y: Any, sample_weight: Any, groups: Any = None
) -> Samples:
    """X has been checked, as rows, a kernel matrix or series. The estimator's kind decides y's."""
    rows, classes = count_rows(X), None
    y, sample_weight, groups = map(to_host, (y, sample_weight, groups))
    if isinstance(estimator, MultiOutputMixin):
        y = check_array(y, input_name="y")
        _require_length(y, rows)
    else:
        y = None if isinstance(estimator, OutlierMixin) else _check_targets(estimator, y, rows)
    if isinstance(estimator, ClassifierMixin):
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        classes, y = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("The number of classes has to be greater than one; got 1 class")
    elif y is not None and not np.isfinite(y := y.astype(np.float64)).all():
        raise ValueError("Input y contains NaN or infinity.")
    if groups is not None:
        _require_length(groups := codes_of(groups), rows)
    return Samples(X, y, _check_weights(sample_weight, rows), groups, classes)


def check_class_weight(given: Any, samples: Samples) -> np.ndarray | str:
    """A weight for each class, or "balanced"."""
    if not isinstance(given, dict):
        return given or np.ones(len(samples.totals()))
    weights = compute_class_weight(given, classes=samples.classes, y=samples.classes)
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(f"class_weight must be finite and not negative: {given}")
    return weights


def check_seed(random_state: Any) -> int:
    """A whole number is its own seed."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def require_two_classes(totals: np.ndarray, preface: str = "Invalid input -") -> None:
    if np.count_nonzero(totals) < 2:
        raise ValueError(f"{preface} all samples with positive weights belong to the same class.")


def check_training_rows(estimator: Any, X: Any, kernel: Any, threads: int) -> Any:
    """The rows or, if the kernel is precomputed or callable, its matrix."""
    if callable(kernel):
        return call_kernel(kernel, X, X)
    if kernel == "precomputed" and sp.issparse(X):
        raise TypeError("Sparse precomputed kernels are not supported.")
    if isinstance(X := placed(X, kernel), RemoteRows):
        vars(estimator).pop("feature_names_in_", None)
        if X.feature_names is not None:
            estimator.feature_names_in_ = X.feature_names
        estimator.n_features_in_ = X.shape[1]
        return X
    X = check_rows(estimator, X, reset=True, threads=threads)
    if kernel == "precomputed" and X.shape[0] != X.shape[1]:
        shape = f"{X.shape[0]}x{X.shape[1]}"
        raise ValueError(f"Precomputed matrix must be a square matrix. Input is a {shape} matrix.")
    return X


def placed(X: Any, kernel: str) -> Any:
    """An X on a device stays there if it can. If not, it comes here to be used or refused."""
    X = DeviceRows.of(X) if is_on_device(X) else X
    return X[:] if isinstance(X, DeviceRows) and not X.suits(kernel) else X


def check_rows(estimator: Any, X: Any, *, reset: bool, threads: int) -> Any:
    if isinstance(X, DeviceRows):
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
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
    rows, columns = X.shape
    if X.format == "csr" and _core.is_canonical(X.indices, X.indptr, rows, columns, len(X.data)):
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


def _check_targets(estimator: Any, y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise ValueError(
            f"This {type(estimator).__name__} estimator requires y to be passed, "
            "but the target y is None."
        )
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf"):
        y = column_or_1d(y, warn=True)
    if y.dtype.kind == "O" or (y.dtype.kind == "f" and not np.isfinite(y).all()):
        check_array(y, ensure_2d=False, dtype=None, input_name="y")
    _require_length(y, rows)
    return y


def _require_length(column: np.ndarray, rows: int) -> None:
    if len(column) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{rows}, {len(column)}]"
        )


def _check_weights(sample_weight: Any, rows: int) -> np.ndarray:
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


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def call_kernel(kernel: Any, A: Any, B: Any) -> np.ndarray:
    """A callable kernel's matrix of A against B."""
    values = to_host(kernel(A, B))
    values = np.asarray(values.toarray() if sp.issparse(values) else values, np.float64, order="C")
    shape = count_rows(A), count_rows(B)
    if A is B and values.shape == (1, 1) != shape:  # scikit-learn accepts this when fitting
        warnings.warn("The kernel returned one value, which is used for every pair.", stacklevel=5)
        values = np.full(shape, values)
    if values.shape != shape:
        raise ValueError(f"The kernel returned a matrix of shape {values.shape}, not {shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The kernel returned NaN or infinity.")
    return values
