"""The textbook formulas and a general QP solver. Nothing here shares code with widemargin.svm."""

from copy import copy
from itertools import combinations
from typing import NamedTuple

import cvxopt
import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.base import is_classifier

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ESTIMATORS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
DEFINITE_KERNELS = ["linear", "poly", "rbf", "laplacian", "exponential"]
KERNELS = [*DEFINITE_KERNELS, "sigmoid"]


def dense(X):
    return X.toarray() if sp.issparse(X) else np.asarray(X, dtype=float)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def sample(kind, rows, features=4, classes=2, seed=0):
    """Overlapping classes of equal size, or a noisy curve: whichever this estimator takes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    X = rng.normal(size=(rows, features))
    X += rng.normal(size=(classes, features))[y] * 1.5 / features**0.5
    if kind in (SVR, NuSVR):
        y = np.sin(X[:, 0]) + X[:, -1] / 2 + rng.normal(size=rows) / 5
    return X, y


def values_of(model, X):
    """The model's own functions at X, a column each."""
    if getattr(model, "multi_class", None) == "ovo":
        model = copy(model).set_params(decision_function_shape="ovo")
    values = getattr(model, "decision_function", model.predict)(X)
    return values.reshape(len(values), -1)


def gram(model, A, B, gamma=None):
    gamma = model.gamma_ if gamma is None else gamma
    if sp.issparse(A) and sp.issparse(B):
        used = np.union1d(A.indices, B.indices)
        A, B = (
            sp.csr_array(
                (M.data, np.searchsorted(used, M.indices), M.indptr), (M.shape[0], len(used))
            )
            for M in (A, B)
        )
    A, B = dense(A), dense(B)
    return {
        "linear": lambda: A @ B.T,
        "poly": lambda: (gamma * A @ B.T + model.coef0) ** model.degree,
        "sigmoid": lambda: np.tanh(gamma * A @ B.T + model.coef0),
        "rbf": lambda: np.exp(-gamma * cdist(A, B, "sqeuclidean")),
        "laplacian": lambda: np.exp(-gamma * cdist(A, B, "cityblock")),
        "exponential": lambda: np.exp(-gamma * cdist(A, B, "euclidean")),
    }[model.kernel]()


def coefficients(model):
    """A row for each function and a column for each support vector, by LIBSVM's layout."""
    packed = dense(model.dual_coef_)
    if len(packed) == 1 or model.multi_class == "ovr":
        return packed
    own = np.repeat(np.arange(len(model.classes_)), model.n_support_)
    pairs = combinations(range(len(model.classes_)), 2)
    return np.array([packed[j - 1] * (own == i) + packed[i] * (own == j) for i, j in pairs])


def formula(model, X):
    return gram(model, X, model.support_vectors_) @ coefficients(model).T + model.intercept_


def signs(model, y):
    """For each function, +1 or -1 for the rows that it is trained on and 0 for the others."""
    member = (np.asarray(y) == model.classes_[:, None]).astype(float)
    if len(member) == 2:
        return [member[1] - member[0]]
    if model.multi_class == "ovr":
        return list(2 * member - 1)
    return [first - second for first, second in combinations(member, 2)]


def kkt_gap(model, X, y=None, weights=None):
    """LIBSVM's stopping measure, the most violating pair, at its worst over the functions."""
    weights = np.ones(X.shape[0]) if weights is None else weights
    coef = np.zeros((len(model.intercept_), X.shape[0]))
    coef[:, model.support_] = coefficients(model)
    values = formula(model, X).T
    targets = [y]
    if is_classifier(model):
        weights = weights * model.class_weight_[np.searchsorted(model.classes_, y)]
        targets = signs(model, y)
    gaps = []
    for c, f, target in zip(coef, values, targets, strict=True):
        used = weights * (target if is_classifier(model) else 1) != 0
        assert not c[~used].any()
        target = None if target is None else target[used]
        gaps += [_gap(*group) for group in _groups(model, c[used], f[used], target, weights[used])]
    return max(gaps)


def _groups(model, coef, f, y, weights):
    """For each equality constraint: α, its bounds, the objective's slope in α, and α's sign."""
    ones, above, below = np.ones(len(f)), np.maximum(coef, 0), np.maximum(-coef, 0)
    if isinstance(model, OneClassSVM):
        np.testing.assert_allclose(coef.sum(), model.nu * weights.sum())
        return [(coef, weights, f, ones)]
    assert abs(coef.sum()) <= 1e-9 * np.abs(coef).sum()
    if isinstance(model, NuSVC):
        alpha, bound = y * coef, weights * np.abs(coef).sum() / (model.nu * weights.sum())
        return [(alpha[k], bound[k], (y * f)[k], ones[k]) for k in (y > 0, y < 0)]
    bound = model.C * weights
    if isinstance(model, NuSVR):
        return [(above, bound, f - y, ones), (below, bound, y - f, ones)]
    if isinstance(model, SVR):
        slopes = np.r_[f - y, y - f] + model.epsilon
        alpha, bounds = np.r_[above, below], np.r_[bound, bound]
        if model.loss.startswith("squared"):
            slopes, bounds = slopes + alpha / (2 * bounds), np.inf * bounds
        return [(alpha, bounds, slopes, np.r_[ones, -ones])]
    if model.loss == "squared_hinge":
        return [(y * coef, np.inf * ones, y * f - 1 + y * coef / (2 * bound), y)]
    return [(y * coef, bound, y * f - 1, y)]


def _gap(alpha, bound, slope, sign):
    assert ((alpha >= 0) & (alpha <= bound * (1 + 1e-9))).all()
    can_rise, can_fall = alpha < bound * (1 - 1e-9), alpha > 0
    up, down = np.where(sign > 0, can_rise, can_fall), np.where(sign > 0, can_fall, can_rise)
    gain = -sign * slope
    return gain[up].max(initial=-np.inf) - gain[down].min(initial=np.inf)


def assert_promise(model, X, y=None, weights=None):
    """The KKT gap is at most tol, and the values are within tol/10 of the formula."""
    assert model.fit_status_ == 0
    assert kkt_gap(model, X, y, weights) <= model.tol
    np.testing.assert_allclose(values_of(model, X), formula(model, X), rtol=0, atol=model.tol / 10)


class Optimum(NamedTuple):
    coef: np.ndarray  # for each row
    objective: float  # the dual's maximum, which is the primal's minimum


def quadratic_programme(P, q, bound, A, b):
    """Minimise ½ αᵀPα + qᵀα for 0 ≤ α ≤ bound and Aα = b."""
    finite, eye = np.isfinite(bound), np.eye(len(q))
    G, h = np.r_[-eye, eye[finite]], np.r_[np.zeros(len(q)), bound[finite]]
    options = {"show_progress": False, "abstol": 1e-10, "reltol": 1e-10, "feastol": 1e-10}
    parts = (cvxopt.matrix(np.array(part, dtype=float)) for part in (P, q, G, h, A, b))
    result = cvxopt.solvers.qp(*parts, options=options)
    assert result["gap"] < 1e-6 * (1 + abs(result["primal objective"]))
    return np.ravel(result["x"]), -result["primal objective"]


def optimum(model, K, y, weights):
    """The textbook dual of a model with one function. NuSVC's is not rescaled."""
    n, ones, total = len(K), np.ones(len(K)), weights.sum()
    if isinstance(model, OneClassSVM):
        return Optimum(*quadratic_programme(K, 0 * ones, weights, [ones], [model.nu * total]))
    if isinstance(model, SVR | NuSVR):
        P, sign = np.block([[K, -K], [-K, K]]), np.r_[ones, -ones]
        q, A, b = np.r_[-y, y] + getattr(model, "epsilon", 0), [sign], [0]
        if isinstance(model, NuSVR):
            A, b = [sign, sign**2], [0, model.C * model.nu * total]
        bound = model.C * np.r_[weights, weights]
        if getattr(model, "loss", "").startswith("squared"):
            P, bound = P + np.diag(0.5 / bound), np.inf * bound
        alpha, objective = quadratic_programme(P, q, bound, A, b)
        return Optimum(alpha[:n] - alpha[n:], objective)
    (sign,) = signs(model, y)
    Q = K * np.outer(sign, sign)
    if isinstance(model, NuSVC):
        problem = Q, 0 * ones, weights, [sign, ones], [0, model.nu * total]
    elif model.loss == "squared_hinge":
        problem = Q + np.diag(0.5 / (model.C * weights)), -ones, np.inf * ones, [sign], [0]
    else:
        problem = Q, -ones, model.C * weights, [sign], [0]
    alpha, objective = quadratic_programme(*problem)
    return Optimum(sign * alpha, objective)
