"""A cluster's threads, for the learnt kernel's tasks."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from dask.distributed import Client, Future

from widemargin.auto.work import Workers
from widemargin.distributed.shards import share, submit_to, threads_of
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
        """Each task is sent to the least busy worker. Dask would send it where the function is."""
        shared, threads = share(self.client, function), Counter(threads_of(self.client))
        pending = deque[tuple[Future, str | None]]()
        try:
            for task in tasks:
                busy = Counter(worker for future, worker in pending if not future.done())
                worker = min(threads, key=lambda worker: busy[worker] / threads[worker])
                # Dask would search arguments for keys, but leaves alone those of a partial.
                future = submit_to(worker, self.client, partial(_run, task), shared)
                pending.append((future, worker))
                if len(pending) > 2 * self.count:
                    yield pending.popleft()[0].result()
            while pending:
                yield pending.popleft()[0].result()
        finally:
            self.client.cancel([future for future, _ in pending])

    def __reduce__(self) -> tuple[Any, ...]:
        """A task that refers to its workers has only its own thread."""
        return Workers, (1,)


def _run(task: tuple[Any, ...], function: Callable[..., T]) -> T:
    # It is never lifted: it may be the whole process's, and other tasks may be running.
    one_thread_for_blas()
    return function(*task)
