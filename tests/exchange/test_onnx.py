"""Exported graphs, run in onnxruntime, against our own predictions."""

import json
import re
import sys
import unicodedata
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import svm as theirs
from sklearn.pipeline import make_pipeline

from widemargin import (
    SVC,
    SVR,
    AutoSVC,
    AutoSVR,
    Model,
    NuSVC,
    NuSVR,
    OneClassSVM,
    SeriesSVC,
    TunedSVC,
    TunedSVR,
    load,
    to_onnx,
    train,
)
from widemargin.auto.tall import family, patchwork
from widemargin.engine.kernels import NAMES
from widemargin.exchange.libsvm import density, writer
from widemargin.io.spelling import as_text, value_positions
from widemargin.targets.cutoff import Cutoff

onnx = pytest.importorskip("onnx", reason="needs the extra `onnx`")
onnxruntime = pytest.importorskip("onnxruntime", reason="needs onnxruntime, to run the graphs")

pytestmark = pytest.mark.filterwarnings("ignore:.*training never saw")

KERNELS = [name for name in NAMES if name != "precomputed"]
KEPT = Path(__file__).with_name("kept") / "version-2"


def blobs(classes, rows=90, width=4, seed=0):
    random, y = np.random.default_rng(seed), np.arange(rows) % classes
    return random.normal(size=(rows, width)) + np.random.default_rng(9).normal(
        size=(classes, width)
    )[y], y


def session_of(model, precision="float64"):
    exported = to_onnx(model, precision)
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(exported.SerializeToString(), options)


def outputs(session, X):
    if isinstance(X, pd.DataFrame):
        names = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
        for name in names.get("dates", []):
            X = X.assign(**{name: (X[name] - pd.Timestamp("1970")) / pd.Timedelta(days=1)})
        feed = {"X": X[names["X"]].to_numpy(float)} if "X" in names else {}
        if "categories" in names:
            feed["categories"] = X[names["categories"]].astype("string").fillna("").to_numpy(str)
    else:
        feed = {"X": X.toarray() if sp.issparse(X) else np.asarray(X, float)}
    return dict(zip([o.name for o in session.get_outputs()], session.run(None, feed), strict=True))


@patch.object(patchwork, "ACCURACY", 0)
def assert_agrees(model, X, tolerance=1e-10):
    """With our float64 predictions, in every output that the model has a method for."""
    estimator = model.estimator if isinstance(model, Model) else model
    svm = getattr(estimator, "best_estimator_", estimator)
    for each in [member.svm for member in getattr(svm, "members_", [])] or [svm]:
        if not isinstance(each, patchwork.Patchwork):
            each.precision = "float64"
    found = outputs(session_of(model), X)
    methods = {"value": "predict"}
    if hasattr(estimator, "decision_function"):
        assert found.pop("label").tolist() == model.predict(X).tolist()
        methods = {"probabilities": "predict_proba", "scores": "decision_function"}
    expected = {k: getattr(model, v)(X) for k, v in methods.items() if hasattr(estimator, v)}
    assert list(found) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("classes", "scheme"), [(2, "ovo"), (4, "ovo"), (4, "ovr")])
def test_classifiers(kernel, classes, scheme):
    model = SVC(kernel=kernel, coef0=-0.3, multi_class=scheme, probability=True, random_state=0)
    assert_agrees(model.fit(*blobs(classes)), blobs(classes, 200, seed=1)[0])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("width", [1, 4])
def test_regression_and_one_class(kernel, width):
    X, new = blobs(2, width=width)[0], blobs(2, width=width, seed=1)[0]
    assert_agrees(SVR(kernel=kernel).fit(X, np.sin(X[:, 0])), new)
    assert_agrees(OneClassSVM(kernel=kernel).fit(X + 4), new + 4)


@pytest.mark.parametrize(
    "model",
    [
        NuSVC(nu=0.3, decision_function_shape="ovo"),
        NuSVR(),
        SVC(kernel="poly", degree=0),
        SVC(kernel="poly", degree=4, gamma=1 + 1e-9, coef0=1),
        SVC(class_weight={0: 1, 1: 0, 2: 1, 3: 2}, probability=True),
        SVR(epsilon=99),
        TunedSVC(Cs=[1, 9], gammas=[0.1], kernel=["rbf", "laplacian"], probability=True),
        TunedSVR(Cs=[1, 9], gammas=[0.1], epsilons=[0.1]),
    ],
    ids=repr,
)
def test_other_estimators_and_corners(model):
    assert_agrees(model.fit(*blobs(4)), blobs(4, seed=1)[0])


@pytest.mark.parametrize(
    "labels",
    [["né", "日本"], np.array(["a", "b"], object), [False, True], [-1.0, 3.0], [2**60 + 1, -5]],
    ids=str,
)
def test_labels_keep_their_type(labels):
    X, y = blobs(2)
    assert_agrees(SVC().fit(X, np.asarray(labels)[y]), X)


@pytest.mark.parametrize("break_ties", [False, True])
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_zeros_and_tied_votes_count_as_ours_do(classes, break_ties):
    """Each function is made to be one column of X, which runs through every mix of signs."""
    pairs = np.column_stack(np.triu_indices(classes, 1))
    model = SVC(kernel="linear", break_ties=break_ties).fit(*blobs(classes, width=len(pairs)))
    model.support_vectors_, model.support_ = np.eye(len(pairs)), np.arange(len(pairs))
    model.n_support_ = np.bincount(pairs[:, 0], minlength=classes)
    model.dual_coef_ = 1.0 * (np.arange(1, classes)[:, None] == pairs[:, 1])
    model.intercept_ = np.zeros(len(pairs))
    X = np.indices([3] * len(pairs)).reshape(len(pairs), -1).T - 1.0
    assert_agrees(model, X * 2.0 ** np.arange(len(pairs)))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential"])
def test_distances_do_not_cancel(kernel):
    """Two clusters lie far apart, and a support vector's distance from itself must be 0."""
    X, y = blobs(2)
    X[::3] += 1e7
    assert_agrees(SVR(kernel=kernel, gamma=0.5).fit(X, y), X, 1e-12)
    assert_agrees(SVR(kernel=kernel, gamma=0.5).fit(X[::3], y[::3]), X, 1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_root_of_products_keeps_its_digits_on_and_near_the_vectors(seed):
    X, y = blobs(2, 40, 3**seed, seed)
    model = SVR(kernel="exponential", gamma=3 / 2**seed, C=10).fit(X + 100, y)
    assert_agrees(model, np.vstack([X + 100 + shift for shift in (0, 1e-8, 1e-4, 1, 1e9)]))


@pytest.mark.parametrize("many", [0, 1, 3])
def test_laplacian_columns_of_few_levels_take_any_value_later(many):
    X, y = blobs(2, width=3)
    X[:, many:] = X[:, many:].round().clip(-2, 2)
    assert_agrees(SVC(kernel="laplacian").fit(X, y), np.vstack([X, 3 * blobs(2, 9, 3, 1)[0]]))


def test_vectors_that_are_mostly_zeros_are_filled_in_by_the_graph():
    X, y = blobs(2, 100, 300)
    X *= np.random.default_rng(0).random(X.shape) < 0.04
    model = SVC().fit(sp.csr_array(X), y)
    assert_agrees(model, X[:, ::-1].copy())
    assert to_onnx(model).ByteSize() < X.nbytes / 5


def float32_errors(model, X):
    """Those that the export measured. The graph's own must be small too, on these other rows."""
    session = session_of(model, "float32")
    found, exact = outputs(session, X), outputs(session_of(model), X)
    name = "value" if "value" in exact else "scores"
    assert np.abs(found[name] - exact[name]).max() <= 3e-4 * np.ptp(exact[name])
    errors = json.loads(session.get_modelmeta().custom_metadata_map["float32_errors"])
    assert np.array_equal(found[name], exact[name]) == (not errors)
    return errors


@pytest.mark.parametrize("kernel", [name for name in KERNELS if name != "linear"])
@pytest.mark.parametrize("classes", [2, 3])
def test_float32_serves_an_ordinary_model(kernel, classes):
    X, y = blobs(classes)
    model = SVC(kernel=kernel, decision_function_shape="ovo").fit(X, y)
    [error] = float32_errors(model, np.vstack([X, blobs(classes, seed=1)[0]]))
    assert 0 < error < 1e-4


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "exponential"])
@pytest.mark.parametrize("fault", ["offset", "apart", "unscaled", "one far out", "level target"])
def test_float32_is_right_where_plain_float32_would_not_be(kernel, fault):
    X, y = blobs(2, 120)
    target = y + 1e9 * (fault == "level target")
    X += 1e8 * (fault == "offset")
    X[::3] += 1e6 * (fault == "apart")
    X[:, 0] *= 1e4 if fault == "unscaled" else 1
    X[0] += 300 * (fault == "one far out")
    new = np.vstack([X, X + 1e-3, X + 0.3, np.full((1, 4), 1e60)])
    assert float32_errors(SVR(kernel=kernel, gamma=0.5).fit(X, target), new)


def test_coefficients_that_cancel_stay_in_float64():
    X, y = blobs(2, 40, 2)
    model = SVC(C=1e5, gamma=0.01).fit(X, np.random.default_rng(0).permutation(y))
    assert float32_errors(model, X) == []


def test_an_unknown_precision_is_refused():
    with pytest.raises(ValueError, match="precision must be float64 or float32, not 'half'"):
        to_onnx(SVC().fit(*blobs(2)), "half")


@pytest.mark.parametrize("kernel", KERNELS)
def test_sparse_vectors_stay_sparse_and_exact(kernel):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 1500)) * (
        random.random((60, 1500)) < np.linspace(0, 0.01, 60)[:, None]
    )
    if kernel in ("rbf", "laplacian", "exponential"):
        X[::2, 7] += 1e7
    model = SVC(kernel=kernel, gamma=0.1).fit(sp.csr_array(X), np.arange(60) % 3)
    assert_agrees(model, np.vstack([X, X + (random.random(X.shape) < 0.001)]), 1e-9)
    assert to_onnx(model).ByteSize() < X.nbytes / 10


def test_wide_rows():
    X, y = blobs(2, 60, 2500)
    assert_agrees(SVR(kernel="laplacian").fit(X, y), X[:5] + 0.1)


def test_many_classes_take_little_more_room_than_their_coefficients():
    X, y = blobs(40, 240)
    model = SVC(probability=True, random_state=0).fit(X, y)
    assert_agrees(model, X[:20])
    assert to_onnx(model).ByteSize() < 3 * model.dual_coef_.nbytes


def test_any_number_of_rows_in_any_number_of_blocks(monkeypatch):
    monkeypatch.setattr("widemargin.exchange.onnx.graph.BLOCK_VALUES", 150)
    monkeypatch.setattr("widemargin.exchange.onnx.graph.CACHE_VALUES", 30)
    monkeypatch.setattr("widemargin.exchange.onnx.kernels.TILE", 7)
    X, y = blobs(3)
    model = SVC(probability=True, precision="float64").fit(X, y)
    session, expected = session_of(model), model.predict_proba(X)
    for rows in range(40):
        found = outputs(session, X[:rows])
        assert found["label"].shape == (rows,)
        np.testing.assert_allclose(found["probabilities"], expected[:rows], 1e-10, strict=True)


@pytest.mark.parametrize(
    ("kernel", "value", "cause"),
    [("rbf", np.nan, "NaN or inf"), ("rbf", np.inf, "NaN or inf"), ("poly", 1e200, "too large")],
)
def test_rows_that_we_refuse_fail_the_run(kernel, value, cause):
    X, y = blobs(2)
    session = session_of(SVC(kernel=kernel).fit(X, y))
    X[5, 1] = value
    with pytest.raises(Exception, match=cause):
        outputs(session, X)


@pytest.mark.parametrize("is_tall", [True, False], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("model", "classes"),
    [(AutoSVC(class_weight={0: 3}), 2), (AutoSVC(), 3), (AutoSVR(), 5)],
    ids=str,
)
def test_learnt_models(monkeypatch, model, classes, is_tall):
    monkeypatch.setattr("widemargin.auto.learning.is_tall", lambda X: is_tall)
    X, y = blobs(classes, 60, 6)
    X[:, 0], X[:, 1], X[:, 2] = np.exp(X[:, 0]), X[:, 1] > 0, 7
    new = np.vstack(
        [X, 5 * blobs(classes, 60, 6, seed=1)[0], np.full((2, 6), [[1e200], [-1e30]])[1:]]
    )
    assert_agrees(model.fit(X, y), new)


@pytest.fixture
def every_candidate(monkeypatch):
    """Small tables get patches and machines of few vectors, and every candidate is a member."""
    for name, value in {"MOST_FOR_ONE_PATCH": 100, "IN_A_PATCH": 50, "ROUND_A_PATCH": 80}.items():
        monkeypatch.setattr(patchwork, name, value)
    monkeypatch.setattr(family, "FEW_VECTORS", (8,))
    monkeypatch.setattr(family, "FOLDS", 2)
    monkeypatch.setattr(
        "widemargin.auto.ensemble.choose_small",
        lambda values, *others: np.full(len(values), 1 / len(values)),
    )


@pytest.mark.parametrize("classes", [2, 3, None])
def test_patches_and_few_vectors_of_every_form(every_candidate, monkeypatch, classes):
    X, y = blobs(classes or 4, 240)
    model = AutoSVC().fit(X, y) if classes else AutoSVR().fit(X, 1e3 + 50 * np.sin(X[:, 0]))
    kinds = {(m.svm.kernel, len(m.svm.patches) > 1) for m in model.members_}
    assert kinds == set(product(["laplacian", "matern"], [True, False]))
    assert any(len(member.stretch.turn) for member in model.members_)
    new = np.vstack([X, 3 * blobs(2, seed=1)[0]])
    assert_agrees(model, new, 1e-9)
    if classes == 2:
        assert len(float32_errors(model, new)) > 1

    monkeypatch.setattr("widemargin.exchange.onnx.graph.BLOCK_VALUES", 400)
    session, name = session_of(model), "scores" if classes else "value"
    expected = model.decision_function(new) if classes else model.predict(new)
    accuracy = patchwork.ACCURACY * model.members_[0].svm.unit
    for rows in 0, 1, 2, 7, 100:
        found = outputs(session, new[:rows])[name]
        np.testing.assert_allclose(found, expected[:rows], 0, accuracy, strict=True)


def test_patches_share_their_vectors(every_candidate, monkeypatch):
    monkeypatch.setattr(patchwork, "IN_A_PATCH", 10)
    model = AutoSVC().fit(*blobs(2, 240, 40))
    model.members_ = [max(model.members_, key=lambda member: len(member.svm.patches))]
    svm = model.members_[0].svm
    unshared = sum(len(each.support) for each in svm.patches) * svm.support_vectors_[0].nbytes
    assert to_onnx(model).ByteSize() < unshared / 2


def coded(rows, codes, seed):
    """A number, a column of codes, and the indicators of a category of 70 levels."""
    random, effects = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(2, 99))
    code, level = random.integers(codes, size=rows), random.integers(70, size=rows)
    X = np.column_stack([random.normal(size=rows), 3.0 * code, np.eye(70)[level]])
    return X, X[:, 0] / 4 + 2 * effects[0, code] + effects[1, level] / 2


def test_the_means_of_levels_and_of_their_pairs(every_candidate):
    model = AutoSVR().fit(*coded(500, 66, 0))
    columns = model.members_[0].scaling
    assert sorted(bool(len(levels.values)) for levels in columns.levels) == [False, True]
    assert [len(means.sources) for means in columns.means] == [1, 1, 2]
    new = np.vstack([coded(80, 66, 0)[0], coded(200, 80, 1)[0]])
    new[:3, 1], new[3, 2:], new[4, 2:], new[5, 2:5] = [-3, 4, 1e30], 0, 1, 0.5
    assert_agrees(model, new, 1e-9)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_learnt_model_of_flags_alone(every_candidate, form):
    X = 1.0 * (blobs(2, 160, 6)[0] > 0)
    assert_agrees(AutoSVC().fit(form(X), X[:, 0] != X[:, 1]), form(X[:, ::-1]), 1e-9)


def test_a_learnt_model_of_an_earlier_release():
    model = load(KEPT / "auto-svc.model").estimator
    assert_agrees(model, blobs(2, width=model.n_features_in_)[0])


def test_a_learnt_model_of_sparse_rows_whose_members_lack_a_class():
    random, y = np.random.default_rng(0), np.arange(60) % 3
    X = random.poisson(0.04 + 0.5 * (np.arange(200) // 8 == y[:, None])).astype(float)
    model = AutoSVC().fit(sp.csr_array(X), y)
    assert model.members_[0].scaling.sparse
    assert_agrees(model, X[:, ::-1].copy())
    first = model.members_[0]
    fewer = SVC().fit(first.transform(X)[y != 1], y[y != 1])
    model.members_[0] = replace(first, svm=fewer)
    assert_agrees(model, sp.csr_array(X))


def people(rows=80, seed=0):
    random, y = np.random.default_rng(seed), np.arange(rows) % 2
    table = pd.DataFrame(
        {
            "town": np.where(
                random.random(rows) < 0.2 + 0.6 * y, "Ely", random.choice(["Rye", None], rows)
            ),
            "height": np.where(
                random.random(rows) < 0.1, np.nan, 160 + 9 * y + random.normal(0, 6, rows)
            ),
            "id": np.arange(rows),
            "X": random.normal(size=rows),
            "planet": 3.0 + seed,
            "smokes": random.random(rows) < 0.3,
            "ward": pd.Categorical(random.integers(1, 4, rows)),
        }
    )
    return table, np.array(["short", "tall"])[y]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scaling": "none", "kernel": "linear"},
        {"select": 2},
        {"ignore": ["town", "X", "planet", "smokes", "ward"], "kernel": "linear"},
        {"ignore": ["height", "X", "planet"]},
        {"threshold": 0.2},
        {"threshold": 0.2, "positive": "short"},
        {"threshold": "sensitivity=0.9"},
        {"threshold": "specificity=0.9", "positive": "short"},
    ],
    ids=str,
)
def test_tables(options):
    model, new = (
        train(
            *people(),
            C=1,
            **{"kernel": "rbf"} | options,
            gamma=None if "kernel" in options else 0.2,
        ),
        people(200, 1)[0],
    )
    new.loc[:5, "town"] = ["Wells", " eLY", "rye\t", "Ely.", " ", "nan"]
    new["ward"] = ["1.0", "9", None, *new["ward"][3:]]
    assert_agrees(model, new)
    if "threshold" in options:
        assert (model.predict(new) != replace(model, cutoff=None).predict(new)).any()


def test_a_one_class_model_has_its_cut_off():
    X = np.random.default_rng(0).normal(size=(240, 30))
    assert_agrees(train(X[:40], task="one-class"), X)


def indicators_of(categories, texts):
    """In the graph, and in `predict`."""
    from widemargin.exchange.onnx.categories import indicators
    from widemargin.exchange.onnx.graph import DOUBLE, STRING, Graph

    graph = Graph()
    found = indicators(graph.input("text", STRING, 1), categories)
    graph.output("found", found, DOUBLE, [len(categories)])
    session = onnxruntime.InferenceSession(graph.finished({}).SerializeToString())
    codes = value_positions(as_text(texts), categories)
    [found] = session.run(None, {"text": np.array(texts, dtype=object)[:, None]})
    return found, codes[:, None] == np.arange(len(categories))


@pytest.mark.parametrize(
    "categories",
    [
        ["", "Ely", "new york", "Yes.", "etc..", ".", "Zürich", "ΟΔΟΣ", "東京", "ＡＢ", "nan"],
        ["A", "a", "a.", "b", "1", "01", "2"],  # only an exact match tells some of these apart
        ["0", "1", "-1", "10", "0.5", "-2.50", "007", "1e-07", "1e999", "1e999."],
        ["a+b", "a.b", "axb", "(a", "[a-z]", "a|b", "\\d", "^", ".*", "a\nb", "\\E", "$"],
    ],
    ids=["words", "alike", "numbers", "syntax"],
)
def test_a_category_is_found_under_the_spellings_that_predict_finds(categories):
    random = np.random.default_rng(0)
    spaces = [c for c in map(chr, range(0x3001)) if c.isspace()]
    changes = [
        lambda text: random.choice(spaces) + text,
        lambda text: text + random.choice(spaces),
        lambda text: "".join(random.choice([c.lower(), c.upper()]) for c in text),
        lambda text: text.replace("l", "ｌ").replace("ＡＢ", "ab").replace(" ", "\xa0"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text + ".",
        lambda text: text[:-1],
        lambda text: text[1:],
    ]
    if "10" in categories:
        changes += [lambda text, c=c: text if "e" in text.lower() else c + text for c in "0+-"]
        changes += [lambda text: text + "0"]
    texts = list(categories)
    for _ in range(3):
        texts = sorted({*texts, *(change(text) for text in texts for change in changes)})
    found, expected = indicators_of(categories, texts)
    assert expected.any(axis=1).sum() > 10 * len(categories)
    assert not (found > expected).any()
    missed = np.array(texts)[(found < expected).any(axis=1)]
    # Of a number's spellings with an exponent, only its own and Python's are known.
    assert [text for text in missed if text in categories or not re.search(r"\d[eE]", text)] == []


def test_a_learnt_models_cutoff():
    model, new = train(*people(), C=1, gamma=0.2), people(200, 1)[0]
    model.estimator = AutoSVC().fit(model.preparation.transform(people()[0]), people()[1])
    values = model.method.class_values(model.estimator, model.preparation.transform(new))
    model.cutoff = Cutoff(0, "sensitivity", 0.9, np.quantile(values[:, 0], 0.8))
    assert_agrees(model, new)


@pytest.mark.parametrize(
    "options",
    [{}, {"threshold": 0.1}, {"threshold": "sensitivity=0.95", "positive": "short"}],
    ids=str,
)
def test_a_table_with_gaps_and_a_learnt_kernel(every_candidate, options):
    model, new = train(*people(120), kernel="auto", **options), people(200, 1)[0]
    assert "height=?" in model.preparation.table.feature_names
    assert_agrees(model, new, 1e-9)
    if options:
        assert (model.predict(new) != replace(model, cutoff=None).predict(new)).any()


@pytest.mark.parametrize("options", [{"kernel": "auto"}, {"kernel": "rbf", "C": 1, "gamma": 0.2}])
@pytest.mark.parametrize("step", ["5D", "108h", "6451min"])
def test_dates_are_given_as_days(every_candidate, options, step):
    """Days of the week have equal cosines, whose last digits must not tell them apart."""
    table, y = people(120)
    born = pd.Series(pd.date_range("1969-06-01", periods=240, freq=step))
    born = born.sample(frac=1, random_state=0, ignore_index=True).mask(lambda s: s.index % 17 == 0)
    model = train(table.assign(born=born), y, **options)
    assert "born: cos of week" in model.preparation.table.feature_names
    assert_agrees(model, people(240, 1)[0].assign(born=born), 1e-9)


def test_a_table_names_only_the_columns_that_it_uses():
    session = session_of(train(*people(), C=1, gamma=0.2, select=2))
    assert session.get_modelmeta().custom_metadata_map == {
        "X": '["height"]', "categories": '["town"]', "classes": '["short", "tall"]',
    }  # fmt: skip
    with pytest.raises(Exception, match="X holds infinity"):
        outputs(session, people()[0].assign(height=np.inf))


@pytest.mark.parametrize("preprocess", ["snv", "msc", "savgol:7:2:1", "msc,savgol:5:3:0,msc,snv"])
def test_spectra(preprocess):
    X, y = blobs(2, 60, 90)
    bands = np.r_[900:930:2, 932:960:2, 953:983:2, 1020:1026:2, 1040:1083]
    table = pd.DataFrame(X.cumsum(axis=1), columns=[f"{band} nm" for band in bands])
    table.insert(0, "age", X[:, 0])
    model = train(table, y, C=1, gamma=0.02, preprocess=preprocess, range="904:1070", select=20)
    table = table.mask(
        np.random.default_rng(0).random(table.shape) < np.linspace(0, 1, 60)[:, None]
    )
    table.iloc[0] = 0.0
    assert_agrees(
        model, table[table.count(axis="columns").gt(15) | table.isna().all(axis="columns")]
    )


@pytest.mark.parametrize(
    "options",
    [{"scaling": "maxabs"}, {"scaling": "tfidf"}, {"scaling": "none"}, {"select": 5}, {"rate": 3}],
    ids=str,
)
def test_sparse_preparation(options):
    options = dict(options)
    X = np.random.default_rng(0).poisson(options.pop("rate", 0.2), (120, 30)).astype(float)
    X[:60, 4] = X[61] = 0
    model = train(
        sp.csr_array(X[:60]),
        X[:60, 0] + X[:60, 1],
        task="regression",
        C=1,
        gamma=0.2,
        epsilon=0.1,
        **options,
    )
    X[62, :3] = np.nan
    assert_agrees(model, sp.csr_array(X[60:]))
    if options == {"scaling": "tfidf"}:
        with pytest.raises(Exception, match="TF-IDF takes counts"):
            outputs(session_of(model), X / 2)


@pytest.mark.parametrize("labels", [[7, 2], [7, 2, 5]])
def test_a_model_of_libsvms_keeps_its_order_of_votes(labels, tmp_path):
    X, y = blobs(len(labels))
    writer.export(SVC(probability=True).fit(X, y), path := tmp_path / "m")
    path.write_text(re.sub("label .*", "label " + " ".join(map(str, labels)), path.read_text()))
    assert load(path).estimator.classes_.tolist() == labels
    assert_agrees(load(path), 2 * X)


def test_libsvms_one_class_probabilities():
    X, new = blobs(2)[0], blobs(2, seed=1)[0]
    model = OneClassSVM(precision="float64").fit(X)
    model.prob_density_marks_ = marks = density.marks_of(model.decision_function(X))
    normal = density.probabilities(model.decision_function(new), marks)
    found = outputs(session_of(model), new)["probabilities"]
    np.testing.assert_allclose(found, np.column_stack([1 - normal, normal]), 1e-12)


def with_column(**columns):
    table, y = people(40)
    return train(table.assign(**columns), y, C=1, gamma=0.2)


class Contrary(SVC):
    def predict(self, X):
        return 1 - super().predict(X)


REFUSED = {
    "precomputed kernel": lambda: SVC(kernel="precomputed").fit(np.eye(4), [0, 1, 0, 1]),
    "callable kernel": lambda: SVC(kernel=lambda A, B: A @ B.T).fit(*blobs(2)),
    "series kernel": lambda: load(KEPT / "series-svc.model"),
    "flattening of series": lambda: load(KEPT / "flat-series.model"),
    r"free text \(says\); train with ignore": lambda: with_column(
        says=[f"it is number {n}" for n in range(40)]
    ),
    "not sklearn.*SVC": lambda: theirs.SVC().fit(*blobs(2)),
    "Pipeline": lambda: make_pipeline(SVC()).fit(*blobs(2)),
    "Contrary's own predict": lambda: Contrary().fit(*blobs(2)),
    "not fitted": TunedSVC,
    "fitted without it": lambda: SVC().fit(*blobs(2)).set_params(probability=True),
    "its input is dense": lambda: SVC().fit(sp.eye_array(2, 2**30, format="csr"), [0, 1]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_rest_is_refused_by_name(cause):
    model = REFUSED[cause]()
    with pytest.raises(ValueError, match=cause):
        to_onnx(model)


def test_a_learnt_model_with_a_series_member_is_refused():
    model = load(KEPT / "auto-svc.model").estimator
    model.members_[0] = replace(model.members_[0], svm=SeriesSVC(), scaling=None, stretch=None)
    with pytest.raises(ValueError, match=r"series kernel.*AutoSVC\(ordered=False\)"):
        to_onnx(model)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"widemargin\[onnx\]"):
        to_onnx(SVC())
