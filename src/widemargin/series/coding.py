"""The one-byte codes of a series' features, each weighted by its relevance to the target."""

import numpy as np

from widemargin import _core
from widemargin.engine.relevance import Contrasts

_LARGEST_CODE = 127


def clip_for(contrasts: Contrasts) -> float:
    """In standard deviations. Extreme features are needed for extreme numbers."""
    return 2.0 if contrasts.of_classes else 5.0


def learn_coding(
    features: np.ndarray, contrasts: Contrasts, threads: int
) -> tuple[np.ndarray, float]:
    """Standardise and clip each feature, and multiply it by its relevance.

    The core measures that after clipping, and needs the cases of each class to be consecutive.
    Returns the rows centre, scale and limit that `encode` takes, and what a code of 1 stands for.
    """
    clip = clip_for(contrasts)
    weights, each, vector = contrasts.weights, np.atleast_2d(contrasts.entries), contrasts.vector
    measures = np.empty((len(each), 3, features.shape[1]), np.float32)
    for entries, own in zip(each, measures, strict=True):
        _core.measure_features(features, weights, entries, vector, clip, own, threads)
    # A feature counts for as much as the target that it tells most of.
    mean, deviation, relevance = *measures[0, :2], measures[:, 2].max(axis=0)
    varies = deviation > 1e-6 * np.abs(mean) + 1e-20  # by more than rounding
    relevance *= varies
    step = float(relevance.max(initial=1e-20)) * clip / _LARGEST_CODE
    gain = relevance / step
    return np.stack([mean, gain / np.where(varies, deviation, 1), gain * clip]), step


def encode(features: np.ndarray, coding: np.ndarray, threads: int) -> np.ndarray:
    codes = np.empty(features.shape, np.int8)
    _core.encode_features(features, coding, codes, threads)
    return codes
