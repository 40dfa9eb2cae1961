"""Prediction over a Dask array, block by block."""

import warnings
from typing import Any

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted

from widemargin.distributed.shards import whole_rows

METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba", "score_samples")


def predict(estimator: Any, X: da.Array, *, method: str = "predict") -> da.Array:
    """`estimator.predict(X)`, or another `method`, as a lazy Dask array with X's row blocks.

    Parameters
    ----------
    estimator : fitted estimator
    X : Dask array
    method : str, default="predict"
        Or "decision_function", "predict_proba", "predict_log_proba" or "score_samples".

    Examples
    --------
    >>> from widemargin import SVC
    >>> predict(SVC().fit([[0], [1]], [0, 1]), da.ones((2, 1))).compute(scheduler="sync")
    array([1, 1])
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    if not isinstance(X, da.Array):
        raise ValueError(f"X must be a Dask array, not {type(X).__name__}.")
    check_is_fitted(estimator)
    X = whole_rows(X)
    with warnings.catch_warnings(action="ignore"):
        empty = getattr(estimator, method)(np.zeros((1, X.shape[1])))[:0]
    return X.map_blocks(
        _on_block,
        dask.delayed(estimator, traverse=False),  # so that it travels once to each worker
        method=method,
        empty=empty,
        meta=empty,
        chunks=(X.chunks[0], *((width,) for width in empty.shape[1:])),
        drop_axis=1 if empty.ndim == 1 else None,
    )


def _on_block(block: Any, estimator: Any, method: str, empty: np.ndarray) -> np.ndarray:
    return getattr(estimator, method)(block) if block.shape[0] else empty
