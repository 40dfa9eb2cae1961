"""Tasks that run side by side, and the time by which they must stop."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from widemargin.device.rows import DeviceRows

T = TypeVar("T")


def one_thread_for_blas() -> Any:
    """With more, BLAS would share out its sums by their number, and so round them differently."""
    return threadpool_limits(1, "blas")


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


@dataclass(frozen=True)
class Workers:
    """Threads, on which each task has one to itself. No result depends on how many there are."""

    count: int
    device: DeviceRows | None = None  # rows on one that the tasks may use

    @staticmethod
    def available(threads: int, device: DeviceRows | None = None) -> "Workers":
        """So many threads here, unless others have been `employed`."""
        return _employed.get() or Workers(threads, device)

    @contextmanager
    def employed(self) -> Iterator[None]:
        """Have these do the tasks of any fit in this block."""
        token = _employed.set(self)
        try:
            yield
        finally:
            _employed.reset(token)

    @property
    def threads_here(self) -> int:
        """For the work between the tasks."""
        return self.count

    def at_most(self, count: int) -> "Workers":
        return Workers(max(1, min(self.count, count)), self.device)

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """`function(*task)` for each task in order. Only a few tasks are made ahead of time.

        It may run in another process, so all that it finds must be in what it returns.
        """
        if self.count == 1:
            yield from (function(*task) for task in tasks)
            return
        pool = ThreadPoolExecutor(self.count, initializer=one_thread_for_blas)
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


_employed: ContextVar[Workers | None] = ContextVar("employed", default=None)
