"""Importing on first use, so that a command loads only what it runs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def offering(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. Each name's home is a module, relative to the package or not."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return find


def listing(namespace: Mapping[str, Any]) -> Callable[[], list[str]]:
    """A package's `__dir__`, so that `help` and completion see the names not yet imported."""
    return lambda: sorted({*namespace, *namespace["__all__"]})
