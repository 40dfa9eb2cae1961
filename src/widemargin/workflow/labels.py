"""The labels of training and test rows: which rows have one, and what class or quantity it is."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import Dataset
from widemargin.io.spelling import as_text, folded, positions, slips
from widemargin.preparation.target import as_classes, infer_task
from widemargin.text import Notes, counted, listed, option


def labelled(data: Dataset, notes: Notes, prefix: str = "") -> Dataset:
    """The rows that have a label."""
    target = data.layout.target
    if target and target.kind in ("date", "relational"):
        kind = "dates" if target.kind == "date" else "nested tables"
        raise ValueError(
            f"{_target(data)} holds {kind}; choose another with {option('target', ...)}"
        )
    if data.y is None or (missing := pd.isna(data.y)).all():
        named = f" in a column {data.target_name!r}" if data.target_name else ""
        raise ValueError("; ".join([f"the data has no labels{named}", *data.notes]))
    if missing.any():
        notes.add(f"{prefix}dropped {counted(missing.sum(), 'row')} with no label")
        data = data.take(~missing)
    # Numbers beside a None came as objects.
    return replace(data, y=pd.Series(data.y).infer_objects().to_numpy())


def with_task(data: Dataset, task: Any, notes: Notes) -> Dataset:
    """Labelled rows, with labels that suit their `task`, which is inferred if it is None."""
    y = np.asarray(data.y)
    if len(data) < 2:
        raise ValueError("too few rows: learning takes at least two")
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise ValueError(f"{_target(data)} has an infinite value")
    in_doubt = y.dtype.kind in "iuf" and not data.task and len(set(y)) > 2 and not np.any(y % 1)
    data = replace(data, task=task or data.task or infer_task(y))
    if data.task == "regression":
        data, outcome = replace(data, y=_quantities(y)), "is a quantity"
    else:
        data = _without_slips(replace(data, y=as_classes(y, data.labels)), notes)
        outcome = f"has {_count_classes(data, task is None, notes):,} classes"
    if task is None:
        advice = f" ({option('task', ...)} overrules this)" if in_doubt else ""
        notes.add(f"{_target(data)} {outcome}: {data.task}{advice}")
    return data


def labelled_like(test: Dataset, train: Dataset, notes: Notes, prefix: str) -> Dataset:
    """The test rows that have a label, with labels of the same type as the training rows'."""
    test = labelled(test, notes, prefix)
    assert test.y is not None
    if train.task == "regression":
        return replace(test, y=_quantities(test.y))
    classes = pd.unique(train.y)
    texts = as_text(test.y if test.labels is None else test.labels)
    found = positions(texts, as_text(classes).tolist())
    unknown = sorted(set(texts[found < 0]))
    if np.all(found < 0):
        raise ValueError(
            f"none of the test labels ({listed(unknown)}) is among the classes ({listed(classes)})"
        )
    y = classes[found]
    if unknown:
        notes.add(f"{prefix}classes that training never saw count as errors: {listed(unknown)}")
        others = texts if y.dtype == object else as_classes(test.y, test.labels)
        if others.dtype == object and y.dtype != object:
            raise ValueError(f"the classes are whole numbers, unlike {listed(unknown)}")
        y = np.where(found < 0, others, y)
    return replace(test, y=y)


def _target(data: Dataset) -> str:
    return f"the target {data.target_name!r}" if data.target_name else "the target"


def _without_slips(data: Dataset, notes: Notes) -> Dataset:
    target = data.layout.target
    if not (target and target.kind == "string" and (usual := slips(as_text(data.y)))):
        return data
    pairs = [f"{slip!r} as {label!r}" for slip, label in usual.items()]
    notes.add(f"took rare spellings of labels for the usual ones: {listed(pairs)}")
    y = np.array([usual.get(label, label) for label in as_text(data.y)], dtype=object)
    return replace(data, y=y, labels=y)


def _count_classes(data: Dataset, inferred: bool, notes: Notes) -> int:
    sizes = pd.Series(as_text(data.y)).value_counts(sort=False)
    classes = sizes.index
    if len(classes) == 1:
        raise ValueError(
            f"{_target(data)} has only one class, {classes[0]!r}; it takes two or more"
        )
    if inferred and data.labels is not None and len(classes) > max(20, len(data) / 2):
        raise ValueError(
            f"{_target(data)} has {len(classes):,} different labels in {len(data):,} rows, too few "
            f"rows a class; if another column is the target, name it with {option('target', ...)}"
        )
    if twins := list(classes[classes.map(folded).duplicated(keep=False)]):
        notes.add(f"these are separate classes, though spelled much alike: {listed(twins)}")
    if lone := list(classes[sizes == 1]):
        notes.add(f"classes with only one row: {listed(lone)}")
    return len(classes)


def _quantities(y: np.ndarray) -> np.ndarray:
    try:
        return y.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"regression needs a target of numbers: {error}") from None
