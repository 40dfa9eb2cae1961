"""The path for many cases, forced on few and held to the kernel matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from widemargin import SeriesSVC, SeriesSVR, _core, certify, load, save
from widemargin.series import descent, kernel, training
from widemargin.series.cases import as_cases
from widemargin.series.codes import Codes
from widemargin.series.views import Views, typical_units

RANDOM = np.random.default_rng(0)
Y = np.arange(90) % 3
X = np.sin(np.arange(24) / (1 + Y[:, None])) + 1.5 * RANDOM.normal(size=(90, 24))
WEIGHTS = RANDOM.uniform(0.2, 3, 90)
CODES = Codes([RANDOM.integers(-127, 128, (70, n), np.int8) for n in (5, 700)], np.array([2, 0.1]))


def without_matrix(monkeypatch):
    monkeypatch.setattr(training, "_MATRIX_LIMITS", (0, 0))
    monkeypatch.setattr(descent, "WORKING_SET", 32)


def values(model):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize(
    "model",
    [
        *(SeriesSVC(C=C, tol=1e-5) for C in (1e-3, 0.3, 20, np.inf)),
        *(SeriesSVR(C=C, epsilon=e, tol=1e-5) for C, e in [(0.05, 0.2), (3, 0.01), (3, 0)]),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("error")
def test_descent_finds_the_model_of_the_matrix(model, monkeypatch):
    expected = clone(model).fit(X, Y, WEIGHTS)
    without_matrix(monkeypatch)
    model.fit(X, Y, WEIGHTS)
    assert certify(model, X, Y, WEIGHTS).kkt_violation <= model.tol
    assert_allclose(values(model), values(expected), atol=1e-4)
    assert_allclose(model.dual_coef_.sum(axis=1), 0, atol=1e-12)


@pytest.mark.parametrize("model", [SeriesSVC(), SeriesSVR()], ids=repr)
def test_sweeps_alone_solve_a_usual_problem_alike_on_any_threads(model, monkeypatch):
    without_matrix(monkeypatch)
    monkeypatch.delattr(Codes, "matrix")
    one, many = (clone(model).set_params(n_jobs=n).fit(X, Y) for n in (1, 7))
    assert certify(one, X, Y).kkt_violation <= model.tol
    for name in "coef_", "dual_coef_", "intercept_":
        assert_array_equal(getattr(one, name), getattr(many, name))


def test_working_sets_finish_what_sweeps_cannot(monkeypatch):
    without_matrix(monkeypatch)
    monkeypatch.setattr(descent, "_SWEEPS", 0)
    assert certify(SeriesSVC().fit(X, Y), X, Y).kkt_violation <= 1e-3


def test_descent_says_when_there_is_no_solution_within_reach(monkeypatch):
    without_matrix(monkeypatch)
    with pytest.raises(ValueError, match="not separable"):
        SeriesSVC(C=np.inf).fit(np.vstack([X[:20], X[:1]]), np.r_[Y[:20] % 2, 1])
    with pytest.warns(ConvergenceWarning, match="too few digits"):
        SeriesSVC(tol=1e-20).fit(X[:20], Y[:20] % 2)


def test_codes_answer_as_their_matrix_does():
    matrix = sum(f * (p @ p.T.astype(int)) for p, f in zip(CODES.parts, CODES.factors, strict=True))
    beta, rows = np.random.default_rng(1).normal(size=70), np.array([3, 9, 60])
    assert_allclose(CODES.diagonal, matrix.diagonal(), rtol=1e-14)
    assert_allclose(CODES.product(beta, 2), matrix @ beta, atol=1e-8)
    assert_allclose(CODES.matrix(rows, 2), matrix[np.ix_(rows, rows)], rtol=1e-14)


@pytest.mark.parametrize("recipe", [recipe for recipe, _ in kernel.RECIPES])
def test_the_pieces_of_a_transform_have_its_features(recipe):
    cases = as_cases(X.reshape(30, 3, 24))
    views = Views(cases, typical_units(cases))
    whole = recipe.draw(views, np.random.default_rng(0))
    for count in 5, 1000:
        pieces = [piece.features(views, 1) for piece in whole.split(count)]
        assert len(pieces) >= 5
        assert_array_equal(np.hstack(pieces), whole.features(views, 1))


def test_a_model_of_split_transforms_is_nearly_the_same_and_is_saved(monkeypatch, tmp_path):
    expected = SeriesSVC().fit(X, Y)
    monkeypatch.setattr(kernel, "_MOST_FLOATS", 1000 * len(X))
    model = SeriesSVC().fit(X, Y)
    assert max(part.transform.width for part in model.kernel_.parts) <= 1000
    assert_allclose(values(model), values(expected), atol=0.02)  # the codes are a little finer
    save(model, tmp_path / "model")
    assert_array_equal(values(load(tmp_path / "model")), values(model))


@pytest.mark.parametrize(
    "bad",
    [
        {"order": np.array([70])},
        {"order": np.array([-1])},
        {"factors": np.ones(1)},
        {"terms": np.ones((4, 69))},
        {"codes": [CODES.parts[0], CODES.parts[1][:69]]},
        {"w": np.zeros(704, np.float32)},
    ],
)
def test_a_sweep_refuses_arrays_that_do_not_match(bad):
    arguments = {"codes": CODES.parts, "factors": CODES.factors, "order": np.arange(70)}
    arguments |= {"terms": np.ones((4, 70)), "epsilon": 0, "stiffness": 1, "bias": 0}
    arguments |= {"beta": np.zeros(70), "seen": np.zeros(70), "w": np.zeros(705, np.float32)}
    with pytest.raises(ValueError, match="not"):
        _core.sweep_codes(**arguments | bad)
