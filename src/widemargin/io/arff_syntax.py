"""ARFF's syntax: quoting, the header, and dense and sparse rows."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from widemargin.io import dates, limits, numbers
from widemargin.io.columns import shown
from widemargin.io.dataset import Column, DataError
from widemargin.io.grid import tidy
from widemargin.io.source import Line

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*|\S""", re.ASCII)
_NEEDS_TOKENS = re.compile(r"""['"{}%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's SimpleDateFormat. The first that fits applies.
_DATE_FIELDS = {
    "yy": "%y", "y+": "%Y", "M{4,}": "%B", "MMM": "%b", "M+": "%m", "d+": "%d", "D+": "%j",
    "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S", "S+": "%f", "a+": "%p", "E{4,}": "%A",
    "E+": "%a", "X+|Z+|z+": "%z",
}  # fmt: skip
_ZONES = {
    "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7,
    "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


@dataclass
class Attribute:
    column: Column
    levels: list[str] = field(default_factory=list)
    inner: list["Attribute"] = field(default_factory=list)
    date_format: str = dates.ISO

    @property
    def omitted(self) -> str | None:
        """What a sparse row leaves out: 0, or a nominal attribute's first value."""
        return self.levels[0] if self.levels else "0" if self.column.kind == "number" else None


def value(token: str) -> str | None:
    """What a token says; None if it is missing."""
    token = token.strip()
    if token[:1] not in ("'", '"'):
        return None if token in ("?", "") else tidy(token)
    text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return unicodedata.normalize("NFC", text)


def header(rows: Iterator[Line]) -> list[Attribute]:
    """The attributes. They are counted first, since parsing too many would take long."""
    head, count = [], 0
    for row in rows:
        head.append(row)
        if (keyword := row[1][:5].lower()) == "@data" or len(head) > 2 * limits.MAX_COLUMNS:
            break
        count += keyword == "@attr"
    limits.check_width(count)
    return _attributes(chain(head, rows), 0)


def _attributes(rows: Iterator[Line], depth: int) -> list[Attribute]:
    """The attributes, up to @data or, inside a relational attribute, @end."""
    if depth > limits.MAX_NESTING:
        raise DataError(f"relational attributes nest deeper than the limit of {limits.MAX_NESTING}")
    attributes: list[Attribute] = []
    last = "@end" if depth else "@data"
    for line, text in rows:
        keyword, *words = _tokens(text, line) or ["@relation"]
        if keyword.lower() == last and attributes:
            return attributes
        if keyword.lower() == "@attribute" and len(words) > 1:
            attributes.append(_attribute(words, line, rows, depth))
            limits.check_width(len(attributes))
        elif keyword.lower() != "@relation":
            raise DataError(f"line {line}: expected '@attribute NAME TYPE', not {shown(text)}")
    raise DataError(f"there is no {last} line")


def _attribute(words: list[str], line: int, rows: Iterator[Line], depth: int) -> Attribute:
    name, kind = value(words[0]) or "?", words[1].lower()
    if kind in ("numeric", "real", "integer"):
        return Attribute(Column(name))
    if kind == "string":
        return Attribute(Column(name, "string"))
    if kind == "relational":
        return Attribute(Column(name, "relational"), inner=_attributes(rows, depth + 1))
    if kind == "date":
        pattern = value(words[2]) if len(words) > 2 and words[2] != "{" else None
        format = _date_format(pattern, line) if pattern else dates.ISO
        return Attribute(Column(name, "date", dates.ISO), date_format=format)
    if kind != "{":
        raise DataError(f"line {line}: {shown(words[1])} is not a type of attribute")
    more = words
    while "}" not in more:  # A long list of values may run over several lines.
        number, text = next(rows, (0, "@"))
        if text.startswith("@"):
            raise DataError(f"line {line}: the values of {shown(name)} have no closing brace")
        words += (more := _tokens(text, number))
    levels = [value(word) or "" for word in words[2 : words.index("}")] if word != ","]
    return Attribute(Column(name, "nominal"), levels)


def _date_format(pattern: str, line: int) -> str:
    def translated(part: re.Match[str]) -> str:
        if part[0].startswith("'"):
            return part[0][1:-1] or "'"
        for letters, directive in _DATE_FIELDS.items():
            if re.fullmatch(letters, part[0]):
                return directive
        raise DataError(f"line {line}: {shown(part[0])} in the date format is not supported")

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translated, pattern.replace("%", "%%"))


def moments(cells: list[str | None], format: str) -> np.ndarray:
    """Dates as Java reads them: .5 is 5 ms, and a short year is at most 20 years from now."""

    def respelled(cell: str) -> str:
        if "%f" in format:
            cell = re.sub(r"(?<=:\d\d[.,])\d+", lambda digits: digits[0].zfill(3), cell)
        if "%z" in format:
            cell = re.sub(r"GMT([-+])(\d\d?):", lambda zone: f"{zone[1]}{zone[2]:0>2}:", cell)
            cell = re.sub("|".join(_ZONES), lambda zone: f"{_ZONES[zone[0]]:+03}00", cell)
        return cell

    found = pd.DatetimeIndex(dates.parse([cell and respelled(cell) for cell in cells], format))
    if "%y" in format:
        latest, century = pd.Timestamp.now() + pd.DateOffset(years=20), pd.DateOffset(years=100)
        found = found.where(found <= latest, found - century)
    return found.to_numpy("datetime64[us]")


def _tokens(text: str, line: int) -> list[str]:
    tokens = _TOKEN.findall(text)
    if "'" in tokens or '"' in tokens:
        raise DataError(f"line {line} has a quote that is not closed")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def row(text: str, width: int, line: int) -> tuple[list[str] | dict[int, str], float | None]:
    """A row's tokens, by position if it is sparse, and its weight if it has one."""
    if not _NEEDS_TOKENS.search(text) and len(cells := text.split(",")) == width:
        return cells, None
    tokens, weight = [token for token in _tokens(text, line) if token != ","], None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = float(numbers.parse(tokens[-2])[0])
        if not 0 <= weight < float("inf"):
            raise DataError(f"line {line}: the weight {shown(tokens[-2])} is not a number from 0")
        del tokens[-3:]
    is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
    tokens = tokens[1:-1] if is_sparse else tokens
    if "{" in tokens or "}" in tokens:
        raise DataError(f"line {line} has a brace out of place")
    if is_sparse:
        return _sparse(tokens, width, line), weight
    if len(tokens) != width:
        raise DataError(f"line {line} has {len(tokens)} values for {width} attributes")
    return tokens, weight


def _sparse(tokens: list[str], width: int, line: int) -> dict[int, str]:
    indices = tokens[::2]
    if len(tokens) % 2 or not all(i.isdecimal() and len(i) < 10 for i in indices):
        raise DataError(f"line {line}: a sparse row must be pairs of an index and a value")
    cells = dict(zip(map(int, indices), tokens[1::2], strict=True))
    if len(cells) < len(indices):
        raise DataError(f"line {line} repeats an index")
    if max(cells, default=0) >= width:
        raise DataError(
            f"line {line} has index {max(cells)}, but the last attribute's is {width - 1}"
        )
    return cells
