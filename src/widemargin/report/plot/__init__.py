"""Plots of models, searches and comparisons.

Each function draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes.
"""

from widemargin.report.plot.cases import series
from widemargin.report.plot.geometry import boundary
from widemargin.report.plot.lifting import lift
from widemargin.report.plot.scores import comparison, confusion, predictions
from widemargin.report.plot.search import against_C, grid

__all__ = [
    "against_C", "boundary", "comparison", "confusion", "grid", "lift", "predictions", "series",
]  # fmt: skip
