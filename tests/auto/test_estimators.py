import io
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.metrics.pairwise import pairwise_distances
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from widemargin import AutoSVC, AutoSVR, TunedSVC, certify, load, progress, save
from widemargin.auto.tall import family
from widemargin.tuning import SubsampleWarning


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def words(rows, seed=0):
    """Counts of 3,000 words, of which the first ten tell the class."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    rates = np.full((rows, 3000), 0.01)
    rates[:, :10] = np.where(np.arange(10) % 2 == y[:, None], 0.8, 0.05)
    return sp.csr_array(rng.poisson(rates).astype(float)), y


def spectra(rows, seed=0):
    """Smooth curves, in which a faint peak that tells the class hides under large variations."""
    rng, at, y = np.random.default_rng(seed), np.linspace(0, 1, 120), np.arange(rows) % 2
    peaks = np.exp(-(((at - np.linspace(0, 1, 8)[:, None]) / 0.15) ** 2))
    faint = 0.003 * np.exp(-(((at - 0.4) / 0.04) ** 2)) * y[:, None]
    return rng.normal(size=(rows, 8)) @ peaks + faint + rng.normal(0, 3e-4, (rows, 120)), y


WEIGHTS = "a weight of two is one row in the folds, and a repeated row is two"


@parametrize_with_checks(
    [AutoSVC(n_jobs=1), AutoSVR(n_jobs=1)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": WEIGHTS for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_conventions(estimator, check, monkeypatch):
    monkeypatch.setattr(family, "FORMS", family.FORMS[2:3])
    monkeypatch.setattr(family, "FOLDS", 2)
    check(estimator)


def test_a_few_columns_are_found_among_many_where_one_kernel_fails():
    X = noise(700, 300)
    y = X[:, 7] + X[:, 100] - X[:, 250] > 0
    model = AutoSVC().fit(X[:150], y[:150])
    assert sorted(model.feature_importances_.argsort()[-3:]) == [7, 100, 250]
    assert model.feature_importances_.sum() == pytest.approx(1)
    plain = TunedSVC().fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) > 0.88 > 0.7 > plain.score(X[150:], y[150:])


def test_units_offsets_and_constant_columns_change_nothing():
    X = noise(120, 4)
    y = X[:, 0] * X[:, 1] + 0.1 * X[:, 2]
    moved = np.column_stack([X * [1e-9, 1, 1e12, 3] + [0, 1e6, 0, -5], np.full(120, 7)])
    plain, other = AutoSVR().fit(X, y), AutoSVR().fit(moved, 1e8 * y + 1e9)
    moved[:, 4] = 1000
    assert_allclose((other.predict(moved) - 1e9) / 1e8, plain.predict(X), atol=0.02)
    assert other.feature_importances_[4] == 0


def test_a_wide_model_is_the_weighted_sum_of_its_certified_members(monkeypatch):
    X, weights = noise(90, 105), np.arange(90) % 3
    y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1.5])
    model = AutoSVC(class_weight={0: 2}).fit(X, y, weights)
    total = 0
    for member in model.members_:
        svm = member.svm
        metric = {"rbf": "sqeuclidean", "laplacian": "cityblock", "exponential": "minkowski"}
        distances = pairwise_distances(
            member.transform(X), svm.support_vectors_, metric[svm.kernel]
        )
        total += member.weight * (
            np.exp(-svm.gamma * distances) @ svm.dual_coef_.T + svm.intercept_
        )
    assert_allclose(model.decision_function(X), total, atol=2e-4)
    with monkeypatch.context() as patch:
        patch.setattr(type(svm), "_ready_for", None)  # members are made ready only once
        assert_allclose(model.decision_function(X[:1]), total[:1], atol=2e-4)
    assert sum(member.weight for member in model.members_) == pytest.approx(1)
    certificate = certify(model, X, y, weights)
    assert len(certificate.problems) == 3 * len(model.members_)
    assert certificate.kkt_violation <= 1e-3


@pytest.mark.parametrize("columns", [6, 400])
def test_noise_stays_at_chance_also_where_replicates_come_in_groups(columns):
    groups, scores = np.repeat(np.arange(40), 3), []
    for seed in range(3):
        X = noise(40, columns, seed)[groups] + 0.01 * noise(120, columns, seed + 10)
        model = AutoSVC().fit(X, groups % 2, groups=groups)
        scores.append(model.best_score_)
        assert log_loss(np.arange(300) % 2, model.predict_proba(noise(300, columns, 99))) < 0.85
    assert np.mean(scores) < 0.7
    assert AutoSVC().fit(X, groups % 2).best_score_ > 0.95


def test_probabilities_are_nearly_the_true_ones_whatever_the_class_weights():
    X = noise(4000, 3)
    y = X[:, 0] + np.random.default_rng(1).logistic(size=4000) / 2 > 0.8
    best = log_loss(y[500:], LogisticRegression().fit(X[:500], y[:500]).predict_proba(X[500:]))
    recalls = []
    for class_weight in None, "balanced":
        model = AutoSVC(class_weight=class_weight).fit(X[:500], y[:500])
        assert log_loss(y[500:], model.predict_proba(X[500:])) < best + 0.03
        recalls.append(recall_score(y[500:], model.predict(X[500:])))
    assert recalls[1] > recalls[0] + 0.1


def test_rows_without_weight_are_left_out_and_so_is_their_class():
    X, y = noise(90, 3), np.arange(90) % 3
    weighted = AutoSVC().fit(X + y[:, None], y, y != 1)
    assert set(weighted.predict(X + y[:, None])) == {0, 2}
    assert_array_equal(weighted.predict_proba(X)[:, 1], 0)
    left_out = AutoSVC().fit((X + y[:, None])[y != 1], y[y != 1])
    assert np.abs(weighted.predict_proba(X)[:, 2] - left_out.predict_proba(X)[:, 1]).mean() < 0.05


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "f1"])
def test_a_scoring_chooses_and_is_reported(scoring):
    X = noise(80, 4)
    y = np.where(X[:, 0] + noise(80, 1, 1)[:, 0] > 0.5, "ill", "well")
    assert AutoSVC(scoring=scoring).fit(X, y).best_score_ != AutoSVC().fit(X, y).best_score_


def test_a_scorer_that_wants_flat_predictions_gets_them():
    X = noise(80, 103)
    flat = AutoSVR(scoring=lambda model, X, y: -model.predict(X).std()).fit(X, X[:, 0])
    assert flat.predict(X).std() < 0.95 * AutoSVR().fit(X, X[:, 0]).predict(X).std()


def test_sparse_rows_stay_sparse_and_give_the_dense_model():
    (X, y), (new, truth) = words(150), words(200, 1)
    model = AutoSVC().fit(X, y)
    assert all(sp.issparse(member.svm.support_vectors_) for member in model.members_)
    assert model.score(new, truth) > 0.9
    dense = AutoSVC().fit(X.toarray(), y)
    assert_array_equal(dense.decision_function(new.toarray()), model.decision_function(new))


def test_spectra_are_noticed_and_whitened():
    (X, y), (new, truth) = spectra(60), spectra(200, 1)
    model = AutoSVC().fit(X, y)
    assert model.score(new, truth) > 0.95 > 0.8 > AutoSVC(ordered=False).fit(X, y).score(new, truth)


@pytest.mark.parametrize("kind", [AutoSVC, AutoSVR])
def test_the_series_kernel_joins_where_a_shape_may_be_anywhere(kind):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = np.exp(-(((np.arange(80) - rng.uniform(10, 70, (40, 1))) / (2 + y[:, None])) ** 2))
    X *= rng.uniform(0.3, 3, (40, 1))
    model = kind(ordered=True).fit(X, y)
    assert model.members_[0].design == "series"
    assert certify(model, X, y).kkt_violation <= 1.01e-3
    save(model, file := io.BytesIO())
    assert_array_equal(load(io.BytesIO(file.getvalue())).predict(X), model.predict(X))


@pytest.mark.parametrize("data", [(noise(600, 12), np.arange(600) % 3), spectra(40), words(80)])
def test_the_threads_change_nothing(data):
    one, two = (AutoSVC(n_jobs=n).fit(*data) for n in (1, 2))
    assert_array_equal(one.decision_function(data[0]), two.decision_function(data[0]))
    assert_array_equal(one.feature_importances_, two.feature_importances_)


@pytest.mark.parametrize("X", [pd.DataFrame(noise(60, 3), columns=[*"abc"]), words(60)[0]])
@pytest.mark.parametrize("kind", [AutoSVC, AutoSVR])
def test_a_model_survives_a_file_and_a_pickle(kind, X, tmp_path):
    model = kind().fit(X, np.arange(60) % 3)
    save(model, tmp_path / "model")
    for again in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(again.predict(X), model.predict(X))
        assert_array_equal(again.feature_importances_, model.feature_importances_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [1, 3, 200])
@pytest.mark.parametrize("labels", ["ab", "aab", "aabb", "aabbc", "aabbccdd"])
def test_tiny_classes_give_a_model(labels, columns):
    X = np.array([[ord(label)] for label in labels]) + 0.01 * noise(len(labels), columns)
    model = AutoSVC().fit(X, list(labels))
    assert "".join(model.predict(X)).startswith(labels[:2] if len(labels) > 2 else "")
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(AutoSVR().fit(X, X[:, 0]).predict(X)).all()


@pytest.mark.parametrize("X", [np.ones((20, 3)), sp.csr_array((20, 300))])
def test_constant_columns_leave_a_model_of_the_mean(X):
    y = np.arange(20) % 4
    assert_allclose(AutoSVR().fit(X, y).predict(noise(3, X.shape[1])), 1.5)
    assert not AutoSVC().fit(X, y == 0).predict(noise(3, X.shape[1])).any()


def test_one_wild_target_does_little_harm():
    X = noise(900, 3)
    y = X @ [1, 2, 3]
    y[0] = 9999
    model = AutoSVR().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.97
    assert certify(model, X[:400], y[:400]).kkt_violation <= 1e-3


def test_words_do_not_drown_the_numbers_beside_them():
    numbers = noise(700, 2)
    X = sp.hstack([numbers, sp.random_array((700, 300), density=0.04, random_state=0)], "csr")
    y = numbers.prod(axis=1)
    assert AutoSVR().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.8


def test_a_constant_target_is_predicted():
    assert_allclose(AutoSVR().fit(noise(20, 2), np.full(20, 7.0)).predict(noise(3, 2)), 7)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.ones((10, 300)), {}, "Every column of X is constant"),
        (noise(10, 2), {"groups": np.zeros(10)}, "at least 2 groups"),
        (noise(10, 2), {"sample_weight": np.arange(10) % 2}, "same class"),
    ],
)
def test_data_that_teaches_nothing_is_refused_and_the_model_kept(X, options, message):
    model = AutoSVC().fit(noise(10, 4), np.arange(10) % 2)
    before = model.decision_function(noise(5, 4))
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.arange(10) % 2, **options)
    assert_array_equal(model.decision_function(noise(5, 4)), before)


def test_many_wide_rows_and_classes_are_sampled_for_the_kernel_and_all_fitted(monkeypatch):
    monkeypatch.setattr("widemargin.auto.wide.family.MOST_ROWS", 100)
    monkeypatch.setattr("widemargin.auto.wide.family.MOST_CLASSES", 4)
    y = np.arange(360) % 9
    X = scale(np.column_stack([y // 3, y % 3]).repeat(60, axis=1) + 0.5 * noise(360, 120))
    with pytest.warns(SubsampleWarning, match="100 of the 360 rows"):
        model = AutoSVC(ordered=False).fit(X, y)
    assert model.n_search_samples_ == 100
    assert model.score(X, y) > 0.97
    assert certify(model, X, y).kkt_violation <= 1e-3


def test_progress_only_rises_and_ctrl_c_leaves_nothing_running():
    X, heard, before = noise(100, 4), [], threading.active_count()
    with progress.listening(lambda stage, done: heard.append(done)):
        AutoSVR().fit(X, X[:, 0])
    assert np.diff([0, *heard, 1]).min() > -1e-12
    assert heard[-1] > 0.8
    model = AutoSVR()
    interrupt = progress.listening(lambda *_: signal.raise_signal(signal.SIGINT))
    with interrupt, pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0])
    assert not hasattr(model, "members_")
    assert threading.active_count() == before
