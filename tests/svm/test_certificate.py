"""The certificate by hand. test_against_qp holds its objectives to a QP solver's."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from svm.oracle import ESTIMATORS, column, kkt_gap, sample

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify


def test_every_figure_of_a_small_problem(store):
    X, y = store(column(-5, -2, -1, -0.5, 0.5, 1, 2, 5)), [0, 0, 0, 1, 0, 1, 1, 1]
    (problem,) = certify(SVC(kernel="linear", C=0.2, tol=1e-9).fit(X, y), X, y).problems
    assert problem.name == "1 vs 0"  # and f(x) = x / 2
    assert_allclose(problem.margin_width, 4)
    assert_allclose(problem.alpha, [0, 0.075, 0.2, 0.2, 0.2, 0.2, 0.075, 0])
    assert_allclose(problem.slack, [0, 0, 0.5, 1.25, 1.25, 0.5, 0, 0], atol=1e-9)
    assert_array_equal(problem.hinge_loss, problem.slack)
    assert_allclose([problem.primal, problem.dual], 1 / 8 + 0.2 * 3.5)
    places = ["beyond", "on", "inside", "misclassified"]
    assert problem.place.tolist() == places + places[::-1]


def test_the_squared_hinge_has_alpha_in_proportion_to_slack():
    X, y = sample(SVC, 50)
    (problem,) = certify(SVC(C=3, loss="squared_hinge", tol=1e-9).fit(X, y), X, y).problems
    assert_allclose(problem.alpha, 2 * 3 * problem.slack, atol=1e-7)
    assert_allclose(problem.hinge_loss, problem.slack**2)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_places_follow_alpha_and_the_violation_is_the_textbooks(kind, store):
    X, y = sample(kind, 90, classes=3)
    X, weights = store(X), (np.arange(90) % 10 > 0) * 1.0
    model = kind().fit(X, y, weights)
    certificate = certify(model, X, y, weights)
    assert_allclose(certificate.kkt_violation, max(0, kkt_gap(model, X, y, weights)), atol=1e-9)
    assert -1e-9 < certificate.duality_gap < 0.1
    for problem in certificate.problems:
        assert weights[problem.rows].all()
        assert {"beyond", "on", "inside"} <= set(problem.place)
        assert not problem.alpha[problem.place == "beyond"].any()
        assert_allclose(problem.alpha[problem.slack > model.tol], problem.alpha.max())


@pytest.mark.parametrize(
    ("multi_class", "names"),
    [("ovo", ["a vs b", "a vs c", "b vs c"]), ("ovr", ["a vs rest", "b vs rest", "c vs rest"])],
)
def test_each_binary_problem_has_its_name_and_rows(multi_class, names):
    X, y = column(0, 4, 8, 1, 5, 9), list("abcabc")
    certificate = certify(SVC(multi_class=multi_class).fit(X, y), X, y)
    assert [line.split(":")[0] for line in str(certificate).splitlines()] == names
    rows = [1, 2, 4, 5] if multi_class == "ovo" else range(6)
    assert_array_equal(certificate.problems[2].rows, rows)


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_a_spoilt_model_is_caught(kind):
    X, y = sample(kind, 60)
    model = kind().fit(X, y)
    model.gamma_ *= 1.5
    assert certify(model, X, y).kkt_violation > 10 * model.tol


def test_a_wrong_intercept_shows_in_the_duality_gap():
    X, y = sample(SVC, 60)
    model = SVC().fit(X, y)
    model.intercept_ += 0.5
    assert certify(model, X, y).duality_gap > 1


def test_coefficients_that_break_a_constraint_are_refused():
    X, y = sample(SVC, 60)
    model = SVC().fit(X, y)
    model.dual_coef_[0, 0] /= 2
    with pytest.raises(ValueError, match="not those of the model"):
        certify(model, X, y)


def test_other_data_is_refused():
    X, y = sample(SVC, 60)
    model = SVC().fit(X, y)
    for arguments, message in [
        ((X[::-1], y[::-1]), "same order"),
        ((X[1:], y[1:]), "same order"),
        ((X, 1 - y), "not those of the model"),
        ((X, y, 0.5), "not those of the model"),
        ((X, y + 1), "not fitted on: {0, 2}"),
        ((X,), "requires y"),
    ]:
        with pytest.raises(ValueError, match=message):
            certify(model, *arguments)
    with pytest.raises(TypeError, match="widemargin's SVMs"):
        certify(sklearn.svm.SVC().fit(X, y), X, y)
