"""The core's solver, on rows in this process's memory."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from widemargin import _core, progress
from widemargin.engine.dual import OUTCOME, Problems, Solutions
from widemargin.engine.kernels import Kernel
from widemargin.engine.storage import Storage, core_matrix


class Settings(NamedTuple):
    threads: int
    cache_size: float = 200
    max_iter: int = -1
    shrinking: bool = True
    precision: str = "auto"

    def allows_float32(self, tol: float) -> bool:
        return bool(self.precision == "auto" and tol >= 1e-5)

    def for_core(self, tol: float) -> _core.Settings:
        limit = sys.maxsize if self.max_iter < 0 else min(int(self.max_iter), sys.maxsize)
        return _core.Settings(
            max_iterations=limit,
            cache_bytes=int(min(float(self.cache_size), 2**40) * 2**20),
            shrinking=bool(self.shrinking),
            allow_float32=self.allows_float32(tol),
        )


def solve(
    X: Any,
    kernel: Kernel,
    settings: Settings,
    problems: Problems,
    classes: np.ndarray | None = None,
) -> Solutions:
    """With a precomputed kernel, X is its matrix.

    Given each row's class, every problem lies within two of them, and they share kernel rows.
    """
    beta, residual, outcomes = _core.solve(
        core_matrix(Storage.suiting(X, kernel).arrange(X, settings.threads)),
        kernel.for_core(),
        problems,
        settings.for_core(problems.tol.max()),
        segments_of(classes),
        settings.threads,
        partial(progress.report, "Training"),
    )
    return Solutions(beta, residual, outcomes.view(OUTCOME))


def segments_of(classes: np.ndarray | None) -> np.ndarray | None:
    """The core wants no gaps in the classes' numbers."""
    if classes is None:
        return None
    return (np.cumsum(np.bincount(classes) > 0, dtype=np.int32) - 1)[classes]
