"""LIBSVM's and SVMlight's sparse lines. cpp/io/libsvm.cpp parses them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from widemargin import _core
from widemargin.io import limits, numbers
from widemargin.io.dataset import Column, DataError, Dataset, Layout
from widemargin.io.request import Request
from widemargin.io.source import Line

_START = re.compile(r"(?:[^\s:]{1,99}\s+)?(?:qid|-?\d+):[^\s:;]*(?:\s|$)")
_LABEL = re.compile(r"[-+.\deE]+|\d+(,\d+)+")
_TAGS = re.compile(r"^[ \t]*(\d+(?:,\d+)+)(?!\S)", re.MULTILINE)
_TAGS_COLUMN = Column("label", "string")


class Rows(NamedTuple):
    """Compressed sparse rows with the indices as written; a qid of -1 or a label of "" is none."""

    values: np.ndarray
    indices: np.ndarray
    row_starts: np.ndarray
    lines: np.ndarray
    qids: np.ndarray
    labels: list[str]


def parse(block: str, first_line: int = 1, labels_per_row: int = 1) -> Rows:
    """The rows in some whole lines. Several labels on a row come with a space between them."""
    try:
        *arrays, labels = _core.parse_libsvm(
            block, first_line, labels_per_row, limits.MAX_FEATURE_INDEX
        )
    except ValueError as error:
        raise DataError(str(error)) from None
    return Rows._make([*arrays, labels.split("\n")[:-1]])


def recognises(head: list[str], request: Request) -> bool:
    """Whether the first line that is more than a label starts with index:value pairs."""
    rows = (line.partition("#")[0].strip() for line in head)
    row = next((row for row in rows if row and not _LABEL.fullmatch(row)), None)
    if row is None:
        return bool(request.like and request.like.format == "libsvm")
    if re.search(r"\.[ct]sv(\.|$)", request.name) and re.search("[,\t]", row):
        return False
    return bool(_START.match(row))


def read(text: Iterator[Line], request: Request) -> Iterator[Dataset]:
    # Slow to import, and LIBSVM's programs need only `parse`.
    from scipy import sparse

    from widemargin.io.columns import objects, whole_if_possible

    request.allow_only("a LIBSVM file has its label first", 1)
    like = request.like or Layout("libsvm")
    base, width = like.index_base, like.n_features or 1
    parsed = (_parse_with_tags(block, line) for line, block in text)
    for chunk in request.chunks(rows for rows in parsed if rows.labels):
        rows = joined(chunk)
        has_zero = not rows.indices.all()
        if base is None:
            base = 0 if has_zero else 1
            if has_zero:
                request.note("feature indices start at 0")
        if has_zero and base == 1:
            line = rows.lines[np.searchsorted(rows.row_starts, rows.indices.argmin(), "right") - 1]
            raise DataError(f"line {line} has feature index 0, but the training data counts from 1")
        np.subtract(rows.indices, base, out=rows.indices)
        width = max(width, int(rows.indices.max(initial=0)) + 1)
        X = sparse.csr_matrix(rows[:3], shape=(len(rows.labels), width))

        labels = objects(rows.labels)
        groups = rows.qids if all_or_none(rows.qids >= 0, rows.lines, "qid") else None
        layout = Layout("libsvm", n_features=width, index_base=base)
        has_tags = like.target == _TAGS_COLUMN or any("," in label for label in rows.labels)
        if has_tags and request.target is not False:  # and a row may then have none
            labels[labels == ""] = None
            layout = replace(layout, target=_TAGS_COLUMN)
            yield Dataset(X, labels, layout, labels, groups=groups, task="multi-label")
        elif (
            not has_tags
            and all_or_none(labels != "", rows.lines, "label")
            and request.target is not False
        ):
            y = whole_if_possible(numbers.parse(rows.labels))
            yield Dataset(X, y, replace(layout, target=Column("label")), labels, groups=groups)
        else:
            yield Dataset(X, None, layout, groups=groups)


def _parse_with_tags(block: str, first_line: int) -> Rows:
    """As `parse`, where a row may have several labels, as in "1,3 2:0.5"."""
    if "," not in block:
        return parse(block, first_line)
    rows, lines = parse(_TAGS.sub("0", block), first_line), block.split("\n")
    found = (_TAGS.match(lines[number - first_line]) for number in rows.lines.tolist())
    labels = [tags[1] if tags else label for tags, label in zip(found, rows.labels, strict=True)]
    return rows._replace(labels=labels)


def joined(parts: list[Rows]) -> Rows:
    lengths = np.concatenate([[0], *(np.diff(part.row_starts) for part in parts)])
    *arrays, labels = zip(*parts, strict=True)
    rows = Rows._make([*map(np.concatenate, arrays), list(chain(*labels))])
    return rows._replace(row_starts=lengths.cumsum())


def all_or_none(present: np.ndarray, lines: np.ndarray, what: str) -> bool:
    if present.any() and not present.all():
        raise DataError(
            f"line {lines[present.argmin()]} has no {what}, but line {lines[present.argmax()]} has"
        )
    return bool(present[0])
