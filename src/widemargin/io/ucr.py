"""The UCR archive's text files: no header, a series a line, the label first, NaN for padding."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from widemargin.io import numbers, series
from widemargin.io.dataset import DataError, Dataset
from widemargin.io.grid import plain_cell
from widemargin.io.profile import is_word
from widemargin.io.request import Request
from widemargin.io.selection import looks_like_classes
from widemargin.io.sheet import Sheet
from widemargin.io.source import Line, Row, in_chunks


def recognises(sheet: Sheet, request: Request) -> bool:
    """Whether a table is a UCR file: by the training data if there is any, else by its name."""
    if sheet.names or request.is_log or request.format or request.target not in (None, 1, "1"):
        return False
    first, last = (numbers.parse([row[at] for _, row in sheet.sample]) for at in (0, -1))
    if like := request.like:
        may_end_in_labels = like.format != "ucr" and sheet.width - 1 == like.n_features
        return like.is_series and (_are_whole(first[~np.isinf(first)]) or not may_end_in_labels)
    if not re.search(r"_(TRAIN|TEST)(\.\w+)*$", str(request.path)) or not _are_whole(first):
        return False
    if 2 * sum(map(is_word, column := [row[-1] for _, row in sheet.sample])) > len(column):
        return False
    if ".csv" in request.name and request.target is None and looks_like_classes(last):
        return False
    request.note("read as a UCR file: a series a line, with the label first")
    return True


def read(rows: Iterable[Row], request: Request) -> Iterator[Dataset]:
    request.allow_only("a UCR file has its label first", 1)
    labelled = None
    for cases in in_chunks(((line, "\0".join(cells)) for line, cells in rows), request):
        if labelled is None:
            labelled = _has_labels(cases, request)
        labels, values = [], []
        for line, text in cases:
            if labelled:
                label, _, text = text.partition("\0")
                if not text.strip("\0"):
                    raise DataError(f"line {line} has a label but no series")
                labels.append(plain_cell(label))
            values.append(series.without_padding(series.values(text, "\0", line)[None]))
        X = series.arranged(values, [line for line, _ in cases])
        dataset = series.dataset("ucr", X, labels if labelled else None, None, request)
        has_classes = dataset.y is not None and dataset.y.dtype != float
        yield replace(dataset, task="classification") if has_classes else dataset


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.all(np.isfinite(values) & (values == np.round(values))))


def _has_labels(cases: list[Line], request: Request) -> bool:
    if request.target is not None or not request.like:
        return request.target is not False
    widths, length = {text.count("\0") + 1 for _, text in cases}, request.like.n_features
    ends_blank = any(text.endswith("\0") for _, text in cases)
    if length and widths in ({length}, {length + 1}) and not ends_blank:
        return widths == {length + 1}
    first = numbers.parse([text.partition("\0")[0] for _, text in cases])
    labelled = _are_whole(first[~np.isinf(first)])
    request.note(f"took each line to start with a {'label' if labelled else 'value, not a label'}")
    return labelled
