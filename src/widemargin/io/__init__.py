"""Data in, models in and out."""

from widemargin.io.dataset import Column, DataError, Dataset, Layout
from widemargin.io.models import ModelFileError, load, save
from widemargin.io.reading import FORMATS, read, read_chunks

__all__ = [
    "FORMATS",
    "Column",
    "DataError",
    "Dataset",
    "Layout",
    "ModelFileError",
    "load",
    "read",
    "read_chunks",
    "save",
]
