"""Sensor logs: cutting a long table of readings into series of one length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import limits, readings, tabular
from widemargin.io.columns import TextColumn, shown, some
from widemargin.io.dataset import Column, DataError, Dataset, Windows
from widemargin.io.request import Request
from widemargin.io.selection import position_of
from widemargin.io.table import RawTable
from widemargin.text import option

_EPOCH = np.datetime64(0, "us")


def windows_of(tables: Iterable[RawTable], request: Request) -> Iterator[Dataset]:
    """The windows, in the order in which they end. Each group's last rows join the next chunk."""
    plan, layout = _plan(request), request.like
    X, rows, count, longest = None, None, 0, 0
    for data in tabular.datasets((_with_origins(t, plan, request) for t in tables), request):
        X = pd.concat([X, pd.DataFrame(data.X, columns=data.feature_names)])
        rows = pd.concat([rows, _described(data, count)], ignore_index=True)
        order = readings.by_group(rows)
        X, rows = X.iloc[order], rows.iloc[order]
        plan = _with_pace(plan, readings.steps_of(rows), request)
        rows = readings.in_recordings(rows, plan.gap or 0)
        firsts = readings.windows_after(rows, count, plan.size, plan.step)
        if len(firsts):
            limits.check_size(8 * len(firsts) * plan.size * X.shape[1])
            places = firsts[:, None] + np.arange(plan.size)
            reasons = {} if layout else {n: readings.why_no_channel(X[n], places) for n in X}
            columns = layout.columns if layout else _channels(data, reasons, request)
            layout = replace(data.layout, columns=columns, is_series=True, windows=plan)
            values = X[[c.name for c in columns]].to_numpy(float)[places].transpose(0, 2, 1).copy()
            yield _cases(replace(data, X=values, layout=layout), rows.iloc[firsts])
        count, longest = count + len(data), max(longest, rows["reading"].max() + 1)
        held = readings.last_of_each_group(rows, plan.size)
        X, rows = X[held], rows[held]
    if longest < plan.size:
        label = f"one label in {shown(data.target_name)}, " if count and data.target_name else ""
        fault = (
            f"{option('window', plan.size)} fits nowhere: at most {longest:,} rows in turn have "
            f"{label}one group and no gap in time"
        )
        if label and not request.like:
            fault += f". If those are not the labels, give {option('target', ...)}"
        raise DataError(fault)


def _described(data: Dataset, rows_before: int) -> pd.DataFrame:
    given = {"y": data.y, "labels": data.labels, "row": rows_before + 1 + np.arange(len(data))}
    own = {name: pd.Series(v, dtype=v.dtype) for name, v in given.items() if v is not None}
    return pd.concat([pd.DataFrame(own), data.origins], axis="columns")


def _plan(request: Request) -> Windows:
    """What is not asked for is as in training."""
    known = (request.like and request.like.windows) or Windows(request.window or 0, 0)
    size, time = request.window or known.size, request.time or known.time
    step, group = request.step or known.step or size, request.groups or known.group
    return replace(known, size=int(size), step=int(step), time=time, group=group)


def _with_origins(table: RawTable, plan: Windows, request: Request) -> RawTable:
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


def _channels(data: Dataset, reasons: dict[str, Any], request: Request) -> tuple[Column, ...]:
    for name in (name for name in reasons if reasons[name] and name not in request.strings):
        request.note(f"{shown(name)} is no channel: it is {reasons[name]}")
    if not (channels := tuple(c for c in data.layout.columns if not reasons[c.name])):
        raise DataError(f"no column is a channel of readings, among {some(list(reasons))}")
    request.note(f"each window is a series with the channels {some([c.name for c in channels])}")
    return channels


def _cases(data: Dataset, firsts: pd.DataFrame) -> Dataset:
    """Each window has the label and the group of its first row."""
    y: Any = {name: firsts[name].to_numpy() for name in ("y", "labels") if data.y is not None}
    origins = firsts.assign(start=firsts.get("start", firsts["row"]))
    origins = origins.filter(["group", "start", "recording", "reading"]).reset_index(drop=True)
    groups = origins.get("group", origins["recording"]).to_numpy()
    return replace(data, **y, groups=groups, weights=None, origins=origins)
