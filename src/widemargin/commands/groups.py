"""The option `groups`: a column's name or a value for each row, as the `groups` of a Dataset."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.commands.inputs import one_each
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, folded
from widemargin.methods.structured import structured_in
from widemargin.preparation.columns import (
    cells_of,
    column_names,
    feature_named,
    named_table,
    place_of,
)
from widemargin.preparation.molecules import Molecules, scaffolds
from widemargin.targets.classes import as_classes
from widemargin.text import option

SCAFFOLD = "scaffold"


def with_given_values(data: Dataset, given: Any) -> Dataset:
    """If the option is a value for each row, the rows with those as their groups."""
    if given is None or isinstance(given, str):
        return data
    return replace(data, groups=one_each(given, "groups", "value", data))


def with_groups(data: Dataset, given: Any) -> tuple[Dataset, str | None]:
    """The rows with their groups' names, and the column that those came from.

    That is "" for groups without a column, and None without groups. The rows have been through
    `with_given_values`.
    """
    if not (given is None or isinstance(given, str)):
        return replace(data, groups=names_of(data.groups)), ""
    if are_set_aside(data):
        empty = np.flatnonzero(pd.isna(data.groups))
        if empty.size:
            raise ValueError(f"{option('groups')}: there is none for {_origin(data, empty[0])}")
        windows = data.layout.windows
        column = given or (windows and windows.group) or ""
        return replace(data, groups=names_of(data.groups)), column
    if given is None:
        return replace(data, groups=None), None
    if given == "qid" and data.groups is not None:
        return replace(data, groups=names_of(data.groups)), given
    if given == SCAFFOLD and place_of(given, column_names(data)) < 0:
        return with_scaffolds(data), given
    column = feature_named(data, given)
    names = cells_of(data, column)
    empty = np.flatnonzero(names == "")
    if empty.size:
        raise ValueError(f"{option('groups')}: {column!r} is empty in row {empty[0] + 1}")
    return replace(data, groups=names_of(names)), column


def molecule_columns(data: Dataset, ignore: Collection[str] = ()) -> list[str]:
    return [name for name, kind in structured_in(data, ignore).items() if kind is Molecules]


def with_scaffolds(data: Dataset, ignore: Collection[str] = ()) -> Dataset:
    """With the scaffolds of the first column of molecules as the groups."""
    columns = molecule_columns(data, ignore)
    if not columns:
        raise ValueError(
            f"{option('groups', SCAFFOLD)} needs a column of SMILES, and there is none"
        )
    names = [each or "no molecule" for each in scaffolds(named_table(data)[columns[0]])]
    return replace(data, groups=np.array(names, dtype=object))


def are_set_aside(data: Dataset) -> bool:
    """Whether the reader has taken the groups from a log or a sheet of labels."""
    return data.origins is not None and "group" in data.origins


def names_of(values: Any) -> np.ndarray:
    """As text. Names that differ only as typing makes them, as `Pat3` and `pat3` do, are one."""
    codes, spellings = pd.factorize(as_text(as_classes(np.asarray(values))))
    first: dict[str, str] = {}
    names = [first.setdefault(folded(name) if len(name) > 1 else name, name) for name in spellings]
    return np.array(names, dtype=object)[codes]


def numbered(groups: np.ndarray) -> np.ndarray:
    """The same groups, named "1", "2" and so on."""
    codes, names = pd.factorize(groups)
    return np.arange(1, len(names) + 1).astype(str).astype(object)[codes]


def _origin(data: Dataset, case: int) -> str:
    origin = data.origins.iloc[case]
    return repr(origin["sample"]) if "sample" in origin else f"the window at {origin['start']}"
