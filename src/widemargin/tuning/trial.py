"""The unit of a search's work: one kernel setting's values of C, scored on every split."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from widemargin import _core, progress
from widemargin.engine.folds import Split
from widemargin.engine.metrics import Metric
from widemargin.svm.kernels import Kernel
from widemargin.svm.training import Settings
from widemargin.threads import thread_count
from widemargin.tuning.matrices import Matrices
from widemargin.tuning.problems import ClassFold, NumberFold, class_fold, number_fold

Fold = ClassFold | NumberFold

# Folds go to the core in batches whose problems and results hold about this many values.
BATCH_VALUES = 2**22


class Line(NamedTuple):
    kernel: Kernel
    epsilon: float
    Cs: tuple[float, ...]  # rising


class Scores(NamedTuple):
    """Each has a row for each C, and a column for each split."""

    score: np.ndarray  # NaN where the scorer is undefined, or the solver gave up
    support: np.ndarray  # NaN where the solver gave up
    effort: np.ndarray  # kernel values that the solver needed, roughly


@dataclass(frozen=True, eq=False)
class Trial:
    """Rows, their splits and a scorer. It pickles, and several threads may share it."""

    estimator: Any  # an SVC or SVR with C = 1 and the parameters that are not searched
    X: Any
    y: np.ndarray  # numbers, or places in `classes`
    classes: np.ndarray | None
    y_unit: float
    weights: np.ndarray
    splits: list[Split]
    scorer: Any  # a Metric, or scorer(estimator, X, y, weights)
    patience: float  # iterations for each row, after which a problem is given up

    def score(self, line: Line, threads: int | None = None) -> Scores:
        shape = len(line.Cs), len(self.splits)
        scores = Scores(np.full(shape, np.nan), np.zeros(shape), np.zeros(shape))
        fill = self._score_in_core if isinstance(self.scorer, Metric) else self._score_models
        fill(line, threads or thread_count(self.estimator.n_jobs), scores)
        given_up = np.isnan(scores.support).any(axis=1)
        scores.score[given_up], scores.support[given_up], scores.effort[given_up] = (
            np.nan,
            np.nan,
            0,
        )
        return scores

    def on_rows(self, rows: np.ndarray) -> "Trial":
        """The same trial, with every split cut down to these rows."""
        place = np.full(len(self.y), -1)
        place[rows] = np.arange(len(rows))
        moved = ((place[train], place[test]) for train, test in self.splits)
        splits = [(train[train >= 0], test[test >= 0]) for train, test in moved]
        part: dict[str, Any] = {
            "X": self._take(rows, rows),
            "y": self.y[rows],
            "weights": self.weights[rows],
        }
        return replace(self, splits=splits, **part)

    @property
    def features(self) -> float:
        """The work in one kernel value."""
        if self.estimator.kernel == "precomputed":
            return 0
        return self.X.nnz / len(self.y) if sp.issparse(self.X) else self.X.shape[1]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _score_in_core(self, line: Line, threads: int, scores: Scores) -> None:
        matrix, kernel = self._matrices.for_core(line.kernel, threads)
        memory = self.estimator.cache_size / (2 if self._matrices.stores else 1)
        settings = Settings(threads, memory, self._max_iter).for_core(self.estimator.tol)
        pairwise = self.classes is not None and self.estimator.multi_class == "ovo"
        segments = np.unique(self.y, return_inverse=True)[1].astype(np.int32) if pairwise else None
        Cs, splits = np.array(line.Cs) / self.y_unit, len(self.splits)

        def report(done: float) -> None:
            progress.report("Searching", done)

        for batch in self._batches(line):
            folds = list(batch.values())
            with progress.part(min(batch) / splits, (max(batch) + 1) / splits):
                outcomes = _core.cross_validate(
                    matrix, kernel, folds, Cs, settings, segments, threads, report
                )
            reach = len(Cs)
            for k, fold, (values, support, effort) in zip(batch, folds, outcomes, strict=True):
                values = values.reshape(len(Cs), -1, len(fold.held_out))
                if not (solved := np.isfinite(values).all(axis=(1, 2))).all():
                    reach = min(reach, int(solved.argmin()))
                if reach:
                    scores.score[:reach, k] = self._measure(fold, values[:reach])
                    scores.support[:reach, k], scores.effort[:reach, k] = (
                        support[:reach],
                        effort[:reach],
                    )
            scores.support[reach:], Cs = np.nan, Cs[:reach]
            if not reach:
                return

    def _measure(self, fold: Fold, values: np.ndarray) -> np.ndarray:
        ranks = self.scorer.ranks and fold.problems
        output = values[:, 0] if ranks else fold.predictions(values)
        return self.scorer.formula(self.y[fold.held_out], output, self.weights[fold.held_out])

    def _batches(self, line: Line) -> Iterator[dict[int, Fold]]:
        batch: dict[int, Fold] = {}
        size = 0
        for k, split in self._usable_splits():
            fold = batch[k] = self._fold(k, split, line.epsilon)
            size += len(line.Cs) * len(fold.held_out) * self._problems_of_a_row
            size += 4 * len(split[0]) * self._problems_of_a_row + 100 * len(fold.problems)
            if size > BATCH_VALUES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _fold(self, k: int, split: Split, epsilon: float) -> Fold:
        if self.classes is None:
            tol = self.estimator.tol
            return number_fold(self.y, self.weights, split, self.y_unit, epsilon, tol)
        fold = self._kept_folds.get(k)
        if fold is None:
            fold = class_fold(self.estimator, self.classes, self.y, self.weights, split)
            if k * len(self.y) * self._problems_of_a_row < BATCH_VALUES / 2:
                self._kept_folds[k] = fold
        return fold

    def _score_models(self, line: Line, threads: int, scores: Scores) -> None:
        """For any other scorer: fit a real model for each cell, warm along C, and hand it over."""
        y = self.y if self.classes is None else self.classes[self.y]
        Cs, refusal = line.Cs, None
        for k, (train, test) in self._usable_splits():
            progress.report("Searching", k / len(self.splits))
            if self.classes is not None and len(np.unique(self.y[train])) < 2:
                continue
            fitting = self._take(train, train), y[train], self.weights[train]
            testing = self._take(test, train), y[test], self.weights[test]
            model = self._model(line, threads, np.unique(y[train]))
            for j, C in enumerate(Cs):
                if not _solves(model.set_params(C=C), *fitting):
                    scores.support[j:], Cs = np.nan, Cs[:j]
                    break
                scores.support[j, k] = len(model.support_)
                scores.effort[j, k] = (len(model.support_) + np.sum(model.n_iter_)) * len(train)
                try:
                    scores.score[j, k] = self.scorer(model, *testing)
                except ValueError as error:  # as when a tiny class is missing from this split
                    refusal = error
        if refusal and np.isnan(scores.score).all():
            raise refusal

    def _model(self, line: Line, threads: int, present: np.ndarray) -> Any:
        model = clone(self.estimator).set_params(
            kernel=line.kernel.name,
            gamma=line.kernel.gamma,
            n_jobs=threads,
            max_iter=self._max_iter,
            warm_start=True,
        )
        if self.classes is None:
            return model.set_params(epsilon=line.epsilon, tol=model.tol * max(1.0, self.y_unit))
        if isinstance(model.class_weight, dict):
            model.class_weight = {c: model.class_weight.get(c, 1.0) for c in present.tolist()}
        return model

    def _take(self, rows: np.ndarray, train: np.ndarray) -> Any:
        precomputed = self.estimator.kernel == "precomputed"
        return self.X[np.ix_(rows, train)] if precomputed else self.X[rows]

    def _usable_splits(self) -> Iterator[tuple[int, Split]]:
        return ((k, split) for k, split in enumerate(self.splits) if min(map(len, split)))

    @property
    def _max_iter(self) -> int:
        return -1 if np.isinf(self.patience) else int(self.patience * (len(self.y) + 500))

    @property
    def _problems_of_a_row(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @cached_property
    def _matrices(self) -> Matrices:
        return Matrices(self.X, self.estimator.cache_size)

    @cached_property
    def _kept_folds(self) -> dict[int, ClassFold]:
        return {}


def _solves(model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> bool:
    with warnings.catch_warnings(), progress.listening(None):
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            return model.fit(X, y, weights).fit_status_ == 0
        except ValueError:  # no hard margin exists, or the kernel overflows
            return False
