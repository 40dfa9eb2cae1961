"""`compare`: evaluate several methods on the same splits, and test each against the kernel SVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from widemargin import progress
from widemargin.comparison import Comparison, Result, Skipped, statistics
from widemargin.text import Notes, listed
from widemargin.threads import thread_count
from widemargin.workflow.contenders import Contender, Run, contenders
from widemargin.workflow.intake import Intake
from widemargin.workflow.options import Options, checked, outer_folds
from widemargin.workflow.resampling import IN_A_FOLD
from widemargin.workflow.validation import Validation


def compare(
    data: Any,
    y: Any = None,
    *,
    test: Any = None,
    groups: Any = None,
    target: str | int | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    transpose: bool = False,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    channel: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    kernel: str | None = None,
    rivals: Sequence[str] | None = None,
    tune_rivals: bool = False,
    metric: str | None = None,
    positive: Any = None,
    folds: int | str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Compare a tuned kernel SVM with other methods, as `widemargin compare` does.

    Parameters
    ----------
    data, y, groups, target, task, ignore, channel, preprocess, range
        The data, as for `train`.
    format, date_order, encoding, header, transpose, labels, window, step, time
        As for `read`.
    test : path, Dataset or (X, y), optional
        Rows to score on. Without them, the data is cross-validated.
    kernel : str, "rbf" by default
        The SVM's. "series" and "auto" keep the default, and add the SVM with that kernel.
    rivals : list of str, by default all that apply
        Of neural_net, knn, bagging, random_forest, boosting, pls, series_svm and auto_svm; logistic
        and bayes_net for classes, and ridge for a quantity.
    tune_rivals : bool
        Search the rivals' main parameters too, on the SVM's own inner folds.
    metric : str, optional
        The scikit-learn scorer to tune for and compare on. Accuracy or R² by default.
    positive, folds, scheduler
        As for `evaluate`.
    seed, jobs, random_state, n_jobs : int, optional
        The seed of all randomness, and the threads. The last two are other names for them.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = compare("sample:wine", rivals=["knn"], folds=3)
    >>> result["svm"].accuracy > 0.9, len(result["knn"].predictions)
    (True, 178)
    """
    options, notes = Options.among(locals() | {"folds": None}), Notes()
    folds = outer_folds(folds)
    seed = checked("random_state", random_state) if seed is None else options.seed
    if options.task == "one-class":
        raise ValueError("compare needs labels: a one-class model has no rivals here")
    asked = options.kernel
    flat = "rbf" if asked in (None, "series", "auto") else asked
    options = replace(options, kernel=flat, seed=seed, jobs=options.jobs or n_jobs)
    intake = Intake.of(data, y, groups, None, test, options, notes)
    if intake.data.weights is not None and np.ptp(intake.data.weights):
        notes.add("the rows' weights are not used, as not every method takes them")
    intake = intake._replace(data=replace(intake.data, weights=None))
    validation = Validation.of(intake, folds, notes)
    methods = contenders(validation, rivals, tune_rivals, asked)

    runs, skipped = {}, []
    for place, method in enumerate(methods):
        try:
            with (
                progress.part(place / len(methods), (place + 1) / len(methods)),
                threadpool_limits(options.jobs and thread_count(options.jobs)),
            ):
                runs[method] = method.run(validation)
        except (ValueError, MemoryError) as error:
            if method.name == "svm":
                raise
            cause = str(error).removeprefix(IN_A_FOLD).strip()
            reason = cause.partition("\n")[0].rstrip(".") or "out of memory"
            skipped.append(Skipped(method.name, method.title, reason))
    if any(method.name == "series_svm" for method in runs):
        notes.add("the series SVM takes the series as they are, not as prepared rows")
    if short := [method.title for method, run in runs.items() if not run.converged]:
        notes.add(f"stopped at the limit on iterations in some fit: {listed(short)}")
    svm = runs[methods[0]]
    return Comparison(
        _results(validation, runs), skipped, svm.outcomes.labelled(svm.outcomes.truth),
        len(intake.data), len(validation.splits) or None, tune_rivals, seed, list(notes), svm.first,
        intake.data, intake.test, validation.baselines(svm.outcomes)[validation.metric],
        validation.guess(svm.outcomes), intake.leaks,
    )  # fmt: skip


def _results(validation: Validation, runs: dict[Contender, Run]) -> list[Result]:
    metric, (svm, *others) = validation.metric, (run.outcomes for run in runs.values())
    validation.require_a_score(svm)
    adjusted = statistics.holm([statistics.p_value_of(other, svm, metric) for other in others])
    return [
        Result(
            method.name,
            method.title,
            (scores := validation.scores(run.outcomes)).get("accuracy"),
            statistics.interval_of(run.outcomes, metric),
            scores.get("balanced_accuracy"),
            p_value=p,
            verdict=None if p is None else statistics.verdict(p, scores[metric], svm.score(metric)),
            fit_seconds=run.fit_seconds,
            predict_seconds=run.predict_seconds,
            settings=method.settings(run.params),
            params=run.params,
            predictions=run.outcomes.labelled(run.outcomes.predicted),
            metric=metric,
            metrics=scores,
        )
        for (method, run), p in zip(runs.items(), [None, *adjusted], strict=True)
    ]
