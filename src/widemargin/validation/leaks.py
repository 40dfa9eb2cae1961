"""Signs that a score will flatter: rows that belong together, and numbers that give labels away.

Each note names what it saw and the option that mends it. docs/evaluating.md gives the rules.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype, is_string_dtype
from scipy import stats

from widemargin.engine.folds import codes_of
from widemargin.io import Dataset
from widemargin.io.spelling import as_text, positions
from widemargin.preparation import Preparation
from widemargin.preparation.columns import named_table
from widemargin.targets.classes import as_classes
from widemargin.text import listed, option
from widemargin.validation.learner import Learner
from widemargin.validation.replicates import share_of_replicates, share_seen_before

_BEINGS = (
    "patient|subject|subj|participant|donor|volunteer|person|individual|animal|mouse|rat|speaker"
)
_THINGS = "sample|specimen|case|batch|plate|session|recording|trial"
_NUMBER = "id|no|nr|num|number|code|name"
_A_BEING = re.compile(rf"(.* )?({_BEINGS}) ?({_NUMBER})?")
_A_UNIT = re.compile(rf"(.* )?(({_BEINGS}|{_THINGS}) ?({_NUMBER})?|[psu]?id|mrn)|id .*")
_FEWEST_NAMED, _FEWEST_UNNAMED = 4, 10  # units, in a column that is or is not named for them
_MOST_COLUMNS = 10  # of a wide table, only so many at each end can number its rows or units
_CHANCE = 1e-3


def leaks_in(
    data: Dataset, test: Dataset | None, learner: Learner, preparation: Preparation
) -> list[str]:
    """The notes on this data, given the preparation that was fitted to it."""
    table, notes = named_table(data), []
    labels = np.asarray(data.y) if learner.target.needs_labels else None
    codes = {name: table[name] for name in _candidates(table) if _holds_codes(table[name])}
    classes = learner.target.stratified
    units = [name for name, column in codes.items() if _names_units(name, column, labels)]
    used = preparation.table.used_columns if preparation.table else []
    measured = [name for name in used if name not in units]
    if labels is not None:
        if split := [name for name in units if _straddles(name, codes[name], data.groups)]:
            notes.append(_on_units(split[0], codes[split[0]], data.groups is not None))
        numbering = [k for k in codes if k in used and (k in units or _numbers_rows(k, codes[k]))]
        for name in (k for k in numbering if _follows(codes[k], labels, classes)):
            notes.append(
                f"{name!r} looks like a row number or an identifier, and follows the label: a "
                f"model can read the answer from it. Leave it out with {option('ignore', name)}"
            )
        measured = [name for name in measured if name not in numbering]
        if not split and (share := share_of_replicates(data, measured, classes)):
            notes.append(
                f"about {share:.0%} of the rows look like repeats of one another, and repeats in "
                f"different {'folds' if data.groups is None else 'groups'} flatter the score. Name "
                f"each one's sample in a column, and give that as {option('groups', ...)}"
            )
    if test:
        notes += _on_test(data, test, learner.splitter.column, [*codes], units, measured)
    return notes


def _on_units(name: str, column: pd.Series, grouped: bool) -> str:
    return (
        f"{name!r} looks like a sample or patient: {column.nunique():,} values in {len(column):,} "
        f"rows. Rows that share one can fall in different {'groups' if grouped else 'folds'}, "
        f"which flatters the score. Keep them together with {option('groups', name)}"
    )


def _on_test(
    data: Dataset,
    test: Dataset,
    group_column: str | None,
    codes: list[str],
    units: list[str],
    measured: list[str],
) -> Iterator[str]:
    table, others = named_table(data), named_table(test, like=data)
    # Each file may number its own rows from 1, but people are not numbered afresh.
    names = [k for k in codes if k in units or _A_BEING.fullmatch(_words(k))]
    pairs = {name: (table[name], others[name]) for name in names if name in others}
    by_recording = test.layout.windows and "group" not in test.origins
    if group_column and test.groups is not None and not by_recording:
        pairs = {group_column: (data.groups, test.groups)}
    found = False
    for name, (ours, theirs) in pairs.items():
        known = sorted({*as_text(ours)} - {""})
        if len(seen := np.asarray(theirs)[positions(as_text(theirs), known) >= 0]):
            found, some = True, listed(as_classes(pd.unique(seen), None).tolist(), 3)
            yield (
                f"{len(seen):,} of the {len(test):,} test rows share their {name!r} with training "
                f"rows ({some}), which flatters the test score. Keep each in one file, or "
                f"evaluate with {option('groups', name)} and no {option('test')}"
            )
    if not found and (share := share_seen_before(data, test, measured)):
        yield (
            f"about {share:.0%} of the test rows are copies or near copies of training rows, "
            f"which flatters the test score. Give {option('test')} other rows, or keep the repeats "
            f"of a sample together with {option('groups', ...)}"
        )


def _candidates(table: pd.DataFrame) -> list[str]:
    names = list(table.columns)
    ends = {*names[:_MOST_COLUMNS], *names[-_MOST_COLUMNS:]}
    return [
        name
        for name, dtype in table.dtypes.items()
        if name in ends or dtype.kind != "f" or _A_UNIT.fullmatch(_words(name))
    ]


def _holds_codes(column: pd.Series) -> bool:
    """Whether nearly every cell is a whole number or a string."""
    if is_bool_dtype(column) or column.count() < 0.9 * len(column):
        return False
    if is_numeric_dtype(column):
        return bool(np.all(column.dropna() % 1 == 0))
    return is_string_dtype(column.dropna().astype(object).infer_objects())


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()


def _names_units(name: str, column: pd.Series, labels: np.ndarray | None) -> bool:
    """Whether the column's values repeat, and name things that have several rows each."""
    codes = codes_of(column.dropna())
    sizes = np.bincount(codes)
    if len(sizes) > 0.95 * len(codes):
        return False
    if _A_UNIT.fullmatch(_words(name)):
        return len(sizes) >= _FEWEST_NAMED
    if len(sizes) < _FEWEST_UNNAMED or len(sizes) > 0.75 * len(codes):
        return False
    together = np.count_nonzero(np.diff(codes)) < 1.1 * len(sizes)
    even = np.mean(sizes == np.median(sizes)) >= 0.8 and np.median(sizes) > 1
    one_label = False
    if labels is not None and (kinds := codes_of(labels[column.notna()])).any():
        one_label = np.unique([codes, kinds], axis=1).shape[1] <= 1.02 * len(sizes)
    if is_numeric_dtype(column):  # a table may be sorted by a count, or by the level of a factor
        serial = together and np.ptp(column.dropna()) < 1.1 * len(sizes)
        from_one = serial and column.min() in (0, 1) and len(sizes) >= 3 * _FEWEST_UNNAMED
        return bool(from_one or int(one_label) + even + serial >= 2)
    numbered = column.dropna().astype(str).str.fullmatch(r"\D*[\d_.-]+").mean() > 0.9
    return bool((together and (numbered or even)) or (one_label and sizes.mean() < len(sizes)))


def _straddles(name: str, column: pd.Series, groups: np.ndarray | None) -> bool:
    """Whether folds would part the column's units. Beside other groups, only beings matter."""
    if groups is None:
        return True
    spans = pd.Series(groups).groupby(column.to_numpy()).nunique()
    return bool(_A_BEING.fullmatch(_words(name)) and spans.max() > 1)


def _numbers_rows(name: str, column: pd.Series) -> bool:
    """Whether the column counts the rows, in their order or in another."""
    if not is_numeric_dtype(column) or len(column) < _FEWEST_UNNAMED:
        return False
    in_order = column.is_monotonic_increasing or column.is_monotonic_decreasing
    dense = np.ptp(column.dropna()) < 1.5 * len(column) or _A_UNIT.fullmatch(_words(name))
    return column.nunique() > 0.95 * len(column) and bool(in_order or dense)


def _follows(column: pd.Series, labels: np.ndarray, classes: bool) -> bool:
    """Whether labels come in runs, or drift, along the column's distinct values."""
    if not is_numeric_dtype(column):
        return False
    ordered: Any = labels[np.unique(column.to_numpy(float, na_value=np.inf), return_index=True)[1]]
    kinds = codes_of(ordered if classes else np.digitize(ordered, np.quantile(ordered, [0.5])))
    if not 0 < kinds.max() < len(kinds) - 1:
        return False
    alike = np.sum((np.bincount(kinds) / len(kinds)) ** 2)
    runs = stats.binom.sf(np.sum(np.diff(kinds) == 0) - 1, len(kinds) - 1, alike)
    drift = stats.kruskal(*(np.flatnonzero(kinds == k) for k in range(kinds.max() + 1))).pvalue
    return bool(min(runs, drift) < _CHANCE)
