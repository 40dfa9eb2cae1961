"""From the values in a file to the matrix and labels that an SVM takes."""

from widemargin.preparation.model import Model
from widemargin.preparation.target import infer_task
from widemargin.preparation.transformer import Preparation

__all__ = ["Model", "Preparation", "infer_task"]
