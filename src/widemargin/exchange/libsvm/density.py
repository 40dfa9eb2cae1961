"""LIBSVM's probability that a row is normal: which tenth of the training rows its value is among.

Five bins lie on each side of the boundary, and hold equal numbers of that side's rows.
"""

import numpy as np

MARKS = 10
LIMITS = 0.001, 0.999
BINS_A_SIDE = MARKS // 2
NEEDS = f"they take {BINS_A_SIDE} training rows on each side of the boundary"


def marks_of(values: np.ndarray) -> np.ndarray:
    """The middle of each bin, from the training rows' values; none if a side has too few."""
    outside, inside = np.sort(values[values < 0]), np.sort(values[values >= 0])
    if min(len(outside), len(inside)) < BINS_A_SIDE:
        return np.empty(0)
    bins = np.arange(BINS_A_SIDE)
    lowest = outside[bins * len(outside) // BINS_A_SIDE]
    highest = inside[(bins + 1) * len(inside) // BINS_A_SIDE - 1]
    edges = np.concatenate([lowest, [0], highest])
    return (edges[:-1] + edges[1:]) / 2


def probabilities(values: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """The share of the marks that each value has reached, short of certainty."""
    return np.clip(np.searchsorted(marks, values, side="right") / MARKS, *LIMITS)
