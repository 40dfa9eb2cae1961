"""Date columns: the time itself, and its place in the year, the week and the day."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.numbers import Numbers
from widemargin.preparation.tally import Tally

DAYS_IN = {"year": 365.2425, "week": 7.0, "day": 1.0}
# Unrounded, a wave's equal values differ in their last digits, and their ranks tell them apart.
DECIMALS = 9
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, eq=False)
class Dates(Encoder):
    """Days since 1970 as a number, and a point on a circle for each of `cycles`.

    On the circle 31 December is beside 1 January. A missing date is at its centre.
    """

    days: Numbers
    cycles: list[str]

    holds = "dates"
    note = "dates, as a time and a place in the year, week and day"
    is_scaled = True

    def __post_init__(self) -> None:
        if not set(self.cycles) <= set(DAYS_IN):
            raise ValueError(f"unknown cycles in {self.cycles}")

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        return column.kind == "date"

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        days = days_since_1970(column.cells)
        known = days[~np.isnan(days)]
        cycles = [
            cycle
            for cycle, period in DAYS_IN.items()
            if np.ptp(known) >= period and np.ptp(known % period) > 0
        ]
        return cls(Numbers.of_values([column.name], days, scaling), cycles)

    @property
    def columns(self) -> list[str]:
        return self.days.columns

    @property
    def feature_names(self) -> list[str]:
        [name] = self.columns
        waves = [f"{name}: {wave} of {cycle}" for cycle in self.cycles for wave in ("sin", "cos")]
        return [name, *waves]

    def apply(self, table: pd.DataFrame, tally: Tally) -> np.ndarray:
        return self.features(days_since_1970(table[self.columns[0]]), tally)

    def features(self, days: np.ndarray, tally: Tally) -> np.ndarray:
        angles = 2 * np.pi * (days / [DAYS_IN[cycle] for cycle in self.cycles] % 1)
        waves = np.empty((len(days), 2 * len(self.cycles)))
        waves[:, ::2], waves[:, 1::2] = np.sin(angles), np.cos(angles)
        waves[np.isnan(waves)] = 0
        return np.concatenate([self.days.scaled(days, tally), waves.round(DECIMALS)], axis=1)


def are_iso_dates(column: pd.Series) -> bool:
    """Whether a frame's column is text such as 2024-12-31, as `read_csv` leaves a file's dates."""
    first = next((cell for cell in column if isinstance(cell, str)), "")
    if not _ISO_DAY.match(first) or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    times = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    return bool((times.isna() == column.isna()).all())


def days_since_1970(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        times = pd.to_datetime(column, format="ISO8601", utc=True)
    except (TypeError, ValueError):
        raise ValueError(
            f"column {column.name!r} must hold dates, or text such as 2024-12-31"
        ) from None
    microseconds = times.dt.tz_localize(None).to_numpy("datetime64[us]")
    return ((microseconds - np.datetime64(0, "us")) / np.timedelta64(1, "D"))[:, None]
