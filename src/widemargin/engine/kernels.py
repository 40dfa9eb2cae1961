"""The kernel functions, which the core lists, and their default width."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from widemargin import _core
from widemargin.engine.dual import NOT_FINITE

# Those that an SVM can be given. The learnt kernel has one more, whose shape it sets itself.
NAMES = tuple(name for name in _core.KernelKind.__members__ if name != "matern")


class Kernel(NamedTuple):
    name: str
    gamma: float = 0.0
    coef0: float = 0.0
    degree: int = 3

    @property
    def has_gamma(self) -> bool:
        return self.name not in ("linear", "precomputed")

    @property
    def measure(self) -> _core.Measure:
        """What the kernel is a function of: a dot product, or one of the distances."""
        return self.for_core().measure

    @property
    def uses_distances(self) -> bool:
        return self.measure != _core.Measure.dot

    @property
    def power(self) -> float:
        """Gamma multiplies the measure to this power."""
        core = self.for_core()
        return 0.5 if core.measure == _core.Measure.squared_distance and not core.smooth else 1.0

    def for_core(self) -> _core.Kernel:
        kind = _core.KernelKind[self.name]
        return _core.Kernel(kind, float(self.gamma), float(self.coef0), int(self.degree))


PRECOMPUTED = Kernel("precomputed")


def resolve_gamma(gamma: float | str, features: int, variance: Callable[[], float]) -> float:
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / features
    spread = variance()
    if not np.isfinite(spread) or 0 < spread < 1e-300:
        raise ValueError(NOT_FINITE)
    return 1 / (features * spread) if spread else 1.0
