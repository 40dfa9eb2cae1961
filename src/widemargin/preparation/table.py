"""Tables: deciding what each column is, and joining the encoded columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from widemargin.io.spelling import as_text, positions
from widemargin.preparation.categories import Categories
from widemargin.preparation.dates import Dates
from widemargin.preparation.numbers import Numbers, Points, as_numbers, quantities
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.tally import Tally
from widemargin.preparation.words import WORD, Words
from widemargin.series.cases import is_list_of_series
from widemargin.text import listed

_MOST_DENSE_INDICATORS = 1000
_FEWEST_IDENTIFIERS = 20
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row(num)?|unnamed: 0|#|)|.*[a-z]I[dD]")

_NOTES = {
    "category": "categories, one indicator each",
    "date": "dates, as a time and a place in the year, week and day",
    "text": "free text, as the TF-IDF of its words",
    "identifier": "dropped, as identifiers that differ in nearly every row",
    "uniform": "dropped, as empty or the same in every row",
    "nested": "dropped, as nested tables",
}

Encoder = Numbers | Points | Categories | Dates | Words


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
        cls, table: pd.DataFrame, scaling: str, nominal: Collection[str], ignore: Collection[str]
    ) -> tuple[Self, list[str]]:
        """The encoding of this table, and notes on it."""
        roles = {
            name: _role(table, name, dtype, name in nominal)
            for name, dtype in table.dtypes.items()
            if name not in ignore
        }
        names = defaultdict(list)
        for name, role in roles.items():
            names[role].append(name)
        notes = [f"{note}: {listed(names[role])}" for role, note in _NOTES.items() if names[role]]

        encoders: list[Encoder] = []
        if numeric := names["number"]:
            encoders.append(numbers := Numbers.learn(numeric, as_numbers(table[numeric]), scaling))
            if constant := [numeric[i] for i in np.flatnonzero(np.isinf(numbers.spread))]:
                notes.append(f"no effect, as empty or the same in every row: {listed(constant)}")
        for name, role in roles.items():
            if role == "category":
                encoders.append(Categories.learn(table[name], declared=name in nominal))
            elif role == "date":
                encoders.append(Dates.learn(table[name], scaling))
            elif role == "text":
                encoders.append(Words.learn(table[name]))
        if not encoders:
            raise ValueError("; ".join(["no column is left to learn from", *notes]))

        indicators = sum(len(e.categories) for e in encoders if isinstance(e, Categories))
        is_sparse = bool(names["text"]) or indicators > _MOST_DENSE_INDICATORS
        return cls(list(table.columns), encoders, is_sparse), notes

    @property
    def used_columns(self) -> list[str]:
        used = {name for encoder in self.encoders for name in encoder.columns}
        used.update(self.spectra.columns if self.spectra else ())
        return [name for name in self.columns if name in used]

    @property
    def feature_names(self) -> list[str]:
        return [name for encoder in self.encoders for name in encoder.feature_names]

    def apply(self, X: Any, tally: Tally) -> Any:
        table = self._matched(X)
        table = self.spectra.apply(table, tally) if self.spectra else table
        blocks: list[Any] = [encoder.apply(table, tally) for encoder in self.encoders]
        if self.is_sparse:
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        dense = [block.toarray() if sparse.issparse(block) else block for block in blocks]
        return dense[0] if len(dense) == 1 else np.hstack(dense)

    def _matched(self, X: Any) -> pd.DataFrame:
        """X with the training columns' names: by name where both have names, else by position."""
        used = self.used_columns
        if isinstance(X, pd.DataFrame) and self.columns != numbered(len(self.columns)):
            # pandas leaves spaces round a name, and may hold a wavelength as a number.
            named = X if {*used} <= {*X.columns} else X.rename(columns=lambda n: str(n).strip())
            if not (absent := [name for name in used if name not in named.columns]):
                return as_table(named)
            found = positions(as_text(used), [*as_text(X.columns)])
            if len({*found} - {-1}) == len(used):
                return as_table(X.iloc[:, found].set_axis(used, axis="columns"))
            if has_names(X):
                raise ValueError(f"the data lacks columns that the model needs: {listed(absent)}")
        table = as_table(X)
        for names in self.columns, used:
            if table.shape[1] == len(names):
                return table.set_axis(names, axis="columns")
        raise ValueError(
            f"the data has {table.shape[1]} columns, and the model takes {len(self.columns)}"
        )


def as_rows(X: Any) -> Any:
    """X in a form that `read` gives: an array, a data frame, CSR, or a list of unequal series."""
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


def _role(table: pd.DataFrame, name: str, dtype: Any, declared_nominal: bool) -> str:
    """What a column is: "number", or a key of _NOTES."""
    if (kind := kind_of(table, name, dtype)) == "number" and not declared_nominal:
        numbers_the_rows = _IDENTIFIER_NAME.fullmatch(name) and _unique_and_whole(table[name])
        return "identifier" if numbers_the_rows else "number"
    column = table[name]
    if kind == "date":
        return "date" if column.nunique() > 1 else "uniform"
    if any(isinstance(cell, pd.DataFrame | np.ndarray | list) for cell in column):
        return "nested"
    texts = as_text(column)
    distinct = set(texts)
    if len(distinct) == 1:
        return "uniform"
    if declared_nominal or isinstance(dtype, pd.CategoricalDtype):
        return "category"
    return _role_of_strings(distinct - {""}, filled=int(np.sum(texts != "")))


def _role_of_strings(distinct: set[str], filled: int) -> str:
    # Hyphens and dots split words, but do not make a phrase of "AB-12-x".
    words = np.mean([len(WORD.findall(t)) if " " in t or not t.isascii() else 1 for t in distinct])
    varied = len(distinct) > filled / 2
    has_words = any(WORD.search(text) for text in distinct)
    if has_words and ((varied and words >= 2) or (len(distinct) > 50 and words >= 4)):
        return "text"
    if len(distinct) >= max(_FEWEST_IDENTIFIERS, 0.95 * filled):
        return "identifier"
    return "category"


def _unique_and_whole(column: pd.Series) -> bool:
    return (
        len(column) > 2
        and column.is_unique
        and bool(np.all(quantities(column).astype(float) % 1 == 0))
    )
