"""Several targets of each series, which share the transforms and the kernel matrix."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from widemargin.engine.certificate import Certificate
from widemargin.engine.fitting import Recipe
from widemargin.engine.formulations import c_classification, epsilon_regression
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.relevance import Contrasts
from widemargin.engine.samples import Samples
from widemargin.engine.scales import spread_of
from widemargin.series.estimators import USUAL_SHARPNESS, SeriesSVR, _SeriesSVM
from widemargin.series.kernel import learn_kernel
from widemargin.series.training import solver_of
from widemargin.svm import SVC, SVR
from widemargin.svm.convergence import fit_status
from widemargin.svm.validation import all_or_nothing
from widemargin.threads import thread_count


@dataclass(kw_only=True, eq=False, repr=False)
class SeriesJointSVM(MultiOutputMixin, RegressorMixin, _SeriesSVM):
    """The SVM of a `SeriesSVR` for each column of y, or with `labels` that of a `SeriesSVC`.

    Labels are 0 and 1, and what is predicted is the probability of a 1.
    """

    C: float = SeriesSVR.C
    epsilon: float = SeriesSVR.epsilon
    labels: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X is as for `SeriesSVC`, and y has a column for each target."""
        with all_or_nothing(self):
            samples, threads = self._check_training(X, y, sample_weight), thread_count(self.n_jobs)
            random = np.random.default_rng(self._seed())
            self.kernel_, codes = learn_kernel(samples.X, Contrasts.of(samples), random, threads)
            solve = solver_of(codes, samples.y.shape[1], threads)
            found = [self._function(solve, samples._replace(y=y)) for y in samples.y.T]
            support, self.coef_, self.intercept_ = map(np.concatenate, zip(*found, strict=True))
            self.support_ = np.unique(support)
        return self

    @property
    def n_targets(self) -> int:
        return len(self.intercept_)

    def predict(self, X: Any) -> np.ndarray:
        """For each series of X and each target, the quantity or the probability."""
        return expit(2 * USUAL_SHARPNESS * self._scores(X)) if self.labels else self._scores(X)

    @available_if(lambda self: self.labels)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, at a sharpness that suits most data."""
        return self.predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """A column for each label, which is positive where a series has it."""
        return self._scores(X)

    def _function(self, solve: Any, samples: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One target's support vectors, coefficients and intercept."""
        y, weights = samples.y, samples.weights
        centre, unit = np.average(y, weights=weights), spread_of(y, weights)
        formulate = partial(epsilon_regression, epsilon=self.epsilon, loss=SVR.loss)
        if self.labels and np.ptp(y[weights > 0]):
            centre, unit, formulate = 0, 1, partial(c_classification, loss=SVC.loss)
            samples = samples._replace(y=y.astype(np.intp), classes=np.arange(2))
        else:
            samples = samples._replace(y=(y - centre) / unit)
            centre = 2 * centre - 1 if self.labels else centre  # a label that never varies
        classes = len(samples.totals())
        formulate = partial(formulate, C=self.C, tol=self.tol)
        fit, coef = solve(samples, Recipe(formulate, scheme_for(classes), np.ones(classes)))
        fit_status(fit.outcomes, samples, {"kernel": "precomputed", "C": self.C, "tol": self.tol})
        fit.require_finite()
        return fit.support, coef * np.float32(unit), centre + unit * fit.intercept

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        raise ValueError("a model of several targets has no certificate")
