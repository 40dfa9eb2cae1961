"""A linear model is saved as its weights."""

import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import widemargin
from widemargin import SVC, SVR, NuSVC, OneClassSVM, TunedSVC, certify, load, save
from widemargin.exchange.libsvm.writer import export

RANDOM = np.random.default_rng(0)
X = RANDOM.poisson(0.5, (300, 12)).astype(float)
Y = X[:, 0] - X[:, 1] + RANDOM.normal(size=300)
TWO, FOUR = (Y > 0).astype(int), np.digitize(Y, [-1, 0, 1])

CASES = {
    "two classes": (SVC(kernel="linear", probability=True, random_state=0), TWO),
    "pairs": (SVC(kernel="linear", probability=True, random_state=0), FOUR),
    "one against the rest": (SVC(kernel="linear", multi_class="ovr"), FOUR),
    "nu": (NuSVC(kernel="linear", nu=0.7), TWO),
    "regression": (SVR(kernel="linear"), Y),
    "one class": (OneClassSVM(kernel="linear"), None),
}


def saved(model, **options):
    save(model, file := io.BytesIO(), **options)
    return file.getvalue()


def reloaded(model, **options):
    return load(io.BytesIO(saved(model, **options)))


def dense(matrix):
    return sparse.csr_array(matrix).toarray()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", CASES)
def test_the_vectors_are_the_weights_and_give_the_same_answers(name, store):
    model, y = CASES[name]
    vectors = model.fit(store(X), y).support_vectors_
    loaded = reloaded(model)
    assert model.support_vectors_ is vectors
    assert_array_equal(dense(loaded.support_vectors_), dense(model.coef_))
    assert loaded.support_.tolist() == [-1] * len(model.intercept_)
    for copy in loaded, reloaded(loaded), pickle.loads(pickle.dumps(loaded)):
        assert_array_equal(dense(copy.coef_), dense(model.coef_))
        for method in "predict", "decision_function", "predict_proba":
            if hasattr(model, method):
                assert_array_equal(
                    getattr(copy, method)(store(X)), getattr(model, method)(store(X))
                )


def test_the_file_does_not_grow_with_the_rows():
    few, many = (SVC(kernel="linear").fit(X[:rows], TWO[:rows]) for rows in (100, 300))
    assert abs(len(saved(many)) - len(saved(few))) < 10


def test_vectors_are_kept_where_they_are_the_smaller():
    model = SVC(kernel="linear").fit(X[:40], np.arange(40) % 20)
    assert_array_equal(reloaded(model).support_, model.support_)


def test_a_search_and_a_trained_model_hold_weights_too():
    search = TunedSVC(kernel="linear", Cs=[0.1, 1], cv=2).fit(X, TWO)
    assert reloaded(search).best_estimator_.support_.tolist() == [-1]
    model = widemargin.train(X, TWO, kernel="linear", C=1)
    loaded = reloaded(model)
    assert loaded.svm.support_.tolist() == [-1]
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert widemargin.compress(loaded, X, vectors=5).svm.support_.tolist() == [-1]
    assert set(widemargin.explain(loaded, X, TWO)["name"][:2]) == {"feature 1", "feature 2"}


def test_a_certificate_needs_the_vectors_and_says_how_to_keep_them():
    model = SVC(kernel="linear").fit(X, TWO)
    with pytest.raises(ValueError, match="keep_vectors=True"):
        certify(reloaded(model), X, TWO)
    for whole in reloaded(model, keep_vectors=True), pickle.loads(pickle.dumps(model)):
        assert certify(whole, X, TWO).kkt_violation <= model.tol


def test_a_warm_start_from_weights_is_a_fresh_fit():
    model = SVC(kernel="linear", warm_start=True).fit(X, FOUR)
    again = reloaded(model).fit(X, FOUR)
    assert_array_equal(again.dual_coef_, model.dual_coef_)
    assert certify(again, X, FOUR).kkt_violation <= model.tol


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["two classes", "pairs", "regression", "one class"])
def test_weights_go_to_scikit_learn_and_libsvm(name, store, tmp_path):
    model, y = CASES[name]
    loaded = reloaded(model.fit(store(X), y))
    rows = store(X + RANDOM.random(X.shape))
    theirs = widemargin.to_sklearn(loaded)
    assert_allclose(theirs.predict(rows), model.predict(rows), atol=1e-3)
    assert_allclose(dense(theirs.coef_), dense(model.coef_), atol=1e-12)
    export(loaded, tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(rows), model.predict(rows), atol=1e-3)


@pytest.mark.parametrize("name", ["pairs", "one against the rest"])
def test_weights_go_to_onnx_as_their_vectors_did(name):
    pytest.importorskip("onnx", reason="needs the extra `onnx`")
    model, y = CASES[name]
    graphs = [widemargin.to_onnx(each).graph for each in (model.fit(X, y), reloaded(model))]
    assert graphs[0].initializer == graphs[1].initializer
