"""Kinds of fault that other SVM tools have: each as it was reported, then in every estimator."""

import io
import multiprocessing
import signal
import threading
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from svm.oracle import ESTIMATORS, assert_promise, column, dense, gram, kkt_gap, sample, values_of

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify

every_estimator = pytest.mark.parametrize("kind", ESTIMATORS)
classifiers = pytest.mark.parametrize("kind", [SVC, NuSVC])
small_and_large = pytest.mark.parametrize("rows", [30, 600])


@classifiers
@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_without_weight_is_never_predicted(kind, multi_class, absent, store):
    X, y = column(0, 1, 4, 5, 8, 9), np.repeat([0, 1, 2], 2)
    kept = y != absent
    model = kind(kernel="linear", multi_class=multi_class, probability=True)
    model.fit(store(X), y, sample_weight=kept)
    assert_array_equal(model.predict(store(X[kept])), y[kept])
    assert absent not in model.predict(store(column(*range(-20, 30))))
    assert model.predict_proba(store(X))[:, absent].max() < 0.01


def test_a_class_without_weight_loses_even_where_all_others_are_unlikely():
    X, y = np.array([[9, 9], [0, 1], [-1, -1], [1, -1]]), [0, 1, 2, 3]
    model = SVC(kernel="linear", multi_class="ovr", class_weight={0: 0}).fit(X, y)
    model.intercept_[1:] -= 1000
    assert 0 not in model.predict(X)


def test_zero_weights_leave_indices_in_place_as_reported():
    X, y, weights = column(9, 0, 1, 3, 4), [0, 0, 0, 1, 1], [0, 1, 1, 1, 1]
    assert_array_equal(SVC(kernel="linear").fit(X, y, weights).support_, [2, 3])
    model = SVC(kernel="precomputed").fit(X @ X.T, y, weights)
    assert_allclose(model.decision_function(column(1, 3) @ X.T), [-1, 1])


@every_estimator
@small_and_large
def test_rows_without_weight_are_as_good_as_absent(kind, rows, store):
    X, y = sample(kind, rows, classes=3)
    kept = np.flatnonzero(np.arange(rows) % 4)
    weights = np.where(np.arange(rows) % 4, 1, -(np.arange(rows) % 8) / 4)  # 0 and -1 in turn
    model = kind(gamma=0.3, tol=1e-8).fit(store(X), y, weights)
    without = kind(gamma=0.3, tol=1e-8).fit(X[kept], y[kept])
    assert_array_equal(model.support_, kept[without.support_])
    assert_allclose(values_of(model, store(X)), values_of(without, X), atol=1e-6)
    K = gram(without, X, X)
    stored = kind(kernel="precomputed", tol=1e-8).fit(K, y, weights)
    assert_allclose(values_of(stored, K), values_of(without, X), atol=1e-6)


@every_estimator
def test_whole_weights_are_repeated_rows(kind, store):
    X, y = sample(kind, 30)
    weights = np.arange(30) % 3
    weighted = kind(gamma=0.3, tol=1e-9).fit(store(X), y, weights)
    repeated = kind(gamma=0.3, tol=1e-9).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(values_of(weighted, store(X)), values_of(repeated, X), atol=1e-6)


@classifiers
@pytest.mark.parametrize("each", [1, 2, 3, 5, 6])
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_from_few_samples_follow_the_labels(kind, each, classes, store):
    X, y = store(column(*range(each * classes))), np.repeat(range(classes), each)
    for seed in range(3):
        model = kind(probability=True, random_state=seed).fit(X, y)
        assert_array_equal(model.predict_proba(X).argmax(axis=1), y)


def test_unscaled_data_is_solved_as_reported(store):
    X = store(column(0, 1e5, 2e5))
    model = SVC(kernel="linear").fit(X, [0, 1, 0])
    assert_allclose(certify(model, X, [0, 1, 0]).problems[0].alpha, [0.5, 1, 0.5])
    assert_allclose(model.decision_function(X), -1, atol=1e-4)


@pytest.mark.parametrize("kind", [SVC, SVR, NuSVR, OneClassSVM])
@small_and_large
def test_unscaled_data_is_solved(kind, rows, store):
    X, y = sample(kind, rows)
    X = store((X + 3 * (kind is OneClassSVM)) * [1, 30, 300, 1000])
    assert_promise(kind(kernel="linear").fit(X, y), X, y)


@pytest.mark.parametrize("C", [1, 1000])
def test_unscaled_svmguide1_reaches_tol(shared, C):
    X, y = load_svmlight_file(shared / "data/bench/svmguide1.gz")
    assert_promise(SVC(kernel="linear", C=C).fit(X, y), X, y)


@every_estimator
@pytest.mark.parametrize("rows", [4, 600])
def test_kernel_values_beyond_float64_are_not_passed_over(kind, rows, store):
    X, y = store(3000 + column(*np.linspace(0, 3, rows))), np.arange(rows) % 2
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = kind(kernel="poly", gamma=0.8).fit(X, y)
    if model.fit_status_:
        assert "scale the data" in str(caught[0].message).lower()
    else:
        assert kkt_gap(model, X, y) <= model.tol


@every_estimator
@pytest.mark.parametrize(("kernel", "size"), [("poly", 1e120), ("linear", 1e200), ("rbf", 1e200)])
def test_overflow_is_an_error_that_says_to_scale(kind, kernel, size, store):
    with pytest.raises(ValueError, match="scale them"):
        kind(kernel=kernel, gamma=1).fit(store(column(1, 2, 3, 4) * size), [0, 1, 0, 1])


def test_a_large_offset_as_reported(store):
    X = store(column(0, 1) + 1e8)
    model = SVC(gamma=1, C=10).fit(X, [0, 1])
    assert_allclose(model.decision_function(X), [-1, 1])
    assert_allclose(dense(model.dual_coef_), [[-1.58198, 1.58198]], atol=1e-5)


@every_estimator
@small_and_large
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential", "linear"])
def test_an_offset_changes_nothing(kind, rows, kernel, store):
    if (kind, kernel) == (OneClassSVM, "linear"):
        kernel = "rbf"  # the origin is part of that problem
    X, y = sample(kind, rows)
    moved = X + np.array([1e8, -1e6, 0, 1e3])
    parameters = {"kernel": kernel, "gamma": 0.3} | ({"nu": 0.8} if kind is NuSVC else {})
    expected = values_of(kind(tol=1e-6, **parameters).fit(X, y), X)
    found = values_of(kind(tol=1e-4, **parameters).fit(store(moved), y), store(moved))
    assert_allclose(found, expected, atol=5e-3)


@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_an_offset_in_the_target_changes_only_the_intercept(kind):
    X, y = sample(kind, 600)
    assert_allclose(kind().fit(X, y + 1e11).predict(X) - 1e11, kind().fit(X, y).predict(X), 0, 5e-3)


def test_svmlight_files_load_and_fit():
    X, y = load_svmlight_file(io.BytesIO(b"0 1:1\n0 1:2\n1 2:1\n1 2:2\n"))
    assert_array_equal(SVC().fit(X, y).predict(X), y)


def test_unsorted_sparse_input_as_reported():
    X = sp.csr_matrix(([2.0, 1, 1, 3], [1, 0, 1, 0], [0, 2, 4]))
    model = SVC(kernel="linear").fit(X, [0, 1])
    assert_array_equal(X.indices, [1, 0, 1, 0])
    assert_allclose(dense(model.coef_), [[0.8, -0.4]])
    assert_allclose(model.intercept_, -1)


@every_estimator
@pytest.mark.parametrize("width", [4, 50_000])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("writeable", [True, False])
def test_untidy_sparse_input_is_accepted_and_untouched(kind, width, dtype, writeable):
    """64-bit indices, in falling order, and each entry split in two."""
    X, y = sample(kind, 30)
    X = np.round(X * 3)
    parts = np.hstack([X - 1, np.ones_like(X)])[:, ::-1].ravel().astype(dtype)
    untidy = sp.csr_matrix((parts, np.tile([3, 2, 1, 0], 60), np.arange(31) * 8), (30, width))
    untidy.indices, untidy.indptr = untidy.indices.astype(np.int64), untidy.indptr.astype(np.int64)
    arrays = untidy.data, untidy.indices, untidy.indptr
    before = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = writeable

    found = values_of(kind(gamma=0.05, tol=1e-9).fit(untidy, y), untidy)
    assert_allclose(found, values_of(kind(gamma=0.05, tol=1e-9).fit(X, y), X), atol=1e-7)
    for array, copy in zip((untidy.data, untidy.indices, untidy.indptr), before, strict=True):
        assert_array_equal(array, copy, strict=True)


def test_nu_at_and_past_its_bound_as_reported(store):
    X, y = store(column(0, 1, 2, 5)), [0, 0, 0, 1]
    with pytest.raises(ValueError, match=r"at most 0\.5,"):
        NuSVC(kernel="linear", nu=0.6).fit(X, y)
    values = NuSVC(kernel="linear", nu=0.5).fit(X, y).decision_function(X)
    assert_allclose(values, [-7 / 3, -5 / 3, -1, 1])


@pytest.mark.parametrize("kind", [NuSVC, NuSVR, OneClassSVM])
@small_and_large
@pytest.mark.parametrize("balanced", [True, False])
def test_nu_at_its_bound_is_the_limit_from_below(kind, rows, balanced, store):
    X, y = sample(kind, rows, classes=2 if balanced else 3)
    X, bound = store(X), 1
    if kind is NuSVC and not balanced:
        y, bound = y == 0, 2 / 3
    at, below = (kind(nu=nu, tol=1e-6).fit(X, y) for nu in (bound, bound * (1 - 1e-7)))
    assert_allclose(values_of(at, X), values_of(below, X), atol=1e-3)


def test_the_bound_on_nu_counts_weights_and_names_the_classes():
    X, y = column(*range(6)), list("aabbcc")
    with pytest.raises(ValueError, match=r"b vs c it can be at most 0\.2,"):
        NuSVC(class_weight={"a": 3, "b": 1, "c": 9}).fit(X, y)


def test_nu_classification_heeds_class_weight_as_reported(store):
    X, y = store(column(0, 1, 4, 5, 6, 9)), [0, 0, 0, 1, 1, 1]
    model = NuSVC(kernel="linear", class_weight={0: 1, 1: 2}).fit(X, y)
    assert_allclose(model.decision_function(store(column(4, 5))), [1 / 3, 2 / 3])


@classifiers
@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_class_weights_are_sample_weights(kind, multi_class):
    X, y = sample(kind, 60, classes=3)
    by_class = kind(multi_class=multi_class, class_weight={0: 1.2, 2: 0.9}).fit(X, y)
    by_row = kind(multi_class=multi_class).fit(X, y, np.array([1.2, 1, 0.9])[y])
    assert_array_equal(by_class.decision_function(X), by_row.decision_function(X))


def test_a_tiny_nu_is_solved_as_reported(store):
    X = store(column(0, 1, 2))
    model = OneClassSVM(nu=1e-4, gamma=0.1).fit(X)
    assert_allclose(certify(model, X).problems[0].alpha / 3e-4, [0.5, 0, 0.5], atol=1e-3)
    assert_array_equal(model.predict(store(column(0.5, 1.5))), [1, 1])


@pytest.mark.parametrize("kind", [OneClassSVM, NuSVC])
@small_and_large
def test_the_scale_of_the_weights_does_not_defeat_tol(kind, rows, store):
    X, y = sample(kind, rows)
    X, scale = store(X), 1e-7
    expected = values_of(kind(tol=1e-6).fit(X, y), X)
    found = values_of(kind().fit(X, y, np.full(rows, scale)), X)
    found /= scale if kind is OneClassSVM else 1
    assert_allclose(found, expected, atol=5e-3 * np.abs(expected).max())


@pytest.mark.parametrize("kind", [SVR, NuSVR])
@small_and_large
def test_the_scale_of_the_target_does_not_defeat_tol(kind, rows):
    X, y = sample(kind, rows)
    scaled = {"C": 1e-6} | ({"epsilon": 1e-7} if kind is SVR else {})
    found = kind(**scaled).fit(X, y * 1e-6).predict(X) * 1e6
    assert_allclose(found, kind(tol=1e-6).fit(X, y).predict(X), atol=0.02)


@pytest.mark.parametrize("model", [SVC(), SVC(loss="squared_hinge"), SVR()], ids=str)
@pytest.mark.parametrize("rows", [3, 60, 1000])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_that_does_not_exist_is_an_error(model, rows, kernel, store):
    X, y = column(*range(rows)), np.arange(rows) % 2
    if kernel == "rbf":  # which separates anything but equal rows
        X[1] = X[0]
    with pytest.raises(ValueError, match=r"not separable.*finite C"):
        model.set_params(C=np.inf, kernel=kernel, gamma=1).fit(store(X), y)


def test_a_narrow_hard_margin_is_found():
    X = np.random.default_rng(0).normal(size=(1500, 3))
    y = X.sum(axis=1) > 0
    model = SVC(kernel="linear", C=np.inf).fit(X, y)
    assert_promise(model, X, y)
    assert (model.decision_function(X) * (2 * y - 1)).min() > 1 - model.tol


@pytest.mark.parametrize(("kind", "scale"), [(NuSVC, 0), (NuSVC, 1), (OneClassSVM, 1)])
def test_a_vanishing_margin_is_a_warning_to_raise_nu(kind, scale, store):
    X, y = sample(kind, 200, 2, seed=3)
    with pytest.warns(ConvergenceWarning, match=r"(?i)no margin.*raise nu"):
        model = kind(kernel="linear", nu=0.05).fit(store(X * scale), y)
    assert np.abs(model.dual_coef_).max() < 1e20


def test_a_margin_too_small_to_resolve_is_given_up_after_few_iterations():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 2)), rng.integers(2, size=1500)
    with pytest.warns(ConvergenceWarning, match="no margin"):
        assert NuSVC(nu=0.3).fit(X, y).n_iter_[0] < 200 * len(y)


def test_a_cost_below_the_last_digit_is_no_cause_for_a_warning():
    X, y = sample(SVC, 60)
    model = SVC(C=1e-20).fit(X, y)
    assert_promise(model, X, y)


def test_an_indefinite_kernel_without_an_optimum_is_an_error_that_says_so():
    with pytest.raises(ValueError, match="not positive definite"):
        SVC(kernel="sigmoid", gamma=1, C=100, loss="squared_hinge").fit(*sample(SVC, 100))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.posix
def test_a_forked_child_can_fit():
    X, y = sample(SVC, 1500)
    expected = SVC().fit(X, y).dual_coef_
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(SVC().fit(X, y).dual_coef_, expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_an_interrupted_fit_leaves_the_earlier_model():
    X, y = sample(SVC, 100_000, 20)
    model = SVC(C=1000).fit(X[:50], y[:50])
    expected = model.decision_function(X[:50])
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        timer.cancel()
    assert_array_equal(model.decision_function(X[:50]), expected)
