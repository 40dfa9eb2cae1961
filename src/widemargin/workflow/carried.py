"""Columns that a model does not use, such as an identifier, read beside those that it does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import Column, DataError, Dataset, Layout
from widemargin.io.spelling import as_text, positions
from widemargin.preparation import Model
from widemargin.preparation.table import has_names
from widemargin.text import listed
from widemargin.workflow.options import Options


@contextmanager
def reading_also(
    names: Sequence[str], model: Model, layout: Layout, options: Options
) -> Iterator[dict[str, Any]]:
    """The keywords with which `read` gives these columns too: as text, if they are no feature."""
    table = model.preparation.table
    taken = [*(table.used_columns if table else ()), layout.target.name if layout.target else ""]
    taken.append(str(options.target))
    if layout.transposed or options.labels is not None:
        taken.append("sample")  # the reader sets it aside
    others = [name for name in names if _place(name, taken) < 0 and not layout.windows]
    known = [column.name for column in layout.columns]
    added = [name for name in others if layout.header and known and _place(name, known) < 0]
    like = replace(layout, columns=(*layout.columns, *(Column(name, "string") for name in added)))
    try:
        yield {"like": like, "strings": others}
    except DataError as error:  # the reader takes them for columns of the training data
        place, _, missing = str(error).partition("columns that the training data had are missing")
        if absent := [name for name in added if repr(name) in missing]:
            raise DataError(f"{place}there is no column {absent[0]!r}") from None
        raise


def column_of(data: Dataset, name: str) -> np.ndarray:
    """A column's cells as text, by its name or, without a header, its position."""
    if data.y is not None and data.target_name and _place(name, [data.target_name]) == 0:
        return as_text(data.y if data.labels is None else data.labels)
    windows = data.layout.windows
    role = {windows.group: "group", windows.time: "start"}.get(name, name) if windows else name
    if data.origins is not None and role in data.origins:
        return as_text(data.origins[role])
    names = list(data.X.columns) if has_names(data.X) else data.feature_names or []
    names = [] if data.is_series else names
    if (place := _place(name, names)) < 0:
        known = f"there are {listed(names, 10)}" if names else "the data has no named columns"
        raise ValueError(f"there is no column {name!r}: {known}")
    cells = pd.DataFrame(data.X, copy=False).iloc[:, place]
    texts = as_text(cells)
    if cells.dtype.kind != "f":
        return texts
    return np.array([text.removesuffix(".0") for text in texts], dtype=object)


def _place(name: str, names: Sequence[str]) -> int:
    found = positions(as_text([name, f"column {name}"]), as_text(names).tolist())
    return int(found[0] if found[0] >= 0 else found[1])
