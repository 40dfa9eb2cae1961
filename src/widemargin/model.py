"""A fitted estimator joined to the preparation of its input."""

import warnings
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, column_or_1d, get_tags

from widemargin.device.arrays import to_host
from widemargin.device.named import sent
from widemargin.engine.conformal import Errors, shortfalls, units_needed, upper_bound
from widemargin.engine.pickling import Versioned, fitted_state
from widemargin.io import Column, Layout, frames
from widemargin.io.measures import numbers_among
from widemargin.io.request import Request
from widemargin.methods import method_of_estimator
from widemargin.methods.base import Method
from widemargin.preparation import Preparation
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.mismatch import (
    FEWEST_ROWS,
    Mismatch,
    State,
    Watch,
    are_strange,
    records_of,
)
from widemargin.preparation.numbers import Points
from widemargin.preparation.sparse_rows import SparseRows
from widemargin.preparation.table import Table, as_rows, numbered
from widemargin.preparation.tally import Tally
from widemargin.svm.base import BaseSVM
from widemargin.svm.compression import Compression
from widemargin.targets import Target, kind_named, kind_of_estimator
from widemargin.targets.cutoff import Cutoff
from widemargin.text import counted

_ROWS_GLANCED_AT = 100


class PreparedRows(NamedTuple):
    """What `Model.prepare` gives. The model's methods take it in place of X."""

    X: Any
    given: Any = None  # the rows before they were encoded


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


@dataclass(eq=False)
class Model(Versioned):
    """An estimator with the preparation of its input, as `train` and `load` give it.

    Its methods take X as `train` does. A data frame's columns are matched by name, and others by
    position. Cells are read as training's were, in its units and with its codes for missing. A
    category or feature that training never saw gets a warning, or a count in `tally`. So do rows
    that do not match training's as a whole, which `widemargin.predict` refuses.
    To ask several things of the same rows, `prepare` them once.
    A `device` such as "cuda" is a GPU to predict on. scikit-learn's inspection and display tools
    take a Model as they take a fitted estimator.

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
    """

    estimator: Any
    preparation: Preparation
    layout: Any = field(default=None, repr=False)
    spellings: dict[str, str] = field(default_factory=dict, repr=False)
    selection: Selection | None = field(default=None, repr=False)
    cutoff: Cutoff | None = field(default=None, repr=False)
    errors: Errors | None = field(default=None, repr=False)
    familiar: Familiar | None = field(default=None, repr=False)
    learnt_task: str | None = field(default=None, repr=False)
    training: Any = field(default=None, init=False, repr=False)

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
        """The classes, sorted: the order of the columns of `predict_proba`."""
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
    def watch(self) -> Watch | None:
        """Its columns, as it checks later rows against them. None if its rows have no columns."""
        time = self.errors.timed_by if self.errors else None
        return Watch.of(self.preparation, self.layout, time, self.familiar) if self.layout else None

    def columns_of(self, X: Any) -> list[Column | None] | None:
        """What the model knows of each of X's columns. None if they cannot be told."""
        table, layout = self.preparation.table, self.layout
        if not layout or layout.is_series or isinstance(X, list) or sparse.issparse(X):
            return None
        if (known := frames.by_name(X, layout)) or not (table and layout.columns and X.ndim == 2):
            return known
        records = records_of(table, layout)
        for names in table.columns, table.used_columns:  # by position, with those not needed
            if len(names) == X.shape[1]:
                return [records.get(name) for name in names]
        return None

    def prepare(self, X: Any, tally: Tally | None = None) -> PreparedRows:
        """X as the estimator takes it, for any of the other methods."""
        if isinstance(X, PreparedRows):
            return X
        X, counts = as_rows(X), tally or Tally()
        self._refuse_a_log(X)
        known = self.columns_of(X)
        X = given = frames.conform(X, known, Request("")) if known else X
        if self._keeps_new_features() and np.shape(X)[-1] > self.svm.n_features_in_:
            X = SparseRows(np.shape(X)[-1]).apply(X, counts)
        else:
            X = self.preparation.transform(X, counts)
        for treatment in counts.treatments:
            if treatment.unseen and tally is None:
                warnings.warn(counts.note_on(treatment), stacklevel=4)
        if tally is None and (cause := self._quick_mismatch(given)):
            warnings.warn(f"the rows do not match the training data: {cause}", stacklevel=4)
        return PreparedRows(X, given)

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
        return self._margin(self.errors, level)

    def _margin(self, errors: Errors | None, level: float) -> float:
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"an interval's level is between 0 and 1, such as 0.9; not {level!r}")
        if self.target.region is None:
            raise ValueError(
                f"a {self.task} model has no labels, and so no errors to give intervals"
            )
        if self.compression and errors and not errors.units:
            raise ValueError(
                "this model was compressed, and the held-out errors that intervals and sets need "
                "were the original's. Ask the original for them"
            )
        if errors is None:
            raise ValueError(
                "this model has no held-out errors, which intervals and sets need: it is from an "
                "older release, or not from `train`. Train it again"
            )
        if errors.units < units_needed(level):
            noun = "group" if errors.units < len(errors.sizes) else "row"
            needed = counted(units_needed(level), noun)
            raise ValueError(
                f"a level of {level:g} takes the held-out errors of {needed} or more, and this "
                f"model has those of {errors.units:,}"
            )
        margin = upper_bound(errors.sizes, errors.units, level)
        if np.isinf(margin):
            raise ValueError(
                f"the training data supports no level of {level:g}: too many held-out rows left "
                "no model to fit, or were of a class that their fold never learnt"
            )
        return max(margin, 0.0)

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
        X, given = self.prepare(X, tally or Tally())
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
        return Mismatch(self.familiar, self.watch, seeks_the_unusual=not self.target.needs_labels)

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

    def _quick_mismatch(self, X: Any) -> str | None:
        """By the cells of a few rows."""
        is_known = self.familiar and self.familiar.reliance is not None
        if not is_known or sparse.issparse(X) or len(X) < FEWEST_ROWS:
            return None
        mismatch, X = self.mismatch(), X[:: 1 + len(X) // _ROWS_GLANCED_AT]
        if not mismatch.watch:
            return None
        states = mismatch.watch.states(X)
        states[states == State.SMALL] = State.USUAL  # as in a plot, which sets a column to 0
        mismatch.add(len(X), states)
        return mismatch.cause

    def _refuse_a_log(self, X: Any) -> None:
        """Each of its readings would pass for a very short series."""
        windows = self.layout and self.layout.windows
        if not windows or isinstance(X, list) or X.ndim != 2:
            return
        channels = {column.name for column in self.layout.columns}
        has_channels = isinstance(X, pd.DataFrame) and not channels.isdisjoint(X.columns)
        if has_channels or 2 * X.shape[1] < windows.size:
            raise ValueError(
                f"this model takes windows of {windows.size} readings. To cut a log into them, use "
                "widemargin.predict(model, log)"
            )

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


def _widened(svm: Any, width: int) -> Any:
    """The same SVM, with zeros after the features of its support vectors."""
    vectors = sparse.csr_matrix(svm.support_vectors_, copy=True)
    vectors.resize(vectors.shape[0], width)
    wider = clone(svm)
    vars(wider).update(fitted_state(svm), support_vectors_=vectors, n_features_in_=width)
    wider.shape_fit_ = (svm.shape_fit_[0], width)
    return wider
