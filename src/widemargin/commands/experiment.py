"""What `train`, `evaluate` and `compare` do first: read and check the rows, and settle a learner.

Every refusal that all the rows can show comes from here, so none waits for a fit.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from widemargin import methods, targets
from widemargin.commands import holdout, splitting
from widemargin.commands.groups import are_set_aside, numbered, with_given_values, with_groups
from widemargin.commands.inputs import about, is_path, one_each, training_rows
from widemargin.commands.splitting import Division, Evidence, how_to_overrule, table_of
from widemargin.deadline import Deadline
from widemargin.importance.reliance import with_reliance
from widemargin.io import Dataset, checksums
from widemargin.model import Model
from widemargin.notes import Notes
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.preparation.columns import column_names, feature_named
from widemargin.preparation.tally import Tally
from widemargin.splitters import Splitter
from widemargin.targets import Target
from widemargin.targets.metrics import needs_strengths, shown, title_of
from widemargin.text import in_prose, listed, option
from widemargin.validation.doubts import Verdict
from widemargin.validation.joint import learner_of, validation_of
from widemargin.validation.learner import Learner
from widemargin.validation.recordings import kept_apart
from widemargin.validation.resampling import Validation, pooled
from widemargin.validation.screening import LeftOut, is_personal, screen


@dataclass(frozen=True, eq=False)
class Experiment:
    """Rows to learn from, perhaps rows to score on, and the `learner` that the options describe.

    `preparation` is fitted to all of `data`, and `tally` counts what it did there. `unguarded`
    is the learner and the rows as they were before the `verdict` of the evidence.
    """

    data: Dataset
    test: Dataset | None
    learner: Learner
    preparation: Preparation
    tally: Tally
    notes: Notes
    verdict: Verdict
    unguarded: tuple[Learner, Dataset]
    checksums: dict[str, str]  # of the files that were read

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        options: Options,
        kernels_for: Callable[[Dataset, Target, Options], list[str]] = methods.kernels_for,
        search_folds: int | None = None,
    ) -> Self:
        notes = Notes.aloud()
        options = options.replace(kernel=methods.kernels_named(options.kernel))
        if options.device and options.scheduler:
            raise ValueError(f"give {option('device')} or {option('scheduler')}, not both")

        # The rows, their labels, and the groups that came with them.
        target, data, column = _rows(X, y, options, notes)
        splitter = Splitter(options.seed, search_folds, column)
        has_test = options.test is not None

        # The columns to learn from, and a learner that takes the rows as they are.
        with about(X):
            options = _with_columns_settled(data, target, column, options, notes)
        is_default = options.kernel is None
        options = options.replace(kernel=kernels_for(data, target, options))
        options = _without_an_idle_limit(target, options)
        learner = _learner(data, target, splitter, options)
        with about(X):
            preparation = learner.preparation(data)
            obstacle = is_default and learner.method.obstacle(data, preparation)
            if obstacle:
                notes.add(f"the kernel is rbf, and is not learnt, as {obstacle}")
                options = options.replace(kernel=["rbf"])
                learner = _learner(data, target, splitter, options)
                preparation = learner.preparation(data)
        unguarded = learner, data

        # The split, which may take another column away.
        with about(X):
            is_told = splitting.is_told(data, options)
            evidence = None
            if not options.independent and (has_test or not is_told):
                evidence = Evidence.of(data, target, preparation)
            if evidence and not is_told:
                division = splitting.by_evidence(data, splitter, evidence, options.trust)
            else:
                division = splitting.as_told(data, splitter, options)
            units = [name for name in division.verdict.left_out if name not in options.ignore]
            options = options.replace(ignore=[*options.ignore, *units])
        learner = _learner(division.data, target, division.splitter, options)
        if units:  # no new unit will have one of that column's values
            with about(X):
                preparation = learner.preparation(data)
                evidence = Evidence.of(data, target, preparation) if has_test else None

        test = None
        if has_test:
            test = holdout.read_test_rows(data, preparation, target, splitter, options, notes)
            with about(options.test):
                test = _scored(test, division, evidence, preparation, target, notes)
        tally = Tally()
        preparation.transform(data.X, tally)
        notes.add(*preparation.notes_, *tally.notes())
        data = _with_nobodys_name(division)
        verdict, files = division.verdict, checksums.of_files([X, options.labels, options.test])
        return cls(data, test, learner, preparation, tally, notes, verdict, unguarded, files)

    def fit(self, notes: Notes, deadline: Deadline | None = None) -> Model:
        """The model of all the training rows."""
        prepared = replace(self.data, X=self.preparation.transform(self.data.X))
        model = self.learner.fit_prepared(
            prepared,
            self.preparation,
            notes,
            to_keep=True,
            unprepared=self.data.X,
            deadline=deadline,
        )
        return with_reliance(model, self.data, self.learner.samples(prepared))

    def validation(self, folds: int | str | None = None) -> Validation:
        """By the test rows, or else by outer folds."""
        try:
            return validation_of(self.learner, self.data, self.test, folds, self.notes)
        except ValueError as error:
            if not self.verdict.matters:
                raise
            caution = self.learner.splitter.caution
            raise ValueError(f"{error}, as {caution}; {how_to_overrule()}") from error

    def note_the_split(self) -> None:
        """Where the evidence changed the split and no folds are scored, say so by its own trial."""
        if not self.verdict.matters:
            return
        target, trial = self.learner.target, ""
        if target.needs_labels and not target.names:
            trial = f" (to {shown(target.usual_metric, self.verdict.shuffled)} in a quick trial)"
        caution = self.learner.splitter.caution
        self.notes.add(f"{caution}: shuffled folds would flatter{trial}, and {how_to_overrule()}")

    def note_the_shuffled_score(self, validation: Validation, folds: int | str | None) -> None:
        """Where the evidence changed the outer folds, score shuffled ones too, and say so."""
        if validation.test or not self.verdict.matters:
            self.note_the_split()
            return
        learner, data = self.unguarded
        shuffled = validation_of(learner, data, None, None if folds == "loo" else folds, Notes())
        metric = validation.metric
        score = pooled(shuffled.run(learner, needs_strengths(metric))).score(metric)
        self.notes.add(
            f"{self.learner.splitter.caution}: shuffled folds give {in_prose(title_of(metric))} "
            f"{shown(metric, score)}, and {how_to_overrule()}",
            leak=True,
        )


def _rows(X: Any, y: Any, options: Options, notes: Notes) -> tuple[Target, Dataset, str | None]:
    """The target, the rows that it can learn from, and the column of the user's groups."""
    kind = targets.kind_named(options.task)
    data = training_rows(X, y, options, needs_labels=kind is None or kind.needs_labels)
    notes.add(*data.notes)
    if options.sample_weight is not None:
        data = replace(data, weights=_weights(options.sample_weight, data))
    data = with_given_values(data, options.groups)  # before any row is dropped

    with about(X):
        target, data = targets.learn_target(data, kind, notes)
        if data.y is None and is_path(X):
            notes.add(f"every column is a feature; name any labels with {option('target', ...)}")
        data, column = with_groups(data, options.groups)
        if data.layout.windows:
            data = kept_apart(data, target, notes)
    return target, data, column


def _weights(given: Any, data: Dataset) -> np.ndarray:
    weights = one_each(given, "sample_weight", "weight", data)
    try:
        return weights.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None


def _with_columns_settled(
    data: Dataset, target: Target, group_column: str | None, options: Options, notes: Notes
) -> Options:
    """With exact names in `trust`, and in `ignore` those of every column that is no feature."""
    if data.layout.windows:  # a log's were left out as it was cut
        return options.replace(ignore=[], trust=[])
    ignored = [feature_named(data, name) for name in options.ignore]
    if group_column in column_names(data) and not are_set_aside(data):
        ignored.append(str(group_column))
    trusted = [feature_named(data, name) for name in options.trust]
    if both := [name for name in trusted if name in ignored]:
        raise ValueError(f"{option('trust', both[0])} names a column that is left out by an option")

    table = table_of(data)
    table = table.drop(columns=ignored) if len(table.columns) else table
    findings: list[LeftOut] = []
    for samples, target_name in target.to_screen(data):
        settled = [name for finding in findings for name in finding.columns]
        findings += screen(table, samples, target_name, [*trusted, *settled])
    if sum(len(finding.columns) for finding in findings) == len(table.columns):
        findings = [finding for finding in findings if finding.personal]  # the rest must be meant
    for finding in findings:
        ignored += finding.columns
        notes.add(
            f"left out, as {finding.reason}: {listed(finding.columns)} "
            f"({option('trust', ...)} overrules this)"
        )
    return options.replace(ignore=ignored, trust=trusted)


def _without_an_idle_limit(target: Target, options: Options) -> Options:
    method = methods.method_of_kernel(options.kernel[0])
    if options.time_limit is None or method.left_open(target, options):
        return options
    warnings.warn(f"{option('time_limit')} has no effect: nothing is searched", stacklevel=4)
    return options.replace(time_limit=None)


def _learner(data: Dataset, target: Target, splitter: Splitter, options: Options) -> Learner:
    """A learner goes to each worker of a cluster, so the options that hold data stay behind."""
    options = options.replace(test=None, groups=None, sample_weight=None, labels=None)
    method = methods.method_of_kernel(options.kernel[0])
    method.check(target, options)
    options = target.settle(options, target.samples(data, splitter.groups(data)))
    return learner_of(target, method, splitter, options)


def _scored(
    test: Dataset,
    division: Division,
    evidence: Evidence | None,
    preparation: Preparation,
    target: Target,
    notes: Notes,
) -> Dataset | None:
    """The test rows that count. A fault in them must not wait for the fit."""
    tally = Tally()
    preparation.transform(test.X, tally)
    notes.add(*tally.notes(), in_test=True)
    holdout.note_a_mismatch(test, division, preparation, target, notes)
    test = holdout.with_their_groups(test, division)
    unseen = holdout.unseen(test, division, evidence, notes) if evidence else test
    return unseen and _with_nobodys_name(division._replace(data=unseen))


def _with_nobodys_name(division: Division) -> Dataset:
    """Groups reach results and reports, so those that are named after people get numbers."""
    data, column = division.data, division.splitter.column
    if data.groups is None or column is None or not is_personal(column, data.groups):
        return data
    return replace(data, groups=numbered(data.groups))
