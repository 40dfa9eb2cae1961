"""`compress` keeps a model's functions on fewer vectors, and tells the truth about the rest."""

import io
import pickle
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as sklearn_svm
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel

import widemargin as wm
from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, compress
from widemargin.auto.tall import patchwork
from widemargin.commands import compress as command
from widemargin.engine import reduction
from widemargin.engine.kernels import Kernel
from widemargin.exchange.libsvm import writer
from widemargin.notes import listener
from widemargin.results.summary import facts_of, summarise

CENTRES = [[0, 0], [2, 0], [0, 2], [2, 2]]
ROWS, CLASSES = make_blobs(2400, centers=CENTRES, cluster_std=0.7, random_state=0)
NUMBERS = np.sin(ROWS).sum(axis=1) + np.random.default_rng(0).normal(0, 0.2, len(ROWS))
X, NEW = ROWS[:600], ROWS[1200:]
LABELS = {"four": CLASSES, "two": CLASSES % 2, "numbers": NUMBERS}
CASES = {
    "binary": (SVC(probability=True, random_state=0), "two"),
    "ovo": (SVC(probability=True, random_state=0), "four"),
    "ovr": (SVC(probability=True, random_state=0, multi_class="ovr"), "four"),
    "nu": (NuSVC(nu=0.4), "four"),
    "sigmoid": (SVC(kernel="sigmoid", gamma=0.05), "two"),
    "laplacian": (SVC(kernel="laplacian", gamma=0.1), "two"),
    "svr": (SVR(), "numbers"),
    "nusvr": (NuSVR(), "numbers"),
    "one-class": (OneClassSVM(nu=0.3), "two"),
    "tuned svc": (wm.TunedSVC(Cs=[1], gammas=[0.3]), "four"),
    "tuned svr": (wm.TunedSVR(Cs=[1], gammas=[0.3], epsilons=[0.1]), "numbers"),
}


def saved(model):
    wm.save(model, file := io.BytesIO())
    return file.getvalue()


def copies_of(model):
    return wm.load(io.BytesIO(saved(model))), pickle.loads(pickle.dumps(model))


def fitted(name, form=np.asarray):
    estimator, labels = CASES[name]
    return clone(estimator).fit(form(X), LABELS[labels][:600])


def difference(first, second):
    if first.dtype.kind == "f":
        return np.sqrt(np.mean((first - second) ** 2))
    return np.mean(first != second)


@pytest.fixture
def notes():
    heard = []
    token = listener.set(heard.append)
    yield heard
    listener.reset(token)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", CASES)
def test_few_of_its_own_vectors_give_nearly_the_same_answers(name, form):
    model = fitted(name, form)
    before = saved(model)
    small = compress(model, form(X), vectors=60)
    assert type(small) is type(model)
    assert saved(model) == before

    svm, whole = (getattr(each, "best_estimator_", each) for each in (small, model))
    assert len(svm.support_) == small.compression_.vectors_after <= 60 < len(whole.support_)
    assert_array_equal(sparse.csr_array(svm.support_vectors_).toarray(), X[svm.support_])
    answers = small.predict(form(NEW))
    assert difference(answers, model.predict(form(NEW))) < 0.02
    if hasattr(model, "predict_proba"):
        assert difference(small.predict_proba(form(NEW)), model.predict_proba(form(NEW))) < 0.02
    for copy in copies_of(small):
        assert_array_equal(copy.predict(form(NEW)), answers)
        assert copy.compression_ == small.compression_
        with pytest.raises(ValueError, match="compressed model solves no SVM problem"):
            wm.certify(copy, form(X), CLASSES[:600])


def test_the_coefficients_are_those_of_least_squares(monkeypatch):
    monkeypatch.setattr(reduction, "BLOCK_ROWS", 64)
    values = np.column_stack([NUMBERS, CLASSES])[:600]
    found = reduction.least_squares(reduction.Basis(X[:9], Kernel("rbf", 1.0), 1.0), X, values)
    expected, *_ = np.linalg.lstsq(1 + rbf_kernel(X, X[:9], gamma=1.0), values, rcond=None)
    assert_allclose(found, expected.T, atol=1e-8)


def test_each_vector_is_chosen_where_interpolation_is_most_wrong():
    K, values, expected = rbf_kernel(X, gamma=1.0), NUMBERS[:600], []
    for _ in range(20):
        through = np.linalg.solve(K[np.ix_(expected, expected)], values[expected])
        expected.append(np.abs(values - K[:, expected] @ through).argmax())
    interpolant = reduction.Interpolant(np.arange(600), values[:, None])
    chosen = reduction.choose(reduction.Basis(X, Kernel("rbf", 1.0)), [interpolant], 20)
    assert chosen.tolist() == sorted(expected)


@pytest.mark.parametrize(("kernel", "rank"), [("linear", 2), ("poly", 3)])
def test_a_kernel_of_low_rank_loses_nothing(kernel, rank):
    model = SVC(kernel=kernel, degree=2, precision="float64").fit(X, CLASSES[:600] % 2)
    small = compress(model, X, vectors=50)
    assert len(small.support_) <= rank
    assert_allclose(small.decision_function(NEW), model.decision_function(NEW), atol=1e-6)


@pytest.mark.parametrize("name", ["ovo", "svr"])
def test_the_loss_is_measured_on_rows_that_the_refit_never_saw(name, monkeypatch):
    seen, least_squares = set(), reduction.least_squares

    def watched(basis, rows, values):
        seen.update(map(tuple, rows))
        return least_squares(basis, rows, values)

    monkeypatch.setattr(reduction, "least_squares", watched)
    model, y = fitted(name), LABELS[CASES[name][1]][:600]
    small = compress(model, X, y, vectors=8)
    held, lost = np.array([tuple(row) not in seen for row in X]), small.compression_
    assert (lost.n_held_out, lost.vectors_before) == (held.sum(), len(model.support_))
    change = difference(small.predict(X[held]), model.predict(X[held]))
    assert (lost.labels_changed or lost.rms_change) == pytest.approx(change, abs=1e-4)
    scores = model.score(X[held], y[held]), small.score(X[held], y[held])
    assert (lost.score_before, lost.score_after) == pytest.approx(scores, abs=1e-4)
    assert "60 rows that the refit did not see" in str(lost)

    unlabelled = compress(model, X, vectors=8)
    assert_array_equal(unlabelled.dual_coef_, small.dual_coef_)
    assert unlabelled.compression_ == replace(lost, score_before=None, score_after=None)


def test_vectors_that_the_same_seed_drew_are_not_all_held_out():
    drawn = np.random.RandomState(0).permutation(600)[:62]
    model = SVR(epsilon=0).fit(X[drawn], NUMBERS[drawn])
    assert len(compress(model, X, vectors=20).support_) == 20


def test_large_data_is_sampled(monkeypatch):
    monkeypatch.setattr(reduction, "MOST_CANDIDATES", 100)
    monkeypatch.setattr(command, "_MOST_ROWS", 10)
    monkeypatch.setattr(command, "_MOST_HELD_OUT", 50)
    model = fitted("svr")
    small = compress(model, ROWS, vectors=40)
    assert small.compression_.n_held_out == 50
    assert difference(small.predict(NEW), model.predict(NEW)) < 0.02


def test_a_small_model_comes_back_as_an_equal_copy():
    model = fitted("ovo")
    same = compress(model, X, vectors=len(model.support_))
    assert same is not model
    assert saved(same) == saved(model)


def test_a_new_fit_is_exact_again():
    small = compress(fitted("binary"), X, vectors=10).set_params(warm_start=True)
    small.fit(X, CLASSES[:600] % 2)
    assert not hasattr(small, "compression_")
    assert wm.certify(small, X, CLASSES[:600] % 2).kkt_violation <= 1e-3


def test_far_rows_stay_outliers():
    assert compress(fitted("one-class"), X, vectors=3).predict([[50, 50]]) == -1


def test_wide_sparse_rows():
    rows = sparse.random_array((500, 40), density=0.2, rng=0, format="csr")
    rows = sparse.csr_array((rows.data, rows.indices * 10_000, rows.indptr), (500, 400_000))
    model = SVR(gamma=0.02, epsilon=0.01).fit(rows[:400], np.sin(rows[:400].sum(axis=1) / 4))
    small = compress(model, rows[:400], vectors=150)
    assert sparse.issparse(small.support_vectors_)
    assert difference(small.predict(rows[400:]), model.predict(rows[400:])) < 0.03


@pytest.mark.parametrize("name", ["ovo", "svr", "one-class"])
def test_it_goes_to_scikit_learn_and_through_libsvms_format(name, tmp_path):
    model = fitted(name)
    small = compress(model, X, vectors=40)
    with warnings.catch_warnings(action="ignore"):
        assert difference(wm.to_sklearn(small).predict(NEW), small.predict(NEW)) < 1e-3
    writer.export(small, tmp_path / "small")
    assert difference(wm.load(tmp_path / "small").predict(NEW), small.predict(NEW)) < 1e-3

    writer.export(model, tmp_path / "whole")
    wider = sparse.csr_array(np.column_stack([X, np.arange(600) == 0]))
    theirs = compress(tmp_path / "whole", wider, vectors=60)
    assert theirs.compression.vectors_after <= 60
    assert difference(theirs.predict(NEW), model.predict(NEW)) < 0.02


def test_it_goes_to_onnx():
    runtime = pytest.importorskip("onnxruntime")
    small = compress(fitted("svr"), X, vectors=100)
    session = runtime.InferenceSession(wm.to_onnx(small).SerializeToString())
    [given] = session.get_inputs()
    rows = NEW.astype(np.float32 if "float" in given.type else float)
    assert_allclose(session.run(None, {given.name: rows})[0].ravel(), small.predict(NEW), atol=1e-3)


def check_learnt(model, rows, new, vectors, most_change):
    before = saved(model)
    small = compress(model, rows, vectors=vectors)
    assert saved(model) == before
    count = sum(len(member.svm.support_) for member in small.members_)
    assert count == small.compression_.vectors_after <= vectors
    assert difference(small.predict(new), model.predict(new)) < most_change
    for copy in copies_of(small):
        assert_array_equal(copy.predict(new), small.predict(new))
        with pytest.raises(ValueError, match="compressed"):
            wm.certify(copy, rows, np.zeros(len(rows)))
    return small


@pytest.mark.parametrize(("kind", "labels"), [(wm.AutoSVC, "four"), (wm.AutoSVR, "numbers")])
def test_a_tall_tables_members_become_one_patch_each(kind, labels, monkeypatch):
    for name, rows in ("MOST_FOR_ONE_PATCH", 200), ("IN_A_PATCH", 150), ("ROUND_A_PATCH", 190):
        monkeypatch.setattr(patchwork, name, rows)
    monkeypatch.setattr("widemargin.auto.tall.family._steps_for", lambda rows: 3)
    model = kind(n_jobs=1).fit(X[:300], LABELS[labels][:300])
    assert len(model.members_[0].svm.patches) > 1
    small = check_learnt(model, X, NEW, 120, 0.06)
    assert all(len(member.svm.patches) == 1 for member in small.members_)


def test_a_wide_tables_members_share_the_vectors():
    rng = np.random.default_rng(0)
    rows = ROWS[:400] @ rng.normal(size=(2, 110)) + rng.normal(0, 0.1, (400, 110))
    model = wm.AutoSVR(ordered=False, n_jobs=1).fit(rows[:60], NUMBERS[:60])
    assert isinstance(model.members_[0].svm, SVR)
    check_learnt(model, rows[:300], rows[300:], 25 * len(model.members_), 0.05)
    model.members_ *= 2
    with pytest.raises(ValueError, match="one for each member"):
        compress(model, rows, vectors=1)


@pytest.fixture(scope="module")
def frame():
    town = np.array(["Ely", "Rye"])[np.arange(len(ROWS)) % 2]
    return pd.DataFrame({"a": 100 * ROWS[:, 0], "b": ROWS[:, 1], "town": town})


def trained(frame, y, **options):
    keywords = {"kernel": "rbf", "C": 1, "gamma": 0.3, "independent": True} | options
    return wm.train(frame[:1200], y[:1200], **keywords)


def test_intervals_widen_so_that_they_still_hold(frame, notes):
    model = trained(frame, NUMBERS, epsilon=0.1)
    small = compress(model, frame[:1200], vectors=4)
    assert "the intervals are widened by the changes in the predictions" in notes
    assert small.training is None
    errors = np.abs(small.predict(frame[1200:]) - NUMBERS[1200:])
    assert np.mean(errors <= model.margin(0.9)) < 0.85
    for copy in copies_of(small):
        assert np.mean(errors <= copy.margin(0.9)) >= 0.9
    with pytest.raises(ValueError, match="was compressed"):
        compress(model, frame[:100], vectors=4).predict_interval(frame)


def test_a_cutoff_stays_and_sets_go_and_both_are_said(frame, notes):
    y = np.array(["no", "yes"])[CLASSES % 2]
    model = trained(frame, y, threshold="sensitivity=0.99")
    small = compress(model, frame[:1200], y[:1200], vectors=60)
    assert difference(small.predict(frame), model.predict(frame)) < 0.02
    for words in "no sets of classes", "rate was measured on the original", "training rows":
        assert any(words in note for note in notes)
    assert facts_of(summarise(small))["Cut-off"].endswith("before compression")
    assert model.compression is None
    with pytest.raises(ValueError, match="was compressed"):
        small.predict_set(frame)
    ranking = wm.explain(small, frame[:200], y[:200], independent=True)
    assert any("explains the original" in note for note in ranking.attrs["notes"])


def test_what_cannot_be_compressed_is_refused():
    y, series = CLASSES[:20] % 2, np.random.default_rng(0).normal(size=(20, 20))
    for model, rows, message in [
        (SVC(kernel="precomputed"), series @ series.T, "precomputed or callable"),
        (SVC(kernel=rbf_kernel), series, "precomputed or callable"),
        (wm.SeriesSVC(), series, "predicts from weights"),
    ]:
        with pytest.raises(ValueError, match=message):
            compress(model.fit(rows, y), rows, vectors=2)
    with pytest.raises(TypeError, match="from_sklearn"):
        compress(sklearn_svm.SVC().fit(series, y), series)
    with pytest.raises(ValueError, match="not fitted"):
        compress(SVC(), series)


@pytest.mark.parametrize(
    ("rows", "vectors", "message"),
    [(X, 0, "vectors"), (X, 2.5, "vectors"), (X[:1], 5, "too few"), (ROWS[:, :1], 5, "column")],
)
def test_bad_input_is_refused(rows, vectors, message):
    with pytest.raises(ValueError, match=message):
        compress(fitted("svr"), rows, vectors=vectors)
