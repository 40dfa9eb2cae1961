"""Whole numbers are a quantity if they count something, and classes if they are codes."""

import numpy as np
import pytest

from widemargin import train

FIXED = {"kernel": "linear", "C": 1}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("effect", [0, 0.5])
def test_a_count_is_a_quantity(seed, effect):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 3))
    counts = rng.poisson(2 * np.exp(effect * X[:, 0]))
    assert train(X, counts, **FIXED).task == "regression"
    assert train(X, counts, task="classification", **FIXED).task == "classification"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shares", [np.ones(10), np.arange(10.0, 0, -1)])
def test_codes_are_classes_however_their_sizes_fall(seed, shares):
    rng = np.random.default_rng(seed)
    codes = rng.choice(10, 400, p=shares / shares.sum())
    X = 2 * rng.normal(size=(10, 6))[codes] + rng.normal(size=(400, 6))
    assert train(X, codes, **FIXED).task == "classification"


def test_a_short_scale_of_grades_stays_classes():
    X = np.random.default_rng(0).normal(size=(200, 3))
    assert train(X, np.clip(np.rint(3 + X[:, 0]), 1, 5), **FIXED).task == "classification"
