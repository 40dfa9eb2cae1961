"""Notes: what a command inferred, dropped or filled in."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple, Self

Listener = Callable[[str], None]

listener: ContextVar[Listener | None] = ContextVar("note_listener", default=None)


class Note(NamedTuple):
    text: str
    in_test: bool = False  # whether it is about the test data
    leak: bool = False  # whether it is about something that can flatter a score

    def __str__(self) -> str:
        return f"in the test data: {self.text}" if self.in_test else self.text


class Notes:
    """Notes in order, each once. Any `listener` hears of each as soon as it is known."""

    def __init__(self, listener: Listener | None = None) -> None:
        self._notes: list[Note] = []
        self._listener = listener

    @classmethod
    def aloud(cls) -> Self:
        """The notes of a command, as opposed to those of one of its folds."""
        return cls(listener.get())

    def add(self, *texts: str, in_test: bool = False, leak: bool = False) -> None:
        for text in texts:
            note = Note(text, in_test, leak)
            if note in self._notes:
                continue
            self._notes.append(note)
            if self._listener:
                self._listener(str(note))

    def __iter__(self) -> Iterator[Note]:
        return iter(self._notes)

    @property
    def sentences(self) -> list[str]:
        return [str(note) for note in self._notes]

    @property
    def leaks(self) -> list[str]:
        return [str(note) for note in self._notes if note.leak]
