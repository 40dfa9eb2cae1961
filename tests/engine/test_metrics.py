import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import get_scorer

from widemargin.engine.metrics import metric_named, score

RATIOS = ["f1", "precision", "recall", "jaccard"]
FOR_ANY_CLASSES = ["accuracy", "balanced_accuracy", "matthews_corrcoef"] + [
    f"{name}_{average}" for name in RATIOS for average in ("macro", "micro", "weighted")
]
FOR_NUMBERS = [
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
]


def assert_agrees(name, classes, truth, outputs, weight, spelt=lambda values: values):
    scorer = get_scorer(name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = [
            scorer._sign
            * scorer._score_func(spelt(truth), spelt(row), sample_weight=weight, **scorer._kwargs)
            for row in outputs
        ]
    found = metric_named(name, classes).formula(truth, outputs, weight)
    np.testing.assert_allclose(found, expected, atol=1e-7, err_msg=name)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_metrics_are_scikit_learns(seed, rows):
    rng = np.random.default_rng(seed)
    weight = rng.integers(1, 9, rows) / 4
    truth, guesses = rng.integers(4, size=rows), rng.integers(4, size=(2, rows))
    for name in FOR_ANY_CLASSES:
        assert_agrees(name, np.arange(4), truth, guesses, weight)
    for name in RATIOS:
        for labels in np.array([-1, 1]), np.array([1, 2]):
            assert_agrees(name, labels, truth % 2, guesses % 2, weight, labels.take)
    assert_agrees("roc_auc", np.arange(2), truth % 2, guesses * 0.5, weight)
    for name in FOR_NUMBERS:
        assert_agrees(name, None, truth * 1.0, guesses * 0.7, weight)


@pytest.mark.parametrize("name", ["f1", "roc_auc", "neg_log_loss", "f1_samples"])
def test_other_cases_are_left_to_scikit_learn(name):
    assert metric_named(name, np.arange(3)) is None


def test_one_model_is_scored_from_its_labels():
    truth, guess = ["a", "a", "a", "b"], ["a", "a", "c", "b"]
    assert score("accuracy", truth, guess) == 0.75
    assert score("balanced_accuracy", truth, guess) == pytest.approx(5 / 6)
    assert score("roc_auc", truth, [0.1, 0.9, 0.3, 0.5]) == pytest.approx(2 / 3)
    assert score("neg_mean_absolute_error", [1, 2], [2, 5], weights=[3, 1]) == -1.5


def test_the_squared_correlation_is_numpys():
    truth, guess = np.random.default_rng(0).normal(size=(2, 9))
    expected = np.corrcoef(truth, guess)[0, 1] ** 2
    assert score("squared_correlation", truth, guess) == pytest.approx(expected)
    assert np.isnan(score("squared_correlation", truth, np.ones(9)))
