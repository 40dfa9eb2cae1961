"""What a fit asks of its rows, whether they are in this process's memory or elsewhere."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from widemargin import _core, progress
from widemargin.engine import sparse as sp
from widemargin.engine.dual import Problems, Solutions
from widemargin.engine.kernels import Kernel
from widemargin.engine.solver import Settings, solve

Mapper = Callable[[Any, Sequence[Any]], Iterator[Any]]


class RemoteRows(ABC):
    """Checked rows that stay where they are. Any estimator's `fit` takes them as X."""

    shape: tuple[int, int]
    max_rows: int  # how many a fit may bring here at a time
    max_searched: int  # and how many a search may
    growth = 1  # a working set may be so many times `max_rows`, if the free variables need it
    nbytes = 0  # in this process's memory
    feature_names: np.ndarray | None = None

    @abstractmethod
    def __getitem__(self, rows: np.ndarray) -> Any:
        """Bring these rows here."""

    @abstractmethod
    def subset(self, rows: np.ndarray) -> Self:
        """These rows, which are distinct and ascending, left where they are."""

    @abstractmethod
    def moved(self, origin: sp.csr_array) -> Self:
        """Each row less this one."""

    @abstractmethod
    def variance(self) -> float:
        """Of all the entries together."""

    @abstractmethod
    def product(self, vectors: Any, weights: np.ndarray, kernel: Kernel) -> np.ndarray:
        """Σ weightsᵢ K(vectorsᵢ, x) at every row x, in float64. The vectors are a `subset`."""

    @abstractmethod
    def solve(
        self, kernel: Kernel, settings: Settings, problems: Problems, classes: np.ndarray | None
    ) -> Solutions:
        """As `solver.solve`. For a problem of over `max_rows` rows, see `outer_loop`."""

    def has_room_for(self, vectors: Any, weights: Any) -> bool:
        """Whether `sums` can take this model to the rows. If not, they come here."""
        return False

    def sums(self, vectors: Any, weights: sp.csr_array, kernel: Kernel) -> np.ndarray:
        """As `product`, for each row of the weights."""
        raise NotImplementedError

    def estimate(
        self, vectors: Any, weights: np.ndarray, kernel: Kernel, accuracy: float
    ) -> tuple[np.ndarray, float]:
        """As `product`, but quicker if it can be; and a bound on the error, within `accuracy`."""
        return self.product(vectors, weights, kernel), 0.0

    def solve_whole(self, kernel: Kernel, settings: Settings, problem: Problems) -> Solutions:
        """Solve a working set's problem, whose rows are all of these, in one piece."""
        return solve(*self.for_solver(np.arange(self.shape[0]), kernel), settings, problem)

    def for_solver(self, rows: np.ndarray, kernel: Kernel) -> tuple[Any, Kernel]:
        """These rows and the kernel, or else their precomputed matrix."""
        return self[rows], kernel

    def mapper(self, function: Callable[..., Any]) -> Mapper:
        """Gives `function(shared, item)` for each item in order, from wherever is quickest."""
        return partial(map_here, function)


def map_here(function: Callable[..., Any], shared: Any, items: Sequence[Any]) -> Iterator[Any]:
    for k, item in enumerate(items):
        with progress.part(k / len(items), (k + 1) / len(items)):
            result = function(shared, item)
        yield result


def take_rows(X: Any, rows: np.ndarray, threads: int) -> Any:
    if not isinstance(X, np.ndarray):
        return X[rows]
    taken = np.empty((len(rows), X.shape[1]))
    _core.take_rows(X, rows, taken, threads)
    return taken


def bytes_of(X: Any) -> int:
    return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if sp.issparse(X) else X.nbytes


def variance_of(X: Any) -> float:
    """The variance of all the entries of X together, without a copy of X."""
    if isinstance(X, RemoteRows):
        return X.variance()
    values = X.data if sp.issparse(X) else X.ravel()
    count = X.shape[0] * X.shape[1]
    mean = values.sum() / count
    blocks = (values[start : start + 2**16] for start in range(0, values.size, 2**16))
    squares = sum(np.square(block - mean).sum() for block in blocks)
    return float((squares + (count - values.size) * mean**2) / count)
