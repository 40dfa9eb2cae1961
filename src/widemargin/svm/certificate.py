"""`certify`: evidence that a fitted estimator is optimal."""

from typing import Any

from widemargin.engine.certificate import Certificate, ProblemCertificate

__all__ = ["Certificate", "ProblemCertificate", "certify"]


def certify(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Certificate:
    """Recompute, in float64, how far a fitted SVM is from the optimum.

    Parameters
    ----------
    model : estimator
        Any of widemargin's. For `AutoSVC` and `AutoSVR`, each member is certified.
    X, y, sample_weight : array-like
        Exactly the data that it was fitted on, in the same order.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> from widemargin import SVC
    >>> X, y = [[0], [1], [3], [4]], [0, 0, 1, 1]
    >>> certify(SVC().fit(X, y), X, y).kkt_violation <= 1e-3
    True
    """
    model = getattr(model, "best_estimator_", model)
    if not hasattr(model, "_certify"):
        raise TypeError(f"certify takes one of widemargin's SVMs, not {type(model).__name__}.")
    if hasattr(model, "compression_"):
        raise ValueError(
            "A compressed model solves no SVM problem: it imitates one that did. Certify the "
            "original, and see compression_ for how far this one is from it."
        )
    return model._certify(X, y, sample_weight)
