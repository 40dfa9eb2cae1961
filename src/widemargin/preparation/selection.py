"""Choosing the columns that tell most about the target, each by itself."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy import sparse

from widemargin.engine.relevance import Contrasts, explained_share
from widemargin.engine.samples import Samples
from widemargin.preparation.kept import Kept, taken
from widemargin.preparation.numbers import Numbers
from widemargin.preparation.sources import Sources
from widemargin.preparation.table import Table
from widemargin.preparation.transformer import Preparation

# What a U-shaped dependence must gain on a straight one, in chi-squared: most are straight.
_HANDICAP_OF_A_BEND = 6.0


def best_columns(samples: Samples, sources: Sources, count: int) -> np.ndarray:
    """The positions in `sources.names` of the most relevant columns, the best first."""
    return np.argsort(-relevance(samples, sources), kind="stable")[:count]


def relevance(samples: Samples, sources: Sources) -> np.ndarray:
    """Each column's chi-squared statistic, n R², which ranks numbers as an F test does.

    A column may tell by its distance from the mean too, and by the best of its indicators or words.
    A column with more features has more chances, and is marked down as in Bonferroni's correction.
    """
    X, contrasts = taken(samples.X, sources.features), Contrasts.of(samples)
    rows = np.count_nonzero(samples.weights)
    if sparse.issparse(X):
        statistics = rows * explained_share(X, contrasts)
    else:
        X -= contrasts.weights @ X
        straight = rows * explained_share(X, contrasts)
        bent = rows * explained_share(np.abs(X, out=X), contrasts)
        statistics = np.maximum(straight, bent - _HANDICAP_OF_A_BEND)
    return sources.greatest(statistics) - 2 * np.log(np.bincount(sources.owners))


def narrowed(preparation: Preparation, sources: Sources, columns: np.ndarray) -> Preparation:
    """A preparation that gives only these columns' features, and if it can needs no others."""
    result, (*earlier, last) = copy(preparation), preparation.steps_
    result.steps_ = [*earlier, last, Kept(sources.features_of(columns))]
    if isinstance(last, Table):
        names = {sources.names[column] for column in columns}
        used = [encoder for encoder in last.encoders if not names.isdisjoint(encoder.columns)]
        encoders = [_only(e, names) if isinstance(e, Numbers) else e for e in used]
        if all(names.issuperset(encoder.columns) for encoder in encoders):
            result.steps_ = [*earlier, replace(last, encoders=encoders)]
    return result


def _only(numbers: Numbers, names: set[str]) -> Numbers:
    kept = [at for at, name in enumerate(numbers.columns) if name in names]
    columns = [numbers.columns[at] for at in kept]
    return Numbers(columns, numbers.fill[kept], numbers.centre[kept], numbers.spread[kept])
