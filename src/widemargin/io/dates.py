"""Dates from cells."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from widemargin.io.numbers import is_missing
from widemargin.options.catalogue import DATE_ORDERS

ISO = "iso"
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
_DURATION = re.compile(
    r"(-?\d{1,4} days?,? \+?)?([0-9]{1,4})(:[0-5][0-9])(:[0-5][0-9])?([.,][0-9]+)?(?:\s([AP])M)?"
)
_TIME = re.compile(r"(,? )\d\d?:\d\d(:\d\d)?(\.\d+)?(\s[AP]M)?$", re.IGNORECASE)


def parse(cells: Sequence[str | None], format: str) -> np.ndarray:
    """The moments, in UTC where a cell names a zone; NaT for a cell that is not in this format.

    A format without a time takes any: spreadsheets leave out midnight, and seconds that are zero.
    """
    codes, distinct = pd.factorize(np.array(cells, object))
    texts = pd.Series([cell.removesuffix(" UTC") for cell in distinct], dtype=object)
    # To pandas, "now" is a date in any format, and a year alone is one in ISO 8601.
    texts = texts[texts.str.contains(r"^\d{4}\D?\d\d\D?\d" if format == ISO else r"\d")]
    is_whole = format == ISO or "%M" in format or "%H" in format
    moments = np.full(len(distinct) + 1, np.datetime64("NaT", "us"))
    for time, part in texts.groupby(texts.map(lambda _: "") if is_whole else texts.map(_time_of)):
        with suppress(ValueError, re.error):  # from a format that pandas cannot follow
            form = "ISO8601" if format == ISO else f"{format}{time}"
            found = pd.to_datetime(part, format=form, errors="coerce", utc=True)
            moments[part.index] = found.dt.tz_localize(None)
            for place, cell in part[found.isna()].items():  # pandas 2 spans 1678 to 2261
                with suppress(ValueError):
                    iso = cell if format == ISO else datetime.strptime(cell, form).isoformat()
                    moments[place] = pd.Timestamp(datetime.fromisoformat(iso)).to_datetime64()
    return moments[codes]


class Attempt(NamedTuple):
    format: str
    moments: np.ndarray
    doubt: int | None  # a cell that another format, which fits as many, reads otherwise


def best_reading(
    cells: Sequence[str | None], order: str | None, taken: Sequence[str]
) -> Attempt | None:
    """By the format of the first cells that fits most. It is none of those `taken` turned round."""
    firsts = [format for cell in cells[:2] for format in formats_of(cell or "", order)]
    formats = [f for f in dict.fromkeys(firsts) if sorted(f) not in map(sorted, taken)]
    if not formats:
        return None
    readings = {format: parse(cells, format) for format in formats}
    best = min(readings, key=lambda format: np.isnat(readings[format]).sum())
    moments, fits = readings[best], ~np.isnat(readings[best])
    rivals = [rival for rival in readings.values() if not np.isnat(rival[fits]).any()]
    differs = np.flatnonzero(fits & np.any([rival != moments for rival in rivals], axis=0))
    return Attempt(best, moments, int(differs[0]) if differs.size else None)


def seconds(cells: Sequence[str | None]) -> np.ndarray | None:
    """The cells in seconds, if each is missing, a duration or a time of day."""
    full: list[str | None] = []
    for cell in cells:
        if not ((match := _DURATION.fullmatch(cell or "")) or is_missing(cell)):
            return None
        full.append(match and _in_full(*match.groups("")))
    return pd.to_timedelta(full, errors="coerce").total_seconds().to_numpy(copy=True)


def _in_full(days: str, first: str, second: str, third: str, fraction: str, half: str) -> str:
    """As hours, minutes and seconds. Only seconds have a fraction, so 1:30.5 has no hours."""
    first = str(int(first) % 12 + 12 * (half == "P")) if half else first
    clock = f"0:{first}{second}" if fraction and not third else first + second + (third or ":00")
    return days + clock + fraction.replace(",", ".")


def _time_of(cell: str) -> str:
    """The format of the time that ends the cell, if one does."""
    if not (time := _TIME.search(cell)):
        return ""
    gap, seconds, fraction, half = time.groups()
    clock = ":%M" + ":%S" * bool(seconds) + ".%f" * bool(fraction)
    return f"{gap}%I{clock} %p" if half else f"{gap}%H{clock}"


def formats_of(cell: str, order: str | None = None) -> list[str]:
    """The formats in which the cell is a date. `order` rules out rival readings of its numbers."""
    if len(cell) > 50 or not SHAPE.match(cell):
        return []
    if cell[4:5] == "-" and not np.isnat(parse([cell], ISO)[0]):
        return [ISO]
    formats = _DAYS + _SHORT_YEAR_FIRST if order == "ymd" else _DAYS
    return [f for f in formats if fits_order(f, order) and not np.isnat(parse([cell], f)[0])]


def order_of(format: str) -> str | None:
    """One of DATE_ORDERS; None where a month's name or a long year in front leaves no doubt."""
    order = "".join(re.findall("%([dmyY])", format)).lower()
    return order if order in DATE_ORDERS and not format.startswith("%Y") else None


def fits_order(format: str, order: str | None) -> bool:
    return order is None or order_of(format) in (None, order)
