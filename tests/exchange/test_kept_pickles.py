"""What earlier releases pickled must open whole, and answer as it did."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from widemargin import certify, load, read, save

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

KEPT = Path(__file__).parent / "kept"
PICKLES = sorted(KEPT.glob("pickles-*/*.pickle"))
RECORDS = {"unfitted", "preparation", "dataset", "certificate", "comparison"}
MODELS = [path for path in PICKLES if path.stem not in RECORDS]
DATA = read(KEPT / "version-1/rows.csv")


@pytest.fixture(params=sorted(KEPT.glob("pickles-*")), ids=lambda folder: folder.name)
def opened(request):
    return lambda name: pickle.loads((request.param / f"{name}.pickle").read_bytes())["subject"]


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def assert_answers(subject, kept):
    X = kept["data"]
    if isinstance(X, str):
        X = read(KEPT / "version-1" / X, like=subject.layout).X
    for method, expected in kept["answers"].items():
        if expected.dtype.kind == "f":
            assert_allclose(getattr(subject, method)(X), expected, atol=1e-3)
        else:
            assert_array_equal(getattr(subject, method)(X), expected)


@pytest.mark.parametrize("path", PICKLES, ids=name_of)
def test_a_kept_pickle_opens_whole_and_pickles_again(path):
    kept = pickle.loads(path.read_bytes())
    for subject in kept["subject"], pickle.loads(pickle.dumps(kept["subject"])):
        assert [name for name in kept["names"] if not hasattr(subject, name)] == []
        assert_answers(subject, kept)
        assert repr(subject)


@pytest.mark.parametrize("path", MODELS, ids=name_of)
def test_a_kept_pickle_goes_into_a_model_file(path, tmp_path):
    kept = pickle.loads(path.read_bytes())
    save(kept["subject"], tmp_path / "model")
    assert_answers(load(tmp_path / "model"), kept)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_unfitted_estimators_fit_as_new_ones_do(opened):
    X, y = DATA.X, np.arange(12) % 3
    for estimator in {type(each): each for each in opened("unfitted")}.values():
        method = "predict" if hasattr(estimator, "predict") else "transform"
        new = type(estimator)()
        assert clone(estimator).get_params() == new.get_params()
        assert_array_equal(*(getattr(e.fit(X, y), method)(X) for e in (estimator, new)))


def test_a_kept_model_is_a_warm_start(opened):
    model, y = opened("svc-warm").set_params(C=2), np.arange(12) % 3
    assert certify(model.fit(DATA.X, y), DATA.X, y).kkt_violation <= model.tol


def test_a_kept_certificate_is_that_of_the_kept_model(opened):
    then, now = opened("certificate"), certify(opened("svc"), DATA.X, DATA.y)
    assert str(then).startswith("high vs low: primal")
    for old, new in zip(then.problems, now.problems, strict=True):
        assert (old.primal, old.dual) == pytest.approx((new.primal, new.dual))
        assert_array_equal(old.place, new.place)


def test_a_kept_comparison_prints_and_holds_its_svm(opened):
    comparison = opened("comparison")
    assert [row["name"] for row in comparison.to_dict()["results"]] == ["svm", "logistic", "knn"]
    assert comparison.conclusion in comparison.to_markdown()
    assert comparison["knn"].accuracy == np.mean(comparison["knn"].predictions == comparison.truth)
    assert comparison.svm.model.score(comparison.svm.X, comparison.svm.y) == 1


def test_a_kept_dataset_is_what_its_file_holds(opened):
    data = opened("dataset")
    assert_array_equal(data.take([2, 0]).X, DATA.X[[2, 0]])
    assert_array_equal(read(KEPT / "version-1/rows.csv", like=data.layout).y, data.y)
