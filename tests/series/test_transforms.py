"""Each routine of the core is held to a plain NumPy version."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from widemargin import _core
from widemargin.engine.relevance import Contrasts
from widemargin.engine.samples import Samples
from widemargin.series.cases import as_cases
from widemargin.series.coding import clip_for, encode, learn_coding
from widemargin.series.filters import FilterRecipe, random_windows
from widemargin.series.quantiles import QuantileRecipe
from widemargin.series.views import Views, typical_units


def views_of(X):
    cases = as_cases(X)
    return Views(cases, typical_units(cases))


def plain_windows(series, taps, dilation, stride, lag, padded):
    """(windows, channels, taps)"""
    x = series[:, lag:] - series[:, : max(series.shape[1] - lag, 0)] if lag else series
    span, length = (taps - 1) * dilation, x.shape[1]
    if padded or length <= span:
        x = np.pad(x, [(0, 0), (span // 2, span - span // 2 + (length == 0))])
    starts = range(0, x.shape[1] - span, stride)
    return np.array([x[:, start : start + span + 1 : dilation] for start in starts], float)


def longest_run(flags):
    edges = np.flatnonzero(np.diff(np.r_[0, flags, 0]))
    return max(edges[1::2] - edges[::2], default=0)


def plain_bank(kind, windows, weights, thresholds, floors):
    """The features, and the margin by which each filter's counts escape rounding."""
    if kind == "shape":
        windows = windows - windows.mean(axis=2, keepdims=True)
        windows = windows / np.sqrt(windows.var(axis=2, keepdims=True) + floors[:, None])
    if kind in ("shape", "shapelet"):
        squares = ((windows[..., None] - weights) ** 2).sum(axis=(1, 2))
        responses = ((weights**2).sum(axis=(0, 1)) - squares) / 2
    else:
        responses = np.einsum("wct,ctf->wf", windows, weights)
    if kind == "competing":
        rivals = responses.reshape(len(windows), 8, 16)
        shares = [
            (rivals == best(rivals, axis=1, keepdims=True)).mean(0) for best in (np.max, np.min)
        ]
        gaps = np.diff(np.sort(rivals, axis=1), axis=1)[windows.any(axis=(1, 2))][:, [0, -1]]
        return np.sqrt(shares).reshape(2, 128), np.tile(gaps.min(axis=(0, 1), initial=1), 8)
    over = responses > thresholds
    hits = np.maximum(over.sum(axis=0), 1)
    excess = (over * (responses - thresholds)).sum(axis=0) / hits
    features = [responses.max(axis=0), responses.min(axis=0), over.mean(axis=0), excess]
    if kind == "convolution":
        places = (np.arange(len(windows)) + 0.5) / len(windows) - 0.5
        features += [places @ over / hits, [longest_run(flags) / len(flags) for flags in over.T]]
    else:
        features[0] = np.sqrt(squares.min(axis=0))
    return np.array(features), np.abs(responses - thresholds).min(axis=0)


@pytest.mark.parametrize("kind", ["convolution", "competing", "shapelet", "shape"])
@pytest.mark.parametrize("slopes", [False, True])
@pytest.mark.parametrize(("n_channels", "length"), [(1, 40), (10, 130), (2, 1100)])
def test_filters_match_numpy(kind, slopes, n_channels, length):
    random = np.random.default_rng(0)
    training = views_of(random.normal(size=(4, n_channels, length)))
    filters = FilterRecipe(kind, banks=4, taps=7, slopes=slopes).draw(training, random)
    views = views_of([random.normal(size=(n_channels, n)) for n in (1, 2, 17, 96, 97, length)])
    features = filters.features(views, threads=2).reshape(len(views), 4, -1)

    compared = []
    ends = np.cumsum(filters.layout[:, 0])
    for bank, (width, *layout) in enumerate(filters.layout):
        rows = slice(ends[bank] - width, ends[bank])
        for case in range(len(views)):
            series = views.get(False, False)[case][filters.channels[rows]]
            expected, margin = plain_bank(
                kind,
                plain_windows(series, 7, *layout),
                filters.weights[rows].astype(float),
                filters.thresholds[bank],
                filters.floors[rows],
            )
            clear = margin > (2e-6 if kind in ("convolution", "competing") else 5e-5)
            found = features[case, bank].reshape(expected.shape)
            assert_allclose(found[:, clear], expected[:, clear], rtol=1e-4, atol=1e-4)
            compared.append(clear.mean())
    assert np.mean(compared) > 0.8


def test_random_windows_are_windows_that_the_filters_read():
    random = np.random.default_rng(0)
    cases = as_cases([random.normal(size=(3, n)) for n in (1, 5, 30)])
    layout = np.array([[2, 3, 1, 0, 1], [1, 2, 1, 2, 0]])
    channels = np.array([2, 0, 1])
    windows = random_windows(cases, layout, channels, 5, 50, random)
    for bank, rows in enumerate([[0, 1], [2]]):
        every = np.vstack(
            [plain_windows(cases[i][channels[rows]], 5, *layout[bank, 1:]) for i in range(3)]
        )
        assert (every[..., None] == windows[rows]).all(axis=(1, 2)).any(axis=0).all()


@pytest.mark.parametrize("kind", ["shape", "shapelet"])
def test_a_shapelet_is_at_distance_zero_from_the_series_it_came_from(kind):
    random = np.random.default_rng(0)
    views = views_of(random.normal(size=(2, 3, 50)))
    filters = FilterRecipe(kind, banks=5, taps=9, slopes=True).draw(views, random)
    distances = filters.features(views, 1).reshape(2, 5, 4, 32)[:, :, 0]
    assert distances.min(axis=0).max() < 0.02
    assert np.median(distances.max(axis=0)) > 1


def differences(values, lag):
    lag = max(1, min(lag, values.shape[-1] // 4))
    return values[..., lag:] - values[..., :-lag] if values.shape[-1] > 1 else values


SIGNALS = {
    QuantileRecipe(): lambda values: values,
    QuantileRecipe(lags=(5,)): lambda values: differences(values, 5),
    QuantileRecipe(lags=(1, 1)): lambda values: differences(differences(values, 1), 1),
    QuantileRecipe(spectrum=True): lambda values: np.abs(np.fft.rfft(values.astype(float))),
}


@given(st.sampled_from(list(SIGNALS)), st.integers(1, 20), st.integers(1, 3), st.integers(1, 300))
def test_quantiles_match_numpy(recipe, n_cases, n_channels, length):
    random = np.random.default_rng(length)
    views = views_of(random.normal(size=(n_cases, n_channels, length)))
    quantiles = recipe.draw(views, random)
    values = SIGNALS[recipe](views.get(False, True).values.reshape(n_channels, n_cases, length))
    expected = []
    for channel, start, stop, count in quantiles.intervals:
        ordered = np.sort(values[channel, :, start:stop]).astype(float)
        last = stop - start - 1
        ranks = np.arange(count) * last // (count - 1) if count > 1 else [(last + 1) // 2]
        expected.append(ordered[:, ranks] - np.outer(ordered.mean(axis=1), np.arange(count) % 2))
    assert_allclose(quantiles.features(views, 2), np.hstack(expected), atol=1e-5)


@given(st.integers(6, 40), st.integers(2, 300), st.booleans())
def test_codes_are_clipped_standard_scores_times_relevance(n_cases, n_features, classify):
    random = np.random.default_rng(n_features)
    features = (5 + random.standard_t(3, size=(n_cases, n_features))).astype(np.float32)
    features[:, 0] = 0.1
    weights = random.uniform(0.5, 2, n_cases)
    weights /= weights.sum()
    if classify:
        classes = np.arange(n_cases) * 3 // n_cases
        samples, design = Samples(None, classes, weights, classes=np.arange(3)), np.eye(3)[classes]
    else:
        y = random.normal(size=n_cases)
        y = (y - weights @ y) / np.sqrt(np.cov(y, aweights=weights, ddof=0))
        samples, design = Samples(None, y, weights), np.c_[y, np.ones(n_cases)]
    contrasts = Contrasts.of(samples)
    clip = clip_for(contrasts)

    centred = features[:, 1:] - weights @ features[:, 1:]
    z = np.clip(centred / np.sqrt(weights @ centred**2), -clip, clip)
    root = np.sqrt(weights)[:, None]
    residual = np.linalg.lstsq(root * design, root * z)[1]
    relevance = 1 - residual / (weights @ (z - weights @ z) ** 2)

    coding, step = learn_coding(features, contrasts, threads=2)
    codes = encode(features, coding, threads=2)
    assert not codes[:, 0].any()
    assert_allclose(codes[:, 1:] * step, z * relevance, rtol=0, atol=0.51 * step)


@given(st.integers(1, 110), st.integers(1, 2500))
def test_products_of_codes_match_numpy(n_cases, n_features):
    random = np.random.default_rng(n_features)
    codes = random.integers(-127, 128, (n_cases, n_features), dtype=np.int8)
    plain = codes.astype(float)

    gram = np.ones((n_cases, n_cases))
    _core.add_gram(codes, 0.5, gram, 2)
    assert_array_equal(gram, 1 + 0.5 * plain @ plain.T)

    factors, sums = random.normal(size=(3, n_cases)), np.zeros((3, n_features))
    _core.combine_codes(factors, codes, sums, 2)
    assert_allclose(sums, factors @ plain, atol=1e-9)

    weights, scores = random.normal(size=(3, n_features + 9)).astype("f4"), np.ones((n_cases, 3))
    _core.add_scores(codes, weights, 4, scores, 2)
    assert_allclose(scores, 1 + plain @ weights[:, 4:-5].T, atol=0.02)


def test_the_kernel_matrix_does_not_overflow():
    gram = np.zeros((2, 2))
    _core.add_gram(np.full((2, 200_000), -127, np.int8), 1.0, gram, 1)
    assert_array_equal(gram, 200_000 * 127**2)


def test_the_baseline_instruction_set_passes_too():
    if _core.instruction_set() == "baseline":
        pytest.skip("the other tests ran on it")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", __file__, "-k", "not baseline and not 1100"],
        env=os.environ | {"WIDEMARGIN_SIMD": "baseline"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout


FEATURES_OF_FLAT_ENDINGS = """
import sys
import numpy as np
from widemargin.series.cases import as_cases
from widemargin.series.kernel import RECIPES
from widemargin.series.views import Views, typical_units

random = np.random.default_rng(0)
X = random.normal(size=(8, 2, 40))
X[:, :, 8:] = X[:, :, 8:9]
views = Views(as_cases(X), typical_units(as_cases(X)))
transforms = [recipe.draw(views, random) for recipe, _ in RECIPES]
np.save(sys.argv[1], np.hstack([each.features(views, 1) for each in transforms]))
"""


def test_features_are_the_same_on_every_instruction_set(tmp_path):
    """Along a flat stretch a response equals its threshold, so one rounding decides a count."""
    names = ["baseline", "avx2", "avx512"]
    names = names[: names.index(_core.instruction_set()) + 1]
    for name in names:
        command = [sys.executable, "-c", FEATURES_OF_FLAT_ENDINGS, tmp_path / name]
        subprocess.run(command, env=os.environ | {"WIDEMARGIN_SIMD": name}, check=True)
        assert_array_equal(np.load(tmp_path / f"{name}.npy"), np.load(tmp_path / "baseline.npy"))
