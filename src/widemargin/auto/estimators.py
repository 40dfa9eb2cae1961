"""AutoSVC and AutoSVR."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from widemargin.auto import ensemble
from widemargin.auto.learning import Learnt, Wishes, learn
from widemargin.auto.members import Member
from widemargin.device.arrays import is_on_device, to_host
from widemargin.device.rows import DeviceRows, answers_on_device
from widemargin.display import Reported
from widemargin.engine.certificate import Certificate
from widemargin.engine.multiclass import class_columns
from widemargin.engine.pickling import Versioned
from widemargin.engine.samples import Samples, class_weights
from widemargin.svm import validation
from widemargin.svm.parameters import check_parameters
from widemargin.threads import thread_count
from widemargin.tuning.parameters import RULES
from widemargin.tuning.scorers import RecordedAnswers, general_scorer, metric_of

# Rows are predicted in batches of about this many values, since each member makes its own copy.
BATCH_VALUES = 2**23
# A target is wild if it is beyond all but the tails of the others, by so many times their span.
TAIL, WILD, FEWEST_TO_TELL = 0.005, 2.0, 30


def _brought_here(X: Any) -> tuple[Any, DeviceRows | None]:
    """X on the processor, where its columns are scaled; and on its device, if it was on one."""
    X = DeviceRows.of(X) if is_on_device(X) else X
    return (X[:], X) if isinstance(X, DeviceRows) else (X, None)


def without_wild(target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Under a squared loss, one wild target would pull every prediction. It is drawn in."""
    y = np.sort(target[weights > 0])
    tail = max(1, int(TAIL * len(y)))
    if len(y) >= FEWEST_TO_TELL and (span := y[-1 - tail] - y[tail]):
        return target.clip(y[tail] - WILD * span, y[-1 - tail] + WILD * span)
    return target


@dataclass(kw_only=True, eq=False, repr=False)
class BaseAuto(Reported, Versioned, BaseEstimator):
    scoring: str | Callable[..., float] | None = None
    ordered: bool | None = None
    forward: bool = False
    time_limit: float | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0

    members_: list[Member] = field(init=False)
    feature_importances_: np.ndarray = field(init=False)
    best_score_: float = field(init=False)
    cv_predictions_: np.ndarray = field(init=False)
    n_candidates_: int = field(init=False)
    n_splits_: int = field(init=False)
    n_search_samples_: int = field(init=False)
    shape_fit_: tuple[int, ...] = field(init=False)
    n_features_in_: int = field(init=False)
    feature_names_in_: np.ndarray = field(init=False)

    __metadata_request__fit: ClassVar = {"groups": True}
    _learns_its_kernel: ClassVar = True  # and so decides for itself what runs on a device

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the kernels, and fit their SVMs on all the rows. A failure changes nothing.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            On any scale, without NaN. If it is on a GPU, some of the work is done there.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            Weights count in the fits and in the choice. Only their proportions matter.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay in one fold.
        """
        with validation.all_or_nothing(self):
            check_parameters(self, RULES)
            X, device = _brought_here(X)
            X = validation.check_rows(self, X, reset=True, threads=thread_count(self.n_jobs))
            samples = validation.check_samples(self, X, y, sample_weight, groups)
            self._begin(samples)
            scoring = partial(self._judge, weighted=sample_weight is not None)
            wishes = Wishes(
                self.ordered,
                self.forward,
                scoring if self.scoring else None,
                self.time_limit,
                validation.check_seed(self.random_state),
                self.n_jobs,
                device,
            )
            learnt = learn(self._as_learnt(samples), wishes)
            judge = scoring(learnt.held_out, learnt.usual_sharpness)
            self.best_score_ = float(judge(learnt.values[None])[0])
            self.shape_fit_ = X.shape
            self._keep(learnt)
            self.__dict__.pop("compression_", None)
        return self

    @property
    def support_(self) -> np.ndarray:
        """The rows that are a support vector of any member."""
        return np.unique(np.concatenate([member.svm.support_ for member in self.members_]))

    def _begin(self, samples: Samples) -> None:
        """Keep what the samples alone decide."""

    def _factors(self, samples: Samples) -> Any:
        """Each row's class weight."""
        return 1.0

    def _judge(self, held_out: Samples, sharpness: float, weighted: bool) -> ensemble.Judge:
        """By the engine's own formula if it has one, which scores all the candidates at once."""
        weights = held_out.weights / self._factors(held_out)
        if metric := metric_of(self.scoring, held_out.classes):
            is_label = held_out.classes is not None and not metric.ranks
            return lambda options: metric.formula(
                held_out.y,
                class_columns(options).argmax(axis=-1) if is_label else options[..., 0],
                weights,
            )
        scorer = general_scorer(self.scoring, held_out.classes, weighted)
        truth = held_out.X, held_out.labels, weights
        return lambda options: np.array(
            [scorer(self._stand_in(values, held_out, sharpness), *truth) for values in options]
        )

    def _stand_in(self, values: np.ndarray, held_out: Samples, sharpness: float) -> Any:
        return RecordedAnswers(values[:, 0])

    def _as_learnt(self, samples: Samples) -> Samples:
        """With each row's cost as its weight."""
        costs = samples.weights / samples.weights.max() * self._factors(samples)
        return samples._replace(weights=costs / costs[costs > 0].mean())

    def _keep(self, learnt: Learnt) -> None:
        self.members_, self.feature_importances_ = learnt.members, learnt.importances
        self.n_candidates_, self.n_splits_ = learnt.candidates, learnt.splits
        self.n_search_samples_ = learnt.sample_size
        rows, first = np.unique(learnt.rows, return_index=True)
        predictions = self._predictions(learnt.unflattered[first], learnt.held_out.classes)
        self.cv_predictions_ = np.full((self.shape_fit_[0], *predictions.shape[1:]), np.nan)
        self.cv_predictions_[rows] = predictions

    def _predictions(self, values: np.ndarray, classes: Any) -> np.ndarray:
        return values[:, 0]

    def _check_rows(self, X: Any) -> Any:
        if "members_" not in vars(self):  # scikit-learn's check takes as long as a small member
            check_is_fitted(self, "members_")
        return validation.check_rows(self, X, reset=False, threads=thread_count(self.n_jobs))

    def _values(self, X: Any) -> np.ndarray:
        X, device = _brought_here(X)
        X, classes = self._check_rows(X), getattr(self, "classes_", None)
        threads = thread_count(self.n_jobs)

        def total(rows: Any, scaled: dict[int, Any]) -> Any:
            given = rows, classes, threads, scaled, device
            return sum(member.weight * member.values(*given) for member in self.members_)

        step = max(256, BATCH_VALUES * X.shape[0] // max(X.size, 1))
        if X.shape[0] <= step:
            return total(X, {})
        return np.concatenate([total(X[at : at + step], {}) for at in range(0, X.shape[0], step)])

    def _certify(self, X: Any, y: Any, sample_weight: Any) -> Certificate:
        X = self._check_rows(to_host(X))
        samples = validation.check_samples(self, X, y, sample_weight)
        if samples.classes is not None and not np.array_equal(
            samples.classes, vars(self)["classes_"]
        ):
            raise ValueError("y does not have the classes that the model was fitted on.")
        samples = self._as_learnt(samples)
        return Certificate(
            [
                replace(problem, name=f"member {number}, {problem.name}")
                for number, member in enumerate(self.members_, 1)
                for problem in member.certificates(samples)
            ]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class AutoSVC(ClassifierMixin, BaseAuto):
    """A classifier with nothing to set: a short weighted sum of machines whose kernels are learnt.

    It learns how to scale the columns, which of them matter, and which kernels and C to use, each
    inside folds of the training rows. Columns of 0 and 1 with one 1 in each row are a category.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        The relative cost of missing each class. It moves `predict`, and not `predict_proba`.
    scoring : str or callable, optional
        A scikit-learn scorer to choose by, on the pooled held-out predictions. By default the
        choice is by the machines' own loss, which is steadier than any count of errors.
    ordered : bool, optional
        Whether the columns are in order, as wavelengths are. The series kernel and whitened ones
        are then candidates too. By default they are if neighbouring columns are nearly the same.
    forward : bool, default=False
        The rows, or their groups, are in time order. Each fold then learns from earlier ones only.
    time_limit : float, optional
        Seconds, after which the best model so far is kept. The result then depends on the speed.
    n_jobs : int, optional
        Threads: by default every core allowed. No result depends on it.
    random_state : int, RandomState or None, default=0
        Seeds the folds and any subsample.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
        The sorted classes, and their weights.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the model's squared gradients, in units of the column's own spread.
    members_ : list
        Each has a `weight`, a fitted `svm`, the `transform` that gives it its rows, and a `design`.
    best_score_ : float
        The held-out score by `scoring`, or the accuracy. It was chosen, and so it flatters.
    cv_predictions_ : ndarray of shape (n_samples, n_classes)
        Held-out probabilities; NaN for a row that no fold held out.
    n_candidates_, n_splits_, n_search_samples_ : int
        The machines that were tried, on how many splits, of how many rows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> model = AutoSVC().fit(X, X[:, 2] * X[:, 5] > 0)
    >>> sorted(model.feature_importances_.argsort()[-2:].tolist())
    [2, 5]
    """

    class_weight: dict[Any, float] | str | None = None

    classes_: np.ndarray = field(init=False)
    class_weight_: np.ndarray = field(init=False)
    sharpness_: float = field(init=False)

    def _begin(self, samples: Samples) -> None:
        totals = samples.totals(samples.weights)
        given = validation.check_class_weight(self.class_weight, samples)
        self.classes_ = samples.classes
        self.class_weight_ = class_weights(given, totals) * (totals > 0)
        validation.require_two_classes(totals * self.class_weight_)

    def _weights_of(self, classes: np.ndarray) -> np.ndarray:
        return self.class_weight_[np.searchsorted(self.classes_, classes)]

    def _factors(self, samples: Samples) -> np.ndarray:
        return self._weights_of(samples.classes)[samples.y]

    def _stand_in(self, values: np.ndarray, held_out: Samples, sharpness: float) -> Any:
        classes = held_out.classes

        def probabilities() -> np.ndarray:
            fitted = ensemble.sharpness_of(values, held_out, sharpness)
            return np.exp(ensemble.log_probabilities(values, fitted, self._weights_of(classes)))

        predicted = classes[class_columns(values).argmax(axis=1)]
        decisions = values[:, 0] if len(classes) == 2 else values
        return RecordedAnswers(predicted, classes, probabilities, decisions)

    def _keep(self, learnt: Learnt) -> None:
        repeats = len(learnt.rows) / len(np.unique(learnt.rows))
        held_out = learnt.held_out._replace(weights=learnt.held_out.weights * learnt.taught)
        self.sharpness_ = ensemble.sharpness_of(
            learnt.unflattered, held_out, learnt.usual_sharpness, repeats
        )
        super()._keep(learnt)

    def _predictions(self, values: np.ndarray, classes: Any) -> np.ndarray:
        logs = ensemble.log_probabilities(values, self.sharpness_, self._weights_of(classes))
        probabilities = np.zeros((len(values), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, classes)] = np.exp(logs)
        return probabilities

    @answers_on_device
    def decision_function(self, X: Any) -> np.ndarray:
        """For each row of X, a value for each class; or with two, one for the second."""
        values = self._values(X)
        return values[:, 0] if len(self.classes_) == 2 else values

    @answers_on_device
    def predict(self, X: Any) -> np.ndarray:
        """The class of each row of X."""
        best = class_columns(self._values(X)).argmax(axis=1)
        return self.classes_[best]

    @answers_on_device
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability at each row of X, calibrated on held-out values."""
        return np.exp(self.predict_log_proba(X))

    @answers_on_device
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba(X)`."""
        return ensemble.log_probabilities(self._values(X), self.sharpness_, self.class_weight_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict(X)`."""
        return float(super().score(*map(to_host, (X, y, sample_weight))))


@dataclass(kw_only=True, eq=False, repr=False)
class AutoSVR(RegressorMixin, BaseAuto):
    """A regressor with nothing to set: a short weighted sum of machines whose kernels are learnt.

    Parameters
    ----------
    scoring : str or callable, optional
        A scikit-learn scorer to choose by. By default the choice is by the squared error.
    ordered, forward, time_limit, n_jobs, random_state
        As for `AutoSVC`, whose attributes it has too, apart from those of classes. Its
        `cv_predictions_` are numbers.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> y = 1000 * np.sin(X[:, 3])
    >>> AutoSVR().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95
    True
    """

    def _as_learnt(self, samples: Samples) -> Samples:
        return super()._as_learnt(samples._replace(y=without_wild(samples.y, samples.weights)))

    @answers_on_device
    def predict(self, X: Any) -> np.ndarray:
        """The number predicted for each row of X."""
        return self._values(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of `predict(X)`."""
        return float(super().score(*map(to_host, (X, y, sample_weight))))
