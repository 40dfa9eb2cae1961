"""The precision promise, on every path through the core and on data chosen to strain it."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.preprocessing import normalize
from svm.oracle import ESTIMATORS, KERNELS, assert_promise, dense, formula, gram, sample, values_of

from widemargin import SVC, SVR, NuSVC, _core
from widemargin.engine.kernels import Kernel
from widemargin.engine.storage import Storage, core_matrix

# Above 512 rows the solver tries float32, and above 768 it needs several working sets.
ROWS = 900


def text_like(rows, words, width=None, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    used = (rng.zipf(1.3, (rows, 25)) + 3 * y[:, None]) % words
    spread = (width or words) // words
    entries = np.ones(used.size), (np.repeat(np.arange(rows), 25), used.ravel() * spread)
    return normalize(sp.csr_array(entries, shape=(rows, width or words))), y


def mostly_zeros(rows, features):
    X, y = sample(SVC, rows, features)
    return sp.csr_array(X * (X > 1)), y


def indicators(rows, standardised):
    """Dense, with two columns of numbers and ten categories of twelve values."""
    X, y = sample(SVC, rows, 12)
    values = np.clip(X[:, 2:] * 3 + 6, 0, 11).astype(int)
    X = np.hstack([X[:, :2], np.eye(12)[values].reshape(rows, -1)])
    return (X - X.mean(axis=0)) / X.std(axis=0) if standardised else X, y


SHAPES = {
    "indicators": lambda: indicators(ROWS, False),
    "standardised indicators": lambda: indicators(ROWS, True),
    "small": lambda: sample(SVC, 70, 5),
    "recomputed rows": lambda: sample(SVC, ROWS, 7),
    "cached rows": lambda: sample(SVC, 600, 70),
    "over 1024 features": lambda: sample(SVC, 130, 1100),
    "sparse": lambda: mostly_zeros(ROWS, 120),
    "text": lambda: text_like(520, 400, width=20_000),
    "very wide": lambda: text_like(200, 500, width=50_000_000),
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_path_keeps_the_promise(shape, kernel):
    X, y = SHAPES[shape]()
    for precision in ("auto", "float64"):
        model = SVC(kernel=kernel, coef0=0.5, precision=precision).fit(X, y)
        if precision == "auto":
            assert_promise(model, X, y)
    assert_allclose(values_of(model, X[:70]), formula(model, X[:70]), rtol=0, atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_path_has_the_plain_kernel_matrix(shape, kernel):
    X = SHAPES[shape]()[0]
    A, B, model = X[:67], X[3:40], SVC(kernel=kernel, coef0=0.5)
    gamma = 1 / min(X.shape[1], 1000)
    function = Kernel(kernel, gamma, 0.5)
    a, b = (core_matrix(Storage.suiting(A, function).arrange(rows)) for rows in (A, B))
    for other, rows in (a, A), (b, B):
        found = np.empty((A.shape[0], rows.shape[0]))
        _core.kernel_matrix(a, other, function.for_core(), found, threads=2)
        expected = gram(model, A, rows, gamma)
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("features", [6, 70])
@pytest.mark.parametrize(
    "options",
    [{"cache_size": 0.01}, {"shrinking": False}, {"tol": 1e-7}, {"precision": "float64"}],
    ids=str,
)
def test_solver_options_keep_the_promise(options, features):
    X, y = sample(SVC, ROWS, features, classes=3)
    assert_promise(SVC(C=5, **options).fit(X, y), X, y)


def with_outliers(X):
    return X * np.where(np.arange(len(X)) % 200 == 0, 1e4, 1)[:, None]


HARD = {
    "outliers": (with_outliers, {"gamma": 0.2}),
    "duplicates": (lambda X: X[np.arange(len(X)) % 40], {}),
    "offset": (lambda X: X + 1e8, {"gamma": 0.2}),
    "two distant clusters": (lambda X: X + 1e4 * (X[:, :1] > 0), {"gamma": 0.2}),
    "tiny": (lambda X: X * 1e-30, {}),
    "huge": (lambda X: X * 1e30, {}),
    "unequal columns": (lambda X: X * np.logspace(-3, 3, X.shape[1]), {}),
}


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("strain", HARD)
def test_hard_data_keeps_the_promise(strain, kind):
    X, y = sample(kind, 800, 5)
    distort, parameters = HARD[strain]
    if kind is NuSVC:  # whose margin vanishes unless nu exceeds the share of errors
        parameters = {**parameters, "nu": 0.95}
    X = distort(X)
    assert_promise(kind(**parameters).fit(X, y), X, y)


@pytest.mark.parametrize("size", [1e-120, 1e120])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
def test_sparse_rows_beyond_the_range_of_float32_keep_the_promise(kernel, size):
    X, y = SHAPES["sparse"]()
    assert_promise(SVC(kernel=kernel).fit(X * size, y), X * size, y)


@pytest.mark.parametrize(
    "model",
    [
        SVC(C=1e4),
        SVC(C=1e-8),
        SVC(C=1e3, kernel="linear"),
        SVC(C=1e3, loss="squared_hinge"),
        SVC(C=np.inf, kernel="laplacian"),
        SVC(C=100, kernel="sigmoid", gamma=2, coef0=-1),
        SVR(C=300),
    ],
    ids=str,
)
def test_extreme_costs_keep_the_promise(model):
    X, y = sample(type(model), 800, 5)
    assert_promise(model.fit(X, y), X, y)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "laplacian", "linear"])
@pytest.mark.parametrize("shape", ["recomputed rows", "cached rows", "sparse"])
def test_a_row_is_the_same_alone_or_in_a_batch_even_beside_outliers(shape, kernel):
    X, y = SHAPES[shape]()
    model = SVC(kernel=kernel).fit(X, y)
    new = X[:150] * np.where(np.arange(150) % 7 == 0, 30, 1)[:, None]
    new = sp.csr_array(new) if sp.issparse(X) else new
    together = model.decision_function(new)
    assert_array_equal([model.decision_function(new[[i]])[0] for i in range(15)], together[:15])
    assert_allclose(together, formula(model, new)[:, 0], rtol=0, atol=model.tol / 10)


@pytest.mark.parametrize("features", [6, 70])
@pytest.mark.parametrize(
    "model", [*(kind() for kind in ESTIMATORS), SVC(probability=True, random_state=0)], ids=str
)
def test_the_thread_count_changes_no_digit(model, features, monkeypatch):
    monkeypatch.setattr("widemargin.threads._cores", lambda: 5)
    X, y = sample(type(model), 1200, features, classes=3)
    first, *others = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 2, 5))
    for other in others:
        for name in ("dual_coef_", "intercept_", "support_", "n_iter_"):
            assert_array_equal(getattr(other, name), getattr(first, name))
        assert_array_equal(getattr(other, "probA_", 0), getattr(first, "probA_", 0))
        assert_array_equal(values_of(other, X), values_of(first, X))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", ["sparse", "text"])
def test_a_sparse_model_takes_dense_rows_and_columns_it_never_saw(shape, kernel):
    X, y = SHAPES[shape]()
    model = SVC(kernel=kernel).fit(X, y)
    new = dense(X[:5])
    new[:, [1, -2, -1]] += [0.3, -0.2, 0.5]
    expected = formula(model, sp.csr_array(new))
    for rows in (new, sp.csr_array(new)):
        assert_allclose(values_of(model, rows), expected, rtol=0, atol=model.tol / 10)


def test_prediction_does_use_float32_unless_it_is_forbidden():
    X, y = sample(SVC, 1500, 30)
    model = SVC().fit(X, y)
    exact = formula(model, X[:50])
    assert 1e-10 < np.abs(values_of(model, X[:50]) - exact).max() < model.tol / 10
    assert_allclose(values_of(model.set_params(precision="float64"), X[:50]), exact, atol=1e-11)


SETS = ["baseline", "avx2", "avx512"]


@pytest.mark.parametrize("narrower", SETS[: SETS.index(_core.instruction_set())])
def test_narrower_instruction_sets_pass_too(narrower):
    """The set is chosen once for a process, so each needs its own."""
    here = Path(__file__).parent
    wanted = "closed_forms or every_path or (against_qp and rbf) or (agree and rbf)"
    script = (
        "import sys, pytest; from widemargin import _core;"
        f"assert _core.instruction_set() == {narrower!r}; sys.exit(pytest.main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "-qx", "-p", "no:cacheprovider", here, "-k", wanted]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment["WIDEMARGIN_SIMD"] = narrower
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr


def test_wide_rows_that_are_cached_shared_and_mirrored_keep_the_promise_on_any_threads():
    X, y = sample(SVC, 900, 220, classes=3)
    one, two = (SVC(C=5, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_promise(two, X, y)
    np.testing.assert_array_equal(one.dual_coef_, two.dual_coef_)


@pytest.mark.parametrize(
    ("shape", "kernel", "is_dense"),
    [
        ("standardised indicators", "rbf", False),
        ("standardised indicators", "poly", True),
        ("indicators", "poly", False),
        ("cached rows", "rbf", True),
    ],
)
def test_dense_rows_are_made_sparse_only_about_an_origin_that_the_kernel_ignores(
    shape, kernel, is_dense
):
    X = np.tile(SHAPES[shape]()[0], (3, 1))
    storage = Storage.suiting(X, Kernel(kernel, 0.1, 0.0, 3))
    assert storage.dense == is_dense
    if not is_dense:
        assert_array_equal(storage.arrange(X, 2).toarray(), X - storage.origin.toarray())


def test_a_row_of_many_classes_is_the_same_alone_or_in_a_batch():
    X, y = sample(SVC, 400, 3, classes=50)
    model = SVC(decision_function_shape="ovo").fit(X, y)
    together = model.decision_function(X[:40])
    assert_allclose(together, formula(model, X[:40]), rtol=0, atol=1e-10)
    for rows in slice(1), slice(5, 8):
        assert_array_equal(model.decision_function(X[rows]), together[rows])


def test_a_tiny_pair_is_solved_alike_whatever_pair_came_before():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(12), [15, *rng.integers(3, 8, size=11)])
    X = rng.normal(size=(len(y), 5)) + rng.normal(size=(12, 5))[y]
    model = SVC(kernel="linear", max_iter=3000, n_jobs=1)
    plain = model.fit(X, y).intercept_
    X[y == 0] *= 1e17
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)
    assert_array_equal(model.intercept_[11:], plain[11:])
