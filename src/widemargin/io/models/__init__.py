"""A released path to `widemargin.exchange`."""

from widemargin.io import __getattr__ as __getattr__
from widemargin.lazy import listing

__all__ = ["ModelFileError", "load", "save"]

__dir__ = listing(globals())
