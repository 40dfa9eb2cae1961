"""The learnt kernel on a cluster."""

import os
import pickle
import time

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

import widemargin
from widemargin import AutoSVC, AutoSVR
from widemargin.auto import work
from widemargin.auto.tall import family, patchwork
from widemargin.cli import main
from widemargin.deadline import Deadline, OutOfTime
from widemargin.distributed import fit, predict, workers

X = np.random.default_rng(0).normal(size=(200, 4))
CLASSES, TARGET = np.digitize(X[:, 0] * X[:, 1], [-0.2, 0.2]), 100 * np.sin(X[:, 0])


@pytest.fixture(autouse=True)
def small_patches(client, monkeypatch):
    """The workers cut the patches. They do so for no other tests, and can keep these sizes."""
    sizes = {"MOST_FOR_ONE_PATCH": 80, "IN_A_PATCH": 50, "ROUND_A_PATCH": 70}
    client.run(lambda: vars(patchwork).update(sizes))
    for name, value in sizes.items():
        monkeypatch.setattr(patchwork, name, value)
    monkeypatch.setattr(family, "FEW_VECTORS", (8,))
    monkeypatch.setattr(family, "FOLDS", 2)


@pytest.fixture
def sent(client, monkeypatch):
    """The names of the functions that have been sent to the cluster."""
    names, share = set(), workers.share
    monkeypatch.setattr(workers, "share", lambda to, f: names.add(f.__name__) or share(to, f))
    return names


def assert_same(spread, local, X):
    method = "predict_proba" if hasattr(local, "classes_") else "predict"
    np.testing.assert_array_equal(getattr(spread, method)(X), getattr(local, method)(X))
    np.testing.assert_array_equal(spread.cv_predictions_, local.cv_predictions_)
    assert vars(spread).keys() == vars(local).keys()


@pytest.mark.parametrize(
    ("model", "y"), [(AutoSVC(), CLASSES), (AutoSVR(), TARGET)], ids=["C", "R"]
)
def test_a_tall_table_gives_the_same_model(client, sent, model, y):
    given = {"sample_weight": np.arange(len(X)) % 3, "groups": np.arange(len(X)) // 4}
    local = clone(model).fit(X, y, **given)
    assert not sent
    rows = da.from_array(X, chunks=(70, 3))
    spread = fit(clone(model), rows, da.from_array(y), client=client, **given)
    assert sent == {"descend", "plan_for", "fit_patch"}
    assert_same(spread, local, X)
    np.testing.assert_array_equal(client.compute(predict(spread, rows)).result(), local.predict(X))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_wide_table_gives_the_same_model(client, sent, monkeypatch, is_sparse):
    """The dense one is narrow enough for a second round, which needs the first one's stretches."""
    monkeypatch.setattr("widemargin.auto.learning.is_tall", lambda X: False)
    rows = given = X[:30]
    if is_sparse:
        rows = np.random.default_rng(0).poisson(0.1, (30, 150)).astype(float)
        rows, given = sp.csr_array(rows), da.from_array(rows, (10, -1)).map_blocks(sp.csr_matrix)
    model, y, groups = AutoSVC(), X[:30, 0] > 0, np.arange(30) % 2
    spread = fit(clone(model), given, y, client=client, groups=groups)
    assert sent
    assert_same(spread, model.fit(rows, y, groups=groups), rows)


def test_the_command_trains_the_same_learnt_model(client, sent, tmp_path):
    command = ["train", "sample:iris", "--kernel", "auto", "-o"]
    assert main([*command, f"{tmp_path}/local"]) == 0
    assert main([*command, f"{tmp_path}/spread", "--scheduler", client.scheduler.address]) == 0
    assert sent
    local, spread = (widemargin.load(tmp_path / name).estimator for name in ("local", "spread"))
    assert_same(spread, local, widemargin.read("sample:iris").X)


def test_without_time_there_is_still_a_model(client):
    assert fit(AutoSVR(time_limit=1e-9), X, TARGET, client=client).score(X, TARGET) > 0


def test_a_few_tasks_go_to_as_many_workers(client):
    def process():
        time.sleep(0.1)  # so that the first is still busy when the second is sent
        return os.getpid()

    spread = workers.ClusterWorkers(2, client=client, threads=1)
    assert len(set(spread.map(process, [(), ()]))) == 2


def test_a_task_that_is_out_of_time_ends_the_map(client):
    spread = workers.ClusterWorkers(2, client=client, threads=1)
    results = spread.map(Deadline.check, [(Deadline(),), *[(Deadline.after(0),)] * 9])
    assert next(results) is None
    with pytest.raises(OutOfTime):
        next(results)


def test_a_deadline_holds_on_another_clock(monkeypatch):
    monkeypatch.setattr("widemargin.deadline.monotonic", lambda: 1000.0)
    travelling = pickle.dumps([Deadline.after(5), Deadline()])
    monkeypatch.setattr("widemargin.deadline.monotonic", lambda: 7.0)
    assert [each.seconds_left for each in pickle.loads(travelling)] == [5, np.inf]


def test_a_task_has_one_thread_of_blas():
    with threadpool_limits(2, "blas"):
        pools = workers._run((), threadpool_info)
    assert all(pool["num_threads"] == 1 for pool in pools if pool["user_api"] == "blas")


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (AutoSVC(), da.from_array(np.where(X > 2, np.nan, X), chunks=100), "NaN"),
        (AutoSVC(), X[1:], "inconsistent numbers"),
        (AutoSVC(n_jobs="all"), X, "n_jobs"),
    ],
)
def test_bad_input_is_refused_and_leaves_later_fits_here(client, model, data, message):
    before = dict(vars(model))
    with pytest.raises(ValueError, match=message):
        fit(model, data, CLASSES, client=client)
    assert vars(model) == before
    assert work.Workers.available(1) == work.Workers(1)
