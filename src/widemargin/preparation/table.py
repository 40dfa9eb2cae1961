"""Tables: deciding what each column is, and joining the encoded columns."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from widemargin.io.foreign import as_native
from widemargin.io.spelling import as_text, positions
from widemargin.preparation.categories import Categories
from widemargin.preparation.dates import Dates, are_iso_dates
from widemargin.preparation.dropped import Dropped, Identifiers, Nested, Uniform
from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.gaps import Gaps
from widemargin.preparation.molecules import Molecules
from widemargin.preparation.ngrams import NGrams
from widemargin.preparation.numbers import Numbers, Points, quantities
from widemargin.preparation.sequences import Sequences
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.tally import Tally
from widemargin.series.cases import is_list_of_series
from widemargin.text import listed

# Every kind of column, from the most particular. A column is of the first that recognises it.
ENCODERS: list[type[Encoder]] = [
    Nested,
    Uniform,
    Molecules,
    Sequences,
    NGrams,
    Identifiers,
    Dates,
    Categories,
    Gaps,
    Numbers,
    Points,
]

_MOST_DENSE_INDICATORS = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """The encoders' features side by side: first the numbers, then the rest in the table's order.

    `columns` are all those of the training table, used or not. `spectra` corrects some first.
    """

    columns: list[str]
    encoders: list[Encoder]
    is_sparse: bool
    spectra: Spectra | None = None

    def __post_init__(self) -> None:
        used = {name for encoder in self.encoders for name in encoder.columns}
        used.update(self.spectra.columns if self.spectra else ())
        if not (used and used <= set(self.columns)):
            raise ValueError("the encoders do not match the table's columns")

    @classmethod
    def learn(
        cls,
        table: pd.DataFrame,
        scaling: str,
        nominal: Collection[str],
        ignore: Collection[str],
        trusted: Collection[str],
        marks_gaps: bool = False,
    ) -> tuple[Self, list[str]]:
        """The encoding of this table, and notes on it."""
        columns_of = _columns_by_kind(table, nominal, ignore, trusted, marks_gaps)
        encoders: list[Encoder] = []
        for kind, columns in columns_of.items():
            encoders += kind.learn_all(columns, scaling)
        places = {name: place for place, name in enumerate(table.columns)}
        encoders.sort(key=lambda e: (not isinstance(e, Numbers), places[e.columns[0]]))

        notes = _notes_on_kinds(columns_of)
        notes += [finding for encoder in encoders for finding in encoder.findings]
        if not encoders:
            raise ValueError("; ".join(["no column is left to learn from", *notes]))

        indicators = sum(encoder.indicators for encoder in encoders)
        is_sparse = any(e.is_sparse for e in encoders) or indicators > _MOST_DENSE_INDICATORS
        return cls(list(table.columns), encoders, is_sparse), notes

    @property
    def used_columns(self) -> list[str]:
        used = {name for encoder in self.encoders for name in encoder.columns}
        used.update(self.spectra.columns if self.spectra else ())
        return [name for name in self.columns if name in used]

    @property
    def needed_columns(self) -> list[str]:
        """Those that are used and have an effect; or if none has, all that are used."""
        needed = {name for encoder in self.encoders for name in encoder.needs}
        needed.update(self.spectra.columns if self.spectra else ())
        return [name for name in self.columns if name in needed] or self.used_columns

    @property
    def spans(self) -> list[tuple[Encoder, int, int]]:
        """Each encoder, with the start and the stop of its features."""
        ends = [0, *accumulate(encoder.width for encoder in self.encoders)]
        return list(zip(self.encoders, ends, ends[1:], strict=False))

    @property
    def feature_names(self) -> list[str]:
        return [name for encoder in self.encoders for name in encoder.feature_names]

    def apply(self, X: Any, tally: Tally) -> Any:
        table = self.matched(X)
        table = self.spectra.apply(table, tally) if self.spectra else table
        blocks: list[Any] = [encoder.apply(table, tally) for encoder in self.encoders]
        if self.is_sparse:
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        dense = [block.toarray() if sparse.issparse(block) else block for block in blocks]
        return dense[0] if len(dense) == 1 else np.hstack(dense)

    def matched(self, X: Any) -> pd.DataFrame:
        """X with the training columns' names: by name where both have names, else by position."""
        used = self.needed_columns
        if isinstance(X, pd.DataFrame) and self.columns != numbered(len(self.columns)):
            # pandas leaves spaces round a name, and may hold a wavelength as a number.
            named = X if {*used} <= {*X.columns} else X.rename(columns=lambda n: str(n).strip())
            absent = [name for name in used if name not in named.columns]
            if not absent:
                return as_table(named)
            found = positions(as_text(used), [*as_text(X.columns)])
            if len({*found} - {-1}) == len(used):
                return as_table(X.iloc[:, found].set_axis(used, axis="columns"))
            if has_names(X):
                raise ValueError(f"the data lacks columns that the model needs: {listed(absent)}")
        table = as_table(X)
        for names in self.columns, self.used_columns, used:
            if table.shape[1] == len(names):
                return table.set_axis(names, axis="columns")
        raise ValueError(
            f"the data has {table.shape[1]} columns, and the model takes {len(self.columns)}"
        )


def as_rows(X: Any) -> Any:
    """X in a form that `read` gives: an array, a data frame, CSR, or a list of unequal series."""
    X = as_native(X)
    if sparse.issparse(X) or isinstance(X, pd.DataFrame):
        return X.tocsr() if sparse.issparse(X) else X
    if is_list_of_series(X) and len({np.shape(case) for case in X}) > 1:
        return [np.asarray(case, dtype=float) for case in X]
    array = np.asarray(list(X) if is_list_of_series(X) else X)
    if array.dtype.kind in "OU" and array.ndim in (1, 2):  # texts, or rows with some text
        return pd.DataFrame(list(X)).infer_objects()
    return array


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)


def are_positions(labels: pd.Index) -> bool:
    """Whether columns' labels are no text and only rise, as those that pandas makes up do."""
    has_text = any(isinstance(label, str) for label in labels)
    return labels.nlevels > 1 or (not has_text and labels.is_monotonic_increasing)


def numbered(width: int) -> list[str]:
    return [f"feature {number}" for number in range(1, width + 1)]


def as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, list) and len({np.shape(row) for row in X}) > 1:
        raise ValueError("the rows differ in length, and those of training did not")
    if np.ndim(X) != 2:
        raise ValueError(f"expected rows and columns, but the data is {np.ndim(X)}-dimensional")
    table = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, copy=False)
    if repeated := list(table.columns[table.columns.duplicated()]):
        raise ValueError(f"several columns have the same name: {listed(repeated)}")
    return table


def kind_of(table: pd.DataFrame, name: Any, dtype: Any) -> str:
    """One of "number", "date" and "string", also where the cells are objects such as Decimals."""
    if is_numeric_dtype(dtype) or is_numeric_dtype(quantities(table[name])):
        return "number"
    is_date = infer_dtype(table[name]) in ("datetime64", "datetime", "date", "period")
    return "date" if is_date else "string"


def encoder_for(column: TrainingColumn) -> type[Encoder]:
    return next(kind for kind in ENCODERS if kind.recognises(column))


def structured_columns(
    table: pd.DataFrame, nominal: Collection[str], ignore: Collection[str]
) -> dict[str, type[Encoder]]:
    """The columns of text, molecules or sequences, each with its kind."""
    strings = table.select_dtypes(exclude=["number", "bool"])
    columns_of = _columns_by_kind(strings, nominal, ignore, (), marks_gaps=False)
    return {c.name: kind for kind, some in columns_of.items() if kind.is_structured for c in some}


def _columns_by_kind(
    table: pd.DataFrame,
    nominal: Collection[str],
    ignore: Collection[str],
    trusted: Collection[str],
    marks_gaps: bool,
) -> dict[type[Encoder], list[TrainingColumn]]:
    """The kinds that occur, from the most general, each with its columns in the table's order."""
    found: dict[type[Encoder], list[TrainingColumn]] = {kind: [] for kind in reversed(ENCODERS)}
    for name, dtype in table.dtypes.items():
        if name in ignore:
            continue
        cell_kind = kind_of(table, name, dtype)
        if cell_kind == "number" and name in nominal:
            cell_kind = "string"
        if cell_kind == "string" and name not in nominal and are_iso_dates(table[name]):
            cell_kind = "date"
        column = TrainingColumn(
            table, name, cell_kind, name in nominal, name in trusted, marks_gaps
        )
        found[encoder_for(column)].append(column)
    return {kind: columns for kind, columns in found.items() if columns}


def _notes_on_kinds(columns_of: dict[type[Encoder], list[TrainingColumn]]) -> list[str]:
    """What is used is told before what is dropped."""
    notes = []
    for kind in sorted(columns_of, key=lambda kind: issubclass(kind, Dropped)):
        if kind.note:
            names = [column.name for column in columns_of[kind]]
            notes.append(f"{kind.note}: {listed(names)}")
    return notes
