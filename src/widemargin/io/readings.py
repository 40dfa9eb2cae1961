"""A log's readings: which of them make a window, and which columns are channels."""

import numpy as np
import pandas as pd

from widemargin.text import option

# In these functions, `rows` describes the readings in the order of the log. It has each one's `row`
# number, and perhaps its `group`, its label `y` and its time in `seconds`.


def by_group(rows: pd.DataFrame) -> np.ndarray:
    """The order that puts each group's readings together."""
    return np.argsort(_codes(rows, "group"), kind="stable")


def steps_of(rows: pd.DataFrame) -> np.ndarray:
    """The time from each reading to the next; NaN where the group or the label changes."""
    changes = (np.diff(_codes(rows, "group")) != 0) | (np.diff(_codes(rows, "y")) != 0)
    return np.where(changes, np.nan, np.diff(rows["seconds"]) if "seconds" in rows else 0)


def in_recordings(rows: pd.DataFrame, gap: float) -> pd.DataFrame:
    """The rows with their `recording`, named by its first row, and their `reading` in it, from 0.

    Rows that have both from an earlier chunk keep them, and new rows count on from there.
    """
    steps, places = steps_of(rows), np.arange(len(rows))
    firsts = np.maximum.accumulate(places * np.append(False, ~((steps >= 0) & (steps <= gap))))
    known = rows.reindex(columns=["recording", "reading"]).iloc[firsts]
    known = known.fillna({"recording": rows["row"], "reading": 0}).to_numpy(int)
    return rows.assign(recording=known[:, 0], reading=known[:, 1] + places - firsts)


def windows_after(rows: pd.DataFrame, row: int, size: int, step: int) -> np.ndarray:
    """The place of the first reading of each window that ends after `row`, in the log's order."""
    start = rows["reading"] + 1 - size
    ends = np.flatnonzero((start >= 0) & (start % step == 0) & (rows["row"] > row))
    return ends[np.argsort(rows["row"].to_numpy()[ends])] + 1 - size


def last_of_each_group(rows: pd.DataFrame, count: int) -> np.ndarray:
    return rows.groupby(_codes(rows, "group")).cumcount(ascending=False).to_numpy() < count


def why_no_channel(column: pd.Series, windows: np.ndarray) -> str | None:
    """Some columns only tell when or on whom a window was taken. `windows` are rows of places."""
    if column.dtype != float:
        return "not numbers"
    if not np.any(steps := np.nan_to_num(np.diff(column.to_numpy()[windows]))):
        return f"constant in each window (for subjects, give {option('groups')})"
    if np.mean(steps > 0) > 0.99 and np.mean(np.diff(column) > 0) > 0.99:
        return f"always rising (for a clock, give {option('time')})"
    return None


def _codes(rows: pd.DataFrame, name: str) -> np.ndarray:
    return pd.factorize(rows[name])[0] if name in rows else np.zeros(len(rows), int)
