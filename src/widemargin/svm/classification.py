"""What SVC and NuSVC share: classes, votes and probabilities."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from widemargin.device.arrays import to_host
from widemargin.device.rows import answers_on_device
from widemargin.engine import fitting
from widemargin.engine.multiclass import OneVsOne, Scheme, scheme_for
from widemargin.engine.samples import Samples, class_weights
from widemargin.svm import validation
from widemargin.svm.base import BaseSVM
from widemargin.svm.model import libsvm_sign


def wants_probability(estimator: Any) -> bool:
    return bool(estimator.probability) and estimator.probability != "deprecated"


def has_probability(estimator: Any) -> bool:
    if not wants_probability(estimator):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


@dataclass(kw_only=True, eq=False, repr=False)
class BaseClassifier(ClassifierMixin, BaseSVM):
    probability: bool = False
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: int | np.random.RandomState | None = None
    multi_class: str = "ovo"

    classes_: np.ndarray = field(init=False)
    class_weight_: np.ndarray = field(init=False)
    probA_: np.ndarray = field(init=False)
    probB_: np.ndarray = field(init=False)

    # As for scikit-learn's own SVC, groups that are routed to a splitter need no word from here.
    __metadata_request__fit: ClassVar = {"groups": False}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Fit the model. A fit that fails or is interrupted leaves the estimator as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            With `kernel="precomputed"`, the square kernel matrix.
        y : array-like of shape (n_samples,)
            The classes.
        sample_weight : array-like of shape (n_samples,), optional
            A row's weight multiplies its C. Zero or less leaves the row out.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay in one of the folds that calibrate the probabilities.
        """
        return self._fit(X, y, sample_weight, groups)

    def _recipe(self, samples: Samples) -> fitting.Recipe:
        if self.multi_class == "ovr" and self.decision_function_shape == "ovo":
            raise ValueError("decision_function_shape='ovo' needs multi_class='ovo'.")
        sizes = samples.totals()
        given = validation.check_class_weight(self.class_weight, samples)
        scheme = scheme_for(len(sizes), self.multi_class == "ovr")
        recipe = fitting.Recipe(self._formulation(), scheme, class_weights(given, sizes))
        self._check_classes(scheme, samples.totals(recipe.costs(samples)), samples.classes)
        return recipe

    def _check_classes(self, scheme: Scheme, totals: np.ndarray, labels: Any) -> None:
        """Refuse what cannot be fitted, given each class's total weight."""
        validation.require_two_classes(totals)

    def _calibration(self) -> np.random.RandomState | None:
        return check_random_state(self.random_state) if wants_probability(self) else None

    def _keep(self, fit: fitting.Fit, samples: Samples, recipe: fitting.Recipe) -> None:
        super()._keep(fit, samples, recipe)
        self.classes_, self.class_weight_ = samples.classes, recipe.class_weight
        self.n_iter_ = np.minimum(fit.outcomes["iterations"], 2**31 - 1).astype(np.int32)
        A, B = fit.sigmoids.T.copy() if wants_probability(self) else np.empty((2, 0))
        self.probA_, self.probB_ = A, libsvm_sign(self) * B  # for the first of two classes

    @answers_on_device
    def decision_function(self, X: Any) -> np.ndarray:
        """The functions' values.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray
            With two classes, one value a row, positive for `classes_[1]`. With more, a column for
            each class, or for each pair if `decision_function_shape="ovo"`.
        """
        machine, rows, threads = self._ready_for(X)
        if self.decision_function_shape == "ovo" and len(self.classes_) > 2:
            return machine.values(rows, threads)
        return machine.scores(rows, threads)

    @answers_on_device
    def predict(self, X: Any) -> np.ndarray:
        """Each row's class.

        A value of exactly 0 counts for the later class of its pair, and tied votes go to the
        earliest class unless `break_ties` is set.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        """
        self._require_fit()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        machine, rows, threads = self._ready_for(X)
        if self.break_ties and isinstance(machine.scheme, OneVsOne):
            return self.classes_[machine.scores(rows, threads).argmax(axis=1)]
        return self.classes_[machine.classes(rows, threads)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict(X)`. The arguments are as for `fit`."""
        from sklearn.metrics import accuracy_score  # which is slow to import

        y, predicted, weights = map(to_host, (y, self.predict(X), sample_weight))
        return accuracy_score(y, predicted, sample_weight=weights)

    @available_if(has_probability)
    @answers_on_device
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`. Needs `probability=True`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        """
        self._require_fit()
        if not self.probA_.shape == self.probB_.shape == self.intercept_.shape:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        machine, rows, threads = self._ready_for(X)
        return machine.probabilities(rows, threads)

    @available_if(has_probability)
    @answers_on_device
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba(X)`."""
        return np.log(self.predict_proba(X))
