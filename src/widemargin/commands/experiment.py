"""What `train`, `evaluate` and `compare` do first: read and check the rows, and settle a learner.

Every refusal that all the rows can show comes from here, so none waits for a fit.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from widemargin import methods, targets
from widemargin.commands.groups import are_set_aside, names_of, with_groups
from widemargin.commands.inputs import about, is_path, later_rows, one_each, training_rows
from widemargin.io import Dataset
from widemargin.model import Model
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.columns import column_names, feature_named, named_table
from widemargin.preparation.tally import Tally
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.text import option
from widemargin.validation.leaks import leaks_in
from widemargin.validation.learner import Learner
from widemargin.validation.recordings import kept_apart
from widemargin.validation.resampling import Validation


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows to learn from, perhaps rows to score on, and the `learner` that the options describe.

    `preparation` is fitted to all of `data`, and `tally` counts what it did there.
    """

    data: Dataset
    test: Dataset | None
    learner: Learner
    preparation: Preparation
    tally: Tally
    notes: Notes

    @classmethod
    def of(cls, X: Any, y: Any, options: Options) -> Self:
        notes = Notes.aloud()
        kind = targets.kind_named(options.task)
        options = options.replace(kernel=methods.kernels_named(options.kernel))
        if options.device and options.scheduler:
            raise ValueError(f"give {option('device')} or {option('scheduler')}, not both")

        data = training_rows(X, y, options, needs_labels=kind is None or kind.needs_labels)
        notes.add(*data.notes)
        if options.sample_weight is not None:
            data = replace(data, weights=_weights(options.sample_weight, data))
        if options.groups is not None and not isinstance(options.groups, str):
            data = replace(data, groups=one_each(options.groups, "groups", "value", data))
        with about(X):
            target, data = targets.learn_target(data, kind, notes)
            if data.y is None and is_path(X):
                notes.add(
                    f"every column is a feature; name any labels with {option('target', ...)}"
                )
            data, splitter = _with_splitter(data, target, options, notes)
            ignored = _ignored(data, options, splitter)

        test = None
        if options.test is not None:
            test = _test_rows(data, target, splitter, options, notes)
        learner = _learner(data, target, splitter, options.replace(ignore=ignored))

        with about(X):
            preparation = learner.preparation(data)
        if test:
            test_tally = Tally()
            with about(options.test):
                preparation.transform(test.X, test_tally)
            notes.add(*test_tally.notes(), in_test=True)
        notes.add(*leaks_in(data, test, learner, preparation), leak=True)
        tally = Tally()
        preparation.transform(data.X, tally)
        notes.add(*preparation.notes_, *tally.notes())
        return cls(data, test, learner, preparation, tally, notes)

    def fit(self, notes: Notes) -> Model:
        """The model of all the training rows."""
        prepared = replace(self.data, X=self.preparation.transform(self.data.X))
        return self.learner.fit_prepared(prepared, self.preparation, notes, to_keep=True)

    def validation(self, folds: int | str | None = None) -> Validation:
        """By the test rows, or else by outer folds."""
        return Validation.of(self.learner, self.data, self.test, folds, self.notes)


def _weights(given: Any, data: Dataset) -> np.ndarray:
    weights = one_each(given, "sample_weight", "weight", data)
    try:
        return weights.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None


def _with_splitter(
    data: Dataset, target: Target, options: Options, notes: Notes
) -> tuple[Dataset, Splitter]:
    """The one choice of how rows are divided, and the rows with the groups that it keeps whole."""
    by_value = options.groups is not None and not isinstance(options.groups, str)
    data, column = with_groups(data, data.groups if by_value else options.groups)
    if data.layout.windows:
        data = kept_apart(data, target, notes)
    return data, Splitter(options.seed, options.folds, column)


def _ignored(data: Dataset, options: Options, splitter: Splitter) -> list[str]:
    """The exact names of the columns that are no features. A log's were left out as it was cut."""
    if data.layout.windows:
        return []
    ignored = [feature_named(data, name) for name in options.ignore]
    if splitter.column in column_names(data) and not are_set_aside(data):
        ignored.append(str(splitter.column))
    return ignored


def _test_rows(
    train: Dataset, target: Target, splitter: Splitter, options: Options, notes: Notes
) -> Dataset:
    """The rows to score on, read and labelled as the training rows were."""
    given = options.test
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    X, y = given if is_pair else (given, None)
    holds_labels = is_path(X) or isinstance(X, Dataset | pd.DataFrame) or train.layout.windows
    if target.needs_labels and not (is_pair or holds_labels or train.layout.transposed):
        raise ValueError("test must be a file, a Dataset from `read`, or a pair (X, y)")
    in_sheet = None if options.labels is None else splitter.column or None
    test = later_rows(X, y, train.layout, options.replace(target=None), groups=in_sheet)
    notes.add(*(note for note in test.notes if note not in train.notes), in_test=True)

    table = named_table(test, like=train)
    if splitter.column and splitter.column in table:
        test = replace(test, groups=names_of(table[splitter.column]))
    elif test.groups is not None and (splitter.column or test.layout.windows):
        test = replace(test, groups=names_of(test.groups))
    else:
        test = replace(test, groups=None)

    on_labels = Notes()
    with about(given):
        test = target.conform(test, on_labels)
    notes.add(*on_labels.sentences, in_test=True)
    return test


def _learner(data: Dataset, target: Target, splitter: Splitter, options: Options) -> Learner:
    """A learner goes to each worker of a cluster, so the options that hold data stay behind."""
    options = options.replace(test=None, groups=None, sample_weight=None, labels=None)
    options = options.replace(kernel=methods.kernels_for(data, target, options))
    method = methods.method_of_kernel(options.kernel[0])
    method.check(target, options)
    options = target.settle(options, target.samples(data, splitter.groups(data)))
    return Learner(target, method, splitter, options)
