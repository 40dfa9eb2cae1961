"""A matrix whose rows stay on the workers.

Every task is a pure function of its arguments, and nothing is scattered, so the scheduler can
recompute whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import getitem
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
import scipy.sparse as sp
from dask.distributed import Client, Future

from widemargin.svm import SVR, validation
from widemargin.svm.expansion import Expansion
from widemargin.svm.kernels import Kernel, variance_of

# An array in memory is cut into shards of at most about this size.
SHARD_BYTES = 2**26


class Shards(NamedTuple):
    client: Client
    blocks: list[Future]
    starts: np.ndarray  # each block's first row, and then the number of rows
    features: int

    @classmethod
    def of(cls, X: Any, client: Client) -> Self:
        """Spread a Dask array, or rows in memory that have been checked, over every thread."""
        threads = sum(client.nthreads().values())
        if isinstance(X, da.Array):
            X = whole_rows(X)
            if X.numblocks[0] < threads and X.shape[0] >= threads:
                X = X.rechunk({0: -(-X.shape[0] // threads)})
            given = client.compute(list(X.to_delayed().ravel()))
            blocks = client.map(_checked, given, pure=False)
            del given
        else:
            count = min(threads * (bytes_of(X) // (threads * SHARD_BYTES) + 1), X.shape[0])
            cuts = np.arange(count + 1) * X.shape[0] // count
            blocks = [share(client, X[cuts[k] : cuts[k + 1]]) for k in range(count)]
        sizes = client.gather(client.map(validation.count_rows, blocks, pure=False))
        if not sum(sizes):
            raise ValueError(f"Found array with 0 sample(s) (shape=(0, {X.shape[1]})).")
        filled = [block for block, size in zip(blocks, sizes, strict=True) if size]
        return cls(client, filled, np.unique(np.cumsum([0, *sizes])), X.shape[1])

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    def subset(self, rows: np.ndarray) -> Self:
        """These rows, which are distinct and ascending. They do not leave their workers."""
        if len(rows) == self.rows:
            return self
        cuts = np.searchsorted(rows, self.starts)
        blocks = [
            self.client.submit(getitem, block, rows[begin:end] - start, pure=False)
            for block, start, begin, end in zip(
                self.blocks, self.starts, cuts, cuts[1:], strict=False
            )
            if begin < end
        ]
        return self._replace(blocks=blocks, starts=np.unique(cuts))

    def take(self, rows: np.ndarray) -> Any:
        """Bring these rows to the driver."""
        if not len(rows):
            return self.take(np.zeros(1, int))[:0]
        distinct, places = np.unique(rows, return_inverse=True)
        found = stacked(self.client.gather(self.subset(distinct).blocks))
        return found if np.array_equal(distinct, rows) else found[places]

    def transformed(self, function: Callable[..., Any], **arguments: Any) -> Self:
        blocks = self.client.map(function, self.blocks, pure=False, **arguments)
        return self._replace(blocks=blocks)

    def product(self, vectors: Any, weights: np.ndarray, kernel: Kernel) -> np.ndarray:
        """Σ weightsᵢ K(vectorsᵢ, x) at every row x, in float64."""
        terms = share(self.client, (vectors, weights, kernel))
        return np.concatenate(self.client.gather(self.transformed(_product, terms=terms).blocks))

    def variance(self) -> float:
        """Of all the entries together."""
        means, variances = np.array(self.client.gather(self.transformed(_moments).blocks)).T
        shares = np.diff(self.starts) / self.rows
        return float(shares @ (variances + (means - shares @ means) ** 2))


def share(client: Client, value: Any) -> Future:
    """Put a value on the cluster. The scheduler keeps it too, and workers copy it when needed."""
    return client.submit(_call, partial(_same, value), pure=False)


def whole_rows(X: da.Array) -> da.Array:
    """X with each row in one block."""
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {X.ndim}D array instead.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def stacked(blocks: Sequence[Any]) -> Any:
    if any(sp.issparse(block) for block in blocks):
        return sp.vstack([sp.csr_array(block) for block in blocks], format="csr")
    return np.concatenate(blocks)


def bytes_of(X: Any) -> int:
    return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if sp.issparse(X) else X.nbytes


def _call(function: Callable[[], Any]) -> Any:
    return function()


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
