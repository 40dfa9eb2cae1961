"""Models as JSON values and arrays.

What JSON lacks is an object with a "type". Only the types named here and in the schema are ever
built, so a model file cannot run code.
"""

import inspect
import math
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any, Literal, NotRequired, Union, get_args, get_origin

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection

from widemargin import __version__
from widemargin.engine.pickling import fitted_state
from widemargin.exchange import schema
from widemargin.exchange.consistency import require
from widemargin.exchange.container import PLAIN_DTYPE, Contents
from widemargin.exchange.schema import MODELS, RECORDS, SPLITTERS, NotSaved, Record
from widemargin.io import ModelFileError
from widemargin.svm.base import BaseSVM
from widemargin.svm.weights import as_weights

Fields = dict[str, Any]

_SIGNS_OF_DAMAGE = (
    ValueError, TypeError, LookupError, AttributeError, ArithmeticError, np.ma.MaskError,
    RecursionError,
)  # fmt: skip


class _Unsavable(ValueError):
    pass


def encode(model: Any, keep_vectors: bool = False) -> Contents:
    if _name_of(model) not in MODELS:
        kind = type(model)
        raise ValueError(
            f"cannot save a {kind.__module__}.{kind.__name__}: a model file holds only "
            f"widemargin's own {', '.join(MODELS)}"
        )
    encoder = _Encoder(keep_vectors)
    return Contents(encoder.value(model), encoder.arrays)


def decode(contents: Contents) -> Any:
    try:
        if contents.model["type"] not in MODELS:
            raise ValueError(f"unknown kind of model {contents.model['type']!r}")
        return _Decoder(contents).value(contents.model)
    except _SIGNS_OF_DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        versions = f" (written by widemargin {contents.written_by}, read by {__version__})"
        hint = versions if contents.written_by != __version__ else ""
        raise ModelFileError(f"the model file is inconsistent: {cause}{hint}") from error


def _name_of(value: Any) -> str | None:
    """The value's type in a file. A subclass has none, nor has another library's namesake."""
    kinds = {getattr(model_selection, name, None): name for name in SPLITTERS}
    return (kinds | {record.kind: name for name, record in RECORDS.items()}).get(type(value))


class _Encoder:
    def __init__(self, keep_vectors: bool) -> None:
        self.keep_vectors = keep_vectors
        self.arrays: list[np.ndarray] = []

    def each(self, items: Iterable[Any]) -> list[Any]:
        return [self.value(item) for item in items]

    def value(self, value: Any) -> Any:
        match value:
            case np.bool_() | np.integer() | np.floating() | np.str_():
                return self.value(float(value) if value.dtype.kind == "f" else value.item())
            case float() if not math.isfinite(value):
                return {"type": "float", "value": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case list() | range():
                return self.each(value)
            case tuple():
                return {"type": "tuple", "items": self.each(value)}
            case Mapping():
                keys, values = self.each(value), self.each(value.values())
                return {"type": "dict", "keys": keys, "values": values}
            case np.ma.MaskedArray():
                parts = self.each([value.data, np.ma.getmaskarray(value)])
                return {"type": "masked", "parts": parts}
            case np.ndarray() if PLAIN_DTYPE.fullmatch(value.dtype.newbyteorder("<").str):
                self.arrays.append(value)
                return {"type": "array", "index": len(self.arrays) - 1}
            case np.ndarray() if value.dtype == object:
                return {"type": "objects", "shape": value.shape, "items": self.each(value.flat)}
            case pd.Series() | pd.Index():
                return self.value(value.to_numpy())
            case sparse.csr_matrix() | sparse.csr_array():
                kind = "csr_array" if isinstance(value, sparse.csr_array) else "csr_matrix"
                parts = self.each([value.data, value.indices, value.indptr])
                return {"type": kind, "shape": self.each(value.shape), "parts": parts}
            case np.random.RandomState() if value.get_state(False)["bit_generator"] == "MT19937":
                return {"type": "RandomState", "state": self.each(value.get_state())}
        name = _name_of(value)
        if name is None:
            raise _Unsavable(f"cannot save a {type(value).__name__}: a model file holds no code")
        if isinstance(value, BaseSVM) and not self.keep_vectors:
            value = as_weights(value)
        return self.splitter(name, value) if name in SPLITTERS else self.record(name, value)

    def record(self, name: str, value: Any) -> dict[str, Any]:
        record, parameters, fitted = RECORDS[name], {}, {}
        for key in record.parameters:
            parameters[key] = self.parameter(key, getattr(value, record.renamed.get(key, key)))
        for key, hint in record.fitted.items():
            attribute = record.renamed.get(key, key)
            if hasattr(value, attribute):
                fitted[key] = self.value(getattr(value, attribute))
            elif get_origin(hint) is not NotRequired:
                raise ValueError(f"cannot save this {name}: it is not fitted, and has no {key}")
        encoded = {"type": name, "parameters": parameters}
        if not fitted:
            return encoded
        ours = {record.renamed.get(key, key) for key in record.fitted}
        added = {k: self.value(item) for k, item in fitted_state(value).items() if k not in ours}
        return encoded | {"fitted": fitted} | ({"added": added} if added else {})

    def splitter(self, name: str, value: Any) -> dict[str, Any]:
        given = {**getattr(value, "cvargs", {}), **vars(value)}  # repeated ones have `cvargs`
        keys = inspect.signature(type(value)).parameters
        return {"type": name, "parameters": {key: self.parameter(key, given[key]) for key in keys}}

    def parameter(self, name: str, value: Any) -> Any:
        if name == "kernel":
            for kernel in filter(callable, value if isinstance(value, list | tuple) else [value]):
                raise ValueError(
                    f"cannot save a model with the callable kernel {_described(kernel)}: a model "
                    "file holds no code. Use a built-in kernel, or kernel='precomputed'"
                )
        try:
            return self.value(value)
        except _Unsavable:
            if name not in schema.DISPENSABLE:
                raise
            return self.value(NotSaved(name, _described(value)))


def _described(value: Any) -> str:
    return getattr(value, "__name__", None) or repr(value)


class _Decoder:
    def __init__(self, contents: Contents) -> None:
        # Each array is handed out once, so that the work is bounded by the file's size.
        self.arrays, self.version = dict(enumerate(contents.arrays)), contents.version

    def each(self, items: list[Any]) -> list[Any]:
        return [self.value(item) for item in items]

    def named(self, items: Fields) -> Fields:
        return {key: self.value(item) for key, item in items.items()}

    def value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return self.each(value) if isinstance(value, list) else value
        kind = value["type"]
        match kind:
            case "float":
                return float(value["value"])
            case "tuple":
                return tuple(self.each(value["items"]))
            case "dict":
                return dict(zip(self.each(value["keys"]), self.each(value["values"]), strict=True))
            case "masked":
                return np.ma.MaskedArray(*self.each(value["parts"]))
            case "array":
                return self.arrays.pop(value["index"])
            case "objects":
                return np.fromiter(self.each(value["items"]), dtype=object).reshape(value["shape"])
            case "csr_matrix" | "csr_array":
                data, indices, indptr = self.each(value["parts"])
                matrix = getattr(sparse, kind)((data, indices, indptr), shape=tuple(value["shape"]))
                matrix.check_format(full_check=True)
                return matrix
            case "RandomState":
                return _random_state(tuple(self.each(value["state"])))
        if kind not in RECORDS and kind not in SPLITTERS:
            raise ValueError(f"unknown type {kind!r}")
        parameters = self.named(value["parameters"])
        if kind in SPLITTERS:
            return _splitter(kind, parameters)
        fitted, added = self.named(value.get("fitted", {})), self.named(value.get("added", {}))
        fields = {"parameters": parameters, "fitted": fitted, "added": added}
        schema.upgrade(RECORDS[kind], fields, self.version)
        return _built(RECORDS[kind], **fields)


def _random_state(state: Any) -> np.random.RandomState:
    _, key, position, *_ = state
    require(0 <= position <= len(key), "a random state")  # NumPy would read past the key
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _splitter(name: str, arguments: dict[str, Any]) -> Any:
    """Another release of scikit-learn may have had other arguments, and so other folds."""
    try:
        return getattr(model_selection, name)(**arguments)
    except (AttributeError, TypeError, ValueError):
        return NotSaved("cv", f"{name}({', '.join(f'{k}={v!r}' for k, v in arguments.items())})")


def _built(record: Record, parameters: Fields, fitted: Fields, added: Fields) -> Any:
    for types, found in (record.parameters, parameters), (record.fitted, fitted):
        for key, value in found.items():
            require(key in types and _conforms(value, types[key]), key)
    for key, hint in record.fitted.items():
        if key not in fitted and get_origin(hint) is not NotRequired:
            raise KeyError(key)
    for key in added:
        require(key.endswith("_") and not key.startswith("_") and key not in record.fitted, key)
    built = record.kind(**{record.renamed.get(k, k): v for k, v in parameters.items()})
    for key, value in (added | fitted).items():
        setattr(built, record.renamed.get(key, key), value)
    if record.check:
        record.check(built)
    return built


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in arguments
    if origin in (UnionType, Union, NotRequired):
        return any(_conforms(value, option) for option in arguments)
    if origin is None:
        return hint is Any or isinstance(value, hint)
    if not isinstance(value, origin):
        return False
    items, kind = (value.values(), arguments[1]) if origin is dict else (value, arguments[0])
    return all(_conforms(item, kind) for item in items)
