"""Data files in: one module a format. Models are `widemargin.exchange`'s, and offered here too."""

from typing import TYPE_CHECKING

from widemargin.io.dataset import Column, DataError, Dataset, Layout
from widemargin.io.request import FORMATS
from widemargin.lazy import listing, offering

__all__ = [
    "FORMATS", "Column", "DataError", "Dataset", "Layout", "ModelFileError", "load", "read",
    "read_chunks", "save",
]  # fmt: skip

if TYPE_CHECKING:
    from widemargin.io.reading import read, read_chunks

__getattr__ = offering(
    __name__,
    dict.fromkeys(["read", "read_chunks"], ".reading")
    | dict.fromkeys(["ModelFileError", "load", "save"], "widemargin.exchange"),
)
__dir__ = listing(globals())
