"""Dates from cells. A whole column has one format."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

ISO = "iso"
ORDERS = ("dmy", "mdy", "ymd")
SHAPE = re.compile(
    r"\d{1,4}(?:[-/.年]|\. )\d\d?(?:[-/.月]|\. )\d|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d"
    r"|(?:[A-Za-z]{3,6}day, )?[A-Za-z]{3,9} \d\d?, \d"
)
_DAYS = [
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%{a}{s}%{b}{s}%{year}" for year in "Yy" for s in "/-" for a, b in ("dm", "md")),
    *(f"%d{s}%{month}{s}%{year}" for year in "Yy" for s, month in (".m", " b", "-b", " B")),
    *("%b %d, %Y", "%B %d, %Y", "%A, %B %d, %Y"),
    *("%d. %m. %Y", "%Y. %m. %d.", "%Y.%m.%d.", "%Y年%m月%d日"),
]
# Only on request: most dates with a short year last would fit these too.
_SHORT_YEAR_FIRST = [f"%y{s}%m{s}%d" for s in "-/."]
_TIME = re.compile(r"(,? )\d\d?:\d\d(:\d\d)?(\.\d+)?(\s[AP]M)?$", re.IGNORECASE)


def parse_one(cell: str, format: str) -> datetime | None:
    """The moment, in UTC if the cell names a zone; None if it is not in this format.

    A format without a time takes any: spreadsheets leave out midnight, and seconds that are zero.
    """
    try:
        if format == ISO:
            moment = datetime.fromisoformat(cell.removesuffix(" UTC"))
        else:
            moment = datetime.strptime(cell, format if "%M" in format else format + _time_of(cell))
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, re.error):
        return None


def _time_of(cell: str) -> str:
    """The format of the time that ends the cell, if one does."""
    if not (time := _TIME.search(cell)):
        return ""
    gap, seconds, fraction, half = time.groups()
    clock = ":%M" + ":%S" * bool(seconds) + ".%f" * bool(fraction)
    return f"{gap}%I{clock} %p" if half else f"{gap}%H{clock}"


def parse(cells: Sequence[str | None], format: str) -> np.ndarray:
    """The moments; NaT for a cell that is missing or not in this format."""
    places = {cell: place for place, cell in enumerate(set(cells))}
    moments = [cell and parse_one(cell, format) for cell in places]
    return np.array(moments, "datetime64[us]")[[places[cell] for cell in cells]]


def formats_of(cell: str, order: str | None = None) -> list[str]:
    """The formats in which the cell is a date. `order` rules out rival readings of its numbers."""
    if len(cell) > 50 or not SHAPE.match(cell):
        return []
    if parse_one(cell, ISO):
        return [ISO]
    formats = _DAYS + _SHORT_YEAR_FIRST if order == "ymd" else _DAYS
    return [f for f in formats if fits_order(f, order) and parse_one(cell, f)]


def order_of(format: str) -> str | None:
    """One of ORDERS; None where a month's name or a long year in front leaves no doubt."""
    order = "".join(re.findall("%([dmyY])", format)).lower()
    return order if order in ORDERS and not format.startswith("%Y") else None


def fits_order(format: str, order: str | None) -> bool:
    return order is None or order_of(format) in (None, order)
