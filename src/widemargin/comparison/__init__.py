"""The kernel SVM against other methods, on the same cases, with paired tests."""

from widemargin.comparison.results import Comparison, Result, Skipped
from widemargin.lazy import listing, offering

__all__ = ["Comparison", "Result", "Skipped", "compare"]

__getattr__ = offering(__name__, {"compare": "widemargin.workflow.comparison"})
__dir__ = listing(globals())
