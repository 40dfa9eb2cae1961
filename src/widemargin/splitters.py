"""How rows are divided. One splitter is chosen for the data, and makes every fold thereafter.

That is the folds of the search, of the held-out errors and of the outer score. An estimator that
makes folds of its own, to calibrate or to learn a kernel, is given the splitter's `groups`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from widemargin.engine.folds import Folds, Split, codes_of, default_folds
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.text import option

_MOST_ROWS_FOR_TEN_FOLDS = 1000
_FEWEST_UNITS = 3  # one to hold out, and two for the folds of a search


@dataclass(frozen=True)
class Splitter:
    """Shuffled folds, which keep the data's groups whole and spread each class evenly.

    A subclass divides rows in another way by overriding `folds` and `describe`, and `groups` if it
    keeps other rows together.
    """

    seed: int = 0
    search_folds: int | None = None  # as the user asked for them
    column: str | None = None  # that names the user's groups; "" if they came as values

    def groups(self, data: Dataset) -> np.ndarray | None:
        """Codes, from 0, that are equal for rows that must share a fold."""
        return None if data.groups is None else codes_of(data.groups)

    def folds(self, shuffled: Folds) -> Any:
        """A splitter in scikit-learn's sense, to take the place of these plain folds."""
        return shuffled

    def describe(self, data: Dataset, count: int, stratified: bool) -> str:
        """So many outer folds, in words."""
        noun = "window" if data.layout.windows else "row"
        rows, units, kept = f"{len(data):,} {noun}s", len(data), ""
        if data.groups is not None:
            noun, units, kept = "group", len(set(data.groups)), ", each kept in one fold"
            rows += f" in {units:,} groups"
            if self.column:
                rows += f" by {self.column}"
        if count == units:
            return f"leaving out one {noun} at a time, of {rows}"
        kind = "stratified " if stratified else ""
        return f"{kind}{count}-fold cross-validation of {rows}{kept}"

    def for_search(self, samples: Samples) -> Any:
        """The `cv` of a search: by default five folds, which are repeated on small data."""
        stratified = samples.classes is not None
        if self.search_folds is None:
            return self.folds(default_folds(samples.codes, samples.groups, self.seed, stratified))
        units = samples.count_units()
        if self.search_folds > units:
            asked = option("folds", self.search_folds)
            raise ValueError(f"{asked} is more than the {units:,} {samples.unit}s")
        return self.folds(Folds(self.search_folds, 1, stratified, self.seed))

    def split(self, samples: Samples, count: int) -> list[Split]:
        folds = self.folds(Folds(count, 1, samples.classes is not None, self.seed))
        return list(folds.split(None, samples.codes, samples.groups))

    def outer(self, samples: Samples, count: int | str | None) -> list[Split]:
        """The folds of a score: a number, "loo" for one a group or row, or None for the default."""
        rows, units = len(samples.weights), samples.count_units()
        if units < _FEWEST_UNITS:
            raise ValueError(
                f"too few {samples.unit}s to cross-validate: it takes {_FEWEST_UNITS}, and there "
                f"are {units}"
            )
        if count == "loo":
            unit = np.arange(rows) if samples.groups is None else samples.groups
            return [(np.flatnonzero(unit != k), np.flatnonzero(unit == k)) for k in range(units)]
        most = min(units, int(samples.totals().max()))
        if count is None:
            count = min(most, 10 if rows <= _MOST_ROWS_FOR_TEN_FOLDS else 5)
        if int(count) > most:
            raise ValueError(f"{option('folds')} must be from 2 to {most} here, not {count}")
        return self.split(samples, int(count))
