"""The kernel SVM against six other classifiers, on the same cases, with paired tests."""

from widemargin.comparison.contest import compare
from widemargin.comparison.results import Comparison, Result, Skipped

__all__ = ["Comparison", "Result", "Skipped", "compare"]
