"""A matrix whose rows stay on the workers.

Every task is a pure function of its arguments, and nothing is scattered, so the scheduler can
recompute whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call, getitem
from typing import Any, Self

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

# An array in memory is cut into shards of at most about this size.
SHARD_BYTES = 2**26


@dataclass(eq=False)
class Shards(RemoteRows):
    client: Client
    blocks: list[Future]
    starts: np.ndarray  # each block's first row, and then the number of rows
    shape: tuple[int, int]
    max_rows: int
    max_searched: int
    feature_names: np.ndarray | None

    @classmethod
    def of(cls, X: Any, client: Client, max_rows: int) -> Self:
        """Spread a Dask array, or rows in memory, over every thread."""
        threads, checker = max(sum(client.nthreads().values()), 1), SVR()
        if isinstance(X, da.Array):
            X, max_searched = whole_rows(X), max_rows
            if X.numblocks[0] < threads and X.shape[0] >= threads:
                X = X.rechunk({0: -(-X.shape[0] // threads)})
            blocks = client.map(_checked, client.compute(list(X.to_delayed().ravel())), pure=False)
        else:
            X = validation.check_rows(checker, to_host(X), reset=True, threads=1)
            count = min(threads * (bytes_of(X) // (threads * SHARD_BYTES) + 1), X.shape[0])
            cuts, max_searched = np.arange(count + 1) * X.shape[0] // count, X.shape[0]
            blocks = [share(client, X[cuts[k] : cuts[k + 1]]) for k in range(count)]
        sizes = client.gather(client.map(validation.count_rows, blocks, pure=False))
        if not sum(sizes):
            raise ValueError(f"Found array with 0 sample(s) (shape=(0, {X.shape[1]})).")
        filled = [block for block, size in zip(blocks, sizes, strict=True) if size]
        starts, shape = np.unique(np.cumsum([0, *sizes])), (sum(sizes), X.shape[1])
        names = getattr(checker, "feature_names_in_", None)
        return cls(client, filled, starts, shape, max_rows, max_searched, names)

    def subset(self, rows: np.ndarray) -> Self:
        if len(rows) == self.shape[0]:
            return self
        cuts = np.searchsorted(rows, self.starts)
        blocks = [
            self.client.submit(getitem, block, rows[begin:end] - start, pure=False)
            for block, start, begin, end in zip(
                self.blocks, self.starts, cuts, cuts[1:], strict=False
            )
            if begin < end
        ]
        return replace(
            self, blocks=blocks, starts=np.unique(cuts), shape=(len(rows), self.shape[1])
        )

    def __getitem__(self, rows: np.ndarray) -> Any:
        if not len(rows):
            return self[np.zeros(1, int)][:0]
        distinct, places = np.unique(rows, return_inverse=True)
        found = stacked(self.client.gather(self.subset(distinct).blocks))
        return found if np.array_equal(distinct, rows) else found[places]

    def moved(self, origin: sp.csr_array) -> Self:
        return replace(self, blocks=self._each(partial(moved, origin=origin)))

    def product(self, vectors: Any, weights: np.ndarray, kernel: Kernel) -> np.ndarray:
        terms = share(self.client, (vectors, weights, kernel))
        return np.concatenate(self.client.gather(self._each(_product, terms=terms)))

    def variance(self) -> float:
        means, variances = np.array(self.client.gather(self._each(_moments))).T
        shares = np.diff(self.starts) / self.shape[0]
        return float(shares @ (variances + (means - shares @ means) ** 2))

    def _each(self, function: Callable[..., Any], **arguments: Any) -> list[Future]:
        return self.client.map(function, self.blocks, pure=False, **arguments)


def share(client: Client, value: Any) -> Future:
    """Put a value on the cluster. The scheduler keeps it too, and workers copy it when needed."""
    return client.submit(call, partial(_same, value), pure=False)


def whole_rows(X: da.Array) -> da.Array:
    """X with each row in one block."""
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {X.ndim}D array instead.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def stacked(blocks: Sequence[Any]) -> Any:
    if any(sp.issparse(block) for block in blocks):
        return sp.vstack([sp.csr_array(block) for block in blocks], format="csr")
    return np.concatenate(blocks)


def _same(value: Any) -> Any:
    return value


def _checked(block: Any) -> Any:
    return validation.check_rows(SVR(), block, reset=True, threads=1) if block.shape[0] else block


def _moments(block: Any) -> tuple[float, float]:
    return block.sum() / (block.shape[0] * block.shape[1]), variance_of(block)


def _product(block: Any, terms: tuple[Any, np.ndarray, Kernel]) -> np.ndarray:
    vectors, weights, kernel = terms
    expansion = Expansion(vectors, sp.csr_array(weights[None]), kernel, accuracy=0, threads=1)
    return expansion(block, threads=1)[:, 0]
