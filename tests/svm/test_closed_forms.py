"""Problems small enough to solve by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from svm.oracle import column, dense

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM

XOR, XOR_LABELS = np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]), [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("kernel", "distance"), [("rbf", 25), ("laplacian", 7), ("exponential", 5)]
)
def test_two_points_have_alpha_one_over_one_minus_their_kernel(kernel, distance, store):
    model = SVC(kernel=kernel, gamma=0.1, C=np.inf).fit(store([[0, 0], [3, 4]]), [0, 1])
    alpha = 1 / (1 - np.exp(-0.1 * distance))
    assert_allclose(dense(model.dual_coef_), [[-alpha, alpha]])
    assert_allclose(model.intercept_, 0, atol=1e-12)


@pytest.mark.parametrize(
    ("parameters", "alpha"),
    [
        ({"C": np.inf}, 1 / 2),
        ({"C": 0.1}, 0.1),
        ({"C": 0.1, "loss": "squared_hinge"}, 1 / 7),  # 1 / (2 + 1 / 2C)
        ({"C": np.inf, "loss": "squared_hinge"}, 1 / 2),
    ],
)
def test_hard_and_soft_margins_on_a_line(parameters, alpha):
    model = SVC(kernel="linear", **parameters).fit(column(0, 2), [0, 1])
    assert_allclose(model.dual_coef_, [[-alpha, alpha]])
    assert_allclose(model.decision_function(column(1, 2)), [0, 2 * alpha], atol=1e-12)


def test_xor_under_the_quadratic_kernel_is_minus_the_product(store):
    model = SVC(kernel="poly", degree=2, gamma=1, coef0=1, C=np.inf).fit(store(XOR), XOR_LABELS)
    assert_allclose(np.abs(dense(model.dual_coef_)), 1 / 8)
    assert_allclose(model.decision_function(store([[2, 3], [-1, 5]])), [-6, 5])


def test_the_hard_tube_is_the_flattest_line_within_epsilon():
    model = SVR(kernel="linear", C=np.inf, epsilon=0.5).fit(column(0, 1, 2), [0, 2, 4])
    assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1.5, 0.5])


def test_a_tube_that_holds_every_point_needs_no_support_vector(store):
    model = SVR(epsilon=5).fit(store(column(0, 1, 2)), [1, 2, 4])
    assert len(model.support_) == 0
    assert_allclose(model.predict(store(column(7))), 2.5)


def test_nu_regression_recovers_a_line():
    model = NuSVR(kernel="linear", C=100, tol=1e-9).fit(column(0, 1, 2, 3), [1, 3, 5, 7])
    assert_allclose(model.predict(column(10)), 21)


def test_nu_classification_bisects_the_reduced_hulls():
    model = NuSVC(kernel="linear", nu=0.75).fit(column(0, 3, 6, 9), [0, 0, 1, 1])
    assert_allclose(model.dual_coef_ / model.dual_coef_.max(), [[-0.5, -1, 1, 0.5]])
    assert_allclose(model.decision_function(column(0, 9)), [-1, 1])


def test_one_class_rests_on_the_points_nearest_the_origin():
    model = OneClassSVM(kernel="linear", nu=0.5).fit(column(1, 2, 3), None)
    assert_allclose(model.dual_coef_, [[1, 0.5]])
    assert_allclose(model.decision_function(column(2, 3)), [0, 2], atol=1e-12)
    assert_allclose(model.score_samples(column(2)), 4)


def test_a_value_of_exactly_zero_is_the_later_class_or_an_inlier():
    model = SVC(kernel="linear").fit(column(-1, 1), ["a", "b"])
    assert (model.decision_function([[0]])[0], model.predict([[0]])[0]) == (0, "b")
    model = OneClassSVM(kernel="linear", nu=0.5).fit(column(1, 2, 3))
    assert (model.decision_function([[2]])[0], model.predict([[2]])[0]) == (0, 1)


def test_tied_votes_go_to_the_first_class_unless_ties_are_broken():
    model = SVC(kernel="linear").fit(column(-1, 0, 1), ["a", "b", "c"])
    model.intercept_ = np.array([1.0, -3.0, 1.0])  # at 0: a beats b, c beats a, b beats c
    assert model.predict([[0]]) == "a"
    assert model.set_params(break_ties=True).predict([[0]]) == "c"
