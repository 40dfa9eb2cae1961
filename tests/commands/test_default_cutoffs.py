"""The cut-offs that `train` places unasked: for a rare class, and round one class."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics

from widemargin import OneClassSVM, compare, evaluate, load, predict, save, train
from widemargin.engine.cross_validation import HeldOut
from widemargin.engine.samples import Samples
from widemargin.exchange.libsvm.writer import export
from widemargin.targets.cutoff import Cutoff
from widemargin.validation.cutoffs import suffice_for_the_rate
from widemargin.validation.refitting import Refitting

QUICK = {"gamma": 0.05, "jobs": 1}


def patients(seed, rows, shift=1.0):
    """With the usual shift, few rows are likelier ill than not, and yet the best AUC is 0.76."""
    random = np.random.default_rng(seed)
    X, ill = random.normal(size=(rows, 3)), random.random(rows) < 0.1
    X[:, 0] += shift * ill
    return X, np.where(ill, "ill", "well")


def kept_in_every_way(model, folder):
    save(model, folder / "model")
    return load(folder / "model"), pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("options", [QUICK, QUICK | {"select": 2}])
def test_a_rare_class_that_can_be_ranked_is_predicted(options, tmp_path):
    model, (new, truth) = train(*patients(0, 400), **options), patients(1, 3000)
    labels = model.predict(new)
    assert np.mean(labels[truth == "ill"] == "ill") > 0.5
    assert np.mean(labels[truth == "well"] == "well") > 0.5
    assert any("moved the cut-off" in note for note in model.training.notes)
    assert "so that ill is predicted" in model.training.facts()["Cut-off"]
    for kept in kept_in_every_way(model, tmp_path):
        result = predict(kept, new)
        assert_array_equal(result.predictions, labels)
        assert any("so that ill is predicted" in note for note in result.notes)


@pytest.fixture(scope="module")
def unmoved():
    return train(*patients(0, 400), metric="accuracy", jobs=1)


def held_out_chances(model):
    """Of being ill."""
    return model.estimator.cv_predictions_[:, 0]


def test_the_learnt_kernels_label_is_the_likeliest_class(unmoved):
    new, _ = patients(1, 2000, shift=4)
    assert unmoved.training.summary["cutoff"] is None
    assert_array_equal(unmoved.predict(new), unmoved.classes_[unmoved.predict_proba(new).argmax(1)])


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_the_learnt_kernel_moves_only_its_cut_off_and_no_further(positive, monkeypatch, tmp_path):
    monkeypatch.delattr(Refitting, "fit")
    (X, y), (new, truth) = patients(0, 400), patients(1, 3000)
    model = train(X, y, positive=positive, jobs=1)
    line = model.cutoff.level if positive == "ill" else 1 - model.cutoff.level
    assert np.sum(held_out_chances(model)[y == "ill"] > line) == -(-np.sum(y == "ill") // 3)
    assert model.estimator.class_weight is None
    assert any("a third of the rarer class" in note for note in model.training.notes)
    assert "moved so that ill is predicted" in model.training.facts()["Cut-off"]
    for kept in model, *kept_in_every_way(model, tmp_path):
        assert_array_equal(kept.predict(new) == "ill", model.predict_proba(new)[:, 0] > line)
    assert np.mean(model.predict(new)[truth == "ill"] == "ill") > 0.2
    assert np.mean(model.predict(new) == truth) > 0.8


def test_evaluate_tells_how_the_learnt_kernels_cut_off_moved():
    result = evaluate(*patients(0, 400), test=patients(1, 100), jobs=1)
    assert "for the least logistic loss" in result.method
    assert "its cut-off was moved to find a third" in result.method
    assert "weigh" not in " ".join(result.notes)


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy"])
def test_the_learnt_kernels_cut_off_is_the_best_for_its_metric(metric):
    X, y = patients(0, 300)
    model, score = train(X, y, metric=metric, jobs=1), getattr(metrics, f"{metric}_score")
    chances = held_out_chances(model)
    best = max(score(y == "ill", chances >= line) for line in chances[y == "ill"])
    assert score(y == "ill", chances >= model.cutoff.level) == pytest.approx(best)
    assert f"for the best {metric}" in model.training.facts()["Cut-off"]


@pytest.mark.parametrize(
    ("level", "held", "suffice"),
    [(0.9, 99, False), (0.9, 100, True), (0.995, 150, False), (0.995, 200, True)],
)
def test_a_rate_takes_more_fits_only_for_more_rows_of_its_class(level, held, suffice):
    samples = Samples(None, np.arange(1000) % 2, np.ones(1000), None, np.arange(2))
    held_out = HeldOut(np.arange(2 * held), np.zeros(2 * held), np.zeros((2 * held, 2)))
    assert suffice_for_the_rate(Cutoff(1, "sensitivity", level), samples, held_out) == suffice


@pytest.mark.parametrize(
    "options", [{"metric": "accuracy"}, {"C": 1}, {"class_weight": {"ill": 1}}, {"threshold": 0.5}]
)
def test_the_users_own_choice_stands(options):
    model = train(*patients(0, 400), **QUICK, **options)
    assert model.favoured_class is None
    assert np.mean(model.predict(patients(1, 1000)[0]) == "ill") < 0.03


def test_the_cut_off_stays_on_noise():
    for seed in range(6):
        assert train(*patients(seed, 200, shift=0), **QUICK).favoured_class is None


def test_where_the_class_is_found_the_question_costs_no_fit(monkeypatch):
    monkeypatch.delattr(Refitting, "fit")
    assert "balanced" not in evaluate(*patients(0, 300, shift=4), folds=2, **QUICK).method


def test_evaluate_and_compare_move_it_as_train_does_and_say_so():
    (X, y), test = patients(0, 400), patients(1, 300)
    evaluated = evaluate(X, y, test=test, **QUICK)
    assert_array_equal(evaluated.predictions, train(X, y, **QUICK).predict(test[0]))
    assert "balanced class weights" in evaluated.method
    compared = compare(X, y, test=test, kernel="linear", rivals="logistic", jobs=1)
    for result in evaluated, compared:
        assert any("moved the cut-off" in note for note in result.notes)


@pytest.mark.parametrize(("rows", "width", "nu"), [(60, 150, 0.1), (150, 3, 0.1), (100, 20, 0.25)])
def test_one_class_flags_about_nu_of_new_normal_rows(rows, width, nu):
    flagged = []
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(rows + 1000, width))
        model = train(X[:rows], task="one-class", nu=nu)
        flagged.append(np.mean(model.predict(X[rows:]) < 0))
    assert np.mean(flagged) == pytest.approx(nu, abs=0.035)
    assert np.all(model.predict(X[rows:] + 4) < 0)


@pytest.mark.parametrize(("rows", "nu"), [(1, 0.1), (2, 0.1), (5, 0.1), (20, 0.001), (20, 1)])
def test_one_class_takes_too_few_rows_and_any_nu(rows, nu):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    assert train(X, task="one-class", nu=nu, scaling="none").predict(X).shape == (rows,)


def test_rows_on_the_boundary_are_inliers():
    for seed in range(5):
        towns = pd.DataFrame({"town": np.random.default_rng(seed).choice([*"ERW"], 60)})
        assert train(towns, task="one-class").decision_function(towns).min() > 1e-3


def test_one_class_keeps_its_cut_off_however_it_is_kept(tmp_path):
    X = np.random.default_rng(0).normal(size=(340, 30))
    model = train(X[:40], task="one-class", scaling="none")
    labels = model.predict(X)
    assert_array_equal(labels > 0, model.decision_function(X) >= 0)
    assert_array_equal(model.estimator.predict(X), OneClassSVM(nu=0.1).fit(X[:40]).predict(X))
    assert np.mean(labels != model.estimator.predict(X)) > 0.2
    export(model, tmp_path / "libsvm")
    for kept in *kept_in_every_way(model, tmp_path), load(tmp_path / "libsvm"):
        assert_array_equal(kept.predict(X), labels)
