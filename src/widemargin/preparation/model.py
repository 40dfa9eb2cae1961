"""A fitted estimator joined to the preparation of its input."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from widemargin.device.named import sent
from widemargin.engine.metrics import score
from widemargin.engine.pickling import Versioned
from widemargin.preparation.categories import as_text, positions
from widemargin.preparation.notes import UNSEEN, Tally
from widemargin.preparation.numbers import Points
from widemargin.preparation.sparse_rows import SparseRows
from widemargin.preparation.table import Table, as_rows, numbered
from widemargin.preparation.transformer import Preparation, Step


@dataclass(eq=False)
class Model(Versioned):
    """An estimator with the preparation of its input, as `train` and `load` give it.

    Its methods take X as `train` does. A data frame's columns are matched by name, and others by
    position. A category or feature that training never saw gets a warning, or a count in `tally`.
    A `device` such as "cuda" is a GPU to predict on.

    Attributes
    ----------
    estimator : the fitted SVM or search, which takes prepared rows
    preparation : the fitted `Preparation`
    layout : how the training file was read, for `read(path, like=model.layout)`
    spellings : the training file's spelling of each class, where it is not `str(class)`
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
    training: Any = field(default=None, init=False, repr=False)

    @classmethod
    def of_rows(cls, estimator: Any, layout: Any) -> Self:
        """The model of an estimator that was fitted without preparation."""
        model = cls(estimator, Preparation("none"), layout)
        steps: list[Step] = []
        if layout.format == "libsvm":
            steps.append(
                SparseRows(layout.n_features, make_dense=model.svm.kernel == "precomputed")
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
            return estimator.predict(rows)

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

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, or R² for regression."""
        check_consistent_length(predicted := self.predict(X), y := column_or_1d(y))
        if self.task == "regression":
            return score("r2", check_array(y, ensure_2d=False, dtype=float), predicted)
        return score("accuracy", self.spelled(y), self.spelled(predicted))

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
            case [SparseRows(width, make_dense=False)] if np.shape(X)[-1] > width:
                X = SparseRows(np.shape(X)[-1]).apply(X, counts)
                estimator = widened(self.svm, X.shape[1])
            case _:
                X = self.preparation.transform(X, counts)
        if self.preparation.table and hasattr(estimator, "feature_names_in_"):
            X = pd.DataFrame(X, columns=estimator.feature_names_in_)
        for note in counts.notes():
            if UNSEEN in note and not tally:
                warnings.warn(note, stacklevel=3)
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
