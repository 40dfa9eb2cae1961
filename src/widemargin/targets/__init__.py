"""The kinds of label. A new one is a subclass of `Target`, and an entry in TARGETS."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from widemargin.io import Dataset
from widemargin.notes import Notes
from widemargin.options.checks import chosen
from widemargin.targets.base import Target, labelled, named
from widemargin.targets.classes import Classes
from widemargin.targets.labels import Labels
from widemargin.targets.novelty import Novelty
from widemargin.targets.quantity import Quantity
from widemargin.targets.several import Several, SeveralQuantities, check_count
from widemargin.text import option

# Where no task is given or declared, the first that recognises the labels takes them.
TARGETS: dict[str, type[Target]] = {
    kind.task: kind for kind in (Classes, Quantity, Novelty, Labels, SeveralQuantities)
}


def kind_named(task: Any) -> type[Target] | None:
    """The kind of label that the option `task` asks for, if it was given."""
    return None if task is None else TARGETS[chosen("task", task, TARGETS)]


def kind_of_labels(data: Dataset) -> type[Target]:
    """What labels without missing values are, where neither the user nor the file says."""
    return next(kind for kind in TARGETS.values() if kind.recognises(data))


def learn_target(data: Dataset, asked: type[Target] | None, notes: Notes) -> tuple[Target, Dataset]:
    """The target of training rows, and the rows that it can learn from, with labels to suit it."""
    kind = asked or kind_named(data.task)
    if data.has_several_targets:
        kind = _kind_of_several(data, asked)
    elif kind is None and Labels.recognises(data):
        kind = Labels
    if kind is None or (kind.needs_labels and not issubclass(kind, Several)):
        data = labelled(data, notes)
    kind = kind or kind_of_labels(data)
    target, data = kind.learn(data, notes, inferred=asked is None)
    task: Any = kind.task
    return target, replace(data, task=task)


def _kind_of_several(data: Dataset, asked: type[Target] | None) -> type[Target]:
    """Columns that are learnt together are all quantities, or all of two classes."""
    check_count(len(data.target_names))
    if asked and not asked.needs_labels:
        raise ValueError(f"a {asked.task} model takes at most one column of labels")
    if asked:
        return Labels if asked.estimator_type == Labels.estimator_type else SeveralQuantities
    each = [labelled(own, Notes()) for own in data.each_target()]
    numbers = {own: len(np.unique(np.asarray(own.y))) for own in each if Quantity.recognises(own)}
    many = [own for own, count in numbers.items() if count > 2]
    if not many:
        return Labels  # which refuses more than two classes, once it has tidied their spellings
    amounts = [own for own in many if not Classes.recognises(own)]
    classes = [own for own in each if own not in numbers or numbers[own] == 2]
    if amounts and not classes:
        return SeveralQuantities
    found = f"{named(many[0])} seems to have more than two classes"
    if amounts:
        found = f"{named(amounts[0])} is a quantity and {named(classes[0])} has classes"
    advice = f", or take them all for quantities with {option('task', 'regression')}"
    raise ValueError(
        f"{found}, but targets that are learnt together are all quantities or all of two classes. "
        f"Train a model for each kind{advice if len(numbers) == len(each) else ''}"
    )


def kind_of_estimator(estimator: Any) -> type[Target]:
    """The plainest kind that it could have learnt."""
    estimator_type = get_tags(estimator).estimator_type
    return {kind.estimator_type: kind for kind in (Classes, Novelty)}.get(estimator_type, Quantity)
