"""Which columns of numbers in a transposed table describe the features, and so are no samples."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

from widemargin.io import header
from widemargin.io.selection import used_positions
from widemargin.io.spelling import as_text, positions
from widemargin.io.table import RawTable

# Only one sign among four. It matters where the samples are too few to show what a sample is like.
_DESCRIBES = re.compile(
    r"(?i)(?<![a-z])(chr|chrom\w*|start|end|strand|position|length|id|index|wave\w*|shift|nm|ppm"
    r"|m[/.]?z|mass|rt|time)\W*([(\[].*)?$"
)
_FEWEST_ROWS, _ROWS_LOOKED_AT, _SAMPLES_LOOKED_AT = 5, 2000, 50
# How many times as far from the typical sample as others are; and the least rank correlation with
# it of one that shares its profile.
_FAR, _RELATED = 5, 0.7


def annotations_among(table: RawTable, numeric: list[int], listed: Collection[str]) -> list[int]:
    """The positions, of the `numeric` ones, that are no samples. They lie before or after those.

    A column is a sample if it is `listed` in the sheet of labels, or named like another but for
    its digits. The rest are judged by their values.
    """
    first = numeric[:1] if numeric[:1] == used_positions(table)[:1] else []
    if not table.layout.header or len(numeric) < 2:
        return first
    names = table.named(numeric)
    shapes = [re.sub(r"\d+", "0", name) for name in names]
    counts, is_listed = Counter(shapes), positions(as_text(names), sorted(listed)) >= 0
    evidence = zip(numeric, shapes, is_listed, strict=True)
    certain = {p for p, shape, known in evidence if known or (shape and counts[shape] > 1)}
    likely = [p for p in numeric if table.names[p] and not _is_named_so(table.names[p])]
    samples = _Samples(table, sorted(certain if len(certain) > 1 else {*certain, *likely}))

    def describes(position: int) -> bool:
        if position in certain:
            return False
        if position in first and not (table.names[position] and samples.may_lead(position)):
            return True
        return samples.signs_against(position) >= 2

    leading = list(takewhile(describes, numeric))
    if len(leading) == len(numeric):  # Nothing is left for them to be unlike.
        return first
    return [*leading, *takewhile(describes, reversed(numeric[len(leading) :]))]


def _is_named_so(name: str) -> bool:
    return bool(_DESCRIBES.search(name) or header.GENES.match(name))


class _Samples:
    """What some columns that are surely or probably samples are like."""

    def __init__(self, table: RawTable, columns: list[int]) -> None:
        self._table, self._columns = table, columns[:: len(columns) // _SAMPLES_LOOKED_AT + 1]
        self._rows = table.numbers[:: len(table.lines) // _ROWS_LOOKED_AT + 1]

    def signs_against(self, position: int) -> int:
        """How many hold: it is in order, far off, of another profile, or named as no sample is."""
        column = self._values([position])[0]
        if column.isna().all():
            return 2
        signs = [_is_named_so(self._table.names[position]), not self._is_related(column)]
        if len(column) >= _FEWEST_ROWS:
            steps = column.dropna().diff()[1:]
            usual = self._values(self._columns).sub(self._profile, axis=0).abs().mean().median()
            signs.append((steps > 0).all() or (steps < 0).all())
            signs.append((column - self._profile).abs().mean() > _FAR * usual)
        return sum(signs)

    def may_lead(self, position: int) -> bool:
        """Whether the table's first column could be a sample, though there it is usually names."""
        column = self._values([position])[0]
        return len(column) >= _FEWEST_ROWS and (self._is_related(column) or (column % 1 > 0).any())

    @cached_property
    def _profile(self) -> pd.Series:
        return self._values(self._columns).median(axis="columns")

    def _is_related(self, column: pd.Series) -> bool:
        both = pd.concat([column, self._profile], axis="columns")
        return bool(both.corr("spearman", _FEWEST_ROWS).to_numpy()[0, 1] > _RELATED)

    def _values(self, columns: list[int]) -> pd.DataFrame:
        values = self._rows[:, columns]
        return pd.DataFrame(np.where(abs(values) < 1e150, values, np.nan))
