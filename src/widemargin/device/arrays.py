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
    """As a NumPy array if it is on a device or of a type such as bfloat16, and else as it is.

    A list of such arrays becomes a list of NumPy's.
    """
    if isinstance(array, list | tuple) and array and is_on_device(array[0]):
        return [to_host(each) for each in array]
    if is_on_device(array):
        return download(array)
    return np.asarray(array).astype(np.float32) if _is_short_float(array) else array


def download(array: Any) -> np.ndarray:
    try:
        # PyTorch exports nothing that has a gradient, or from a second GPU.
        if hasattr(array, "detach"):
            return (array.float() if _is_short_float(array) else array).numpy(force=True)
        array = array.astype(np.float32) if _is_short_float(array) else array
        return np.from_dlpack(array, device="cpu")
    except (TypeError, BufferError, NotImplementedError) as error:
        raise ValueError(
            f"An array cannot be copied from the device {array.device}: give a dense NumPy array. "
            f"CuPy's need CuPy 13.4 and NumPy 2.1, or later. The cause: {error}"
        ) from error


def upload(values: np.ndarray, like: Any) -> Any:
    """To the device of the array `like`."""
    return namespace_of(like).asarray(np.require(values, None, ["C", "W"]), device=like.device)


def has_float64(array: Any) -> bool:
    """Whether its device has."""
    return "float64" in namespace_of(array).__array_namespace_info__().dtypes(device=array.device)


def _is_short_float(array: Any) -> bool:
    """NumPy has no such type of its own. float32 holds each of their values exactly."""
    if isinstance(array, np.ndarray) and array.dtype.isbuiltin == 1:
        return False
    name = str(getattr(array, "dtype", "")).removeprefix("torch.")
    return hasattr(array, "__dlpack__") and name.startswith(("bfloat16", "float8"))
