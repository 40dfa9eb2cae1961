"""What `svm-train` does: its defaults, its order of classes and its cross-validation."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from widemargin import _core
from widemargin.engine import fitting, formulations
from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import FOLDS, Folds, codes_of
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import symmetric
from widemargin.engine.multiclass import check_nu, scheme_for
from widemargin.engine.samples import Samples
from widemargin.engine.solver import Settings
from widemargin.engine.sparse import dense
from widemargin.exchange.libsvm import data, density
from widemargin.exchange.libsvm.data import Features
from widemargin.exchange.libsvm.model import (
    CLASSIFIERS,
    REGRESSORS,
    SVM_TYPES,
    LibsvmModel,
    serial_numbers,
    threads_for,
)
from widemargin.exchange.libsvm.model_file import KERNELS, text_of
from widemargin.exchange.libsvm.prediction import outputs, scores
from widemargin.io.atomic import StrPath
from widemargin.rules import NUMERIC
from widemargin.svm.convergence import fit_status

# A gamma of 0 stands for 1 / the largest feature index.
_DEFAULTS = {"degree": 3, "gamma": 0, "coef0": 0, "cache_size": 100, "shrinking": True, "tol": 1e-3}
# Each type's formulation, and the parameters that it adds.
_PROBLEMS: dict[str, tuple[Any, dict[str, float]]] = {
    "c_svc": (partial(formulations.c_classification, loss="hinge"), {"C": 1}),
    "nu_svc": (formulations.nu_classification, {"nu": 0.5}),
    "one_class": (formulations.one_class, {"nu": 0.5}),
    "epsilon_svr": (
        partial(formulations.epsilon_regression, loss="epsilon_insensitive"),
        {"C": 1, "epsilon": 0.1},
    ),
    "nu_svr": (formulations.nu_regression, {"C": 1, "nu": 0.5}),
}


class LibsvmProblem:
    """A training file, and the problem that `svm-train`'s options pose on it.

    `weights` pairs a label with a factor on C. Other `options` are named as the estimators' are.
    """

    def __init__(
        self,
        path: StrPath,
        svm_type: int = 0,
        kernel_type: int = 2,
        weights: Iterable[tuple[int, float]] = (),
        probability: bool = False,
        **options: Any,
    ) -> None:
        self.svm_type, self.probability = SVM_TYPES[svm_type], probability
        self.options = options = _checked(options, _DEFAULTS | _PROBLEMS[self.svm_type][1])
        features, y, _ = data.read(path)
        name, gamma = list(KERNELS.values())[kernel_type], 1 / (features.width - 1)
        self.kernel = Kernel(name, options["gamma"] or gamma, options["coef0"], options["degree"])
        self.threads = threads_for(features.height, features)
        try:
            self._take(features, y)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        self.weights = np.ones(self.scheme.classes)
        if self.svm_type == "c_svc":
            self.weights = _class_weights(weights, self.labels)

    def fit(self) -> tuple[str, int]:
        """The text of the model file, and the number of support vectors."""
        model = self._fit(np.arange(len(self.y)), self.X)
        if self.probability and self.svm_type in REGRESSORS:
            model = model._replace(probA=_laplace_scale(np.subtract(*self._held_out(FOLDS))))
        if self.probability and self.svm_type == "one_class":
            model = model._replace(prob_density_marks=self._density_marks(model))
        if self.kernel.name == "precomputed":
            serials = self.serials[model.vectors.values.astype(int)]
            model = model._replace(vectors=serial_numbers(serials))
        return text_of(model), model.vectors.height

    def validate(self, folds: int) -> dict[str, float]:
        """Score each row's prediction by the other folds. A fold is at least one row."""
        if folds < 2:
            raise ValueError("-v: cross-validation takes at least 2 folds")
        return scores(*self._held_out(folds), self.svm_type in REGRESSORS)

    def _take(self, features: Features, y: np.ndarray | None) -> None:
        if y is None:
            raise ValueError("the data has no labels")
        if not _core.sum_of_squares(features.values, self.threads) < np.inf:
            raise ValueError("its values are too large to square: scale them with svm-scale")
        self.y, self.labels = (
            _in_order_of_appearance(y) if self.svm_type in CLASSIFIERS else (y, [])
        )
        self.X, self.scheme = features.matrix(features.width), scheme_for(len(self.labels) or 1)
        if self.kernel.name == "precomputed":
            self.X, self.serials = _gram_matrix(self.X)
        if self.svm_type == "nu_svc":
            check_nu(self.options["nu"], self.scheme, np.bincount(self.y), np.array(self.labels))

    def _fit(self, rows: np.ndarray, X: Any) -> LibsvmModel:
        """X is these rows' part of the data. A precomputed kernel's vectors are among `rows`."""
        options, precomputed = self.options, self.kernel.name == "precomputed"
        y = None if self.svm_type == "one_class" else self.y[rows]
        labels = np.array(self.labels, dtype=np.int64)
        X = symmetric(X) if precomputed else X
        samples = Samples(X, y, np.ones(len(rows)), classes=labels if self.labels else None)
        settings = Settings(self.threads, options["cache_size"], shrinking=options["shrinking"])
        calibration = np.random.RandomState(0) if self.probability and self.labels else None
        fit = fitting.fit(samples, self._recipe(samples), self.kernel, settings, None, calibration)
        fit_status(fit.outcomes, samples, options | {"kernel": self.kernel.name, "max_iter": -1})
        fit.require_finite()
        vectors = serial_numbers(rows[fit.support]) if precomputed else Features.of(fit.vectors)
        sign = self.scheme.libsvm_sign
        A, B = fit.sigmoids.T if calibration else np.empty((2, 0))
        arrays = sign * fit.dual_coef, -sign * fit.intercept, fit.n_support, labels, A, sign * B
        return LibsvmModel(self.svm_type, self.kernel, vectors, *arrays)

    def _recipe(self, samples: Samples) -> fitting.Recipe:
        formulation, names = _PROBLEMS[self.svm_type]
        given = {name: self.options[name] for name in ("tol", *names)}
        if self.svm_type == "nu_svc":  # a fold's classes may be more uneven than the file's
            given["nu"] = min(given["nu"], self.scheme.highest_nu(samples.totals())[0])
        return fitting.Recipe(partial(formulation, **given), self.scheme, self.weights)

    def _held_out(self, folds: int) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the predictions."""
        if len(self.y) < 2:
            raise ValueError("cross-validation, for -v or -b 1, takes at least 2 rows")
        splitter = Folds(min(folds, len(self.y)), stratified=bool(self.labels))
        held_out = cross_validate(self._predict, splitter.split(self.X, self.y))
        truth = np.take(self.labels, self.y) if self.labels else self.y
        return truth[held_out.rows], held_out.values

    def _predict(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        if self.labels:
            left = np.flatnonzero(np.bincount(self.y[train], self.weights[self.y[train]]))
            if len(left) < 2:
                return np.full(len(test), self.labels[left[0] if len(left) else self.y[train[0]]])
        X = self.X[np.ix_(train, train)] if self.kernel.name == "precomputed" else self.X[train]
        model = self._fit(train, X)
        machine = model.machine(self.X.shape[1], self.options["tol"] / 10)
        return outputs(model, machine, self.X[test], self.probability and bool(self.labels))[:, 0]

    def _density_marks(self, model: LibsvmModel) -> np.ndarray:
        values = model.machine(self.X.shape[1]).values(self.X, self.threads)
        marks = density.marks_of(values[:, 0])
        if not len(marks):
            warnings.warn(f"-b 1: the model has no probabilities: {density.NEEDS}", stacklevel=1)
        return marks


def _checked(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """As in LIBSVM, an option that the type of SVM has no use for is ignored."""
    options = {name: given.get(name, default) for name, default in defaults.items()}
    for name, value in options.items():
        if name in NUMERIC and not NUMERIC[name].holds(value):
            raise ValueError(f"{name!r} must be {NUMERIC[name].wanted}, not {value:g}")
    return options


def _gram_matrix(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row is `0:serial`, then its kernel with the row of each serial number."""
    serials = dense(X[:, [0]]).ravel()
    if not ((serials % 1 == 0) & (serials >= 1) & (serials < X.shape[1])).all():
        raise ValueError("with -t 4 each row starts 0:N, where N is its column of kernel values")
    return np.ascontiguousarray(dense(X[:, serials.astype(int)])), serials.astype(int)


def _in_order_of_appearance(y: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Number the classes as LIBSVM orders them, which settles signs and tied votes."""
    if (unfit := y[(y % 1 != 0) | (abs(y) >= 2**31)]).size:
        raise ValueError(f"class labels are whole numbers, not {unfit[0]}; -s 3 is regression")
    codes, labels = codes_of(y), list(dict.fromkeys(y.astype(int).tolist()))
    if len(labels) == 1:
        raise ValueError(f"there is only one class, {labels[0]}; -s 2 is the one-class SVM")
    return (1 - codes, [1, -1]) if labels == [-1, 1] else (codes, labels)


def _class_weights(given: Iterable[tuple[int, float]], labels: list[int]) -> np.ndarray:
    weights = np.ones(len(labels))
    for label, weight in given:
        if not 0 <= weight < np.inf:
            raise ValueError(f"-w{label} takes a finite number, 0 or more, not {weight:g}")
        if label in labels:
            weights[labels.index(label)] *= weight
        else:
            warnings.warn(f"-w{label}: the data has no such class", stacklevel=1)
    if np.count_nonzero(weights) < 2:
        raise ValueError("-w leaves fewer than two classes with any weight")
    return weights


def _laplace_scale(residuals: np.ndarray) -> np.ndarray:
    """The mean size of the residuals within five standard deviations (Lin and Weng, 2004)."""
    sizes = abs(residuals)
    return sizes[sizes <= 5 * 2**0.5 * sizes.mean()].mean(keepdims=True)
