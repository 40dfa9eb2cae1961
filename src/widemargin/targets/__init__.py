"""The kinds of label. A new one is a subclass of `Target`, and an entry in TARGETS."""

from dataclasses import replace
from typing import Any

from sklearn.utils import get_tags

from widemargin.io import Dataset
from widemargin.notes import Notes
from widemargin.options.checks import chosen
from widemargin.targets.base import Target, labelled
from widemargin.targets.classes import Classes
from widemargin.targets.novelty import Novelty
from widemargin.targets.quantity import Quantity

# Where no task is given or declared, the first that recognises the labels takes them.
TARGETS: dict[str, type[Target]] = {kind.task: kind for kind in (Classes, Quantity, Novelty)}


def kind_named(task: Any) -> type[Target] | None:
    """The kind of label that the option `task` asks for, if it was given."""
    return None if task is None else TARGETS[chosen("task", task, TARGETS)]


def kind_of_labels(data: Dataset) -> type[Target]:
    """What labels without missing values are, where neither the user nor the file says."""
    return next(kind for kind in TARGETS.values() if kind.recognises(data))


def learn_target(data: Dataset, asked: type[Target] | None, notes: Notes) -> tuple[Target, Dataset]:
    """The target of training rows, and the rows that it can learn from, with labels to suit it."""
    if asked is None or asked.needs_labels:
        data = labelled(data, notes)
    kind = asked or kind_named(data.task) or kind_of_labels(data)
    data = kind.encode(data, notes, inferred=asked is None)
    task: Any = kind.task
    return kind.of_data(data), replace(data, task=task)


def kind_of_estimator(estimator: Any) -> type[Target]:
    """The plainest kind that it could have learnt."""
    estimator_type = get_tags(estimator).estimator_type
    return {kind.estimator_type: kind for kind in (Classes, Novelty)}.get(estimator_type, Quantity)
