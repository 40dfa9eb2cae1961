"""The kernel SVM against six other classifiers, on the same cases, with honest statistics."""

from widemargin.comparison.results import Comparison, Result, Skipped

__all__ = ["Comparison", "Result", "Skipped"]
