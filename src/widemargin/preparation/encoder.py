"""What a kind of column must answer. Each kind is a class, and an entry in `table.ENCODERS`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from widemargin.io.spelling import as_text
from widemargin.preparation.tally import Tally


@dataclass(eq=False)
class TrainingColumn:
    """A column to recognise and learn. Nothing is taken from the table until it is asked for."""

    table: pd.DataFrame
    name: str
    kind: str  # "number", "date" or "string"; numbers that are declared nominal are strings
    is_nominal: bool  # as the file or the caller declared
    is_trusted: bool = False  # to be a feature, whatever it looks like
    marks_gaps: bool = False  # whether the model can learn from a number's being missing

    @cached_property
    def cells(self) -> pd.Series:
        return self.table[self.name]

    @cached_property
    def texts(self) -> np.ndarray:
        """Each cell as text, with "" for a missing one."""
        return as_text(self.cells)

    @cached_property
    def distinct(self) -> set[str]:
        """The texts that occur, without the missing one."""
        return set(self.texts) - {""}

    @cached_property
    def filled(self) -> int:
        """How many cells are not missing."""
        return int(np.sum(self.texts != ""))

    @property
    def is_undeclared_text(self) -> bool:
        """Whether these are strings whose meaning only their content can tell."""
        if self.kind != "string" or self.is_nominal:
            return False
        return not isinstance(self.cells.dtype, pd.CategoricalDtype)


class Encoder:
    """A kind of column. An instance is what was learnt of such columns, and makes their features.

    A subclass is a frozen dataclass. Its name, and the names and types of its fields, are its
    record in a model file.
    """

    holds: ClassVar[str]  # what such columns hold, for an export that refuses them
    note: ClassVar[str | None] = None  # what becomes of them, which is told before their names
    is_sparse: ClassVar[bool] = False  # whether its features make the whole matrix sparse
    is_scaled: ClassVar[bool] = False  # whether it heeds `scaling`

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        """Whether the column is of this kind, given that no earlier entry took it."""
        raise NotImplementedError

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        raise NotImplementedError

    @classmethod
    def learn_all(cls, columns: list[TrainingColumn], scaling: str) -> list[Self]:
        """The encoders of all of a table's columns of this kind, of which there is at least one."""
        return [cls.learn(column, scaling) for column in columns]

    if TYPE_CHECKING:  # at run time, a dataclass would take these for the defaults of its fields

        @property
        def columns(self) -> list[str]:
            """The names of those that it reads."""

        @property
        def feature_names(self) -> list[str]:
            """An encoder of several columns makes one feature of each, under the column's name."""

    def apply(self, table: pd.DataFrame, tally: Tally) -> Any:
        """The features of these rows, as an array or a sparse matrix."""
        raise NotImplementedError

    @property
    def needs(self) -> list[str]:
        """Those of its `columns` that have an effect. Later rows may lack the others."""
        return self.columns

    @property
    def indicators(self) -> int:
        """How many of its features are mostly 0. Too many in a table make its matrix sparse."""
        return 0

    @property
    def findings(self) -> list[str]:
        """Notes on what learning found in its columns."""
        return []
