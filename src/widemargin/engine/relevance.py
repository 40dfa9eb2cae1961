"""A column's relevance: the share of its variance that the target explains by itself."""

from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.engine import sparse as sp
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of


class Contrasts(NamedTuple):
    """Vectors over the rows, orthonormal under their weights, that span what the target says.

    Each class has one, which is zero outside it. A numeric target has one in all: itself,
    standardised. So each row has an entry in just one vector. Of several targets, it has one in
    each, and a share is then the mean of theirs.
    """

    weights: np.ndarray  # these sum to 1
    entries: np.ndarray  # each row's entry, times its weight
    vector: np.ndarray  # which vector has it
    of_classes: bool

    @classmethod
    def of(cls, samples: Samples) -> Self:
        weights = samples.weights / samples.weights.sum()
        if samples.is_joint:
            each = [cls.of(samples._replace(y=column)).entries for column in samples.y.T]
            entries = np.array(each)
        elif samples.classes is None:
            deviations = samples.y - np.average(samples.y, weights=weights)
            entries = weights * deviations / spread_of(samples.y, weights)
        else:
            shares = samples.totals(weights)
            entries = weights / np.sqrt(np.where(shares > 0, shares, 1))[samples.codes]
        return cls(weights, entries, samples.codes, samples.classes is not None)


def explained_share(X: Any, contrasts: Contrasts) -> np.ndarray:
    """For each column, the share of its variance between the classes, or its squared correlation.

    X is dense or sparse, and is not centred here, so its means should not dwarf its spreads.
    """
    weights, entries, vector, _ = contrasts
    vectors = (vector == np.unique(vector)[:, None]) * entries
    vectors -= np.outer(vectors.sum(axis=1), weights)  # which does what centring X would
    explained = ((vectors @ X) ** 2).sum(axis=0) / len(np.atleast_2d(entries))
    total = variances(X, weights)
    varies = total > 1e-12 * (weights @ X) ** 2  # by more than rounding
    return np.divide(explained, total, out=np.zeros(len(total)), where=varies)


def variances(X: Any, weights: np.ndarray) -> np.ndarray:
    """Each column's, under weights that sum to 1."""
    squares = weights @ X.power(2) if sp.issparse(X) else np.einsum("ij,ij,i->j", X, X, weights)
    return np.maximum(squares - (weights @ X) ** 2, 0)
