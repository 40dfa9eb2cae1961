"""How much each feature says about the target, and the one-byte codes that weight it by that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from widemargin import _core

_LARGEST_CODE = 127


@dataclass(frozen=True)
class Target:
    """Orthonormal vectors over the weighted cases, one for each group of consecutive cases.

    A feature's relevance is the share of its variance that lies along them.
    """

    weights: np.ndarray  # these sum to 1
    entries: np.ndarray  # each case's entry in its group's vector, times its weight
    groups: np.ndarray
    clip: float  # features are clipped at so many standard deviations

    @classmethod
    def of_classes(cls, classes: np.ndarray, weights: np.ndarray) -> Self:
        """Relevance is the share of variance between the classes, which must come sorted."""
        weights = weights / weights.sum()
        return cls(weights, weights / np.sqrt(np.bincount(classes, weights))[classes], classes, 2.0)

    @classmethod
    def of_numbers(cls, standardised: np.ndarray, weights: np.ndarray) -> Self:
        """Relevance is the squared correlation. Extreme features are needed for extreme targets."""
        weights = weights / weights.sum()
        return cls(weights, weights * standardised, np.zeros(len(weights), int), 5.0)


def learn_coding(features: np.ndarray, target: Target, threads: int) -> tuple[np.ndarray, float]:
    """Standardise and clip each feature, and multiply it by its relevance.

    Returns the rows centre, scale and limit that `encode` takes, and what a code of 1 stands for.
    """
    measures = np.empty((3, features.shape[1]), np.float32)
    _core.measure_features(
        features, target.weights, target.entries, target.groups, target.clip, measures, threads
    )
    mean, deviation, relevance = measures
    varies = deviation > 1e-6 * np.abs(mean) + 1e-20  # by more than rounding
    relevance *= varies
    step = float(relevance.max(initial=1e-20)) * target.clip / _LARGEST_CODE
    gain = relevance / step
    return np.stack([mean, gain / np.where(varies, deviation, 1), gain * target.clip]), step


def encode(features: np.ndarray, coding: np.ndarray, threads: int) -> np.ndarray:
    codes = np.empty(features.shape, np.int8)
    _core.encode_features(features, coding, codes, threads)
    return codes
