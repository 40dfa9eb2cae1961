"""How a cluster shares out a fit's problems and a search's paths."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from dask.distributed import Future

from widemargin import progress
from widemargin.distributed.shards import Shards, share, stacked
from widemargin.engine.dual import OUTCOME, Problems, Solutions
from widemargin.engine.kernels import Kernel
from widemargin.engine.outer_loop import descend
from widemargin.engine.rows import Mapper
from widemargin.engine.solver import Settings, solve
from widemargin.threads import thread_count


class Cluster(Shards):
    """Problems of up to `max_rows` rows are solved whole, side by side on the workers. Larger ones
    are solved in rounds, one after another."""

    growth = 4  # working sets are solved on the workers, and never come here

    def solve(
        self, kernel: Kernel, settings: Settings, problems: Problems, classes: np.ndarray | None
    ) -> Solutions:
        sizes = problems.runs.sizes // (2 if problems.is_nu_regression else 1)
        small = np.flatnonzero(sizes <= self.max_rows).tolist()
        runs = list(problems.runs)
        rows_of = {k: np.unique(problems.rows[runs[k]]) for k in small}
        threads = self.client.nthreads().values()
        batches = list(self._batches(rows_of, -(-len(small) // max(sum(threads), 1))))
        each = max(1, min(threads, default=1) // -(-max(len(batches), 1) // max(len(threads), 1)))
        pending = []
        for batch, rows in batches:
            part = problems.select(batch)
            part = part._replace(rows=np.searchsorted(rows, part.rows).astype(np.int32))
            own = None if classes is None else classes[rows]
            future = self.subset(rows)._submit(kernel, settings._replace(threads=each), part, own)
            pending.append((batch, future.result))
        for k in np.flatnonzero(sizes > self.max_rows)[::-1].tolist():
            pending.insert(0, ([k], partial(descend, self, kernel, settings, problems.select([k]))))

        beta, residual = np.empty((2, len(problems.rows)))
        outcomes = np.empty(len(sizes), OUTCOME)
        for turn, (batch, result) in enumerate(pending):
            with progress.part(turn / len(pending), (turn + 1) / len(pending)):
                progress.report("Training", 0)
                at = problems.runs.entries(batch)
                beta[at], residual[at], outcomes[batch] = result()
        return Solutions(beta, residual, outcomes)

    def solve_whole(self, kernel: Kernel, settings: Settings, problem: Problems) -> Solutions:
        threads = min(self.client.nthreads().values(), default=1)
        return self._submit(kernel, settings._replace(threads=threads), problem, None).result()

    def mapper(self, function: Any) -> Mapper:
        """Each worker gets one copy of what is shared, and a task has one thread."""
        held: list[Any] = [None, None]

        def apply(shared: Any, items: Sequence[Any]) -> Iterator[Any]:
            if held[0] is not shared:
                held[:] = shared, share(self.client, shared)
            submit = partial(self.client.submit, function, held[1], threads=1, pure=False)
            return map(Future.result, [submit(share(self.client, item)) for item in items])

        return apply

    def _submit(
        self, kernel: Kernel, settings: Settings, problems: Problems, classes: np.ndarray | None
    ) -> Future:
        task = partial(_solve_whole, kernel, settings, problems, classes)
        return self.client.submit(task, self.pieces(), pure=False)

    def _batches(
        self, rows_of: dict[int, np.ndarray], longest: int
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Runs of these problems that have at most `max_rows` rows between them."""
        batch: list[int] = []
        rows = np.empty(0, np.int32)
        for k in rows_of:
            together = np.union1d(rows, rows_of[k])
            if len(together) > self.max_rows or len(batch) == longest:
                yield batch, rows
                batch, together = [], rows_of[k]
            batch, rows = [*batch, k], together
        if batch:
            yield batch, rows


def _solve_whole(
    kernel: Kernel,
    settings: Settings,
    problems: Problems,
    classes: np.ndarray | None,
    blocks: list[Any],
) -> Solutions:
    settings = settings._replace(threads=thread_count(settings.threads))
    return solve(stacked(blocks), kernel, settings, problems, classes)
