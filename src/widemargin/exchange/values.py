"""Models as JSON values and arrays.

What JSON lacks is an object with a "type". Only the types named in this file are ever built, so a
model file cannot run code. Their names and fields are part of the format, and must not change.
"""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin import __version__
from widemargin.exchange.container import PLAIN_DTYPE, Contents, ModelFileError

_MODELS = {
    **dict.fromkeys(["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"], "widemargin.svm"),
    **dict.fromkeys(["TunedSVC", "TunedSVR"], "widemargin.tuning"),
    **dict.fromkeys(["SeriesSVC", "SeriesSVR"], "widemargin.series"),
    "Model": "widemargin.preparation",
}
_PARTS = {
    **dict.fromkeys(["Layout", "Column"], "widemargin.io.dataset"),
    "Preparation": "widemargin.preparation",
    "Table": "widemargin.preparation.table",
    **dict.fromkeys(["Numbers", "Points"], "widemargin.preparation.numbers"),
    "Categories": "widemargin.preparation.categories",
    "Dates": "widemargin.preparation.dates",
    "Words": "widemargin.preparation.words",
    **dict.fromkeys(["SparseRows", "SparseScaling"], "widemargin.preparation.sparse_rows"),
    **dict.fromkeys(["Channel", "SeriesRows", "Flattening"], "widemargin.preparation.series_rows"),
    "NotSaved": __name__,
}
_SPLITTERS = dict.fromkeys(
    [
        "GroupKFold", "GroupShuffleSplit", "KFold", "LeaveOneGroupOut", "LeaveOneOut",
        "LeavePGroupsOut", "LeavePOut", "PredefinedSplit", "RepeatedKFold",
        "RepeatedStratifiedKFold", "ShuffleSplit", "StratifiedGroupKFold", "StratifiedKFold",
        "StratifiedShuffleSplit", "TimeSeriesSplit",
    ],
    "sklearn.model_selection",
)  # fmt: skip
_HOMES = _MODELS | _PARTS | _SPLITTERS

# These steer a fit and play no part in prediction, so a model is worth saving without them.
_DISPENSABLE = {"cv", "scoring", "random_state"}

_SIGNS_OF_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    np.ma.MaskError,
    RecursionError,
)


@dataclasses.dataclass(frozen=True)
class NotSaved:
    """Stands for a scorer or splitter that was code. Using it says so."""

    parameter: str
    description: str

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            f"{self.parameter} was {self.description}, which a model file cannot hold; "
            f"give it again with set_params({self.parameter}=...)"
        )

    split = get_n_splits = __call__


class _Unsavable(ValueError):
    pass


def encode(model: Any) -> Contents:
    if _name_of(model) not in _MODELS:
        kind = type(model)
        raise ValueError(
            f"cannot save a {kind.__module__}.{kind.__name__}: a model file holds only "
            f"widemargin's own {', '.join(_MODELS)}"
        )
    arrays: list[np.ndarray] = []
    return Contents(_encoded(model, arrays), arrays)


def decode(contents: Contents) -> Any:
    from widemargin.exchange.consistency import check_model

    try:
        if contents.model["type"] not in _MODELS:
            raise ValueError(f"unknown kind of model {contents.model['type']!r}")
        # Each array is handed out once, so that the work is bounded by the file's size.
        model = _decoded(contents.model, dict(enumerate(contents.arrays)))
        check_model(model)
    except _SIGNS_OF_DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        versions = f" (written by widemargin {contents.written_by}, read by {__version__})"
        hint = versions if contents.written_by != __version__ else ""
        raise ModelFileError(f"the model file is inconsistent: {cause}{hint}") from error
    return model


def _class(name: str) -> Any:
    if name not in _HOMES:
        raise ValueError(f"unknown type {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def _name_of(value: Any) -> str | None:
    """The value's type, if it is one of ours: not a subclass, nor another library's namesake."""
    name = type(value).__name__
    return name if name in _HOMES and type(value) is _class(name) else None


def _encoded(value: Any, arrays: list[np.ndarray]) -> Any:
    def each(items: Any) -> list[Any]:
        return [_encoded(item, arrays) for item in items]

    match value:
        case np.bool_() | np.integer() | np.floating() | np.str_():
            return _encoded(float(value) if value.dtype.kind == "f" else value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list() | range():
            return each(value)
        case tuple():
            return {"type": "tuple", "items": each(value)}
        case Mapping():
            return {"type": "dict", "keys": each(value), "values": each(value.values())}
        case np.ma.MaskedArray():
            return {"type": "masked", "parts": each([value.data, np.ma.getmaskarray(value)])}
        case np.ndarray() if PLAIN_DTYPE.fullmatch(value.dtype.newbyteorder("<").str):
            arrays.append(value)
            return {"type": "array", "index": len(arrays) - 1}
        case np.ndarray() if value.dtype == object:
            return {"type": "objects", "shape": value.shape, "items": each(value.flat)}
        case pd.Series() | pd.Index():
            return _encoded(value.to_numpy(), arrays)
        case sparse.csr_matrix() | sparse.csr_array():
            parts = each([value.data, value.indices, value.indptr])
            return {"type": type(value).__name__, "shape": each(value.shape), "parts": parts}
        case np.random.RandomState() if value.get_state(legacy=False)["bit_generator"] == "MT19937":
            return {"type": "RandomState", "state": each(value.get_state())}
    return _encoded_object(value, arrays)


def _encoded_object(value: Any, arrays: list[np.ndarray]) -> dict[str, Any]:
    from widemargin.preparation.model import fitted_state

    if (name := _name_of(value)) is None:
        raise _Unsavable(f"cannot save a {type(value).__name__}: a model file holds no code")
    # scikit-learn's repeated splitters keep some of their arguments in `cvargs`.
    attributes = {**getattr(value, "cvargs", {}), **vars(value)}
    parameters = {
        key: _encoded_parameter(key, attributes[key], arrays)
        for key in inspect.signature(type(value)).parameters
    }
    encoded: dict[str, Any] = {"type": name, "parameters": parameters}
    if hasattr(value, "fit"):
        if not (state := fitted_state(value)):
            raise ValueError(f"cannot save this {name}: it is not fitted yet")
        encoded["fitted"] = {key: _encoded(item, arrays) for key, item in state.items()}
    return encoded


def _encoded_parameter(name: str, value: Any, arrays: list[np.ndarray]) -> Any:
    if name == "kernel":
        for kernel in filter(callable, value if isinstance(value, list | tuple) else [value]):
            raise ValueError(
                f"cannot save a model with the callable kernel {_described(kernel)}: a model "
                "file holds no code. Use a built-in kernel, or kernel='precomputed'"
            )
    try:
        return _encoded(value, arrays)
    except _Unsavable:
        if name not in _DISPENSABLE:
            raise
        return _encoded(NotSaved(name, _described(value)), arrays)


def _described(value: Any) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _decoded(value: Any, arrays: dict[int, np.ndarray]) -> Any:
    def each(items: list[Any]) -> list[Any]:
        return [_decoded(item, arrays) for item in items]

    if not isinstance(value, dict):
        return each(value) if isinstance(value, list) else value
    match value["type"]:
        case "float":
            return float(value["value"])
        case "tuple":
            return tuple(each(value["items"]))
        case "dict":
            return dict(zip(each(value["keys"]), each(value["values"]), strict=True))
        case "masked":
            return np.ma.MaskedArray(*each(value["parts"]))
        case "array":
            return arrays.pop(value["index"])
        case "objects":
            return np.fromiter(each(value["items"]), dtype=object).reshape(value["shape"])
        case "csr_matrix" | "csr_array" as kind:
            data, indices, indptr = each(value["parts"])
            matrix = getattr(sparse, kind)((data, indices, indptr), shape=tuple(value["shape"]))
            matrix.check_format(full_check=True)
            return matrix
        case "RandomState":
            return _random_state(tuple(each(value["state"])))
    return _decoded_object(value, arrays)


def _random_state(state: Any) -> np.random.RandomState:
    _, key, position, *_ = state
    if not 0 <= position <= len(key):  # NumPy would read past the key
        raise ValueError("a random state is out of range")
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _decoded_object(value: dict[str, Any], arrays: dict[int, np.ndarray]) -> Any:
    parameters = {key: _decoded(item, arrays) for key, item in value["parameters"].items()}
    built = _class(value["type"])(**parameters)
    for key, item in value.get("fitted", {}).items():
        if key.startswith("_") or not key.endswith("_"):
            raise ValueError(f"{key!r} is not a fitted attribute")
        vars(built)[key] = _decoded(item, arrays)
    return built
