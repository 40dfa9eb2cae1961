"""Numeric columns whose gaps may mean something: the number, and whether it is missing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.numbers import Numbers, as_numbers
from widemargin.preparation.tally import Tally

_FEWEST_ROWS = 5  # with a gap, and without


@dataclass(frozen=True, eq=False)
class Gaps(Encoder):
    """The column as `number` gives it, with its gaps filled, and then an indicator of those."""

    number: Numbers

    holds = "numbers with gaps"
    note = "numbers, with an indicator of their gaps"
    is_scaled = True

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        if not (column.marks_gaps and column.kind == "number"):
            return False
        return _FEWEST_ROWS <= column.cells.isna().sum() <= len(column.cells) - _FEWEST_ROWS

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        return cls(Numbers.of_values([column.name], as_numbers(column.cells.to_frame()), scaling))

    @property
    def columns(self) -> list[str]:
        return self.number.columns

    @property
    def feature_names(self) -> list[str]:
        [name] = self.columns
        return [name, f"{name}=?"]

    def apply(self, table: pd.DataFrame, tally: Tally) -> np.ndarray:
        return self.features(as_numbers(table[self.columns[0]].to_frame()), tally)

    def features(self, values: np.ndarray, tally: Tally) -> np.ndarray:
        return np.concatenate([self.number.scaled(values, tally), np.isnan(values)], axis=1)
