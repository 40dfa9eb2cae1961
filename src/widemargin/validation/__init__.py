"""Fitting a model, and finding how it does on rows that it has not seen."""
