"""A fitted estimator joined to the preparation of its input."""

import warnings
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.validation import check_is_fitted

from widemargin.caches import cache_of
from widemargin.device.arrays import to_host
from widemargin.device.named import sent
from widemargin.display import Displayed
from widemargin.engine.conformal import Errors, shortfalls
from widemargin.engine.pickling import Versioned, fitted_state
from widemargin.io import Layout
from widemargin.io.measures import numbers_among
from widemargin.methods import method_of_estimator
from widemargin.methods.base import Method
from widemargin.preparation import Preparation
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.inputs import ModelInput
from widemargin.preparation.mismatch import Mismatch, Watch, are_strange
from widemargin.preparation.numbers import Points
from widemargin.preparation.sparse_rows import SparseRows
from widemargin.preparation.table import Table, numbered
from widemargin.preparation.tally import Tally
from widemargin.svm.base import BaseSVM
from widemargin.svm.compression import Compression
from widemargin.targets import Target, kind_named, kind_of_estimator
from widemargin.targets.cutoff import Cutoff
from widemargin.targets.regions import margin_of
from widemargin.text import counted, listed, printable


class PreparedRows(NamedTuple):
    """What `Model.prepare` gives. The model's methods take it in place of X."""

    X: Any
    given: Any = None  # the rows before they were encoded
    is_read: bool = True  # whether those have been read as training's were


@dataclass(frozen=True, eq=False)
class Selection:
    """The `columns` that were chosen, the best first, from a file of this `layout`.

    `cv_score`, by `metric`, is from folds that each chose their own.
    """

    columns: list[str]
    layout: Layout | None = None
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


@dataclass(eq=False, repr=False)
class Model(Displayed, Versioned):
    """An estimator with the preparation of its input, as `train` and `load` give it.

    Its methods take X as `train` does. A data frame's columns are matched by name, and others by
    position. Cells are read as training's were, in its units and with its codes for missing. A
    category or feature that training never saw gets a warning, or a count in `tally`. So do rows
    that do not match training's as a whole, which `widemargin.predict` refuses.

    They also take one record, and give an array of one: a dict, a pandas Series, or for a model of
    one column a string. A list of dicts is several. A record means what that row would in a frame.
    Keys that the model does not need are ignored, and one that it needs must be there, with None
    for a missing value. Up to six records, or rows of a frame, are quickest if their names are
    spelled as in training, and their cells are plain numbers, categories and ISO dates.

    To ask several things of the same rows, `prepare` them once.
    A `device` such as "cuda" is a GPU to predict on. scikit-learn's inspection and display tools
    take a Model as they take a fitted estimator. `report(path)` writes its page, and a notebook
    shows its facts and the columns that matter.

    Attributes
    ----------
    estimator : the fitted SVM or search, which takes prepared rows
    preparation : the fitted `Preparation`
    layout : how the training file was read, for `read(path, like=model.layout)`
    spellings : the training file's spelling of each class, where it is not `str(class)`
    selection, cutoff : the `columns` that `select` kept; the line between two answers; or None
    errors, familiar : the held-out errors, and a sketch of the training rows. `train` makes them.
    learnt_task : its `task`, if `train` made it
    training : the scores and notes of `train`. A model file does not hold them: it is then None.

    Examples
    --------
    >>> from widemargin import train
    >>> model = train([[150, "Ely"], [155, "Rye"], [185, "Ely"], [190, "Rye"]], [*"ssTT"], C=1)
    >>> model.task, model.predict([[188, "Ely"]]).tolist()
    ('classification', ['T'])
    >>> people = {"height": [150, 155, 185, 190], "town": ["Ely", "Rye", "Ely", "Rye"]}
    >>> train(people, [*"ssTT"], C=1).predict({"town": "Rye", "height": 152}).tolist()
    ['s']
    """

    estimator: Any
    preparation: Preparation
    layout: Any = None
    spellings: dict[str, str] = field(default_factory=dict)
    selection: Selection | None = None
    cutoff: Cutoff | None = None
    errors: Errors | None = None
    familiar: Familiar | None = None
    learnt_task: str | None = None
    training: Any = field(default=None, init=False)

    @classmethod
    def of_rows(cls, estimator: Any, layout: Any = None) -> Self:
        """The model of an estimator that was fitted without preparation, on files like `layout`."""
        preparation = Preparation("none")
        preparation.steps_, preparation.notes_, preparation.scaling_ = [], [], "none"
        model = cls(estimator, preparation)
        model.layout = layout = layout or model.method.layout(model.svm)
        if layout.format == "libsvm":
            preparation.steps_ = [SparseRows(layout.n_features, make_dense=model.takes_a_kernel)]
        elif not layout.is_series:
            names = [column.name for column in layout.columns] or numbered(layout.n_features)
            preparation.steps_ = [Table(names, [Points(names)], is_sparse=False)]
        return model

    @property
    def target(self) -> Target:
        """The kind of label that it predicts, with its classes."""
        kind = kind_named(self.learnt_task) or kind_of_estimator(self.estimator)
        return kind.of_estimator(self.estimator, self.spellings)

    @property
    def method(self) -> Method:
        """The way that its estimator is made."""
        return method_of_estimator(self.estimator)

    @property
    def task(self) -> str:
        """One of "classification", "regression" and "one-class"."""
        return self.target.task

    @property
    def purpose(self) -> str:
        """In words, what it predicts and from what."""
        target, table, words = self.target, self.preparation.table, self.task
        names = [column.name for column in self.layout.labels] if self.layout else []
        if any(names := [*target.names] or names):
            words += f" of {listed(names)}"
        if target.has_classes:
            words += f" ({listed(self.spelled(self.classes_))})"
        if table:
            columns = table.needed_columns
            words += f", from {counted(len(columns), 'column')} ({listed(columns)})"
        return words

    @property
    def svm(self) -> Any:
        """The estimator itself, or the one that its search chose."""
        return getattr(self.estimator, "best_estimator_", self.estimator)

    @property
    def shifted_svm(self) -> Any:
        """`svm`, with any cut-off for outliers in its intercept, which is how exports hold it."""
        if not self._shift:
            return self.svm
        svm = copy(self.svm)
        svm.intercept_ = svm.intercept_ - self._shift
        svm.offset_ = -svm.intercept_
        return svm

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted, which is the order of the columns of `predict_proba`."""
        return np.sort(self.estimator.classes_)

    @property
    def favoured_class(self) -> str | None:
        """The class, as spelled, that `train` moved the cut-off for so that it is predicted."""
        if self.cutoff is None or self.cutoff.favoured is None:
            return None
        return str(self.spelled(self.classes_)[self.cutoff.favoured])

    @property
    def takes_a_kernel(self) -> bool:
        """Whether its rows are the values of a precomputed kernel, and so have no columns."""
        return getattr(self.svm, "kernel", None) == "precomputed"

    @property
    def compression(self) -> Compression | None:
        """What was lost, if `compress` made it."""
        return getattr(self.svm, "compression_", None)

    @property
    def input(self) -> ModelInput:
        """How it reads later rows. That is worked out once, and again if its parts are replaced."""
        time = self.errors.timed_by if self.errors else None
        parts = self.preparation, self.layout, self.familiar, time
        cache, identities = cache_of(self), [*map(id, parts)]
        if cache.get("identities") != identities:
            cache.update(input=ModelInput(*parts), identities=identities)
        return cache["input"]

    @property
    def watch(self) -> Watch | None:
        """Its columns, as it checks later rows against them. None if its rows have no columns."""
        return self.input.watch

    def prepare(self, X: Any, tally: Tally | None = None) -> PreparedRows:
        """X as the estimator takes it, for any of the other methods."""
        if isinstance(X, PreparedRows):
            return X
        if tally is not None:
            return self.encode(self.input.read(X), tally)
        tally, cause = Tally(), None
        prepared = PreparedRows(self.input.quickly(X, tally), X, is_read=False)
        if prepared.X is None:
            tally = Tally()
            prepared = self.encode(self.input.read(X), tally)
            if self.familiar and not sparse.issparse(prepared.given):
                cause = self.mismatch().at_a_glance(prepared.given)
        for treatment in tally.treatments:
            if treatment.unseen:
                warnings.warn(tally.note_on(treatment), stacklevel=4)
        if cause:
            warnings.warn(f"the rows do not match the training data: {cause}", stacklevel=4)
        return prepared

    def encode(self, X: Any, tally: Tally) -> PreparedRows:
        """`prepare`, for rows that have been read already as training's were."""
        self.input.refuse_a_log(X)
        if self._keeps_new_features() and np.shape(X)[-1] > self.svm.n_features_in_:
            return PreparedRows(SparseRows(np.shape(X)[-1]).apply(X, tally), X)
        return PreparedRows(self.preparation.transform(X, tally), X)

    def predict(self, X: Any, tally: Tally | None = None, device: str | None = None) -> np.ndarray:
        """The class or quantity of each row; for one-class, 1 for an inlier and else -1."""
        estimator, X = self._estimator_and_rows(X, tally)
        with sent(X, device, self.svm) as rows:
            if not (self.cutoff and self.cutoff.rule):
                return estimator.predict(rows)
            if self.cutoff.rule == "probability":
                columns = estimator.predict_proba(rows)
            else:
                columns = self.method.class_values(estimator, rows)
        return self.target.classes[self.cutoff.places(columns)]

    @_FalseIfLacking
    def predict_proba(
        self, X: Any, tally: Tally | None = None, device: str | None = None
    ) -> np.ndarray:
        """The probability of each of `classes_`, if the model was trained with `probability`."""
        estimator, X = self._estimator_and_rows(X, tally)
        with sent(X, device, self.svm) as rows:
            return estimator.predict_proba(rows)[:, self._order]

    def decision_function(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        """The estimator's decision values, in the order of `classes_`.

        Those of a one-class model are measured from its cut-off, and so negative for an outlier.
        """
        estimator, X = self._estimator_and_rows(X, tally)
        values = estimator.decision_function(X) - self._shift
        if np.all(np.diff(self._order) > 0):
            return values
        return -values if values.ndim == 1 else values[:, self._order]

    def predict_interval(
        self, X: Any, level: float = 0.9, tally: Tally | None = None, device: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high ends of intervals that hold the share `level` of true values."""
        if self.target.region == "set":
            raise ValueError("classes have no interval: use predict_set")
        margin, predicted = self.margin(level), self.predict(X, tally, device)
        return predicted - margin, predicted + margin

    def predict_set(
        self, X: Any, level: float = 0.9, tally: Tally | None = None, device: str | None = None
    ) -> np.ndarray:
        """For each row and each of `classes_`, whether the class is in the row's set.

        Of each class's rows, at least the share `level` have it in their set. A class with too few
        held-out rows to tell is in every set, and the predicted class is always in its row's.
        """
        if self.target.region == "interval":
            raise ValueError("a quantity has no set of classes: use predict_interval")
        margins, prepared = self.class_margins(level), self.prepare(X, tally)
        estimator, X = self._estimator_and_rows(prepared, tally)
        with sent(X, device, self.svm) as rows:
            near = shortfalls(self.method.class_values(estimator, rows)) <= margins
        return near | (self.predict(prepared, device=device)[:, None] == self.classes_)

    def margin(self, level: float) -> float:
        """The size that the share `level` of new errors stay within: half an interval's width."""
        return margin_of(self.errors, level, self.target, bool(self.compression))

    def class_margins(self, level: float) -> np.ndarray:
        """How far each of `classes_` may lie behind the best other class, and be in a row's set."""
        self.margin(level)  # which refuses a level that the errors do not support
        assert self.errors
        return np.broadcast_to(self.errors.class_bounds(level), self.classes_.shape)

    def is_unfamiliar(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        """Whether each row is empty or unlike every training row, so no score speaks for it."""
        if self.familiar is None:
            raise ValueError(
                "this model has no sketch of its training rows: it is from an older release, or "
                "not from `train`. Train it again"
            )
        X, given, is_read = self.prepare(X, tally or Tally())
        given = given if is_read else self.input.read(given)
        if self._keeps_new_features():
            X = X[:, : self.svm.n_features_in_]
        is_far, watch = self.familiar.lacks(X), self.watch
        if given is None or sparse.issparse(given):
            return is_far
        if watch:
            return is_far | are_strange(watch.states(given), self.familiar.reliance)
        cases = given if isinstance(given, list) else np.asarray(given)
        return is_far | np.array([np.isnan(case).all() for case in cases], bool)

    def mismatch(self) -> Mismatch:
        """An empty count of what is odd about later rows, for a model that `train` made."""
        assert self.familiar
        reliance, usual = self.familiar.reliance, self.familiar.usually_odd
        return Mismatch(self.watch, reliance, usual, seeks_the_unusual=not self.target.needs_labels)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for regression, of the rows whose label is no code for missing."""
        y, sample_weight = to_host(y), to_host(sample_weight)
        predicted, y = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, y, sample_weight)
        target = self.layout and self.layout.target
        if target and target.missing and y.dtype.kind in "iuf":
            known = ~np.isin(y, numbers_among(target.missing))
            sample_weight = known * (1 if sample_weight is None else np.asarray(sample_weight))
        return self.target.score(y, predicted, sample_weight)

    def spelled(self, labels: Any) -> np.ndarray:
        """Labels as strings: the model's classes as the training file spells them."""
        return self.target.spelled(labels)

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuses. scikit-learn's tools want the method to exist, but only `train` fits."""
        raise ValueError("a Model is not fitted again: use train, or evaluate to cross-validate")

    def __repr__(self) -> str:
        return printable(f"<{type(self).__name__}: {type(self.svm).__name__} for {self.purpose}>")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    @property
    def _shift(self) -> float:
        return self.cutoff.value if self.cutoff and self.cutoff.is_for_outliers else 0.0

    @property
    def _order(self) -> np.ndarray:
        """LIBSVM's models keep their own order of classes, because it settles tied votes."""
        return np.argsort(getattr(self.estimator, "classes_", []))

    def _keeps_new_features(self) -> bool:
        """With no scaling to learn, a new feature counts in distances, as it does in LIBSVM."""
        match self.preparation.steps_:
            case [SparseRows(make_dense=False)]:
                return isinstance(self.svm, BaseSVM)
        return False

    def _estimator_and_rows(self, X: Any, tally: Tally | None) -> tuple[Any, Any]:
        X = self.prepare(X, tally).X
        if self._keeps_new_features() and X.shape[1] > self.svm.n_features_in_:
            return _widened(self.svm, X.shape[1]), X
        if self.preparation.table and hasattr(self.estimator, "feature_names_in_"):
            X = pd.DataFrame(X, columns=self.estimator.feature_names_in_)
        return self.estimator, X


class ModelHolder:
    """An estimator that is fitted by `train`. Whatever takes a Model takes it for its `model_`."""

    model_: Model


def unwrapped(fitted: Any) -> Any:
    """The Model of a `Classifier` or a `Regressor`. Anything else stays."""
    if not isinstance(fitted, ModelHolder):
        return fitted
    check_is_fitted(fitted, "model_")
    return fitted.model_


def _widened(svm: Any, width: int) -> Any:
    """The same SVM, with zeros after the features of its support vectors."""
    vectors = sparse.csr_matrix(svm.support_vectors_, copy=True)
    vectors.resize(vectors.shape[0], width)
    wider = clone(svm)
    vars(wider).update(fitted_state(svm), support_vectors_=vectors, n_features_in_=width)
    wider.shape_fit_ = (svm.shape_fit_[0], width)
    return wider
