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
from widemargin.text import option


def checked_device(name: Any) -> str | None:
    """The name of a device that works, or None for the processor."""
    if name in (None, "cpu"):
        return None
    try:
        torch = import_module("torch")
    except ImportError:
        raise ValueError(
            f"{option('device', name)} needs `pip install 'widemargin[gpu]'`"
        ) from None
    try:
        torch.ones(1, dtype=torch.float64, device=name).item()
    except Exception as error:  # PyTorch has no one class for these
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{option('device', name)} cannot be used: {cause}") from error
    return str(name)


@contextmanager
def sent(X: Any, device: str | None, estimator: Any) -> Iterator[Any]:
    """X as the estimator should take it. Its answers are then NumPy's."""
    if checked_device(device) is None:
        yield X
        return
    kernels = np.ravel(getattr(estimator, "kernel", "series")).tolist()
    if (unknown := FORMULAS.keys().isdisjoint(kernels)) or sp.issparse(X):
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
