"""Data frames."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from widemargin.io import delimited
from widemargin.io.dataset import Column
from widemargin.io.request import Request
from widemargin.io.table import RawTable


def read(frame: pd.DataFrame, request: Request) -> Iterator[Any]:
    """A frame means what its CSV would, but keeps the categories that it declares."""
    has_names = frame.index.name is not None or frame.index.dtype.kind != "i"
    has_names |= bool(request.transpose) and not isinstance(frame.index, pd.RangeIndex)
    text = frame.to_csv(index=has_names, lineterminator="\n").rstrip("\n")
    nominal = {str(name).strip() for name in frame.select_dtypes("category")}
    for part in delimited.read(iter([(1, text)]), replace(request, header=True, format="csv")):
        if isinstance(part, RawTable):
            for position, name in enumerate(part.names):
                if name in nominal:
                    part.declared[position] = Column(name, "nominal")
        yield part
