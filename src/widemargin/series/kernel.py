"""The series kernel: a weighted sum of dot products, each of one transform's coded features.

Only one transform's features are held as floats at a time. Since the kernel is a dot product, a
trained SVM folds into one coefficient a feature, and prediction needs no training series.
"""

from dataclasses import dataclass

import numpy as np

from widemargin import _core
from widemargin.progress import report
from widemargin.series.cases import Cases
from widemargin.series.filters import FilterRecipe, Filters
from widemargin.series.quantiles import QuantileRecipe, Quantiles
from widemargin.series.relevance import Target, encode, learn_coding
from widemargin.series.views import Units, Views, typical_units

# Each recipe, with the weight of its part when all features are equally relevant.
RECIPES: list[tuple[FilterRecipe | QuantileRecipe, float]] = [
    (FilterRecipe("convolution", banks=12, taps=9, stretched=True), 4),
    (FilterRecipe("convolution", banks=12, taps=7, slopes=True, standardised=True), 4),
    (FilterRecipe("competing", banks=6, taps=9, standardised=True), 6),
    (FilterRecipe("competing", banks=6, taps=9, slopes=True, stretched=True), 6),
    (FilterRecipe("shape", banks=16, taps=7), 8),
    (FilterRecipe("shape", banks=16, taps=11, standardised=True, stretched=True), 8),
    (FilterRecipe("shape", banks=24, taps=9, slopes=True), 12),
    (FilterRecipe("shapelet", banks=12, taps=9, stretched=True), 4),
    (FilterRecipe("shapelet", banks=12, taps=9, slopes=True, standardised=True), 4),
    (QuantileRecipe(), 2),
    (QuantileRecipe(lags=(5,)), 4),
    (QuantileRecipe(lags=(1, 1)), 2),
    (QuantileRecipe(spectrum=True), 3),
]

_BLOCK = 256  # cases predicted at a time


@dataclass(frozen=True, eq=False)
class Part:
    transform: Filters | Quantiles
    coding: np.ndarray


@dataclass(frozen=True, eq=False)
class Kernel:
    """All that turns a series into codes. Predictions depend on no constant outside it."""

    units: Units
    parts: list[Part]


@dataclass(frozen=True)
class TrainingKernel:
    """A kernel with its matrix over the training cases, the sum of `factor * codes @ codes.T`."""

    kernel: Kernel
    matrix: np.ndarray
    codes: list[np.ndarray]
    factors: list[float]

    def coefficients(self, dual: np.ndarray, threads: int) -> np.ndarray:
        """The rows w for which a series' `codes @ w` is `dual @` its kernel with these cases."""
        blocks = []
        for codes, factor in zip(self.codes, self.factors, strict=True):
            sums = np.zeros((len(dual), codes.shape[1]))
            _core.combine_codes(dual * factor, codes, sums, threads)
            blocks.append(sums.astype(np.float32))
        return np.hstack(blocks)


def learn_kernel(
    cases: Cases, target: Target, random: np.random.Generator, threads: int
) -> TrainingKernel:
    """Draw the transforms, weight their features, and scale the sum to unit variance."""
    matrix = np.zeros((len(cases), len(cases)))
    units = typical_units(cases)
    views = Views(cases, units)
    parts, codes, factors = [], [], []
    for done, (recipe, weight) in enumerate(RECIPES):
        report("Transforming the series", done / len(RECIPES))
        transform = recipe.draw(views, random)
        features = transform.features(views, threads)
        coding, step = learn_coding(features, target, threads)
        parts.append(Part(transform, coding))
        codes.append(encode(features, coding, threads))
        factors.append(weight * step**2 / features.shape[1])
        del features
        _core.add_gram(codes[-1], factors[-1], matrix, threads)
    report("Transforming the series", 1.0)
    variance = float(matrix.diagonal().mean() - matrix.mean()) or 1.0
    matrix /= variance
    factors = [factor / variance for factor in factors]
    return TrainingKernel(Kernel(units, parts), matrix, codes, factors)


def scores(kernel: Kernel, coefficients: np.ndarray, cases: Cases, threads: int) -> np.ndarray:
    """Each case's codes times each row of coefficients."""
    if sum(part.coding.shape[-1] for part in kernel.parts) != coefficients.shape[-1]:
        raise ValueError("the series model is damaged: the coefficients do not match the features")
    result = np.zeros((len(cases), len(coefficients)))
    for start in range(0, len(cases), _BLOCK):
        views = Views(cases.between(start, start + _BLOCK), kernel.units)
        first = 0
        for part in kernel.parts:
            codes = encode(part.transform.features(views, threads), part.coding, threads)
            _core.add_scores(codes, coefficients, first, result[start : start + _BLOCK], threads)
            first += codes.shape[1]
    return result
