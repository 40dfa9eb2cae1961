"""The series kernel: a weighted sum of dot products, each of one transform's coded features.

Only one part's features are held as floats at a time. Since the kernel is a dot product, a
trained SVM folds into one coefficient a feature, and prediction needs no training series.
"""

from dataclasses import dataclass

import numpy as np

from widemargin import _core
from widemargin.engine.relevance import Contrasts
from widemargin.progress import report
from widemargin.series.cases import Cases
from widemargin.series.codes import Codes
from widemargin.series.coding import encode, learn_coding
from widemargin.series.filters import FilterRecipe, Filters
from widemargin.series.quantiles import QuantileRecipe, Quantiles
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
_MOST_FLOATS = 2**26  # features of all the training cases that are held at a time


@dataclass(frozen=True, eq=False)
class Part:
    transform: Filters | Quantiles
    coding: np.ndarray


@dataclass(frozen=True, eq=False)
class Kernel:
    """All that turns a series into codes. Predictions depend on no constant outside it."""

    units: Units
    parts: list[Part]


def learn_kernel(
    cases: Cases, contrasts: Contrasts, random: np.random.Generator, threads: int
) -> tuple[Kernel, Codes]:
    """Draw the transforms, weight their features, and code the cases.

    A transform with too many floats becomes several parts, each of some of its features.
    """
    units = typical_units(cases)
    views = Views(cases, units)
    parts, codes, factors = [], [], []
    for done, (recipe, weight) in enumerate(RECIPES):
        report("Transforming the series", done / len(RECIPES))
        whole = recipe.draw(views, random)
        for transform in whole.split(1 + len(cases) * whole.width // _MOST_FLOATS):
            features = transform.features(views, threads)
            coding, step = learn_coding(features, contrasts, threads)
            parts.append(Part(transform, coding))
            codes.append(encode(features, coding, threads))
            factors.append(weight * step**2 / whole.width)
            del features
    report("Transforming the series", 1.0)
    return Kernel(units, parts), Codes(codes, np.array(factors))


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
