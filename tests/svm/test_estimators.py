"""Kernels of one's own, warm starts, limits, and the many forms that input comes in."""

import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from svm.oracle import ESTIMATORS, KERNELS, assert_promise, column, dense, gram, sample, values_of

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify

every_estimator = pytest.mark.parametrize("kind", ESTIMATORS)


@every_estimator
@pytest.mark.parametrize("rows", [40, 530])
def test_precomputed_and_callable_kernels_are_the_named_one(kind, rows):
    X, y = sample(kind, rows + 20, classes=3)
    X, y, new = X[:rows], y[:rows], X[rows:]
    named = kind(tol=1e-7).fit(X, y)
    stored = kind(kernel="precomputed", tol=1e-7).fit(gram(named, X, X), y)
    called = kind(kernel=lambda A, B: gram(named, A, B), tol=1e-7).fit(X, y)
    assert_allclose(values_of(stored, gram(named, new, X)), values_of(named, new), atol=1e-5)
    assert_allclose(values_of(called, new), values_of(named, new), atol=1e-5)
    assert certify(stored, gram(named, X, X), y).kkt_violation <= 1e-7
    assert certify(called, X, y).kkt_violation <= 1e-7


def test_a_callable_sees_only_the_support_vectors_at_prediction():
    seen = []

    def shared_letters(A, B):
        seen.append(list(B))
        return [[len(set(a) & set(b)) for b in B] for a in A]

    words, y = ["ab", "abc", "abcd", "xy", "xyz", "wxyz"], [0, 0, 0, 1, 1, 1]
    model = SVC(kernel=shared_letters).fit(words, y)
    assert_array_equal(model.predict(["cab", "zy"]), [0, 1])
    assert seen == [words, [words[i] for i in model.support_]]
    assert len(model.support_) < len(words)


@pytest.mark.parametrize("form", [pd.DataFrame, sp.coo_array, sp.csr_matrix], ids=str)
def test_a_callable_is_given_rows_in_the_callers_form(form):
    X, y = sample(SVC, 30)
    model = SVC(kernel=lambda A, B: A @ B.T).fit(form(X), y)
    assert_array_equal(model.predict(form(X)), SVC(kernel="linear").fit(X, y).predict(X))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [(lambda A, B: A, r"shape \(30, 4\), not \(30, 30\)"), (lambda A, B: A @ B.T * np.nan, "NaN")],
)
def test_a_faulty_callable_is_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        SVC(kernel=kernel).fit(*sample(SVC, 30))


def test_cross_validation_slices_a_precomputed_kernel():
    X, y = sample(SVC, 60)
    expected = cross_val_score(SVC(kernel="linear"), X, y)
    assert_array_equal(cross_val_score(SVC(kernel="precomputed"), X @ X.T, y), expected)


@every_estimator
def test_a_matrix_that_is_no_kernel_still_terminates(kind):
    warnings.simplefilter("ignore", ConvergenceWarning)
    K, y = np.random.default_rng(0).normal(size=(60, 60)), np.arange(60) % 2
    expected = kind(kernel="precomputed").fit((K + K.T) / 2, y)
    with pytest.warns(UserWarning, match="not symmetric"):
        model = kind(kernel="precomputed").fit(K, y)
    assert_array_equal(model.dual_coef_, expected.dual_coef_)
    assert np.isfinite(values_of(model, K)).all()


WARM = [
    (SVC(C=10), {"C": 11}),
    (SVC(C=10), {"C": 9}),
    (SVC(C=10, multi_class="ovr"), {"C": 11}),
    (SVC(C=10, loss="squared_hinge"), {"C": 11}),
    (NuSVC(nu=0.6), {"nu": 0.61}),
    (SVR(C=10), {"C": 11}),
    (NuSVR(C=10), {"C": 11}),
    (OneClassSVM(nu=0.3, gamma=1), {"nu": 0.31}),
]


@pytest.mark.parametrize(("model", "change"), WARM, ids=str)
@pytest.mark.parametrize("step", ["parameter", "rows", "nothing"])
def test_a_warm_start_reaches_the_same_tol_in_fewer_iterations(model, change, step):
    X, y = sample(type(model), 540, classes=3)
    first = 535 if step == "rows" else 540
    warm = clone(model).set_params(warm_start=True, gamma=0.5).fit(X[:first], y[:first])
    warm.set_params(**change if step == "parameter" else {}).fit(X, y)
    cold = clone(warm).fit(X, y)
    assert_promise(warm, X, y)
    assert np.sum(warm.n_iter_) < np.sum(cold.n_iter_) * (0.1 if step == "nothing" else 1)


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_a_warm_start_has_little_to_do_where_most_coefficients_are_at_their_bound(kind):
    X, y = sample(kind, 900)
    warm = kind(C=0.03, gamma=0.1, warm_start=True).fit(X[:895], y[:895])
    for C in (0.03, 0.031, 0.029):
        cold = clone(warm.set_params(C=C).fit(X, y)).fit(X, y)
        assert np.sum(warm.n_iter_) < np.sum(cold.n_iter_) / 3


@every_estimator
def test_a_warm_start_survives_any_change_of_data(kind, store):
    model = kind(warm_start=True)
    for seed, (rows, features, classes) in enumerate([(60, 4, 3), (30, 2, 3), (50, 3, 2)] * 2):
        X, y = sample(kind, rows, features, classes, seed)
        weights = np.arange(rows) % 5 / 2
        model.set_params(gamma=1 + seed).fit(store(X), y, weights)
        assert_promise(model, store(X), y, weights)


@every_estimator
@pytest.mark.parametrize("rows", [60, 1200])
@pytest.mark.parametrize("limit", [0, 1, 7])
def test_max_iter_is_honoured_with_a_warning(kind, rows, limit):
    X, y = sample(kind, rows, classes=3)
    with pytest.warns(ConvergenceWarning, match=f"max_iter={limit}"):
        model = kind(max_iter=limit, tol=1e-6).fit(X, y)
    assert model.fit_status_ == 1
    assert np.max(model.n_iter_) == limit
    assert np.isfinite(values_of(model, X)).all()


@every_estimator
def test_a_tol_below_float64_is_a_warning_and_a_good_model(kind):
    X, y = sample(kind, 80)
    with pytest.warns(ConvergenceWarning, match="too few digits"):
        model = kind(tol=1e-18).fit(X, y)
    assert certify(model, X, y).kkt_violation < 1e-10


@every_estimator
@pytest.mark.parametrize("kernel", KERNELS)
def test_small_data_gives_one_model_dense_or_sparse(kind, kernel):
    X, y = sample(kind, 40, 45, classes=3)
    X = np.maximum(X, 0)
    first, second = (kind(kernel=kernel, gamma=0.02).fit(x, y) for x in (X, sp.csc_array(X)))
    assert_array_equal(dense(second.dual_coef_), first.dual_coef_)


def memory_mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def read_only(X, folder):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    "list": lambda X, _: X.tolist(),
    "float32": lambda X, _: X.astype(np.float32),
    "float16": lambda X, _: X.astype(np.float16),
    "integers": lambda X, _: X.astype(np.int8),
    "objects": lambda X, _: X.astype(object),
    "big-endian": lambda X, _: X.astype(">f8"),
    "column order": lambda X, _: np.asfortranarray(X),
    "strided": lambda X, _: X.repeat(2, axis=1)[:, ::2],
    "unaligned": lambda X, _: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    "data frame": lambda X, _: pd.DataFrame(X, columns=list("abcd")),
    "nullable frame": lambda X, _: pd.DataFrame(X).astype("Int64"),
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    **{name: lambda X, _, n=name: sp.csr_array(X).asformat(n) for name in ("coo", "lil", "bsr")},
}


@every_estimator
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_model(kind, form, tmp_path):
    X, y = sample(kind, 40)
    X = np.round(X * 4)
    given, weights = FORMS[form](X, tmp_path), read_only(1.0 + np.arange(40) % 2, None)
    found = values_of(kind(gamma=0.02).fit(given, read_only(y, None), weights), given)
    assert_array_equal(found, values_of(kind(gamma=0.02).fit(X, y, weights), X))


@pytest.mark.parametrize(
    "form", [np.array, list, pd.Series, pd.Categorical, lambda y: np.array(y, dtype=object)]
)
def test_string_labels_come_back(form):
    X, y = sample(SVC, 45, classes=3)
    names = np.array(["ant", "bee", "cat"])
    model = SVC().fit(X, form(names[y].tolist()))
    assert model.predict(X).tolist() == names[SVC().fit(X, y).predict(X)].tolist()


def test_a_data_frames_columns_are_remembered():
    X, y = sample(SVC, 30)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = SVC().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("dcba")])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@every_estimator
def test_a_pipeline_survives_pickling_and_memory_mapping(kind, tmp_path):
    X, y = sample(kind, 700, 30, classes=3)
    pipeline = make_pipeline(StandardScaler(), kind()).fit(X, y)
    expected = pipeline.predict(X)
    joblib.dump(pipeline, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(pipeline)), joblib.load(tmp_path / "model", "r")):
        assert_array_equal(copy.predict(X), expected)
    assert_array_equal(clone(pipeline).fit(X, y).predict(X), expected)


@every_estimator
def test_the_public_attributes_are_the_whole_model_and_hold_no_other_rows(kind, store):
    X, y = sample(kind, 60, classes=3)
    given = store(X.copy())
    model = kind().fit(given, y)
    expected = values_of(model, given)
    (given.data if sp.issparse(given) else given)[:] = 0
    rebuilt = clone(model)
    vars(rebuilt).update({k: v for k, v in vars(model).items() if k[-1] == "_" != k[0]})
    assert_array_equal(values_of(rebuilt, store(X)), expected)


def test_changed_coefficients_change_the_predictions():
    X, y = sample(SVR, 30)
    model = SVR().fit(X, y)
    before = model.predict(X) - model.intercept_
    model.dual_coef_ *= 2
    assert_allclose(model.predict(X) - model.intercept_, 2 * before)
    model.support_vectors_ = model.support_vectors_[1:]
    with pytest.raises(ValueError, match="altered"):
        model.predict(X)


def test_changed_intercepts_and_sigmoids_change_the_predictions():
    X, y = sample(SVC, 60, classes=2)
    model = SVC(probability=True, random_state=0).fit(X, y)
    before = model.decision_function(X)
    model.intercept_ += 1
    assert_allclose(model.decision_function(X), before + 1)
    model.probA_[:], model.probB_ = 0, np.zeros(1)
    assert_allclose(model.predict_proba(X), 0.5)


def test_many_classes_are_solved_and_predicted_in_batches(monkeypatch):
    X, y = sample(SVC, 600, classes=6)
    expected = SVC(probability=True, random_state=0).fit(X, y).predict_proba(X)
    monkeypatch.setattr("widemargin.engine.fitting.BATCH_VALUES", 900)
    found = SVC(probability=True, random_state=0).fit(X, y).predict_proba(X)
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("kind", [SVC, SVR, NuSVR, OneClassSVM])
@pytest.mark.parametrize("value", [0, 7])
def test_constant_data_is_fitted(kind, value, store):
    X, y = store(np.full((12, 2), value)), np.arange(12) % 2
    assert_promise(kind().fit(X, y), X, y)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (SVC, "C", 0),
        (SVC, "C", np.nan),
        (SVC, "gamma", -1),
        (SVC, "kernel", "gauss"),
        (SVC, "loss", "l2"),
        (SVC, "n_jobs", 0),
        (SVC, "probability", "yes"),
        (SVC, "class_weight", {0: -1}),
        (NuSVC, "nu", 0),
        (SVR, "degree", 2.5),
        (SVR, "epsilon", np.inf),
        (NuSVR, "C", np.inf),
        (OneClassSVM, "precision", "float32"),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        kind(**{name: value}).fit(column(0, 1), [0, 1])


@every_estimator
@pytest.mark.parametrize(
    ("X", "weights", "message"),
    [
        (column(0, np.nan), None, "NaN"),
        (sp.csr_array(column(0, np.inf)), None, "infinity"),
        (np.empty((2, 0)), None, "0 feature"),
        (column(0, 1), [1, np.nan], "sample_weight"),
        (column(0, 1), [1], "sample_weight"),
        (column(0, 1), [0, -1], "zero or negative"),
    ],
)
def test_bad_data_is_named_and_leaves_no_model(kind, X, weights, message):
    model = kind()
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1], weights)
    with pytest.raises(NotFittedError):
        model.predict(column(0))


@pytest.mark.parametrize("params", [{}, {"loss": "squared_hinge"}, {"class_weight": "balanced"}])
def test_pairs_solved_as_one_stack_equal_pairs_solved_one_by_one(params):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(90, 4)), rng.permutation(90) % 7, rng.integers(0, 4, 90)
    stacked = SVC(**params).fit(X, y, weights)
    separate = SVC(**params, probability=True).fit(X, y, weights)
    for name in "support_", "dual_coef_", "intercept_", "n_iter_":
        np.testing.assert_array_equal(getattr(stacked, name), getattr(separate, name))


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("features", [20, 120])
def test_support_vectors_that_are_edited_in_place_take_effect(convert, features):
    X = np.random.default_rng(0).normal(size=(1000, features))
    model = SVR().fit(convert(X), X[:, 0])
    before, vectors = model.predict(X), model.support_vectors_
    values = vectors.data if sp.issparse(vectors) else vectors
    if features == 120:
        with pytest.raises(ValueError, match="read-only"):
            values *= -1
        values.flags.writeable = True
    values *= -1
    assert (model.predict(X) != before).any()
    assert_array_equal(model.predict(X), pickle.loads(pickle.dumps(model)).predict(X))


@pytest.mark.parametrize("turn", [np.eye(30), ortho_group.rvs(30, random_state=0)])
def test_separable_data_that_is_badly_conditioned_is_not_called_inseparable(turn):
    X, y = load_breast_cancer(return_X_y=True)
    assert SVC(kernel="linear", C=np.inf).fit(scale(X), y).score(scale(X), y) == 1
    with pytest.raises(ValueError, match=r"^(?!.*separable).*badly conditioned.*Scale"):
        SVC(kernel="linear", C=np.inf).fit(X @ turn, y)
