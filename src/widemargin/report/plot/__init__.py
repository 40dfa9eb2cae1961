"""Plots of models, searches and comparisons.

Each function draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes.
"""

from widemargin.report.plot.cases import series
from widemargin.report.plot.curves import calibration, roc
from widemargin.report.plot.geometry import boundary
from widemargin.report.plot.lifting import lift
from widemargin.report.plot.ranking import importance
from widemargin.report.plot.scores import comparison, confusion, predictions
from widemargin.report.plot.search import against_C, grid

__all__ = [
    "against_C", "boundary", "calibration", "comparison", "confusion", "grid", "importance", "lift",
    "predictions", "roc", "series",
]  # fmt: skip
