"""A device that the caller names, as in `--device cuda`. It is reached through PyTorch."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.device.kernels import FORMULAS
from widemargin.device.rows import DeviceRows
from widemargin.options import checks
from widemargin.text import option


@contextmanager
def sent(X: Any, device: str | None, estimator: Any) -> Iterator[Any]:
    """X as the estimator should take it. Its answers are then NumPy's."""
    if checks.device("device", device) is None:
        yield X
        return
    kernels = np.ravel(getattr(estimator, "kernel", "series")).tolist()
    unknown = FORMULAS.keys().isdisjoint(kernels) and not hasattr(estimator, "_learns_its_kernel")
    if unknown or sp.issparse(X):
        cause = f"the {kernels[0]} kernel" if unknown else "sparse rows"
        warnings.warn(f"{option('device')} has no effect on {cause}", stacklevel=4)
        yield X
        return
    torch = import_module("torch")
    try:
        yield DeviceRows.of(torch.tensor(np.ascontiguousarray(X), device=device))
    except torch.OutOfMemoryError as error:
        remedy = f"leave out {option('device')} to use the processor"
        raise MemoryError(f"{device} has too little room for these rows: {remedy}") from error
