"""The same arguments give the same attributes, shapes and signs as scikit-learn's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator
from svm.oracle import ESTIMATORS, dense, sample

from widemargin import SVC, NuSVC

CASES = [*((kind, 2) for kind in ESTIMATORS), (SVC, 4), (NuSVC, 3)]
ALLOWED_FAILURES = [
    "test_custom_kernel_not_array_input[SVC]",
    "test_probability_raises_futurewarning",
    "test_svc_nusvc_probA_probB_deprecated",
]


def theirs(kind, **parameters):
    return getattr(sklearn.svm, kind.__name__)(**parameters)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
@pytest.mark.parametrize(("kind", "classes"), CASES)
def test_attributes_and_values_agree(kind, classes, kernel, store):
    X, y = sample(kind, 60, 12, classes)
    X, weights = store(X + 0.5), np.random.default_rng(0).uniform(0.5, 2, 60)
    parameters = {"kernel": kernel, "tol": 1e-9, "gamma": 0.01 if kernel == "sigmoid" else "scale"}
    ours, other = (m.fit(X, y, weights) for m in (kind(**parameters), theirs(kind, **parameters)))

    public = {name for name in vars(other) if name.endswith("_") and not name.startswith("_")}
    for name in public | {"n_support_"} | ({"coef_"} if kernel == "linear" else set()):
        mine, expected = getattr(ours, name), getattr(other, name)
        assert sp.issparse(mine) == sp.issparse(expected), name
        assert np.shape(mine) == np.shape(expected), name
        assert getattr(mine, "dtype", None) == getattr(expected, "dtype", None), name
        if name != "n_iter_":
            assert_allclose(dense(mine), dense(expected), 2e-3, 2e-3, err_msg=name)

    new = store(sample(kind, 40, 12, classes, seed=1)[0])
    for method in ("predict", "decision_function", "score_samples"):
        assert hasattr(ours, method) == hasattr(other, method)
        if hasattr(ours, method):
            assert_allclose(getattr(ours, method)(new), getattr(other, method)(new), 1e-3, 1e-3)


@pytest.mark.parametrize(
    "parameters",
    [
        {"class_weight": "balanced"},
        {"class_weight": {0: 3, 2: 0.2}},
        {"decision_function_shape": "ovo"},
        {"break_ties": True, "gamma": "auto"},
        {"kernel": "poly", "degree": 2, "coef0": 1.5, "C": 7},
    ],
    ids=str,
)
def test_options_mean_the_same(parameters):
    X, y = sample(SVC, 400, classes=5)
    X, y, new = X[:150], np.minimum(y[:150], 3), X[150:]
    ours, other = (m(tol=1e-9, **parameters).fit(X, y) for m in (SVC, sklearn.svm.SVC))
    assert_allclose(ours.decision_function(new), other.decision_function(new), atol=1e-3)
    assert_array_equal(ours.predict(new), other.predict(new))


@pytest.mark.parametrize("kind", [SVC, NuSVC])
def test_one_vs_rest_is_the_meta_estimators(kind):
    X, y = sample(kind, 90, classes=3)
    ours = kind(multi_class="ovr", tol=1e-9).fit(X, y)
    other = OneVsRestClassifier(theirs(kind, tol=1e-9)).fit(X, y)
    assert_allclose(ours.decision_function(X), other.decision_function(X), atol=1e-3)
    assert_array_equal(ours.predict(X), other.predict(X))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_their_parameters_can_be_copied_and_have_the_same_defaults(kind):
    given = theirs(kind).get_params()
    differing = {name for name, value in given.items() if kind().get_params()[name] != value}
    assert differing <= {"probability"}
    assert not hasattr(kind(**given).fit(*sample(kind, 20)), "predict_proba")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_estimator_checks_pass_but_for_those_that_their_svms_fail(kind):
    """Weights and repeated rows give different values of gamma="scale", there as here."""
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    for storage in ("dense", "sparse"):
        failed.pop(f"check_sample_weight_equivalence_on_{storage}_data", None)
    if kind is NuSVC:  # weights of 1000 and 0.0001 leave no feasible nu
        assert "infeasible" in str(failed.pop("check_class_weight_classifiers"))
    assert not failed
    assert sum(result["status"] == "passed" for result in results) > 40


def test_their_own_svm_tests_pass_with_our_estimators(shared):
    wanted = " and ".join(f"not {name}" for name in ALLOWED_FAILURES)
    command = [sys.executable, shared / "suite/sklearn_tests.py", "sklearn.svm.tests", "-k", wanted]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr
    assert int(result.stdout.splitlines()[-1].split()[0]) >= 240


def test_the_manual_lists_each_allowed_failure():
    page = Path(__file__).parents[2] / "docs/reference/scikit-learn.md"
    assert all(name in page.read_text(encoding="utf-8") for name in ALLOWED_FAILURES)
