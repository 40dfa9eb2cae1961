"""From checked data to dual problems, and from their solutions to predictions.

Functions over small records, on NumPy, SciPy and the core alone. `dual` states the one problem.
"""
