"""Data in, models in and out."""

from widemargin.io.dataset import Column, DataError, Dataset, Layout
from widemargin.io.reading import FORMATS, read, read_chunks

__all__ = ["FORMATS", "Column", "DataError", "Dataset", "Layout", "read", "read_chunks"]
