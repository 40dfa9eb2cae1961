"""Held-out values of a fitted model: the same SVM, fitted again on each fold's training rows.

The parameters stay as they were chosen, which costs a few fits and no search. Columns are chosen
again, since a choice among thousands would flatter every score.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from widemargin import progress
from widemargin.device.named import sent
from widemargin.engine.cross_validation import HeldOut, cross_validate
from widemargin.engine.folds import FOLDS, Folds, Split, sampling_order
from widemargin.engine.metrics import metric_named
from widemargin.engine.samples import Samples
from widemargin.io import Dataset
from widemargin.preparation.cutoff import Cutoff, class_values, learns_its_kernel
from widemargin.preparation.kept import taken
from widemargin.preparation.selection import best_columns
from widemargin.preparation.sources import Sources

# Folds, and the groups or lone rows that are enough to hold out: for a plain SVM, and for a model
# that learns its kernel, whose every fit is as dear as a search.
_PLAIN, _LEARNT = (FOLDS, 500), (3, 200)
# A fold learns from at most a part of large data, between these sizes. Its errors are then larger.
_FEWEST_ROWS, _MOST_ROWS = 4000, 20_000
_MOST_TESTED = 2000


def samples_of(prepared: Dataset, classes: np.ndarray | None) -> Samples:
    """Prepared rows with their labels. One that is not among the sorted `classes` has no weight."""
    y = np.asarray(prepared.y)
    weights = np.ones(len(y)) if prepared.weights is None else np.clip(prepared.weights, 0, None)
    if classes is not None:
        codes = pd.Index(classes).get_indexer(y)
        y, weights = codes.clip(0), weights * (codes >= 0)
    return Samples(prepared.X, y, weights.astype(float), prepared.groups, classes)


def rows_of(X: Any, rows: np.ndarray) -> Any:
    return [X[row] for row in rows] if isinstance(X, list) else X[rows]


class Fitted(NamedTuple):
    """An estimator, the prepared `features` that it takes if not all, and the whole's `classes`."""

    estimator: Any
    classes: np.ndarray | None
    features: np.ndarray | None = None

    def values(self, X: Any) -> np.ndarray:
        """Predicted numbers, or `class_values`: -inf for one that it never learnt."""
        X = X if self.features is None else taken(X, self.features)
        if self.classes is None:
            return self.estimator.predict(X)
        known = class_values(self.estimator, X)
        columns = np.full((len(known), len(self.classes)), -np.inf)
        columns[:, np.searchsorted(self.classes, self.estimator.classes_)] = known
        return columns


@dataclass(frozen=True)
class Refitting:
    """An unfitted estimator, and the prepared rows that folds are made of."""

    estimator: Any
    samples: Samples
    choose: Callable[[Samples], np.ndarray] | None = None  # the features to keep
    device: str | None = None

    @classmethod
    def of(
        cls,
        svm: Any,
        samples: Samples,
        select: tuple[Sources, int] | None = None,
        device: str | None = None,
    ) -> Self:
        """For a fitted estimator, which took that many of those columns if they were selected."""
        estimator = clone(svm)
        if hasattr(svm, "decision_function_shape"):  # sigmoids change no decision value
            estimator.set_params(probability=False, decision_function_shape="ovr")
        if select is None:
            return cls(estimator, samples, None, device)
        return cls(
            estimator, samples, lambda s: select[0].features_of(best_columns(s, *select)), device
        )

    def splits(self, seed: int, every_row: bool = False) -> list[Split]:
        """Folds of the rows that have weight: only as many as are enough, or else all."""
        usable = np.flatnonzero(self.samples.weights)
        rows = self.samples.take(usable, None)
        units = count_units(self.samples, usable)
        count, enough = _LEARNT if learns_its_kernel(self.estimator) else _PLAIN
        if (count := min(FOLDS if every_row else count, units)) < 2:
            return []
        wanted = count if every_row else min(count, ceil(count * enough / units))
        learnt = np.clip(len(usable) // (2 + wanted), _FEWEST_ROWS, _MOST_ROWS)
        # A search's default folds come from this seed's first number. These are others.
        rng = np.random.RandomState([seed, 1])
        folds = Folds(count, 1, is_classifier(self.estimator), rng.randint(2**31 - 1))
        splits = []
        for train, test in list(folds.split(None, rows.codes, rows.groups))[:wanted]:
            train = train[sampling_order(rows.codes[train], rng)[:learnt]]
            test = rng.permutation(test)[: None if every_row else _MOST_TESTED]
            splits.append((usable[np.sort(train)], usable[np.sort(test)]))
        return splits

    def fit(self, rows: np.ndarray) -> Fitted | None:
        """None where the rows allow no model, as when they are of one class."""
        part = self.samples.take(rows, rows_of(self.samples.X, rows))
        features = self.choose(part) if self.choose else None
        estimator = clone(self.estimator)
        offered = {"sample_weight": part.weights, "groups": part.groups}
        accepted = {k: v for k, v in offered.items() if has_fit_parameter(estimator, k)}
        if isinstance(weights := getattr(estimator, "class_weight", None), dict):
            present = set(part.labels.tolist())
            estimator.set_params(class_weight={k: w for k, w in weights.items() if k in present})
        X = part.X if features is None else taken(part.X, features)
        with warnings.catch_warnings(action="ignore"), progress.listening(None):
            try:
                with sent(X, self.device, estimator) as there:
                    estimator.fit(there, part.labels, **accepted)
            except ValueError:
                return None
        return Fitted(estimator, part.classes, features)

    def held_out(self, splits: list[Split]) -> HeldOut:
        """The `values` of each split's test rows, or NaN where there was no model."""
        classes = self.samples.classes
        shape = () if classes is None else (len(classes),)

        def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            progress.report("Measuring held-out errors", 0)
            if fitted := self.fit(train):
                return fitted.values(rows_of(self.samples.X, test))
            return np.full((len(test), *shape), np.nan)

        if splits:
            return cross_validate(predict, splits)
        return HeldOut(none := np.empty(0, dtype=np.intp), none, np.empty((0, *shape)))


def pooled_score(
    name: str | None, samples: Samples, held_out: HeldOut, cutoff: Cutoff | None
) -> tuple[str, float | None]:
    """A metric and its score. It is accuracy or R² where these values cannot give the one named."""
    classes, (rows, _, values) = samples.classes, held_out
    if cutoff:  # the metrics of one class take the second
        classes = np.arange(2)
    if name is None or not metric_named(name, classes):
        name = "r2" if classes is None else "accuracy"
    metric, truth = metric_named(name, classes), samples.y[rows]
    if not (metric and len(rows)) or np.isnan(values).any():
        return name, None
    if cutoff:
        truth, values = (truth == cutoff.positive).astype(np.intp), values[:, cutoff.positive]
        values = values if metric.ranks else (values >= cutoff.value).astype(np.intp)
    elif classes is not None:
        values = values.argmax(axis=1)
    return name, float(metric.formula(truth, values[None], samples.weights[rows])[0])


def count_units(samples: Samples, rows: np.ndarray) -> int:
    """How many independent things these rows are: their groups, or else themselves."""
    return len(rows if samples.groups is None else np.unique(samples.groups[rows]))
