import logging
import pickle
import threading

import array_api_strict
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from svm.oracle import ESTIMATORS, KERNELS, assert_promise, formula, sample, values_of

import widemargin
from widemargin import SVC, SVR, OneClassSVM, TunedSVC, TunedSVR, certify, progress
from widemargin.device import kernels, rows
from widemargin.device.arrays import is_on_device, to_host
from widemargin.engine import fitting

X, Y = sample(SVC, 500)


class Remote:
    """A model whose predictions are all made on the device."""

    def __init__(self, model, put):
        self.model, self.put = model, put

    def __getattr__(self, name):
        def method(X):
            given = self.put(X)
            answer = bound(given)
            assert (type(answer), answer.device) == (type(given), given.device)
            return to_host(answer)

        bound = getattr(self.model, name)
        return method


def assert_promise_on_device(model, put, X, y, weights=None):
    assert_promise(model, X, y, weights)
    method = "decision_function" if hasattr(model, "decision_function") else "predict"
    values = getattr(Remote(model, put), method)(X).reshape(len(X), -1)
    np.testing.assert_allclose(values, formula(model, X), rtol=0, atol=model.tol / 10)


@pytest.fixture
def rounds(caplog):
    caplog.set_level(logging.INFO, "widemargin.distributed")
    return lambda: [record.msg for record in caplog.records]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_estimator_and_kernel_gives_the_processors_model(put, rounds, kind, kernel):
    X, y = sample(kind, 200)
    X += kind is OneClassSVM  # so that a linear kernel has a margin from the origin
    model = kind(kernel=kernel, gamma=0.02 if kernel == "sigmoid" else 0.2, coef0=0.1, tol=1e-4)
    model.set_params(**{"C": 0.1} if hasattr(model, "C") else {"nu": 0.85})
    local = clone(model).fit(X, y)
    model.fit(put(X), put(y))
    assert bool(rounds()) == (kernel != "laplacian")
    assert_promise_on_device(model, put, X, y)
    if kernel != "sigmoid":  # which has more than one optimum
        np.testing.assert_allclose(values_of(model, X), values_of(local, X), atol=5e-3)


@pytest.mark.parametrize("features", [4, 150])
@pytest.mark.parametrize("options", [{"probability": True}, {"loss": "squared_hinge"}], ids=str)
def test_weighted_classes_give_the_processors_model(put, options, features):
    X, y = sample(SVC, 240, features, classes=3)
    weights = np.random.default_rng(0).uniform(-0.1, 2, len(y)).clip(0)
    model = SVC(decision_function_shape="ovo", random_state=0, tol=1e-4, **options)
    local = clone(model).fit(X, y, weights)
    model.fit(put(X), put(y), put(weights))
    assert_promise_on_device(model, put, X, y, weights)
    assert model.gamma_ == pytest.approx(local.gamma_, rel=1e-12)
    if model.probability:
        for method in "predict_proba", "predict_log_proba":
            expected = getattr(local, method)(X)
            np.testing.assert_allclose(getattr(Remote(model, put), method)(X), expected, atol=5e-3)


def twins(X):
    """Pairs of rows, from 1 to 1e-13 apart, half of which disagree on the class."""
    noise = np.random.default_rng(0).normal(size=X[::2].shape)
    X[1::2] = X[::2] + noise * 0.1 ** (np.arange(len(noise)) % 14)[:, None]
    return X


HARD = {
    "near duplicates": twins,
    "offset": lambda X: X + 1e8,
    "two distant clusters": lambda X: X + 1e7 * (np.arange(len(X)) % 2)[:, None],
    "outlier": lambda X: np.vstack([X[:1] * 1e9, X[1:]]),
    "float32": lambda X: (X + 1000).astype(np.float32),
    "integers": lambda X: (3 * X).astype(np.int32),
}


@pytest.mark.parametrize("features", [4, 150])
@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
@pytest.mark.parametrize("case", HARD)
def test_the_promise_holds_where_distances_cancel(put, monkeypatch, rounds, case, kernel, features):
    monkeypatch.setattr(rows, "NARROW_SETS", (160, 160))
    monkeypatch.setattr(rows, "WIDE_SETS", (160, 160))
    monkeypatch.setattr(rows, "TILE_VALUES", 2**17)
    X, y = sample(SVC, 200, features)
    X = HARD[case](X)
    if not is_on_device(put(X)):
        pytest.skip("a tensor of integers cannot have a gradient")
    model = SVC(kernel=kernel, C=1e5, gamma=4 / features, tol=1e-5).fit(put(X), y)
    assert rounds()
    assert_promise_on_device(model, put, X, y)


@pytest.mark.parametrize("options", [{"tol": 1e-15}, {"C": 1e12}, {"C": 1e12, "kernel": "linear"}])
def test_a_gap_that_is_lost_in_rounding_gets_a_warning(put, options):
    X, y = sample(SVC, 100)
    y = X[:, 0] > 0
    X[1], y[1] = X[0], not y[0]
    with pytest.warns(ConvergenceWarning, match="too few digits"):
        assert SVC(**options).fit(put(X), y).fit_status_ == 1


def test_a_linear_model_is_unharmed_by_a_distant_origin(put):
    near = SVC(kernel="linear", C=0.1, tol=1e-5).fit(X, Y)
    far = Remote(clone(near).fit(put(X + 1e7), Y), put)
    np.testing.assert_allclose(far.decision_function(X + 1e7), near.decision_function(X), atol=2e-3)


def test_x_stays_on_the_device_but_for_working_sets_and_support_vectors(put, monkeypatch):
    brought, bring = [], rows.DeviceRows.__getitem__
    monkeypatch.setattr(
        rows.DeviceRows, "__getitem__", lambda *given: brought.append(bring(*given)) or brought[-1]
    )
    model = SVC().fit(put(X), Y)
    model.predict(put(X))
    assert max(map(len, brought[:-1])) <= 48
    np.testing.assert_array_equal(brought[-1], X[model.support_])


def test_the_model_is_an_ordinary_one(put, tmp_path):
    labels = np.array(["no", "yes"])[Y]
    model = SVC().fit(put(X), labels)
    assert vars(model).keys() == vars(SVC().fit(X, labels)).keys()
    assert not any(map(is_on_device, vars(model).values()))
    widemargin.save(model, tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(model)), widemargin.load(tmp_path / "model"):
        np.testing.assert_array_equal(copy.predict(X), model.predict(put(X)))


def test_scores_and_certificates_take_arrays_on_the_device(put):
    weights = np.arange(len(X)) % 3 + 1.0
    given = put(X), put(Y), put(weights)
    for model in SVC().fit(*given), SVR().fit(*given):
        assert model.score(*given) == pytest.approx(model.score(X, Y, weights), abs=1e-4)
        gap = certify(model, X, Y, weights).kkt_violation
        assert certify(model, *given).kkt_violation == pytest.approx(gap, abs=1e-9)
    model = OneClassSVM().fit(put(X))
    np.testing.assert_allclose(Remote(model, put).score_samples(X), model.score_samples(X), 1e-5)
    np.testing.assert_array_equal(Remote(model, put).predict(X + 1), model.predict(X + 1))


@pytest.mark.parametrize("kind", [TunedSVC, TunedSVR])
def test_a_search_chooses_as_on_the_processor_and_fits_on_the_device(put, rounds, kind):
    groups, search = np.arange(len(X)) // 5, kind(Cs=[0.01, 1], gammas=[0.1, 1], cv=2)
    local = clone(search).fit(X, Y, groups=groups)
    search.fit(put(X), put(Y), groups=put(groups))
    assert rounds()
    assert (search.best_params_, search.best_score_) == (local.best_params_, local.best_score_)
    assert search.score(put(X), put(Y)) == pytest.approx(local.score(X, Y), abs=5e-3)
    np.testing.assert_allclose(Remote(search, put).predict(X), search.predict(X), atol=1e-4)


def test_the_number_of_threads_changes_nothing(put):
    X, y = sample(SVC, 300, classes=3)
    one, two = (SVC(n_jobs=jobs).fit(put(X), y) for jobs in (1, 2))
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)


def test_an_interrupted_fit_leaves_no_thread_and_no_model(put):
    def interrupt(stage, done):
        raise KeyboardInterrupt

    (X, y), model, before = sample(SVC, 600, classes=6), SVC(), threading.active_count()
    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(put(X), y)
    assert threading.active_count() == before
    assert vars(model) == vars(SVC())


def test_limits_and_warm_starts_hold_over_the_rounds(put, rounds):
    model = SVC(warm_start=True, tol=1e-5).fit(X, Y).set_params(tol=1e-3).fit(put(X), Y)
    assert not rounds()
    assert_promise(model, X, Y)
    with pytest.warns(ConvergenceWarning, match="max_iter=60"):
        assert SVC(max_iter=60).fit(put(X), Y).n_iter_.tolist() == [60]
    with pytest.raises(ValueError, match="not separable"):
        SVC(C=np.inf, kernel="linear").fit(put(X), Y)


def test_many_rows_are_predicted_in_batches(put, monkeypatch):
    monkeypatch.setattr(fitting, "BATCH_VALUES", 1)
    assert_promise_on_device(SVC().fit(X, Y), put, X, Y)


def test_what_the_device_cannot_do_is_done_on_the_processor(put, monkeypatch, rounds):
    K = X @ X.T
    few = SVC().fit(put(X[:40]), Y[:40])
    np.testing.assert_array_equal(
        few.dual_coef_, SVC(gamma=few.gamma_).fit(X[:40], Y[:40]).dual_coef_
    )
    sparse = SVC().fit(sp.csr_array(X), Y)
    np.testing.assert_array_equal(Remote(sparse, put).predict(X), sparse.predict(X))
    monkeypatch.delitem(kernels.FORMULAS, "rbf")
    for model, data in (SVC(kernel="precomputed"), K), (SVC(), X):
        expected = clone(model).fit(data, Y).decision_function(data)
        found = Remote(model.fit(put(data), Y), put).decision_function(data)
        np.testing.assert_array_equal(found, expected)
    assert not rounds()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.where(X > 3, np.nan, X), "NaN"),
        (np.where(X > 3, np.inf, X), "infinity"),
        (X * 1e200, "large"),
        (X[:, 0], "2D"),
        (X[:0], "empty"),
        (X[:, :0], "empty"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(put, data, message):
    model = SVC().fit(X, Y)
    before = dict(vars(model))
    for call in lambda X: model.fit(X, Y), model.predict:
        with np.errstate(over="ignore"), pytest.raises(ValueError, match=message):
            call(put(data))
    assert all(vars(model)[name] is value for name, value in before.items())


def test_the_wrong_number_of_rows_or_columns_is_refused(put):
    with pytest.raises(ValueError, match="inconsistent numbers"):
        SVC().fit(put(X[1:]), Y)
    with pytest.raises(ValueError, match="X has 3 features"):
        SVC().fit(X, Y).predict(put(X[:, 1:]))


def test_a_device_without_float64_and_complex_numbers_are_refused():
    xp = array_api_strict
    with pytest.raises(ValueError, match="no float64"):
        SVC().fit(xp.asarray(X, dtype=xp.float32, device=xp.Device("no_float64")), Y)
    with pytest.raises(ValueError, match="Complex"):
        SVC().fit(xp.asarray(X * 1j, device=xp.Device("device1")), Y)


def test_a_sparse_tensor_is_refused():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    with pytest.raises(ValueError, match="sparse"):
        SVC().fit(torch.tensor(X).to_sparse(), Y)


@pytest.mark.parametrize("library", ["array_api_strict", "torch"])
def test_an_array_that_numpy_can_read_takes_the_processors_path(library):
    given = pytest.importorskip(library, reason=f"{library} is not installed").asarray(X)
    values = SVC().fit(given, Y).decision_function(given)
    assert type(values) is np.ndarray
    np.testing.assert_array_equal(values, SVC().fit(X, Y).decision_function(X))
