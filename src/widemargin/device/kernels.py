"""Kernel matrices on a device: a matrix product, and a function of each of its entries.

All of it is in float64, which no setting for TF32 or half precision touches.
"""

from collections.abc import Callable
from typing import Any

from widemargin.engine.kernels import Kernel


def _matern(xp: Any, s: Any, kernel: Kernel) -> Any:
    r = xp.sqrt(-s)
    t = float(kernel.coef0) * r
    return (1 + t + t * t / 3) * xp.exp(-r)


# Each is a function of γ x·z + coef0, or else of minus the squared distance in the kernel's own
# units. A kernel that is not here is computed on the processor.
FORMULAS: dict[str, Callable[[Any, Any, Kernel], Any]] = {
    "linear": lambda xp, s, kernel: s,
    "poly": lambda xp, s, kernel: s ** int(kernel.degree),
    "sigmoid": lambda xp, s, kernel: xp.tanh(s),
    "rbf": lambda xp, s, kernel: xp.exp(s),
    "exponential": lambda xp, s, kernel: xp.exp(-xp.sqrt(-s)),
    "matern": _matern,
}
# A squared distance that comes from norms has lost too many digits if it is under this share of
# them. A smooth kernel is flat there, and takes no harm until the norms are far over its width.
CLOSE, FAR = 1 / 256, 32


class KernelColumns:
    """Vectors, made ready to be the columns of kernel matrices."""

    def __init__(self, xp: Any, vectors: Any, kernel: Kernel) -> None:
        self.xp, self.vectors, self.kernel = xp, vectors, kernel
        self.centre = self.close = None
        ones, gamma = xp.ones_like(vectors[:, :1]), float(kernel.gamma)
        if kernel.name == "linear":
            factors = [vectors, 0 * ones]
        elif not kernel.uses_distances:
            factors = [gamma * vectors, float(kernel.coef0) * ones]
        else:
            sample = xp.sort(vectors[:: vectors.shape[0] // 32 + 1, :], axis=0)
            self.centre = sample[sample.shape[0] // 2, :]
            self.scale = gamma if kernel.power == 1 else gamma * gamma
            centred = vectors - self.centre
            norms = self.scale * self._squares(centred)
            factors = [2 * self.scale * centred, -norms, -self.scale * ones]
            if kernel.power != 1 or xp.max(norms) > FAR:
                self.close = -CLOSE * norms.T
        self.factors = xp.concat(factors, axis=1).T

    def against(self, rows: Any) -> Any:
        return FORMULAS[self.kernel.name](self.xp, self._arguments(rows), self.kernel)

    def _arguments(self, rows: Any) -> Any:
        xp, ones = self.xp, self.xp.ones_like(rows[:, :1])
        if self.centre is None:
            return xp.concat([rows, ones], axis=1) @ self.factors
        centred = rows - self.centre
        tile = xp.concat([centred, ones, self._squares(centred)], axis=1) @ self.factors
        if self.close is not None:
            close = tile > self.close
            if (squares := self._from_differences(rows, *xp.nonzero(close))) is not None:
                tile[close] = -self.scale * squares
        return tile

    def _from_differences(self, rows: Any, i: Any, j: Any) -> Any:
        """The squared distances of these pairs, in no more memory than the tile takes."""
        xp, count = self.xp, i.shape[0]
        step = max(rows.shape[0] * self.vectors.shape[0], 2**20) // (4 * rows.shape[1]) + 1
        parts = (slice(at, min(at + step, count)) for at in range(0, count, step))
        squares = [
            self._squares(xp.take(rows, i[k], axis=0) - xp.take(self.vectors, j[k], axis=0))
            for k in parts
        ]
        return xp.concat(squares)[:, 0] if squares else None

    def _squares(self, rows: Any) -> Any:
        return self.xp.sum(rows * rows, axis=1, keepdims=True)
