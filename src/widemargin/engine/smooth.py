"""Kernel machines with a smooth loss, in which every row is free. They are SMO's worst case.

    minimise  ½ αᵀKα + Σ costᵢ loss(targetᵢ, fᵢ),  where f = Kα

The loss is half the squared error, or logistic with targets of 0 and 1. At the optimum,
αᵢ = costᵢ (targetᵢ − meanᵢ), where the mean is f or its sigmoid. Newton's method gets there, with
each step by conjugate gradients under a low-rank preconditioner (Rudi, Carratino and Rosasco 2017).
All the functions of a model share each product with K.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import expit

# Added to the diagonal of a kernel matrix before it is factored.
JITTER = 1e-9
MOST_NEWTON_STEPS, MOST_PRODUCTS, MOST_HALVINGS = 60, 300, 30
LEAST_CURVATURE, ROUGHEST = 1e-6, 0.1
# From this size, a product waits for memory, and float32 halves that.
MANY_ROWS = 700
MOST_ROUNDING = 0.2  # of such a product, as a share of the ridge
ROUGH_RANK, BLOCK_ROWS = 192, 8192
# One function's exact preconditioner costs about so many products. A product for several functions
# costs about the root of their number.
EXACT_PRICE = 20

Product = Callable[[np.ndarray], np.ndarray]


class Gram(NamedTuple):
    """K, as its product with a matrix; and K ≈ factor factorᵀ + diag(rest).

    `roughly` is a quicker product, which only has to find the direction of a step. `exact` is a
    wider factor that leaves no rest, for a problem on which the other proves too slow.
    """

    times: Product
    roughly: Product
    factor: np.ndarray
    rest: np.ndarray
    exact: np.ndarray | None = None

    @classmethod
    def of_matrix(cls, K: np.ndarray, order: np.ndarray | None = None) -> Self:
        """Its first rows, or the first in this `order`, must be a random sample of them all."""
        rank = _rank(len(K))
        first = slice(rank) if order is None else order[:rank]
        columns = K[:, first]
        factor = columns @ whitening(columns[first])
        rest = np.maximum(K.diagonal() - _squares(factor), 0)
        if len(K) < MANY_ROWS:
            return cls(K.__matmul__, K.__matmul__, factor, rest)
        return cls(K.__matmul__, partial(_narrow_product, K.astype(np.float32)), factor, rest)

    @classmethod
    def of_features(cls, features: np.ndarray, logistic: bool) -> Self:
        """K is the dot product of these rows, whose first columns hold the most.

        The logistic loss needs a new preconditioner for each function and step, so it is rougher.
        """

        def times(V: np.ndarray) -> np.ndarray:
            return features @ (features.T @ V)

        if not logistic or features.shape[1] <= ROUGH_RANK:
            return cls(times, times, features, np.zeros(len(features)))
        factor = np.ascontiguousarray(features[:, :ROUGH_RANK])
        rest = np.maximum(_squares(features) - _squares(factor), 0)
        return cls(times, times, factor, rest, exact=features)


class SmoothProblem(NamedTuple):
    targets: np.ndarray  # a column for each function
    costs: np.ndarray  # one column, and positive
    logistic: bool

    def take(self, rows: np.ndarray) -> Self:
        return self._replace(targets=self.targets[rows], costs=self.costs[rows])

    def losses(self, f: np.ndarray) -> np.ndarray:
        if self.logistic:
            return np.logaddexp(0, f) - self.targets * f
        return (self.targets - f) ** 2 / 2

    def forces(self, f: np.ndarray) -> np.ndarray:
        """Minus the derivative of cost × loss, which α is at the optimum."""
        return self.costs * (self.targets - (expit(f) if self.logistic else f))

    def curvatures(self, f: np.ndarray) -> np.ndarray:
        if self.logistic:
            return self.costs * np.maximum(expit(f) * expit(-f), LEAST_CURVATURE)
        return self.costs * np.ones_like(f)

    def primal(self, norms: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Each function's objective, given its squared norm."""
        return norms / 2 + (self.costs * self.losses(f)).sum(axis=0)

    def violations(self, alpha: np.ndarray, f: np.ndarray) -> np.ndarray:
        """For each function, about the most that one coefficient's own Newton step would move f."""
        return (np.abs(self.forces(f) - alpha) / (1 + self.curvatures(f))).max(axis=0)


def solve(
    gram: Gram, problem: SmoothProblem, tol: float, checkpoint: Callable[[], None] = lambda: None
) -> np.ndarray:
    """α, with a column for each function. `checkpoint` may stop the work by raising."""
    alpha, f = np.zeros((2, *problem.targets.shape))
    # Far from the optimum, a logistic step need only leave this share of the violations.
    shares = np.full(f.shape[1], ROUGHEST if problem.logistic else 0.0)
    for _ in range(MOST_NEWTON_STEPS):
        violations = problem.violations(alpha, f)
        open_ = np.flatnonzero(violations > tol)
        if not len(open_):
            return alpha
        part = problem._replace(targets=problem.targets[:, open_])
        enough = np.maximum(tol / 2, shares * np.minimum(violations, 1))[open_]
        step, is_found = _newton_step(gram, part, alpha[:, open_], f[:, open_], enough, checkpoint)
        if not is_found and gram.exact is not None:
            # A large C magnifies what the factor leaves out.
            gram = Gram(gram.times, gram.roughly, gram.exact, np.zeros(len(f)))
            continue
        moves = gram.times(step)
        lengths = _step_lengths(part, alpha[:, open_], f[:, open_], step, moves)
        alpha[:, open_] += lengths * step
        f[:, open_] += lengths * moves
        shares[open_] *= np.maximum(lengths, 0.01)  # a step that overshot may have been too rough
    warnings.warn(f"A kernel machine stopped short of its tolerance of {tol:g}.", stacklevel=2)
    return alpha


def whitening(K: np.ndarray) -> np.ndarray:
    """An upper triangular W, for which WᵀKW is the identity."""
    identity = np.eye(len(K))
    upper = cholesky(K + JITTER * len(K) * identity, check_finite=False)
    return solve_triangular(upper, identity, check_finite=False)


def _newton_step(
    gram: Gram,
    problem: SmoothProblem,
    alpha: np.ndarray,
    f: np.ndarray,
    enough: np.ndarray,
    checkpoint: Callable[[], None],
) -> tuple[np.ndarray, bool]:
    """The δ for which (K + 1 / curvatures) δ = (forces − α) / curvatures, and whether it was found.

    It stops when the violations that a quadratic model predicts are small `enough`, or when the
    `exact` factor would have cost less.
    """
    curvatures = problem.curvatures(f)
    # Equal rows are rounded alike, so that their errors add up.
    is_delicate = curvatures.sum(axis=0).max() * np.finfo(np.float32).eps > MOST_ROUNDING
    times = gram.times if is_delicate else gram.roughly
    precondition = _preconditioner(gram, curvatures)
    residual, to_violations = (problem.forces(f) - alpha) / curvatures, 1 / (1 + 1 / curvatures)
    step, direction = np.zeros((2, *f.shape))
    before = np.ones(len(enough))
    products = MOST_PRODUCTS if gram.exact is None else int(EXACT_PRICE * np.sqrt(len(enough)))
    for _ in range(products):
        checkpoint()
        going = np.abs(residual * to_violations).max(axis=0) > enough
        if not going.any():
            return step, True
        guess = precondition(residual)
        size = np.where(going, _dots(residual, guess), 1)
        direction = (guess + size / before * direction) * going
        pushed = times(direction) + direction / curvatures
        length, before = size / np.where(going, _dots(direction, pushed), 1), size
        step += length * direction
        residual -= length * pushed
    return step, False


def _preconditioner(gram: Gram, curvatures: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The inverse of factor factorᵀ + a diagonal for each function, by Woodbury's identity."""
    factor, scales = gram.factor, 1 / (gram.rest[:, None] + 1 / curvatures)
    inverses, are_alike = [], np.all(scales == scales[:, :1])  # as with the squared loss
    for scale in scales.T[:1] if are_alike else scales.T:
        inner = np.eye(factor.shape[1])
        for at in range(0, len(factor), BLOCK_ROWS):
            block = factor[at : at + BLOCK_ROWS] * np.sqrt(scale[at : at + BLOCK_ROWS, None])
            inner += block.T @ block
        inverses.append(np.linalg.inv(inner))
    stacked = np.array(inverses)

    def precondition(V: np.ndarray) -> np.ndarray:
        V = scales * V
        inner = stacked @ (V.T @ factor)[..., None]
        return V - scales * (factor @ inner[..., 0].T)

    return precondition


def _step_lengths(
    problem: SmoothProblem, alpha: np.ndarray, f: np.ndarray, step: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    """Halves each function's step until its objective does not rise by more than rounding."""
    lengths = np.ones(f.shape[1])
    limit = problem.primal(_dots(alpha, f), f) * (1 + 1e-9)
    for _ in range(MOST_HALVINGS):
        moved = f + lengths * moves
        worse = problem.primal(_dots(alpha + lengths * step, moved), moved) > limit
        if not worse.any():
            break
        lengths[worse] /= 2
    return lengths


def _narrow_product(K: np.ndarray, V: np.ndarray) -> np.ndarray:
    """For a few columns, BLAS would spend most of its time in copying K."""
    columns = np.array(V.T, np.float32, order="C")
    return (np.array([K @ column for column in columns]) if len(columns) <= 4 else columns @ K).T


def _rank(rows: int) -> int:
    """At this rank, making the preconditioner costs about as much as a few products with K."""
    return min(rows, int(2.5 * np.sqrt(rows)))


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _dots(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", A, B)
