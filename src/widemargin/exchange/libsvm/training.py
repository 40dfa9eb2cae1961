"""What `svm-train` does: its defaults, its order of classes and its cross-validation."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import FOLDS, Folds, codes_of
from widemargin.engine.multiclass import scheme_for
from widemargin.exchange.libsvm.names import KERNELS, SVM_TYPES
from widemargin.exchange.libsvm.prediction import Scores, output_rows, scores
from widemargin.exchange.libsvm.writer import model_text
from widemargin.io import Layout, read
from widemargin.io.atomic import StrPath
from widemargin.preparation import Model
from widemargin.svm.classifiers import NuSVC, check_nu


class Training:
    """A training file, and the estimator that `svm-train`'s options ask for.

    `weights` pairs a label with a factor on C. Other `options` are the estimators' parameters.
    """

    def __init__(
        self,
        path: StrPath,
        svm_type: int = 0,
        kernel_type: int = 2,
        weights: Iterable[tuple[int, float]] = (),
        **options: Any,
    ) -> None:
        self.probability = bool(options.get("probability"))
        if self.probability and svm_type == 2:
            raise ValueError("-b 1: a one-class SVM has no probabilities")
        data = read(path, format="libsvm")
        self.X, self.base = data.X, data.layout.index_base or 0
        self.svm = list(SVM_TYPES.values())[svm_type](kernel=list(KERNELS.values())[kernel_type])
        options = {"cache_size": 100, "random_state": 0} | options
        options["gamma"] = options.get("gamma") or 1 / max(self.X.shape[1] - 1 + self.base, 1)
        self.svm.set_params(**{k: v for k, v in options.items() if k in self.svm.get_params()})
        try:
            self._take(data.y)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        if svm_type == 0:
            self.svm.class_weight = _class_weights(weights, self.labels)

    def fit(self) -> tuple[str, int]:
        """The text of the model file, and the number of support vectors."""
        svm = clone(self.svm).fit(self.X, self.y)
        if self.probability and is_regressor(svm):
            svm.probA_ = _laplace_scale(np.subtract(*self._held_out(FOLDS)))
        if svm.kernel == "precomputed":
            svm.support_ = self.serials[svm.support_]
        return model_text(svm, self.labels, self.base), len(svm.support_)

    def validate(self, folds: int) -> Scores:
        """Score each row's prediction by the other folds. A fold is at least one row."""
        if folds < 2:
            raise ValueError("-v: cross-validation takes at least 2 folds")
        return scores(*self._held_out(folds), is_regressor(self.svm))

    def _take(self, y: Any) -> None:
        if y is None:
            raise ValueError("the data has no labels")
        self.y: np.ndarray
        self.y, self.labels = _in_order_of_appearance(y) if is_classifier(self.svm) else (y, [])
        self.scheme = scheme_for(len(self.labels))
        if self.svm.kernel == "precomputed":
            self.X, self.serials = _gram_matrix(self.X, self.base)
        if isinstance(self.svm, NuSVC):
            check_nu(self.svm.nu, self.scheme, np.bincount(self.y), np.array(self.labels))

    def _held_out(self, folds: int) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the predictions."""
        if len(self.y) < 2:
            raise ValueError("cross-validation, for -v or -b 1, takes at least 2 rows")
        splitter = Folds(min(folds, len(self.y)), stratified=bool(self.labels))
        held_out = cross_validate(self._predict, splitter.split(self.X, self.y))
        return self.y[held_out.rows], held_out.values

    def _predict(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """What suits the whole file gets an answer, though a fold's classes are fewer or rarer."""
        svm, y = clone(self.svm), self.y[train]
        if self.labels:
            weights = svm.class_weight or {}
            left = [code for code in np.unique(y) if weights.get(code, 1) != 0]
            if len(left) < 2:
                return np.full(len(test), left[0] if left else y[0])
            if isinstance(svm, NuSVC):
                sizes = np.bincount(y, minlength=len(self.labels))
                svm.nu = min(svm.nu, self.scheme.highest_nu(sizes)[0])
        X = self.X[:, train] if svm.kernel == "precomputed" else self.X
        model = Model.of_rows(svm.fit(X[train], y), Layout("libsvm", n_features=X.shape[1]))
        return output_rows(model, X[test], self.probability)[:, 0]


def _gram_matrix(X: Any, base: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row is `0:serial`, then its kernel with the row of each serial number."""
    serials = X[:, [0]].toarray().ravel()
    if base != 0 or not ((serials % 1 == 0) & (serials >= 1) & (serials < X.shape[1])).all():
        raise ValueError("with -t 4 each row starts 0:N, where N is its column of kernel values")
    return X[:, serials.astype(int)].toarray(), serials.astype(int)


def _in_order_of_appearance(y: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Number the classes as LIBSVM orders them, which settles signs and tied votes."""
    if (unfit := y[(y % 1 != 0) | (abs(y) >= 2**31)]).size:
        raise ValueError(f"class labels are whole numbers, not {unfit[0]}; -s 3 is regression")
    codes, labels = codes_of(y), list(dict.fromkeys(y.astype(int).tolist()))
    if len(labels) == 1:
        raise ValueError(f"there is only one class, {labels[0]}; -s 2 is the one-class SVM")
    return (1 - codes, [1, -1]) if labels == [-1, 1] else (codes, labels)


def _class_weights(given: Iterable[tuple[int, float]], labels: list[int]) -> dict[int, float]:
    weights = dict.fromkeys(range(len(labels)), 1.0)
    for label, weight in given:
        if label in labels:
            weights[labels.index(label)] *= weight
        else:
            warnings.warn(f"-w{label}: the data has no such class", stacklevel=1)
    return weights


def _laplace_scale(residuals: np.ndarray) -> np.ndarray:
    """The mean size of the residuals within five standard deviations (Lin and Weng, 2004)."""
    sizes = abs(residuals)
    return sizes[sizes <= 5 * 2**0.5 * sizes.mean()].mean(keepdims=True)
