"""The kinds of column that give no features."""

from typing import Self

import numpy as np
import pandas as pd

from widemargin.preparation.encoder import Encoder, TrainingColumn

_FEWEST_IDENTIFIERS = 20


class Dropped(Encoder):
    """Nothing is learnt of such columns, so a model holds no trace of them but their names."""

    @classmethod
    def learn_all(cls, columns: list[TrainingColumn], scaling: str) -> list[Self]:
        return []


class Nested(Dropped):
    note = "dropped, as nested tables"

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        if column.kind != "string":
            return False
        return any(isinstance(cell, pd.DataFrame | np.ndarray | list) for cell in column.cells)


class Uniform(Dropped):
    """Numbers that never vary are not of this kind: they keep their place, and have no effect."""

    note = "dropped, as empty or the same in every row"

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        if column.kind == "date":
            return column.cells.nunique() <= 1
        return column.kind == "string" and len(set(column.texts)) == 1


class Identifiers(Dropped):
    """As categories, they would give a feature for each row."""

    note = "dropped, as identifiers that differ in nearly every row"

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        if column.is_trusted or not column.is_undeclared_text:
            return False
        return len(column.distinct) >= max(_FEWEST_IDENTIFIERS, 0.95 * column.filled)
