"""Data files in: one module a format."""

from typing import TYPE_CHECKING

import lazy_loader

__all__ = [
    "FORMATS", "Column", "DataError", "Dataset", "Layout", "ModelFileError", "read", "read_chunks",
]  # fmt: skip

if TYPE_CHECKING:
    from widemargin.io.dataset import Column, DataError, Dataset, Layout, ModelFileError
    from widemargin.io.reading import read, read_chunks
    from widemargin.io.request import FORMATS

# LIBSVM's programs use this package, and must start without pandas.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "dataset": ["Column", "DataError", "Dataset", "Layout", "ModelFileError"],
        "reading": ["read", "read_chunks"],
        "request": ["FORMATS"],
    },
)
