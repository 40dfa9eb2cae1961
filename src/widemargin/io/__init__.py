"""Data files in: one module a format. Models are `widemargin.exchange`'s, and offered here too."""

from importlib import import_module
from typing import Any

from widemargin.io.dataset import Column, DataError, Dataset, Layout
from widemargin.io.reading import read, read_chunks
from widemargin.io.request import FORMATS

__all__ = [
    "FORMATS", "Column", "DataError", "Dataset", "Layout", "ModelFileError", "load", "read",
    "read_chunks", "save",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in ("ModelFileError", "load", "save"):
        return getattr(import_module("widemargin.exchange"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
