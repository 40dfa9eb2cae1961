"""What the caller asked of a reader, and the notes that go back."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from widemargin.io.dataset import DataError, Layout
from widemargin.text import option

T = TypeVar("T")
TargetColumn = str | int | list[str | int] | Literal[False] | None


@dataclass
class Request:
    """The checked arguments of `read`, and what a reader needs besides."""

    path: Any
    target: TargetColumn = None
    format: str | None = None
    like: Layout | None = None
    date_order: str | None = None
    strings: Sequence[str] = ()
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    trust: Sequence[str] = ()
    force: bool = False
    transpose: bool | None = None
    labels: Any = None
    groups: str | None = None
    window: int | None = None
    step: int | None = None
    time: str | None = None
    in_chunks: bool = False
    code_page: str | None = None  # of text that is not Unicode
    takes_options: bool = False  # whether the user can give the options of `read` for this file
    notes: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for table in [self.path] if self.labels is None else [self.path, self.labels]:
            if not (isinstance(table, str | os.PathLike) or hasattr(table, "iloc")):
                raise ValueError(f"expected a path or a data frame, not {type(table).__name__}")
        if self.transpose is None:
            self.transpose = bool(self.like and self.like.transposed)
        self.code_page = self.code_page or (self.like.encoding if self.like else None)
        if (self.step or self.time) and not self.is_log:
            raise ValueError(f"{option('step' if self.step else 'time')} needs {option('window')}")
        if self.is_log and (self.transpose or self.labels is not None):
            raise ValueError(f"a log for {option('window')} has a reading and its label in a row")
        if self.is_log and len(self.targets) > 1:
            raise ValueError(f"a log for {option('window')} has one target")

    @property
    def targets(self) -> list[str | int]:
        """The columns that the caller named as targets."""
        if isinstance(self.target, list):
            return self.target
        return [] if self.target is None or self.target is False else [self.target]

    @property
    def is_log(self) -> bool:
        return bool(self.window or (self.like and self.like.windows))

    @property
    def name(self) -> str:
        """The file's name, in lower case; none for a data frame."""
        return "" if hasattr(self.path, "iloc") else os.path.basename(self.path).lower() or "."

    def note(self, text: str, advice: str | None = None) -> None:
        self.notes[self.advised(text, advice)] = None

    def advised(self, text: str, advice: str | None) -> str:
        """The text, with its advice on an option only if the user can follow it."""
        return f"{text}; {advice}" if advice and self.takes_options else text

    def allow_only(self, reason: str, *targets: TargetColumn) -> None:
        """Refuse any other target, in a format that has its own place for the labels."""
        if str(self.target) not in map(str, (None, False, *targets)):
            raise DataError(f"{reason}, so no other target can be chosen")

    def chunks(self, parts: Iterable[T]) -> Iterator[list[T]]:
        """The parts one at a time if the file is read in chunks, else all together."""
        if self.in_chunks:
            yield from ([part] for part in parts)
        elif everything := list(parts):
            yield everything
