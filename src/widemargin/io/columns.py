"""Giving a column of text its type, or holding it to the type that it is known to have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widemargin.io import dates, numbers
from widemargin.io.dataset import Column, DataError
from widemargin.io.request import Request
from widemargin.io.table import RawTable
from widemargin.text import listed, option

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

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    def typed(self, known: Column | None) -> Typed:
        """Numbers or dates if the cells are such, or are known to be; else the strings."""
        if known is None:
            typed = self._as_numbers(required=False) or self._as_dates(None)
        elif known.kind == "number":
            typed = self._as_numbers(required=True)
        else:
            typed = self._as_dates(known) if known.kind == "date" else None
        return typed or (Column(self.name, known.kind if known else "string"), objects(self.cells))

    def fault(self, row: int, fault: str) -> str:
        across = "row" if self.table.layout.transposed else "column"
        place = f"{self.table.line_word} {self.table.lines[row]}, {across} {shown(self.name)}"
        return f"{place}: {shown(self.cells[row])} {fault}"

    def _as_numbers(self, required: bool) -> Typed | None:
        values = self.table.numbers[:, self.position]
        if isinstance(values, np.ndarray) and not np.isinf(values).any():
            return Column(self.name), values.copy()
        settled = self.table.layout.decimal
        cells, unit = numbers.without_unit(self.cells) or (self.cells, None)
        text, decimal = "\0".join(filter(None, cells)), settled or "."
        if ":" in text and (seconds := dates.seconds(cells)) is not None:
            self.request.note(f"read the times in {shown(self.name)} as seconds")
            return Column(self.name), seconds
        values = numbers.parse_spelled(cells, decimal)
        other = decimal.translate(numbers.SWAP_MARKS)
        if np.isinf(values).any() and numbers.shows_decimal(text, other):
            otherwise = numbers.parse_spelled(cells, other)
            if np.isinf(otherwise).sum() < np.isinf(values).sum():
                values, decimal = otherwise, other
                self.request.note(f"read {other!r} as the decimal mark in {shown(self.name)}")

        if (bad := np.isinf(values)).any():
            good = values[np.isfinite(values)]
            odd = {(cells[row] or "").lower().lstrip("+-") for row in np.flatnonzero(bad).tolist()}
            required = required or (len(good) > 0 and odd <= numbers.INFINITE)
            are_measures = bool(np.any(good % 1)) or len(np.unique(good)) > 10
            self._report(bad, len(good), "is not a finite number", required, are_measures)
            return None
        if settled is None and decimal == "." and not numbers.shows_decimal(text, "."):
            for row, cell in enumerate(cells):
                if cell and numbers.could_be_thousands(cell, ","):
                    fault = "could have a decimal comma or a thousands comma; write 1.234 or 1234"
                    raise DataError(self.fault(row, fault))
        if unit:
            self.request.note(f"read {shown(self.name)} as numbers, without the unit {unit!r}")
        return Column(self.name), values

    def _as_dates(self, known: Column | None) -> Typed | None:
        present = np.array([not numbers.is_missing(cell) for cell in self.cells])
        settled, order = known.date_format if known else None, self.request.date_order
        settled = settled if settled and dates.fits_order(settled, order) else None
        if settled:
            values = dates.parse(self.cells, settled)
            if not np.any(present & np.isnat(values)):
                return Column(self.name, "date", settled), values

        firsts = [self.cells[row] or "" for row in np.flatnonzero(present)[:2]]
        if settled and not order:  # A later file may spell its dates anew, in the same order.
            order = dates.order_of(settled)
        formats = [format for cell in firsts for format in dates.formats_of(cell, order)]
        if known:
            formats.append(settled or dates.ISO)
        if not formats:
            return None
        advice = f"give {option('date_order', 'dmy')} or mdy, or write the dates as 2024-01-31"
        readings = {format: dates.parse(self.cells, format) for format in dict.fromkeys(formats)}
        best = min(readings, key=lambda format: np.isnat(readings[format]).sum())
        values = readings[best]
        if (bad := present & np.isnat(values)).any():
            fault = f"is not a date of the form {shown(best.replace(dates.ISO, '%Y-%m-%d'))}"
            fault += f"; for another order, {advice}" if order else ""
            self._report(bad, present.sum() - bad.sum(), fault, bool(known), True)
            return None
        for rival in (rival for rival in readings.values() if not np.isnat(rival[present]).any()):
            if (differs := present & (rival != values)).any():
                fault = f"could be day first or month first; {advice}"
                raise DataError(self.fault(int(differs.argmax()), fault))
        if "%y" in best and not order:
            self.request.note(f"took the last number of a date in {shown(self.name)} as the year")
        return Column(self.name, "date", best), values

    def _report(self, bad: np.ndarray, good: int, fault: str, required: bool, strict: bool) -> None:
        """A few odd cells among many good ones are slips. More make it a column of codes."""
        message = self.fault(int(bad.argmax()), fault)
        if required or (strict and bad.sum() < good and bad.sum() <= max(2, good // 200)):
            raise DataError(message)
        if bad.sum() <= good:
            self.request.note(f"{message}, so the column is read as text")
