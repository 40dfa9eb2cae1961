import copy
import io
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from widemargin import AutoSVC, AutoSVR, certify, load, save
from widemargin.auto import ensemble
from widemargin.auto.tall import codes, family, patchwork
from widemargin.auto.tall.columns import learn_columns, parts_of
from widemargin.auto.tall.descent import Loss, Space
from widemargin.auto.tall.episodes import Episodes
from widemargin.auto.tall.problems import targets_of
from widemargin.engine.kernels import Kernel
from widemargin.engine.samples import Samples
from widemargin.engine.smooth import SmoothProblem
from widemargin.tuning import SubsampleWarning


def table(rows, seed=0):
    """Three numbers and a category of four levels, with a quantity that depends on most of them."""
    rng = np.random.default_rng(seed)
    X = np.hstack([rng.normal(size=(rows, 3)), np.eye(4)[rng.integers(4, size=rows)]])
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 3] + 0.1 * rng.normal(size=rows)


def plain_kernel(A, B, name, s):
    r = cdist(A, B, "cityblock" if name == "laplacian" else "euclidean")
    return 1 + np.exp(-r) * (1 if name == "laplacian" else 1 + s * r + (s * r) ** 2 / 3)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(family, "FORMS", family.FORMS[:2])
    monkeypatch.setattr(family, "ENOUGH_ROWS", 50)
    monkeypatch.setattr(family, "ENOUGH_OF_A_CLASS", 5)


@pytest.fixture
def small_patches(quick, monkeypatch):
    for name, rows in {"MOST_FOR_ONE_PATCH": 200, "IN_A_PATCH": 80, "ROUND_A_PATCH": 190}.items():
        monkeypatch.setattr(patchwork, name, rows)


@pytest.mark.parametrize("form", family.FORMS, ids=lambda form: form.name)
@pytest.mark.parametrize("classes", [None, 3])
def test_an_episodes_loss_and_gradient_are_those_of_a_plain_fit(form, classes):
    rng, (X, y) = np.random.default_rng(0), table(70)
    samples = Samples(X, y, rng.uniform(0.5, 2, 70))
    if classes:
        samples = samples._replace(y=np.digitize(y, [-0.5, 0.5]), classes=np.arange(3))
    targets, parts = targets_of(samples), parts_of(samples, np.random.RandomState(0))
    columns, start = learn_columns(samples, targets, parts)
    placed = columns.taught(X, targets, samples.weights, parts)[1]
    space, episode = Space(form, start, bool(classes), placed), Episodes(samples, targets).draw(rng)
    vector = 0.1 * rng.normal(size=space.size)
    space.parts(vector).C[...] = -3  # where three of Newton's steps are enough

    def plain_loss(vector):
        _, curves, kernel, C = space.setting_at(vector)
        points, m, total = curves.apply(placed[episode.rows]), episode.fitted, 0
        K = plain_kernel(points, points[:m], kernel.name, kernel.coef0)
        for target in episode.targets.astype(float):
            f = np.zeros(len(points))
            for _ in range(8):
                mean = 1 / (1 + np.exp(-f)) if classes else f
                slope = mean * (1 - mean) if classes else np.ones(len(f))
                ridges, goals = 1 / (C * episode.costs * slope), f + (target - mean) / slope
                f = K @ np.linalg.solve(K[:m] + np.diag(ridges[:m]), goals[:m])
            losses = np.logaddexp(0, f) - target * f if classes else (f - target) ** 2 / 2
            total += (episode.costs * losses)[m:].sum()
        return total

    loss, gradient = Loss(space, placed)(vector, episode, np.ones(placed.shape[1], np.float32))
    assert loss == pytest.approx(plain_loss(vector), rel=2e-3)
    some = np.r_[:9, rng.permutation(space.size)[:15]]
    steps = 1e-5 * np.eye(space.size)[some]
    expected = [(plain_loss(vector + h) - plain_loss(vector - h)) / 2e-5 for h in steps]
    assert_allclose(gradient[some], expected, atol=0.02 * np.abs(expected).max())


def test_a_forward_episode_is_scored_on_later_rows():
    rng, samples = np.random.default_rng(0), Samples(None, np.ones(90), np.ones(90))
    for _ in range(20):
        rows, fitted, *_ = Episodes(samples, np.ones((90, 1)), forward=True).draw(rng)
        assert rows[:fitted].max() < rows[fitted:].min()


def test_no_group_is_on_both_sides_of_an_episode():
    rng = np.random.default_rng(0)
    for groups in rng.integers(40, size=900), np.arange(900) > 5, np.arange(900) < 5:
        episodes = Episodes(
            Samples(None, np.ones(900), np.ones(900), 1 * groups), np.ones((900, 1))
        )
        for _ in range(10):
            rows, fitted, *_ = episodes.draw(rng)
            assert 0 < fitted < len(rows)
            assert set(groups[rows[:fitted]]).isdisjoint(groups[rows[fitted:]])


@pytest.mark.parametrize("vectors", [None, 30])
@pytest.mark.parametrize("kind", [AutoSVC, AutoSVR])
def test_the_model_is_a_sum_of_certified_patches(kind, vectors, small_patches, monkeypatch):
    def of_that_size(values, sizes, *_):
        return (sizes == (vectors or np.inf)) / 2

    monkeypatch.setattr(family, "FEW_VECTORS", (30,))
    monkeypatch.setattr(ensemble, "choose_small", of_that_size)
    (X, y), (new, _), weights = table(600), table(50, 1), np.arange(600) % 7
    y = 100 + 10 * y if kind is AutoSVR else np.digitize(y, [-0.5, 0.5])
    model, total = kind().fit(X, y, weights), 0
    for member in model.members_:
        svm, points = member.svm, member.transform(new)
        assert len(svm.patches) > 1 or len(svm.support_) == vectors
        patches = [svm.patches[k] for k in cdist(points, svm.anchors).argmin(axis=1)]
        values = [
            patch.coef @ plain_kernel([point], svm.vectors_of(patch), svm.kernel, svm.coef0)[0]
            for point, patch in zip(points, patches, strict=True)
        ]
        total += member.weight * (svm.centre + svm.unit * np.array(values))
    found = model.predict(new)[:, None] if kind is AutoSVR else model.decision_function(new)
    assert_allclose(found, total, atol=2e-3)
    assert model.score(X, y) > 0.75

    save(model, file := io.BytesIO())
    certificate = certify(load(io.BytesIO(file.getvalue())), X, y, weights)
    assert certificate.kkt_violation <= 1e-3
    assert all(0 <= p.duality_gap < 1e-3 * p.primal for p in certificate.problems)
    spoilt = copy.deepcopy(model)
    spoilt.members_[0].svm.patches[0].coef[...] *= 1.05
    assert certify(spoilt, X, y, weights).kkt_violation > 1e-3
    with pytest.raises(ValueError, match="not that of the model's fit"):
        certify(model, X[::-1], y, weights)


def test_patches_lose_little_and_threads_change_nothing(small_patches, monkeypatch):
    (X, y), (new, truth) = table(700), table(500, 1)
    one, two = (AutoSVR(n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.predict(new), two.predict(new))
    assert_array_equal(one.predict(new[:1]), one.predict(new)[:1])
    monkeypatch.setattr(patchwork, "MOST_FOR_ONE_PATCH", 1000)
    assert one.score(new, truth) > AutoSVR().fit(X, y).score(new, truth) - 0.01 > 0.95


def test_few_vectors_are_kept_only_where_they_do_as_well(quick, monkeypatch):
    monkeypatch.setattr(family, "FEW_VECTORS", (20,))
    monkeypatch.setattr(family, "ENOUGH_ROWS", 700)
    X, _ = table(900)
    noisy = X[:, 0] + 3 * np.random.default_rng(1).normal(size=900)
    assert len(AutoSVR().fit(X[:, :2], noisy).support_) <= 20
    assert len(AutoSVR().fit(X, np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1])).support_) == 900


def test_a_step_in_one_column_is_learnt_and_named(quick):
    X = np.random.default_rng(0).lognormal(size=(1300, 12))
    y = (X[:, 4] > 0.8) & (X[:, 4] < 1.5)
    model = AutoSVC().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.96
    assert model.feature_importances_[4] > 0.8


def test_a_small_difference_between_collinear_columns_is_found():
    rng = np.random.default_rng(0)
    own = rng.normal(size=(600, 8))
    X, y = 0.03 * own + rng.normal(size=(600, 1)), own[:, 0] - own[:, 1]
    assert AutoSVR().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9


def test_runs_of_indicators_are_found_among_other_columns():
    rng = np.random.default_rng(0)
    first, second = np.eye(3)[rng.integers(3, size=50)], np.eye(5)[rng.integers(4, size=50)]
    X = np.hstack([rng.random((50, 1)) < 0.5, first, second, rng.random((50, 1))])
    for rows in X, sp.csr_array(X):
        indicators, runs = codes.indicator_runs(rows)
        assert indicators.tolist() == [*range(9)]
        assert [run.tolist() for run in runs] == [[1, 2, 3], [4, 5, 6, 7, 8]]


def test_a_rows_mean_is_that_of_its_level_in_the_other_parts():
    rng = np.random.default_rng(0)
    keys, parts, y, w = rng.integers(9, size=80), np.arange(80) % 4, *rng.random((2, 80))
    means, own = codes.Means.learn([0], keys, np.column_stack([w, w * y]), parts)
    for row in range(80):
        others = parts != parts[row]
        like = others & (keys == keys[row])
        mean = w[like] @ y[like] / (w[like].sum() + codes.PRIOR_ROWS)
        assert_allclose(own[row], [w[like].sum() / w[others].sum(), mean], atol=1e-12)
    assert_array_equal(means.of(np.array([-1, 99])), 0)


@pytest.mark.parametrize("as_numbers", [True, False])
def test_codes_are_learnt_however_they_are_written(as_numbers, quick):
    rng = np.random.default_rng(0)
    level, X = rng.integers(150, size=2000), rng.normal(size=(2000, 1))
    y = rng.normal(size=150)[level] + X[:, 0] + 0.3 * rng.normal(size=2000)
    written = 10_000 + 7 * level[:, None] if as_numbers else np.eye(150)[level]
    X = np.hstack([X, written])
    model = AutoSVR().fit(X[:1200], y[:1200])
    assert model.score(X[1200:], y[1200:]) > 0.88
    assert certify(model, X[:1200], y[:1200]).kkt_violation <= 1e-3


def test_a_pair_of_large_categories_is_learnt_and_noise_is_not(quick):
    rng = np.random.default_rng(0)
    pair = rng.integers(210, size=1800)
    X = sp.hstack([sp.eye_array(70, format="csr")[k % 70] for k in (pair, pair // 3)], "csr")
    y = (rng.random(210) < 0.5)[pair]
    model = AutoSVC().fit(X[:1300], y[:1300])
    assert roc_auc_score(y[1300:], model.decision_function(X[1300:])) > 0.98
    assert abs(AutoSVC().fit(X, rng.random(1800) < 0.5).best_score_ - 0.5) < 0.08


def test_many_rows_are_sampled_for_the_kernel_and_all_fitted(quick, monkeypatch):
    monkeypatch.setattr(family, "MOST_ROWS", 150)
    X, y = table(400)
    with pytest.warns(SubsampleWarning, match="150 of the 400 rows"):
        model = AutoSVR().fit(X, y)
    assert len(model.support_) == 400
    assert certify(model, X, y).kkt_violation <= 1e-3


@pytest.mark.parametrize("columns", [0, 150])
def test_any_time_limit_leaves_a_model_that_is_certified(columns, small_patches, monkeypatch):
    """The clock ticks each time that it is read."""
    monkeypatch.setattr(family, "FEW_VECTORS", (20,))
    X, y = table(150 if columns else 400)
    X, tried = np.hstack([X, np.random.default_rng(1).normal(size=(len(X), columns))]), []
    for limit in 1, 60, 600, 10**6:
        monkeypatch.setattr("widemargin.deadline.monotonic", count().__next__)
        model = AutoSVR(time_limit=limit, n_jobs=1).fit(X, y)
        tried.append(model.n_candidates_)
        assert sum(member.weight for member in model.members_) == pytest.approx(1)
        assert certify(model, X, y).kkt_violation <= 1.01e-3
    assert tried[0] < tried[-1]
    assert_array_equal(model.predict(X), AutoSVR().fit(X, y).predict(X))


@pytest.mark.filterwarnings("error")
def test_many_equal_rows_are_solved_at_a_large_C():
    rng = np.random.default_rng(0)
    points = np.vstack([np.zeros((900, 3)), rng.normal(size=(300, 3))])[rng.permutation(1200)]
    problem = SmoothProblem(rng.normal(size=(1200, 1)), np.full((1200, 1), 3e4), logistic=False)
    reads = count()
    deadline = SimpleNamespace(check=reads.__next__)
    coef = patchwork.fit_patch(points, problem, Kernel("matern", 1, 0.3), 1200, 1e-3, deadline).T
    assert problem.violations(coef, plain_kernel(points, points, "matern", 0.3) @ coef) < 1e-3
    assert next(reads) < 600


@pytest.mark.parametrize("part", ["heights", "knots", "coef", "sharpness_"])
def test_a_damaged_file_is_refused(part, quick):
    X, y = table(60)
    model = AutoSVC().fit(X, y > 0)
    columns, curves, svm = model.members_[0].tall_parts()
    if part == "sharpness_":
        model.sharpness_ = np.nan
    else:
        owner = {"heights": curves, "knots": columns, "coef": svm.patches[0]}[part]
        getattr(owner, part).flat[1] = np.nan
    save(model, file := io.BytesIO())
    with pytest.raises(ValueError, match="inconsistent"):
        load(io.BytesIO(file.getvalue()))


def test_a_class_that_comes_late_leaves_the_probabilities_sharp(quick):
    X, _ = table(300)
    y = np.where(np.arange(300) < 280, X[:, 0] > 0, 2)
    X[280:, 1] += 5
    assert AutoSVC(forward=True).fit(X, y).predict_proba(X).max(axis=1).mean() > 0.9
