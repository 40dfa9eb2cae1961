"""Models to and from files: our own, and LIBSVM's."""

from widemargin.exchange.container import ModelFileError
from widemargin.exchange.files import load, save

__all__ = ["ModelFileError", "load", "save"]
