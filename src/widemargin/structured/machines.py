"""Fitted functions of rows with text, molecules or sequences."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.auto.wide.losses import ROUGH_TOL, formulation_for
from widemargin.caches import cache_of
from widemargin.engine.certificate import ProblemCertificate, certificate_of
from widemargin.engine.fitting import Recipe
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.samples import Samples
from widemargin.structured.distances import Compared, Component, Distance, kernel_of


@dataclass(frozen=True, eq=False)
class SolvedPart:
    """An SVM on some training `rows`. `coef` is by function and by row of its `support`."""

    rows: np.ndarray
    support: np.ndarray  # places among the rows
    coef: sparse.csr_matrix
    intercept: np.ndarray


@dataclass(frozen=True, eq=False)
class StructuredMachine:
    """centre + unit × the mean of its parts' functions, each Σ coefᵢ K(vectorᵢ, x) + intercept.

    K joins the `components`, and `vectors` are the parts' support vectors, end to end. If it
    `is_linear`, there is one part, and they are its functions' weights on the features instead.
    """

    components: list[Component]
    C: float
    parts: list[SolvedPart]
    vectors: sparse.csr_matrix
    is_linear: bool
    centre: float = 0.0
    unit: float = 1.0

    @property
    def support(self) -> np.ndarray:
        """The training rows that are support vectors."""
        return np.concatenate([part.rows[part.support] for part in self.parts])

    def values(self, X: Any, threads: int) -> np.ndarray:
        """A column for each function, at these CSR rows."""
        coef = sparse.hstack([part.coef for part in self.parts], format="csr")
        sums = self._sums(self.vectors, coef, X, threads) + sum(p.intercept for p in self.parts)
        return self.centre + self.unit * sums / len(self.parts)

    def certificates(self, samples: Samples, threads: int) -> list[ProblemCertificate]:
        """Of the problems that it solved. The samples' weights are its costs."""
        if samples.classes is None:
            samples = samples._replace(y=(samples.y - self.centre) / self.unit)
        found, stop = list[ProblemCertificate](), 0
        for number, part in enumerate(self.parts, 1):
            start, stop = stop, stop + len(part.support)
            vectors = self.vectors if self.is_linear else self.vectors[start:stop]
            own = samples.take(part.rows, samples.X[part.rows])
            sums, coef = self._sums(vectors, part.coef, own.X, threads), sparse.csr_array(part.coef)
            recipe = recipe_for(own, self.C)
            problems = certificate_of(
                own, recipe, coef, part.support, sums, part.intercept, ROUGH_TOL
            )
            prefix = f"part {number}, " if len(self.parts) > 1 else ""
            found += [
                replace(each, name=prefix + each.name, rows=part.rows[each.rows])
                for each in problems.problems
            ]
        return found

    def _sums(self, vectors: Any, coef: Any, X: Any, threads: int) -> np.ndarray:
        if self.is_linear:
            return (X @ vectors.T).toarray()
        if not vectors.shape[0]:
            return np.zeros((X.shape[0], coef.shape[0]))
        kept = cache_of(self) if vectors is self.vectors else {}
        if threads not in kept:
            kept[threads] = Compared(distances_of(self.components), vectors, threads)
        blocks = kept[threads].against(X)
        return np.hstack([coef @ kernel_of(block) for block in blocks]).T


def recipe_for(samples: Samples, C: float) -> Recipe:
    """Squared slack, with a function for each class. A quantity has been standardised."""
    classes = len(samples.totals())
    scheme = scheme_for(classes, one_vs_rest=True)
    return Recipe(formulation_for(samples, C), scheme, np.ones(classes))


def distances_of(components: list[Component]) -> list[Distance]:
    return [distance for component in components for distance in component.distances]
