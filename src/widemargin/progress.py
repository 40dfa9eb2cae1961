"""How long-running work tells whoever is listening how far it has come."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape
from typing import Any

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener")

SECONDS_BEFORE_A_BAR, SECONDS_BETWEEN_UPDATES = 2.0, 0.25


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of work in this block to `listener(stage, fraction done)`.

    None hides the steps of something that reports as a whole.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part(begin: float, end: float, title: str | None = None) -> Iterator[None]:
    """Count the work in this block as the part of the whole from `begin` to `end`.

    A `title` takes the place of the names of its own stages.
    """
    outer = _listener.get(None)

    def scaled(stage: str, done: float) -> None:
        if outer:
            outer(title or stage, begin + done * (end - begin))

    with listening(outer and scaled):
        yield


def report(stage: str, fraction: float) -> None:
    if listener := _listener.get(None):
        listener(stage, fraction)


@contextmanager
def shown_in_a_notebook() -> Iterator[None]:
    """In a notebook, show a bar once this block has run for long, and take it away at the end.

    Only the outermost block has one. Work on another thread is a part of something else.
    """
    ipython = sys.modules.get("IPython")
    is_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    is_inner = _listener.get(False) is not False
    if not is_notebook or is_inner or threading.current_thread() is not threading.main_thread():
        yield
        return
    bar = _Bar()
    try:
        with listening(bar.show):
            yield
    finally:
        bar.clear()


class _Bar:
    """Plain HTML, which every notebook shows without widgets."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.due = self.start + SECONDS_BEFORE_A_BAR
        self.output: Any = None

    def show(self, stage: str, fraction: float) -> None:
        from IPython.display import display

        now = time.monotonic()
        if now < self.due:
            return
        self.due = now + SECONDS_BETWEEN_UPDATES
        words = f"{stage} {fraction:.0%}, {now - self.start:.0f} s"
        html = f'<progress value="{fraction:.3f}"></progress> {escape(words)}'
        bundle = {"text/plain": words, "text/html": html}
        if self.output:
            self.output.update(bundle, raw=True)
        else:
            self.output = display(bundle, raw=True, display_id=True)

    def clear(self) -> None:
        if self.output:
            self.output.update({"text/plain": "", "text/html": ""}, raw=True)
