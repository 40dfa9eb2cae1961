"""Plots of models, searches and comparisons.

Each function draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes.
"""

from widemargin.report.plot import *  # noqa: F403
from widemargin.report.plot import __all__ as __all__
