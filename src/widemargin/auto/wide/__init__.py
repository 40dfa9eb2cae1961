"""Kernels for wide tables and spectra, chosen from a menu of ways to weight the columns."""
