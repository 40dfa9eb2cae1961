"""What a descent learns about the distance between rows."""

from dataclasses import dataclass

import numpy as np

from widemargin.engine.matrices import dot_products


@dataclass(frozen=True, eq=False)
class Curves:
    """Takes what `Columns` gives: places become heights, and flags get weights.

    If there is a `turn`, each coordinate is then a sum of them all, with a row of it as weights.
    """

    heights: np.ndarray  # by curve and knot
    weights: np.ndarray
    turn: np.ndarray

    def __post_init__(self) -> None:
        if not all(np.isfinite(array).all() for array in vars(self).values()):
            raise ValueError("the curves are not finite")

    def apply(self, placed: np.ndarray) -> np.ndarray:
        points = self.unturned(placed)
        return dot_products(points, self.turn) if len(self.turn) else points

    def unturned(self, placed: np.ndarray) -> np.ndarray:
        curves, knots = self.heights.shape
        starts, fractions = pieces_of(placed[:, :curves], knots)
        below, above = self.heights.take(starts), self.heights.take(starts + 1)
        heights = below + fractions * (above - below)
        return np.concatenate([heights, placed[:, curves:] * self.weights], axis=1)


def pieces_of(places: np.ndarray, knots: int) -> tuple[np.ndarray, np.ndarray]:
    """Each place's knot before it, among those of all the curves, and how far past that it is."""
    before = np.minimum(places.astype(np.intp), knots - 2)
    return before + np.arange(0, knots * places.shape[1], knots), places - before
