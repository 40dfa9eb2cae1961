"""Folds whose training rows have the same class counts, so that their strengths can be pooled.

A fold that holds out more of a class learns from less of it, and its model leans against the very
rows that it is asked about. A metric that ranks the rows of all folds together takes that lean for
a wrong order. If every model learns from the same counts, they all lean alike, whatever the method.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from widemargin.engine.folds import Split
from widemargin.engine.probability import LEAST
from widemargin.validation.predictions import Predictions

_HARMLESS = 0.02  # of AUC
_MOST_LEAN = 10  # how much further than its class shares a model of few rows may lean


def priors_move_ranks(
    everything: Predictions, splits: Sequence[Split], folds: Sequence[Predictions]
) -> bool:
    """Whether AUC moves if the most that each fold may lean is taken out of its strengths.

    That tells where the lean matters, but is no cure: the true lean is unknown, and taking out
    too much flatters.
    """
    pooled = Predictions.joined(folds)
    # Folds that only look back learn from different numbers of rows, and not from one another's.
    if pooled.strengths is None or pooled.forward:
        return False
    priors = np.log(_class_counts(everything, splits) + 0.5)[pooled.fold]
    own = np.log(pooled.strengths.clip(LEAST)) if pooled.calibrated else pooled.strengths
    before, after = (
        replace(pooled, strengths=logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        for logs in (own, own - _MOST_LEAN * priors)
    )
    return abs(after.score("roc_auc") - before.score("roc_auc")) > _HARMLESS


def levelled_splits(everything: Predictions, splits: Sequence[Split], seed: int) -> list[Split]:
    """Each fold learns from as many rows of each class as the fold that has fewest.

    Rows go a group at a time, as held-out ones do. No fold loses over half of a class.
    """
    truth, rng = everything.truth, np.random.default_rng(seed)
    units = everything.units
    counts = _class_counts(everything, splits)
    wanted = np.maximum(counts.min(axis=0), (counts + 1) // 2)
    levelled = []
    for (train, test), sizes in zip(splits, wanted, strict=True):
        turn = rng.permutation(units.max() + 1)[units[train]]
        queue = train[np.argsort(turn, kind="stable")]
        kept = [queue[truth[queue] == place][:size] for place, size in enumerate(sizes)]
        levelled.append((np.sort(np.concatenate(kept)), test))
    return levelled


def _class_counts(everything: Predictions, splits: Sequence[Split]) -> np.ndarray:
    """A row for each fold's training rows, and a column for each class."""
    truth, classes = everything.truth, len(everything.classes)
    return np.array([np.bincount(truth[train], minlength=classes) for train, _ in splits])
