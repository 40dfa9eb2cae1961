"""A Dataset's columns, by the names that a user gives them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import Dataset
from widemargin.io.spelling import as_text, positions
from widemargin.preparation.table import has_names, numbered
from widemargin.text import listed


def place_of(name: str, names: Sequence[str]) -> int:
    """Where a column is among the names, or -1. Without a header, a number is a position."""
    by_name, by_position = positions(as_text([name, f"column {name}"]), as_text(names).tolist())
    return int(by_name if by_name >= 0 else by_position)


def column_names(data: Dataset) -> list[str]:
    """Those of the features. Series and sparse rows have none."""
    if sparse.issparse(data.X) or isinstance(data.X, list) or data.X.ndim != 2:
        return []
    return (
        list(data.X.columns)
        if has_names(data.X)
        else data.feature_names or numbered(data.X.shape[1])
    )


def feature_named(data: Dataset, wanted: str) -> str:
    """The exact name of the feature column that the user means."""
    names = column_names(data)
    place = place_of(wanted, names)
    if place < 0:
        known = f"the features are {listed(names, 10)}" if names else "the data is not a table"
        raise ValueError(f"there is no feature column {wanted!r}: {known}")
    return names[place]


def named_table(data: Dataset, like: Dataset | None = None) -> pd.DataFrame:
    """X under its columns' names, or under those of `like`. It is empty if X is no table."""
    names = column_names(data)
    if not names:
        return pd.DataFrame()
    if has_names(data.X):
        return data.X
    if like and not data.layout.header and len(column_names(like)) == len(names):
        names = column_names(like)
    return pd.DataFrame(data.X, copy=False).set_axis(names, axis="columns")


def cells_of(data: Dataset, name: str) -> np.ndarray:
    """Any column as text: a feature, the labels, or one that the reader set aside."""
    if data.y is not None and any(data.target_names) and place_of(name, data.target_names) >= 0:
        own = data.each_target()[place_of(name, data.target_names)]
        return as_text(own.y if own.labels is None else own.labels)
    windows = data.layout.windows
    role = {windows.group: "group", windows.time: "start"}.get(name, name) if windows else name
    if data.origins is not None and role in data.origins:
        return as_text(data.origins[role])
    names = [] if data.is_series else column_names(data)
    place = place_of(name, names)
    if place < 0:
        known = f"there are {listed(names, 10)}" if names else "the data has no named columns"
        raise ValueError(f"there is no column {name!r}: {known}")
    cells = named_table(data).iloc[:, place]
    texts = as_text(cells)
    if cells.dtype.kind != "f":
        return texts
    return np.array([text.removesuffix(".0") for text in texts], dtype=object)
