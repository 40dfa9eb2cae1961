"""The features of a few plain records, without pandas, whose every call costs more than an SVM.

A cell is plain if reading it takes no judgement. A record with any other cell, such as "61 kg",
goes the long way, by `frames.conform` and `Table.apply`. Both ways end in the encoders' own sums.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io import Column, codes, dates, numbers
from widemargin.io.grid import plain_cell
from widemargin.io.measures import numbers_among
from widemargin.io.spelling import meaning
from widemargin.preparation.categories import Categories
from widemargin.preparation.dates import Dates
from widemargin.preparation.gaps import Gaps
from widemargin.preparation.numbers import Numbers, Points
from widemargin.preparation.table import Table
from widemargin.preparation.tally import Tally

Records = Sequence[Mapping[Any, Any]]

_USUAL_NUMBERS = frozenset({float, int, bool, np.float64, np.int64})
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?", re.ASCII)
_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)


class _NotPlain(Exception):
    pass


class _NumberCells:
    """`suspects` are the numbers that would be a code for missing if they were far out of range."""

    def __init__(self, encoder: Any, columns: list[Column], suspects: frozenset[float]) -> None:
        self.encoder, self.names = encoder, encoder.needs
        self.codes = [column.missing for column in columns]
        self.meant = {own: {*numbers_among(own).tolist()} for own in {*self.codes}}
        self.suspects = suspects | {np.inf, -np.inf}

    def write(self, records: Records, features: np.ndarray, tally: Tally) -> None:
        values = np.array([self._read(record) for record in records], float)
        features[:] = self.encoder.features(values, tally)

    def _read(self, record: Mapping[Any, Any]) -> list[Any]:
        values = [record[name] for name in self.names]
        if not _USUAL_NUMBERS.issuperset(map(type, values)):
            values = [*map(_number, values)]
        if not self.suspects.isdisjoint(values):
            pairs = zip(values, self.codes, strict=True)
            values = [np.nan if value in self.meant[own] else value for value, own in pairs]
            if not self.suspects.isdisjoint(values):
                raise _NotPlain
        return values


class _DateCells:
    def __init__(self, encoder: Dates, column: Column) -> None:
        self.encoder, [self.name] = encoder, encoder.columns
        self.takes_text = column.date_format in (None, dates.ISO) and not column.missing

    def write(self, records: Records, features: np.ndarray, tally: Tally) -> None:
        days = np.array([[self._days(record[self.name])] for record in records])
        features[:] = self.encoder.features(days, tally)

    def _days(self, cell: Any) -> float:
        if cell is pd.NaT or _is_missing(cell):
            return np.nan
        if isinstance(cell, str) and self.takes_text and _ISO.fullmatch(cell):
            try:
                cell = datetime.fromisoformat(cell)
            except ValueError:
                raise _NotPlain from None
        if not isinstance(cell, date):
            raise _NotPlain
        if isinstance(cell, pd.Timestamp):
            cell = cell.to_pydatetime(warn=False)
        elif not isinstance(cell, datetime):
            cell = datetime(cell.year, cell.month, cell.day)
        elapsed = (cell if cell.tzinfo else cell.replace(tzinfo=UTC)) - _EPOCH
        return elapsed / _DAY


class _CategoryCells:
    def __init__(self, encoder: Categories, column: Column) -> None:
        self.encoder, self.name = encoder, encoder.column
        self.places = {category: place for place, category in enumerate(encoder.categories)}
        self.codes = {meaning(code.strip()) for code in column.missing}

    def write(self, records: Records, features: np.ndarray, tally: Tally) -> None:
        for row, record in enumerate(records):
            text = self._text(record[self.name])
            place = self.places.get(text)
            if place is None:
                [place] = self.encoder.places(np.array([text], object), tally)
            if place >= 0:
                features[row, place] = 1

    def _text(self, cell: Any) -> str:
        if not isinstance(cell, str):
            if _is_missing(cell):
                return ""
            if type(cell) not in _USUAL_NUMBERS:
                raise _NotPlain
        text = str(cell).strip()
        if "\0" in text:
            raise _NotPlain
        if not self.codes:
            return text
        tidied = plain_cell(text)
        return "" if tidied is None or meaning(tidied) in self.codes else text


class Shortcut:
    """What a `Table` makes of records whose keys are exactly its names. Others are ignored."""

    def __init__(self, table: Table, readers: list[Any]) -> None:
        self.is_sparse, self.needed = table.is_sparse, frozenset(table.needed_columns)
        self.spans = [slice(start, stop) for _, start, stop in table.spans]
        self.readers = readers

    @classmethod
    def of(cls, table: Table, known: Mapping[str, Column]) -> Self | None:
        """None unless all the columns are numbers, dates or categories, as they were read."""
        if table.spectra or not known.keys() >= {*table.needed_columns}:
            return None
        spellings = {code for column in known.values() for code in column.missing}
        suspects = frozenset([*codes.PLAIN.tolist(), *numbers_among([*spellings]).tolist()])
        readers: list[Any] = []
        for encoder in table.encoders:
            columns = [known[name] for name in encoder.needs]
            kinds = {column.kind for column in columns}
            if isinstance(encoder, Numbers | Gaps | Points) and kinds <= {"number"}:
                readers.append(_NumberCells(encoder, columns, suspects))
            elif isinstance(encoder, Dates) and kinds == {"date"}:
                readers.append(_DateCells(encoder, *columns))
            elif isinstance(encoder, Categories) and kinds <= {"string", "nominal"}:
                readers.append(_CategoryCells(encoder, *columns))
            else:
                return None
        return cls(table, readers)

    def features(self, records: Records, tally: Tally) -> Any:
        """None if a key is absent or a cell is not plain. The tally is then of no use."""
        if not all(record.keys() >= self.needed for record in records):
            return None
        features = np.zeros((len(records), self.spans[-1].stop))
        try:
            for reader, span in zip(self.readers, self.spans, strict=True):
                reader.write(records, features[:, span], tally)
        except (_NotPlain, OverflowError):
            return None
        return sparse.csr_matrix(features) if self.is_sparse else features


def _is_missing(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (isinstance(cell, float) and cell != cell)


def _number(cell: Any) -> float:
    if _is_missing(cell):
        return np.nan
    if isinstance(cell, str):
        if not cell.isascii() or "\0" in cell:
            raise _NotPlain
        return numbers.parse([cell.strip()]).item() if cell.strip() else np.nan
    is_number = isinstance(cell, int | float | np.integer | np.floating | np.bool_)
    if not is_number or isinstance(cell, np.timedelta64):
        raise _NotPlain
    return float(cell)
