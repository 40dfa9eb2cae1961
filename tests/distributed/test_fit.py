import os
import pickle
import signal

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from dask.distributed import Client, LocalCluster
from sklearn import svm as reference
from sklearn.base import clone
from sklearn.datasets import load_svmlight_file, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

import widemargin
from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, TunedSVR, certify, progress
from widemargin.cli import main
from widemargin.distributed import fit, predict
from widemargin.distributed.cluster import Cluster
from widemargin.tuning import SubsampleWarning

X, CLASSES = make_classification(400, 6, n_informative=4, n_classes=3, random_state=0)
BINARY = CLASSES == 0
TARGET = np.sin(X[:, 0]) + X[:, 1] / 2
WEIGHTS = np.random.default_rng(0).integers(0, 3, len(X)).astype(float)


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def kkt_gap(model, X, y):
    """Of a binary RBF SVC, from its public attributes and scikit-learn's kernel."""
    sign = np.where(y == model.classes_[1], 1.0, -1.0)
    coef = sp.csr_array(model.dual_coef_).toarray()[0]
    alpha = np.zeros(len(y))
    alpha[model.support_] = coef * sign[model.support_]
    assert alpha.min() >= 0
    assert alpha.max() <= model.C
    assert abs(coef.sum()) < 1e-8
    X = sp.csr_array(X).toarray()
    blocks = np.array_split(X, len(X) // 500 + 1)
    sums = [rbf_kernel(block, X[model.support_], gamma=model.gamma_) @ coef for block in blocks]
    residual = sign - np.concatenate(sums)
    can_rise = np.where(sign > 0, alpha < model.C, alpha > 0)
    can_fall = np.where(sign > 0, alpha > 0, alpha < model.C)
    return residual[can_rise].max() - residual[can_fall].min()


def test_rounds_reach_scikit_learns_model(client, rounds):
    model = NuSVR(nu=0.2, tol=1e-5)
    assert fit(model, X, TARGET, client=client, max_rows=300) is model
    expected = reference.NuSVR(nu=0.2, tol=1e-8).fit(X, TARGET)
    np.testing.assert_allclose(values(model, X), values(expected, X), atol=2e-3)
    assert len(rounds()) > 1


@pytest.mark.parametrize(
    ("model", "y", "max_rows"),
    [
        (SVC(probability=True, random_state=0), CLASSES, 250),
        (OneClassSVM(kernel="laplacian"), None, 1000),
    ],
)
def test_weighted_fits_match_the_local_ones(client, model, y, max_rows):
    local = clone(model).set_params(tol=1e-5).fit(X, y, WEIGHTS)
    spread = fit(clone(local), X, y, client=client, sample_weight=WEIGHTS, max_rows=max_rows)
    assert vars(spread).keys() == vars(local).keys()
    np.testing.assert_allclose(values(spread, X), values(local, X), atol=2e-3)
    if hasattr(local, "predict_proba"):
        np.testing.assert_allclose(spread.predict_proba(X), local.predict_proba(X), atol=2e-3)


def test_a_working_set_grows_to_hold_the_free_variables(client, rounds):
    model = fit(SVC(C=10, gamma=1), X, BINARY, client=client, max_rows=90)
    assert max(r.rows for r in rounds()) == 4 * 90
    assert kkt_gap(model, X, BINARY) <= model.tol


def test_many_small_blocks_become_an_equal_shard_for_each_worker(client):
    rows = Cluster.of(da.from_array(X, chunks=((5, 0, 300, *[19] * 5), 6)), client, 100)
    np.testing.assert_array_equal(client.gather(rows.pieces()), np.split(X, 2))
    assert {shard.worker for shard in rows.shards} == set(client.nthreads())


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: sp.csc_matrix(X),
        lambda X: pd.DataFrame(X, columns=list("abcdef")),
        lambda X: da.from_array(X, chunks=((100, 0, 1, 299), (2, 4))),
        lambda X: da.from_array(X, chunks=-1),
        lambda X: da.from_array(X, chunks=(150, -1)).map_blocks(sp.csr_matrix),
        lambda X: da.from_array(X, chunks=(150, -1))[da.ones(len(X), dtype=bool, chunks=150)],
    ],
    ids=["sparse", "frame", "uneven", "one block", "sparse blocks", "unknown sizes"],
)
def test_every_kind_of_array_gives_an_optimum(client, convert):
    y = da.from_array(BINARY, chunks=70)
    model = pickle.loads(pickle.dumps(fit(SVC(), convert(X), y, client=client, max_rows=350)))
    assert model.gamma_ == pytest.approx(1 / (6 * X.var()))
    assert model.shape_fit_ == X.shape
    np.testing.assert_array_equal(sp.csr_array(model.support_vectors_).toarray(), X[model.support_])
    assert kkt_gap(model, X, BINARY) <= model.tol


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_a_linear_model_is_unharmed_by_a_distant_origin(client, convert):
    near = SVC(kernel="linear", C=0.1, tol=1e-5).fit(X, BINARY)
    far = fit(clone(near), convert(X + 1e7), BINARY, client=client, max_rows=350)
    np.testing.assert_allclose(values(far, convert(X + 1e7)), values(near, X), atol=2e-3)


def test_a_warm_start_at_the_optimum_needs_no_round(client, rounds):
    model = SVC(warm_start=True, tol=1e-5).fit(X, BINARY).set_params(tol=1e-3)
    fit(model, X, BINARY, client=client, max_rows=100)
    assert not rounds()
    assert kkt_gap(model, X, BINARY) <= model.tol


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        (SVC(), da.from_array(np.where(X > 3, np.nan, X), chunks=100), {}, "NaN"),
        (SVC(), da.from_array(X[:, 0]), {}, "2D"),
        (SVC(), da.from_array(X[:0]), {}, "0 sample"),
        (SVC(), X[1:], {}, "inconsistent numbers"),
        (SVC(C=-1), X, {}, "'C' parameter"),
        (SVC(kernel="precomputed"), X @ X.T, {}, "precomputed"),
        (SVC(), X, {"max_rows": 1}, "max_rows"),
        (SVR(), X, {"groups": CLASSES}, "groups"),
        (LogisticRegression(), X, {}, "LogisticRegression"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(client, model, data, options, message):
    before = dict(vars(model))
    with pytest.raises(ValueError, match=message):
        fit(model, data, BINARY, client=client, **options)
    assert vars(model) == before


@pytest.mark.parametrize("method", ["predict", "decision_function", "predict_proba"])
def test_prediction_over_a_dask_array_matches_the_models_own(client, method):
    model = SVC(probability=True, random_state=0).fit(X, np.array(["a", "bb", "c"])[CLASSES])
    lazy = predict(model, da.from_array(X, chunks=((150, 0, 250), 3)), method=method)
    expected = getattr(model, method)(X)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(client.compute(lazy).result(), expected)


def test_prediction_takes_sparse_blocks(client):
    model = NuSVR().fit(sp.csr_array(X), TARGET)
    lazy = predict(model, da.from_array(X, chunks=(150, -1)).map_blocks(sp.csr_matrix))
    np.testing.assert_allclose(client.compute(lazy).result(), model.predict(X))


@pytest.mark.parametrize(("search", "y"), [(TunedSVC(cv=3), CLASSES), (TunedSVR(cv=3), TARGET)])
def test_a_search_on_the_workers_scores_as_the_local_one(client, search, y):
    groups = np.arange(200) // 4
    local = clone(search).fit(X[:200], y[:200], groups=groups)
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    fit(search, X[:200], y[:200], groups=groups, client=client)
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)
    scores = search.cv_results_["mean_test_score"]
    np.testing.assert_allclose(scores, local.cv_results_["mean_test_score"], atol=0.01)
    assert search.score(X, y) == pytest.approx(local.score(X, y), abs=0.01)


def test_a_search_over_a_large_dask_array_samples_and_then_fits_every_row(client):
    search = TunedSVC(Cs=[0.3, 1], gammas=[0.1, 0.2], cv=2)
    with pytest.warns(SubsampleWarning, match="200 of the 400"):
        fit(search, da.from_array(X, chunks=90), BINARY, client=client, max_rows=200)
    assert search.n_search_samples_ == 200
    assert kkt_gap(search.best_estimator_, X, BINARY) <= search.tol


def test_the_command_trains_the_same_model_on_a_cluster(client, tmp_path):
    command = ["train", "sample:wine", "--kernel", "rbf", "-o"]
    assert main([*command, f"{tmp_path}/local"]) == 0
    assert main([*command, f"{tmp_path}/spread", "--scheduler", client.scheduler.address]) == 0
    wine = widemargin.read("sample:wine").X
    local, spread = (widemargin.load(tmp_path / name) for name in ("local", "spread"))
    np.testing.assert_allclose(values(spread, wine), values(local, wine), atol=1e-2)


def fit_and_lose_a_worker(client, model, X, y, max_rows):
    client.wait_for_workers(2, timeout=120)
    held = client.run(os.getpid)
    killed = []

    def kill_half_way(stage, done):
        if done > 0 and not killed:
            busiest = max(client.has_what().items(), key=lambda item: len(item[1]))
            assert busiest[1]
            killed.append(held[busiest[0]])
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    with progress.listening(kill_half_way):
        fit(model, X, y, client=client, max_rows=max_rows)
    assert killed
    return model


def test_a_lost_worker_changes_nothing(client):
    """There are enough rows for float32, a sampled start and the check in float64."""
    X, y = make_classification(3000, 20, n_informative=10, random_state=0)
    rows = da.from_array(X, chunks=700)
    model = fit_and_lose_a_worker(client, NuSVC(gamma=0.02), rows, y, 1000)
    assert certify(model, X, y).kkt_violation <= model.tol
    calm = fit(clone(model), rows, y, client=client, max_rows=1000)
    np.testing.assert_array_equal(model.dual_coef_, calm.dual_coef_)


def test_a9a_reaches_tol_on_4096_rows_at_a_time(client, rounds, shared):
    X, y = load_svmlight_file(shared / "data/bench/a9a.gz")
    model = fit(SVC(C=1, gamma=0.05), X, y, client=client, max_rows=4096)
    assert max(r.rows for r in rounds()) <= 4096
    assert certify(model, X, y).kkt_violation <= model.tol


def test_an_adaptive_cluster_without_workers_starts_one(monkeypatch):
    monkeypatch.setattr("widemargin.distributed.fitting.SECONDS_TO_WAIT_FOR_A_WORKER", 30)
    cluster = LocalCluster(
        n_workers=0,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        cluster.adapt(minimum=0, maximum=1, interval="50ms")
        model = fit(SVC(), X, BINARY, client=client, max_rows=200)
    assert kkt_gap(model, X, BINARY) <= model.tol
