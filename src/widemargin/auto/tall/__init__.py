"""Kernels for tables with far more rows than columns, learnt by gradient descent."""
