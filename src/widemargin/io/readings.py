"""A log's readings: which of them make a window, and which columns are channels."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from widemargin.io import limits
from widemargin.text import option

# In these functions, `rows` describes the readings in the order of the log. It has each one's `row`
# number, its group's number `who`, and perhaps its label `y` and its time in `seconds`.

# As shares of a window: the longest run of lost readings that is filled in, the fewest readings
# that must be real, and how far its duration may be from the usual.
_LONGEST_FILLED, _FEWEST_REAL, _MOST_OFF_PACE = 0.1, 1 / 3, 0.25
_ROUNDING = 1e-6


class Clock(NamedTuple):
    """How to take a group's stamps. A step of up to `gap` leads to the very next reading.

    In a longer one, a reading is lost for each `interval` past the usual `step`; without those two
    it is a break. `ratio` is how many readings at the pace of training go to one of these.
    """

    gap: Any
    step: Any = np.nan
    interval: Any = np.nan
    ratio: Any = 1.0


def by_group(rows: pd.DataFrame) -> np.ndarray:
    """The order that puts each group's readings together."""
    return np.argsort(rows["who"].to_numpy(), kind="stable")


def steps_of(rows: pd.DataFrame) -> np.ndarray:
    """The time from each reading to the next; NaN where the group changes."""
    steps = np.diff(rows["seconds"]) if "seconds" in rows else 0
    return np.where(np.diff(rows["who"]) != 0, np.nan, steps)


def in_recordings(rows: pd.DataFrame, clock: Clock, size: int) -> pd.DataFrame:
    """The rows with their `recording`, named by its first row, and their `tick` in it, from 0.

    Lost readings have ticks too. Rows that have both from an earlier chunk keep them, and new rows
    count on from there.
    """
    steps, places = np.append(np.nan, steps_of(rows)), np.arange(len(rows))
    lost = np.where(steps <= clock.gap, 0, np.round((steps - clock.step) / clock.interval))
    goes_on = (steps >= 0) & (lost * clock.ratio <= _LONGEST_FILLED * size)
    if "y" in rows:
        goes_on[1:] &= np.diff(pd.factorize(rows["y"])[0]) == 0
    firsts = np.maximum.accumulate(places * ~goes_on)
    ticks = np.where(goes_on, 1 + lost, 0).astype(int).cumsum()
    known = rows.reindex(columns=["recording", "tick"]).iloc[firsts]
    known = known.fillna({"recording": rows["row"], "tick": 0}).to_numpy(int)
    return rows.assign(recording=known[:, 0], tick=known[:, 1] + ticks - ticks[firsts])


def resampled(
    X: pd.DataFrame, rows: pd.DataFrame, ratio: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each recording at the pace of training, with each `reading` numbered from 0.

    A reading lies on the line between the two nearest that were taken. It is described by the later
    of them, whose place among the rows is its `source`.
    """
    places = rows["tick"].to_numpy() * ratio
    is_first = np.diff(rows["recording"], prepend=0) != 0
    before = np.where(is_first, places - 2 * _ROUNDING, np.roll(places, 1))
    last = np.floor(places + _ROUNDING).astype(int)
    counts = last - np.floor(before + _ROUNDING).astype(int)
    if np.all(ratio == 1) and np.all(counts == 1):
        return X, rows.assign(reading=last, source=np.arange(len(rows)))
    limits.check_size(8 * int(counts.sum()) * (X.shape[1] + rows.shape[1]))
    source = np.repeat(np.arange(len(rows)), counts)
    reading = last[source] - (counts.cumsum()[source] - 1 - np.arange(len(source)))
    between = np.flatnonzero(places[source] - reading > _ROUNDING)
    later = source[between]
    share = (places[later] - reading[between]) / (places[later] - before[later])
    taken = X.iloc[source].copy()
    for name in X.columns[X.dtypes == np.float64]:
        values = X[name].to_numpy()
        column = values[source]
        column[between] += share * (values[later - 1] - values[later])
        taken[name] = column
    return taken, rows.iloc[source].assign(reading=reading, source=source)


def roughness(X: pd.DataFrame) -> float:
    """How unlike the next a reading is: near 0 if they follow a curve, and 1 for noise."""
    channels = X.select_dtypes(float)
    return float((channels.diff().var() / (2 * channels.var())).mean())


def keep_pace(rows: pd.DataFrame, firsts: np.ndarray, size: int, clock: Clock) -> np.ndarray:
    """Whether each window of `resampled` rows has enough real readings, and its usual duration."""
    if "seconds" not in rows:
        return np.ones(len(firsts), bool)
    source, seconds = rows["source"].to_numpy(), rows["seconds"].to_numpy()
    at, lasts = source[firsts], firsts + size - 1
    is_real = source[lasts] - at + 1 >= _FEWEST_REAL * size
    ticks = rows["tick"].to_numpy()
    usual = (ticks[lasts] - ticks[firsts]) * clock.interval[at]
    off = abs(seconds[lasts] - seconds[firsts] - usual)
    return is_real & ~(off > _MOST_OFF_PACE * usual + clock.gap[at])


def windows_after(rows: pd.DataFrame, row: int, size: int, step: int) -> np.ndarray:
    """The place of the first reading of each window that ends after `row`, in the log's order."""
    start = rows["reading"] + 1 - size
    ends = np.flatnonzero((start >= 0) & (start % step == 0) & (rows["row"] > row))
    return ends[np.argsort(rows["row"].to_numpy()[ends], kind="stable")] + 1 - size


def last_of_each_group(rows: pd.DataFrame, count: int) -> np.ndarray:
    return rows.groupby("who").cumcount(ascending=False).to_numpy() < count


def why_no_channel(column: pd.Series, windows: np.ndarray) -> str | None:
    """Some columns only tell when or on whom a window was taken. `windows` are rows of places."""
    if column.dtype != float:
        return "not numbers"
    if not np.any(steps := np.nan_to_num(np.diff(column.to_numpy()[windows]))):
        return f"constant in each window (for subjects, give {option('groups')})"
    if np.mean(steps > 0) > 0.99 and np.mean(np.diff(column) > 0) > 0.99:
        return f"always rising (for a clock, give {option('time')})"
    return None
