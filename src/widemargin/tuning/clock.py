"""When a search must stop, to leave time for the final fit."""

from math import inf

from widemargin.deadline import Deadline
from widemargin.engine.folds import FOLDS
from widemargin.tuning.objective import Objective, Path


class Clock:
    """The `seconds` count from its making. It is never up before a path has been scored."""

    def __init__(self, seconds: float | None) -> None:
        self.rows = 0  # of the final fit
        self._deadline = Deadline.after(seconds)
        self._left = self._deadline.seconds_left
        self.is_up = False

    def start(self) -> None:
        """The work on a path begins."""
        self._left = self._deadline.seconds_left

    def lap(self, path: Path, sample: Objective) -> None:
        """This path is scored. Time is up unless another like it and the final fit have room.

        A fit's time is taken to grow with the square of its rows, or a linear one's in step.
        """
        if self._left == inf:
            return
        before, self._left = self._left, self._deadline.seconds_left
        seconds = before - self._left
        power = 1 if path.kernel.name == "linear" else 2
        work = len(path.Cs) * sum(len(train) ** power for train, _ in sample.splits)
        fits = 1 + FOLDS if getattr(sample.estimator, "probability", False) else 1
        self.is_up = seconds + fits * seconds * self.rows**power / work >= self._left
