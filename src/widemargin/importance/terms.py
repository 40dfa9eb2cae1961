"""The words, substructures and k-mers that a model's predictions follow.

The kernel mixes them, and a word cannot be shuffled apart from its own pieces. So a linear function
of the terms is fitted to the model's values, and a term is shuffled in that.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from widemargin.engine.samples import Samples
from widemargin.preparation import Preparation
from widemargin.preparation.kept import Kept, taken
from widemargin.structured.telling import associations
from widemargin.validation.refitting import FoldModel

_MOST_ROWS = 3000
# For each column: the terms that the function is fitted on, and those that are named.
_SHORTLIST, _MOST_TERMS = 200, 20
_RIDGE = 0.3  # for each row, on standardised terms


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
        statistics = associations(sparse.csr_matrix(taken(X, features)), values)
        best = np.argsort(-statistics, kind="stable")[:_SHORTLIST]
        features = np.sort(features[best[statistics[best] > 0]])
        if not len(features):
            continue
        counts = taken(X, features).toarray()
        spreads = counts.std(axis=0)
        line = Ridge(_RIDGE * len(rows)).fit(counts / spreads, values)
        effects = line.coef_.reshape(-1, len(features)).T
        for at in np.argsort(-np.square(effects).sum(axis=1), kind="stable")[:_MOST_TERMS]:
            yield Term(column, names[features[at]], int(features[at]), effects[at] / spreads[at])


def _named_features(preparation: Preparation) -> Iterator[tuple[str, dict[int, str]]]:
    table = preparation.table
    if table is None or isinstance(preparation.steps_[-1], Kept):
        return
    for encoder, start, _ in table.spans:
        if terms := encoder.terms:
            yield encoder.columns[0], {start + place: name for place, name in terms.items()}
