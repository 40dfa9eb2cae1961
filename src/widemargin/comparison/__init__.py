"""The kernel SVM against other methods, on the same cases, with paired tests."""

from importlib import import_module
from typing import Any

from widemargin.comparison.results import Comparison, Result, Skipped

__all__ = ["Comparison", "Result", "Skipped", "compare"]


def __getattr__(name: str) -> Any:
    if name == "compare":
        return import_module("widemargin.workflow.comparison").compare
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
