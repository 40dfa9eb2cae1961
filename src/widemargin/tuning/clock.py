"""When a search must stop, to leave time for the final fit."""

from math import inf
from time import monotonic

from widemargin.engine.folds import FOLDS
from widemargin.tuning.objective import Objective, Path


class Clock:
    """The `seconds` count from its making. It is never up before a path has been scored."""

    def __init__(self, seconds: float | None) -> None:
        self.rows = 0  # of the final fit
        self._started = monotonic()
        self._deadline = inf if seconds is None else self._started + seconds
        self.is_up = False

    def start(self) -> None:
        """The work on a path begins."""
        self._started = monotonic()

    def lap(self, path: Path, sample: Objective) -> None:
        """This path is scored. Time is up unless another like it and the final fit have room.

        A fit's time is taken to grow with the square of its rows.
        """
        now = monotonic()
        seconds, self._started = now - self._started, now
        work = len(path.Cs) * sum(len(train) ** 2 for train, _ in sample.splits)
        fits = 1 + FOLDS if getattr(sample.estimator, "probability", False) else 1
        self.is_up = now + seconds + fits * seconds * self.rows**2 / work > self._deadline
