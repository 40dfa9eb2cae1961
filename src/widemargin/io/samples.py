"""The small data sets that scikit-learn ships, as `sample:NAME`."""

import numpy as np

from widemargin.io.dataset import Column, DataError, Layout
from widemargin.io.numbers import spelled
from widemargin.io.table import RawTable

SAMPLES = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def read(name: str) -> RawTable:
    from sklearn import datasets

    name = name.lower().replace("-", "_")
    if name not in SAMPLES:
        raise DataError(f"there is no such sample; there are {', '.join(SAMPLES)}")
    sample = getattr(datasets, f"load_{name}")()
    names = [*map(str, sample.feature_names), "target"]
    values = np.column_stack([sample.data, sample.target])

    def cells(positions: list[int]) -> list[list[str | None]]:
        return [[*map(spelled, values[:, position])] for position in positions]

    target = {len(names) - 1: Column("target", "number" if name == "diabetes" else "nominal")}
    layout, rows = Layout("sample", header=True, decimal="."), np.arange(len(values)) + 1
    return RawTable(layout, names, values, cells, rows, "row", target)
