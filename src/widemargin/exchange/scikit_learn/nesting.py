"""Copies a model with some of its parts exchanged, wherever in it they lie.

Pickling is what visits every part of any object: a pipeline's steps, a search's grid and results,
an ensemble's members. The bytes never leave this file.
"""

import io
import pickle
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any


def with_parts_exchanged(
    model: Any, kinds: tuple[type, ...], exchange: Callable[[list[Any]], list[Any]]
) -> Any:
    """`exchange` is given each instance of `kinds` once, and returns what is to stand for each."""
    held: dict[int, Any] = {}

    class Writer(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            # Code is shared, so that a lambda or a local class is no obstacle.
            if isinstance(part, (*kinds, type, FunctionType, ModuleType)):
                return id(held.setdefault(id(part), part))
            return None

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return held[key]

    try:
        Writer(stream := io.BytesIO()).dump(model)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(f"this {type(model).__name__} cannot be copied: {error}") from error
    parts = [part for part in held.values() if isinstance(part, kinds)]
    held.update(zip(map(id, parts), exchange(parts), strict=True))
    stream.seek(0)
    return Reader(stream).load()
