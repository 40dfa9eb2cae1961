"""Learning a kernel by gradient descent, at a cost that does not grow with the rows.

Each step is an episode: machines are fitted to a few hundred fresh rows, and Adam lowers their loss
on some others. The parameters are logarithms and a matrix, with Gaussian priors about the start.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from widemargin import _core
from widemargin.auto.tall.columns import Start
from widemargin.auto.tall.curves import Curves, pieces_of
from widemargin.auto.tall.episodes import Episode, Episodes
from widemargin.deadline import Deadline
from widemargin.engine.kernels import Kernel

RATE, RATE_OF_C, RATE_OF_TURN = 0.22, 0.4, 0.025
MOMENTUM, MEMORY, WARM_UP = 0.85, 0.95, 5
# The priors' precisions for the kernel's scale and smoothness, and for C. That for a piece of a
# curve is this part of that for its whole column.
ON_SHAPE, ON_C, FOR_PIECES = 0.3, 0.2, 0.5
# An episode of classes goes without this share of the coordinates, which fades past so many rows.
DROPPED, FEW_ROWS = 0.08, 800
LEAST_VARIANCE = 1e-4  # that whitening takes a direction to have
# Float32 has too few digits for an episode with a larger C.
LEAST_C, MOST_C = 1e-3, 3e4


class Form(NamedTuple):
    """A kind of kernel, and how it is learnt."""

    name: str
    kernel: str
    first_distance: float  # between two rows, on average
    on_columns: float  # the prior's precision for a column's weight
    on_turn: float | None = None  # that for an entry of a matrix that mixes the columns, if any
    whitened: bool = False  # its curves stay straight, and it starts with uncorrelated columns
    target: int | None = None  # the one of several that it is learnt for, if not for them all


class Unpacked(NamedTuple):
    """Views of one vector, which is zero at the start."""

    scale: np.ndarray
    C: np.ndarray
    smoothness: np.ndarray
    curves: np.ndarray
    pieces: np.ndarray
    categories: np.ndarray
    flags: np.ndarray
    turn: np.ndarray


class Setting(NamedTuple):
    design: str
    curves: Curves
    kernel: Kernel
    C: float


class Space:
    """The kernels of one form for one table, each of which is a vector of parameters."""

    def __init__(self, form: Form, start: Start, logistic: bool, some: np.ndarray) -> None:
        """`some` are placed rows, in random order."""
        self.form, self.owners, self.logistic = form, start.owners, logistic
        self.rises = rises = start.straight if form.whitened else start.softened
        owners = start.owners
        width = (len(rises) + len(owners)) * (form.on_turn is not None)
        categories = owners.max(initial=-1) + 1
        self._shapes = [(), (), (), (len(rises), 1), rises.shape, (categories,), owners.shape]
        self._shapes.append((width, width))
        self._ends = list(accumulate(int(np.prod(shape)) for shape in self._shapes))
        self.size, self._first_scale = self._ends[-1], 1.0
        self.first_turn = np.eye(width)
        if form.whitened:
            self.first_turn = _whitening(
                self.setting_at(np.zeros(self.size)).curves.apply(some), len(rises)
            )

        points = self.setting_at(np.zeros(self.size)).curves.apply(some)
        apart = np.abs(points - np.roll(points, len(points) // 2, axis=0))
        distance = np.linalg.norm(apart, 1 if form.kernel == "laplacian" else 2, axis=1).mean()
        self._first_scale = form.first_distance / (distance or 1)

    def parts(self, vector: np.ndarray) -> Unpacked:
        bounds = zip([0, *self._ends], self._ends, self._shapes, strict=False)
        return Unpacked(*(vector[begin:end].reshape(shape) for begin, end, shape in bounds))

    def filled(self, usual: float, **others: float) -> np.ndarray:
        vector = np.full(self.size, usual, dtype=float)
        for name, value in others.items():
            getattr(self.parts(vector), name)[...] = value
        return vector

    def setting_at(self, vector: np.ndarray) -> Setting:
        p = self.parts(vector)
        scale = self._first_scale * np.exp(p.scale)
        heights = np.zeros((len(self.rises), self.rises.shape[1] + 1))
        np.cumsum(scale * self.rises * np.exp(p.curves + p.pieces), axis=1, out=heights[:, 1:])
        heights -= heights.mean(axis=1, keepdims=True)
        weights = 0.85 * scale * np.exp(p.categories[self.owners] + p.flags)
        curves = Curves(heights, weights, p.turn @ self.first_turn + self.first_turn)
        C = np.clip((50 if self.logistic else 4) * np.exp(p.C), LEAST_C, MOST_C)
        kernel = Kernel(self.form.kernel, 1.0, expit(p.smoothness + 3 * self.form.whitened))
        return Setting(self.form.name, curves, kernel, float(C))


class Loss:
    """The loss of an episode's machines on its other rows, as a function of the parameters."""

    def __init__(self, space: Space, placed: np.ndarray) -> None:
        self.space, self._core = space, _core.Episodes()
        curves, pieces = space.rises.shape
        self._starts, fractions = pieces_of(placed[:, :curves], pieces + 1)
        self._fractions = fractions.astype(np.float32)
        self._flags = placed[:, curves:].astype(np.float32)

    def __call__(
        self, vector: np.ndarray, episode: Episode, kept: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Its value and gradient, where only the `kept` coordinates count in the distance."""
        (_, curves, kernel, C), rows = self.space.setting_at(vector), episode.rows
        heights, weights, turn = (array.astype(np.float32) for array in vars(curves).values())
        starts, fractions, rises = (
            self._starts[rows],
            self._fractions[rows],
            np.diff(heights.ravel()),
        )
        flags = self._flags[rows] * weights
        unturned = np.hstack([heights.take(starts) + fractions * rises.take(starts), flags]) * kept
        points = unturned @ turn.T if len(turn) else unturned

        by_point = np.empty_like(points)
        problem = episode.targets, episode.costs, episode.fitted, self.space.logistic
        loss, by_C, by_smoothness = self._core.differentiate(
            points, *problem, kernel.for_core(), C, by_point
        )

        gradient = np.zeros(self.space.size)
        by = self.space.parts(gradient)
        if len(turn):
            by.turn[:], by_point = by_point.T @ unturned @ self.space.first_turn.T, by_point @ turn
        by_height, by_flag = np.hsplit(by_point * kept, [len(heights)])
        # A piece lifts every place past it by all its rise, and those on it by their fraction.
        whole, partly = (
            np.bincount(starts.ravel(), values.ravel(), heights.size).reshape(heights.shape)
            for values in (by_height, by_height * fractions)
        )
        past = whole.sum(axis=1, keepdims=True) - whole.cumsum(axis=1)
        by.pieces[:] = (past + partly)[:, :-1] * np.diff(heights)
        by.curves[:, 0] = by.pieces.sum(axis=1)
        by.flags[:] = np.einsum("ij,ij->j", by_flag, flags)
        by.categories[:] = np.bincount(self.space.owners, by.flags, len(by.categories))
        by.scale[...] = by.curves.sum() + by.flags.sum()
        by.C[...] = 0 if (C == MOST_C and by_C < 0) or (C == LEAST_C and by_C > 0) else by_C
        by.smoothness[...] = by_smoothness * kernel.coef0 * (1 - kernel.coef0)
        return loss, gradient


def descend(
    space: Space,
    placed: np.ndarray,
    episodes: Episodes,
    start: np.ndarray,
    steps: int,
    seconds: float,
    seed: list[int],
) -> np.ndarray:
    """The parameters after so many steps, or after fewer that take so many seconds."""
    rng, loss_of = np.random.default_rng(seed), Loss(space, placed)
    usual = 0 if space.form.whitened else RATE
    rates = space.filled(usual, scale=RATE, C=RATE_OF_C, smoothness=RATE_OF_C, turn=RATE_OF_TURN)
    precisions = space.filled(
        space.form.on_columns,
        scale=ON_SHAPE,
        C=ON_C,
        smoothness=ON_SHAPE,
        pieces=FOR_PIECES * space.form.on_columns,
        turn=space.form.on_turn or 0,
    )
    vector, (mean, square) = start.copy(), np.zeros((2, space.size))
    # Going without a column would swamp the small errors of a quantity, and undo whitening.
    drops = space.logistic and not space.form.whitened
    dropped = DROPPED * min(1, FEW_ROWS / len(placed)) if drops else 0
    variance, points = 0.0, None
    for step, done in enumerate(_progress(steps, seconds), 1):
        if episodes.has_neighbourhoods and step % 20 == 1:
            points = space.setting_at(vector).curves.apply(placed).astype(np.float32)
        episode = episodes.draw(rng, points if step % 2 == 0 else None)
        kept = np.asarray(rng.random(placed.shape[1]) >= dropped, np.float32)
        loss, gradient = loss_of(vector, episode, kept)
        if not (episode.scored and np.isfinite(gradient).all()):
            continue
        # Both are a row's log likelihood, if the noise in a quantity is as large as its errors.
        gradient /= episode.scored
        if not space.logistic:
            variance += max(0.2, 1 / step) * (2 * loss / episode.scored - variance)
            gradient /= variance + 1e-12
        gradient += precisions * vector / len(placed)

        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - MEMORY) * (gradient**2 - square)
        direction = mean / (1 - MOMENTUM**step) / (np.sqrt(square / (1 - MEMORY**step)) + 1e-9)
        vector -= rates * min(1, step / WARM_UP, 2 * (1 - done)) * direction
    return vector


def _whitening(points: np.ndarray, curves: int) -> np.ndarray:
    """The symmetric matrix that makes the first so many coordinates uncorrelated, or nearly."""
    centred = points[:, :curves] - points[:, :curves].mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    floor = LEAST_VARIANCE + (curves / len(points)) ** 2 * np.median(variances)
    matrix = np.eye(points.shape[1])
    matrix[:curves, :curves] = axes / np.sqrt(variances + floor) @ axes.T
    return matrix


def _progress(steps: int, seconds: float) -> Iterator[float]:
    """Before each step, the share that is gone of the steps or of the time, whichever is more."""
    deadline = Deadline.after(seconds)
    for step in range(steps):
        if not (left := deadline.seconds_left):
            return
        yield max(step / steps, 1 - left / seconds if left < seconds else 0)
