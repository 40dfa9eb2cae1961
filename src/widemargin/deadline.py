"""The time by which work must stop."""

from dataclasses import dataclass
from time import monotonic
from typing import Any, Self


class OutOfTime(Exception):
    """Ends a task whose result would come too late."""


@dataclass(frozen=True)
class Deadline:
    at: float = float("inf")

    @classmethod
    def after(cls, seconds: float | None) -> Self:
        return cls() if seconds is None else cls(monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(self.at - monotonic(), 0.0)

    def part(self, share: float) -> Self:
        """When this share of the time that is left will have gone."""
        return self.after(share * self.seconds_left)

    def check(self) -> None:
        if not self.seconds_left:
            raise OutOfTime

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine has another clock, so what travels is the time that is left."""
        return self.after, (self.seconds_left,)
