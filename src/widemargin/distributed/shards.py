"""A matrix whose rows stay on the workers.

Every task is a pure function of its arguments, and nothing is scattered, so the scheduler can
recompute whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
import scipy.sparse as sp
from dask.distributed import Client, Future

from widemargin.device.arrays import to_host
from widemargin.engine.expansion import Expansion
from widemargin.engine.kernels import Kernel
from widemargin.engine.rows import RemoteRows, bytes_of, variance_of
from widemargin.engine.storage import moved
from widemargin.svm import SVR, validation

# X is cut into shards of at most about this size.
SHARD_BYTES = 2**26


class Shard(NamedTuple):
    """Some rows of a block, which ascend; and the worker that should hold it."""

    block: Future
    rows: np.ndarray
    worker: str | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """`function(rows, *arguments)`, beside the block."""
        is_run = self.rows[-1] - self.rows[0] < len(self.rows)
        rows = slice(self.rows[0], self.rows[-1] + 1) if is_run else self.rows.astype(np.int32)
        task = partial(_on_rows, function, rows)
        return submit_to(self.worker, self.block.client, task, self.block, *arguments)


@dataclass(eq=False)
class Shards(RemoteRows):
    client: Client
    shards: list[Shard]  # none is empty
    columns: int
    max_rows: int
    max_searched: int
    feature_names: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.starts = np.cumsum([0, *(len(shard.rows) for shard in self.shards)])
        self.shape = int(self.starts[-1]), self.columns

    @classmethod
    def of(cls, X: Any, client: Client, max_rows: int) -> Self:
        """Spread a Dask array, or rows in memory, evenly over every thread."""
        if isinstance(X, da.Array):
            blocks = client.compute(list(whole_rows(X).to_delayed().ravel()))
            blocks = client.map(_checked, blocks, pure=False)
            counts, sizes = np.array(client.gather(client.map(_size, blocks, pure=False))).T
            if not counts.sum():
                raise ValueError(f"Found array with 0 sample(s) (shape=(0, {X.shape[1]})).")
            filled = [Shard(b, np.arange(n)) for b, n in zip(blocks, counts, strict=True) if n]
            given = cls(client, filled, X.shape[1], max_rows, max_rows)
            shards = []
            for rows, worker in _dealt(given.shape[0], sizes.sum(), client):
                block = submit_to(worker, client, stacked, given.subset(rows).pieces())
                shards.append(Shard(block, rows - rows[0], worker))
            return replace(given, shards=shards)
        checker = SVR()
        X = validation.check_rows(checker, to_host(X), reset=True, threads=1)
        shards = [
            Shard(share(client, X[rows[0] : rows[-1] + 1], worker), rows - rows[0], worker)
            for rows, worker in _dealt(X.shape[0], bytes_of(X), client)
        ]
        names = getattr(checker, "feature_names_in_", None)
        return cls(client, shards, X.shape[1], max_rows, X.shape[0], names)

    def subset(self, rows: np.ndarray) -> Self:
        parts = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        shards = [
            shard._replace(rows=shard.rows[part - start])
            for shard, part, start in zip(self.shards, parts, self.starts, strict=False)
            if len(part)
        ]
        return replace(self, shards=shards)

    def pieces(self) -> list[Future]:
        """These rows apart from the rest of their blocks, ready to travel."""
        return self._each(_same)

    def __getitem__(self, rows: np.ndarray) -> Any:
        if not len(rows):
            return self[np.zeros(1, int)][:0]
        distinct, places = np.unique(rows, return_inverse=True)
        found = stacked(self.client.gather(self.subset(distinct).pieces()))
        return found if np.array_equal(distinct, rows) else found[places]

    def moved(self, origin: sp.csr_array) -> Self:
        blocks = self._each(partial(moved, origin=origin))
        shards = [
            Shard(block, np.arange(len(shard.rows)), shard.worker)
            for block, shard in zip(blocks, self.shards, strict=True)
        ]
        return replace(self, shards=shards)

    def product(self, vectors: Self, weights: np.ndarray, kernel: Kernel) -> np.ndarray:
        return self.estimate(vectors, weights, kernel, 0.0)[0]

    def estimate(
        self, vectors: Self, weights: np.ndarray, kernel: Kernel, accuracy: float
    ) -> tuple[np.ndarray, float]:
        """The vectors go from worker to worker."""
        expand = partial(_terms, weights, kernel, accuracy)
        terms = self.client.submit(expand, vectors.pieces(), pure=False)
        return np.concatenate(self.client.gather(self._each(_product, terms))), accuracy

    def variance(self) -> float:
        means, variances = np.array(self.client.gather(self._each(_moments))).T
        shares = np.diff(self.starts) / self.shape[0]
        return float(shares @ (variances + (means - shares @ means) ** 2))

    def _each(self, function: Callable[..., Any], *arguments: Any) -> list[Future]:
        return [shard.submit(function, *arguments) for shard in self.shards]


def threads_of(client: Client) -> list[str | None]:
    """Each thread's worker. The workers take turns, so that a few tasks go to as many of them."""
    counts = client.nthreads()
    turns = range(max(counts.values(), default=0))
    threads: list[str | None] = [w for turn in turns for w in counts if turn < counts[w]]
    return threads or [None]


def submit_to(worker: str | None, client: Client, task: Callable[..., Any], *given: Any) -> Future:
    """Run a task on this worker, unless it has been lost or there is none to name."""
    if worker is None:
        return client.submit(task, *given, pure=False)
    return client.submit(task, *given, pure=False, workers=[worker], allow_other_workers=True)


def share(client: Client, value: Any, worker: str | None = None) -> Future:
    """Put a value on the cluster. The scheduler keeps it too, and workers copy it when needed."""
    return submit_to(worker, client, partial(_same, value))


def whole_rows(X: da.Array) -> da.Array:
    """X with each row in one block."""
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {X.ndim}D array instead.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def stacked(blocks: Sequence[Any]) -> Any:
    if any(sp.issparse(block) for block in blocks):
        return sp.vstack([sp.csr_array(block) for block in blocks], format="csr")
    return np.concatenate(blocks)


def _dealt(rows: int, size: int, client: Client) -> list[tuple[np.ndarray, str | None]]:
    """Equal runs of rows that take so many bytes in all, and each run's worker."""
    threads = threads_of(client)
    count = min(len(threads) * (size // (len(threads) * SHARD_BYTES) + 1), rows)
    return list(zip(np.array_split(np.arange(rows), count), cycle(threads), strict=False))


def _on_rows(function: Callable[..., Any], rows: Any, block: Any, *arguments: Any) -> Any:
    return function(block[rows], *arguments)


def _same(value: Any) -> Any:
    return value


def _checked(block: Any) -> Any:
    return validation.check_rows(SVR(), block, reset=True, threads=1) if block.shape[0] else block


def _size(block: Any) -> tuple[int, int]:
    return block.shape[0], bytes_of(block) if block.shape[0] else 0


def _moments(block: Any) -> tuple[float, float]:
    return block.sum() / (block.shape[0] * block.shape[1]), variance_of(block)


def _terms(
    weights: np.ndarray, kernel: Kernel, accuracy: float, vectors: list[Any]
) -> tuple[Any, ...]:
    return stacked(vectors), sp.csr_array(weights[None]), kernel, accuracy


def _product(block: Any, terms: tuple[Any, ...]) -> np.ndarray:
    vectors, weights, kernel, accuracy = terms
    return Expansion(vectors, weights, kernel, accuracy, threads=1)(block, threads=1)[:, 0]
