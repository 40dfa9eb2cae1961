"""`compare`: run every classifier in every round, then score them against the kernel SVM."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from widemargin.comparison import statistics
from widemargin.comparison.cases import (
    as_dataset,
    classes_of,
    labelled,
    outer_folds,
    require_classes,
)
from widemargin.comparison.results import Comparison, Fitted, Result, Skipped, Verdict
from widemargin.comparison.rivals import RIVALS
from widemargin.comparison.rounds import Attempt, Round, Rules
from widemargin.io import Dataset
from widemargin.preparation import Preparation
from widemargin.preparation.notes import listed
from widemargin.progress import listening, report
from widemargin.threads import thread_count

TITLES = {
    "svm": "Kernel SVM",
    **{name: rival.title for name, rival in RIVALS.items()},
    "series_svm": "Series SVM",
}
_KERNELS = ("rbf", "linear", "poly", "sigmoid", "laplacian", "exponential", "series")


def compare(
    data: Any,
    y: Any = None,
    *,
    test: Any = None,
    folds: int | None = None,
    groups: Any = None,
    rivals: Sequence[str] | None = None,
    tune_rivals: bool = False,
    kernel: str | None = None,
    channel: int | None = None,
    ignore: Sequence[str] = (),
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Comparison:
    """Compare a tuned kernel SVM with six other classifiers, on the same cases.

    Preparation (scaling, categories, gaps, text) and every search see training rows only.

    Parameters
    ----------
    data, y : a `Dataset` from `read`; or X (array, data frame, sparse matrix, series) and labels
    test : a `Dataset` or a pair (X, y) to score on. Without it, the data is cross-validated.
    folds : the number of outer folds; by default 10, or 5 for more than 1,000 cases
    groups : a value for each case; cases that share one are never split between folds
    rivals : which of "logistic", "neural_net", "bayes_net", "knn", "bagging", "random_forest" and
        "series_svm" to run; by default all that apply
    tune_rivals : search the rivals' main parameters too, on the SVM's own inner folds
    kernel : the SVM's kernel, "rbf" by default. "series" keeps that and adds the series SVM, as
        is the default for series.
    channel : use only this channel of each series, counted from 1
    ignore : the names of columns to leave out
    n_jobs : the number of threads, by default every core
    random_state : seeds the folds and every classifier

    Returns
    -------
    Comparison : prints as a table; `result["knn"].accuracy` is one figure
    """
    if not isinstance(random_state, int | np.integer):
        raise ValueError(f"random_state must be a whole number, not {random_state!r}")
    notes: list[str] = []
    cases = labelled(as_dataset(data, y), groups, notes)
    require_classes(cases)
    names = _entrants(rivals, kernel, cases.is_series)
    preparation = Preparation(
        channel=channel,
        columns=None if cases.is_series else cases.feature_names,
        nominal=[column.name for column in cases.layout.columns if column.kind == "nominal"],
        ignore=ignore,
    )
    flat_kernel = "rbf" if kernel in (None, "series") else str(kernel)
    rules = Rules(preparation, flat_kernel, tune_rivals, n_jobs, int(random_state))

    if test is None:
        fold = outer_folds(cases, folds, rules.seed, notes)
        tested, rounds = cases, _rounds(cases, fold, rules)
    elif folds is None:
        tested = _test_cases(test, cases, notes)
        fold, rounds = np.zeros(len(tested), dtype=int), iter([Round(cases, tested.X, rules)])
    else:
        raise ValueError("folds are for cross-validation, and cannot be set with a test set")

    n_rounds = int(fold.max()) + 1
    with threadpool_limits(n_jobs and thread_count(n_jobs)):
        attempts, skipped, fitted = _play(rounds, n_rounds, names, notes)
    return Comparison(
        results=_scored(attempts, tested, fold, rules),
        skipped=skipped,
        truth=classes_of(tested),
        n_train=len(cases),
        folds=n_rounds if test is None else None,
        rivals_tuned=tune_rivals,
        seed=rules.seed,
        notes=list(dict.fromkeys(notes)),
        svm=fitted,
    )


def _entrants(rivals: Sequence[str] | None, kernel: str | None, is_series: bool) -> list[str]:
    if kernel not in (None, *_KERNELS):
        raise ValueError(f"kernel must be one of {', '.join(_KERNELS)}, not {kernel!r}")
    if rivals is None:
        rivals = [*RIVALS, "series_svm"] if is_series and kernel is None else [*RIVALS]
    wanted = {"svm", *([rivals] if isinstance(rivals, str) else rivals)}
    if unknown := sorted(wanted - set(TITLES)):
        raise ValueError(
            f"there is no rival {unknown[0]!r}: choose from {', '.join([*TITLES][1:])}"
        )
    if kernel == "series":
        wanted.add("series_svm")
    return [name for name in TITLES if name in wanted]


def _test_cases(test: Any, train: Dataset, notes: list[str]) -> Dataset:
    if not (isinstance(test, Dataset) or (isinstance(test, tuple | list) and len(test) == 2)):
        raise ValueError("test must be a Dataset from `read`, or a pair (X, y)")
    dataset = test if isinstance(test, Dataset) else as_dataset(*test)
    cases = labelled(dataset, None, notes)
    unseen = ~pd.Index(cases.y).isin(train.y)
    if unseen.all():
        raise ValueError(
            f"none of the test labels ({listed(pd.unique(cases.y).tolist())}) is a class in "
            f"training ({listed(pd.unique(train.y).tolist())})"
        )
    if unseen.any():
        classes = sorted(set(classes_of(cases)[unseen]))
        notes.append(f"classes that training never saw count as errors: {listed(classes)}")
    return cases


def _rounds(cases: Dataset, fold: np.ndarray, rules: Rules) -> Iterator[Round]:
    for number in range(fold.max() + 1):
        yield Round(cases.take(fold != number), cases.take(fold == number).X, rules)


def _play(
    rounds: Iterable[Round], n_rounds: int, names: list[str], notes: list[str]
) -> tuple[dict[str, list[Attempt]], list[Skipped], Fitted]:
    attempts: dict[str, list[Attempt]] = {name: [] for name in names}
    skipped = []
    for number, round_ in enumerate(rounds):
        for name in list(attempts):
            where = f"fold {number + 1} of {n_rounds}: " if n_rounds > 1 else ""
            report(where + TITLES[name], (number + names.index(name) / len(names)) / n_rounds)
            try:
                with listening(None):
                    attempts[name].append(round_.run(name))
            except (ValueError, MemoryError) as error:
                if name == "svm":
                    raise
                del attempts[name]
                reason = str(error).strip().partition("\n")[0].rstrip(".") or "out of memory"
                skipped.append(Skipped(name, TITLES[name], reason))
        if number == 0:
            fitted = Fitted(round_.svm, round_.X, round_.y, round_.preparation)
            notes += round_.notes
    if "series_svm" in attempts:
        notes.append("the series SVM takes the series as they are, not as prepared rows")
    if short := [TITLES[n] for n, tries in attempts.items() if not all(t.converged for t in tries)]:
        notes.append(f"stopped at the limit on iterations in some fit: {listed(short)}")
    return attempts, skipped, fitted


def _scored(
    attempts: dict[str, list[Attempt]], tested: Dataset, fold: np.ndarray, rules: Rules
) -> list[Result]:
    in_given_order = np.argsort(np.argsort(fold, kind="stable"))
    predictions = {
        name: np.concatenate([attempt.predictions for attempt in tries])[in_given_order]
        for name, tries in attempts.items()
    }
    correct = {name: predicted == tested.y for name, predicted in predictions.items()}
    others = [name for name in attempts if name != "svm"]
    raw = [statistics.paired_test(correct["svm"], correct[name], fold) for name in others]
    p_values = dict(zip(others, statistics.holm(raw), strict=True))
    _, true_class = np.unique(classes_of(tested), return_inverse=True)
    return [
        Result(
            name=name,
            title=TITLES[name],
            accuracy=float(correct[name].mean()),
            interval=statistics.interval(correct[name], fold, tested.groups),
            balanced_accuracy=statistics.balanced_accuracy(correct[name], true_class),
            p_value=p_values.get(name),
            verdict=_verdict(p_values.get(name), correct[name].sum() - correct["svm"].sum()),
            fit_seconds=float(np.mean([attempt.fit_seconds for attempt in tries])),
            predict_seconds=float(np.mean([attempt.predict_seconds for attempt in tries])),
            settings=_settings(name, tries, rules),
            params=[attempt.params for attempt in tries],
            predictions=predictions[name],
        )
        for name, tries in attempts.items()
    ]


def _verdict(p_value: float | None, lead: int) -> Verdict | None:
    if p_value is None:
        return None
    if p_value >= statistics.LEVEL:
        return "no clear difference"
    return "better" if lead > 0 else "worse"


def _settings(name: str, attempts: list[Attempt], rules: Rules) -> str:
    params = attempts[0].params
    if not params:
        return f"standard: {RIVALS[name].settings if name in RIVALS else 'the series kernel'}"
    kernel = f"{rules.kernel} kernel, " if name == "svm" else ""
    params = {key: value for key, value in params.items() if key != "kernel"}
    if len(attempts) > 1:
        return f"tuned in each fold: {kernel}{' and '.join(params)}"
    chosen = [f"{k} = {v:.4g}" if isinstance(v, float) else f"{k} = {v}" for k, v in params.items()]
    return f"tuned: {kernel}{', '.join(chosen)}"
