"""The training rows, as something that dual problems can be solved on."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from widemargin import _core, progress
from widemargin.svm.dual import Problem, Solution, Status
from widemargin.svm.kernels import Kernel
from widemargin.svm.storage import Storage, core_matrix


class Settings(NamedTuple):
    threads: int
    cache_size: float = 200
    max_iter: int = -1
    shrinking: bool = True
    precision: str = "auto"

    def for_core(self, tol: float) -> Any:
        return _core.Settings(
            max_iterations=sys.maxsize
            if self.max_iter < 0
            else min(int(self.max_iter), sys.maxsize),
            cache_bytes=int(min(float(self.cache_size), 2**40) * 2**20),
            shrinking=bool(self.shrinking),
            allow_float32=bool(self.precision == "auto" and tol >= 1e-5),
        )


class TrainingRows(Protocol):
    """What an estimator needs of its training rows, wherever they are."""

    def solve(
        self, problems: Sequence[Problem], classes: np.ndarray | None = None
    ) -> list[Solution]:
        """Solve each problem. Given each row's class, every problem lies within two of them."""

    def take(self, rows: np.ndarray) -> Any:
        """These rows of X."""

    def origin_term(self, coef: Callable[[], Any]) -> np.ndarray | float:
        """What a linear model's intercepts lose, if the solver saw X from another origin."""


class LocalRows:
    """Training rows in this process's memory. With a precomputed kernel, X is the kernel matrix."""

    def __init__(
        self, X: Any, kernel: Kernel, settings: Settings, move_linear: bool = False
    ) -> None:
        self.X, self.kernel, self.settings = X, kernel, settings
        self.storage = Storage.suiting(X, kernel, move_linear)
        self.matrix = core_matrix(self.storage.arrange(X))

    def solve(
        self, problems: Sequence[Problem], classes: np.ndarray | None = None
    ) -> list[Solution]:
        tol = min(problem.tol for problem in problems)
        results = _core.solve(list(problems), **self._setting(tol, classes))
        return [Solution._make((*fields, Status(status))) for *fields, status in results]

    def solve_stack(
        self, stack: Problem, ends: np.ndarray, classes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Solve problems of one group each, which lie end to end in the arrays of `stack`.

        Returns β for them all, and four rows: each problem's threshold, gap, iterations and status.
        """
        beta, summary = _core.solve_stack(stack, ends, **self._setting(stack.tol, classes))
        return beta, summary.reshape(4, -1)

    def _setting(self, tol: float, classes: np.ndarray | None) -> dict[str, Any]:
        return {
            "data": self.matrix,
            "kernel": self.kernel.for_core(),
            "settings": self.settings.for_core(tol),
            "segments": None if classes is None else classes.astype(np.int32),
            "threads": self.settings.threads,
            "report": lambda done: progress.report("Training", done),
        }

    def take(self, rows: np.ndarray) -> Any:
        if not isinstance(self.X, np.ndarray):
            return self.X[rows]
        taken = np.empty((len(rows), self.X.shape[1]))
        _core.take_rows(self.X, rows, taken, self.settings.threads)
        return taken

    def origin_term(self, coef: Callable[[], Any]) -> np.ndarray | float:
        if self.kernel.name != "linear" or self.storage.origin is None:
            return 0.0
        return self.storage._replace(origin=None).arrange(coef()) @ self.storage.origin
