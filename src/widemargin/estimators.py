"""`Classifier` and `Regressor`: `train` as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from widemargin.commands.train import train
from widemargin.display import Displayed
from widemargin.engine.pickling import Versioned
from widemargin.io.foreign import are_records, as_native, is_a_dict
from widemargin.io.label_sets import as_matrix, joined_tags
from widemargin.io.spelling import as_text, value_positions
from widemargin.model import Model, ModelHolder
from widemargin.options.catalogue import Parameters, TrainOptions
from widemargin.options.declaration import declared_in, with_documented_options
from widemargin.preparation.table import as_rows, has_names
from widemargin.svm.validation import check_seed


@dataclass(kw_only=True, eq=False, repr=False)
class BaseTrained(ModelHolder, Displayed, Versioned, BaseEstimator):
    kernel: str | Sequence[str] | None = None
    metric: str | None = None
    time_limit: float | None = None
    select: int | None = None
    scaling: str = "auto"

    ignore: str | Sequence[str] = ()
    trust: str | Sequence[str] = ()
    categorical: str | Sequence[str] = ()
    missing: Any = ()
    date_order: str | None = None
    channel: int | None = None
    preprocess: str | Sequence[str] | None = None
    range: str | Sequence[float] | None = None
    encoder: Any = None

    time: str | None = None
    independent: bool = False
    folds: int | None = None

    C: float | None = None
    gamma: float | str | None = None
    nu: float | None = None
    degree: int | None = None
    coef0: float | None = None
    tol: float | None = None
    cache_size: float | None = None

    device: str | None = None
    scheduler: str | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0

    model_: Model = field(init=False)
    n_features_in_: int = field(init=False)
    feature_names_in_: np.ndarray = field(init=False)

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Do all that `train` does. A failure changes nothing.

        Parameters
        ----------
        X : data frame, list of dicts, array, sparse matrix, series or texts
            As they are: with strings, dates and gaps. A frame is pandas' or polars'.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The target, without NaN. Several are learnt together.
        sample_weight : array-like of shape (n_samples,), optional
            A weight for each row. It counts in the fits, and not in the scaling of the columns.
        groups : array-like of shape (n_samples,), or a column's name, optional
            Rows of one group stay in one fold. With metadata routing on, it is asked for already.
        """
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        X, y = _checked_rows(X, fewest=2), _checked_labels(y)
        options = self.get_params(deep=False)
        options.update(seed=check_seed(options.pop("random_state")), jobs=options.pop("n_jobs"))
        groups = groups if groups is None or isinstance(groups, str) else np.asarray(groups)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        self._train(X, y, options | {"groups": groups, "sample_weight": weights})
        for name in "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
        if not isinstance(X, list) and X.ndim == 2:
            self.n_features_in_ = X.shape[1]
        if has_names(X):
            self.feature_names_in_ = X.columns.to_numpy(object)
        return self

    def _train(self, X: Any, y: Any, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def _prepared(self, X: Any) -> Any:
        """An array has no names to match by, and so must be as wide as it was in `fit`."""
        check_is_fitted(self, "model_")
        if isinstance(X, pd.DataFrame | pd.Series | str) or is_a_dict(X) or are_records(X):
            return self.model_.prepare(X)
        X = _checked_rows(X)
        width = vars(self).get("n_features_in_")
        is_array = isinstance(X, np.ndarray) or sparse.issparse(X)
        if is_array and width and not self.model_.preparation.series and X.shape[1] != width:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {width} "
                "features as input"
            )
        return self.model_.prepare(X)

    def _repr_html_(self) -> str:
        if "model_" not in vars(self):
            return self._repr_html_inner()
        return super()._repr_html_()

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        """A notebook asks for this first, and scikit-learn's would show only the parameters."""
        bundle = super()._repr_mimebundle_(**keywords)
        return bundle | {"text/html": self._repr_html_()} if "model_" in vars(self) else bundle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _leaves_the_kernel_open(classifier: "Classifier") -> bool:
    """Whether no parameter asks for a kernel, or for a plain SVM."""
    plain = declared_in(Parameters).keys() - {"probability", "class_weight"}
    return all(vars(classifier).get(name) is None for name in ("kernel", "folds", *plain))


def _has_probabilities(classifier: "Classifier") -> bool:
    """Before a fit, whether it is sure to have them: tools ask then which method to call."""
    if "model_" in vars(classifier):
        return bool(classifier.model_.predict_proba)
    is_learnt = classifier.kernel == "auto" or _leaves_the_kernel_open(classifier)
    return classifier.probability or is_learnt


@with_documented_options(TrainOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, BaseTrained):
    """`train` as a scikit-learn classifier. It takes a table as it is, and needs nothing set.

    Its parameters are the options of `train`, but for those that say how to read a file. Its
    methods take whatever a `Model`'s do, such as one record. `save`, `to_onnx`, `predict`,
    `explain` and `compress` take a fitted one for its `model_`, and so `load` gives that `Model`.

    Parameters
    ----------
    {options}
    n_jobs : int, optional
        Threads: by default every core allowed. No result depends on it.
    random_state : int, RandomState or None, default=0
        Seeds all randomness.

    Attributes
    ----------
    model_ : Model
        What `train` gave. Its `training` has the notes, such as which columns were left out.
    classes_ : ndarray
        The classes, sorted; or with several labels, their names.
    n_features_in_, feature_names_in_
        The number of X's columns, and any names that they have.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> X = pd.DataFrame({"age": [25, 31, None, 28, 67, 72, 64, 80], "town": ["Ely", "Rye"] * 4})
    >>> y = ["young"] * 4 + ["old"] * 4
    >>> Classifier().fit(X, y).predict({"age": 70, "town": "Ely"}).tolist()
    ['old']
    >>> cross_val_score(Classifier(kernel="linear", C=1), X, y, cv=2).shape
    (2,)
    """

    class_weight: str | Mapping[Any, float] | None = None
    positive: Any = None
    threshold: float | str | None = None
    probability: bool = False
    loss: str | None = None
    multi_class: str | None = None

    classes_: np.ndarray = field(init=False)

    def _train(self, X: Any, y: Any, options: dict[str, Any]) -> None:
        if _leaves_the_kernel_open(self):  # the data may yet call for a plain SVM
            options["probability"] = True
        if joined_tags(y) is not None or np.ndim(y) == 2:
            self.model_ = train(X, y, task="multi-label", **options)
            self.classes_ = self.model_.classes_
            return
        classes = pd.unique(np.asarray(y))
        check_classification_targets(classes)
        # Declared as classes, no two spellings are taken for one.
        model = train(X, pd.Series(y).astype("category"), task="classification", **options)
        places = value_positions(as_text(model.classes_), as_text(classes).tolist())
        self.model_, self.classes_ = model, classes[places]

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row of X, or of one record. With several labels, a column for each."""
        prepared = self._prepared(X)
        predicted = self.model_.predict(prepared)
        if predicted.ndim == 2:
            return predicted
        return self.classes_[np.searchsorted(self.model_.classes_, predicted)]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`. A plain SVM needs `probability=True`."""
        prepared = self._prepared(X)
        return self.model_.predict_proba(prepared)

    def decision_function(self, X: Any) -> np.ndarray:
        """A value for each of `classes_`; or with two, one that is positive for the second."""
        prepared = self._prepared(X)
        return self.model_.decision_function(prepared)

    def predict_set(self, X: Any, level: float = 0.9) -> np.ndarray:
        """Whether each of `classes_` is in a set that holds the truth at the rate `level`."""
        prepared = self._prepared(X)
        return self.model_.predict_set(prepared, level)


@with_documented_options(TrainOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, BaseTrained):
    """`train` as a scikit-learn regressor. It takes a table as it is, and needs nothing set.

    All that is said of `Classifier` holds for it too, but for what is about classes.

    Parameters
    ----------
    {options}
    n_jobs : int, optional
        Threads: by default every core allowed. No result depends on it.
    random_state : int, RandomState or None, default=0
        Seeds all randomness.

    Attributes
    ----------
    model_ : Model
        What `train` gave. Its `training` has the notes, such as which columns were left out.
    n_features_in_, feature_names_in_
        The number of X's columns, and any names that they have.

    Examples
    --------
    >>> X = pd.DataFrame({"rooms": [1, 2, 3, 4, 5] * 4, "town": ["Ely", "Rye"] * 10})
    >>> price = 100 * X["rooms"] + 50 * (X["town"] == "Rye")
    >>> Regressor().fit(X, price).predict({"rooms": 3, "town": "Rye"}).round(-1)
    array([350.])
    """

    epsilon: float | None = None

    def _train(self, X: Any, y: Any, options: dict[str, Any]) -> None:
        self.model_ = train(X, y, task="regression", **options)

    def predict(self, X: Any) -> np.ndarray:
        """The quantity for each row of X, or one record. Several targets have a column each."""
        prepared = self._prepared(X)
        return self.model_.predict(prepared)

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The low and the high ends of intervals that hold the share `level` of true values."""
        prepared = self._prepared(X)
        return self.model_.predict_interval(prepared, level)


def _checked_rows(X: Any, fewest: int = 1) -> Any:
    """As `as_rows`. An array that is no table is refused in the words that scikit-learn uses."""
    X = as_rows(X)
    if isinstance(X, np.ndarray):
        return check_array(
            X, dtype=None, allow_nd=True, ensure_all_finite="allow-nan", ensure_min_samples=fewest
        )
    return X


def _checked_labels(y: Any) -> Any:
    """A label for every row, since a score counts them all. One column is a vector."""
    y = as_native(y)
    if joined_tags(y) is not None:
        return y
    y = as_matrix(y.toarray() if sparse.issparse(y) else y)
    y = y if isinstance(y, pd.DataFrame | pd.Series) else np.asarray(y)
    if np.asarray(pd.isna(y)).any():
        raise ValueError("Input y contains NaN: leave out the rows that have no label")
    if y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    return y.infer_objects() if isinstance(y, pd.Series) else y
