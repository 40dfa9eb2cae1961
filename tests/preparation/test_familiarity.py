import numpy as np
import pytest
from scipy import sparse

from widemargin import train

FIXED = {"C": 1, "gamma": 0.1}


def spectra(count, seed):
    random, axis = np.random.default_rng(seed), np.linspace(0, 1, 200)
    peaks = np.exp(-(((axis - np.array([[0.2], [0.5], [0.8]])) / 0.05) ** 2))
    return 1 + random.normal(1, 0.1, (count, 3)) @ peaks + random.normal(0, 0.003, (count, 200))


@pytest.mark.parametrize("options", [FIXED, {"kernel": "series"}, {"scaling": "none", **FIXED}])
def test_an_empty_or_reversed_spectrum_is_flagged_and_new_ones_seldom(options):
    model, new = train(spectra(60, 0), np.arange(60) % 2, **options), spectra(300, 1)
    assert model.is_unfamiliar(np.array([new[0] * 0, 2 - new[0], 3 * new[0]])).all()
    assert model.is_unfamiliar(new).mean() < 0.02


@pytest.mark.parametrize("width", [1, 5, 300])
def test_replicates_do_not_make_new_samples_seem_strange(width):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, width)).repeat(10, axis=0) + random.normal(0, 0.01, (400, width))
    model = train(X, np.arange(400) // 10 % 2, **FIXED)
    assert model.is_unfamiliar(random.normal(size=(1000, width))).mean() < 0.02


def test_a_row_between_the_training_rows_is_flagged_though_each_value_is_in_range():
    X = np.random.default_rng(0).normal(0, 0.05, (200, 2)) + np.arange(200)[:, None] % 2
    flags = train(X, np.arange(200) % 2, **FIXED).is_unfamiliar([[-0.1, 1.1], [1, 1]])
    assert flags.tolist() == [True, False]


def test_the_learnt_kernel_sees_a_strange_value_in_a_column_of_small_units():
    X = np.random.default_rng(0).normal(size=(60, 2)) * [1e4, 1e-3]
    model = train(X, X[:, 1] > 0, kernel="auto")
    assert model.is_unfamiliar([[0, 0.1], [1e4, 1e-3]]).tolist() == [True, False]


def test_a_rare_kind_of_training_row_stays_familiar_in_large_data():
    X = np.random.default_rng(0).normal(size=(6000, 3))
    X[:3] += 40 * np.eye(3)
    model = train(X, X[:, 0] > 0, **FIXED)
    assert len(model.familiar.points) < 1100
    assert not model.is_unfamiliar(X).any()


def test_sparse_rows_are_flagged_too():
    X = sparse.random(400, 500, density=0.05, random_state=0, format="csr")
    model = train(X[:200], np.arange(200) % 2, **FIXED)
    assert model.is_unfamiliar(X[200:]).mean() < 0.02
    assert model.is_unfamiliar(10 * X[200:]).all()
