"""Data files in: one module a format."""

from typing import TYPE_CHECKING

import lazy_loader

__all__ = [
    "Column",
    "DataError",
    "Dataset",
    "Layout",
    "ModelFileError",
    "read",
    "read_chunks",
]

if TYPE_CHECKING:
    from widemargin.io.dataset import Column, DataError, Dataset, Layout, ModelFileError
    from widemargin.io.reading import read, read_chunks

# LIBSVM's programs use this package, and must start without pandas.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "dataset": ["Column", "DataError", "Dataset", "Layout", "ModelFileError"],
        "reading": ["read", "read_chunks"],
    },
)
