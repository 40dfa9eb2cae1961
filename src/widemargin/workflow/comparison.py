"""`compare`: run every classifier on the same splits, then score them against the kernel SVM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from widemargin.comparison import Comparison
from widemargin.comparison.classifiers import TITLES, Classifiers
from widemargin.comparison.rivals import RIVALS
from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import Folds, Split
from widemargin.io import Dataset
from widemargin.preparation.notes import listed
from widemargin.text import Notes, option
from widemargin.threads import thread_count
from widemargin.tuning import TunedSVC
from widemargin.workflow.inputs import preparation_for, testing_data, training_data
from widemargin.workflow.options import Options, checked

_MOST_ROWS_FOR_TEN_FOLDS = 1000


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
    folds: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Compare a tuned kernel SVM with six other classifiers, as `widemargin compare` does.

    Parameters
    ----------
    data, y, groups, target, task, ignore, channel, preprocess, range
        The data, as for `train`. The target must be classes.
    format, date_order, encoding, header, transpose, labels, window, step, time
        As for `read`.
    test : path, Dataset or (X, y), optional
        Rows to score on. Without them, the data is cross-validated.
    kernel : str, "rbf" by default
        The SVM's. "series" and "auto" keep the default, and add the SVM with that kernel.
    rivals : list of str, by default all that apply
        Of logistic, neural_net, bayes_net, knn, bagging, random_forest, series_svm and auto_svm.
    tune_rivals : bool
        Search the rivals' main parameters too, on the SVM's own inner folds.
    folds : int, by default 10, or 5 for more than 1,000 cases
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
    options, notes = Options.among(locals()), Notes()
    if options.task not in (None, "classification"):
        raise ValueError(f"compare ranks classifiers: {option('task')} can only be classification")
    if test is not None and folds is not None:
        raise ValueError(
            f"{option('folds')} is for cross-validation: it cannot be set with a test set"
        )
    train, options = training_data(data, y, groups, None, options, notes)
    if options.task != "classification":
        raise ValueError(
            "compare ranks classifiers, and the target is a quantity. Use train for regression, "
            f"{option('target', ...)} for another column, or {option('task', 'classification')} "
            "if the values name classes"
        )
    if train.weights is not None and np.ptp(train.weights):
        notes.add("the rows' weights are not used, as not every classifier takes them")
    tested = None if test is None else testing_data(test, train, options, notes)

    names = _names(rivals, options.kernel, train.is_series)
    seed = checked("random_state", random_state) if seed is None else options.seed
    jobs = options.jobs or n_jobs
    options = replace(
        options, kernel="rbf" if options.kernel in ("series", "auto") else options.kernel
    )
    svm = TunedSVC(kernel=options.kernel or "rbf", n_jobs=jobs, random_state=seed)
    classifiers = Classifiers(names, preparation_for(train, options), svm, tune_rivals, notes)
    with threadpool_limits(jobs and thread_count(jobs)):
        if tested:
            predictions = classifiers.fit_predict(train, tested.X)
            return classifiers.scored(train, tested, predictions, np.zeros(len(tested), dtype=int))
        held_out = cross_validate(
            lambda rows, others: classifiers.fit_predict(train.take(rows), train.take(others).X),
            _outer_splits(train, options.folds, seed, notes),
        )
    order = np.argsort(held_out.rows)
    return classifiers.scored(train, None, held_out.values[order], held_out.split[order])


def _names(rivals: Sequence[str] | None, kernel: Any, is_series: bool) -> list[str]:
    if rivals is None:
        rivals = [*RIVALS, "series_svm"] if is_series and kernel is None else [*RIVALS]
    typed = rivals if isinstance(rivals, str) else ",".join(rivals)
    wanted = {"svm", *typed.lower().replace(",", " ").split()}
    if unknown := sorted(wanted - set(TITLES)):
        raise ValueError(
            f"there is no rival {unknown[0]!r}: choose from {listed([*TITLES][1:], 9)}"
        )
    return [name for name in TITLES if name in wanted or name == f"{kernel}_svm"]


def _outer_splits(data: Dataset, folds: int | None, seed: int, notes: Notes) -> list[Split]:
    classes, y, sizes = np.unique(np.asarray(data.y), return_inverse=True, return_counts=True)
    most = int(sizes.max() if data.groups is None else min(sizes.max(), data.groups.max() + 1))
    if np.sum(sizes > 1) < 2 or most < 2:
        raise ValueError(
            "too few rows to cross-validate: it takes two classes with two rows each"
            + ("" if data.groups is None else ", in at least two groups")
        )
    folds = folds or min(most, 10 if len(y) <= _MOST_ROWS_FOR_TEN_FOLDS else 5)
    if folds > most:
        raise ValueError(f"{option('folds')} must be from 2 to {most} here, not {folds}")
    if lone := list(classes[sizes == 1]):
        notes.add(f"a class of one row is never both learnt and tested: {listed(lone)}")
    splits = list(Folds(folds, stratified=True, seed=seed).split(data.X, y, data.groups))
    if any(np.ptp(y[rows]) == 0 for rows, _ in splits):
        raise ValueError("holding out a group leaves only one class to learn from")
    return splits
