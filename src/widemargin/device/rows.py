"""A matrix that stays on its device. Kernel products run there, and the solver here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from threading import Lock
from typing import Any, Self, TypeVar, cast

import numpy as np
import scipy.sparse as sp

from widemargin.device.arrays import download, has_float64, is_on_device, namespace_of, upload
from widemargin.device.kernels import FORMULAS, KernelColumns
from widemargin.engine.dual import Problems, Solutions
from widemargin.engine.expansion import linear_weights
from widemargin.engine.kernels import Kernel
from widemargin.engine.outer_loop import descend, side_by_side
from widemargin.engine.rows import RemoteRows
from widemargin.engine.solver import Settings, solve

Method = TypeVar("Method", bound=Callable[..., Any])

# A tile is large enough to hide the cost of starting the work on it.
TILE_VALUES = 2**26
# The least and the most rows in a working set. Wide rows' kernel matrix comes from the device, and
# their sets are small because it has to travel.
NARROW_SETS, WIDE_SETS, WIDE = (8192, 32768), (1024, 2048), 128


@dataclass(eq=False)
class DeviceRows(RemoteRows):
    """Some rows of the caller's array, which is read a block at a time, as float64."""

    xp: Any
    array: Any
    index: np.ndarray
    origin: Any = None
    turn: Any = field(default_factory=Lock)  # one thread at a time has tiles

    def __post_init__(self) -> None:
        self.shape = len(self.index), self.array.shape[1]
        self.max_searched = len(self.index)
        least, most = WIDE_SETS if self.shape[1] > WIDE else NARROW_SETS
        self.max_rows = min(max(least, len(self.index) // 16), most)

    @classmethod
    def of(cls, X: Any) -> Self:
        if "sparse" in str(getattr(X, "layout", "")):
            raise ValueError("X is sparse and on a device: make it dense, or a SciPy matrix.")
        xp = namespace_of(X)
        if not has_float64(X):
            raise ValueError(f"The device {X.device} has no float64: move X to the processor.")
        if xp.isdtype(X.dtype, "complex floating"):
            raise ValueError("Complex data not supported")
        if X.ndim != 2 or 0 in X.shape:
            raise ValueError(f"Expected a 2D array that is not empty, got shape {tuple(X.shape)}.")
        return cls(xp, X.detach() if hasattr(X, "detach") else X, np.arange(X.shape[0]))

    def suits(self, kernel: str) -> bool:
        """Whether the kernel has a formula here, and the rows' squares are finite."""
        return kernel in FORMULAS and np.isfinite(self._total(lambda block: block * block))

    def has_room_for(self, vectors: Any, weights: Any) -> bool:
        """A model's weights are dense there, which with hundreds of classes they should not be."""
        return not sp.issparse(vectors) and weights.shape[0] * weights.shape[1] <= TILE_VALUES

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        part = self.subset(rows)
        found = np.empty(part.shape)
        for at, block in part._blocks():
            found[at] = download(block)
        return found

    def subset(self, rows: np.ndarray | slice) -> Self:
        return replace(self, index=self.index[rows])

    def moved(self, origin: sp.csr_array) -> Self:
        return replace(self, origin=self.upload(origin.toarray()))

    def variance(self) -> float:
        count = self.shape[0] * self.shape[1]
        mean = self._total(lambda block: block) / count
        return self._total(lambda block: (block - mean) ** 2) / count

    def product(self, vectors: Any, weights: np.ndarray, kernel: Kernel) -> np.ndarray:
        return self.sums(vectors, sp.csr_array(weights[None]), kernel)[:, 0]

    def sums(self, vectors: Any, weights: sp.csr_array, kernel: Kernel) -> np.ndarray:
        """As `product`, for each row of the weights."""
        if kernel.name == "linear":  # w is rounded just as it was for the model's intercept
            vectors, weights = linear_weights(weights, vectors[:]), sp.eye_array(weights.shape[0])
        with self.turn:
            V = vectors._whole() if isinstance(vectors, DeviceRows) else self.upload(vectors)
            columns, W = KernelColumns(self.xp, V, kernel), self.upload(weights.toarray()).T
            parts = [columns.against(block) @ W for _, block in self._blocks(sum(W.shape))]
            return download(self.xp.concat(parts))

    def for_solver(self, rows: np.ndarray, kernel: Kernel) -> tuple[Any, Kernel]:
        if self.shape[1] <= WIDE:
            return self[rows], kernel
        with self.turn:
            block = self.subset(rows)._whole()
            matrix = KernelColumns(self.xp, block, kernel).against(block)
        return download(matrix), Kernel("precomputed")

    def solve(
        self, kernel: Kernel, settings: Settings, problems: Problems, classes: np.ndarray | None
    ) -> Solutions:
        """Small problems are quicker on the processor. Others go side by side, on threads."""
        if problems.runs.sizes.max() <= self.max_rows:
            return solve(self[:], kernel, settings, problems, classes)
        return side_by_side(partial(descend, self, kernel), settings, problems)

    def beside(self, rows: np.ndarray) -> Self:
        """Other rows, on the same device."""
        return replace(self, array=self.upload(rows), index=np.arange(len(rows)), origin=None)

    def multiplier(self, matrix: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """`matrix @ values` as a function of the values. The matrix travels only once."""
        held = self.upload(matrix)
        return lambda values: download(held @ self.upload(values))

    def upload(self, values: np.ndarray) -> Any:
        return upload(values, self.array)

    def _whole(self) -> Any:
        return self._take(self.upload(self.index))

    def _blocks(self, beside: int = 0) -> Iterator[tuple[slice, Any]]:
        """As many rows at a time as fill a tile, if each has this many more values beside it."""
        index, count = self.upload(self.index), self.shape[0]
        step = TILE_VALUES // (4 * self.shape[1] + beside) + 1
        for first in range(0, count, step):
            at = slice(first, min(first + step, count))
            yield at, self._take(index[at])

    def _take(self, index: Any) -> Any:
        block = self.xp.astype(self.xp.take(self.array, index, axis=0), self.xp.float64, copy=False)
        return block if self.origin is None else block - self.origin

    def _total(self, term: Callable[[Any], Any]) -> float:
        return sum(float(self.xp.sum(term(block))) for _, block in self._blocks())


def answers_on_device(method: Method) -> Method:
    """For an X on a device, the method's numbers go there too. Labels that are text cannot."""

    @wraps(method)
    def answer(model: Any, X: Any) -> Any:
        if not is_on_device(X) or callable(getattr(model, "kernel", None)):
            return method(model, X)
        values = method(model, rows := DeviceRows.of(X))
        return rows.upload(values) if values.dtype.kind in "biuf" else values

    return cast(Method, answer)


def answers_sent_back(method: Method) -> Method:
    """The same for a method that works on the processor, on a copy of X of any shape."""

    @wraps(method)
    def answer(model: Any, X: Any) -> Any:
        values = method(model, X)
        can_go = is_on_device(X) and values.dtype.kind in "biuf" and has_float64(X)
        return upload(values, X) if can_go else values

    return cast(Method, answer)
