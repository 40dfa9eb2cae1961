"""LIBSVM's data files as its programs take them: each feature's column is its index."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.engine import sparse as sp
from widemargin.engine.storage import DENSE_ENOUGH, SMALL, compressed
from widemargin.io import libsvm, limits, numbers
from widemargin.io.atomic import StrPath
from widemargin.io.request import Request
from widemargin.io.source import Source


class Features(NamedTuple):
    """Compressed sparse rows, of no fixed width."""

    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, X: Any) -> Self:
        return cls(*compressed(X))

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def width(self) -> int:
        return int(self.indices.max(initial=1)) + 1

    @property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(self.height), np.diff(self.starts))

    def part(self, begin: int, end: int) -> "Features":
        starts = self.starts[begin : end + 1]
        entries = slice(starts[0], starts[-1])
        return Features(self.values[entries], self.indices[entries], starts - starts[0])

    def matrix(self, width: int) -> Any:
        """Dense where the engine would make it so, which needs no SciPy; else CSR."""
        size = self.height * width
        if size > SMALL and len(self.values) < DENSE_ENOUGH * size:
            return sp.csr_array(tuple(self), shape=(self.height, width))
        X = np.zeros((self.height, width))
        X[self.rows, self.indices] = self.values
        return X


class Data(NamedTuple):
    features: Features
    y: np.ndarray | None
    qids: np.ndarray  # -1 is none


def read(path: StrPath) -> Data:
    (data,) = _parts(Request(path))
    return data


def read_chunks(path: StrPath) -> Iterator[Data]:
    return _parts(Request(path, in_chunks=True))


@contextmanager
def opened(path: StrPath) -> Iterator[io.BufferedReader]:
    """A ValueError in the block gets the file's name."""
    try:
        with open(path, "rb") as file:
            yield file
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _parts(request: Request) -> Iterator[Data]:
    rows = None
    with opened(request.path) as file:
        if not request.in_chunks:
            limits.check_size(os.fstat(file.fileno()).st_size)
        parsed = (libsvm.parse(block, line) for line, block in Source(file, request).text())
        for chunk in request.chunks(part for part in parsed if part.labels):
            rows = libsvm.joined(chunk)
            labelled = np.array(list(map(bool, rows.labels)))
            has_labels = libsvm.all_or_none(labelled, rows.lines, "label")
            y = numbers.parse(rows.labels) if has_labels else None
            yield Data(Features(*rows[:3]), y, rows.qids)
        if rows is None:
            raise ValueError("there are no rows of data")
