"""The few words, substructures or k-mers that are worth a column of their own."""

from typing import Any

import numpy as np
from scipy.special import softmax
from scipy.stats import chi2, rankdata

from widemargin.auto.learning import Learnt
from widemargin.engine.multiclass import class_columns
from widemargin.engine.samples import Samples

_MOST_FEATURES, _SHORTLIST, _FEWEST_ROWS = 30, 500, 5
_CHANCE = 0.01  # that any feature of pure noise is taken
_ALIKE = 0.7  # the correlation from which a second feature adds little


def telling_features(samples: Samples, candidates: np.ndarray, others: Learnt) -> np.ndarray:
    """Those that follow the target, or the errors that the `others` columns leave, beyond chance.

    The bar is too high for noise, so that choosing on all the rows flatters no held-out score.
    """
    X, usable = samples.X[:, candidates], np.flatnonzero(samples.weights)
    rows, entries = np.unique(others.rows, return_index=True)
    errors = _errors(others)[entries]
    sizes = rankdata(np.abs(errors), axis=0)  # which a feature sways if it acts with another column
    targets = _columns_of(samples)[usable]
    on_errors = associations(X[rows], np.hstack([errors, sizes]))
    statistics = np.maximum(associations(X[usable], targets), on_errors)
    tests = 3 * targets.shape[1] * max(1, np.count_nonzero(statistics))
    best = np.argsort(-statistics, kind="stable")[:_SHORTLIST]
    best = best[statistics[best] > chi2.isf(_CHANCE / tests, 1)]
    if len(best) < 2:
        return candidates[best]
    alike, kept = np.abs(np.corrcoef(X[:, best][usable].toarray().T)) > _ALIKE, list[int]()
    for place in range(len(best)):
        if len(kept) < _MOST_FEATURES and not alike[place, kept].any():
            kept.append(place)
    return np.sort(candidates[best[kept]])


def _columns_of(samples: Samples) -> np.ndarray:
    if samples.classes is None:
        return samples.y.reshape(len(samples.y), -1)
    return 1.0 * (samples.y[:, None] == np.arange(len(samples.classes)))


def _errors(learnt: Learnt) -> np.ndarray:
    """Those of a quantity, or of each class's probability."""
    values = learnt.values
    if learnt.held_out.classes is not None:
        values = softmax(learnt.usual_sharpness * class_columns(values), axis=1)
    return _columns_of(learnt.held_out) - values


def associations(X: Any, targets: np.ndarray) -> np.ndarray:
    """For each feature, n r² with the target that it follows best. A rare one gets 0."""
    count, targets = len(targets), targets - targets.mean(axis=0)
    targets = targets / np.linalg.norm(targets, axis=0).clip(1e-300)
    squares = np.ravel(X.power(2).sum(axis=0))
    spreads = squares - np.ravel(X.sum(axis=0)) ** 2 / count
    is_usable = (X.getnnz(axis=0) >= _FEWEST_ROWS) & (spreads > 1e-9 * squares)
    statistics = np.zeros(X.shape[1])
    products = X[:, np.flatnonzero(is_usable)].T @ targets
    statistics[is_usable] = count * np.square(products).max(axis=1) / spreads[is_usable]
    return statistics
