"""How fast a log's readings come, and how that stands to the pace of training."""

from dataclasses import replace
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from widemargin.io import readings
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Windows
from widemargin.io.readings import Clock
from widemargin.io.request import Request
from widemargin.text import option

# A group's pace is that of its readings in this many rows of the log, from its first. A group with
# few readings there has the pace of the log's first rows.
ROWS_MEASURED, _FEWEST_OF_A_GROUP = 10_000, 300
# Slower readings lack too much of the signal, and far faster ones are timed in another unit.
_SLOWEST, _FASTEST = 2.6, 1 / 25
# A sine wave with six readings to its period has this roughness.
_LITTLE_SLOWER, _ROUGHEST = 1.25, 0.5
# A pace is as sure as the means of a few parts of the readings agree, within these bounds.
_SAME_PACE, _MOST_DOUBT, _PARTS = 0.03, 0.25, 8


class Pace(NamedTuple):
    """Readings are on average `interval` apart, give or take the share `doubt`.

    Their stamps rise by `step`, which is more if several share one. Past `gap`, some are lost.
    """

    interval: float
    doubt: float
    step: float
    gap: float

    @classmethod
    def of(cls, steps: np.ndarray) -> Self | None:
        """A gap is half as long again as the usual step, or more where the clock is unsteady."""
        if not (rising := steps[steps > 0]).size:
            return None
        low, step, high = np.quantile(rising, [0.1, 0.5, 0.75]).tolist()
        gap = max(1.5 * step, high + 4 * (high - low))
        usual = steps[(steps >= 0) & (steps <= gap)]
        means = [part.mean() for part in np.array_split(usual, min(_PARTS, len(usual)))]
        doubt = _SAME_PACE + 3 * np.std(means) / np.sqrt(len(means)) / usual.mean()
        return cls(float(usual.mean()), min(doubt, _MOST_DOUBT), step, gap)


class Clocks:
    """Each group's Clock, and the `plan` with the pace that all are brought to."""

    def __init__(self, plan: Windows, request: Request) -> None:
        self.plan, self._request = plan, request
        self._known: list[Clock] = []  # by `who`, which numbers the groups as they first occur
        self._common: Pace | None = None

    def measure(self, rows: pd.DataFrame, last: int) -> None:
        """Add the groups that start by row `last`. The rows go on for ROWS_MEASURED after that."""
        rows = rows.iloc[readings.by_group(rows)]
        steps, numbers = readings.steps_of(rows), rows["row"].to_numpy()
        if np.sum(steps < 0) > np.sum(steps > 0):
            time = shown(self.plan.time)
            raise DataError(f"the time in {time} runs backwards; start with the earliest")
        if not self._known:
            self._common = Pace.of(steps[numbers[1:] <= ROWS_MEASURED])
        paces, own = [], []
        starts = np.flatnonzero(np.diff(rows["who"], prepend=-1))
        is_new = (rows["who"].to_numpy()[starts] >= len(self._known)) & (numbers[starts] <= last)
        for start, end in np.c_[starts, [*starts[1:], len(rows)]][is_new].tolist():
            count = np.searchsorted(numbers[start:end], numbers[start] + ROWS_MEASURED)
            pace = Pace.of(steps[start:][: count - 1]) if count >= _FEWEST_OF_A_GROUP else None
            paces.append(pace or self._common)
            own += [pace] if pace else []
        if self.plan.interval is None and not self._request.like:
            intervals = [pace.interval for pace in own or [self._common] if pace]
            self.plan = replace(self.plan, interval=median_low(intervals) if intervals else None)
        clocks = {pace: self._clock(pace) for pace in dict.fromkeys(paces)}
        self._known += [clocks[pace] for pace in paces]

    def of(self, rows: pd.DataFrame) -> Clock:
        """A Clock of arrays, with a value for each of the rows."""
        return Clock(*np.array(self._known).T[:, rows["who"]])

    def check_slow(self, X: pd.DataFrame, clock: Clock) -> None:
        """Refuse a slower later log if its readings do not show what lay between them."""
        request, is_slow = self._request, clock.ratio > _LITTLE_SLOWER
        if request.like and not request.force and readings.roughness(X[is_slow]) > _ROUGHEST:
            interval = clock.interval[is_slow][0]
            self._refuse(interval, "at that pace they change too fast to fill in those between")

    def _clock(self, pace: Pace | None) -> Clock:
        plan, request = self.plan, self._request
        if pace is None:
            return Clock(gap=np.inf if plan.interval is None else 1.5 * plan.interval)
        wanted = plan.interval or pace.interval
        if plan.gap and 0.8 < pace.step / wanted < 1.25:
            return Clock(plan.gap)  # A model that saved a gap learnt from readings as they came.
        clock, ratio = Clock(pace.gap, pace.step, pace.interval), pace.interval / wanted
        if abs(ratio - 1) <= pace.doubt:
            return clock
        if _FASTEST <= ratio <= _SLOWEST:
            request.note(f"resampled the log where the {self._contrast(pace.interval)}")
            return clock._replace(ratio=float(Fraction(ratio).limit_denominator(200)))
        if not request.like:
            request.note(f"left out each group whose {self._contrast(pace.interval)}")
            return Clock(gap=-1)
        if not request.force:
            reason = "that pace is too different to convert, or the time is in another unit"
            self._refuse(pace.interval, reason)
        request.note(f"took the log as it is, though the {self._contrast(pace.interval)}")
        return clock

    def _contrast(self, interval: float) -> str:
        others = "in training" if self._request.like else "in most groups"
        return f"readings are {interval:.3g} apart, and {others} {self.plan.interval:.3g}"

    def _refuse(self, interval: float, reason: str) -> None:
        fault = f"in {shown(self.plan.time)} the {self._contrast(interval)}: {reason}"
        raise DataError(self._request.advised(fault, f"{option('force', True)} overrules this"))
