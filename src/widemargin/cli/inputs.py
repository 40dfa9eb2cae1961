"""Reading what a command is given, and saying what was inferred about it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.cli import terminal
from widemargin.io import Dataset, Layout, read
from widemargin.preparation import Preparation, infer_task
from widemargin.preparation.categories import as_text, folded, positions, slips
from widemargin.preparation.notes import counted, listed
from widemargin.preparation.target import as_classes


@dataclass(frozen=True)
class Inputs:
    """Training and test rows, each with its label: classes as whole numbers or strings."""

    train: Dataset
    test: Dataset | None
    task: str
    notes: list[str]


def read_inputs(
    data: str,
    test: str | None = None,
    *,
    target: str | None = None,
    format: str | None = None,
    task: str | None = None,
    date_order: str | None = None,
    ignore: Sequence[str] = (),
) -> Inputs:
    """Read both files alike, settle the task, drop unlabelled rows, and print notes on it all.

    The columns to `ignore` are read as text, so that nothing in them is a reason to refuse a file.
    """
    no_target = task == "one-class" and target is None
    train = read(
        data,
        target=False if no_target else target,
        format=format,
        date_order=date_order,
        strings=ignore,
    )
    notes = list(train.notes)
    with about(data):
        if task != "one-class":
            train, task = _with_task(_labelled(train, notes), task, notes)
        elif train.y is None:
            notes.append("every column is a feature; name a column of labels with --target")
    terminal.note(*notes)
    assert task
    if test is None:
        return Inputs(train, None, task, notes)

    held_out = read(test, format=format, like=train.layout, date_order=date_order)
    test_notes = [note for note in held_out.notes if note not in train.notes]
    with about(test):
        if task != "one-class":
            held_out = _like(_labelled(held_out, test_notes), train, task, test_notes)
    test_notes = [f"in the test data: {note}" for note in test_notes]
    terminal.note(*test_notes)
    return Inputs(train, held_out, task, notes + test_notes)


def preparation_for(
    data: Dataset,
    scaling: str = "auto",
    *,
    series: bool = False,
    channel: int | None = None,
    ignore: Sequence[str] = (),
) -> Preparation:
    """An unfitted preparation that knows the names and declared kinds of the data's columns."""
    return Preparation(
        scaling,
        series=series,
        channel=channel,
        columns=None if data.is_series else data.feature_names,
        nominal=[column.name for column in data.layout.columns if column.kind == "nominal"],
        ignore=[column_name(data.layout, name) for name in ignore],
    )


def column_name(layout: Layout, wanted: str) -> str:
    """The feature column that the user means: by name, or without a header by position."""
    names = [column.name for column in layout.columns]
    for found in positions(as_text([wanted, f"column {wanted}"]), names):
        if found >= 0:
            return names[found]
    known = f"the features are {listed(names, 10)}" if names else "the data names no columns"
    raise ValueError(f"there is no feature column {wanted!r}: {known}")


def groups_of(data: Dataset, wanted: str | None) -> tuple[Any, list[str]]:
    """Each row's group, and the column that therefore is no feature."""
    if wanted is None:
        return None, []
    if wanted == "qid" and data.groups is not None:
        return data.groups, []
    name = column_name(data.layout, wanted)
    codes, _ = pd.factorize(pd.DataFrame(data.X, columns=data.feature_names)[name])
    if (codes < 0).any():
        raise ValueError(f"--groups: column {name!r} is empty in row {codes.argmin() + 1}")
    return codes, [name]


@contextmanager
def about(path: object) -> Iterator[None]:
    """Make errors in this block name the file."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _labelled(data: Dataset, notes: list[str]) -> Dataset:
    target = data.layout.target
    if target and target.kind in ("date", "relational"):
        kind = "dates" if target.kind == "date" else "nested tables"
        raise ValueError(f"the target {target.name!r} holds {kind}; choose another with --target")
    if data.y is None or pd.isna(data.y).all():
        named = f" in a column {target.name!r}" if target else ""
        raise ValueError("; ".join([f"the data has no labels{named}", *data.notes]))
    if not (missing := pd.isna(data.y)).any():
        return data
    notes.append(f"dropped {counted(missing.sum(), 'row')} with no label")
    return data.take(~missing)


def _with_task(data: Dataset, task: str | None, notes: list[str]) -> tuple[Dataset, str]:
    y = np.asarray(data.y)
    target = f"the target {data.target_name!r}" if data.target_name else "the target"
    chosen = task or data.task or infer_task(y)
    if len(data) < 2:
        raise ValueError("too few rows: learning takes at least two")
    if chosen == "regression":
        data = replace(data, y=_quantities(y))
        outcome = f"{target} is a quantity: regression"
    else:
        data = _without_slips(replace(data, y=as_classes(y, data.labels)), notes)
        count = _count_classes(data, target, inferred=task is None, notes=notes)
        outcome = f"{target} has {count:,} classes: classification"
    if task is None:
        could_be_either = y.dtype != object and not data.task and len(set(y)) > 2
        notes.append(
            outcome + " (--task overrules this)" * bool(could_be_either and not np.any(y % 1))
        )
    return data, chosen


def _without_slips(data: Dataset, notes: list[str]) -> Dataset:
    target = data.layout.target
    if not (target and target.kind == "string" and (usual := slips(as_text(data.y)))):
        return data
    pairs = [f"{slip!r} as {label!r}" for slip, label in usual.items()]
    notes.append(f"took rare spellings of labels for the usual ones: {listed(pairs)}")
    y = np.array([usual.get(label, label) for label in as_text(data.y)], dtype=object)
    return replace(data, y=y, labels=y)


def _count_classes(data: Dataset, target: str, inferred: bool, notes: list[str]) -> int:
    classes = as_text(pd.unique(data.y)).tolist()
    if len(classes) == 1:
        raise ValueError(f"{target} has only one class, {classes[0]!r}; it takes at least two")
    if inferred and len(classes) > max(20, len(data) / 2):
        raise ValueError(
            f"{target} has {len(classes):,} different labels in {len(data):,} rows, too few rows "
            "a class; if another column is the target, name it with --target"
        )
    alike = pd.Series([*map(folded, classes)]).duplicated(keep=False)
    if twins := [classes[i] for i in np.flatnonzero(alike)]:
        notes.append(f"these are separate classes, though spelled much alike: {listed(twins)}")
    sizes = pd.Series(data.y).value_counts()
    if lone := sizes.index[sizes == 1].tolist():
        notes.append(f"classes with only one row: {listed(lone)}")
    return len(classes)


def _like(test: Dataset, train: Dataset, task: str, notes: list[str]) -> Dataset:
    """The test rows, with labels of the same type as the training rows'."""
    assert test.y is not None
    if task == "regression":
        return replace(test, y=_quantities(test.y))
    classes = pd.unique(train.y)
    texts = as_text(test.y if test.labels is None else test.labels)
    found = positions(texts, as_text(classes).tolist())
    unknown = sorted(set(texts[found < 0]))
    if np.all(found < 0):
        raise ValueError(
            f"none of the labels ({listed(unknown)}) is a class in training ({listed(classes)})"
        )
    y = classes[found]
    if unknown:
        notes.append(f"classes that training never saw count as errors: {listed(unknown)}")
        others = texts if y.dtype == object else as_classes(test.y, test.labels)
        if others.dtype == object and y.dtype != object:
            raise ValueError(f"the classes are whole numbers, unlike {listed(unknown)}")
        y = np.where(found < 0, others, y)
    return replace(test, y=y)


def _quantities(y: np.ndarray) -> np.ndarray:
    try:
        return y.astype(np.float64)
    except ValueError as error:
        raise ValueError(f"regression needs a target of numbers: {error}") from None
