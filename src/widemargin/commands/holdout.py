"""The option `test`: rows to score on, without those that the model has as good as seen."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.commands.groups import names_of
from widemargin.commands.inputs import about, is_path, later_rows
from widemargin.commands.splitting import Division, Evidence, table_of
from widemargin.io import DataError, Dataset
from widemargin.io.records import ClassFiles
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.mismatch import Mismatch, Watch
from widemargin.preparation.times import times_in
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.text import option
from widemargin.validation.doubts import (
    Verdict,
    are_the_same_rows,
    lie_among_training,
    shared_with_training,
)
from widemargin.validation.learner import layout_of_later_files

_FEWEST_ROWS = 10  # that are worth a score, where most of the test rows cannot have one
_ROWS_LOOKED_AT = 2000


def read_test_rows(
    train: Dataset,
    preparation: Preparation,
    target: Target,
    splitter: Splitter,
    options: Options,
    notes: Notes,
) -> Dataset:
    """The rows, read and labelled as the training rows were."""
    given: Any = ClassFiles.of(options.test) or options.test
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    X, y = given if is_pair else (given, None)
    holds_labels = is_path(X) or isinstance(X, Dataset | pd.DataFrame) or train.layout.windows
    if target.needs_labels and not (is_pair or holds_labels or train.layout.transposed):
        raise ValueError("test must be a file, a Dataset from `read`, or a pair (X, y)")
    in_sheet = None if options.labels is None else splitter.column or None
    layout, options = train.layout, options.replace(target=None)
    try:
        test = later_rows(X, y, layout, options, groups=in_sheet)
    except DataError:  # the columns that are no features may be absent, or hold anything
        needed = layout_of_later_files(train, preparation)
        if layout.windows or needed == layout:
            raise
        test = later_rows(X, y, needed, options, groups=in_sheet)
        test = later_rows(test, None, layout, options)  # whose columns then go by their names
    notes.add(*(note for note in test.notes if note not in train.notes), in_test=True)

    on_labels = Notes()
    with about(given):
        test = target.conform(test, on_labels)
    notes.add(*on_labels.sentences, in_test=True)
    return test


def note_a_mismatch(
    test: Dataset, division: Division, preparation: Preparation, target: Target, notes: Notes
) -> None:
    """As `predict` checks a file. No model says yet which columns matter, so they all do."""
    train = division.data
    watch = Watch.of(preparation, train.layout, division.splitter.time, None)
    if not watch or sparse.issparse(train.X) or sparse.issparse(test.X):
        return
    known, X = (data.X[:: 1 + len(data) // _ROWS_LOOKED_AT] for data in (train, test))
    usual, watch = watch.usual_shares(known), replace(watch, small=watch.small_sizes(known))
    mismatch = Mismatch(watch, np.ones(len(usual)), usual, not target.needs_labels)
    mismatch.add(len(X), watch.states(X))
    if cause := mismatch.cause:
        notes.add(f"the test rows do not match the training rows: {cause}")


def with_their_groups(test: Dataset, division: Division) -> Dataset:
    """By the same column as in training, if the test rows have it."""
    column, table = division.splitter.column, table_of(test, like=division.data)
    if column and column in table:
        return replace(test, groups=names_of(table[column]))
    if test.groups is not None and (column or test.layout.windows):
        return replace(test, groups=names_of(test.groups))
    return replace(test, groups=None)


def unseen(test: Dataset, division: Division, evidence: Evidence, notes: Notes) -> Dataset | None:
    """The test rows that a fold would have held out, or None if those are too few."""
    X, overrule = evidence.prepared(test), f"{option('independent', True)} scores them all"
    if are_the_same_rows(evidence.samples.X, X):
        notes.add("the test rows are the training rows, so this is no held-out score", leak=True)
        return test
    shared, how = _shared(test, division, evidence, X)
    count, rest = f"{shared.sum():,} of the {len(test):,} test rows", (~shared).sum()
    is_dated = division.splitter.time in table_of(test, like=division.data)
    if rest < min(_FEWEST_ROWS, len(test) / 2):
        cause = f"{count} {how}"
    elif not is_dated and lie_among_training(division.verdict, evidence.samples.X, X, shared):
        cause = "the test rows lie as near to training rows as those of a shuffled fold do"
    else:
        if shared.any():
            notes.add(f"{count} {how}, and are not scored; {overrule}", leak=True)
        return test.take(~shared)
    notes.add(f"{cause}, so the test set would flatter and is not used; {overrule}", leak=True)
    return None


def _shared(
    test: Dataset, division: Division, evidence: Evidence, X: np.ndarray
) -> tuple[np.ndarray, str]:
    """Which test rows belong with training rows, and how, in words."""
    splitter, verdict = division.splitter, division.verdict
    ours, theirs = evidence.table, table_of(test, like=division.data)
    if splitter.time in theirs:
        known, times = times_in(ours, str(splitter.time)), times_in(theirs, str(splitter.time))
        inside = (np.nanmin(known) < times) & (times < np.nanmax(known))
        if inside.any():
            return inside, f"have a {splitter.time!r} between those of training rows"

    column = splitter.column
    if column and test.groups is not None and not splitter.found:
        verdict = Verdict(evidence.groups, column=column, matters=True)
        ours, theirs = pd.DataFrame({column: evidence.groups}), pd.DataFrame({column: test.groups})
    shared = shared_with_training(verdict, ours, evidence.samples, theirs, X)
    if column and column in theirs:
        return shared, f"share their {column!r} with training rows"
    return shared, "are copies or near copies of training rows"
