"""Cross-validation on a cluster: each split is one task."""

from collections.abc import Callable, Sequence
from operator import call
from typing import Any, TypeVar

import dask
from dask.distributed import Client

from widemargin import progress
from widemargin.distributed.fitting import LARGE_TASKS, SECONDS_TO_WAIT_FOR_A_WORKER
from widemargin.distributed.shards import share

T = TypeVar("T")


def for_each_split(
    work: Callable[..., T], splits: Sequence[tuple[Any, ...]], scheduler: str
) -> list[T]:
    """What `work(*split)` gives for each split. Each worker gets one copy of `work`."""
    with Client(scheduler) as client, dask.config.set(LARGE_TASKS):
        shared = share(client, work)
        client.wait_for_workers(1, timeout=SECONDS_TO_WAIT_FOR_A_WORKER)
        tasks = [client.submit(call, shared, *split, pure=False) for split in splits]
        results: list[T] = []
        for task in tasks:
            progress.report("Folds on the cluster", len(results) / len(tasks))
            results.append(task.result())
        return results
