"""A fitted estimator joined to the preparation of its input."""

import warnings
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags

from widemargin.device.named import sent
from widemargin.engine.conformal import Errors, shortfalls, units_needed, upper_bound
from widemargin.engine.metrics import score
from widemargin.engine.pickling import Versioned
from widemargin.io.spelling import as_text, positions
from widemargin.preparation.cutoff import Cutoff, class_values
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.numbers import Points
from widemargin.preparation.sparse_rows import SparseRows
from widemargin.preparation.table import Table, as_rows, numbered
from widemargin.preparation.tally import Tally
from widemargin.preparation.transformer import Preparation, Step
from widemargin.text import counted


@dataclass(frozen=True, eq=False)
class Selection:
    """The `columns` that were chosen, the best first, from a file of this `layout`.

    `cv_score`, by `metric`, is from folds that each chose their own.
    """

    columns: list[str]
    layout: Any = None
    metric: str | None = None
    cv_score: float | None = None


class _FalseMethod(partial[Any]):
    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class _FalseIfLacking:
    """A method that every Model has, but that is false where its estimator lacks it.

    scikit-learn's tools take the first true one of `predict_proba` and `decision_function`.
    """

    function: Any

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None or hasattr(model.estimator, self.function.__name__):
            return self.function.__get__(model, owner)
        return _FalseMethod(self.function, model)


@dataclass(eq=False)
class Model(Versioned):
    """An estimator with the preparation of its input, as `train` and `load` give it.

    Its methods take X as `train` does. A data frame's columns are matched by name, and others by
    position. A category or feature that training never saw gets a warning, or a count in `tally`.
    A `device` such as "cuda" is a GPU to predict on. scikit-learn's inspection and display tools
    take a Model as they take a fitted estimator.

    Attributes
    ----------
    estimator : the fitted SVM or search, which takes prepared rows
    preparation : the fitted `Preparation`
    layout : how the training file was read, for `read(path, like=model.layout)`
    spellings : the training file's spelling of each class, where it is not `str(class)`
    selection, cutoff : the `columns` that `select` kept; the line between two classes; or None
    errors, familiar : the held-out errors, and a sketch of the training rows. `train` makes them.
    training : the scores and notes of `train`. A model file does not hold them: it is then None.

    Examples
    --------
    >>> from widemargin import train
    >>> model = train([[150, "Ely"], [155, "Rye"], [185, "Ely"], [190, "Rye"]], [*"ssTT"], C=1)
    >>> model.task, model.predict([[188, "Ely"]]).tolist()
    ('classification', ['T'])
    """

    estimator: Any
    preparation: Preparation
    layout: Any = field(default=None, repr=False)
    spellings: dict[str, str] = field(default_factory=dict, repr=False)
    selection: Selection | None = field(default=None, repr=False)
    cutoff: Cutoff | None = field(default=None, repr=False)
    errors: Errors | None = field(default=None, repr=False)
    familiar: Familiar | None = field(default=None, repr=False)
    training: Any = field(default=None, init=False, repr=False)

    @classmethod
    def of_rows(cls, estimator: Any, layout: Any) -> Self:
        """The model of an estimator that was fitted without preparation."""
        model = cls(estimator, Preparation("none"), layout)
        steps: list[Step] = []
        if layout.format == "libsvm":
            steps.append(
                SparseRows(
                    layout.n_features, make_dense=getattr(model.svm, "kernel", "") == "precomputed"
                )
            )
        elif not layout.is_series:
            names = [column.name for column in layout.columns] or numbered(layout.n_features)
            steps.append(Table(names, [Points(names)], is_sparse=False))
        preparation = model.preparation
        preparation.steps_, preparation.notes_, preparation.scaling_ = steps, [], "none"
        return model

    @property
    def task(self) -> str:
        """One of "classification", "regression" and "one-class"."""
        if is_classifier(self.estimator):
            return "classification"
        return "one-class" if hasattr(self.estimator, "offset_") else "regression"

    @property
    def svm(self) -> Any:
        """The estimator itself, or the one that its search chose."""
        return getattr(self.estimator, "best_estimator_", self.estimator)

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted: the order of the columns of `predict_proba`."""
        return self.estimator.classes_[self._order]

    def predict(self, X: Any, tally: Tally | None = None, device: str | None = None) -> np.ndarray:
        """The class or quantity of each row; for one-class, 1 for an inlier and else -1."""
        estimator, X = self._prepared(X, tally)
        with sent(X, device, self.svm) as rows:
            if self.cutoff and self.cutoff.rule:
                return self.classes_[self.cutoff.codes(estimator, rows)]
            return estimator.predict(rows)

    def predict_interval(
        self, X: Any, level: float = 0.9, tally: Tally | None = None, device: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high ends of intervals that hold the share `level` of true values."""
        if self.task == "classification":
            raise ValueError("classes have no interval: use predict_set")
        margin, predicted = self.margin(level), self.predict(X, tally, device)
        return predicted - margin, predicted + margin

    def predict_set(
        self, X: Any, level: float = 0.9, tally: Tally | None = None, device: str | None = None
    ) -> np.ndarray:
        """For each row and each of `classes_`, whether the class is in the row's set.

        The sets hold at least the share `level` of true classes, and always the predicted one.
        """
        if self.task == "regression":
            raise ValueError("a quantity has no set of classes: use predict_interval")
        margin, (estimator, prepared) = self.margin(level), self._prepared(X, tally)
        with sent(prepared, device, self.svm) as rows:
            near = shortfalls(class_values(estimator, rows)) <= margin
        return near | (self.predict(X, Tally(), device)[:, None] == self.classes_)

    def margin(self, level: float) -> float:
        """The size that the share `level` of new errors stay within: half an interval's width."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"an interval's level is between 0 and 1, such as 0.9; not {level!r}")
        if self.task == "one-class":
            raise ValueError("a one-class model has no labels, and so no errors to give intervals")
        if (errors := self.errors) is None:
            raise ValueError(
                "this model has no held-out errors, which intervals and sets need: it is from an "
                "older release, or not from `train`. Train it again"
            )
        if errors.units < (needed := units_needed(level)):
            noun = "row" if errors.grouped_by is None else "group"
            raise ValueError(
                f"a level of {level:g} takes the held-out errors of {counted(needed, noun)} or "
                f"more, and this model has those of {errors.units:,}"
            )
        if np.isinf(margin := upper_bound(errors.sizes, errors.units, level)):
            raise ValueError(
                f"the training data supports no level of {level:g}: too many held-out rows left "
                "no model to fit, or were of a class that their fold never learnt"
            )
        return margin

    def is_unfamiliar(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        """Whether each row is unlike every training row, so that no score speaks for it."""
        if self.familiar is None:
            raise ValueError(
                "this model has no sketch of its training rows: it is from an older release, or "
                "not from `train`. Train it again"
            )
        return self.familiar.lacks(self.preparation.transform(as_rows(X), tally))

    @_FalseIfLacking
    def predict_proba(
        self, X: Any, tally: Tally | None = None, device: str | None = None
    ) -> np.ndarray:
        """The probability of each of `classes_`, if the model was trained with `probability`."""
        estimator, X = self._prepared(X, tally)
        with sent(X, device, self.svm) as rows:
            return estimator.predict_proba(rows)[:, self._order]

    def decision_function(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        """The estimator's decision values, in the order of `classes_`."""
        estimator, X = self._prepared(X, tally)
        values = estimator.decision_function(X)
        if self.task != "classification" or np.all(np.diff(self._order) > 0):
            return values
        return -values if values.ndim == 1 else values[:, self._order]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for regression."""
        check_consistent_length(predicted := self.predict(X), y := column_or_1d(y), sample_weight)
        if self.task == "regression":
            return score(
                "r2", check_array(y, ensure_2d=False, dtype=float), predicted, sample_weight
            )
        return score("accuracy", self.spelled(y), self.spelled(predicted), sample_weight)

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuses. scikit-learn's tools want the method to exist, but only `train` fits."""
        raise ValueError("a Model is not fitted again: use train, or evaluate to cross-validate")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def spelled(self, labels: Any) -> np.ndarray:
        """Labels as strings: the model's classes as the training file spells them."""
        texts = as_text(labels)
        names = as_text(self.classes_ if self.task == "classification" else [-1, 1]).tolist()
        written = np.array([self.spellings.get(name, name) for name in names], dtype=object)
        found = positions(texts, names)
        return np.where(found >= 0, written[found], texts)

    @property
    def _order(self) -> np.ndarray:
        """LIBSVM's models keep their own order of classes, because it settles tied votes."""
        return np.argsort(self.estimator.classes_)

    def _prepared(self, X: Any, tally: Tally | None) -> tuple[Any, Any]:
        estimator, counts, X = self.estimator, tally or Tally(), as_rows(X)
        match self.preparation.steps_:
            # With no scaling to learn, a new feature counts in distances, as it does in LIBSVM.
            case [SparseRows(width, make_dense=False)] if np.shape(X)[-1] > width and hasattr(
                self.svm, "kernel"
            ):
                X = SparseRows(np.shape(X)[-1]).apply(X, counts)
                estimator = widened(self.svm, X.shape[1])
            case _:
                X = self.preparation.transform(X, counts)
        if self.preparation.table and hasattr(estimator, "feature_names_in_"):
            X = pd.DataFrame(X, columns=estimator.feature_names_in_)
        for treatment in counts.treatments:
            if treatment.unseen and not tally:
                warnings.warn(counts.note_on(treatment), stacklevel=3)
        return estimator, X


def fitted_state(estimator: Any) -> dict[str, Any]:
    """All that fitting gave an estimator of ours."""
    attributes = vars(estimator).items()
    return {name: value for name, value in attributes if name[-1] == "_" and name[0] != "_"}


def widened(svm: Any, width: int) -> Any:
    """The same SVM, with zeros after the features of its support vectors."""
    vectors = sparse.csr_matrix(svm.support_vectors_, copy=True)
    vectors.resize(vectors.shape[0], width)
    wider = clone(svm)
    vars(wider).update(fitted_state(svm), support_vectors_=vectors, n_features_in_=width)
    wider.shape_fit_ = (svm.shape_fit_[0], width)
    return wider
