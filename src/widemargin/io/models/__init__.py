"""A released path to `widemargin.exchange`."""

from widemargin.io import __getattr__ as __getattr__

__all__ = ["ModelFileError", "load", "save"]
