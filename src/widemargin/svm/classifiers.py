"""SVC and NuSVC."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from widemargin.engine.formulations import Formulation, c_classification, nu_classification
from widemargin.engine.multiclass import Scheme, check_nu
from widemargin.svm.classification import BaseClassifier
from widemargin.svm.validation import require_two_classes


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(BaseClassifier):
    """C-support vector classification, with scikit-learn's arguments and attributes.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. `float("inf")` is the hard margin.
    loss : {"hinge", "squared_hinge"}, default="hinge"
        The squared hinge is the L2 soft margin.
    kernel : str or callable, default="rbf"
        "linear", "poly", "rbf", "sigmoid", "laplacian", "exponential", "precomputed", or a function
        `kernel(A, B)` that returns the matrix of A's rows against B's.
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / (n_features * X.var()), and "auto" is 1 / n_features.
    degree : int, default=3
        Of the polynomial kernel.
    coef0 : float, default=0.0
        The constant in the polynomial and sigmoid kernels.
    class_weight : dict or "balanced", optional
        Multiplies C for each class. "balanced" is rows / (classes * rows of the class).
    multi_class : {"ovo", "ovr"}, default="ovo"
        A function for each pair of classes, or for each class against the rest.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        A column for each class, or for each pair, which needs `multi_class="ovo"`.
    break_ties : bool, default=False
        Settle tied votes by the sum of the pairs' values, and not by the order of the classes.
    probability : bool, default=False
        Also calibrate `predict_proba`, on five folds. The model itself is the same.
    random_state : int or RandomState, optional
        Shuffles those folds. Nothing else is random.
    tol : float, default=1e-3
        The largest KKT violation allowed.
    max_iter : int, default=-1
        The most solver steps for each binary problem; -1 is no limit. In a large linear problem, a
        pass over the rows is one step.
    cache_size : float, default=200
        Megabytes for kernel values.
    shrinking : bool, default=True
        Set aside variables that are settled, and check them at the end.
    precision : {"auto", "float64"}, default="auto"
        "auto" uses float32 where that meets `tol`.
    n_jobs : int, optional
        Threads: by default every core that CPU affinity, `OMP_NUM_THREADS` and threadpoolctl allow,
        and with -2 all but one. No result depends on it.
    warm_start : bool, default=False
        Start from the last solution, matching rows by their position, as after a small change of C
        or with rows appended. It saves most where most support vectors are at their bound.
    verbose : bool, default=False
        Print each problem's steps and KKT gap.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
        The sorted classes, and their weights.
    support_, support_vectors_, n_support_ : ndarray
        The support vectors' positions in X, class by class; those rows; and each class's count.
    dual_coef_, intercept_ : ndarray
        The vectors' coefficients, and each function's constant.
    coef_ : ndarray
        Each function's weights, with the linear kernel only.
    gamma_ : float
        The number that `gamma` came to.
    probA_, probB_ : ndarray
        Each function's sigmoid, as in LIBSVM.
    n_iter_, fit_status_
        The solver's steps for each function; and 1 if there was a `ConvergenceWarning`, or else 0.
    shape_fit_, n_features_in_, feature_names_in_
        The shape of X, and a data frame's column names.

    Examples
    --------
    >>> SVC(kernel="linear").fit([[0], [1], [3], [4]], ["a", "a", "b", "b"]).predict([[2.5]])
    array(['b'], dtype='<U1')
    """

    C: float = 1.0
    loss: str = "hinge"

    def _formulation(self) -> Formulation:
        return partial(c_classification, C=self.C, loss=self.loss, tol=self.tol)


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(BaseClassifier):
    """nu-support vector classification. Its attributes are those of `SVC`.

    Parameters
    ----------
    nu : float, default=0.5
        At least the share of margin errors, and at most the share of support vectors. It can be at
        most twice the smaller class's share of the weight.
    kernel, gamma, degree, coef0, class_weight, multi_class, decision_function_shape, break_ties
        As for `SVC`.
    probability, random_state, tol, max_iter, cache_size, shrinking, precision, n_jobs
        As for `SVC`.
    warm_start, verbose
        As for `SVC`.

    Examples
    --------
    >>> NuSVC(nu=0.3).fit([[0], [1], [3], [4]], [0, 0, 1, 1]).predict([[0.5], [3.5]])
    array([0, 1])
    """

    nu: float = 0.5

    def _formulation(self) -> Formulation:
        return partial(nu_classification, nu=self.nu, tol=self.tol)

    def _check_classes(self, scheme: Scheme, totals: np.ndarray, labels: Any) -> None:
        require_two_classes(totals, "specified nu is infeasible:")
        check_nu(self.nu, scheme, totals, labels)
