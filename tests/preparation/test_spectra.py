import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from scipy.stats import zscore

from widemargin.io.request import Request
from widemargin.io.selection import distinct
from widemargin.preparation import Preparation
from widemargin.preparation.spectra import Spectra, positions_of
from widemargin.preparation.tally import Tally

BANDS = [f"{900 + 2 * k}nm" for k in range(30)]


@pytest.fixture
def spectra():
    random = np.random.default_rng(0)
    values = np.sin(np.arange(30) / 4) * random.uniform(1, 2, (25, 1)) + random.random((25, 30))
    return pd.DataFrame(values, columns=BANDS)


def prepared(train, later, preprocess, **options):
    return Preparation("none", preprocess=preprocess, **options).fit(train).transform(later)


@pytest.mark.parametrize(
    ("names", "positions"),
    [
        (["-1", " 0", "1"], [-1, 0, 1]),
        (["3000.5 cm-1", "2999 cm-1", "1e3 cm-1"], [3000.5, 2999, 1000]),
        (["band-1", "band-2", "band-3"], [1, 2, 3]),
        (["X1,5", "X2,5", "X3,5"], [1.5, 2.5, 3.5]),
        (["1", "3", "2"], None),
        (["a1", "b2", "c3"], None),
        (["1", "2", "3", "fat"], None),
    ],
)
def test_positions_are_told_from_names(names, positions):
    found = positions_of(names)
    assert positions == (found if found is None else found.tolist())


def test_the_range_is_cut_before_snv_and_other_columns_stay(spectra):
    table = spectra.assign(heat=np.arange(25.0))
    expected = np.c_[zscore(spectra.to_numpy()[:, 5:11], axis=1, ddof=1), table["heat"]]
    for limits in "910:920", (920, 909.5):
        assert_allclose(prepared(table, table, "snv", range=limits), expected)


def test_msc_regresses_on_the_mean_of_the_training_rows_alone(spectra):
    train, later = spectra[:10], spectra[10:]
    lines = [np.polyfit(train.mean(), row, 1) for row in later.to_numpy()]
    expected = [(row - b) / a for row, (a, b) in zip(later.to_numpy(), lines, strict=True)]
    assert_allclose(prepared(train, later, "msc"), expected)


def test_savgol_gives_a_parabolas_derivative_across_a_gap():
    places = np.arange(30.0)
    X = np.array([places**2, np.where(places == 9, np.nan, 3 * places)])
    assert_allclose(prepared(X, X, ["savgol:7:2:1"]), [2 * places, [3] * 30], atol=1e-9)


def test_wavelengths_held_as_floats_are_matched_by_name():
    X = pd.DataFrame(np.random.default_rng(0).random((6, 3)), columns=["900", "902", "904"])
    preparation = Preparation().fit(X)
    backwards = X.rename(columns=float).iloc[:, ::-1]
    assert_allclose(preparation.transform(backwards), preparation.transform(X))


def test_a_flat_spectrum_stays_finite(spectra):
    assert_allclose(prepared(spectra, np.full((1, 30), 0.1), "snv"), 0)


def test_names_and_other_numbers_are_no_points_of_a_series(spectra):
    table = spectra.assign(name=list("abcde") * 5, batch=7)
    preparation = Preparation(series=True).fit(table)
    assert_allclose(preparation.transform(table), spectra)
    assert "name, batch" in preparation.notes_[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preprocess": "smooth"}, "must be snv, msc or savgol"),
        ({"preprocess": "savgol:6:2:1"}, "odd WIDTH"),
        ({"preprocess": "savgol:5:2:3"}, "DERIVATIVE of at most"),
        ({"preprocess": "savgol:31:2:1"}, "needs 31 columns"),
        ({"preprocess": 5}, "must be snv, msc or savgol"),
        ({"range": "900"}, "like 500:3100"),
        ({"range": "1:2"}, "from 900 to 958"),
    ],
)
def test_a_wrong_correction_is_refused(spectra, options, message):
    with pytest.raises(ValueError, match=message):
        Preparation(**options).fit(spectra)


@pytest.mark.parametrize("smoothing", ["savgol:5:3:0", "savgol:7:2:1"])
def test_a_flat_spectrum_stays_flat_after_a_filter(spectra, smoothing):
    assert not prepared(spectra, spectra * 0 + 0.7, f"{smoothing},snv").any()


def on_axis(values, axis):
    return pd.DataFrame(values, columns=distinct([f"{x:g}" for x in axis], Request("")))


@pytest.mark.parametrize("settings", [(7, 2, 0), (9, 3, 2), (1, 0, 0), (21, 6, 1)])
@pytest.mark.parametrize(
    "axis", [np.arange(900, 960, 2), np.linspace(4000, 3888, 30).round(), np.arange(30) / 10]
)
def test_on_an_even_axis_savgol_is_scipys_however_the_names_are_rounded(spectra, axis, settings):
    table = on_axis(spectra.to_numpy(), axis)
    found = prepared(table, table, "savgol:{}:{}:{}".format(*settings))
    assert_allclose(found, savgol_filter(table, *settings), atol=1e-8)


@pytest.mark.parametrize(
    "stretches",
    [
        [np.r_[1000:1060:2], np.r_[1400:1430:2]],
        [np.r_[1000:1060:2], np.r_[1064:1130:6]],
        [np.r_[1000:1060:2], np.r_[1059:1069:1]],
        [np.r_[1000:1060:2], np.r_[1045:1105:5]],
        [np.r_[1000:1060:2], np.r_[1050:1080:2]],
        [np.r_[1000:1060:2], np.r_[1058:1080:2]],
        [np.r_[1000:1060:2], np.r_[400:430:2]],
        [np.r_[1000:1060:2], np.r_[1100:1106:2], np.r_[1200:1220:2]],
        [np.r_[1000:1020:2, 1022:1060:2]],
    ],
    ids=["jump", "wider", "finer", "overlap", "twins", "seam", "reversed", "island", "dead band"],
)
def test_a_derivative_follows_the_axis_and_stops_at_cuts(stretches):
    axis = np.concatenate(stretches) - 1000.0
    offsets = np.concatenate([np.full(len(s), 500 * k) for k, s in enumerate(stretches)])
    table = on_axis([axis**2 + offsets], axis + 1000)
    assert_allclose(prepared(table, table, "savgol:7:2:1")[0], 4 * axis, atol=1e-7)


def test_a_derivative_follows_an_axis_that_spreads_out():
    axis = (1e7 / np.linspace(9000, 4000, 40)).round(2)
    table = on_axis([3 * axis], axis)
    assert_allclose(prepared(table, table, "savgol:7:2:1"), 3 * np.median(np.diff(axis)))


def test_gaps_are_filled_along_the_axis_and_within_their_stretch():
    axis = np.r_[10:20:2, 22:32:2, 100:110:2]
    table = on_axis([axis] * 2, axis).astype(float)
    table.iloc[0, [4, 9, 10]] = table.iloc[1, 10:] = np.nan
    expected = [[*axis[:9], 28, 102, *axis[11:]], [*axis[:10], *[30] * 5]]
    assert_allclose(prepared(table, table, "savgol:1:0:0"), expected)


def test_a_range_takes_its_wavelengths_from_both_detectors():
    axis = np.r_[900:1010:2, 991:1100:4]
    table = on_axis([axis], axis).assign(heat=20.0)
    kept = axis[(axis >= 980) & (axis <= 1020)]
    assert_allclose(prepared(table, table, None, range="980:1020")[0, : len(kept)], kept)


def test_a_correction_without_an_axis_goes_by_columns():
    table = on_axis(np.random.default_rng(0).random((2, 20)), np.r_[0:10, 50:60])
    found = Spectra(list(table), ["savgol:5:2:1"], []).apply(table, Tally())
    assert_allclose(found, savgol_filter(table, 5, 2, 1))
