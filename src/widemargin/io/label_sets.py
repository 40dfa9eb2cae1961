"""The forms that a caller's `y` has for several targets: a matrix, a frame, or sets of tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.spelling import as_text, positions

_COLLECTIONS = set, frozenset, list, tuple, np.ndarray


def in_order_of(y: Any, names: Sequence[str]) -> Any:
    """Later labels of several targets. A frame's go by their names, if it has any of these."""
    if isinstance(y, pd.DataFrame) and len(names):
        found = positions(as_text(names), [*as_text(y.columns)]).tolist()
        if max(found) >= 0:
            own = {name: y.iloc[:, at] for name, at in zip(names, found, strict=True) if at >= 0}
            return pd.DataFrame(own).reindex(columns=names)
    return y.toarray() if sparse.issparse(y) else y


def joined_tags(y: Any) -> pd.Series | None:
    """A set or list of tags for each row, as one cell of text each. None for other labels."""
    is_column = isinstance(y, list) or (isinstance(y, pd.Series | np.ndarray) and y.ndim == 1)
    if not (is_column and len(y) and all(isinstance(cell, _COLLECTIONS) for cell in y)):
        return None
    are_rows = len({*map(len, y)}) == 1 and not any(isinstance(c, set | frozenset) for c in y)
    if are_rows:
        return None
    cells = [";".join(sorted(map(str, tags))) for tags in y]
    return pd.Series(cells, name=y.name if isinstance(y, pd.Series) else None, dtype=object)


def as_matrix(y: Any) -> Any:
    """A column whose cells are rows of one length, as those rows. Other labels stay."""
    is_column = isinstance(y, pd.Series | np.ndarray) and y.ndim == 1 and y.dtype == object
    is_nested = is_column and len(y) and all(isinstance(cell, _COLLECTIONS) for cell in y)
    return pd.DataFrame([*map(list, y)]) if is_nested else y
