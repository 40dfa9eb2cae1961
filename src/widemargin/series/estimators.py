"""SeriesSVC and SeriesSVR: one exact SVM on the series kernel."""

import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from widemargin.device.arrays import to_host
from widemargin.device.rows import answers_sent_back
from widemargin.display import Reported
from widemargin.engine.certificate import Certificate, certificate_of
from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.fitting import Recipe
from widemargin.engine.folds import FOLDS, Folds
from widemargin.engine.formulations import Formulation, c_classification, epsilon_regression
from widemargin.engine.multiclass import class_columns, scheme_for
from widemargin.engine.probability import fit_sharpness
from widemargin.engine.relevance import Contrasts
from widemargin.engine.samples import Samples, class_weights
from widemargin.engine.scales import spread_of
from widemargin.progress import listening, report
from widemargin.series.cases import Cases, as_cases, distinct, is_list_of_series
from widemargin.series.kernel import Kernel, learn_kernel, scores
from widemargin.series.training import solver_of
from widemargin.series.upgrade import VersionedSeries
from widemargin.svm import SVC, SVR
from widemargin.svm.convergence import fit_status
from widemargin.svm.parameters import check_parameters
from widemargin.svm.validation import all_or_nothing, check_class_weight, check_samples
from widemargin.threads import thread_count

# Probabilities are softmax(sharpness × decision values).
USUAL_SHARPNESS = 3.0
# Series with this many channels for each point were probably given with their axes swapped.
_SUSPICIOUS_CHANNELS = 10
# Beyond this range of a target's values, or below its inverse, float32 coefficients fail.
_WIDEST_TARGET = 1e25


@dataclass(kw_only=True, eq=False, repr=False)
class _SeriesSVM(Reported, VersionedSeries, BaseEstimator):
    C: float
    tol: float = 1e-3
    n_jobs: int | None = None
    random_state: Any = 0

    kernel_: Kernel = field(init=False)
    support_: np.ndarray = field(init=False)
    n_support_: np.ndarray = field(init=False)
    dual_coef_: np.ndarray = field(init=False)
    coef_: np.ndarray = field(init=False)
    intercept_: np.ndarray = field(init=False)
    n_channels_: int = field(init=False)
    n_features_in_: int = field(init=False)
    feature_names_in_: np.ndarray = field(init=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _check_training(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Samples:
        check_parameters(self)
        X = to_host(X)
        cases = as_cases(X)
        samples = check_samples(self, cases, y, sample_weight, groups)
        if cases.n_channels >= _SUSPICIOUS_CHANNELS * (length := cases.lengths.max()):
            warnings.warn(
                f"The series have {cases.n_channels} channels of length {length}. If that is the "
                "wrong way round, swap the axes: a series is (channels, length).",
                stacklevel=3,
            )

        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.n_channels_ = cases.n_channels
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = int(cases.lengths[0] if is_list_of_series(X) else _width(X))
        if (cases.lengths != self.n_features_in_).any():
            del self.n_features_in_  # then a series may have any length
        return samples

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = to_host(X)
        if hasattr(self, "feature_names_in_") and hasattr(X, "columns"):
            validate_data(self, X, reset=False, skip_check_array=True)
        cases, name = as_cases(X), type(self).__name__
        if cases.n_channels != self.n_channels_:
            raise ValueError(
                f"X has {cases.n_channels} channels, but {name} was trained on {self.n_channels_}"
            )
        if hasattr(self, "n_features_in_") and not is_list_of_series(X):
            width = _width(X)
            if self.n_features_in_ not in (width, cases.lengths.max()):
                raise ValueError(
                    f"X has {width} features, but {name} is expecting {self.n_features_in_} "
                    "features as input: that is the length of every training series"
                )
        if np.shape(self.intercept_) != self.coef_.shape[:1]:
            raise ValueError("the series model is damaged: the intercepts do not match")
        return self._values(cases)

    def _values(self, cases: Cases) -> np.ndarray:
        return scores(self.kernel_, self.coef_, cases, thread_count(self.n_jobs)) + self.intercept_

    def _solve(self, formulate: Formulation, samples: Samples, seed: int) -> None:
        threads, random = thread_count(self.n_jobs), np.random.default_rng(seed)
        self.kernel_, codes = learn_kernel(samples.X, Contrasts.of(samples), random, threads)
        recipe = _recipe(formulate, samples)
        fit, self.coef_ = solver_of(codes, len(recipe.scheme), threads)(samples, recipe)
        parameters = {"kernel": "precomputed", "C": self.C, "tol": self.tol}
        fit_status(fit.outcomes, samples, parameters)
        fit.require_finite()
        self.support_, self.n_support_ = fit.support, fit.n_support
        self.dual_coef_, self.intercept_ = fit.dual_coef, fit.intercept

    def _problem(self, samples: Samples) -> tuple[Samples, Formulation, float]:
        """The samples as the model has them; and their formulation and `tol` in its units."""
        raise NotImplementedError

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        X = to_host(X)
        sums = self._scores(X) - self.intercept_
        if self.support_.max(initial=0) >= len(sums):
            raise ValueError("X is not the data that the model was fitted on.")
        samples, formulate, tol = self._problem(check_samples(self, as_cases(X), y, sample_weight))
        rows, merged = _distinct(samples)  # the first of equal cases has the weight of them all
        samples = samples._replace(weights=np.bincount(rows, merged.weights, len(sums)))
        recipe, weights = _recipe(formulate, samples), sp.csr_array(self.dual_coef_)
        return certificate_of(samples, recipe, weights, self.support_, sums, self.intercept_, tol)


@dataclass(kw_only=True, eq=False, repr=False)
class SeriesSVC(ClassifierMixin, _SeriesSVM):
    """Classify time series or spectra: one class against the rest, on the series kernel.

    X is (cases, length), (cases, channels, length), or a list of series of any lengths. It needs
    no scaling. NaN marks a gap, or pads the end of a series.

    Parameters
    ----------
    C : float
        The cost of slack. The kernel has unit variance, so the default suits most data.
    class_weight : dict or "balanced", optional
        The relative cost of missing each class. It multiplies the class's odds.
    probability : bool
        Calibrate `predict_proba` on this data by cross-validation, which takes five more fits.
        Otherwise it uses a sharpness that suits most data.
    tol : float
        The solver's stopping tolerance.
    n_jobs : int, optional
        Threads; every core by default. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the random filters.

    Attributes
    ----------
    sharpness_ : float
        Probabilities are the softmax of the decision values times this. The best value varies
        widely between data sets, so set `probability` when the numbers matter.

    Examples
    --------
    >>> time = np.arange(60)
    >>> X = [np.sin(time / period + phase) for period in (2, 5) for phase in range(6)]
    >>> SeriesSVC().fit(X, ["fast"] * 6 + ["slow"] * 6).predict([np.cos(time / 5)]).tolist()
    ['slow']
    """

    C: float = 20.0
    class_weight: dict[Any, float] | str | None = None
    probability: bool = False

    classes_: np.ndarray = field(init=False)
    class_weight_: np.ndarray = field(init=False)
    sharpness_: float = field(init=False)

    __metadata_request__fit: ClassVar = {"groups": False}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Learn the kernel and the SVM. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        X : array-like or list of series
        y, sample_weight, groups : array-like of shape (n_cases,)
            As for `SVC.fit`.
        """
        with all_or_nothing(self):
            self._fit(self._check_training(X, y, sample_weight, groups))
        return self

    def _fit(self, given: Samples) -> None:
        totals = given.totals(given.weights)
        class_weight = class_weights(check_class_weight(self.class_weight, given), totals)
        present = np.flatnonzero(totals * class_weight)
        if len(present) < 2:
            raise ValueError(
                f"SeriesSVC needs two or more classes, but sample_weight and class_weight leave "
                f"weight in only {len(present)} class"
            )
        weights = given.weights * (class_weight[given.codes] > 0)
        rows, samples = _distinct(given._replace(weights=weights))
        self.classes_, self.class_weight_ = given.classes[present], class_weight[present]
        samples = samples._replace(y=np.searchsorted(present, samples.codes), classes=self.classes_)
        seed = self._seed()
        self.sharpness_ = USUAL_SHARPNESS
        if self.probability:
            self.sharpness_ = self._calibrate(samples, seed)
        self._train(samples, seed)
        self.support_ = rows[self.support_]
        # Series are nearly always separable here, so dearer slack would not move the boundary.
        # Bayes' rule does: it multiplies each class's odds by its weight.
        shifts = np.log(self.class_weight_) / self.sharpness_
        self.intercept_ += np.diff(shifts) / 2 if len(shifts) == 2 else shifts - shifts.mean()

    @answers_sent_back
    def decision_function(self, X: Any) -> np.ndarray:
        """For each series of X, a value for each class; or with two, one for the second."""
        columns = self._columns(self._scores(X), len(self.classes_))
        return columns[:, 1] if len(self.classes_) == 2 else columns

    @answers_sent_back
    def predict(self, X: Any) -> np.ndarray:
        """The class of each series of X."""
        best = self._columns(self._scores(X), len(self.classes_)).argmax(axis=1)
        return self.classes_[best]

    @answers_sent_back
    def predict_proba(self, X: Any) -> np.ndarray:
        """The softmax of X's decision values, so the likeliest class is the predicted one."""
        return softmax(self._columns(self._scores(X), len(self.classes_)) * self.sharpness_, axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict(X)`."""
        return float(super().score(*map(to_host, (X, y, sample_weight))))

    @staticmethod
    def _columns(values: np.ndarray, n_classes: int) -> np.ndarray:
        columns = class_columns(values)
        if columns.shape[1] != n_classes:
            raise ValueError("the series model is damaged: the classes do not match")
        return columns

    def _problem(self, samples: Samples) -> tuple[Samples, Formulation, float]:
        known = np.isin(samples.labels, self.classes_)
        codes = np.where(known, np.searchsorted(self.classes_, samples.labels), 0)
        samples = Samples(samples.X, codes, samples.weights * known, None, self.classes_)
        return samples, self._formulation(), self.tol

    def _formulation(self) -> Formulation:
        return partial(c_classification, C=self.C, loss=SVC.loss, tol=self.tol)

    def _train(self, samples: Samples, seed: int) -> None:
        """On the classes that these samples have."""
        present, codes = np.unique(samples.codes, return_inverse=True)
        samples = samples._replace(y=codes, classes=samples.classes[present])
        self._solve(self._formulation(), samples, seed)

    def _calibrate(self, samples: Samples, seed: int) -> float:
        """Each fold learns a kernel of its own, since the kernel has seen its cases' labels."""
        cases, codes, groups = samples.X, samples.codes, samples.groups

        def predict(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            report("Calibrating probabilities", 0)
            known = np.unique(codes[train])
            columns = np.full((len(test), len(self.classes_)), -np.inf)
            if len(known) > 1:
                model = SeriesSVC(C=self.C, tol=self.tol, n_jobs=self.n_jobs)
                with listening(None):
                    model._train(samples.take(train, cases.take(train)), seed)
                columns[:, known] = self._columns(model._values(cases.take(test)), len(known))
            return columns

        count = min(FOLDS, len(codes if groups is None else np.unique(groups)))
        splits = Folds(count, stratified=True, seed=seed).split(cases, codes, groups)
        rows, _, columns = cross_validate(predict, splits)
        return fit_sharpness(columns, codes[rows], samples.weights[rows], USUAL_SHARPNESS)


@dataclass(kw_only=True, eq=False, repr=False)
class SeriesSVR(RegressorMixin, _SeriesSVM):
    """Predict a number from a time series or spectrum, on the series kernel.

    X is as for `SeriesSVC`. The target is standardised, so its units do not matter.

    Parameters
    ----------
    C : float
        The cost of slack. Try 1 or less for a noisy target.
    epsilon : float
        Errors smaller than this, in standard deviations of the target, cost nothing.
    tol, n_jobs, random_state
        As for `SeriesSVC`.

    Examples
    --------
    >>> periods = np.linspace(2, 6, 30)
    >>> X = np.sin(np.arange(60) / periods[:, None])
    >>> SeriesSVR().fit(X[::2], periods[::2]).score(X[1::2], periods[1::2]) > 0.9
    True
    """

    C: float = 3.0
    epsilon: float = 0.01

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the kernel and the SVM. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        X : array-like or list of series
        y, sample_weight : array-like of shape (n_cases,)
            As for `SVR.fit`.
        """
        with all_or_nothing(self):
            self._fit(*_distinct(self._check_training(X, y, sample_weight)))
        return self

    def _fit(self, rows: np.ndarray, samples: Samples) -> None:
        y, weights = samples.y, samples.weights
        if (span := np.ptp(y)) and not 1 / _WIDEST_TARGET <= span <= _WIDEST_TARGET:
            raise ValueError(
                f"y spans {span:.3g}; rescale it to span from {1 / _WIDEST_TARGET:g} to "
                f"{_WIDEST_TARGET:g}"
            )
        mean, deviation = np.average(y, weights=weights), spread_of(y, weights)
        y = (y - mean) / deviation
        self._solve(self._formulation(), samples._replace(y=y), self._seed())
        self.support_ = rows[self.support_]
        self.dual_coef_ = self.dual_coef_ * deviation
        self.coef_ *= deviation
        self.intercept_ = self.intercept_ * deviation + mean

    def _problem(self, samples: Samples) -> tuple[Samples, Formulation, float]:
        unit = spread_of(samples.y, samples.weights)
        return samples, self._formulation(unit), self.tol * unit

    def _formulation(self, unit: float = 1.0) -> Formulation:
        """For a target whose standard deviation is `unit`."""
        C, epsilon, tol = self.C * unit, self.epsilon * unit, self.tol * unit
        return partial(epsilon_regression, C=C, epsilon=epsilon, loss=SVR.loss, tol=tol)

    @answers_sent_back
    def predict(self, X: Any) -> np.ndarray:
        """The number predicted for each series of X."""
        return self._scores(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of `predict(X)`."""
        return float(super().score(*map(to_host, (X, y, sample_weight))))


def _recipe(formulate: Formulation, samples: Samples) -> Recipe:
    scheme = scheme_for(len(samples.totals()), one_vs_rest=True)
    return Recipe(formulate, scheme, np.ones(scheme.classes))


def _distinct(samples: Samples) -> tuple[np.ndarray, Samples]:
    rows, weights = distinct(samples.X, samples.y, samples.weights)
    return rows, samples.take(rows, samples.X.take(rows))._replace(weights=weights)


def _width(X: Any) -> int:
    return np.asarray(X).shape[-1]
