"""The small data sets that scikit-learn ships, as `sample:NAME`."""

import numpy as np

from widemargin.io.dataset import Column, DataError, Layout
from widemargin.io.numbers import spelled
from widemargin.io.table import RawTable

SAMPLES = ("breast_cancer", "diabetes", "digits", "iris", "wine")
_NAMED_CLASSES = ("breast_cancer", "iris", "wine")


def read(name: str) -> RawTable:
    from sklearn import datasets

    name = name.lower().replace("-", "_")
    if name not in SAMPLES:
        raise DataError(f"there is no such sample; there are {', '.join(SAMPLES)}")
    sample = getattr(datasets, f"load_{name}")()
    names = [*map(str, sample.feature_names), "target"]
    values = np.column_stack([sample.data, sample.target])
    words = {}
    if name in _NAMED_CLASSES:
        values[:, -1] = np.inf  # which marks a cell that is no number
        words[len(names) - 1] = sample.target_names[sample.target].tolist()

    def cells(positions: list[int]) -> list[list[str | None]]:
        return [words.get(at) or [*map(spelled, values[:, at])] for at in positions]

    target = {len(names) - 1: Column("target", "number" if name == "diabetes" else "nominal")}
    layout, rows = Layout("sample", header=True, decimal="."), np.arange(len(values)) + 1
    return RawTable(layout, names, values, cells, rows, "row", target)
