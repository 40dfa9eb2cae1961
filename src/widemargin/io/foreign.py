"""Data that is not pandas' or NumPy's: records, dicts of columns, polars, arrays on a device."""

import sys
from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like
from scipy.sparse import issparse

from widemargin.device.arrays import to_host


def as_native(X: Any) -> Any:
    """A table as a DataFrame, a column of polars' as a Series, and an array as NumPy's."""
    if are_records(X):
        return pd.DataFrame(list(X))
    if are_columns(X):
        return pd.DataFrame(dict(X))
    polars = sys.modules.get("polars")
    if polars and isinstance(X, polars.Series):
        return _from_polars(X, polars)
    if polars and isinstance(X, polars.DataFrame):
        return pd.DataFrame({column.name: _from_polars(column, polars) for column in X})
    if polars and isinstance(X, polars.LazyFrame):
        raise ValueError("a LazyFrame has no rows yet: give its .collect()")
    return to_host(X)


def are_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and bool(X) and all(map(is_a_dict, X))


def are_columns(X: Any) -> bool:
    return is_a_dict(X) and bool(X) and all(map(is_list_like, X.values()))


def is_a_dict(X: Any) -> bool:
    """One of SciPy's sparse formats is a dict too."""
    return isinstance(X, Mapping) and not issparse(X)


def _from_polars(column: Any, polars: Any) -> pd.Series:
    """By way of NumPy, since polars' own conversion needs pyarrow."""
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), name=column.name, dtype=object)
    is_nominal = column.dtype in (polars.Categorical, polars.Enum)
    return pd.Series(column.to_numpy(), name=column.name, dtype="category" if is_nominal else None)
