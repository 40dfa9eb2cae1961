"""The .ts format of sktime and aeon: `@` tags, then a case a line, with `:` between channels."""

import re
from collections.abc import Iterator

import numpy as np

from widemargin.io import dates, limits, numbers, series
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError, Dataset, Kind
from widemargin.io.grid import plain_cell, tidy
from widemargin.io.request import Request
from widemargin.io.source import Line, in_chunks, statements

_POINT = re.compile(r"\(([^(),]*),([^(),]*)\)")


class _Tags(dict[str, list[str]]):
    """The words after each tag, which are taken from the rows up to @data."""

    def __init__(self, rows: Iterator[Line]) -> None:
        for line, text in rows:
            tag, *words = text.split()
            if tag.lower() == "@data":
                break
            if not tag.startswith("@"):
                raise DataError(f"line {line}: expected an @ tag or @data, not {shown(text)}")
            self[tag.lower()] = words
        else:
            raise DataError("there is no @data line")
        self.has_timestamps = self._is_true("@timestamps")
        self.label_kind: Kind | None = "number" if self._is_true("@targetlabel") else None
        if self._is_true("@classlabel"):
            self.label_kind = "nominal"
        self.classes = {tidy(word).lower() for word in self.get("@classlabel", [])[1:]}
        channels = self._count("@dimensions") or self._count("@dimension")
        self.channels = 1 if self._is_true("@univariate") else channels
        self.length = self._count("@serieslength") if self._is_true("@equallength") else None

    def _is_true(self, tag: str) -> bool:
        word = (self.get(tag) or ["false"])[0].lower()
        if word not in ("true", "false"):
            raise DataError(f"{tag} must be true or false, not {shown(word)}")
        return word == "true"

    def _count(self, tag: str) -> int | None:
        word = "".join(self.get(tag, []))
        return int(word) if re.fullmatch("[0-9]{1,9}", word) else None


def read(text: Iterator[Line], request: Request) -> Iterator[Dataset]:
    request.allow_only("a .ts file declares its labels")
    rows = statements(text, comments="#%")
    header = _Tags(rows)
    if header.has_timestamps:
        request.note("used the timestamps to order and align the values, but not their spacing")
    for numbered in in_chunks(rows, request):
        cases, labels = zip(*(_case(header, *row) for row in numbered), strict=True)
        X = series.arranged(list(cases), [line for line, _ in numbered])
        kind = header.label_kind
        is_labelled = kind is not None and request.target is None
        yield series.dataset("ts", X, list(labels) if is_labelled else None, kind, request)


def _case(header: _Tags, line: int, text: str) -> tuple[np.ndarray, str | None]:
    """The (channels, length) values on one line, and its label."""
    has_label = header.label_kind is not None
    text = text if has_label else text.removesuffix(":")  # aeon ends each channel with one
    parts = re.findall(r"(?:\([^()]*\)|[^:])++", text) if header.has_timestamps else text.split(":")
    label = plain_cell(parts.pop()) if has_label and parts else None
    if not parts or len(parts) != (header.channels or len(parts)):
        expected = f"{header.channels or 'its'} channel(s){' and a label' if has_label else ''}"
        raise DataError(f"line {line} does not have {expected}, with ':' between them")
    if label and header.label_kind == "number" and np.isinf(numbers.parse(label)[0]):
        raise DataError(f"line {line}: the target {shown(label)} is not a finite number")
    if label and header.classes and label.lower() not in header.classes:
        raise DataError(f"line {line}: the label {shown(label)} is not among those of @classLabel")

    if header.has_timestamps:
        return _aligned([_stamped(part, line) for part in parts]), label
    channels = [series.values(part, ",", line) for part in parts]
    length = max(map(len, channels))
    if length != (header.length or length):
        raise DataError(f"line {line} has {length} values, but @seriesLength is {header.length}")
    limits.check_packing(8 * len(channels) * length, len(text))
    case = np.full((len(channels), length), np.nan)
    for row, channel in zip(case, channels, strict=True):
        row[: len(channel)] = channel
    return case, label


def _stamped(text: str, line: int) -> dict[float, float]:
    """A channel of (time,value) points."""
    points = _POINT.findall(text)
    if not points or _POINT.sub("", text).strip(", \t"):
        raise DataError(f"line {line}: {shown(text)} is not a list of (time,value) points")
    values = series.values(",".join(value for _, value in points), ",", line)
    times = numbers.parse(",".join(time for time, _ in points), ",")
    if not np.isfinite(times).all():
        moments = dates.parse([time.strip() or None for time, _ in points], dates.ISO)
        if np.isnat(moments).any():
            time = points[np.isnat(moments).argmax()][0]
            raise DataError(f"line {line}: the time {shown(time)} is no number or ISO 8601 date")
        times = moments.astype(np.int64)
    channel = dict(zip(times.tolist(), values, strict=True))
    if len(channel) < len(points):
        raise DataError(f"line {line} has two values for one time")
    return channel


def _aligned(channels: list[dict[float, float]]) -> np.ndarray:
    times = sorted(set().union(*channels))
    limits.check_packing(8 * len(channels) * len(times), 8 * len(times))
    return np.array([[channel.get(time, np.nan) for time in times] for channel in channels])
