"""`scipy.sparse`, imported on first use: that takes far longer than a small fit on dense rows."""

from typing import Any

import numpy as np


def issparse(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and __getattr__("issparse")(X)


def __getattr__(name: str) -> Any:
    import scipy.sparse

    return getattr(scipy.sparse, name)
