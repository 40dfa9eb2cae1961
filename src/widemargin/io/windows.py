"""Sensor logs: cutting a long table of readings into series of one length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io import limits, readings, tabular
from widemargin.io.columns import TextColumn, shown, some
from widemargin.io.dataset import Column, DataError, Dataset, Windows
from widemargin.io.pace import ROWS_MEASURED, Timings
from widemargin.io.request import Request
from widemargin.io.selection import position_of
from widemargin.io.table import RawTable
from widemargin.io.units import in_name
from widemargin.text import option

_EPOCH = np.datetime64(0, "us")


def windows_of(tables: Iterable[RawTable], request: Request) -> Iterator[Dataset]:
    """The windows, in the order in which they end. Each group's last rows join the next chunk."""
    plan, layout = _plan(request), request.like
    timings = Timings(plan, request)
    held_X, held, count, longest, found = None, None, 0, 0, 0
    chunks = tabular.datasets((_with_origins(t, plan, request) for t in tables), request)
    for data, described in _measured(chunks, timings):
        X = pd.concat([held_X, pd.DataFrame(data.X, columns=data.feature_names)])
        rows = pd.concat([held, described], ignore_index=True)
        order = readings.by_group(rows)
        if not plan.gap:  # A model that saved a gap learnt from readings as they came.
            order = order[~readings.are_blank(X, rows)[order]]
        X, rows = X.iloc[order], rows.iloc[order]
        timing = timings.of(rows)
        if not count:
            timings.check_slow(X, timing)
        rows = readings.in_recordings(rows, timing, plan.size)
        if request.in_chunks:
            needed = readings.last_of_each_group(rows, ceil(plan.size / timing.ratio.min()) + 2)
            held_X, held = X[needed], rows[needed]
        X, rows = readings.resampled(X, rows, timing.ratio)
        firsts = _firsts(rows, count, plan, timing, request)
        if len(firsts):
            limits.check_size(8 * len(firsts) * plan.size * X.shape[1])
            places = firsts[:, None] + np.arange(plan.size)
            reasons = {} if layout else {n: readings.why_no_channel(X[n], places) for n in X}
            columns = layout.columns if layout else _channels(data, reasons, request)
            layout = replace(data.layout, columns=columns, is_series=True, windows=timings.plan)
            values = X[[c.name for c in columns]].to_numpy(float)[places].transpose(0, 2, 1).copy()
            yield _cases(replace(data, X=values, layout=layout), rows.iloc[firsts])
        count, found = count + len(data), found + len(firsts)
        if not found:
            longest = max(longest, rows.groupby("recording")["source"].nunique().max())
    if not found and longest >= plan.size:
        raise DataError(f"the readings keep no steady pace in {shown(plan.time)} for one window")
    if not found:
        label = f"one label in {shown(data.target_name)}, " if count and data.target_name else ""
        fault = (
            f"{option('window', plan.size)} fits nowhere: at most {longest:,} rows in turn have "
            f"{label}one group and no gap in time"
        )
        if label and not request.like:
            fault += f". If those are not the labels, give {option('target', ...)}"
        raise DataError(fault)


def _measured(
    chunks: Iterable[Dataset], timings: Timings
) -> Iterator[tuple[Dataset, pd.DataFrame]]:
    """Each chunk and its rows' description, once its groups' timings are known.

    That waits for later rows, so that no pace depends on where a chunk ends.
    """
    waiting: list[tuple[Dataset, pd.DataFrame]] = []

    def release() -> tuple[Dataset, pd.DataFrame]:
        ahead = pd.concat([rows for _, rows in waiting], ignore_index=True)
        timings.measure(ahead, waiting[0][1]["row"].max())
        return waiting.pop(0)

    count = 0
    groups: dict[Any, int] = {}
    for data in filter(len, chunks):
        waiting.append((data, _described(data, count, groups)))
        count += len(data)
        while count - waiting[0][1]["row"].max() >= ROWS_MEASURED:
            yield release()
    while waiting:
        yield release()


def _firsts(
    rows: pd.DataFrame, after: int, plan: Windows, timing: readings.Timing, request: Request
) -> np.ndarray:
    """The place of the first reading of each sound window that ends after the row `after`."""
    if np.any((np.diff(rows["tick"]) > 1) & (np.diff(rows["source"]) == 1)):
        request.note("filled in lost readings, from those on each side")
    firsts = readings.windows_after(rows, after, plan.size, plan.step)
    if not (are_sound := readings.keep_pace(rows, firsts, plan.size, timing)).all():
        request.note(f"left out windows in which the readings change pace, by {shown(plan.time)}")
    return firsts[are_sound]


def _described(data: Dataset, rows_before: int, groups: dict[Any, int]) -> pd.DataFrame:
    """The rows as `readings` takes them. New groups get the next numbers in `groups`."""
    given = {"y": data.y, "labels": data.labels, "row": rows_before + 1 + np.arange(len(data))}
    given["who"] = np.zeros(len(data), int)
    if data.groups is not None:
        codes, names = pd.factorize(data.groups, use_na_sentinel=False)
        given["who"] = np.array([groups.setdefault(str(n), len(groups)) for n in names])[codes]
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
        is_later = name and request.like and table.layout.header
        if name and is_later and table.find(name) is None:  # it may have gained or lost its unit
            stem = in_name(name)[0].casefold()
            name = next((own for own in table.names if in_name(own)[0].casefold() == stem), name)
        if name and is_later and table.find(name) is None:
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
