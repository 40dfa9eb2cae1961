"""Dates from cells. A whole column has one format."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

ISO = "iso"
SHAPE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d|[A-Za-z]{3,9} \d\d?, \d"
)
_DAYS = [
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%{a}{s}%{b}{s}%{year}" for year in "Yy" for s in "/-" for a, b in ("dm", "md")),
    *(f"%d{s}%{month}{s}%{year}" for year in "Yy" for s, month in (".m", " b", "-b", " B")),
    "%b %d, %Y",
    "%B %d, %Y",
]
_TIMES = [" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def parse_one(cell: str, format: str) -> datetime | None:
    """The moment, in UTC if the cell names a zone; None if it is not in this format."""
    try:
        moment = datetime.fromisoformat(cell) if format == ISO else datetime.strptime(cell, format)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, re.error):
        return None


def parse(cells: Sequence[str | None], format: str) -> np.ndarray:
    """The moments; NaT for a cell that is missing or not in this format."""
    places = {cell: place for place, cell in enumerate(set(cells))}
    moments = [cell and parse_one(cell, format) for cell in places]
    return np.array(moments, "datetime64[us]")[[places[cell] for cell in cells]]


def formats_of(cell: str) -> list[str]:
    """The formats in which the cell is a date."""
    if len(cell) > 50 or not SHAPE.match(cell):
        return []
    if parse_one(cell, ISO):
        return [ISO]
    formats = [day + time for day in _DAYS for time in _TIMES] if ":" in cell else _DAYS
    return [format for format in formats if parse_one(cell, format)]


def day_for_month(format: str) -> str:
    """The format with day and month changed over."""
    return re.sub("%[dm]", lambda field: "%m" if field[0] == "%d" else "%d", format)
