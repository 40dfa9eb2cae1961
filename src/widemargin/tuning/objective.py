"""What a search maximises: the cross-validated score, found for a path of values of C at a time."""

import warnings
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from widemargin import progress
from widemargin.engine.folds import Split
from widemargin.engine.formulations import c_classification, epsilon_regression
from widemargin.engine.kernels import Kernel
from widemargin.engine.metrics import Metric, scores_by
from widemargin.engine.paths import Paths
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.svm.validation import check_class_weight
from widemargin.threads import thread_count


class Path(NamedTuple):
    kernel: Kernel
    epsilon: float
    Cs: tuple[float, ...]  # rising


class PathScores(NamedTuple):
    """Each array has a column for each C. All but the effort are NaN where the solver gave up."""

    by_split: np.ndarray  # also NaN where the scorer is undefined
    judged: np.ndarray  # those whose mean ranks a cell: the same, or pooled for each repeat
    support: np.ndarray
    effort: np.ndarray  # kernel values that the solver needed, roughly
    refusal: ValueError | None = None  # what the scorer raised, if it did


@dataclass(frozen=True, eq=False)
class Objective:
    """Samples, their splits and a scorer. It pickles, and several threads may share it."""

    estimator: Any  # an SVC or SVR with the parameters that are not searched
    samples: Samples
    splits: list[Split]
    scorer: Any  # a Metric, or scorer(estimator, X, y, weights)
    pooled: int  # how many splits in a row are scored as one
    y_unit: float
    patience: float  # iterations for each row, after which a problem is given up

    def score(self, path: Path, threads: int | None = None) -> PathScores:
        score = self._score_predictions if isinstance(self.scorer, Metric) else self._score_models
        scores = score(path, threads or thread_count(self.estimator.n_jobs))
        given_up = np.isnan(scores.support).any(axis=0)
        scores.by_split[:, given_up] = scores.judged[:, given_up] = np.nan
        return scores

    def on_rows(self, rows: np.ndarray) -> "Objective":
        """The same, with every split cut down to these rows."""
        place = np.full(len(self.samples.weights), -1)
        place[rows] = np.arange(len(rows))
        moved = ((place[train], place[test]) for train, test in self.splits)
        splits = [(train[train >= 0], test[test >= 0]) for train, test in moved]
        samples = self._take(rows, rows)
        return replace(self, splits=answerable(splits, samples), samples=samples)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _score_predictions(self, path: Path, threads: int) -> PathScores:
        """A regression is posed for y in `y_unit`, and so are C, epsilon and `tol`."""
        model, unit = self.estimator, self.y_unit
        regression = partial(epsilon_regression, epsilon=path.epsilon / unit)
        formulation: Any = regression if self.samples.classes is None else c_classification
        held_out, support, effort = self._paths.cross_validate(
            path.kernel,
            partial(formulation, C=1.0, loss=model.loss, tol=model.tol),
            np.array(path.Cs) / unit,
            Settings(threads, model.cache_size, self._max_iter),
            self.scorer.ranks,
        )
        if self.scorer.ranks:  # of two classes, which have one function
            held_out = held_out._replace(values=held_out.values[:, 0])
        elif self.samples.classes is None:
            held_out = held_out._replace(values=held_out.values * unit)
        score = partial(scores_by, self.scorer, self.samples, held_out, len(self.splits))
        by_split = score(1)
        return PathScores(
            by_split, score(self.pooled) if self.pooled > 1 else by_split, support, effort
        )

    def _score_models(self, path: Path, threads: int) -> PathScores:
        """For any other scorer: fit a real model for each cell, warm along C, and hand it over."""
        support, effort = np.zeros((2, len(self.splits), len(path.Cs)))
        Cs, scores, refusal = path.Cs, support + np.nan, None
        for k, (train, test) in enumerate(self.splits):
            progress.report("Searching", k / len(self.splits))
            fitting, testing = self._take(train, train), self._take(test, train)
            present = np.unique(fitting.labels)
            if not len(test) or len(present) < (1 if fitting.classes is None else 2):
                continue
            model = self._model(path, threads, present)
            for j, C in enumerate(Cs):
                if not _solves(model.set_params(C=C), fitting):
                    support[:, j:], effort[:, j:], Cs = np.nan, 0, Cs[:j]
                    break
                support[k, j] = len(model.support_)
                effort[k, j] = (len(model.support_) + np.sum(model.n_iter_)) * len(train)
                try:
                    scores[k, j] = self.scorer(model, testing.X, testing.labels, testing.weights)
                except ValueError as error:  # as when a tiny class is missing from this split
                    refusal = error
        return PathScores(scores, scores, support, effort, refusal)

    def _model(self, path: Path, threads: int, present: np.ndarray) -> Any:
        model = clone(self.estimator).set_params(
            kernel=path.kernel.name,
            gamma=path.kernel.gamma,
            n_jobs=threads,
            max_iter=self._max_iter,
            warm_start=True,
        )
        if self.samples.classes is None:
            return model.set_params(epsilon=path.epsilon, tol=model.tol * max(1.0, self.y_unit))
        if isinstance(model.class_weight, dict):
            model.class_weight = {c: model.class_weight.get(c, 1.0) for c in present.tolist()}
        return model

    def _take(self, rows: np.ndarray, train: np.ndarray) -> Samples:
        X, precomputed = self.samples.X, self.estimator.kernel == "precomputed"
        return self.samples.take(rows, X[np.ix_(rows, train)] if precomputed else X[rows])

    @property
    def _max_iter(self) -> int:
        return int(self.patience * (len(self.samples.weights) + 500))

    @cached_property
    def _paths(self) -> Paths:
        model, samples = self.estimator, self.samples
        if samples.classes is None:
            samples = samples._replace(y=samples.labels / self.y_unit)
        class_weight = check_class_weight(getattr(model, "class_weight", None), samples)
        one_vs_rest = getattr(model, "multi_class", None) == "ovr"
        return Paths(samples, self.splits, one_vs_rest, class_weight, model.cache_size)


def answerable(splits: list[Split], samples: Samples) -> list[Split]:
    """A split that has nothing to learn from tests no rows, and so has no score."""
    return [(train, test if samples.weights[train].any() else test[:0]) for train, test in splits]


def _solves(model: Any, samples: Samples) -> bool:
    with warnings.catch_warnings(), progress.listening(None):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", ".* not symmetric")  # the final fit says so
        try:
            return bool(model.fit(samples.X, samples.labels, samples.weights).fit_status_ == 0)
        except ValueError:  # no hard margin exists, or the kernel overflows
            return False
