import copy
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from widemargin import SeriesSVC, SeriesSVR, _core, certify, load, read, save
from widemargin.engine.relevance import Contrasts
from widemargin.engine.samples import Samples
from widemargin.progress import listening
from widemargin.series.cases import as_cases, distinct
from widemargin.series.kernel import learn_kernel


def waves(count, length=60, seed=0, n_classes=3, noise=0.3):
    """Sine waves of any phase, whose period tells the class."""
    random = np.random.default_rng(seed)
    y = np.arange(count) % n_classes
    angles = np.arange(length) / (1 + y[:, None]) + random.uniform(0, 7, (count, 1))
    return np.sin(angles) + noise * random.normal(size=(count, length)), y


@pytest.fixture(scope="module")
def model():
    return SeriesSVC().fit(*waves(30))


@parametrize_with_checks([SeriesSVC(), SeriesSVR()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_folded_model_is_the_svm_of_the_kernel_matrix(n_classes):
    X, y = waves(45, n_classes=n_classes, noise=2)
    ours = SeriesSVC(C=1, tol=1e-8).fit(X, y)
    rows, weights = distinct(as_cases(X), y, np.ones(len(y)))
    contrasts = Contrasts.of(Samples(None, y[rows], weights, classes=ours.classes_))
    random = np.random.default_rng(ours._seed())
    _, codes = learn_kernel(as_cases(X[rows]), contrasts, random, threads=1)
    matrix = codes.matrix(np.arange(len(rows)), threads=1)
    matrix /= matrix.diagonal().mean() - matrix.mean()

    theirs = OneVsRestClassifier(sklearn.svm.SVC(C=1, kernel="precomputed", tol=1e-8))
    expected = theirs.fit(matrix, y[rows]).decision_function(matrix)
    assert_allclose(ours.decision_function(X[rows]), expected, atol=1e-4)
    supports = np.concatenate([rows[one.support_] for one in theirs.estimators_])
    assert set(ours.support_) == set(supports)


def test_threads_batches_and_row_order_change_nothing():
    X, y = waves(300, length=40)
    X = [x[: 25 + i % 16] for i, x in enumerate(X)]
    expected = SeriesSVC(n_jobs=1).fit(X[:70], y[:70]).decision_function(X)
    other = SeriesSVC(n_jobs=4).fit(X[69::-1], y[69::-1])
    assert_array_equal(other.decision_function(X), expected)
    for case in (0, 15, 255, 299):
        assert_array_equal(other.decision_function([X[case]])[0], expected[case])


def test_the_seed_decides_the_filters(model):
    X, y = waves(30)
    assert_array_equal(SeriesSVC().fit(X, y).coef_, model.coef_)
    assert not np.allclose(SeriesSVC(random_state=1).fit(X, y).coef_, model.coef_)


def with_gaps(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.15, np.nan, X)


def among_noise(X):
    channels = np.random.default_rng(0).normal(0, 1000, (len(X), 20, X.shape[1]))
    channels[:, 13] = X
    return channels


def with_dead_channels(X):
    channels = np.stack([np.full_like(X, 0.1), X, np.full_like(X, np.nan), X], axis=1)
    channels[::4, 3] = np.nan
    return channels


@pytest.mark.parametrize(
    "change",
    [
        with_gaps,
        among_noise,
        with_dead_channels,
        pytest.param(lambda X: [x[: 25 + i * 7 % 35] for i, x in enumerate(X)], id="unequal"),
        pytest.param(lambda X: X * 1e-200, id="tiny"),
        pytest.param(lambda X: X * 1e200, id="huge"),
        pytest.param(lambda X: X + 1e9, id="offset"),
        pytest.param(lambda X: X + 1e3 * np.sin(np.arange(len(X)))[:, None], id="levels"),
        pytest.param(lambda X: X * 100 ** np.sin(np.arange(len(X)))[:, None], id="sizes"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_series_are_still_classified(change):
    X, y = waves(90)
    X = change(X)
    assert SeriesSVC().fit(X[:30], y[:30]).score(X[30:], y[30:]) >= 0.95


@pytest.mark.parametrize("length", [1, 2, 3, 8])
@pytest.mark.filterwarnings("error")
def test_very_short_series(length):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, length)) + 6 * y[:, None]
    assert SeriesSVC().fit(X[:20], y[:20]).score(X[20:], y[20:]) >= 0.95


def test_very_long_series_with_two_cases_a_class():
    X, y = waves(12, length=10_000)
    assert SeriesSVC().fit(X[:6], y[:6]).score(X[6:], y[6:]) == 1


@pytest.mark.filterwarnings("error")
def test_identical_series_give_the_commonest_class_or_the_constant():
    X = np.ones((5, 20))
    assert SeriesSVC().fit(X, list("abbba")).predict(X[:1]) == ["b"]
    assert_allclose(
        SeriesSVR().fit(waves(5)[0], [7] * 5).predict(waves(2, seed=1)[0]), 7, atol=0.02
    )


def test_class_weights_move_the_boundary():
    X, y = waves(260, n_classes=2, noise=2.5)
    shares = [
        SeriesSVC(class_weight={1: weight}).fit(X[:60], y[:60]).predict(X[60:]).mean()
        for weight in (0.01, 1, 100)
    ]
    assert shares[0] + 0.1 < shares[1] < shares[2] - 0.1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_balanced_weights_divide_the_odds_by_the_class_sizes(n_classes):
    X, y = waves(30, n_classes=n_classes, noise=2)
    kept = (y != 1) | (np.arange(30) < 10)
    plain, balanced = (
        SeriesSVC(class_weight=weight).fit(X[kept], y[kept]).predict_proba(X)
        for weight in (None, "balanced")
    )
    odds = plain / np.bincount(y[kept])
    assert_allclose(balanced, odds / odds.sum(axis=1, keepdims=True))


def test_probabilities_are_sure_only_when_there_is_something_to_learn(model):
    X, y = waves(260, seed=1)
    assert log_loss(y, model.predict_proba(X)) < 0.1
    assert SeriesSVC(probability=True).fit(*waves(30)).sharpness_ > model.sharpness_

    noise = np.random.default_rng(0).normal(size=X.shape)
    calibrated = SeriesSVC(probability=True).fit(noise[:60], y[:60])
    assert log_loss(y[60:], calibrated.predict_proba(noise[60:])) < 1.05 * np.log(3)


def test_calibration_copes_with_a_class_of_one():
    X, y = waves(4)
    probabilities = SeriesSVC(probability=True).fit(X, y).predict_proba(X)
    assert_array_equal(probabilities.argmax(axis=1), y)


def test_regression_finds_a_frequency_in_any_units():
    random = np.random.default_rng(0)
    y = random.uniform(0.2, 1, 120)
    X = np.sin(np.outer(y, np.arange(80)) + random.uniform(0, 7, (120, 1)))
    fitted = SeriesSVR().fit(X[:60], y[:60])
    assert fitted.score(X[60:], y[60:]) > 0.99
    rescaled = SeriesSVR().fit(X[:60], 1e6 * y[:60] + 1e9).predict(X[60:])
    assert_allclose((rescaled - 1e9) / 1e6, fitted.predict(X[60:]), atol=2e-3)


def test_series_unlike_the_training_ones_are_refused(model):
    X, y = waves(6)
    with pytest.raises(ValueError, match="2 channels, but SeriesSVC was trained on 1"):
        model.predict(np.stack([X, X], axis=1))
    with pytest.raises(ValueError, match=r"50 features.*expecting 60"):
        model.predict(X[:, :50])
    assert_array_equal(model.predict(list(X[:, :50])), y)
    frame = pd.DataFrame(X).add_prefix("t")
    with pytest.raises(ValueError, match="same order"):
        SeriesSVC().fit(frame, y).predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize(
    "estimator",
    [
        SeriesSVC(C=0),
        SeriesSVC(tol="small"),
        SeriesSVC(n_jobs=0),
        SeriesSVC(probability="yes"),
        SeriesSVC(class_weight={0: -1}),
        SeriesSVC(class_weight="even"),
        SeriesSVR(epsilon=-1),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(estimator):
    name = repr(estimator).split("(")[1].split("=")[0]
    with pytest.raises(ValueError, match=name):
        estimator.fit(*waves(6))


def test_a_saved_model_predicts_the_same(model, tmp_path):
    X, y = waves(9, seed=1)
    save(model, tmp_path / "classifier")
    assert_array_equal(load(tmp_path / "classifier").predict_proba(X), model.predict_proba(X))
    regressor = SeriesSVR().fit(X, y)
    save(regressor, tmp_path / "regressor")
    assert_array_equal(load(tmp_path / "regressor").predict(X), regressor.predict(X))


def arrays_in(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, np.ndarray):
            yield holder, key
        elif hasattr(value, "__dict__"):
            yield from arrays_in(vars(value))


def test_inconsistent_state_raises(model):
    X, damaged = waves(1)[0], copy.deepcopy(model)
    places = [*arrays_in(damaged.kernel_.parts)]
    places += [(vars(damaged), name) for name in ("coef_", "intercept_", "classes_")]
    for holder, key in places:
        sound = holder[key]
        edits = [sound[:-1], sound[..., :-1], sound[None]]
        if key in ("layout", "channels", "intervals"):
            edits += [sound + 10**6, -sound - 1]
        for holder[key] in edits:
            with pytest.raises((ValueError, TypeError, IndexError)):
                damaged.predict(X)
        holder[key] = sound
    assert_array_equal(damaged.predict(X), model.predict(X))


def test_ctrl_c_stops_the_core_part_way():
    codes, gram = np.ones((3000, 20_000), np.int8), np.zeros((3000, 3000))

    def interrupt_once_started():
        while not gram[-1, 0]:
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt_once_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        _core.add_gram(codes, 1.0, gram, 1)
    assert gram[0, 0] == 0


def test_a_fit_reports_its_progress():
    heard = []
    with listening(lambda stage, fraction: heard.append((stage, fraction))):
        SeriesSVC().fit(*waves(6))
    fractions = [fraction for stage, fraction in heard if "series" in stage]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


@pytest.mark.parametrize(
    ("name", "channel", "least"), [("Epilepsy", 1, 0.97), ("BasicMotions", 6, 1.0)]
)
def test_single_channels_of_the_paper(shared, name, channel, least):
    stem = shared / "data" / "paper" / name / f"{name}Dimension{channel}"
    train, test = read(f"{stem}_TRAIN.arff"), read(f"{stem}_TEST.arff")
    assert SeriesSVC().fit(train.X, train.y).score(test.X, test.y) >= least


def test_series_with_time_before_channels_are_queried():
    X, y = waves(6)
    with pytest.warns(UserWarning, match="60 channels of length 1"):
        SeriesSVC().fit(X[:, :, None], y)


def test_a_target_is_fitted_in_any_units_or_refused():
    X, y = waves(6)
    expected = SeriesSVR().fit(X, y).predict(X)
    for unit in 1e-25, 4e24:
        assert_allclose(SeriesSVR().fit(X, y * unit).predict(X) / unit, expected, atol=1e-2)
    for unit in 1e-60, 1e60:
        with pytest.raises(ValueError, match="rescale"):
            SeriesSVR().fit(X, y * unit)


@pytest.mark.parametrize(("model", "bad"), [(SeriesSVC(), [0] * 12), (SeriesSVR(), [0, 1e40] * 6)])
def test_a_failed_refit_keeps_the_model(model, bad):
    X = np.random.default_rng(0).normal(size=(12, 30))
    before = model.fit(X, np.arange(12) % 2).predict(X)
    with pytest.raises(ValueError, match=r"class|rescale"):
        model.fit(X[:, :20], bad)
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("kind", [SeriesSVC, SeriesSVR])
def test_a_model_is_certified_and_one_that_was_spoilt_is_not(kind):
    X, y = waves(24)
    X, y, weights = np.vstack([X, X[:3]]), np.r_[y, y[:3]], 1 + np.arange(27) % 2
    model = kind(C=0.5).fit(X, y, weights)
    assert certify(model, X, y, weights).kkt_violation <= model.tol
    model.coef_ *= 1.1
    assert certify(model, X, y, weights).kkt_violation > 10 * model.tol
