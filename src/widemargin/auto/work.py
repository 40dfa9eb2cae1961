"""Tasks that run side by side, and the time by which they must stop."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic
from typing import Any, Self, TypeVar

T = TypeVar("T")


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


@dataclass(frozen=True)
class Workers:
    """Threads, on which each task has one to itself. No result depends on how many there are."""

    count: int

    def at_most(self, count: int) -> "Workers":
        return Workers(max(1, min(self.count, count)))

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """`function(*task)` for each task in order. Only a few tasks are made ahead of time."""
        if self.count == 1:
            yield from (function(*task) for task in tasks)
            return
        pool = ThreadPoolExecutor(self.count)
        try:
            pending: deque[Future[T]] = deque()
            for task in tasks:
                pending.append(pool.submit(function, *task))
                if len(pending) > 4 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
