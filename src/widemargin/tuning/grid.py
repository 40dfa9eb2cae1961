"""The values that a search may try, and those that it starts with."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import log
from typing import Any, NamedTuple, Self

import numpy as np

from widemargin.engine import scales
from widemargin.engine.kernels import Kernel, resolve_gamma
from widemargin.engine.rows import variance_of
from widemargin.engine.samples import Samples

# A place on the axes of C, epsilon and gamma.
Cell = tuple[int, ...]


class Powers(NamedTuple):
    """Exponents of `base`: those that a search starts with, and those that it may widen to."""

    base: float
    first: tuple[int, int]
    bounds: tuple[int, int]


C_POWERS = Powers(4.0, (-1, 5), (-6, 9))
GAMMA_POWERS = Powers(2.0, (-4, 4), (-12, 12))
# Beyond 1, a sigmoid saturates and a polynomial is its leading term.
DOT_GAMMA_POWERS = Powers(2.0, (-4, 1), (-10, 4))
EPSILON_POWERS = Powers(4.0, (-2, -2), (-5, 0))
# A large C is slow on many rows, so there it is reached only by widening.
MANY_ROWS, FIRST_C_FOR_MANY = 1000, (-1, 2)
# So it is in regression, whose scores are smooth enough for widening to follow.
FIRST_C_FOR_REGRESSION = (-1, 3)
# A smooth kernel learns from a direction only once C × gamma makes up for its small variance. Until
# then the score may be flat or falling, which widening cannot cross. So where most directions are
# FAINT, as in spectra, C has a higher bound, and one path at a nearly linear gamma goes up to it.
SMOOTH_KERNELS = "rbf", "linear", "poly"
FAINT, C_BOUNDS_FOR_FAINT = 1e4, (-6, 15)
SCOUT_STEPS = 4  # below the first gammas


class Axis(NamedTuple):
    values: Sequence[float]  # rising
    first: Sequence[int]  # the places to start with
    listed: Sequence[int]  # each value's place in the caller's list

    @classmethod
    def given(cls, values: Any) -> Self:
        rising, listed = np.unique(np.asarray(values, dtype=float), return_index=True)
        return cls(rising.tolist(), range(len(rising)), listed.tolist())

    @classmethod
    def around(cls, unit: float, powers: Powers) -> Self:
        (low, high), (begin, end) = powers.bounds, powers.first
        values = [unit * powers.base**k for k in range(low, high + 1)]
        return cls(values, range(begin - low, end - low + 1), range(len(values)))


class Grid(NamedTuple):
    """One kernel's cells. A parameter that does not apply has the one value 0."""

    kernel: Kernel
    C: Axis
    epsilon: Axis
    gamma: Axis
    has_epsilon: bool
    scouts: bool = False  # whether the first cells include a path to the largest C

    @property
    def axes(self) -> tuple[Axis, Axis, Axis]:
        return self.C, self.epsilon, self.gamma

    def first_cells(self) -> Iterator[Cell]:
        yield from product(*(axis.first for axis in self.axes))
        if self.scouts:
            Cs = range(self.C.first[0], len(self.C.values))
            yield from product(Cs, self.epsilon.first, [max(self.gamma.first[0] - SCOUT_STEPS, 0)])

    def around(self, cell: Cell) -> Iterator[Cell]:
        """A cell and its neighbours: the eight in C and gamma, and the two in epsilon."""
        Cs, epsilons, gammas = (
            range(max(k - 1, 0), min(k + 2, len(axis.values)))
            for k, axis in zip(cell, self.axes, strict=True)
        )
        yield from product(Cs, [cell[1]], gammas)
        yield from ((cell[0], k, cell[2]) for k in epsilons if k != cell[1])

    def parameters_at(self, cell: Cell) -> dict[str, float]:
        C, epsilon, gamma = (axis.values[k] for axis, k in zip(self.axes, cell, strict=True))
        values = {"C": C} | ({"epsilon": epsilon} if self.has_epsilon else {})
        return values | ({"gamma": gamma} if self.kernel.has_gamma else {})


def grid_for(
    kernel: Kernel, samples: Samples, y_unit: float, Cs: Any, epsilons: Any, gammas: Any
) -> Grid:
    """The grid of the values given, with the data's own in place of any that are None."""
    regression, epsilon = samples.classes is None, Axis.given([0.0])
    if regression:
        epsilon = Axis.around(y_unit, EPSILON_POWERS) if epsilons is None else Axis.given(epsilons)
    scouts = (
        Cs is None
        and kernel.name in SMOOTH_KERNELS
        and scales.faintness_of(samples.X, samples.weights) > FAINT
    )
    powers = C_POWERS._replace(bounds=C_BOUNDS_FOR_FAINT) if scouts else C_POWERS
    C = _default_C(kernel, samples, y_unit, powers) if Cs is None else Axis.given(Cs)
    return Grid(kernel, C, epsilon, _gamma_axis(kernel, samples, gammas), regression, scouts)


def _default_C(kernel: Kernel, samples: Samples, y_unit: float, powers: Powers) -> Axis:
    X, weights = samples.X, samples.weights
    # A weight multiplies C, so weights far from 1 move the grid by whole steps.
    unit = y_unit / C_POWERS.base ** int(log(weights[weights > 0].mean(), C_POWERS.base))
    if not kernel.has_gamma:  # the other kernels' values are of the order of 1
        unit /= scales.typical_distance(X, weights, kernel)
    if np.count_nonzero(weights) > MANY_ROWS:
        return Axis.around(unit, powers._replace(first=FIRST_C_FOR_MANY))
    if samples.classes is None:
        return Axis.around(unit, powers._replace(first=FIRST_C_FOR_REGRESSION))
    return Axis.around(unit, powers)


def _gamma_axis(kernel: Kernel, samples: Samples, gammas: Any) -> Axis:
    X, weights = samples.X, samples.weights
    if not kernel.has_gamma:
        return Axis.given([0.0])
    if gammas is not None:
        return Axis.given([resolve_gamma(g, X.shape[1], lambda: variance_of(X)) for g in gammas])
    if kernel.uses_distances:
        return Axis.around(1 / scales.typical_distance(X, weights, kernel), GAMMA_POWERS)
    unit = 1 / scales.typical_square(X, weights)
    if kernel.name == "poly" and kernel.coef0 == 0:  # gamma then only rescales C
        return Axis.given([unit])
    return Axis.around(unit, DOT_GAMMA_POWERS)
