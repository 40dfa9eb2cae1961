"""From the values in a file to the matrix and labels that an SVM takes."""

from typing import TYPE_CHECKING

from widemargin.lazy import listing, offering

__all__ = ["Model", "Preparation", "infer_task"]

if TYPE_CHECKING:
    from widemargin.preparation.model import Model
    from widemargin.preparation.target import infer_task
    from widemargin.preparation.transformer import Preparation
else:
    # Reading a file uses some of these modules, and does without scikit-learn.
    _HOMES = {"Model": ".model", "Preparation": ".transformer", "infer_task": ".target"}
    __getattr__ = offering(__name__, _HOMES)
    __dir__ = listing(globals())
