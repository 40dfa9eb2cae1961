import inspect
import pickle

import pytest
import sklearn.svm
from numpy.testing import assert_array_equal
from svm.oracle import ESTIMATORS, sample

from widemargin import SVC, from_sklearn, patch_sklearn, to_sklearn, unpatch_sklearn

X, y = sample(SVC, 40, classes=3)


@pytest.fixture(autouse=True)
def _unpatched():
    yield
    unpatch_sklearn()


def test_the_five_are_replaced_and_put_back_however_often_it_is_asked():
    before = dict(vars(sklearn.svm))
    unpatch_sklearn()
    patch_sklearn()
    patch_sklearn()
    assert vars(sklearn.svm) == before | {kind.__name__: kind for kind in ESTIMATORS}
    unpatch_sklearn()
    assert vars(sklearn.svm) == before


def test_scikit_learns_own_models_load_save_and_convert_while_patched():
    model = sklearn.svm.SVC().fit(X, y)
    saved = pickle.dumps(model)
    patch_sklearn()
    loaded = pickle.loads(pickle.dumps(pickle.loads(saved)))
    assert type(loaded) is type(to_sklearn(from_sklearn(loaded))) is type(model)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_a_model_made_while_patched_stays_ours():
    patch_sklearn()
    saved = pickle.dumps(sklearn.svm.SVC().fit(X, y))
    unpatch_sklearn()
    assert type(pickle.loads(saved)) is SVC


@pytest.mark.parametrize("parameters", [{"multi_class": "ovr"}, {"kernel": "exponential"}], ids=str)
def test_a_converter_that_takes_our_class_for_theirs_is_stopped_where_they_differ(parameters):
    assert SVC(gamma=2).fit(X, y)._gamma == 2
    with pytest.raises(AttributeError, match="cannot express"):
        _ = SVC(**parameters).fit(X, y)._gamma


@pytest.mark.parametrize("parameters", [{"multi_class": "ovr"}, {"kernel": "laplacian"}], ids=str)
def test_a_model_that_stops_converters_can_still_be_inspected_and_copied(parameters):
    model = SVC(**parameters).fit(X, y)
    members = dict(inspect.getmembers(model))
    assert members["gamma_"] == model.gamma_
    assert "_gamma" not in members
    assert not hasattr(model, "_gamma")
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
