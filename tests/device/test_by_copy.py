"""What runs on the processor takes a copy of arrays on a device, and gives the same model."""

import numpy as np
import pytest

from widemargin import (
    SVC,
    SVR,
    SeriesSVC,
    SeriesSVR,
    certify,
    compare,
    compress,
    evaluate,
    explain,
    predict,
    train,
)
from widemargin.device.arrays import to_host

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
Y, WEIGHTS, GROUPS = 1.0 * (X[:, 0] > 0), 1.0 + np.arange(40) % 2, np.arange(40.0) // 2
SERIES = RANDOM.normal(size=(8, 2, 12))
QUICK = {"C": 1, "gamma": 0.5}


@pytest.mark.parametrize("kind", [SeriesSVC, SeriesSVR])
def test_the_series_kernel_answers_on_the_device(put, kind):
    y, weights, given = np.arange(8.0) % 2, WEIGHTS[:8], put(SERIES)
    model, local = kind().fit(given, put(y), put(weights)), kind().fit(SERIES, y, weights)
    for name in "predict", "decision_function", "predict_proba":
        if hasattr(model, name):
            answer = getattr(model, name)(given)
            assert (type(answer), answer.device) == (type(given), given.device)
            np.testing.assert_array_equal(to_host(answer), getattr(local, name)(SERIES))
    assert model.score(given, put(y), put(weights)) == local.score(SERIES, y, weights)
    assert certify(model, given, put(y), put(weights)).kkt_violation < 2e-3
    unequal = [SERIES[0], SERIES[1, :, :9].copy()]
    np.testing.assert_array_equal(model.predict([*map(put, unequal)]), local.predict(unequal))


def test_the_commands_take_rows_labels_weights_and_groups(put):
    def results(put):
        rows, y = put(X), put(Y)
        more = {"sample_weight": put(WEIGHTS), "groups": put(GROUPS), **QUICK}
        model = train(rows, y, test=(rows, y), probability=True, **more)
        return [
            model.predict_proba(rows),
            model.score(rows, y),
            model.training.test_score,
            predict(model, rows, y).scores.score,
            evaluate(rows, y, folds=2, **more).probabilities,
            compare(rows, y, groups=put(GROUPS), kernel="linear", rivals=[], folds=2)["svm"].score,
            explain(model, rows, y, groups=put(GROUPS), refit=False)["importance"].to_numpy(),
            compress(model, rows, y, vectors=5).decision_function(rows),
        ]

    np.testing.assert_equal(results(put), results(np.asarray))


@pytest.fixture(params=["ml_dtypes", "torch"])
def short(request):
    """Rounds values to bfloat16."""
    library = pytest.importorskip(request.param, reason=f"{request.param} is not installed")
    if request.param == "ml_dtypes":
        return lambda values: values.astype(library.bfloat16)
    pytest.importorskip("array_api_compat", reason="array-api-compat is not installed")
    return lambda values: library.tensor(values, dtype=library.bfloat16)


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_bfloat16_gives_the_model_of_its_values(short, kind):
    rows = (X * 16).round() / 16
    model, local = kind().fit(short(rows), short(Y), short(WEIGHTS)), kind().fit(rows, Y, WEIGHTS)
    np.testing.assert_allclose(model.dual_coef_, local.dual_coef_)
    score = model.score(short(rows), short(Y), short(WEIGHTS))
    assert score == pytest.approx(local.score(rows, Y, WEIGHTS), abs=1e-4)


def test_train_takes_bfloat16(short):
    rows = (X * 16).round() / 16
    model = train(short(rows), short(Y), sample_weight=short(WEIGHTS), **QUICK)
    local = train(rows, Y, sample_weight=WEIGHTS, **QUICK)
    np.testing.assert_allclose(model.decision_function(short(rows)), local.decision_function(rows))


def test_an_array_that_cannot_be_copied_says_what_to_do():
    class Old:
        """As CuPy's were before 13.4."""

        device = "<CUDA Device 0>"

        def __array__(self, dtype=None, copy=None):
            raise TypeError("Implicit conversion to a NumPy array is not allowed.")

        def __dlpack__(self, stream=None):
            raise AssertionError

    with pytest.raises(ValueError, match=r"give a dense NumPy array.*CuPy 13\.4"):
        train(Old(), Y)
