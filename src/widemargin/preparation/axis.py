"""A spectrum's axis: where it is cut, and how far apart its points lie."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# A step is judged by the few on each side. A jump skips at least two points.
_NEIGHBOURS, _JUMP = 4, 2.5
# Steps within this ratio of each other are one spacing.
_SAME_SPACING = 1.2


def axis_and_cuts(positions: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each point's distance from the first, in usual steps, and the points that start a stretch.

    The axis always rises, and a cut counts as one step.

    Examples
    --------
    >>> axis_and_cuts(np.array([900, 902, 904, 908, 910, 1400, 1402]))
    (array([0., 1., 2., 4., 5., 6., 7.]), (5,))
    """
    steps = np.diff(positions) * np.sign(np.median(np.diff(positions)))
    cuts = 1 + np.flatnonzero(_are_cuts(steps))
    spacings = [_spacings(stretch) for stretch in np.split(positions, cuts)]
    usual = np.median(np.concatenate(spacings))
    axis = np.concatenate([np.append(1, spacing / usual) for spacing in spacings]).cumsum() - 1
    return axis, tuple(cuts.tolist())


def _are_cuts(steps: np.ndarray) -> np.ndarray:
    """Whether each step goes back, jumps, or leads from one steady spacing to another."""
    sizes = np.pad(abs(steps), _NEIGHBOURS, mode="reflect")
    runs = np.sort(sliding_window_view(sizes, _NEIGHBOURS))
    spacing, is_steady = runs[:, _NEIGHBOURS // 2 - 1], ~_differ(runs[:, 0], runs[:, -1])
    before, after = slice(len(steps)), slice(-len(steps), None)
    jumps = steps > _JUMP * np.maximum(spacing[before], spacing[after])
    changes = _differ(spacing[before], spacing[after]) & _differ(spacing[before], steps)
    return (steps <= 0) | jumps | (changes & is_steady[before] & is_steady[after])


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.maximum(first, second) > _SAME_SPACING * np.minimum(first, second)


def _spacings(positions: np.ndarray) -> np.ndarray:
    """The steps of a stretch: all the same, if only the rounding of the names tells them apart."""
    steps = abs(np.diff(positions))
    if not len(steps):
        return steps
    decimals = next((d for d in range(9) if np.array_equal(positions.round(d), positions)), 9)
    rounding = 1.01 * 10.0**-decimals
    off_line = abs(positions - np.linspace(positions[0], positions[-1], len(positions))).max()
    is_even = max(np.ptp(steps), off_line) < rounding < steps.min()
    return np.full_like(steps, steps.mean(), float) if is_even else steps
