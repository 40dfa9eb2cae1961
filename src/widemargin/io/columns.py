"""Giving a column of text its type, or holding it to the type that it is known to have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from widemargin.io import dates, numbers, spelling, units
from widemargin.io.dataset import Column, DataError
from widemargin.io.quantities import Misfit, Quantities, measure_something
from widemargin.io.request import Request
from widemargin.io.table import RawTable
from widemargin.text import listed, option

_MOST_SPELLINGS = 3  # of a column's dates, or of its word for missing
_FEWEST_REPEATS = 3  # of such a word
_MOST_CODES = 50  # whole numbers beside which a word is one more code, as X is of a chromosome
_FIRST_LOOK = 200
TRUTHS = {"true": 1.0, "false": 0.0}
_ANSWERS = TRUTHS | {"t": 1.0, "f": 0.0, "yes": 1.0, "no": 0.0}

Typed = tuple[Column, np.ndarray]


def shown(cell: object) -> str:
    """A cell or name for a message: short, and with control characters escaped."""
    text = str(cell)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def some(names: Sequence[object]) -> str:
    return listed([*map(shown, names)], 8)


def objects(cells: Sequence[object]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells))


def whole_if_possible(y: np.ndarray) -> np.ndarray:
    return y.astype(np.int64) if np.all((y == np.round(y)) & (abs(y) < 2**53)) else y


def class_labels(labels: Sequence[str | None], known: Column | None) -> Typed:
    """Declared classes: numbers if each is a different one, else the strings."""
    classes = list(set(labels) - {None})
    values = numbers.parse([label or "" for label in classes])
    are_numbers = len(np.unique(values[np.isfinite(values)])) == len(classes)
    if not are_numbers or (known and known.kind != "number"):
        return Column("label", "nominal"), objects(labels)
    y = numbers.parse([label or "" for label in labels])
    return Column("label"), whole_if_possible(y)


@dataclass
class TextColumn:
    """The cells of the table's column at a position, None where empty."""

    table: RawTable
    position: int
    cells: list[str | None]
    request: Request
    are_labels: bool = False

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    def typed(self, known: Column | None) -> Typed:
        """Numbers or dates if the cells are such, or are known to be; else the strings.

        Numbers stay in the unit that they have here, which the Column names.
        """
        if known is None:
            typed = self._as_numbers(None) or self._as_dates(None)
        elif known.kind == "number":
            typed = self._as_numbers(known)
        else:
            typed = self._as_dates(known) if known.kind == "date" else None
        return typed or (Column(self.name, known.kind if known else "string"), objects(self.cells))

    def without(self, codes: Sequence[str]) -> Self:
        """With no cell that spells one of these codes for missing."""
        if not codes:
            return self
        meant = {spelling.meaning(code.strip()) for code in codes}
        texts = {cell for cell in self.cells if isinstance(cell, str)}
        gone = {text for text in texts if spelling.meaning(text) in meant}
        cells = [None if isinstance(c, str) and c in gone else c for c in self.cells]
        return replace(self, cells=cells)

    def fault(self, row: int, fault: str) -> str:
        across = "row" if self.table.layout.transposed else "column"
        place = f"{self.table.line_word} {self.table.lines[row]}, {across} {shown(self.name)}"
        return f"{place}: {shown(self.cells[row])} {fault}"

    def _as_numbers(self, known: Column | None) -> Typed | None:
        column = Column(self.name, unit=self.table.units.get(self.position))
        values = self.table.numbers[:, self.position]
        if isinstance(values, np.ndarray) and not np.isinf(values).any():
            return column, values.copy()
        if not known and _are_words(self.cells):
            return None
        plain = numbers.parse([cell or "" for cell in self.cells])
        odd = dict.fromkeys(
            str(self.cells[row]) for row in np.flatnonzero(np.isinf(plain)).tolist()
        )
        texts = [cell for cell in odd if not numbers.is_missing(cell)]
        if any(":" in cell for cell in texts) and (times := dates.seconds(self.cells)) is not None:
            self.request.note(f"read the times in {shown(self.name)} as seconds")
            return column, times
        if (truths := self._truths(plain, texts, known)) is not None:
            return column, truths
        return self._as_quantities(column, Quantities.of(self.cells, texts), known)

    def _truths(
        self, plain: np.ndarray, texts: list[str], known: Column | None
    ) -> np.ndarray | None:
        """True and False as 1 and 0. Labels keep their words, unless training had numbers."""
        words = _ANSWERS if known and known.range == (0, 1) else TRUTHS
        if not (texts and all(text.casefold() in words for text in texts)):
            return None
        if (self.are_labels and not known) or not np.isin(plain[np.isfinite(plain)], [0, 1]).all():
            return None
        meant = [words.get((cell or "").casefold(), np.nan) for cell in self.cells]
        return np.where(np.isinf(plain), meant, plain)

    def _as_quantities(
        self, column: Column, quantities: Quantities, known: Column | None
    ) -> Typed | None:
        values, doubt = self._parsed(quantities.bare)
        values[quantities.are_codes(values, known, self.are_labels)] = np.inf
        words = () if known else self._words_for_missing(values)
        if words:
            values[np.isinf(values)] = np.nan
        if (bad := np.isinf(values)).any():
            good = values[np.isfinite(values)]
            odd = {(self.cells[row] or "").lower().lstrip("+-") for row in np.flatnonzero(bad)}
            required = bool(known) or (len(good) > 0 and odd <= numbers.INFINITE)
            advice = f"if it means no value, give {option('missing', ...)}"
            fault = "is not a finite number"
            self._report(bad, len(good), fault, advice, required, measure_something(good))
            return None
        if doubt is not None:
            fault = "could have a decimal comma or a thousands comma; write 1.234 or 1234"
            raise DataError(self.fault(doubt, fault))

        try:
            stated = column.unit or units.in_name(self.name)[1]
            values, unit = quantities.in_one_unit(values, stated, known)
        except Misfit as misfit:
            good = np.unique(values[np.isfinite(values)])
            if known or (np.any(good % 1) and len(good) > 10):
                raise DataError(self.fault(*misfit.args)) from None
            self.request.note(f"{self.fault(*misfit.args)}, so the column is read as text")
            return None
        if unit:
            self.request.note(f"read {shown(self.name)} as numbers, in the unit {shown(unit)}")
        column = replace(column, unit=unit or column.unit, missing=words)
        if (row := quantities.first_bound) is not None:
            values = quantities.with_bounds(values, _range(known, column.unit))
            example = f"{shown(self.cells[row])} as {values[row]:.3g}"
            self.request.note(f"read the bounds in {shown(self.name)} as numbers: {example}")
        return column, values

    def _parsed(self, cells: list[str | None]) -> tuple[np.ndarray, int | None]:
        """The numbers, by the decimal mark that suits them; and a row whose comma is in doubt."""
        settled = self.table.layout.decimal
        text, decimal = "\0".join(filter(None, cells)), settled or "."
        values = numbers.parse_spelled(cells, decimal)
        other = decimal.translate(numbers.SWAP_MARKS)
        if np.isinf(values).any() and numbers.shows_decimal(text, other):
            otherwise = numbers.parse_spelled(cells, other)
            if np.isinf(otherwise).sum() < np.isinf(values).sum():
                self.request.note(f"read {other!r} as the decimal mark in {shown(self.name)}")
                return otherwise, None
        if settled or numbers.shows_decimal(text, ".") or not numbers.could_be_thousands(text, ","):
            return values, None
        return values, [numbers.could_be_thousands(cell or "", ",") for cell in cells].index(True)

    def _words_for_missing(self, values: np.ndarray) -> tuple[str, ...]:
        """Among measurements, a word that recurs, as "not done" does, is no slip."""
        counts = Counter(str(self.cells[row]) for row in np.flatnonzero(np.isinf(values)))
        meanings = Counter(map(spelling.folded, counts.elements())) if len(counts) < 20 else {}
        if not 0 < len(meanings) <= _MOST_SPELLINGS or min(meanings.values()) < _FEWEST_REPEATS:
            return ()
        if any(c.isdigit() for word in counts for c in word) or any(
            word.lstrip("+-") in numbers.INFINITE for word in meanings
        ):
            return ()
        good = np.unique(values[np.isfinite(values)])
        if len(good) <= 10 or not measure_something(good, _MOST_CODES):
            return ()
        advice = f"{option('categorical', ...)} reads it as categories"
        self.request.note(f"took {some([*counts])} as missing in {shown(self.name)}", advice)
        return tuple(counts)

    def _as_dates(self, known: Column | None) -> Typed | None:
        """Each spelling in turn takes the cells that are left."""
        left = np.array([not numbers.is_missing(cell) for cell in self.cells])
        settled, order = known.date_format if known else None, self.request.date_order
        settled = settled if settled and dates.fits_order(settled, order) else None
        if settled:
            values = dates.parse(self.cells, settled)
            if not np.any(left & np.isnat(values)):
                return Column(self.name, "date", settled), values
            order = order or dates.order_of(settled)  # a later file may spell its dates anew

        count, formats = left.sum(), list[str]()
        values, doubt = np.full(len(left), np.datetime64("NaT", "us")), None
        while left.any() and len(formats) < _MOST_SPELLINGS:
            rows = np.flatnonzero(left)
            reading = dates.best_reading([self.cells[row] for row in rows], order, formats)
            if not reading:
                break
            formats.append(reading.format)
            values[rows], left[rows] = reading.moments, np.isnat(reading.moments)
            doubt = doubt if reading.doubt is None else int(rows[reading.doubt])
        if not (formats or known):
            return None

        usual = [*formats, settled or dates.ISO][0]
        advice = f"give {option('date_order', 'dmy')} or mdy, or write the dates as 2024-01-31"
        if left.any():
            fault = f"is not a date of the form {shown(usual.replace(dates.ISO, '%Y-%m-%d'))}"
            fault += f"; for another order, {advice}" if order else ""
            self._report(left, count - left.sum(), fault, None, bool(known), True)
            return None
        if doubt is not None:
            raise DataError(self.fault(doubt, f"could be day first or month first; {advice}"))
        if not order and any("%y" in format for format in formats):
            self.request.note(f"took the last number of a date in {shown(self.name)} as the year")
        return Column(self.name, "date", next(filter(dates.order_of, formats), usual)), values

    def _report(
        self,
        bad: np.ndarray,
        good: int,
        fault: str,
        advice: str | None,
        required: bool,
        strict: bool,
    ) -> None:
        """A few odd cells among many good ones are slips. More make it a column of codes."""
        message = self.fault(int(bad.argmax()), fault)
        if required or (strict and bad.sum() < good and bad.sum() <= max(2, good // 200)):
            raise DataError(self.request.advised(message, advice))
        if bad.sum() <= good:
            self.request.note(f"{message}, so the column is read as text")


def _are_words(cells: Sequence[str | None]) -> bool:
    """Whether none could be a number of any kind. If most differ, the first will tell."""
    distinct = set(cells[:_FIRST_LOOK])
    distinct = distinct if len(distinct) > _FIRST_LOOK // 2 else set(cells)
    words = [cell for cell in distinct if cell and not numbers.is_missing(cell)]
    return bool(words) and not any(map(may_be_a_number, words))


def may_be_a_number(cell: str) -> bool:
    """By its shape: a quantity, a time or a truth."""
    is_truth = cell.casefold() in TRUTHS
    return is_truth or cell.lstrip("+-")[:1].isdecimal() or numbers.quantity(cell) is not None


def _range(known: Column | None, unit: str | None) -> np.ndarray | None:
    """Training's, in this unit."""
    if not (known and known.range):
        return None
    ends = np.array(known.range)
    return units.converted(ends, known.unit, unit) if known.unit and unit else ends
