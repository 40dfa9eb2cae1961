"""Data in, models in and out."""

from widemargin.io.dataset import Column, DataError, Dataset, Layout

__all__ = ["Column", "DataError", "Dataset", "Layout"]
