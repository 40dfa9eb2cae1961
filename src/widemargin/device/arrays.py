"""Which arrays are on a device, and the ways there and back."""

from importlib import import_module
from typing import Any

import numpy as np


def is_on_device(array: Any) -> bool:
    """Whether this is an array that NumPy cannot read as it stands."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return False
    try:
        np.asarray(array)
    except (TypeError, RuntimeError):
        return hasattr(array, "device")
    return False


def namespace_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    try:
        return import_module("array_api_compat").array_namespace(array)
    except ImportError:
        raise ValueError("Arrays on this device need `pip install array-api-compat`.") from None


def to_host(array: Any) -> Any:
    """As a NumPy array if it is on a device, and otherwise as it is."""
    return download(array) if is_on_device(array) else array


def download(array: Any) -> np.ndarray:
    if hasattr(
        array, "detach"
    ):  # PyTorch exports nothing that has a gradient, or from a second GPU
        return array.numpy(force=True)
    return np.from_dlpack(array, device="cpu")
