"""SeriesSVC and SeriesSVR: one exact SVM on the series kernel."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from widemargin.progress import listening, report
from widemargin.series import calibration
from widemargin.series.cases import Cases, as_cases, distinct, is_list_of_series
from widemargin.series.kernel import learn_kernel, scores
from widemargin.series.relevance import Target
from widemargin.series.upgrade import VersionedSeries
from widemargin.svm import SVC, SVR
from widemargin.svm.parameters import check_parameters
from widemargin.svm.validation import check_targets, check_weights
from widemargin.threads import thread_count

# Series with this many channels for each point were probably given with their axes swapped.
_SUSPICIOUS_CHANNELS = 10
# Beyond this range of a target's values, or below its inverse, float32 coefficients fail.
_WIDEST_TARGET = 1e25


class _SeriesSVM(VersionedSeries, BaseEstimator):
    C: float
    tol: float
    n_jobs: int | None
    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _check_training(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Cases, np.ndarray, np.ndarray]:
        check_parameters(self)
        cases = as_cases(X)
        y, weights = check_targets(self, y, len(cases)), check_weights(sample_weight, len(cases))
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
        return cases, y, weights

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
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
        return scores(self.kernel_, self.coef_, cases, thread_count(self.n_jobs)) + self.intercept_

    def _solve(
        self,
        svm: SVC | SVR,
        cases: Cases,
        y: np.ndarray,
        weights: np.ndarray,
        target: Target,
        seed: int,
    ) -> None:
        threads = thread_count(self.n_jobs)
        training = learn_kernel(cases, target, np.random.default_rng(seed), threads)
        svm.set_params(kernel="precomputed", C=self.C, tol=self.tol, n_jobs=self.n_jobs)
        svm.fit(training.matrix, y, sample_weight=weights)
        dual = np.zeros((len(svm.dual_coef_), len(cases)))
        dual[:, svm.support_] = svm.dual_coef_
        self.kernel_ = training.kernel
        self.support_ = svm.support_
        self.n_support_ = svm.n_support_
        self.dual_coef_ = svm.dual_coef_
        self.intercept_ = svm.intercept_
        self.coef_ = training.coefficients(dual, threads)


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

    Examples
    --------
    >>> time = np.arange(60)
    >>> X = [np.sin(time / period + phase) for period in (2, 5) for phase in range(6)]
    >>> SeriesSVC().fit(X, ["fast"] * 6 + ["slow"] * 6).predict([np.cos(time / 5)]).tolist()
    ['slow']
    """

    def __init__(
        self,
        *,
        C: float = 20.0,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = False,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        cases, y, weights = self._check_training(X, y, sample_weight)
        check_classification_targets(y)
        labels, classes = np.unique(y, return_inverse=True)
        class_weight = self._class_weights(labels, y, np.bincount(classes, weights))
        rows, weights = distinct(cases, classes, weights * (class_weight[classes] > 0))
        present, classes = np.unique(classes[rows], return_inverse=True)
        if len(present) < 2:
            raise ValueError(
                "SeriesSVC needs two or more classes, but y has weight in only 1 class"
            )
        cases, seed = cases.take(rows), self._seed()

        self.classes_, self.class_weight_ = labels[present], class_weight[present]
        self.sharpness_ = calibration.USUAL_SHARPNESS
        if self.probability:
            self.sharpness_ = self._calibrate(cases, classes, weights, seed)
        self._train(cases, classes, weights, seed)
        self.support_ = rows[self.support_]
        # Series are nearly always separable here, so dearer slack would not move the boundary.
        # Bayes' rule does: it multiplies each class's odds by its weight.
        shifts = np.log(self.class_weight_) / self.sharpness_
        self.intercept_ += np.diff(shifts) / 2 if len(shifts) == 2 else shifts - shifts.mean()
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A column for each class; with two classes, one value that is positive for the second."""
        columns = self._columns(self._scores(X), len(self.classes_))
        return columns[:, 1] if len(self.classes_) == 2 else columns

    def predict(self, X: Any) -> np.ndarray:
        best = self._columns(self._scores(X), len(self.classes_)).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The softmax of the decision values, so the likeliest class is the predicted one."""
        return softmax(self._columns(self._scores(X), len(self.classes_)) * self.sharpness_, axis=1)

    @staticmethod
    def _columns(values: np.ndarray, n_classes: int) -> np.ndarray:
        columns = np.hstack([-values, values]) if n_classes == 2 else values
        if columns.shape[1] != n_classes:
            raise ValueError("the series model is damaged: the classes do not match")
        return columns

    def _class_weights(self, labels: np.ndarray, y: np.ndarray, totals: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            return totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
        relative = compute_class_weight(self.class_weight, classes=labels, y=y)
        if not (np.isfinite(relative).all() and relative.min() >= 0 and relative @ totals > 0):
            raise ValueError("class_weight must be finite, not negative and not all zero")
        return relative

    def _train(self, cases: Cases, classes: np.ndarray, weights: np.ndarray, seed: int) -> None:
        target = Target.of_classes(classes, weights)
        self._solve(SVC(multi_class="ovr"), cases, classes, weights, target, seed)

    def _calibrate(
        self, cases: Cases, classes: np.ndarray, weights: np.ndarray, seed: int
    ) -> float:
        """Each fold learns a kernel of its own, since the kernel has seen its cases' labels."""
        columns = np.zeros((len(cases), len(self.classes_)))
        folds = calibration.folds(classes)
        for fold in np.unique(folds[folds >= 0]):
            report("Calibrating probabilities", fold / calibration.FOLDS)
            kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            model = SeriesSVC(C=self.C, tol=self.tol, n_jobs=self.n_jobs)
            with listening(None):
                model._train(cases.take(kept), classes[kept], weights[kept], seed)
            values = scores(model.kernel_, model.coef_, cases.take(held), thread_count(self.n_jobs))
            columns[held] = self._columns(values + model.intercept_, len(self.classes_))
        return calibration.best_sharpness(columns, classes, weights * (folds >= 0))


class SeriesSVR(RegressorMixin, _SeriesSVM):
    """Predict a number from a time series or spectrum, on the series kernel.

    X is as for `SeriesSVC`. The target is standardised, so its units do not matter.

    Parameters
    ----------
    C : float
        The cost of slack. Lower it for a noisy target.
    epsilon : float
        Errors smaller than this, in standard deviations of the target, cost nothing.
    tol, n_jobs, random_state
        As for `SeriesSVC`.
    """

    def __init__(
        self,
        *,
        C: float = 3.0,
        epsilon: float = 0.01,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        cases, y, weights = self._check_training(X, y, sample_weight)
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        rows, weights = distinct(cases, y, weights)
        if (span := np.ptp(y[rows])) and not 1 / _WIDEST_TARGET <= span <= _WIDEST_TARGET:
            raise ValueError(
                f"y spans {span:.3g}; rescale it to span from {1 / _WIDEST_TARGET:g} to "
                f"{_WIDEST_TARGET:g}"
            )
        mean = np.average(y[rows], weights=weights)
        deviation = np.sqrt(np.average((y[rows] - mean) ** 2, weights=weights)) or 1.0
        y = (y[rows] - mean) / deviation

        svr, target = SVR(epsilon=self.epsilon), Target.of_numbers(y, weights)
        self._solve(svr, cases.take(rows), y, weights, target, self._seed())
        self.support_ = rows[self.support_]
        self.dual_coef_ = self.dual_coef_ * deviation
        self.coef_ *= deviation
        self.intercept_ = self.intercept_ * deviation + mean
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[:, 0]


def _width(X: Any) -> int:
    return np.asarray(X).shape[-1]
