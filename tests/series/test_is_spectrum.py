"""Which tables count as spectra."""

import numpy as np
import pytest
import scipy.sparse as sp

from widemargin.series.spectra import is_spectrum

rng = np.random.default_rng(0)
NOISE = rng.normal(size=(100, 120))
SMOOTH = rng.normal(size=(100, 6)) @ np.cos(np.outer(np.arange(6), np.linspace(0, np.pi, 120)))
ROUGH = SMOOTH + 0.6 * NOISE


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        (None, [True, False, False]),
        (np.arange(1.0, 121), [True, False, False]),
        (np.arange(400.0, 520), [True, True, False]),
        (np.arange(1240.0, 1000, -2), [True, True, True]),
    ],
    ids=["no names", "names that count", "steps of 1", "steps of 2"],
)
def test_names_lower_the_evidence_needed(positions, expected):
    assert [is_spectrum(X, positions) for X in (SMOOTH, ROUGH, NOISE)] == expected


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    assert is_spectrum(SMOOTH * unit)


@pytest.mark.parametrize(
    "X",
    [
        rng.permutation(SMOOTH, axis=1),
        NOISE[:, :1] + 0.01 * NOISE,
        np.outer(NOISE[:, 0], np.arange(1, 121)),
        np.hstack([NOISE[:, :40], np.zeros((100, 80))]),
        SMOOTH[:, :20],
        SMOOTH[:1],
        sp.csr_array(SMOOTH),
    ],
    ids=["shuffled", "all alike", "multiples", "mostly constant", "narrow", "one row", "sparse"],
)
def test_these_are_no_spectra(X):
    assert not is_spectrum(X)
