"""Repeating all that `train` does on the training rows of each split."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from widemargin import text
from widemargin.engine.cross_validation import for_each_split
from widemargin.engine.folds import Split
from widemargin.io import Dataset
from widemargin.preparation import Model, Preparation
from widemargin.workflow.fitting import fit_model
from widemargin.workflow.inputs import preparation_for
from widemargin.workflow.options import Options

IN_A_FOLD = "on the training rows of one fold: "
T = TypeVar("T")
Learner = Callable[[Dataset, Options], Any]  # gives whatever `measure` takes for a model


def learn(data: Dataset, options: Options, preparation: Preparation | None = None) -> Model:
    """The model that `train` makes of these checked rows, whose preparation may be at hand."""
    preparation = preparation or preparation_for(data, options).fit(data.X)
    return fit_model(data, preparation, options, text.Notes())


def resample(
    data: Dataset,
    options: Options,
    splits: Sequence[Split],
    measure: Callable[[Model, Dataset], T],
    learner: Learner = learn,
) -> list[T]:
    """`measure(model, held_out)` for each split, whose training rows alone made the model."""
    return spread(partial(_on_split, data, learner, measure), options, splits)


def spread(work: Callable[..., T], options: Options, splits: Sequence[tuple[Any, ...]]) -> list[T]:
    """`work(options, *split)` for each split. With a `scheduler`, each is a task of one thread."""
    if options.scheduler is None:
        return for_each_split(partial(quietly, work, options), splits)
    from widemargin.distributed import splits as on_cluster

    on_worker = replace(options, scheduler=None, jobs=options.jobs or 1)
    return on_cluster.for_each_split(partial(quietly, work, on_worker), splits, options.scheduler)


def quietly(work: Callable[..., T], *arguments: Any) -> T:
    """Each fold would tell the same notes, with other counts."""
    context = copy_context()
    context.run(text.note_listener.set, None)
    return context.run(work, *arguments)


def _on_split(
    data: Dataset,
    learner: Learner,
    measure: Callable[[Model, Dataset], T],
    options: Options,
    train: np.ndarray,
    test: np.ndarray,
) -> T:
    try:
        model = learner(data.take(train), options)
    except ValueError as error:  # its counts are not those of the user's data
        raise ValueError(f"{IN_A_FOLD}{error}") from error
    return measure(model, data.take(test))
