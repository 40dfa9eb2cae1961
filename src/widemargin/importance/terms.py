"""The words, substructures and k-mers that a model's predictions follow.

The kernel mixes them, and a word cannot be shuffled apart from its own pieces. So a linear function
of the terms is fitted to the model's values, and a term is shuffled in that.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve
from sklearn.preprocessing import KernelCenterer

from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import measures_of
from widemargin.engine.samples import Samples
from widemargin.preparation import Preparation
from widemargin.preparation.kept import Kept, taken
from widemargin.validation.refitting import FoldModel

_MOST_ROWS, _MOST_TERMS = 3000, 20  # the second for each column
_RIDGE = 0.3  # as a share of a row's squared distance from the mean


class Term(NamedTuple):
    """`slopes` are the changes in the model's values for each unit of this prepared `feature`."""

    column: str
    name: str
    feature: int
    slopes: np.ndarray


def telling_terms(
    model: FoldModel, samples: Samples, preparation: Preparation, seed: int
) -> Iterator[Term]:
    """For each column that has terms, those that move the model's values most."""
    named = list(_named_features(preparation))
    if not named:
        return
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(samples.weights))[:_MOST_ROWS]
    X = samples.X[rows]
    values = model.values(X).reshape(len(rows), -1)
    values = np.maximum(values, values[np.isfinite(values)].min())
    for column, names in named:
        features = np.fromiter(names, np.intp)
        counts = sparse.csr_matrix(taken(X, features))
        slopes = _slopes(counts, values)
        means = np.ravel(counts.mean(axis=0))
        variances = np.ravel(counts.power(2).mean(axis=0)) - means**2
        effects = np.square(slopes).sum(axis=1) * variances
        for at in np.argsort(-effects, kind="stable")[:_MOST_TERMS]:
            if effects[at] > 1e-12 * values.var():
                yield Term(column, names[features[at]], int(features[at]), slopes[at])


def _named_features(preparation: Preparation) -> Iterator[tuple[str, dict[int, str]]]:
    table, start = preparation.table, 0
    if table is None or isinstance(preparation.steps_[-1], Kept):
        return
    for encoder in table.encoders:
        if terms := encoder.terms:
            yield encoder.columns[0], {start + place: name for place, name in terms.items()}
        start += encoder.width


def _slopes(X: Any, values: np.ndarray) -> np.ndarray:
    """By ridge regression, in its dual form: a row for each feature."""
    products = KernelCenterer().fit_transform(measures_of(X, Kernel("linear"), 1))
    products[np.diag_indices_from(products)] += _RIDGE * products.diagonal().mean() + 1e-12
    return X.T @ solve(products, values - values.mean(axis=0), assume_a="pos")
