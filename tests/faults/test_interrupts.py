"""Ctrl-C comes from a timer that counts processor time, which a busy machine does not disturb."""

import signal
import time

import numpy as np
import pytest
import scipy.sparse as sp
from faults.scenarios import data

from widemargin import SVC, SVR, NuSVC, OneClassSVM, SeriesSVC, TunedSVC

pytestmark = pytest.mark.posix
DELAY = 0.3


def assert_answers_ctrl_c(work):
    earlier = signal.signal(signal.SIGPROF, signal.default_int_handler)
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, DELAY)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
    assert time.process_time() - began < DELAY + 1


@pytest.mark.parametrize(
    ("model", "features", "convert"),
    [
        (SVC(C=100), 10, np.asarray),
        (SVC(C=100, probability=True), 200, np.asarray),
        (NuSVC(), 10, np.asarray),
        (SVR(kernel="linear", C=1e4), 300, np.asarray),
        (OneClassSVM(kernel="laplacian"), 30, lambda X: sp.csr_array(X * (X > 1))),
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_fit_and_keeps_the_earlier_model(model, features, convert, n_jobs):
    X, y = data(100_000 if features < 100 else 30_000, features)
    X = convert(X)
    model.set_params(n_jobs=n_jobs).fit(X[:30], y[:30])
    earlier = model.predict(X[:50])
    assert_answers_ctrl_c(lambda: model.fit(X, y))
    np.testing.assert_array_equal(model.predict(X[:50]), earlier)


def test_ctrl_c_ends_a_prediction():
    X, y = data(1_000_000, 10)
    model = SVC(kernel="laplacian", gamma=3, n_jobs=2, precision="float64").fit(X[:3000], y[:3000])
    assert_answers_ctrl_c(lambda: model.predict(X))


def test_ctrl_c_ends_a_fit_on_series():
    X, y = data(1000, 1000)
    assert_answers_ctrl_c(lambda: SeriesSVC(n_jobs=2).fit(X, y))


def test_ctrl_c_ends_a_search():
    X, y = data(5000, 10)
    assert_answers_ctrl_c(lambda: TunedSVC(n_jobs=2).fit(X, y))
