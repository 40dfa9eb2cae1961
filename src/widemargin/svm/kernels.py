"""The kernel functions, and their default width."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from widemargin import _core
from widemargin.svm.dual import NOT_FINITE

NAMES = tuple(_core.KernelKind.__members__)


class Kernel(NamedTuple):
    name: str
    gamma: float = 0.0
    coef0: float = 0.0
    degree: int = 3

    @property
    def uses_distances(self) -> bool:
        return self.name in ("rbf", "laplacian", "exponential")

    def for_core(self) -> Any:
        kind = _core.KernelKind[self.name]
        return _core.Kernel(kind, float(self.gamma), float(self.coef0), int(self.degree))


def resolve_gamma(gamma: float | str, features: int, variance: Callable[[], float]) -> float:
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / features
    spread = variance()
    if not np.isfinite(spread) or 0 < spread < 1e-300:
        raise ValueError(NOT_FINITE)
    return 1 / (features * spread) if spread else 1.0


def variance_of(X: Any) -> float:
    """The variance of all the entries of X together, without a copy of X."""
    values = X.data if sp.issparse(X) else X.ravel()
    count = X.shape[0] * X.shape[1]
    mean = values.sum() / count
    blocks = (values[start : start + 2**16] for start in range(0, values.size, 2**16))
    squares = sum(np.square(block - mean).sum() for block in blocks)
    return float((squares + (count - values.size) * mean**2) / count)
