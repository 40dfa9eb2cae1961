"""Repeating all that `train` does on the training rows of each split."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from widemargin import text
from widemargin.engine.cross_validation import for_each_split
from widemargin.engine.folds import Split
from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.workflow.fitting import fit_model
from widemargin.workflow.inputs import preparation_for
from widemargin.workflow.options import Options

T = TypeVar("T")
Learner = Callable[[Dataset, Options], Model]


def learn(data: Dataset, options: Options) -> Model:
    """The model that `train` makes of these checked rows, without its notes."""
    return fit_model(data, preparation_for(data, options).fit(data.X), options, text.Notes())


def resample(
    data: Dataset,
    options: Options,
    splits: Sequence[Split],
    measure: Callable[[Model, Dataset], T],
    learner: Learner = learn,
) -> list[T]:
    """`measure(model, held_out)` for each split, whose training rows alone made the model.

    Where `measure` gives a value for each row, `HeldOut.of(splits, np.concatenate(...))` joins
    them. With a `scheduler`, each split is a task of one thread on the cluster.
    """
    if options.scheduler is None:
        return for_each_split(partial(_on_split, data, options, learner, measure), splits)
    from widemargin.distributed import splits as on_cluster

    on_worker = replace(options, scheduler=None, jobs=options.jobs or 1)
    work = partial(_on_split, data, on_worker, learner, measure)
    return on_cluster.for_each_split(work, splits, options.scheduler)


def _on_split(
    data: Dataset,
    options: Options,
    learner: Learner,
    measure: Callable[[Model, Dataset], T],
    train: np.ndarray,
    test: np.ndarray,
) -> T:
    quiet = copy_context()  # each fold would tell the same notes, with other counts
    quiet.run(text.note_listener.set, None)
    return measure(quiet.run(learner, data.take(train), options), data.take(test))
