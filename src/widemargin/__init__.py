"""Exact kernel support vector machines, many times faster."""

import sys

import lazy_loader

from widemargin.moved import MovedModules

__version__ = "0.1.0"

# `__init__.pyi` lists the public names. Each is imported on first use, so a command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

sys.meta_path.append(MovedModules())
