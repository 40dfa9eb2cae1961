"""The ways to learn a stretch. Each takes a view, and samples whose held-out rows weigh nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from widemargin.auto.wide.losses import ROUGH_TOL, SETTINGS, formulation_for
from widemargin.auto.wide.stretch import Stretch, View
from widemargin.engine import fitting, ridge
from widemargin.engine.kernels import PRECOMPUTED, Kernel
from widemargin.engine.matrices import measures_of
from widemargin.engine.multiclass import scheme_for
from widemargin.engine.relevance import Contrasts, explained_share, variances
from widemargin.engine.samples import Samples

Step = Callable[[View, Samples], Stretch]

# The SVM whose gradients are taken, and at how many rows.
GRADIENT_KERNEL, GRADIENT_C, GRADIENT_ROWS = Kernel("exponential", 1.0), 4.0, 300
# Correlations and axes are estimated from at most so many rows.
MOST_ROWS = 600
BLOCK_COLUMNS = 2048


def sensitivity(view: View, samples: Samples) -> np.ndarray:
    """The sum of an SVM's squared gradients, for each scaled column."""
    A, Z = _gradient_form(view, samples)
    return _diagonal(A, view.stretch.backwards(Z))


def by_gradient(view: View, samples: Samples) -> Stretch:
    """Weight each column by its root mean square gradient (Radhakrishnan et al. 2024)."""
    return Stretch.of_columns(np.sqrt(sensitivity(view, samples)))


def by_relevance(view: View, samples: Samples, power: float) -> Stretch:
    """Weight each column by the share of its variance that the target explains by itself."""
    relevance = explained_share(view.scaled, Contrasts.of(samples))
    return Stretch.of_columns(view.stretch.weights * relevance**power)


def by_whitening(view: View, samples: Samples, axes: int, ridge: float) -> Stretch:
    """Shrink the axes along which the rows of one class differ most, as a discriminant does.

    They shrink towards the spread of the next axis, or `ridge` times the mean if that is more.
    """
    rows = _some(np.flatnonzero(samples.weights), MOST_ROWS)
    Z, members = view.rows[rows], samples.codes[rows] == np.unique(samples.codes[rows])[:, None]
    Z = Z - members.T @ (members @ Z / members.sum(axis=1)[:, None])
    wide = Z.shape[1] > len(Z)
    squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = np.flatnonzero(squares > max(1e-12 * squares[-1], 1e-20))[::-1]
    if not len(kept):
        return view.stretch
    floor = max([ridge * squares[kept].mean(), *squares[kept[axes : axes + 1]]])
    squares, vectors = squares[kept[:axes]], vectors[:, kept[:axes]].T
    vectors = vectors @ Z / np.sqrt(squares)[:, None] if wide else vectors
    return Stretch(
        view.stretch.weights, np.ascontiguousarray(vectors), (1 + squares / floor) ** -0.5
    )


def by_correlation(X: Any) -> Stretch:
    """Weight each column by how much more it shares with the others than noise would.

    It needs no labels, and so can find columns that matter only together.
    """
    X = X[_some(np.arange(X.shape[0]), MOST_ROWS)]
    count, variance = X.shape[0], variances(X, np.full(X.shape[0], 1 / X.shape[0]))
    varies = variance > 1e-12
    scale = Stretch.of_columns(varies / np.sqrt(np.where(varies, variance, 1)))
    X = scale.apply(X)
    gram = measures_of(X, Kernel("linear"), 1)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    squared_correlations = _diagonal(gram, X) / (gram.trace() / max(varies.sum(), 1) or 1) ** 2
    by_chance = 1 + (varies.sum() - 1) / (count - 1)
    return Stretch.of_columns(np.sqrt(np.maximum(squared_correlations - by_chance, 0)))


def by_kind(X: Any) -> Stretch | None:
    """For words beside numbers: all the rare columns together weigh as much as one common one."""
    common = (X != 0).mean(axis=0) >= 0.5
    variance = variances(X, np.full(X.shape[0], 1 / X.shape[0]))
    if common.all() or not common.any():
        return None
    share = variance[common].mean() / variance[~common].sum()
    return Stretch.of_columns(np.where(common, 1, np.sqrt(share)))


STEPS: dict[str, Step] = {
    "gradient": by_gradient,
    "relevance": partial(by_relevance, power=0.5),
    "sharp relevance": partial(by_relevance, power=2.0),
    "shrink": partial(by_whitening, axes=60, ridge=1.0),
    "whiten": partial(by_whitening, axes=30, ridge=0.01),
    "whiten deeply": partial(by_whitening, axes=30, ridge=1e-6),
}


def _gradient_form(view: View, samples: Samples) -> tuple[Any, Any]:
    """A and Z, for which Zᵀ A Z sums the outer products of all the functions' gradients.

    A function's gradient at zⱼ is Σᵢ βᵢ slopeⱼᵢ (zⱼ − zᵢ). Expanding the sum of outer products
    leaves the functions only in ββᵀ, so many classes cost no more than two.
    """
    K, scheme = view.matrix(GRADIENT_KERNEL), scheme_for(len(samples.totals()), one_vs_rest=True)
    rows = np.flatnonzero(samples.weights)
    Z = view.rows[rows]
    if not len(scheme.learnable(samples.totals(samples.weights))):
        return np.zeros((len(rows), len(rows))), Z
    if samples.is_joint:
        beta, _ = ridge.solve(samples.take(rows, K[np.ix_(rows, rows)]), GRADIENT_C, ROUGH_TOL)
    else:
        formulation = formulation_for(samples, GRADIENT_C)
        recipe = fitting.Recipe(formulation, scheme, np.ones(scheme.classes))
        fit = fitting.fit(samples._replace(X=K), recipe, PRECOMPUTED, SETTINGS)
        beta = np.zeros((len(rows), len(scheme)))
        beta[np.searchsorted(rows, fit.support)] = fit.dual_coef.T

    at = _some(np.arange(len(rows)), GRADIENT_ROWS)
    distances = np.sqrt(view.measures(GRADIENT_KERNEL)[np.ix_(rows[at], rows)])
    # The kernel has a peak, and no gradient, at a row's own place.
    distances[distances <= 1e-6 * distances.mean()] = np.inf
    slopes = K[np.ix_(rows[at], rows)] / distances
    sums = slopes @ beta
    if beta.shape[1] == 1 and not sp.issparse(Z):  # it is cheaper still to list the gradients
        return sp.identity(len(at)), sums * Z[at] - (slopes * beta.T) @ Z
    A, cross = (slopes.T @ slopes) * (beta @ beta.T), slopes * (sums @ beta.T)
    A[at] -= cross
    A[:, at] -= cross.T
    A[at, at] += (sums**2).sum(axis=1)
    return A, Z


def _diagonal(A: Any, Z: Any) -> np.ndarray:
    """That of Zᵀ A Z."""
    Z = sp.csc_array(Z) if sp.issparse(Z) else Z
    blocks = (Z[:, first : first + BLOCK_COLUMNS] for first in range(0, Z.shape[1], BLOCK_COLUMNS))
    return np.maximum(np.concatenate([(block * (A @ block)).sum(axis=0) for block in blocks]), 0)


def _some(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.RandomState(0).permutation(rows)[:most])
