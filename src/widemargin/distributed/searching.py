"""A tuning search on a cluster: each worker scores whole lines of the grid, on its own copy of the
rows that are searched."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from dask.distributed import Client, Future
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length

from widemargin.distributed.shards import Shards, share
from widemargin.engine.folds import sampling_order
from widemargin.svm import validation
from widemargin.tuning import SubsampleWarning
from widemargin.tuning.trial import Line, Scores, Trial


class ClusterSpread:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.trial: Trial | None = None
        self.shared: Future | None = None

    def __call__(self, trial: Trial, lines: Sequence[Line]) -> Iterator[Scores]:
        if trial is not self.trial:
            self.trial, self.shared = trial, share(self.client, trial)
        tasks = [share(self.client, line) for line in lines]
        futures = self.client.map(_score, tasks, trial=self.shared, pure=False)
        return (future.result() for future in futures)


def rows_to_search(
    search: Any, shards: Shards, y: Any, sample_weight: Any, groups: Any, max_rows: int
) -> tuple[Any, ...]:
    """X, y, the weights and the groups at no more than `max_rows` rows, drawn class by class."""
    y = search._new_model()._check_targets(y, shards.rows)
    check_consistent_length(y, groups)
    weights = validation.check_weights(sample_weight, shards.rows)
    rows = np.arange(shards.rows)
    if shards.rows > max_rows:
        rows = np.flatnonzero(weights)
        strata = np.unique(y[rows], return_inverse=True)[1] if is_classifier(search) else rows * 0
        order = sampling_order(strata, check_random_state(search.random_state))
        rows = np.sort(rows[order[:max_rows]])
        warnings.warn(
            f"The search sees {len(rows):,} of the {shards.rows:,} rows, because of max_rows. "
            "The model is fitted on them all.",
            SubsampleWarning,
            stacklevel=4,
        )
    return (
        shards.take(rows),
        y[rows],
        None if sample_weight is None else weights[rows],
        None if groups is None else np.asarray(groups)[rows],
    )


def _score(line: Line, trial: Trial) -> Scores:
    return trial.score(line, threads=1)
