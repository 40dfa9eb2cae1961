"""A cluster's threads, for the learnt kernel's tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from dask.distributed import Client, Future

from widemargin.auto.work import Workers
from widemargin.distributed.shards import share
from widemargin.threads import one_thread_for_blas

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ClusterWorkers(Workers):
    """Each worker gets one copy of a map's function, and of all that it refers to."""

    client: Client
    threads: int

    @property
    def threads_here(self) -> int:
        return self.threads

    def at_most(self, count: int) -> Workers:
        """Such a limit is for one machine's memory, and each worker has its own."""
        return self

    def map(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        shared, pending = share(self.client, function), deque[Future]()
        try:
            for task in tasks:
                # Dask would search arguments for keys, but leaves alone those of a partial.
                pending.append(self.client.submit(partial(_run, task), shared, pure=False))
                if len(pending) > 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            self.client.cancel(list(pending))

    def __reduce__(self) -> tuple[Any, ...]:
        """A task that refers to its workers has only its own thread."""
        return Workers, (1,)


def _run(task: tuple[Any, ...], function: Callable[..., T]) -> T:
    # It is never lifted: it may be the whole process's, and other tasks may be running.
    one_thread_for_blas()
    return function(*task)
