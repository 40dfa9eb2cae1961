"""From the values in a file to the matrix that an SVM takes."""

from widemargin.preparation.transformer import Preparation

__all__ = ["Preparation"]
