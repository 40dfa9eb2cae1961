"""Plots of models, searches and comparisons.

Each function draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes.
"""

from widemargin.plot.cases import series
from widemargin.plot.curves import calibration, roc
from widemargin.plot.geometry import boundary
from widemargin.plot.lifting import lift
from widemargin.plot.ranking import importance
from widemargin.plot.scores import comparison, confusion, predictions
from widemargin.plot.search import against_C, grid

__all__ = [
    "against_C", "boundary", "calibration", "comparison", "confusion", "grid", "importance", "lift",
    "predictions", "roc", "series",
]  # fmt: skip
