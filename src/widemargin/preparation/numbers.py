"""Dense numeric columns: fill the gaps, then standardise."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.tally import Tally, filled_in
from widemargin.text import listed

_FILLED = filled_in("with the training median")


@dataclass(frozen=True, eq=False)
class Numbers(Encoder):
    """(x - centre) / spread for each column, with `fill` for a missing x.

    A column that was constant in training has an infinite spread. It taught the model nothing, and
    a new value in it would otherwise push a row away from every support vector.

    A column of only 0 and 1 stays as it is, like a category's indicator. Standardised, a rare 1
    would outweigh every other column in the distances.
    """

    columns: list[str]
    fill: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    holds = "numbers"
    is_scaled = True

    def __post_init__(self) -> None:
        if not self.fill.shape == self.centre.shape == self.spread.shape == (len(self.columns),):
            raise ValueError("the scaling does not match the columns")

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        return column.kind == "number"

    @classmethod
    def learn_all(cls, columns: list[TrainingColumn], scaling: str) -> list[Self]:
        """One encoder for them all, since a table may have tens of thousands."""
        names = [column.name for column in columns]
        return [cls.of_values(names, as_numbers(columns[0].table[names]), scaling)]

    @classmethod
    def of_values(cls, columns: list[str], values: np.ndarray, scaling: str) -> Self:
        missing = np.isnan(values)
        fill = np.zeros(len(columns))
        present = ~missing.all(axis=0)
        for column in np.flatnonzero(present):
            fill[column] = np.median(values[~missing[:, column], column])
        binary = ((values == 0) | (values == 1) | missing).all(axis=0)
        if missing.any():
            values = np.where(missing, fill, values)
        centre, spread = _centre_and_spread(values, scaling)
        binary &= np.isfinite(spread)
        centre[binary], spread[binary] = 0, 1
        spread[~present] = np.inf
        return cls(columns, fill, centre, spread)

    @property
    def feature_names(self) -> list[str]:
        return self.columns

    @property
    def needs(self) -> list[str]:
        return list(compress(self.columns, np.isfinite(self.spread)))

    @property
    def findings(self) -> list[str]:
        constant = [self.columns[at] for at in np.flatnonzero(np.isinf(self.spread))]
        if not constant:
            return []
        return [f"no effect, as empty or the same in every row: {listed(constant)}"]

    def apply(self, table: pd.DataFrame, tally: Tally) -> np.ndarray:
        return self.features(as_numbers(table[self.needs]), tally)

    def features(self, values: np.ndarray, tally: Tally) -> np.ndarray:
        """Of the values of the columns that it `needs`."""
        if values.shape[1] == len(self.columns):
            return self.scaled(values, tally)
        whole = np.tile(self.centre, (len(values), 1))
        whole[:, np.isfinite(self.spread)] = values
        return self.scaled(whole, tally)

    def scaled(self, values: np.ndarray, tally: Tally) -> np.ndarray:
        result = np.subtract(values, self.centre, order="C")
        gaps = np.isnan(result)
        if np.count_nonzero(gaps):
            np.copyto(result, self.fill - self.centre, where=gaps)
            counts = gaps.sum(axis=0)
            for column in counts.nonzero()[0]:
                tally.add(_FILLED, counts[column], self.columns[column])
        result /= self.spread
        return result


@dataclass(frozen=True, eq=False)
class Points(Encoder):
    """Columns that are the points of a series, and so keep their scale and their gaps."""

    columns: list[str]

    holds = "the points of a series"

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        """No one column shows that it is a point: the caller says that the rows are series."""
        return False

    @property
    def feature_names(self) -> list[str]:
        return self.columns

    def apply(self, table: pd.DataFrame, tally: Tally) -> np.ndarray:
        return as_numbers(table[self.columns])

    def features(self, values: np.ndarray, tally: Tally) -> np.ndarray:
        return values


def quantities(column: pd.Series) -> pd.Series:
    """Decimals as floats, and durations and times of day as seconds. Others stay as they are."""
    match infer_dtype(column):
        case "decimal" | "floating" | "mixed-integer-float":
            return pd.to_numeric(column).astype(float)
        case "timedelta" | "timedelta64":
            return pd.to_timedelta(column).dt.total_seconds()
        case "time":
            return pd.to_timedelta(column.map(str, na_action="ignore")).dt.total_seconds()
    return column


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    """The table as float64, with NaN for what is missing."""
    if dates := list(table.select_dtypes(["datetime", "datetimetz"])):
        raise ValueError(f"column {dates[0]!r} must hold numbers, not dates")
    if any(dtype.kind in "mO" for dtype in table.dtypes):
        table = table.apply(quantities)
    try:
        values = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        values = np.column_stack([_column_as_numbers(table[name]) for name in table])
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(f"column {table.columns[column]!r} is infinite in row {row + 1}")
    return values


def _column_as_numbers(column: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {column.name!r} must hold numbers: {error}") from None


def _centre_and_spread(values: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    width = values.shape[1]
    if scaling == "none":
        return np.zeros(width), np.ones(width)
    low, high = values.min(axis=0), values.max(axis=0)
    if scaling == "own":
        return np.zeros(width), np.where(low == high, np.inf, 1.0)
    size = np.maximum(-low, high)
    constant = high / 2 - low / 2 <= 4 * np.finfo(float).eps * size
    if scaling == "maxabs":
        return np.zeros(width), np.where(constant, np.inf, size)
    # Dividing by a power of two rounds nothing, and keeps the squares from overflowing.
    unit = np.ldexp(0.5, np.frexp(size)[1])
    shrunk = values / unit
    mean = shrunk.mean(axis=0)
    shrunk -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", shrunk, shrunk) / len(values))
    return mean * unit, np.where(constant, np.inf, deviation * unit)
