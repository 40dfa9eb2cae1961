"""Sensor logs: cutting a long table of readings into series of one length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import limits, tabular
from widemargin.io.columns import TextColumn, shown, some
from widemargin.io.dataset import DataError, Dataset, Windows
from widemargin.io.request import Request
from widemargin.io.selection import position_of
from widemargin.io.table import Table
from widemargin.text import option

_EPOCH = np.datetime64(0, "us")


def windows_of(tables: Iterable[Table], request: Request) -> Iterator[Dataset]:
    """The windows, in the order in which they end. Each group's last rows join the next chunk."""
    plan, layout = _plan(request), request.like
    held, count, longest = None, 0, 0
    for data in tabular.datasets((_with_origins(t, plan, request) for t in tables), request):
        X, rows = pd.DataFrame(data.X, columns=data.feature_names), pd.DataFrame(data.origins)
        given = {"y": data.y, "labels": data.labels}
        labels = {k: pd.Series(v, dtype=v.dtype) for k, v in given.items() if v is not None}
        rows = rows.reindex(X.index).assign(reading=0, **labels)
        rows["row"] = rows["recording"] = count + 1 + np.arange(len(rows))
        if held:
            X, rows = (pd.concat(p, ignore_index=True) for p in zip(held, (X, rows), strict=True))
        groups = _codes(rows, "group")
        order = np.argsort(groups, kind="stable")
        X, rows, groups = X.iloc[order], rows.iloc[order], groups[order]

        breaks = (np.diff(groups) != 0) | (np.diff(_codes(rows, "y")) != 0)
        if "seconds" in rows:
            steps = np.diff(rows["seconds"])
            plan = _with_pace(plan, steps[~breaks], request)
            breaks |= ~((steps >= 0) & (steps <= plan.gap))
        firsts = np.maximum.accumulate(np.arange(len(rows)) * np.append(False, breaks))
        reading = rows["reading"].to_numpy()[firsts] + np.arange(len(rows)) - firsts
        rows = rows.assign(reading=reading, recording=rows["recording"].to_numpy()[firsts])
        is_last = (reading + 1 >= plan.size) & ((reading + 1 - plan.size) % plan.step == 0)
        ends = np.flatnonzero(is_last & (rows["row"] > count))
        ends = ends[np.argsort(rows["row"].iloc[ends].to_numpy())]
        is_held = rows.groupby(groups).cumcount(ascending=False).to_numpy() < plan.size
        held, count = (X[is_held], rows[is_held]), count + len(data)
        longest = max(longest, reading.max() + 1)
        if not len(ends):
            continue
        limits.check_size(8 * len(ends) * plan.size * X.shape[1])
        places = ends[:, None] + np.arange(1 - plan.size, 1)
        channels = [c.name for c in layout.columns] if layout else _channels(X, places, request)
        columns = tuple(column for column in data.layout.columns if column.name in channels)
        layout = replace(data.layout, columns=columns, is_series=True, windows=plan)
        values = X[channels].to_numpy(float)[places].transpose(0, 2, 1).copy()
        yield _cases(replace(data, X=values, layout=layout), rows.iloc[places[:, 0]])
    if longest < plan.size:
        raise DataError(
            f"{option('window', plan.size)} fits nowhere: at most {longest:,} rows in turn have "
            "one label, one group and no gap in time"
        )


def _codes(rows: pd.DataFrame, name: str) -> np.ndarray:
    return pd.factorize(rows[name])[0] if name in rows else np.zeros(len(rows), int)


def _plan(request: Request) -> Windows:
    """What is not asked for is as in training."""
    known = (request.like and request.like.windows) or Windows(request.window or 0, 0)
    size, time = request.window or known.size, request.time or known.time
    step, group = request.step or known.step or size, request.groups or known.group
    return replace(known, size=int(size), step=int(step), time=time, group=group)


def _with_origins(table: Table, plan: Windows, request: Request) -> Table:
    """The table less its columns of time and groups, which a later file may lack."""
    for ignored in request.strings:
        position_of(table, ignored, request)
    for role, name in ("group", plan.group), ("start", plan.time):
        if name and request.like and table.layout.header and table.find(name) is None:
            request.note(f"there is no column {shown(name)}, so it parts no windows")
        elif name:
            table = table.setting_aside(position_of(table, name, request), role)
    if table.origins is not None and "start" in table.origins:
        text = TextColumn(table, table.aside[-1], table.origins["start"].tolist(), request)
        column, times = text.typed(None)
        if column.kind == "string":
            raise DataError(f"the time {shown(plan.time)} must be numbers, times or dates")
        is_date = column.kind == "date"
        table.origins["seconds"] = (times - _EPOCH) / np.timedelta64(1, "s") if is_date else times
    return table


def _with_pace(plan: Windows, steps: np.ndarray, request: Request) -> Windows:
    """A gap is half as long again as the usual step, or more where the clock is unsteady."""
    if np.sum(steps < 0) > np.sum(steps > 0):
        raise DataError(f"the time in {shown(plan.time)} runs backwards; start with the earliest")
    if not (rising := steps[steps > 0]).size:
        return plan
    low, usual, high = np.quantile(rising, [0.1, 0.5, 0.75]).tolist()
    if plan.interval is None:
        return replace(plan, interval=usual, gap=max(1.5 * usual, high + 4 * (high - low)))
    if not 0.8 < usual / plan.interval < 1.25:
        request.note(f"the readings are {usual:.3g} apart, and in training {plan.interval:.3g}")
    return plan


def _channels(X: pd.DataFrame, places: np.ndarray, request: Request) -> list[str]:
    """The columns of numbers, but for those that only tell when or on whom a window was taken."""
    reasons = {}
    for name, column in X.items():
        if column.dtype != float:
            reasons[name] = "not numbers"
        elif not np.any(steps := np.nan_to_num(np.diff(column.to_numpy()[places]))):
            reasons[name] = f"constant in each window (for subjects, give {option('groups')})"
        elif np.mean(steps > 0) > 0.99 and np.mean(np.diff(column) > 0) > 0.99:
            reasons[name] = f"always rising (for a clock, give {option('time')})"
    for name in (name for name in reasons if name not in request.strings):
        request.note(f"{shown(name)} is no channel: it is {reasons[name]}")
    if not (channels := [name for name in X if name not in reasons]):
        raise DataError(f"no column is a channel of readings, among {some(list(X))}")
    request.note(f"cut {len(places):,} windows of {places.shape[1]:,} rows from {some(channels)}")
    return channels


def _cases(data: Dataset, firsts: pd.DataFrame) -> Dataset:
    """Each window has the label and the group of its first row."""
    y: Any = {name: firsts[name].to_numpy() for name in ("y", "labels") if data.y is not None}
    origins = firsts.assign(start=firsts.get("start", firsts["row"]))
    origins = origins.filter(["group", "start", "recording", "reading"]).reset_index(drop=True)
    groups = origins.get("group", origins["recording"]).to_numpy()
    return replace(data, **y, groups=groups, weights=None, origins=origins)
