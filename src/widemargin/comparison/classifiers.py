"""Fitting and timing each classifier on the same prepared rows, and scoring its predictions."""

import time
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from widemargin.auto import AutoSVC
from widemargin.comparison import statistics
from widemargin.comparison.results import Comparison, Fitted, Result, Skipped
from widemargin.comparison.rivals import RIVALS, Rival, RivalRows
from widemargin.engine.folds import default_folds
from widemargin.engine.metrics import score
from widemargin.io import Dataset
from widemargin.preparation import Preparation
from widemargin.preparation.notes import Tally, listed
from widemargin.progress import listening, report
from widemargin.series import SeriesSVC
from widemargin.text import Notes
from widemargin.threads import thread_count

TITLES = {
    "svm": "Kernel SVM",
    **{name: rival.title for name, rival in RIVALS.items()},
    "series_svm": "Series SVM",
    "auto_svm": "Learnt-kernel SVM",
}
# On small products BLAS's threads only wait for each other, and for long on a busy machine.
_MOST_CELLS_FOR_ONE_THREAD = 2**20


class Fit(NamedTuple):
    """One classifier on one split."""

    predictions: np.ndarray
    fit_seconds: float
    predict_seconds: float
    params: dict[str, Any]
    converged: bool = True


@dataclass
class Classifiers:
    """The classifiers of a comparison, and what they have done. The rivals share `svm`'s seed."""

    names: list[str]
    preparation: Preparation
    svm: Any
    tune_rivals: bool
    notes: Notes
    fits: dict[str, list[Fit]] = field(default_factory=dict)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    first_svm: Any = None

    def fit_predict(self, train: Dataset, test_X: Any) -> np.ndarray:
        """A column of predictions for each name. No test label comes here, so none can choose."""
        preparation, tally = clone(self.preparation).fit(train.X), Tally()
        X, prepared = (preparation.transform(rows, tally) for rows in (train.X, test_X))
        svm, y = clone(self.svm), np.asarray(train.y)
        if self.first_svm is None:
            self.first_svm = Fitted(svm, X, y, preparation)
            self.notes.add(*preparation.notes_, *tally.notes())
        rows = RivalRows.of(X, y, prepared, preparation.table)
        runs = {name: partial(self._rival, RIVALS[name], rows, train) for name in RIVALS} | {
            "svm": partial(_timed, svm, X, y, prepared, train.groups),
            "series_svm": partial(self._series_svm, train, test_X),
            "auto_svm": partial(self._auto_svm, train, test_X),
        }
        predictions = np.zeros((prepared.shape[0], len(self.names)), dtype=y.dtype)
        for column, name in enumerate(self.names):
            report(TITLES[name], column / len(self.names))
            try:
                if name not in self.skipped:
                    with listening(None):
                        self.fits.setdefault(name, []).append(fit := runs[name]())
                    predictions[:, column] = fit.predictions
            except (ValueError, MemoryError) as error:
                if name == "svm":
                    raise
                reason = str(error).strip().partition("\n")[0].rstrip(".") or "out of memory"
                self.skipped[name] = Skipped(name, TITLES[name], reason)
        return predictions

    def scored(
        self, train: Dataset, test: Dataset | None, predictions: np.ndarray, fold: np.ndarray
    ) -> Comparison:
        """Score the predictions of the test cases, or else the held-out ones of `train`."""
        truth, groups = np.asarray((test or train).y), None if test else train.groups
        ran = {n: predictions[:, i] for i, n in enumerate(self.names) if n not in self.skipped}
        correct = {name: predicted == truth for name, predicted in ran.items()}
        svm, *others = correct.values()
        adjusted = statistics.holm([statistics.paired_test(svm, other, fold) for other in others])
        results = [
            Result(
                name,
                TITLES[name],
                score("accuracy", truth, predicted),
                statistics.interval(correct[name], fold, groups),
                score("balanced_accuracy", truth, predicted),
                p_value=p,
                verdict=None
                if p is None
                else statistics.verdict(p, correct[name].mean(), svm.mean()),
                fit_seconds=float(np.mean([fit.fit_seconds for fit in self.fits[name]])),
                predict_seconds=float(np.mean([fit.predict_seconds for fit in self.fits[name]])),
                settings=self._settings(name),
                params=[fit.params for fit in self.fits[name]],
                predictions=predicted,
            )
            for (name, predicted), p in zip(ran.items(), [None, *adjusted], strict=True)
        ]
        if "series_svm" in ran:
            self.notes.add("the series SVM takes the series as they are, not as prepared rows")
        if short := [TITLES[n] for n in ran if not all(fit.converged for fit in self.fits[n])]:
            self.notes.add(f"stopped at the limit on iterations in some fit: {listed(short)}")
        folds = None if test else int(fold.max()) + 1
        return Comparison(
            results, [*self.skipped.values()], truth, len(train), folds, self.tune_rivals,
            self.svm.random_state, list(self.notes), self.first_svm, train, test,
        )  # fmt: skip

    def _series_svm(self, train: Dataset, test_X: Any) -> Fit:
        series = clone(self.preparation).set_params(series=True).fit(train.X)
        model = SeriesSVC(random_state=self.svm.random_state, n_jobs=self.svm.n_jobs)
        X, test_X = series.transform(train.X), series.transform(test_X)
        return _timed(model, X, train.y, test_X, train.groups)

    def _auto_svm(self, train: Dataset, test_X: Any) -> Fit:
        preparation = clone(self.preparation)
        if preparation.scaling == "auto" and not sparse.issparse(train.X):  # it scales for itself
            preparation.set_params(scaling="none")
        model = AutoSVC(random_state=self.svm.random_state, n_jobs=self.svm.n_jobs)
        X = preparation.fit_transform(train.X)
        return _timed(model, X, train.y, preparation.transform(test_X), train.groups)

    def _rival(self, rival: Rival, rows: RivalRows, train: Dataset) -> Fit:
        model, threads = rival.build(rows), thread_count(self.svm.n_jobs)
        if "random_state" in model.get_params():
            model.set_params(random_state=self.svm.random_state)
        if self.tune_rivals:
            folds = default_folds(rows.y, train.groups, self.svm.random_state)
            # A fold that learns from one class favours no setting, and some rivals refuse it.
            if cv := [s for s in folds.split(rows.X, rows.y, train.groups) if np.ptp(rows.y[s[0]])]:
                grid = rival.grid_for(min(len(learnt) for learnt, _ in cv))
                model = GridSearchCV(model, grid, cv=cv, n_jobs=threads)
        elif hasattr(model, "n_estimators"):
            model.set_params(n_jobs=threads)
        with (
            warnings.catch_warnings(record=True, action="ignore") as caught,
            threadpool_limits(1 if rows.X.size <= _MOST_CELLS_FOR_ONE_THREAD else None, "blas"),
            sklearn.config_context(working_memory=128),
            joblib.parallel_config("loky" if self.tune_rivals else "threading"),
        ):
            if not self.tune_rivals:  # a search's workers would print theirs
                warnings.simplefilter("always", ConvergenceWarning)
            fit = _timed(model, rows.X, rows.y, rows.test_X)
        converged = not any(w.category is ConvergenceWarning for w in caught)
        return fit._replace(predictions=rows.classes[fit.predictions], converged=converged)

    def _settings(self, name: str) -> str:
        if name == "auto_svm":
            return "tuned: the columns' scales and weights, the kernels and C"
        if not (params := self.fits[name][0].params):
            return f"standard: {RIVALS[name].settings if name in RIVALS else 'the series kernel'}"
        kernel = f"{listed(np.ravel(self.svm.kernel).tolist())} kernel, " if name == "svm" else ""
        if len(self.fits[name]) > 1:
            return f"tuned in each fold: {kernel}{' and '.join(params)}"
        shown = {k: f"{v:.4g}" if isinstance(v, float) else v for k, v in params.items()}
        return f"tuned: {kernel}{', '.join(f'{k} = {v}' for k, v in shown.items())}"


def _timed(model: Any, X: Any, y: Any, test_X: Any, groups: Any = None) -> Fit:
    start = time.perf_counter()
    model.fit(X, y, **({"groups": groups} if has_fit_parameter(model, "groups") else {}))
    fitted = time.perf_counter()
    predictions = model.predict(test_X)
    seconds = fitted - start, time.perf_counter() - fitted
    params = {
        name.split("__")[-1]: value.item() if isinstance(value, np.generic) else value
        for name, value in getattr(model, "best_params_", {}).items()
    }
    return Fit(predictions, *seconds, params)
