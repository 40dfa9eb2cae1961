"""A column of times, as numbers that can be put in order."""

from contextlib import suppress

import numpy as np
import pandas as pd

from widemargin.preparation.dates import days_since_1970
from widemargin.preparation.numbers import as_numbers
from widemargin.preparation.table import kind_of


def times_in(table: pd.DataFrame, name: str) -> np.ndarray:
    """NaN where a cell is empty. Text may hold numbers, or dates as ISO writes them."""
    column = table[name]
    if kind_of(table, name, column.dtype) != "date":
        with suppress(ValueError):
            return as_numbers(table[[name]])[:, 0]
    try:
        return days_since_1970(column)[:, 0]
    except ValueError:
        raise ValueError(
            f"the time {name!r} must be numbers, or dates such as 2024-12-31"
        ) from None
