"""Numbers from cells, in the ways that people write them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from widemargin import _core

PLAINLY_MISSING = ["", "?", "NA", "NaN", "nan", "N/A", "null", "NULL"]
_MISSING = {"", "?", "na", "n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "<na>", "\\n"}
# #DIV/0!, #NAME? and #N/A, in any of Excel's languages.
_SPREADSHEET_ERROR = re.compile(r"#(?:[¡¿]?[^\W\d]{3,10}(?:/0)?[!?]|\w/\w|nv)", re.IGNORECASE)
INFINITE = {"inf", "infinity"}
SWAP_MARKS = str.maketrans(".,", ",.")

# What may stand before and after an amount. Other letters against a number make a code: A12, 12b.
CURRENCY = r"(?:[A-Z]{0,2}\$|[£¥￥\u20a0-\u20bf]|(?:CHF|EUR|USD|GBP|INR|Rs\.?|kr\.?)(?=\s))"
UNIT = rf"(?:\s?(?:{CURRENCY}|[%円元원]|°[CF]?|[km]?g|[kcm]m|ml|ms|lbs?)|\s[^\d\s\0]{{1,5}})"

# These are for a decimal point. For a decimal comma, the text has its marks swapped first.
_GROUPED = re.compile(r"[-+]?[1-9](?:\d{0,2}(?:[, '’]\d{3})+|\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_EITHER = r"[-+]?[1-9]\d{0,2}\.\d{3}"
_ONLY_POINT = (
    rf"(?!{_EITHER}(?![\deE]))[-+]?(?:(?:\d{{1,3}}(?:[,\s'’]\d{{3}})+|\d*)\.\d+(?:[eE][-+]?\d+)?"
    r"|\d{1,3}(?:,\d{3}){2,})"
)
_EVIDENCE = re.compile(rf"\0 *(?:{CURRENCY}\s?)?{_ONLY_POINT}{UNIT}? *\0")
_AMBIGUOUS = re.compile(rf"\0 *(?:{CURRENCY}\s?)?{_EITHER}{UNIT}? *\0")
_LONG_UNIT = (
    r"\s?[x×*]?(?<!\d)10[\^*eE]\d\d?/[^\W\d]{1,3}"  # as blood counts have: 10^9/L
    r"|\s?(?:[^\W\d_]|[°˚%‰℃℉*]|/(?!\d)|(?<=\s)1/(?!\d))[\w°%/^*.·²³⁻¹-]{0,19}"
    r"(?: [^\W\d]{1,8}(?:-?[1-3])?| ?/ ?\w{1,6}){0,2}"
)
_QUANTITY = re.compile(
    rf"(?P<bound>[<>]=?|[≤≥＜＞])?\s?(?P<sign>[-+−(]?)(?P<currency>{CURRENCY}?)\s{{0,20}}"
    r"(?P<number>[-+−(]?[.,]?\d[\d.,'’\s]{0,40}?(?:[eE][-+]?\d{1,3})?\)?|-)"
    rf"(?P<unit>|{UNIT}|{_LONG_UNIT})(?P<close>\)?)"
)
_LIMIT = r"(?:[lu]?l\.?o\.?[dq]\.?|[mrq]?[dlrq]l|(?:detection )?limit|detection)"
_PAST_A_LIMIT = re.compile(
    rf"(?i)(?:(?P<over>> ?|above ){_LIMIT}|(?:[<＜] ?|below |under ){_LIMIT}|b[dq]l|blo?[dq]"
    r"|n\.?d\.?|not detected|non-?detect(?:ed)?|undetect(?:ed|able))(?: ?\([^()]*\))?"
)


class Amount(NamedTuple):
    """The parts of a cell such as "<0.5 mg/L". `number` is empty in "< LOD"."""

    number: str
    unit: str = ""  # with any space before it
    bound: str = ""

    @property
    def is_upper_bound(self) -> bool:
        return self.bound.startswith(("<", "≤", "＜"))


def quantity(cell: str) -> Amount | None:
    """The cell's parts, if it has the shape of a number with perhaps a bound and a unit."""
    if len(cell) > 100:
        return None
    if not (match := _QUANTITY.fullmatch(cell)):
        past = _PAST_A_LIMIT.fullmatch(cell)
        return Amount("", bound=">" if past["over"] else "<") if past else None
    if match["number"] == "-" and not match["currency"] and match["unit"].strip() not in "€$£":
        return None
    digits = "0" if match["number"] == "-" else match["number"].strip()  # $ - is nil
    number = match["sign"] + digits + match["close"]
    return Amount(number, match["currency"] + match["unit"], match["bound"] or "")


def parse(cells: str | Sequence[str], separator: str = "\0") -> np.ndarray:
    """A number for each cell; NaN for a plainly missing one, and infinity for any other text."""
    if isinstance(cells, str):
        return _core.parse_cells(cells, ord(separator))
    return parse("\0".join(cells))[: len(cells)]


def spelled(value: float) -> str | None:
    return None if np.isnan(value) else str(value).removesuffix(".0")


def is_missing(cell: str | None) -> bool:
    return cell is None or cell.lower() in _MISSING or bool(_SPREADSHEET_ERROR.fullmatch(cell))


def shows_decimal(text: str, mark: str) -> bool:
    """Whether one of the NUL-separated cells is a number only if `mark` is the decimal mark."""
    return mark in text and bool(_EVIDENCE.search(with_point(f"\0{text}\0", mark)))


def could_be_thousands(text: str, mark: str) -> bool:
    """Whether one of the NUL-separated cells is like 1.234, with `mark` for the point."""
    return mark in text and bool(_AMBIGUOUS.search(with_point(f"\0{text}\0", mark)))


def shows_thousands(cells: Sequence[str | None], mark: str) -> bool:
    """Whether a column has both 950 and 1.200, as decimals that are padded or trimmed do not."""
    bare = [parts.number for cell in set(cells) if cell and (parts := quantity(cell))]
    return any(cell.isdecimal() and cell != "0" for cell in bare) and any(
        cell.endswith("0") and could_be_thousands(cell, mark) for cell in bare
    )


def parse_spelled(cells: Sequence[str | None], decimal: str) -> np.ndarray:
    """As `parse`, also for thousands marks, accountants' negatives and more words for missing."""
    values = parse(with_point("\0".join([cell or "" for cell in cells]), decimal))[: len(cells)]
    if odd := [cells[place] for place in np.flatnonzero(np.isinf(values)).tolist()]:
        plain = {cell: _plain(cell, decimal) for cell in set(odd)}
        values[np.isinf(values)] = parse([plain[cell] for cell in odd])
    return values


def with_point(text: str, mark: str) -> str:
    return text.translate(SWAP_MARKS) if mark == "," else text


def _plain(cell: str | None, decimal: str) -> str:
    if cell is None or is_missing(cell):
        return ""
    if len(cell) > 100:
        return cell
    # Only spaces, signs and full-width digits are folded: 2² must not become 22.
    if not cell.isascii() and not any(c.isdigit() and not c.isdecimal() for c in cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = with_point(cell.strip(), decimal)
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    elif cell.endswith("-"):
        cell = "-" + cell[:-1]
    return re.sub("[, '’]", "", cell) if _GROUPED.fullmatch(cell) else cell
