import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import check_estimator

from widemargin.methods.rivals import discretisation
from widemargin.methods.rivals.bayes_network import BayesNetwork
from widemargin.methods.rivals.discretisation import cut_points


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def plain_cuts(values, labels):
    """The recursion as Fayyad and Irani state it, in bits."""
    distinct, n = np.unique(values), len(values)
    if len(distinct) < 2:
        return []

    def remaining(cut):
        return sum(side.sum() / n * entropy(labels[side]) for side in (values < cut, values > cut))

    cut = min((distinct[1:] + distinct[:-1]) / 2, key=lambda cut: round(remaining(cut), 11))
    sides = values < cut, values > cut
    delta = math.log2(3 ** len(set(labels)) - 2) - len(set(labels)) * entropy(labels)
    delta += sum(len(set(labels[side])) * entropy(labels[side]) for side in sides)
    if entropy(labels) - remaining(cut) <= (math.log2(len(distinct) - 1) + delta) / n:
        return []
    left, right = (plain_cuts(values[side], labels[side]) for side in sides)
    return [*left, cut, *right]


def rounded_blobs(seed, n=90, n_classes=3):
    """Columns of varying use, with ties, zeros and negative values."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % n_classes)
    X = np.round((y[:, None] - 1) * [3, 1.5, 0.7, 0, -2] + rng.normal(size=(n, 5)), 1)
    X[:, 4] *= rng.random(n) < 0.6
    return X, y


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(6, 90), st.integers(2, 5))
def test_cuts_are_those_of_the_plain_recursion(seed, n, n_classes):
    X, y = rounded_blobs(seed, n, n_classes)
    for found in cut_points(X, y), cut_points(sparse.csc_array(X), y):
        for column in range(X.shape[1]):
            assert list(found.get(column, [])) == pytest.approx(plain_cuts(X[:, column], y))


def test_blocks_change_no_cut(monkeypatch):
    X, y = rounded_blobs(0)
    whole = cut_points(X, y)
    monkeypatch.setattr(discretisation, "_BLOCK", 400)
    assert len(whole[0]) == 2
    np.testing.assert_equal(cut_points(X, y), whole)


def test_neighbouring_floats_are_told_apart():
    low = np.nextafter(1.0, 2)
    X, y = np.repeat([[low], [np.nextafter(low, 2)]], 10, axis=0), np.repeat([0, 1], 10)
    assert BayesNetwork().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_probabilities_are_those_of_categorical_naive_bayes(form):
    X, y = rounded_blobs(1, n=100)
    colour = (y + np.random.default_rng(0).integers(0, 2, len(y))) % 3
    states = np.transpose([*(np.digitize(x, plain_cuts(x, y), right=True) for x in X.T), colour])
    prior = (np.bincount(y) + 0.5) / (len(y) + 1.5)
    expected = CategoricalNB(alpha=0.5, class_prior=prior).fit(states, y).predict_proba(states)

    X = form(np.c_[X, np.eye(3)[colour]])
    found = BayesNetwork(categories=[[5, 6, 7]]).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_an_unseen_category_leaves_the_prior():
    model = BayesNetwork(categories=[[0, 1]]).fit([[1, 0], [1, 0], [0, 1]], ["a", "a", "b"])
    np.testing.assert_allclose(model.predict_proba([[0, 0]]), [[2.5 / 4, 1.5 / 4]])


def test_it_is_a_scikit_learn_estimator():
    check_estimator(BayesNetwork(), on_skip=None)
