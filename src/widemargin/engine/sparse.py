"""`scipy.sparse`, imported on first use: that takes far longer than a small fit on dense rows."""

from typing import Any

import numpy as np


def issparse(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and __getattr__("issparse")(X)


def dense(X: Any) -> np.ndarray:
    return X.toarray() if issparse(X) else X


def __getattr__(name: str) -> Any:
    if name.startswith("__"):  # as `from ... import` asks for __path__
        raise AttributeError(name)
    import scipy.sparse

    return getattr(scipy.sparse, name)
