"""`svm-scale`'s range file.

y                       only if the labels are scaled
lower upper
least greatest
x
lower upper
index least greatest    for each feature
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.exchange.libsvm.data import opened
from widemargin.exchange.libsvm.model_file import in_full
from widemargin.io.atomic import StrPath
from widemargin.io.limits import MAX_FEATURE_INDEX
from widemargin.io.request import Request
from widemargin.io.source import Line, Source, lines

Interval = tuple[Any, Any]


class Ranges(NamedTuple):
    """Each feature's range is mapped to `limits`. One that has no range is dropped."""

    limits: Interval
    indices: np.ndarray  # ascending
    least: np.ndarray
    greatest: np.ndarray
    y: tuple[Interval, Interval] | None = None  # the labels' limits, and their range

    def text(self) -> str:
        labels = ["y", *map(in_full, self.y)] if self.y else []
        features = map(in_full, zip(self.indices, self.least, self.greatest, strict=True))
        return "\n".join([*labels, "x", in_full(self.limits), *features]) + "\n"

    @classmethod
    def read(cls, path: StrPath) -> Self:
        with opened(path) as file:
            numbered = lines(Source(file, Request(path)).text())
            return cls._parse((number, line) for number, line in numbered if line.strip())

    @classmethod
    def _parse(cls, rest: Iterator[Line]) -> Self:
        def take() -> Line:
            if line := next(rest, None):
                return line
            raise ValueError("the range file is empty or truncated")

        y, (number, section) = None, take()
        if section.strip() == "y":
            y = _limits(take()), _numbers(take(), "least greatest")
            number, section = take()
        if section.strip() != "x":
            raise ValueError(f"line {number} is not 'x', so this is no range file of svm-scale's")
        limits, previous, features = _limits(take()), -1, []
        for line in rest:
            features.append(feature := _numbers(line, "index least greatest"))
            if feature[0] % 1 or not previous < feature[0] <= MAX_FEATURE_INDEX:
                wanted = f"whole numbers that ascend, up to {MAX_FEATURE_INDEX:,}"
                raise ValueError(f"line {line[0]}: feature indices must be {wanted}")
            previous = feature[0]
        indices, least, greatest = np.reshape(features, (-1, 3)).T
        return cls(limits, indices.astype(np.int64), least, greatest, y)


def _limits(line: Line) -> Interval:
    lower, upper = _numbers(line, "lower upper")
    if not lower < upper:
        raise ValueError(f"line {line[0]}: the lower limit must be below the upper")
    return lower, upper


def _numbers(line: Line, names: str) -> Any:
    with suppress(ValueError):
        values = tuple(map(float, line[1].split()))
        if len(values) == len(names.split()) and all(map(math.isfinite, values)):
            return values
    raise ValueError(f"line {line[0]} is not '{names}', as finite numbers")
