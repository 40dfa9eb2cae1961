"""Where the first release's pickles look for `NotSaved`."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(import_module("widemargin.exchange.schema"), name)
