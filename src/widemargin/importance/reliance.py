"""How far a model's values depend on each column, which says what a later file must not lack."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from widemargin.engine.samples import Samples
from widemargin.importance.parts import of_columns
from widemargin.io import Dataset
from widemargin.model import Model
from widemargin.preparation.selection import relevance
from widemargin.preparation.sources import Sources
from widemargin.validation.refitting import FoldModel

_ROWS_LOOKED_AT, _ROWS_PROBED = 2000, 100
_MOST_COLUMNS, _MOST_VALUES = 32, 2_000_000  # that are probed


def with_reliance(model: Model, data: Dataset, samples: Samples) -> Model:
    """The model, knowing its columns. The `samples` are its training `data`, prepared."""
    watch = model.watch
    if not (watch and model.familiar):
        return model
    rows = np.random.default_rng(0).permutation(np.flatnonzero(samples.weights))[:_ROWS_LOOKED_AT]
    X = data.take(rows).X
    shares = np.full(len(watch.columns), 1 / len(watch.columns))
    has_features = watch.table and len(shares) > 1 and not model.preparation.series
    if has_features and model.target.needs_labels:
        # The samples have every column, of which the model may have selected some.
        prepared = model.preparation.transform(X) if model.selection else samples.X[rows]
        probed = _probed(model, samples.take(rows, prepared))
        rest = max(0, 1 - sum(probed.values())) / max(1, len(watch.columns.keys() - probed.keys()))
        shares = np.array([probed.get(name, rest) for name in watch.columns])
    odd, small = watch.usual_shares(X), watch.small_sizes(X)
    model.familiar = replace(model.familiar, reliance=shares, usually_odd=odd, small=small)
    return model


def _probed(model: Model, samples: Samples) -> dict[str, float]:
    """The total effects (Jansen 1999) of all columns, or of the most relevant of many."""
    sources, X = Sources.of(model.preparation, samples.X), samples.X[:_ROWS_PROBED]
    count = min(_MOST_COLUMNS, _MOST_VALUES // max(1, X.size))
    columns = np.arange(len(sources.names))
    if count < len(columns):
        columns = np.argsort(-relevance(samples, sources), kind="stable")[:count]
    donors = X[np.roll(np.arange(X.shape[0]), 1)]
    swapped = [of_columns("", sources, column).swap(X, donors) for column in columns]
    stacked = (
        sparse.vstack([X, *swapped], "csr") if sparse.issparse(X) else np.vstack([X, *swapped])
    )
    values = FoldModel(model.method, model.svm, samples.classes).values(stacked)
    values = np.nan_to_num(values, neginf=0).reshape(1 + len(columns), X.shape[0], -1)
    if samples.is_joint:  # each target counts alike, whatever its unit
        values /= np.where(np.ptp(values[0], axis=0) > 0, values[0].std(axis=0), np.inf)
    changes = ((values[1:] - values[0]) ** 2).sum(axis=2).mean(axis=1)
    shares = changes / (2 * values[0].var(axis=0).sum() or np.inf)
    return {sources.names[at]: share for at, share in zip(columns, shares.tolist(), strict=True)}
