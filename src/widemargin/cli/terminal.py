"""What the commands print: results on stdout; notes, warnings and progress on stderr."""

import json
import math
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from widemargin.progress import listening

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 3.0


def printable(text: object) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def line(kind: str, message: object) -> str:
    """A message as one line, such as "warning: ..."."""
    joined = " ".join(part.strip() for part in str(message).strip().split("\n"))
    return f"{kind}: {printable(joined)}\n"


def result(text: str, end: str = "\n") -> None:
    """Print to stdout now, so that a failure is known before any file is replaced."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "stdout") from None


def note(*messages: str) -> None:
    for message in messages:
        sys.stderr.write(line("note", message))


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each distinct warning once, as a line without Python's file and source."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            sys.stderr.write(line("warning", message))

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def progress(hidden: bool = False) -> Iterator[None]:
    """Show the progress of work in this block: a bar on a terminal, occasional lines in a log."""
    with listening(None) if hidden else _bar() if sys.stderr.isatty() else _log_lines():
        yield


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    stage_column = TextColumn("{task.description}", markup=False)
    columns = stage_column, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1, visible=False)

        def show(stage: str, fraction: float) -> None:
            # A task that reaches its total stops its clock, and more stages may follow.
            done = min(fraction, 0.999)
            bar.update(task, description=printable(stage), completed=done, visible=True)

        with listening(show):
            yield


@contextmanager
def _log_lines() -> Iterator[None]:
    last = time.monotonic()

    def show(stage: str, fraction: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            sys.stderr.write(line("progress", f"{stage} {fraction:.0%}"))

    with listening(show):
        yield


def facts_text(facts: Mapping[str, str]) -> str:
    """Names and values in two columns."""
    width = max(map(len, facts))
    return "\n".join(f"{name:<{width}}  {printable(value)}" for name, value in facts.items())


def table_text(rows: Iterable[Sequence[object]]) -> str:
    """Rows in columns: the first to the left, the others to the right."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def aligned(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return padding + cell if column else cell + padding

    return "\n".join("  ".join(aligned(*cell) for cell in enumerate(row)) for row in cells)


def json_text(value: Any) -> str:
    """Strict JSON: NaN becomes null, and infinity the string "inf"."""
    return json.dumps(_strict(value), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else repr(value)
