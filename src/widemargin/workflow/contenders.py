"""The methods of a comparison, and putting one of them through the folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from widemargin import progress
from widemargin.comparison.estimator import RivalEstimator
from widemargin.comparison.outcomes import Outcomes, needs_strengths
from widemargin.comparison.results import Fitted
from widemargin.comparison.rivals import REGRESSORS, RIVALS, Rival
from widemargin.io import Dataset
from widemargin.preparation import Model
from widemargin.text import listed
from widemargin.threads import thread_count
from widemargin.tuning.scorers import OF_ONE_CLASS
from widemargin.workflow.answers import Answers, calibrating
from widemargin.workflow.cutoff import positive_of
from widemargin.workflow.inputs import preparation_for
from widemargin.workflow.options import Options
from widemargin.workflow.resampling import learn
from widemargin.workflow.validation import Validation

# The rivals that are SVMs of our own, each named for its kernel.
_OURS = {"series_svm": "Series SVM", "auto_svm": "Learnt-kernel SVM"}


class _Fit(NamedTuple):
    answers: Answers
    fit_seconds: float
    predict_seconds: float
    params: dict[str, Any]
    converged: bool
    svm: Model | None


class Run(NamedTuple):
    """One method on every split. `first` is the kernel SVM of the first, and else None."""

    outcomes: Outcomes
    fit_seconds: float
    predict_seconds: float
    params: list[dict[str, Any]]
    converged: bool
    first: Any


@dataclass(frozen=True, eq=False)
class Contender:
    """An SVM that `train` would make with these `options`, or else a `rival` on its rows."""

    name: str
    title: str
    options: Options
    rival: Rival | None = None
    scoring: Any = None  # with which the rival is searched, if it is

    def run(self, validation: Validation) -> Run:
        with_strengths = needs_strengths(validation.metric)
        options = calibrating(self.options) if with_strengths else self.options
        fits = validation.run(options, partial(self._measure, with_strengths), self._learn)
        answers, fit_seconds, predict_seconds, params, converged, svms = zip(*fits, strict=True)
        first = None
        if svm := svms[0]:
            rows = validation.data.take(validation.splits[0][0] if validation.splits else ...)
            X, y = svm.preparation.transform(rows.X), np.asarray(rows.y)
            first = Fitted(svm.estimator, X, y, svm.preparation)
        seconds = float(np.mean(fit_seconds)), float(np.mean(predict_seconds))
        return Run(validation.outcomes(answers), *seconds, [*params], all(converged), first)

    def settings(self, params: list[dict[str, Any]]) -> str:
        """Its standard settings in words, or what its searches chose."""
        kernel = f"{listed(np.ravel(self.options.kernel).tolist())} kernel"  # type: ignore[arg-type]
        if self.options.kernel == "auto":
            return "tuned: the columns' scales and weights, the kernels and C"
        if not params[0]:
            return f"standard: {self.rival.settings if self.rival else f'the {kernel}'}"
        kind = "" if self.rival else f"{kernel}, "
        if len(params) > 1:
            return f"tuned in each fold: {kind}{' and '.join(params[0])}"
        shown = {k: f"{v:.4g}" if isinstance(v, float) else v for k, v in params[0].items()}
        return f"tuned: {kind}{', '.join(f'{k} = {v}' for k, v in shown.items())}"

    def _learn(self, data: Dataset, options: Options) -> tuple[Model, float]:
        progress.report(self.title, 0)
        start = perf_counter()
        with progress.listening(None):
            model = self._rival(data, options) if self.rival else learn(data, options)
        return model, perf_counter() - start

    def _rival(self, data: Dataset, options: Options) -> Model:
        assert self.rival
        preparation = preparation_for(data, options).fit(data.X)
        classes = np.unique(np.asarray(data.y)) if options.task == "classification" else None
        if classes is not None and self.scoring in OF_ONE_CLASS:  # the scorer finds the second
            classes = np.roll(classes, 1 - positive_of(classes, options))
        estimator = RivalEstimator(
            self.rival, classes, preparation.table, self.scoring, options.seed,
            thread_count(options.jobs),
        )  # fmt: skip
        estimator.fit(preparation.transform(data.X), np.asarray(data.y), data.groups)
        return Model(estimator, preparation)

    def _measure(self, with_strengths: bool, timed: tuple[Model, float], rows: Dataset) -> _Fit:
        (model, seconds), start = timed, perf_counter()
        answers = Answers.of(model, rows, with_strengths)
        params = {
            name.split("__")[-1]: value.item() if isinstance(value, np.generic) else value
            for name, value in getattr(model.estimator, "best_params_", {}).items()
        }
        converged = getattr(model.estimator, "converged_", True) if self.rival else True
        kept = model if self.name == "svm" else None
        return _Fit(answers, seconds, perf_counter() - start, params, converged, kept)


def contenders(
    validation: Validation, wanted: Sequence[str] | None, tuned: bool, kernel: Any
) -> list[Contender]:
    """The kernel SVM, and the rivals that are `wanted` or suit the data and the `kernel` asked."""
    options = validation.options
    rivals = RIVALS if options.task == "classification" else REGRESSORS
    if wanted is None:
        wanted = [*rivals, *["series_svm"] * (validation.data.is_series and kernel is None)]
    typed = wanted if isinstance(wanted, str) else ",".join(map(str, wanted))
    names = {*typed.lower().replace(",", " ").split(), *_OURS.keys() & {f"{kernel}_svm"}}
    if validation.data.is_series and "auto_svm" in names:  # as for `train`
        names = names - {"auto_svm"} | {"series_svm"}
    if unknown := sorted(names - {"svm", *rivals, *_OURS}):
        known = listed([*rivals, *_OURS], 20)
        raise ValueError(
            f"there is no rival {unknown[0]!r} for {options.task}: choose from {known}"
        )
    scoring = validation.metric if tuned else None
    others = [Contender(k, rival.title, options, rival, scoring) for k, rival in rivals.items()]
    for name, title in _OURS.items():
        others.append(Contender(name, title, replace(options, kernel=name.removesuffix("_svm"))))
    return [Contender("svm", "Kernel SVM", options), *(one for one in others if one.name in names)]
