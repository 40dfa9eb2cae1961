"""Several targets, by a method that shares nothing between them: an estimator for each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.metaestimators import available_if

from widemargin import progress
from widemargin.engine.pickling import Versioned
from widemargin.engine.probability import LEAST
from widemargin.engine.samples import Samples
from widemargin.methods.base import Job, Method, fit_on
from widemargin.options import Options
from widemargin.svm.validation import count_rows
from widemargin.targets import Target
from widemargin.targets.several import Several


@dataclass(eq=False, repr=False)
class OneEach(Versioned, RegressorMixin, BaseEstimator):
    """`estimators` has one for each column of y; or for a label that never varied, its value.

    With `labels`, what is predicted is from 0 to 1, and over a half where a row has the label.
    """

    estimators: list[Any]
    labels: bool = False

    @property
    def n_targets(self) -> int:
        return len(self.estimators)

    @property
    def fitted(self) -> list[Any]:
        return [each for each in self.estimators if not isinstance(each, float)]

    @property
    def svms(self) -> list[Any]:
        """Those themselves, or the ones that their searches chose."""
        return [getattr(each, "best_estimator_", each) for each in self.fitted]

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit each of the estimators, as it is set."""
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        for k, (each, column) in enumerate(zip(self.estimators, y.T, strict=True)):
            if isinstance(each, float) or (self.labels and not np.ptp(column)):
                self.estimators[k] = float(column[0])
            else:
                fit_on(each, Samples(X, column, weights, groups))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A column for each target."""
        if self.labels:
            return expit(self.decision_function(X))
        return np.column_stack([each.predict(X) for each in self.estimators])

    def decision_function(self, X: Any) -> np.ndarray:
        """A column for each label, which is positive where a row has it."""
        return np.column_stack([_decisions(each, X) for each in self.estimators])

    @available_if(lambda self: all(hasattr(each, "predict_proba") for each in self.fitted))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label."""
        return np.column_stack([_probabilities(each, X) for each in self.estimators])


def _decisions(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    return logit(_probabilities(estimator, X).clip(LEAST, 1 - LEAST))


def _probabilities(estimator: Any, X: Any) -> np.ndarray:
    if isinstance(estimator, float):
        return np.full(count_rows(X), estimator)
    return estimator.predict_proba(X)[:, 1]


class EachAlone(Method):
    """The `inner` method, as it makes and describes a `OneEach`."""

    def __init__(self, inner: Method) -> None:
        self.inner = inner
        vars(self).update(
            refits=inner.refits,
            enough_held_out=inner.enough_held_out,
            values_grow_with_rows=inner.values_grow_with_rows,
        )

    def fit(self, job: Job) -> OneEach:
        target, samples = job.target, job.samples
        assert isinstance(target, Several)
        options, count = target.options_of_each(job.options), len(target.names)
        options = options.replace(time_limit=options.time_limit and options.time_limit / count)
        estimators: list[Any] = []
        for done, (part, y) in enumerate(zip(target.parts, samples.y.T, strict=True)):
            used = y[samples.weights > 0]
            if part.has_classes and not np.ptp(used):
                estimators.append(float(used[0]))
                continue
            own = samples._replace(y=y.astype(int) if part.has_classes else y, classes=part.classes)
            with progress.part(done / count, (done + 1) / count):
                own_job = job._replace(samples=own, target=part, options=options)
                estimators.append(self.inner.fit(own_job))
        found = OneEach(estimators, labels=target.parts[0].has_classes)
        if not found.fitted:
            raise ValueError("every row has the same labels, so there is nothing to learn")
        return found

    def unfitted(self, svm: OneEach, seconds: float | None = None) -> OneEach:
        fresh = (self.inner.unfitted(each) for each in svm.svms)
        estimators = [each if isinstance(each, float) else next(fresh) for each in svm.estimators]
        return OneEach(estimators, svm.labels)

    def count_vectors(self, svm: OneEach) -> int | None:
        if any(self.inner.count_vectors(each) is None for each in svm.svms):
            return None
        return len(np.unique(np.concatenate([each.support_ for each in svm.svms])))

    def count_comparisons(self, svm: OneEach) -> int | None:
        return sum(self.inner.count_comparisons(each) or 0 for each in svm.svms)

    def parameters(self, svm: OneEach) -> dict[str, Any]:
        """One that differs between the targets has a list of values."""
        return _gathered([self.inner.parameters(each) for each in svm.svms])

    def size(self, svm: OneEach) -> tuple[int | None, int | None]:
        return self.inner.size(svm.svms[0])

    def search(self, estimator: OneEach) -> dict[str, Any] | None:
        """Each target had its own. They are told as one, without a score."""
        searches = [self.inner.search(each) for each in estimator.fitted]
        if not searches[0] or searches[0]["n_candidates"] == 1:
            return None
        total = sum(search["n_candidates"] for search in searches if search)
        metric = searches[0]["metric"] or ("accuracy" if estimator.labels else "r2")
        return searches[0] | {"n_candidates": total, "metric": metric, "score": None}

    def chosen(self, estimator: OneEach) -> dict[str, Any]:
        return _gathered([self.inner.chosen(each) for each in estimator.fitted])

    def converged(self, estimator: OneEach) -> bool:
        return all(map(self.inner.converged, estimator.fitted))

    def aim(self, target: Target, options: Options, svm: OneEach) -> str:
        assert isinstance(target, Several)
        aim = self.inner.aim(target.parts[0], target.options_of_each(options), svm.svms[0])
        return f"each target's {aim}"


def _gathered(each: list[dict[str, Any]]) -> dict[str, Any]:
    names = dict.fromkeys(name for own in each for name in own)
    values = {name: [own.get(name) for own in each] for name in names}
    return {name: v[0] if v.count(v[0]) == len(v) else v for name, v in values.items()}
