"""What the series formats share: values from text, and the shape that the cases are given."""

from typing import Any

import numpy as np

from widemargin.io import numbers
from widemargin.io.columns import class_labels, objects, shown
from widemargin.io.dataset import TASKS, Column, DataError, Dataset, Kind, Layout
from widemargin.io.request import Request


def values(text: str, separator: str, line: int) -> np.ndarray:
    """The numbers between the separators, NaN for a gap."""
    found = numbers.parse(text, separator)
    if not np.isinf(found).any():
        return found
    cells = [cell.strip() for cell in text.split(separator)]
    text = "\0".join(cells)
    marks = [mark for mark in ".," if numbers.shows_decimal(text, mark)]
    if not marks and numbers.could_be_thousands(text, ","):
        raise DataError(f"line {line}: a comma could be a decimal mark or part thousands")
    found = numbers.parse_spelled(cells, [*marks, "."][0])
    if np.isinf(found).any():
        raise DataError(
            f"line {line}: {shown(cells[np.isinf(found).argmax()])} is not a finite number"
        )
    return found


def without_padding(case: np.ndarray) -> np.ndarray:
    """A (channels, length) case less the gaps that end every channel."""
    present = np.flatnonzero(~np.isnan(case).all(axis=0))
    return case[:, : present[-1] + 1] if len(present) else case


def arranged(cases: list[np.ndarray], lines: Any) -> Any:
    """(channels, length) cases, as one array if their lengths agree. One channel gets no axis."""
    for case, line in zip(cases, lines, strict=True):
        if len(case) != len(cases[0]):
            raise DataError(
                f"line {line} has {len(case)} channels, but line {lines[0]} has {len(cases[0])}"
            )
    if len(cases[0]) == 1:
        cases = [case[0] for case in cases]
    return np.stack(cases) if len({case.shape for case in cases}) == 1 else cases


def width(X: Any) -> int | None:
    return X.shape[1] if isinstance(X, np.ndarray) and X.ndim == 2 else None


def dataset(
    format: str, X: Any, labels: list[str | None] | None, declared: Kind | None, request: Request
) -> Dataset:
    """`declared` is the kind that the file gives its labels, if it gives them one."""
    if labels is None:
        return Dataset(X, None, Layout(format, n_features=width(X), is_series=True))
    target, y = class_labels(labels, request.like.target if request.like else None)
    if declared != "nominal" and target.kind != "number":
        plain = numbers.parse([label or "" for label in labels])
        if not np.isinf(plain).any():
            target, y = Column("label"), plain
    layout = Layout(format, target=target, n_features=width(X), is_series=True)
    return Dataset(X, y, layout, objects(labels), task=TASKS.get(declared))
