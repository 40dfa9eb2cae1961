"""Kernels for columns that hold more than a number: text, molecules and sequences."""
