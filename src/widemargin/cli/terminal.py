"""What the commands print: results on stdout; notes, warnings and progress on stderr."""

import io
import json
import math
import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from widemargin.progress import listening
from widemargin.text import printable

_SECONDS_BETWEEN_LOG_LINES = 15.0  # and before the first, so that a short run has none

# Those of the command line that is being run.
arguments: ContextVar[list[str]] = ContextVar("arguments")


def line(kind: str, message: object) -> str:
    """A message as one line, such as "warning: ..."."""
    joined = " ".join(part.strip() for part in str(message).strip().split("\n"))
    return f"{kind}: {printable(joined)}\n"


def open_streams() -> None:
    """A closed stream takes what it is given, and any stream spells out what it cannot encode."""
    # Windows would write a redirected stream in a code page, which lacks most letters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def result(text: str, end: str = "\n") -> None:
    """Print to stdout now, so that a failure is known before any file is replaced."""
    encoding = sys.stdout.encoding or "utf-8"
    if text.encode(encoding, "ignore").decode(encoding) != text:  # then spell all letters one way
        text = text.encode("ascii", "backslashreplace").decode()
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
