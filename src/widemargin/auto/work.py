"""Tasks that run side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from widemargin.device.rows import DeviceRows
from widemargin.threads import one_thread_for_blas

T = TypeVar("T")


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
