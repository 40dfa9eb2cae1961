"""How rows are divided. One splitter is chosen for the data, and makes every fold thereafter.

That is the folds of the search, of the held-out errors and of the outer score. An estimator that
makes folds of its own, to calibrate or to learn a kernel, is given the splitter's `blocks`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from widemargin.engine.folds import FOLDS, Folds, ForwardFolds, Split, codes_of, default_folds
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.text import option

_MOST_ROWS_FOR_TEN_FOLDS = 1000
_FEWEST_STRETCHES = 20  # of time, so that there are still bounds at a level of 95%
_FEWEST_UNITS = 3  # one to hold out, and two for the folds of a search


@dataclass(frozen=True)
class Splitter:
    """Shuffled folds, which keep the data's groups whole and spread each class evenly.

    A subclass divides rows in another way by overriding `folds` and `describe`, and `groups` if it
    keeps other rows together.
    """

    seed: int = 0
    search_folds: int | None = None  # as the user asked for them
    column: str | None = None  # that names the groups; "" if the user gave their values
    found: str = ""  # what the evidence showed to belong together, in words
    time: str | None = None  # the column of times

    in_time_order: ClassVar[bool] = False

    def groups(self, data: Dataset) -> np.ndarray | None:
        """Codes, from 0, that are equal for rows that must share a fold."""
        return None if data.groups is None else codes_of(data.groups)

    def blocks(self, samples: Samples) -> np.ndarray | None:
        """The groups for an estimator that deals them into shuffled folds of its own."""
        return samples.groups

    def folds(self, shuffled: Folds, units: int) -> Any:
        """A splitter in scikit-learn's sense, in the place of these folds of so many units."""
        return shuffled

    def with_units(self, samples: Samples, rows: np.ndarray, errors: np.ndarray) -> Samples:
        """The samples in groups whose `errors`, on these held-out rows, are independent."""
        return samples

    @property
    def has_own_groups(self) -> bool:
        """Whether groups were given, or found in a column."""
        return self.column is not None

    def named_groups(self, data: Dataset) -> np.ndarray | None:
        """The groups, unless they are only some copies, which make no difference to speak of."""
        is_worth_naming = self.has_own_groups or self.found or data.layout.windows
        return data.groups if is_worth_naming else None

    def describe(self, data: Dataset, count: int, stratified: bool) -> str:
        """So many outer folds, in words."""
        noun = "window" if data.layout.windows else "row"
        rows, kept = f"{len(data):,} {noun}s", ""
        units = len(data) if data.groups is None else len(set(data.groups))
        if self.named_groups(data) is not None:
            noun, kept = "group", ", each kept in one fold"
            rows += f" in {units:,} groups"
            if self.column:
                rows += f" by {self.column}"
        if count == units:
            return f"leaving out one {noun} at a time, of {rows}"
        kind = "stratified " if stratified else ""
        return f"{kind}{count}-fold cross-validation of {rows}{kept}"

    @property
    def caution(self) -> str:
        """What it does about what was `found`."""
        return f"{self.found} stay in one fold"

    def for_search(self, samples: Samples) -> Any:
        """The `cv` of a search: by default five folds, which are repeated on small data."""
        stratified, units = samples.classes is not None, samples.count_units()
        if self.search_folds is None:
            usual = default_folds(samples.codes, samples.groups, self.seed, stratified)
            return self.folds(usual, units)
        if self.search_folds > units:
            asked = option("folds", self.search_folds)
            raise ValueError(f"{asked} is more than the {units:,} {samples.unit}s")
        return self.folds(Folds(self.search_folds, 1, stratified, self.seed), units)

    def split(self, samples: Samples, count: int) -> list[Split]:
        """The best guides to a model of all the rows come first."""
        shuffled = Folds(count, 1, samples.classes is not None, self.seed)
        folds = self.folds(shuffled, samples.count_units())
        return list(splits_by(folds, samples))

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


def splits_by(folds: Any, samples: Samples) -> Iterator[Split]:
    """Some of scikit-learn's splitters count the rows of X, which here may be series or absent."""
    return folds.split(samples.weights[:, None], samples.codes, samples.groups)


@dataclass(frozen=True)
class Forward(Splitter):
    """Each fold is later than the rows that it learns from.

    The rows come in time order. Those of one time are a group, unless the user gave groups. The
    first half is only learnt from, so that no fold is judged on a model of very few rows.
    """

    in_time_order = True

    def blocks(self, samples: Samples) -> np.ndarray:
        """Long stretches of time, so that even shuffled folds must reach beyond what they know."""
        assert samples.groups is not None
        units = samples.count_units()
        return codes_of(samples.groups) * min(units, 2 * (self.search_folds or FOLDS)) // units

    def folds(self, shuffled: Folds, units: int) -> ForwardFolds:
        return ForwardFolds(min(shuffled.count, units - 1))

    def with_units(self, samples: Samples, rows: np.ndarray, errors: np.ndarray) -> Samples:
        """With a correlation r between successive errors, (1 + r) / (1 - r) rows are worth one."""
        assert samples.groups is not None
        units = samples.count_units(rows)
        if units <= _FEWEST_STRETCHES:
            return samples
        ranks = np.argsort(np.argsort(errors[np.argsort(rows)]))
        r = np.corrcoef(ranks[1:], ranks[:-1])[0, 1].clip(0, 1)
        worth = np.clip(len(rows) * (1 - r) / (1 + r), _FEWEST_STRETCHES, units)
        return samples._replace(groups=(codes_of(samples.groups) * worth // units).astype(np.intp))

    def named_groups(self, data: Dataset) -> np.ndarray | None:
        return data.groups if self.has_own_groups else None

    def describe(self, data: Dataset, count: int, stratified: bool) -> str:
        order = f"the order of {self.time}" if self.time else "their order"
        kept = ", and from other groups" if self.has_own_groups else ""
        return (
            f"{count} forward folds of {len(data):,} rows in {order}, each of which learns from "
            f"earlier rows only{kept}"
        )

    @property
    def caution(self) -> str:
        return f"these are {self.found}, so each fold is later than the rows that it learns from"

    def split(self, samples: Samples, count: int) -> list[Split]:
        return super().split(samples, count)[::-1]

    def outer(self, samples: Samples, count: int | str | None) -> list[Split]:
        """With "loo", each time of the second half is a fold."""
        units = samples.count_units()
        most = units - (_FEWEST_UNITS - 1)
        if most < 2:
            raise ValueError(f"too few times for forward folds: it takes 4, and there are {units}")
        if count is None or count == "loo":
            count = units // 2 if count == "loo" else min(FOLDS, units // 2)
        if int(count) > most:
            raise ValueError(f"{option('folds')} must be from 2 to {most} here, not {count}")
        return super().split(samples, int(count))
