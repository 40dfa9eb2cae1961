"""A kernel machine whose cost grows only in step with the rows.

Up to a few thousand rows it is one exact machine. Past that, either space is cut into patches, each
with an exact machine of its own rows and of those round it (Bottou and Vapnik 1992); or one machine
of many rows may use only a few of them as vectors (Williams and Seeger 2001).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from widemargin.auto.tall.curves import Curves
from widemargin.caches import cache_of
from widemargin.deadline import Deadline
from widemargin.device.kernels import FORMULAS
from widemargin.device.rows import DeviceRows
from widemargin.engine import smooth
from widemargin.engine.expansion import Expansion
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import dot_products, kernel_between
from widemargin.engine.smooth import BLOCK_ROWS, Gram, SmoothProblem

MOST_FOR_ONE_PATCH = 4000
# About so many rows fall in a patch, and its machine learns from so many.
IN_A_PATCH, ROUND_A_PATCH = 1000, 2400
MOST_NEIGHBOURS = 48  # patches that those come from
ROUGH_SHARE = 0.6  # of the rows, for a machine that is only tried
# A machine with few vectors learns from at most so many rows for each.
ROWS_FOR_A_VECTOR = 256
# The bound on a value's rounding error, which is about 100 times the error itself: in log odds, or
# in units of a quantity's noise, which is 1 / √C of its standard deviation.
ACCURACY = 0.02
# A patch that is ready for the core takes many times its share of the model's memory. Making it so
# is most of the work only for a few rows, so only a call with a few keeps any, up to so many.
FEW_ROWS, MOST_KEPT = 256, 256


@dataclass(frozen=True, eq=False)
class Patch:
    """f(x) = Σ coefᵢ (1 + K(vᵢ, x)), fitted to the training `rows`. Its vectors are the first."""

    rows: np.ndarray
    coef: np.ndarray  # by function and vector

    @property
    def support(self) -> np.ndarray:
        return self.rows[: self.coef.shape[1]]


@dataclass(frozen=True, eq=False)
class Patchwork:
    """A row's values are those of the patch whose anchor is nearest, times `unit`, plus `centre`.

    `support_vectors_` are the points of the training rows `support_`, which ascend.
    """

    kernel: str
    coef0: float
    C: float
    logistic: bool
    centre: float
    unit: float
    support_: np.ndarray
    support_vectors_: np.ndarray
    anchors: np.ndarray
    patches: list[Patch]

    def __post_init__(self) -> None:
        vectors = self.support_vectors_
        fits = self.kernel in ("laplacian", "matern") and len(self.support_) == len(vectors)
        fits = fits and self.anchors.shape == (len(self.patches), vectors.shape[1])
        fits = fits and len({len(patch.coef) for patch in self.patches}) == 1
        if not fits:
            raise ValueError("the patches do not match their vectors")
        numbers: list[Any] = [vectors, self.anchors, self.C, self.centre, self.unit]
        numbers += [patch.coef for patch in self.patches]
        if not (0 <= self.coef0 <= 1 and all(np.isfinite(each).all() for each in numbers)):
            raise ValueError("the patches' numbers are not valid")

    @property
    def formula(self) -> Kernel:
        return Kernel(self.kernel, 1.0, self.coef0)

    def vectors_of(self, patch: Patch) -> np.ndarray:
        return self.support_vectors_[np.searchsorted(self.support_, patch.support)].astype(float)

    def values(
        self, points: np.ndarray, threads: int, device: DeviceRows | None = None
    ) -> np.ndarray:
        """A column for each function. A `device` that has the kernel takes the sums."""
        values = np.empty((len(points), len(self.patches[0].coef)))
        for patch, rows in self._shared_out(points):
            own = points[rows]
            if device and self.kernel in FORMULAS:
                coef = sp.csr_array(patch.coef)
                sums = device.beside(own).sums(self.vectors_of(patch), coef, self.formula)
                values[rows] = sums + patch.coef.sum(axis=1)
            else:
                expansion, intercept = self._ready(patch, threads, keep=len(points) <= FEW_ROWS)
                values[rows] = expansion(own, threads) + intercept
        return self.centre + self.unit * values

    def _shared_out(self, points: np.ndarray) -> list[tuple[Patch, Any]]:
        """Each patch that has any of the points, and their rows."""
        if len(self.patches) == 1:
            return [(self.patches[0], slice(None))]
        nearest, _ = nearest_anchors(points, self.anchors)
        return [(self.patches[k], np.flatnonzero(nearest == k)) for k in np.unique(nearest)]

    def _ready(self, patch: Patch, threads: int, keep: bool) -> tuple[Expansion, np.ndarray]:
        """The patch as the core takes it, and its intercepts."""
        kept = cache_of(self)
        if patch in kept:
            return kept[patch]
        accuracy = ACCURACY / (1 if self.logistic else np.sqrt(max(self.C, 1)))
        expansion = Expansion(self.vectors_of(patch), patch.coef, self.formula, accuracy, threads)
        ready = expansion, patch.coef.sum(axis=1)
        if keep and len(kept) < MOST_KEPT:
            kept[patch] = ready
        return ready

    def times(self, factors: np.ndarray) -> Self:
        """With each function multiplied by its factor. Its `centre` must be 0."""
        patches = [Patch(patch.rows, patch.coef * factors[:, None]) for patch in self.patches]
        return replace(self, patches=patches)


class Plan(NamedTuple):
    """Each patch's anchor and rows, in random order; and how many of those are its vectors."""

    anchors: np.ndarray
    rows: list[np.ndarray]
    vectors: int


def points_of(placed: np.ndarray, curves: Curves) -> np.ndarray:
    """Training rows' points as a model keeps them: rounded, which halves its size."""
    blocks = (placed[at : at + BLOCK_ROWS] for at in range(0, len(placed), BLOCK_ROWS))
    return np.concatenate([curves.apply(block).astype(np.float32) for block in blocks])


def plan_for(points: np.ndarray, order: np.ndarray, vectors: int | None, rough: bool) -> Plan:
    """With so many vectors, or else with all. `order` shuffles the rows."""
    if vectors or len(points) <= MOST_FOR_ONE_PATCH:
        order = order[: ROWS_FOR_A_VECTOR * vectors] if vectors else order
        return Plan(np.zeros((1, points.shape[1])), [order], vectors or len(order))
    points = points[order].astype(float)
    anchors = np.unique(list(_centres(points, -(-len(points) // IN_A_PATCH))), axis=0)
    nearest, own = nearest_anchors(points, anchors)
    norms, rows = np.einsum("ij,ij->i", points, points), []
    own = np.sqrt(np.maximum(own + norms, 0))
    members = np.split(np.argsort(nearest), np.cumsum(np.bincount(nearest, minlength=len(anchors))))
    size = int(ROUND_A_PATCH * (ROUGH_SHARE if rough else 1))
    for anchor in anchors:
        neighbours = np.argsort(((anchors - anchor) ** 2).sum(axis=1))[:MOST_NEIGHBOURS]
        near = np.concatenate([members[k] for k in neighbours])
        near = near if len(near) >= size else np.arange(len(points))
        squares = anchor @ anchor - 2 * (points[near] @ anchor) + norms[near]
        # A patch's own rows come first, and then those that were nearest to being in it.
        further = np.sqrt(np.maximum(squares, 0)) - own[near]
        rows.append(order[np.sort(near[np.argpartition(further, size - 1)[:size]])])
    return Plan(anchors, rows, size)


def fit_patch(
    points: np.ndarray,
    problem: SmoothProblem,
    kernel: Kernel,
    vectors: int,
    tol: float,
    deadline: Deadline,
    device: DeviceRows | None = None,
) -> np.ndarray:
    """The coefficients of the first so many points, by function.

    If they are all the points, a `device` takes the products with their kernel matrix.
    """
    deadline.check()
    points = points.astype(float)
    if vectors == len(points):
        K = kernel_with_intercept(points, points, kernel)
        gram = Gram.of_matrix(K)
        if device:
            times = device.multiplier(K)
            gram = gram._replace(times=times, roughly=times)
        return smooth.solve(gram, problem, tol, deadline.check).T.copy()
    features, whitening = features_of(points, vectors, kernel)
    # A vector's weight sums the violations of many rows, so these must be smaller.
    alpha = smooth.solve(
        Gram.of_features(features, problem.logistic), problem, tol / 10, deadline.check
    )
    return (whitening @ (features.T @ alpha)).T.copy()


def kernel_with_intercept(A: np.ndarray, B: np.ndarray, kernel: Kernel) -> np.ndarray:
    K = kernel_between(A, B, kernel)
    K += 1
    return K


def features_of(points: np.ndarray, vectors: int, kernel: Kernel) -> tuple[np.ndarray, np.ndarray]:
    """The points in an orthonormal basis of what the first so many span, and the map to it."""
    first = points[:vectors]
    whitening = smooth.whitening(kernel_with_intercept(first, first, kernel))
    features = np.empty((len(points), vectors))
    for at in range(0, len(points), BLOCK_ROWS):
        block = slice(at, at + BLOCK_ROWS)
        features[block] = kernel_with_intercept(points[block], first, kernel) @ whitening
    return features, whitening


def nearest_anchors(points: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, which is nearest; and its squared distance, less the point's squared norm."""
    nearest, least = np.zeros(len(points), dtype=np.intp), np.zeros(len(points))
    for at in range(0, len(points), BLOCK_ROWS):
        block = slice(at, at + BLOCK_ROWS)
        squares = (anchors**2).sum(axis=1) - 2 * dot_products(points[block], anchors)
        nearest[block], least[block] = squares.argmin(axis=1), squares.min(axis=1)
    return nearest, least


def _centres(points: np.ndarray, count: int) -> Iterator[Any]:
    """Those of so many equal parts, each cut being across the direction of most spread."""
    centre = points.mean(axis=0)
    if count == 1:
        yield centre
        return
    some = points[:IN_A_PATCH] - centre
    direction = some[np.abs(some).sum(axis=1).argmax()]
    for _ in range(4):
        direction = some.T @ (some @ direction)
        direction /= np.linalg.norm(direction) or 1
    cut = len(points) * (count // 2) // count
    order = np.argpartition(points @ direction, cut)
    yield from _centres(points[np.sort(order[:cut])], count // 2)
    yield from _centres(points[np.sort(order[cut:])], count - count // 2)
