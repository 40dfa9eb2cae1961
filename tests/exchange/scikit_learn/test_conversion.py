"""A converted model predicts as its original does, on rows that neither has seen."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from svm.oracle import ESTIMATORS, dense, sample

import widemargin
from widemargin import SVC, SVR, NuSVC, TunedSVC, from_sklearn, to_sklearn
from widemargin.exchange.scikit_learn import conversion

pytestmark = pytest.mark.filterwarnings("ignore:.*probability.*deprecated:FutureWarning")

CASES = [*((kind, 2) for kind in ESTIMATORS), (SVC, 4), (NuSVC, 3)]
both_ways = pytest.mark.parametrize(
    ("source", "convert", "target"),
    [(sklearn.svm, from_sklearn, widemargin), (widemargin, to_sklearn, sklearn.svm)],
    ids=["from", "to"],
)
X, y = sample(SVC, 60, classes=3)
NEW = sample(SVC, 40, classes=3, seed=1)[0]


def squared_dot(A, B):
    return dense(A @ B.T) ** 2


def assert_same_answers(one, other, rows, tolerance=1e-9):
    for method in "predict", "decision_function", "score_samples", "predict_proba":
        assert hasattr(one, method) == hasattr(other, method), method
        if hasattr(one, method):
            first, second = getattr(one, method)(rows), getattr(other, method)(rows)
            if first.dtype.kind != "f":
                assert_array_equal(first, second)
            else:
                binary = method == "predict_proba" and first.shape[1] == 2
                assert_allclose(first, second, tolerance, 0.005 if binary else tolerance)


def counts_of(model):
    """scikit-learn's sparse fits without classes leave `n_support_` as uninitialised memory."""
    unset = type(model).__module__.startswith("sklearn") and not hasattr(model, "classes_")
    if unset and sp.issparse(model.support_vectors_):
        return np.array([len(model.support_)], np.int32)
    return model.n_support_


def exact(model):
    return model.set_params(precision="float64") if hasattr(model, "precision") else model


@both_ways
@pytest.mark.parametrize("store", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_every_kernel_predicts_the_same(kind, classes, store, source, convert, target):
    rows, labels = sample(kind, 80, 5, classes)
    rows[np.abs(rows) < 0.3] = 0
    for kernel in "linear", "poly", "rbf", "sigmoid", "precomputed", squared_dot:
        old, new = store(rows[:50]), store(rows[50:])
        if kernel == "precomputed":
            old, new = squared_dot(old, old), squared_dot(new, old)
        more = {"probability": True, "random_state": 0} if kind in (SVC, NuSVC) else {}
        model = getattr(source, kind.__name__)(kernel=kernel, coef0=0.5, degree=2, **more)
        model.set_params(**{"nu": 0.7} if kind is NuSVC else {})  # which leaves a margin
        copy = convert(exact(model).fit(old, labels[:50]))
        assert type(copy) is getattr(target, kind.__name__)
        assert_same_answers(model, copy, new)
        assert_array_equal(copy.n_support_, counts_of(model))
        if kernel == "linear":
            assert_allclose(dense(copy.coef_), dense(model.coef_), atol=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_there_and_back_restores_all_that_scikit_learn_keeps(kind, classes, store):
    rows, labels = sample(kind, 40, classes=classes)
    model = getattr(sklearn.svm, kind.__name__)(gamma="auto", tol=0.01).fit(store(rows), labels)
    back = to_sklearn(from_sklearn(model))
    assert vars(back).keys() >= vars(model).keys()
    for name, value in vars(model).items():
        found = getattr(back, name)
        assert type(found) is type(value), name
        if sp.issparse(value):
            found, value = found.toarray(), value.toarray()
        if name == "_n_support" and kind not in (SVC, NuSVC):  # the second count is never read
            assert found.shape == value.shape
            found, value = found[:1], counts_of(model)
        assert_array_equal(found, value, name, strict=True)


@both_ways
@pytest.mark.parametrize(
    "parameters",
    [{"break_ties": True}, {"decision_function_shape": "ovo"}, {"class_weight": {"b": 9}}],
    ids=str,
)
def test_options_labels_and_column_names_carry_over(parameters, source, convert, target):
    frame, new = (pd.DataFrame(rows, columns=[*"wxyz"]) for rows in (X, NEW))
    model = exact(source.SVC(C=3, **parameters)).fit(frame, np.array([*"cab"])[y])
    copy = convert(model)
    assert parameters.items() <= copy.get_params().items()
    assert_same_answers(model, copy, new)
    with pytest.raises(ValueError, match="feature names"):
        copy.predict(new[[*"zyxw"]])


HOLDERS = {
    "pipeline": lambda svc: make_pipeline(StandardScaler(), svc()),
    "search": lambda svc: GridSearchCV(
        Pipeline([("scale", StandardScaler()), ("svm", svc())]),
        {"svm": [svc(), svc(kernel="linear")], "svm__C": [0.1, 1]},
        cv=2,
    ),
    "calibration": lambda svc: CalibratedClassifierCV(svc(), cv=2),
    "one-vs-rest": lambda svc: OneVsRestClassifier(svc()),
    "bagging": lambda svc: BaggingClassifier(svc(), 2, random_state=0),
    "stacking": lambda svc: StackingClassifier([("a", svc())], svc(), cv=2),
    "selection": lambda svc: RFE(svc(kernel="linear")),
    "frozen": lambda svc: FrozenEstimator(svc().fit(X, y)),
}


@both_ways
@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
def test_every_svm_inside_is_converted_and_the_original_is_not(holder, source, convert, target):
    model = holder(source.SVC).fit(X, y)
    before, copy = pickle.dumps(model), convert(model)
    assert pickle.dumps(model) == before
    gone = b"sklearn.svm" if source is sklearn.svm else b"widemargin"
    assert gone in before
    assert gone not in pickle.dumps(copy)
    assert_same_answers(model, copy, NEW, 1e-3)
    assert clone(copy).fit(X, y).score(X, y) > 0.5


@both_ways
def test_a_copy_shares_code_but_no_arrays(source, convert, target):
    model = make_pipeline(FunctionTransformer(lambda rows: rows**2), source.SVC()).fit(X, y)
    expected, (copy, again) = model.predict(NEW), convert([model, model[-1]])
    assert again is copy[-1]
    for value in vars(model[-1]).values():
        if isinstance(value, np.ndarray):
            value[...] = 0
    assert_array_equal(copy.predict(NEW), expected)


@both_ways
def test_an_unfitted_svm_keeps_its_parameters_and_requests(source, convert, target):
    with sklearn.config_context(enable_metadata_routing=True):
        copy = convert(source.NuSVR(nu=0.2, gamma=3).set_fit_request(sample_weight="w"))
        assert repr(copy) == repr(target.NuSVR(nu=0.2, gamma=3))
        assert copy.get_metadata_routing().fit.requests["sample_weight"] == "w"


@both_ways
def test_a_model_that_is_already_converted_is_copied(source, convert, target):
    copy = convert(model := target.SVC().fit(X, y))
    assert copy is not model
    assert_same_answers(model, copy, NEW)


@both_ways
@pytest.mark.parametrize("store", [np.asarray, sp.csr_matrix])
def test_a_model_without_support_vectors_converts(store, source, convert, target):
    model = source.SVR(epsilon=100).fit(store(X), y)
    assert len(model.support_) == 0
    assert_same_answers(model, convert(model), store(NEW))


@both_ways
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_rounding_on_unscaled_data_is_not_taken_for_a_fault(kernel, source, convert, target):
    model = exact(source.SVR(kernel=kernel, gamma=0.1, max_iter=200)).fit(X + 1e3, y + 1e6)
    values = model.predict(NEW + 1e3)
    assert_allclose(convert(model).predict(NEW + 1e3), values, atol=1e-5 * np.abs(values).max())


@both_ways
def test_a_callable_kernel_may_take_texts(source, convert, target):
    def shared_letters(A, B):
        return np.array([[len({*a} & {*b}) for b in B] for a in A])

    model = source.SVC(kernel=shared_letters).fit(["aa", "ab", "abc", "xy", "yz"], [0, 0, 0, 1, 1])
    assert convert(model).predict(["bc", "xz"]).tolist() == [0, 1]


def test_a_model_from_scikit_learn_saves_and_is_certified(tmp_path):
    model = sklearn.svm.SVC(probability=True).fit(X, y)
    widemargin.save(copy := from_sklearn(model), tmp_path / "model")
    assert_same_answers(model, widemargin.load(tmp_path / "model"), NEW)
    assert widemargin.certify(copy, X, y).kkt_violation < 2e-3


def test_a_pickle_from_before_1_9_converts():
    model = sklearn.svm.SVC(probability=True).fit(sp.csr_matrix(X), y)
    expected = model.predict_proba(NEW)
    vars(model).pop("_effective_probability", None)
    assert_allclose(from_sklearn(model).predict_proba(NEW), expected)


def test_a_model_file_of_libsvms_keeps_its_order_of_classes(tmp_path):
    header = "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 3\nrho 0.5\nlabel 7 2\n"
    (tmp_path / "model").write_text(f"{header}nr_sv 2 1\nSV\n0 2:1\n1 1:1\n-1 1:-1\n")
    copy = to_sklearn(widemargin.load(tmp_path / "model").svm)
    assert copy.predict([[0.3, 5], [0.2, 5]]).tolist() == [7, 2]  # 2x - 0.5


def test_a_search_of_ours_becomes_the_svm_that_it_chose():
    model = make_pipeline(StandardScaler(), TunedSVC(Cs=[1, 4], gammas=[0.2], probability=True))
    copy = to_sklearn(model.fit(X, y))
    assert type(copy[-1]) is sklearn.svm.SVC
    assert model[-1].best_params_.items() <= copy[-1].get_params().items()
    assert_same_answers(model, copy, NEW, 1e-3)


def test_what_only_a_fit_needs_is_no_obstacle():
    one_vs_rest = SVC(multi_class="ovr", precision="float64").fit(X, y > 0)
    weighted = SVC(precision="float64", probability=True).fit(X, y, sample_weight=y != 1)
    for model in one_vs_rest, weighted:
        assert_same_answers(model, to_sklearn(model), NEW)
    squared = SVR(loss="squared_epsilon_insensitive", precision="float64").fit(X, y)
    with pytest.warns(UserWarning, match="fitting it again") as caught:
        assert_same_answers(squared, to_sklearn(squared), NEW)
    assert caught[0].filename == __file__


class Ours(SVC): ...


class Theirs(sklearn.svm.SVC): ...


REFUSED = {
    "the laplacian kernel": (to_sklearn, lambda: SVC(kernel="laplacian").fit(X, y)),
    "the exponential kernel": (to_sklearn, lambda: make_pipeline(SVR(kernel="exponential"))),
    "multi_class='ovr'": (to_sklearn, lambda: SVC(multi_class="ovr").fit(X, y)),
    "loss='squared_hinge'": (to_sklearn, lambda: SVC(loss="squared_hinge")),
    "TunedSVC that is not fitted": (to_sklearn, TunedSVC),
    "the learnt kernel": (to_sklearn, widemargin.AutoSVR),
    "the series kernel": (to_sklearn, widemargin.SeriesSVC),
    "Model's preparation": (to_sklearn, lambda: widemargin.train(X, y, C=1, gamma=1)),
    "64-bit": (to_sklearn, lambda: SVC(gamma=1).fit(sp.eye_array(2, 2**31, format="csr"), [0, 1])),
    "Ours: it is a subclass": (to_sklearn, Ours),
    "Theirs: it is a subclass": (from_sklearn, Theirs),
    "this LinearSVC is not": (from_sklearn, sklearn.svm.LinearSVC),
    "this str is not": (from_sklearn, lambda: "model.pickle"),
    "the class SVC is not": (to_sklearn, lambda: SVC),
    "cannot be copied": (to_sklearn, lambda: [SVC(), threading.Lock()]),
    "a whole class": (from_sklearn, lambda: sklearn.svm.SVC().fit(X, y, sample_weight=y != 1)),
    "on the support vectors alone": (
        from_sklearn,
        lambda: sklearn.svm.SVC(kernel=lambda A, _: A @ X.T).fit(X, y),
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_converted_is_refused_with_the_reason(reason):
    convert, make = REFUSED[reason]
    model = make()
    with pytest.raises(ValueError, match=reason):
        convert(model)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "precomputed", squared_dot])
@pytest.mark.parametrize("name", ["_dual_coef_", "_intercept_", "_probA", "_n_support"])
def test_a_private_name_that_changes_its_meaning_is_caught(name, kernel, monkeypatch):
    def as_theirs(ours, right=conversion.as_theirs):
        value = getattr(theirs := right(ours), name)
        value[...] = np.roll(value, 1) if name == "_n_support" else -value
        return theirs

    monkeypatch.setattr(conversion, "as_theirs", as_theirs)
    rows = squared_dot(X, X) if kernel == "precomputed" else X
    with pytest.raises(ValueError, match="the two differ"):
        to_sklearn(SVC(kernel=kernel, probability=True, random_state=0).fit(rows, y))


def test_a_model_whose_private_names_are_gone_or_stale_is_caught():
    gone, stale = (sklearn.svm.SVR().fit(X, y) for _ in range(2))
    del gone._gamma
    stale.intercept_ += 0.01  # which scikit-learn does not predict from
    with pytest.raises(ValueError, match=rf"_gamma.*scikit-learn {sklearn.__version__}"):
        from_sklearn(gone)
    with pytest.raises(ValueError, match=r"differ by 0\.01 in predict"):
        from_sklearn(stale)
