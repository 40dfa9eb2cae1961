"""Training rows on a cluster, as the estimators see them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin import progress
from widemargin.distributed.rounds import Descent
from widemargin.distributed.shards import Shards, stacked
from widemargin.svm.dual import Problem, Solution
from widemargin.svm.kernels import Kernel
from widemargin.svm.storage import Storage
from widemargin.svm.training import LocalRows, Settings
from widemargin.threads import thread_count


class ClusterRows:
    """Problems of up to `max_rows` rows are solved whole, side by side on the workers. Larger ones
    are solved in rounds, one after another."""

    def __init__(
        self, shards: Shards, kernel: Kernel, settings: Settings, move_linear: bool, max_rows: int
    ) -> None:
        self.given = self.shards = shards
        self.kernel, self.settings, self.max_rows = kernel, settings, max_rows
        self.origin = _origin(shards, kernel) if kernel.name == "linear" and move_linear else None
        if self.origin is not None:
            self.shards = shards.transformed(partial(_moved, origin=self.origin))

    def solve(
        self, problems: Sequence[Problem], classes: np.ndarray | None = None
    ) -> list[Solution]:
        small = [k for k, p in enumerate(problems) if len(np.unique(p.rows)) <= self.max_rows]
        threads = self.shards.client.nthreads().values()
        batches = list(self._batches(problems, small, -(-len(small) // max(sum(threads), 1))))
        each = max(1, min(threads, default=1) // -(-max(len(batches), 1) // max(len(threads), 1)))
        futures = [
            self._submit([problems[k] for k in batch], rows, classes, each)
            for batch, rows in batches
        ]

        solved: dict[int, Solution] = {}
        for k in sorted(set(range(len(problems))) - set(small)):
            with progress.part(len(solved) / len(problems), (len(solved) + 1) / len(problems)):
                descent = Descent(
                    self.shards, problems[k], self.kernel, self.settings, self.max_rows
                )
                solved[k] = descent.solve()
        for (batch, _), future in zip(batches, futures, strict=True):
            progress.report("Training", len(solved) / len(problems))
            solved.update(zip(batch, future.result(), strict=True))
        return [solved[k] for k in range(len(problems))]

    def take(self, rows: np.ndarray) -> Any:
        return self.given.take(rows)

    def origin_term(self, coef: Callable[[], Any]) -> np.ndarray | float:
        return 0.0 if self.origin is None else coef() @ self.origin

    def _batches(
        self, problems: Sequence[Problem], wanted: Sequence[int], longest: int
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Runs of the wanted problems that have at most `max_rows` rows between them."""
        batch: list[int] = []
        rows = np.empty(0, np.int32)
        for k in wanted:
            together = np.union1d(rows, problems[k].rows)
            if len(together) > self.max_rows or len(batch) == longest:
                yield batch, rows
                batch, together = [], np.unique(problems[k].rows)
            batch, rows = [*batch, k], together
        if batch:
            yield batch, rows

    def _submit(
        self, batch: list[Problem], rows: np.ndarray, classes: np.ndarray | None, threads: int
    ) -> Any:
        task = partial(
            _solve_whole,
            [p._replace(rows=np.searchsorted(rows, p.rows).astype(np.int32)) for p in batch],
            None if classes is None else _renumbered(classes[rows]),
            self.kernel,
            self.settings._replace(threads=threads),
        )
        return self.shards.client.submit(task, self.shards.subset(rows).blocks, pure=False)


def _solve_whole(
    problems: list[Problem],
    classes: np.ndarray | None,
    kernel: Kernel,
    settings: Settings,
    blocks: list[Any],
) -> list[Solution]:
    settings = settings._replace(threads=thread_count(settings.threads))
    return LocalRows(stacked(blocks), kernel, settings).solve(problems, classes)


def _renumbered(classes: np.ndarray) -> np.ndarray:
    return np.unique(classes, return_inverse=True)[1].astype(np.int32)


def _origin(shards: Shards, kernel: Kernel) -> np.ndarray | None:
    """A point amid the rows, if they lie so far from zero that dot products would lose digits."""
    sample = shards.take(np.arange(0, shards.rows, shards.rows // 64 + 1))
    storage = Storage.suiting(sample, kernel, move_linear=True)
    if storage.origin is None or storage.columns is None:
        return storage.origin
    origin = np.zeros(shards.features)
    origin[storage.columns] = storage.origin[:-1]
    return origin


def _moved(block: Any, origin: np.ndarray) -> Any:
    return Storage(dense=not sp.issparse(block), origin=origin).arrange(block)
