import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import joblib
import numpy as np
import pytest
from faults import scenarios

from widemargin.threads import thread_count

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def isolated(function, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["widemargin.svm"])
    pool = ProcessPoolExecutor(1, context)
    try:
        return pool.submit(function, *arguments).result(timeout=240)
    finally:
        for process in pool._processes.values():
            process.kill()
        pool.shutdown()


def test_a_model_that_outlives_the_program_is_not_reported_as_a_leak():
    code = (
        "import threading, time, widemargin; model = widemargin.SVC().fit([[0], [1]], [0, 1]); "
        "model.predict([[0]]); threading.Thread(target=lambda: time.sleep(99), daemon=True).start()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not done.stderr


def test_a_fit_uses_the_cores_that_it_may():
    assert isolated(scenarios.helpers_hired) == joblib.cpu_count() - 1


@pytest.mark.parametrize("limit", ["n_jobs", "environment", "affinity", "threadpoolctl"])
def test_a_limit_of_one_core_starts_no_thread(limit):
    assert isolated(scenarios.helpers_hired, limit) == 0


def test_fits_in_several_threads_are_right_and_share_one_pool():
    found, helpers = isolated(scenarios.fits_in_threads, 4)
    for seed, coefficients in enumerate(found):
        np.testing.assert_array_equal(coefficients, scenarios.coefficients(seed, n_jobs=1))
    assert helpers < joblib.cpu_count()


def test_fits_in_joblib_workers_are_right_and_divide_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with joblib.Parallel(n_jobs=2) as parallel:
        found = parallel(joblib.delayed(scenarios.coefficients)(seed) for seed in range(3))
        (threads,) = parallel([joblib.delayed(thread_count)()])
    for seed, coefficients in enumerate(found):
        np.testing.assert_array_equal(coefficients, scenarios.coefficients(seed))
    assert threads == max(1, joblib.cpu_count() // 2)


def test_a_forked_child_can_fit():
    assert isolated(scenarios.fits_after_fork, 5) == [0] * 5


def test_a_failed_allocation_is_a_memory_error_and_keeps_the_earlier_model():
    spare = [0, 1, 2, 4, 8, 9, 10, 12, 16, 32, 2000]
    outcomes, expected, complete = isolated(scenarios.fits_in_little_memory, spare)
    assert outcomes[0][0]
    assert not outcomes[-1][0]
    for failed, values in outcomes:
        expected = expected if failed else complete
        np.testing.assert_array_equal(values, expected)
