"""One cheap kernel, scored on a cautious split and on a shuffled one of the same shape.

It is ridge regression with the Laplacian kernel, which remembers rows at every scale and whose
held-out errors all follow from one factorisation.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from widemargin.engine.samples import Samples
from widemargin.validation.doubts.points import squared_distances

MOST_ROWS = 1000
FORWARD_BLOCKS = 6
_RIDGE, _SHUFFLES = 0.03, 4
_LEAST_RISE = 0.035  # twice that for classes, where it is about 0.03 of accuracy
_LEAST_RATIO = 1.3


class Trial(NamedTuple):
    shuffled: float  # accuracy or R²
    cautious: float
    rise: float  # of the squared error on the cautious split, as a share of the target's variance
    clearness: float  # the rise in standard errors; 0 if it is too small to matter


def sample_of(groups: np.ndarray, rng: np.random.Generator, most: int = MOST_ROWS) -> np.ndarray:
    """At most so many rows, in their order: whole groups, or even shares of large ones."""
    if len(groups) <= most:
        return np.arange(len(groups))
    sizes = np.bincount(groups)
    shares = np.minimum(sizes, max(most // 25, most // len(sizes)))
    turns = rng.permutation(len(sizes))
    shares[turns[np.cumsum(shares[turns]) > most]] = 0
    return np.flatnonzero(rng.random(len(groups)) < (shares / np.maximum(sizes, 1))[groups])


def try_split(
    samples: Samples, forward: bool, rng: np.random.Generator, several: np.ndarray | None = None
) -> Trial:
    """Hold out each of the groups of `samples`; if `forward`, with all the later ones too.

    Of `several` targets, which take the place of y, the one that shows it most clearly decides.
    """
    kernel = np.sqrt(squared_distances(samples.X))
    kernel = np.exp(kernel / -(kernel.mean() or 1))
    if samples.y is None:  # a one-class machine fits a constant
        targets = np.ones((len(kernel), 1))
    else:
        targets = samples.y[:, None] if several is None else several
        if samples.classes is not None and several is None:
            targets = targets == np.unique(targets)
        targets = targets - targets.mean(axis=0)
        kernel += 1
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    if not np.mean(np.sum(targets**2, axis=1)):
        return Trial(np.nan, np.nan, 0.0, 0.0)

    # Rows change places within their class, so that every split learns from the same mixtures.
    groups, by_class = np.asarray(samples.groups), np.argsort(samples.codes, kind="stable")
    splits = np.tile(groups, (1 + min(_SHUFFLES, max(1, MOST_ROWS // len(groups))), 1))
    for split in splits[1:]:
        split[np.lexsort((rng.random(len(groups)), samples.codes))] = groups[by_class]
    if forward:
        errors = np.array([_forward_errors(kernel, targets, split) for split in splits])
    else:
        inverse = linalg.lapack.dpotri(linalg.cholesky(kernel, check_finite=False))[0]
        inverse += np.triu(inverse, 1).T
        errors = np.array([_held_out_errors(inverse, targets, split) for split in splits])

    is_scored = splits > (groups.min() if forward else -1)
    has_classes = samples.classes is not None
    if not (is_scored[0] & is_scored[1:].any(axis=0)).any():
        return Trial(np.nan, np.nan, 0.0, 0.0)
    if several is None:
        return _trial(errors, targets, is_scored, has_classes)
    varying = np.flatnonzero(np.ptp(several, axis=0))[:, None]
    trials = [_trial(errors[..., k], targets[:, k], is_scored, has_classes) for k in varying]
    clearest = max(trials, key=lambda trial: trial.clearness, default=Trial(np.nan, np.nan, 0, 0))
    # The clearest of many is partly so by chance: this is Bonferroni's correction, nearly.
    excess = max(clearest.clearness, 0) ** 2 - 2 * np.log(max(1, len(trials)))
    return clearest._replace(clearness=max(excess, 0) ** 0.5)


def _trial(
    errors: np.ndarray, targets: np.ndarray, is_scored: np.ndarray, has_classes: bool
) -> Trial:
    """`errors` and `is_scored` are by split and row. The first split is the cautious one."""
    rows = is_scored[0] & is_scored[1:].any(axis=0)
    variance = np.mean(np.sum(targets**2, axis=1))

    def shuffled_and_cautious(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values[1:, rows].mean(axis=0, where=is_scored[1:, rows]), values[0, rows]

    losses = np.sum(errors**2, axis=2) / variance
    before, after = shuffled_and_cautious(losses)
    rise = after.mean() - before.mean()
    changes = (after - before) / (after + before + 2 * after.mean())  # so that no row decides
    clearness = changes.mean() * np.sqrt(len(changes)) / (changes.std() + 1e-12)
    if not has_classes:
        # A small error that grows by much leaves the score alone, but not an interval.
        is_large = rise > _LEAST_RISE or after.mean() > _LEAST_RATIO * before.mean()
        scores = 1 - losses
    else:
        is_large = rise > 2 * _LEAST_RISE
        scores = ((targets > 0) - errors).argmax(axis=2) == targets.argmax(axis=1)
    shuffled, cautious = (float(values.mean()) for values in shuffled_and_cautious(scores))
    return Trial(shuffled, cautious, rise, clearness if is_large else 0.0)


def _held_out_errors(inverse: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """With H the inverse of the kernel matrix, a group's errors are H[g, g]⁻¹ (H y)[g]."""
    errors = inverse @ targets
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)[np.sort(groups)]
    for size in np.unique(sizes):
        rows = order[sizes == size].reshape(-1, size)
        errors[rows] = np.linalg.solve(inverse[rows[:, :, None], rows[:, None]], errors[rows])
    return errors


def _forward_errors(kernel: np.ndarray, targets: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """With L the Cholesky factor in time order, a block's errors are L[b, b] (L⁻¹ y)[b]."""
    order = np.argsort(blocks, kind="stable")
    factor = np.linalg.cholesky(kernel[np.ix_(order, order)])
    surprises = linalg.solve_triangular(factor, targets[order], lower=True, check_finite=False)
    errors = np.empty_like(targets)
    errors[order] = (factor * (blocks[order] == blocks[order, None])) @ surprises
    return errors
