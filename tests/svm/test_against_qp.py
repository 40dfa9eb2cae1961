"""Each formulation, and its certificate, against a general QP solver on small random problems."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from svm.oracle import DEFINITE_KERNELS, assert_promise, gram, optimum, sample

from widemargin import SVC, SVR, NuSVC, NuSVR, OneClassSVM, certify

C, NU = st.floats(0.05, 50), st.floats(0.05, 0.95)
FORMULATIONS = {
    "hinge": st.builds(SVC, C=C),
    "squared hinge": st.builds(SVC, C=C, loss=st.just("squared_hinge")),
    "hard margin": st.builds(SVC, C=st.just(np.inf)),
    "nu": st.builds(NuSVC, nu=st.floats(0.1, 0.5)),
    "regression": st.builds(SVR, C=C, epsilon=st.sampled_from([0, 0.05, 0.3])),
    "squared regression": st.builds(SVR, C=C, loss=st.just("squared_epsilon_insensitive")),
    "hard tube": st.builds(SVR, C=st.just(np.inf)),
    "nu regression": st.builds(NuSVR, C=C, nu=NU),
    "one class": st.builds(OneClassSVM, nu=NU),
}


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS)
@pytest.mark.parametrize("formulation", FORMULATIONS)
@settings(max_examples=8)
@given(st.data(), st.integers(0, 10**6), st.integers(6, 24), st.booleans())
def test_model_and_certificate_are_the_optimum(formulation, kernel, data, seed, rows, weighted):
    model = data.draw(FORMULATIONS[formulation])
    model.set_params(kernel=kernel, coef0=1, tol=1e-8)
    # With a feature for each row, any labels can be fitted and the margin cannot vanish.
    needs_room = formulation in ("hard margin", "hard tube", "nu", "one class")
    X, y = sample(type(model), rows, rows + 2 if needs_room else 3, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.7, 1.5, rows) if weighted else np.ones(rows)
    if formulation == "nu":
        assume(model.nu < 2 * np.bincount(y, weights).min() / weights.sum())

    model.fit(X, y, weights)
    assert_promise(model, X, y, weights)
    K = gram(model, X, X)
    best = optimum(model, K, y, weights)
    scale = np.abs(model.dual_coef_).sum() / np.abs(best.coef).sum() if formulation == "nu" else 1
    difference = -best.coef
    difference[model.support_] += model.dual_coef_[0] / scale
    assert difference @ K @ difference < 1e-6 * (1 + abs(best.objective))  # ‖w − w*‖²

    (problem,) = certify(model, X, y, weights).problems
    assert_allclose([problem.primal, problem.dual], best.objective * scale**2, 1e-5, 1e-5)
    assert problem.kkt_violation <= model.tol
    assert_allclose(4 / problem.margin_width**2, best.coef @ K @ best.coef * scale**2, 1e-3, 1e-6)


@pytest.mark.parametrize("formulation", ["hinge", "squared hinge", "regression", "nu regression"])
@settings(max_examples=8)
@given(st.data(), st.integers(0, 10**6))
def test_an_unfinished_models_objectives_bracket_the_optimum(formulation, data, seed):
    model = data.draw(FORMULATIONS[formulation]).set_params(max_iter=1)
    assume(getattr(model, "nu", 1) > 0.3)
    X, y = sample(type(model), 30, seed=seed)
    with pytest.warns(UserWarning, match="terminated early"):
        model.fit(X, y)
    best = optimum(model, gram(model, X, X), y, np.ones(30))
    (problem,) = certify(model, X, y).problems
    assert problem.dual < best.objective < problem.primal
    assert problem.kkt_violation > model.tol
