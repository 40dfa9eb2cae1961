"""The learnt kernel, with rows on a device."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

from widemargin import AutoSVC, AutoSVR, certify
from widemargin.auto.tall import family, patchwork
from widemargin.device import rows
from widemargin.device.arrays import to_host
from widemargin.engine.kernels import Kernel
from widemargin.engine.matrices import kernel_between

X = np.random.default_rng(0).normal(size=(120, 3))
CLASSES, TARGET = np.digitize(X[:, 0] * X[:, 1], [-0.2, 0.2]), np.sin(X[:, 0])


@pytest.fixture(autouse=True)
def every_candidate(monkeypatch):
    """Small tables get patches and machines of few vectors, and every candidate is a member."""
    for name, value in {"MOST_FOR_ONE_PATCH": 80, "IN_A_PATCH": 60, "ROUND_A_PATCH": 70}.items():
        monkeypatch.setattr(patchwork, name, value)
    monkeypatch.setattr(family, "FEW_VECTORS", (4,))
    monkeypatch.setattr(family, "FOLDS", 2)
    monkeypatch.setattr(
        "widemargin.auto.ensemble.choose_small",
        lambda values, *others: np.full(len(values), 1 / len(values)),
    )


def calls_of(name, monkeypatch):
    calls, method = [], getattr(rows.DeviceRows, name)
    monkeypatch.setattr(rows.DeviceRows, name, lambda *given: calls.append(given) or method(*given))
    return calls


@pytest.mark.parametrize("coef0", [0.0, 0.3, 1.0])
def test_the_matern_kernel_is_the_cores(put, coef0):
    kernel, weights = Kernel("matern", 1.0, coef0), np.cos(np.arange(40.0))
    found = rows.DeviceRows.of(put(X)).product(X[:40], weights, kernel)
    np.testing.assert_allclose(found, kernel_between(X, X[:40], kernel) @ weights, atol=1e-11)


@pytest.mark.parametrize(
    ("model", "y"), [(AutoSVC(), CLASSES), (AutoSVR(), TARGET)], ids=["C", "R"]
)
def test_a_tall_table_gives_the_processors_model(put, monkeypatch, model, y):
    matrices, sums = calls_of("multiplier", monkeypatch), calls_of("sums", monkeypatch)
    local, given = clone(model).fit(X, y), put(X)
    model = pickle.loads(pickle.dumps(clone(model).fit(given, put(y))))
    assert matrices
    assert certify(model, given, put(y)).kkt_violation < 2e-3
    assert model.score(given, put(y)) == model.score(X, y)
    for name in "predict", "decision_function", "predict_proba", "predict_log_proba":
        if hasattr(model, name):
            answer = getattr(model, name)(given)
            assert (type(answer), answer.device) == (type(given), given.device)
            np.testing.assert_allclose(to_host(answer), getattr(model, name)(X), atol=2e-3)
    assert {kernel.name for *_, kernel in sums} == {"matern"}
    np.testing.assert_allclose(model._values(X), local._values(X), atol=0.05)


def test_a_wide_tables_members_predict_on_the_device(put, monkeypatch):
    monkeypatch.setattr("widemargin.auto.learning.is_tall", lambda X: False)
    monkeypatch.setattr("widemargin.auto.wide.candidates.FINALISTS", 1)
    monkeypatch.setattr("widemargin.auto.wide.candidates.FOR_WIDE", [])
    sums, labels = calls_of("sums", monkeypatch), np.where(X[:30, 0] > 0, "yes", "no")
    model = AutoSVC().fit(put(X[:30]), labels, groups=np.arange(30) % 2)
    found = to_host(model.decision_function(put(X)))
    assert {kernel.name for *_, kernel in sums} == {"rbf", "exponential"}
    np.testing.assert_allclose(found, model.decision_function(X), atol=1e-3)
    assert model.predict(put(X)).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("data", "message"), [(np.where(X > 2, np.nan, X), "NaN"), (X[:, 0], "2D"), (X[:0], "empty")]
)
def test_bad_input_is_refused(put, data, message):
    with pytest.raises(ValueError, match=message):
        AutoSVR().fit(put(data), TARGET)
