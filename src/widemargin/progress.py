"""How long-running work tells whoever is listening how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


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
    outer = _listener.get()

    def scaled(stage: str, done: float) -> None:
        if outer:
            outer(title or stage, begin + done * (end - begin))

    with listening(outer and scaled):
        yield


def report(stage: str, fraction: float) -> None:
    if listener := _listener.get():
        listener(stage, fraction)
