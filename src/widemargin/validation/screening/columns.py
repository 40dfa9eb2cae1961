"""A sample of a table's rows, in which all the columns can be examined at once."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from widemargin.engine.samples import Samples
from widemargin.io.spelling import as_text
from widemargin.preparation.numbers import quantities
from widemargin.preparation.table import kind_of

ROWS_OF_EACH_CLASS = 12
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 200, 2000, 2_000_000
_FEWEST_CELLS = 50  # with fewer filled in the sample, the whole column is read
_BLANKS = {"", "?", "n/a", "nan", "null"}  # "none", "NA" and "-" can be answers


class Strings(NamedTuple):
    """What was seen of a column of strings."""

    examples: list[str]  # at most 100 distinct values, whatever the order of the rows
    distinct: int
    cells: int  # that are filled

    def share(self, test: Callable[[str], object]) -> float:
        """The share of the distinct values that pass."""
        return sum(bool(test(text)) for text in self.examples) / max(1, len(self.examples))


@dataclass(frozen=True, eq=False)
class SampledColumns:
    """A rule finds its few suspects in the sample, and may then ask for the whole of each."""

    table: pd.DataFrame
    names: list[str]
    rows: np.ndarray  # those of the sample, shuffled, so that the file's order decides nothing
    values: np.ndarray  # the sample: numbers, or codes for other cells; NaN for a gap
    is_number: np.ndarray
    strings: dict[int, Strings]  # by the column's place

    @classmethod
    def of(cls, table: pd.DataFrame, samples: Samples) -> Self:
        rows = _sampled_rows(table, samples)
        sample = table if len(rows) == len(table) else table.iloc[np.sort(rows)]
        names, dtypes = table.columns.tolist(), table.dtypes.tolist()
        is_plain = np.array([dtype.kind in "biuf" for dtype in dtypes])
        plain = sample if is_plain.all() else sample.loc[:, is_plain]
        values = np.full((len(names), len(rows)), np.nan).T
        values[:, is_plain] = plain.to_numpy(float, na_value=np.nan)

        is_number, strings = is_plain.copy(), {}
        for place in np.flatnonzero(~is_plain).tolist():
            column = sample[names[place]]
            kind = kind_of(sample, names[place], dtypes[place])
            if kind == "number":
                is_number[place], values[:, place] = True, _numbers(column)
            elif kind == "date":
                values[:, place] = _date_codes(column)
            else:
                values[:, place], strings[place] = _string_codes(column)
                if len(sample) < len(table) and strings[place].cells < _FEWEST_CELLS:
                    strings[place] = _string_codes(table[names[place]])[1]
        values[np.isinf(values)] = np.nan
        shuffled = values[np.searchsorted(np.sort(rows), rows)]
        return cls(table, names, rows, shuffled, is_number, strings)

    def whole(self, place: int) -> np.ndarray:
        """As a column of `values`, but for every row of the table, in its order."""
        column = self.table[self.names[place]]
        if self.is_number[place]:
            return _numbers(column)
        return _string_codes(column)[0] if place in self.strings else _date_codes(column)

    def header(self, place: int) -> str:
        return words_of(self.names[place])


def words_of(header: str) -> str:
    """In lower case, without accents: "PatientID_2" is "patient id 2"."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", str(header)))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", unicodedata.normalize("NFC", letters))
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()


def filled(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def places_in_class(codes: np.ndarray) -> np.ndarray:
    """For each row, how many of its class come before it."""
    order = np.argsort(codes, kind="stable")
    places = np.empty(len(codes), dtype=np.intp)
    places[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return places


def _sampled_rows(table: pd.DataFrame, samples: Samples) -> np.ndarray:
    """Random rows, with a few of every class however rare."""
    size = np.clip(_MOST_CELLS // table.shape[1], _FEWEST_ROWS, _MOST_ROWS)
    rows = np.random.default_rng(0).permutation(len(table))
    taken = places_in_class(samples.codes[rows]) < ROWS_OF_EACH_CLASS
    taken[:size] = True
    return rows[taken]


def _numbers(column: pd.Series) -> np.ndarray:
    values = pd.to_numeric(quantities(column), errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def _date_codes(column: pd.Series) -> np.ndarray:
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


def _string_codes(column: pd.Series) -> tuple[np.ndarray, Strings]:
    """Codes that pay no heed to letter case, with NaN for a gap or a word for one."""
    try:
        codes, texts = pd.factorize(as_text(column))
    except TypeError:  # nested tables, which preparation drops
        return np.full(len(column), np.nan), Strings([], 0, 0)
    known: dict[str, int] = {}
    spellings: list[str] = []
    recoded = np.full(len(texts), np.nan)
    for code, text in enumerate(texts):
        key = text.casefold()
        if key in _BLANKS:
            continue
        if key not in known:
            known[key] = len(spellings)
            spellings.append(text)
        recoded[code] = known[key]
    values = recoded[codes]
    examples = sorted(spellings)[:: 1 + len(spellings) // 100]
    return values, Strings(examples, len(spellings), len(filled(values)))
