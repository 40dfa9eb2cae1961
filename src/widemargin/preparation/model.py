"""A fitted estimator joined to the preparation of its input."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier

from widemargin.engine.pickling import Versioned
from widemargin.preparation.categories import as_text, positions
from widemargin.preparation.notes import Tally
from widemargin.preparation.numbers import Points
from widemargin.preparation.sparse_rows import SparseRows
from widemargin.preparation.table import Table, numbered
from widemargin.preparation.transformer import Preparation, Step


@dataclass(eq=False)
class Model(Versioned):
    """Predicts from data as it is in a file. `load` gives one for a command's or LIBSVM's model.

    X is what `read(path, like=model.layout).X` gives, a DataFrame (matched by column name) or an
    array (matched by position).

    Attributes
    ----------
    estimator
        The fitted SVM, which takes prepared rows.
    preparation : Preparation
    layout : Layout
        How the training file was read.
    spellings : dict
        The training file's spelling of each class, where it is not `str(class)`.
    """

    estimator: Any
    preparation: Preparation
    layout: Any = field(default=None, repr=False)
    spellings: dict[str, str] = field(default_factory=dict, repr=False)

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

    def predict(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        estimator, X = self._prepared(X, tally)
        return estimator.predict(X)

    def predict_proba(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        estimator, X = self._prepared(X, tally)
        return estimator.predict_proba(X)[:, self._order]

    def decision_function(self, X: Any, tally: Tally | None = None) -> np.ndarray:
        estimator, X = self._prepared(X, tally)
        values = estimator.decision_function(X)
        if self.task != "classification" or np.all(np.diff(self._order) > 0):
            return values
        return -values if values.ndim == 1 else values[:, self._order]

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, or R² for regression."""
        estimator, X = self._prepared(X, None)
        if self.task == "regression":
            return estimator.score(X, y)
        return float(np.mean(self.spelled(estimator.predict(X)) == self.spelled(y)))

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
        match self.preparation.steps_:
            # With no scaling to learn, a new feature counts in distances, as it does in LIBSVM.
            case [SparseRows(width, make_dense=False)] if np.shape(X)[-1] > width:
                X = SparseRows(np.shape(X)[-1]).apply(X, tally or Tally())
                return widened(self.svm, X.shape[1]), X
        return self.estimator, self.preparation.transform(X, tally)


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
