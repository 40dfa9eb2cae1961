"""Fitted functions of rows with text, molecules or sequences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.engine.matrices import dot_products
from widemargin.structured.distances import Compared, Component, Distance, kernel_of


@dataclass(frozen=True, eq=False)
class StructuredMachine:
    """f(x) = Σ coefᵢ K(vectorᵢ, x) + intercept, with a row of `coef` for each function.

    K joins the `components`. Without `vectors`, the functions are linear and `coef` weighs the
    features themselves. `support` are the training rows that have a part in it.
    """

    components: list[Component]
    C: float
    support: np.ndarray
    vectors: sparse.csr_matrix | None
    coef: np.ndarray | sparse.csr_matrix
    intercept: np.ndarray

    def values(self, X: Any, threads: int) -> np.ndarray:
        """A column for each function, at these CSR rows."""
        if self.vectors is None:
            return sparse.csr_matrix(X @ self.coef.T).toarray() + self.intercept
        if not len(self.support):
            return np.tile(self.intercept, (X.shape[0], 1))
        blocks = Compared(distances_of(self.components), self.vectors, threads).against(X)
        coef = np.ascontiguousarray(self.coef)
        sums = [dot_products(kernel_of(block).T.copy(), coef) for block in blocks]
        return np.concatenate(sums) + self.intercept


def distances_of(components: list[Component]) -> list[Distance]:
    return [distance for component in components for distance in component.distances]
