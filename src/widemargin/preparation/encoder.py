"""What a kind of column must answer. Each kind is a class, and an entry in `table.ENCODERS`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.faults import CellError
from widemargin.io.numbers import PLAINLY_MISSING
from widemargin.io.spelling import as_text
from widemargin.preparation.tally import Tally
from widemargin.structured.distances import Component

_MANY_VALUES, _MANY_LETTERS = 20, 160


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

    def examples(self, most: int) -> list[str]:
        """At most so many of the distinct texts, whatever the order of the rows."""
        return sorted(self.distinct)[:: 1 + len(self.distinct) // most]

    @property
    def is_undeclared_text(self) -> bool:
        """Whether these are strings whose meaning only their content can tell."""
        if self.kind != "string" or self.is_nominal:
            return False
        return not isinstance(self.cells.dtype, pd.CategoricalDtype)

    @property
    def is_varied_text(self) -> bool:
        """Whether they are also more than a few short ones that recur, which are categories."""
        if not self.is_undeclared_text or len(self.distinct) < 3:
            return False
        if sum(map(len, self.distinct)) >= _MANY_LETTERS:
            return True
        return len(self.distinct) >= min(_MANY_VALUES, self.filled / 2)


class Encoder:
    """A kind of column. An instance is what was learnt of such columns, and makes their features.

    A subclass is a frozen dataclass. Its name, and the names and types of its fields, are its
    record in a model file.
    """

    holds: ClassVar[str]  # what such columns hold, for an export that refuses them
    note: ClassVar[str | None] = None  # what becomes of them, which is told before their names
    is_sparse: ClassVar[bool] = False  # whether its features make the whole matrix sparse
    is_scaled: ClassVar[bool] = False  # whether it heeds `scaling`
    is_structured: ClassVar[bool] = False  # whether it has `components`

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
    def width(self) -> int:
        """How many features it makes."""
        return len(self.feature_names)

    @property
    def components(self) -> list[Component]:
        """The kernels on its features that suit this kind of column, if it has its own."""
        return []

    @property
    def terms(self) -> dict[int, str]:
        """The features that `explain` may name, such as words, by their places among its own."""
        return {}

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


def bad_cell(cells: pd.Series, row: int, fault: str) -> CellError:
    """The refusal of a column's cell at this position."""
    label = cells.index[row]  # by which the row is still known after others were taken away
    number = int(label if isinstance(label, int | np.integer) else row) + 1
    return CellError(str(cells.name), str(cells.iloc[row]).strip(), fault, number)


def texts_of(cells: pd.Series) -> list[str]:
    """As text, which is empty also where R or a database wrote that there is no value."""
    return ["" if text in PLAINLY_MISSING else text for text in as_text(cells)]


def refuse_long_cells(cells: pd.Series, texts: Iterable[str], most: int, unit: str) -> None:
    """Raise if any of the cells' texts has more than so many characters, which are `unit`."""
    for row, text in enumerate(texts):
        if len(text) > most:
            raise bad_cell(cells, row, f"has {len(text):,} {unit}, and the limit is {most:,}")


def counts_of(rows: np.ndarray, features: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    """How often each row is listed with each feature. A feature of -1 is none."""
    is_known = features >= 0
    return sparse.csr_matrix((np.ones(is_known.sum()), (rows[is_known], features[is_known])), shape)
