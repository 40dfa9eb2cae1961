"""Machines that learn their kernel: how to scale the columns, which matter, and which formulas."""

from widemargin.auto.estimators import AutoSVC, AutoSVR

__all__ = ["AutoSVC", "AutoSVR"]
