"""`compare`: evaluate several methods on the same splits, and test each against the kernel SVM."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from widemargin import methods, progress, targets
from widemargin.commands.experiment import Experiment
from widemargin.commands.provenance import provenance_of
from widemargin.io import Dataset
from widemargin.methods.rivals.catalogue import rivals_of
from widemargin.options import Options
from widemargin.options.catalogue import CompareOptions
from widemargin.options.declaration import with_options
from widemargin.preparation.columns import column_names
from widemargin.results.comparison import Comparison, Fitted, Result, Skipped
from widemargin.targets.metrics import needs_strengths
from widemargin.text import listed
from widemargin.threads import thread_count
from widemargin.validation import statistics
from widemargin.validation.learner import Learner
from widemargin.validation.predictions import Predictions
from widemargin.validation.resampling import (
    FoldError,
    FoldResult,
    Validation,
    notes_on_cutoffs,
    pooled,
)

_SVM = "svm"  # the name of the one that the others are tested against, whatever its kernel


@with_options
def compare(data: Any, y: Any = None, **keywords: Unpack[CompareOptions]) -> Comparison:
    """Compare a kernel SVM with other methods, as `widemargin compare` does.

    On a table its kernel is learnt, unless `kernel` names another. Without a `test` set, the data
    is cross-validated.

    Parameters
    ----------
    data, y
        The data, as for `train`.
    {options}

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = compare("sample:wine", rivals=["knn"], folds=3)
    >>> result["svm"].accuracy > 0.9, len(result["knn"].predictions)
    (True, 178)
    """
    options = Options.of(CompareOptions, keywords)
    seed = options.random_state if keywords.get("seed") is None else options.seed
    options = options.replace(seed=seed, jobs=options.jobs or options.n_jobs)
    kind = targets.kind_named(options.task)
    if kind and not kind.needs_labels:
        raise ValueError(f"compare needs labels: a {kind.task} model has no rivals here")

    asked = methods.kernels_named(options.kernel)
    own = _kernels_of_the_svm(asked, options.rivals or [])
    experiment = Experiment.of(data, y, options.replace(kernel=own), methods.kernels_to_compare)
    notes, weights = experiment.notes, experiment.data.weights
    if weights is not None and np.ptp(weights):
        notes.add("the rows' weights are not used, as not every method takes them")
    unguarded = experiment.unguarded[0], replace(experiment.unguarded[1], weights=None)
    experiment = replace(
        experiment, data=replace(experiment.data, weights=None), unguarded=unguarded
    )
    validation = experiment.validation(options.folds)

    with progress.shown_in_a_notebook():
        runs, skipped = _run_each(validation, _contenders(validation, asked))
    if any(folds[0].model.preparation.series for folds in runs.values()):
        notes.add("the series SVM takes the series as they are, not as prepared rows")
    short = [k.method.title for k, folds in runs.items() if not all(f.converged for f in folds)]
    if short:
        notes.add(f"stopped at the limit on iterations in some fit: {listed(short)}")

    with progress.shown_in_a_notebook():
        experiment.note_the_shuffled_score(validation, options.folds)
    svm_folds = runs[validation.learner]
    for learner, folds in runs.items():
        for note in notes_on_cutoffs(folds):
            notes.add(f"{learner.method.title} {note}, like the rivals'")
        cutoff = folds[0].model.cutoff
        if cutoff and cutoff.metric and len(runs) > 1:
            notes.add(
                f"{learner.method.title} placed its cut-off for {cutoff.metric}, unlike the rivals"
            )
    predictions = pooled(svm_folds)
    validation.require_a_score(predictions)
    return Comparison(
        results=_results(validation, runs),
        skipped=skipped,
        truth=predictions.labelled(predictions.truth),
        n_train=len(experiment.data),
        folds=len(validation.splits) or None,
        rivals_tuned=options.tune_rivals,
        seed=seed,
        notes=notes.sentences,
        svm=_first_svm(validation, svm_folds[0]),
        data=_to_show(experiment.data, validation.learner),
        test_data=experiment.test and _to_show(experiment.test, validation.learner),
        baseline=validation.baselines(predictions)[validation.metric],
        guess=validation.guess,
        leaks=notes.leaks,
        forward=validation.learner.splitter.in_time_order,
        provenance=provenance_of(experiment, validation, svm_folds),
    )


def _kernels_of_the_svm(asked: list[str] | None, rivals: list[str]) -> list[str] | None:
    """One of our other methods that is asked for as a rival is set beside the plain SVM."""
    learnt = methods.LearntKernel
    if asked and asked[0] in methods.KernelSVM.kernels:
        return asked
    if asked is None:
        return ["rbf"] if learnt.name in rivals else None
    return asked if asked[0] in learnt.kernels else ["rbf"]


def _contenders(validation: Validation, kernels: list[str] | None) -> list[Learner]:
    """The kernel SVM; then the rivals that are wanted, or else suit the data and the `kernels`."""
    svm = validation.learner
    rivals = {rival.name: rival for rival in rivals_of(svm.target)}
    ours = {method.name: method for method in methods.METHODS if method is not svm.method}
    ours.pop(_SVM, None)
    names = list(rivals) if svm.options.rivals is None else svm.options.rivals
    if unknown := sorted(set(names) - {_SVM, svm.method.name, *rivals, *ours}):
        raise ValueError(
            f"there is no rival {unknown[0]!r} for {svm.target.task}: choose from "
            f"{listed([*rivals, *ours], 20)}"
        )
    learners = [svm, *(replace(svm, method=rivals[name]) for name in rivals if name in names)]

    # One of ours stands for the method that `train` would take, if it were asked for that kernel.
    asked: list[list[str] | None] = [list(ours[name].kernels) for name in names if name in ours]
    if kernels or (svm.options.rivals is None and validation.data.is_series):
        asked.append(kernels)
    taken = [
        methods.kernels_for(validation.data, svm.target, svm.options.replace(kernel=choice))
        for choice in asked
    ]
    for method in methods.METHODS:
        if method is not svm.method and method.name != _SVM and list(method.kernels) in taken:
            options = svm.options.replace(kernel=list(method.kernels))
            learners.append(replace(svm, method=method, options=options))
    return learners


def _run_each(
    validation: Validation, learners: list[Learner]
) -> tuple[dict[Learner, list[FoldResult]], list[Skipped]]:
    """A rival that cannot cope is skipped, with its reason."""
    runs, skipped = {}, []
    jobs = validation.learner.options.jobs
    for place, learner in enumerate(learners):
        method = learner.method
        try:
            with (
                progress.part(place / len(learners), (place + 1) / len(learners), method.title),
                threadpool_limits(jobs and thread_count(jobs)),
            ):
                runs[learner] = validation.run(learner, needs_strengths(validation.metric))
        except (ValueError, MemoryError) as error:
            if learner is validation.learner:
                raise
            cause = error.cause if isinstance(error, FoldError) else str(error)
            reason = cause.strip().partition("\n")[0].rstrip(".") or "out of memory"
            skipped.append(Skipped(method.name, method.title, reason))
    return runs, skipped


def _results(validation: Validation, runs: dict[Learner, list[FoldResult]]) -> list[Result]:
    metric = validation.metric
    svm, *others = everyone = [pooled(folds) for folds in runs.values()]
    p_values = [None, *statistics.holm([statistics.p_value_of(k, svm, metric) for k in others])]
    results = []
    for (learner, folds), predictions, p in zip(runs.items(), everyone, p_values, strict=True):
        method, scores = learner.method, validation.scores(predictions)
        chosen = [fold.chosen for fold in folds]
        tuned, settings = method.settings(learner.options, chosen)
        result = Result(
            name=_SVM if learner is validation.learner else method.name,
            title=method.title,
            accuracy=scores.get("accuracy"),
            interval=statistics.interval_of(predictions, metric),
            balanced_accuracy=scores.get("balanced_accuracy"),
            p_value=p,
            verdict=None if p is None else statistics.verdict(p, scores[metric], svm.score(metric)),
            fit_seconds=float(np.mean([fold.fit_seconds for fold in folds])),
            predict_seconds=float(np.mean([fold.predict_seconds for fold in folds])),
            settings=settings,
            params=chosen,
            predictions=predictions.labelled(predictions.predicted),
            metric=metric,
            metrics=scores,
            tuned=tuned,
            own_tuning=method.own_tuning,
            method_name=method.name,
            targets=_by_target(validation, predictions),
        )
        results.append(result)
    return results


def _by_target(
    validation: Validation, predictions: Predictions
) -> dict[str, dict[str, float]] | None:
    each = validation.each(predictions)
    return {name: own.scores(answers) for name, (own, answers) in each.items()} or None


def _to_show(data: Dataset, learner: Learner) -> Dataset:
    """The result can be pickled, so it has no cell of a column that was left out, such as names."""
    X, left_out = data.X, np.isin(column_names(data), learner.options.ignore)
    if left_out.any():
        table = pd.DataFrame(X).copy()
        table[table.columns[left_out]] = np.nan
        X = table if isinstance(X, pd.DataFrame) else table.to_numpy()
    if isinstance(X, pd.DataFrame):
        X = X.reset_index(drop=True)
    return replace(data, X=X, groups=learner.splitter.named_groups(data), origins=None)


def _first_svm(validation: Validation, first: FoldResult) -> Fitted:
    rows = validation.data.take(validation.splits[0][0]) if validation.splits else validation.data
    preparation = first.model.preparation
    return Fitted(
        first.model.estimator, preparation.transform(rows.X), np.asarray(rows.y), preparation
    )
