"""Words for the user: options as the caller spells them, lists, and tables fit to print."""

import csv
import io
import os
import re
import textwrap
from collections.abc import Container, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

on_command_line = ContextVar("on_command_line", default=False)

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"^(?![+-][\d.]+([eE][+-]?\d+)?$)(?=[=+\-@\t\r])")


def option(name: str, value: object = None) -> str:
    """An option as the caller writes it: a flag or a keyword. `...` stands for any value."""
    if not on_command_line.get():
        return name if value is None else f"{name}={'...' if value is ... else repr(value)}"
    flag = flag_of(name)
    return flag if value is None or value is ... or value is True else f"{flag} {value}"


def flag_of(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def listed(names: Any, most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def plain(value: object) -> str:
    """A parameter's value, without a float's last digits."""
    if isinstance(value, list):
        return f"[{listed([*map(plain, value)])}]"
    return f"{value:g}" if isinstance(value, float) else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def joined(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def in_prose(title: str) -> str:
    """A heading as it reads inside a sentence: names and abbreviations keep their capitals."""
    keeps = not title[1:2].islower() or title.startswith(("Bayes", "Brier"))
    return title if keeps else title[0].lower() + title[1:]


def printable(text: object) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def delimited(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Lines for a spreadsheet. An apostrophe keeps it from running a label as a formula."""
    cells = ([_FORMULA.sub("'", printable(cell)) for cell in row] for row in rows)
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(cells)
    return out.getvalue()


def separator_for(path: str | os.PathLike[str]) -> str | None:
    """The one that a file of predictions promises by its name, if it promises any."""
    if (suffix := Path(path).suffix.lower()) in (".xlsx", ".xls", ".parquet", ".gz"):
        raise ValueError(f"predictions are text: name a .csv or .txt file, not {path}")
    return {".csv": ",", ".tsv": "\t"}.get(suffix)


def wrapped(words: str) -> str:
    """A paragraph for a terminal, in which no option is broken."""
    return textwrap.fill(printable(words), 80, break_on_hyphens=False)


def table(rows: Iterable[Sequence[object]], right: Container[int] = (), between: str = "  ") -> str:
    """Rows in columns, which are flush left unless their position is in `right`."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return padding + cell if column in right else cell + padding

    return "\n".join(between.join(padded(*c) for c in enumerate(row)).rstrip() for row in cells)
