from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from widemargin.validation import statistics
from widemargin.validation.predictions import Predictions
from widemargin.validation.statistics import (
    corrected_t_test,
    holm,
    interval,
    interval_of,
    mcnemar,
    p_value_of,
    paired_test,
)


def outcomes(both, only_first, only_second, neither):
    counts = [both, only_first, only_second, neither]
    return np.repeat([True, True, False, False], counts), np.repeat([True, False] * 2, counts)


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_of_a_split_is_wilsons(right, wrong):
    correct = np.repeat([True, False], [right, wrong + (right == 0)])
    expected = stats.binomtest(right, len(correct)).proportion_ci(method="wilson")
    low, high = interval(correct, np.zeros(len(correct), dtype=int))
    assert (low, high) == pytest.approx(tuple(expected))
    assert 0 <= low <= correct.mean() <= high <= 1


def test_two_folds_are_worth_a_third_of_their_cases():
    expected = stats.binomtest(80, 100).proportion_ci(method="wilson")
    assert interval(np.arange(300) < 240, np.arange(300) % 2) == pytest.approx(tuple(expected))


def test_groups_of_copies_are_worth_one_case_each():
    correct, groups = np.repeat(np.arange(50) < 40, 4), np.repeat(np.arange(50), 4)
    expected = stats.binomtest(40, 50).proportion_ci(method="wilson")
    assert interval(correct, 0 * groups, groups) == pytest.approx(tuple(expected))


@given(st.integers(0, 40), st.integers(1, 40))
def test_mcnemar_is_the_binomial_test_on_the_disagreements(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert mcnemar(*outcomes(50, wins, losses, 7)) == pytest.approx(expected)


def test_closed_forms_of_mcnemar():
    assert mcnemar(*outcomes(30, 6, 0, 4)) == pytest.approx(2 / 2**6)
    assert mcnemar(*outcomes(30, 0, 0, 4)) == 1


def test_the_corrected_t_is_the_paired_t_scaled_for_overlap():
    rng = np.random.default_rng(0)
    first, second, fold = rng.random(200) < 0.85, rng.random(200) < 0.7, np.arange(200) // 20
    t = stats.ttest_rel(first.reshape(10, 20).mean(1), second.reshape(10, 20).mean(1)).statistic
    t *= np.sqrt((1 / 10) / (1 / 10 + 20 / 180))
    assert corrected_t_test(first, second, fold) == pytest.approx(2 * stats.t.sf(t, 9))


def test_folds_that_agree_by_chance_prove_nothing():
    fold = np.arange(12) // 4
    first, second = np.ones(12, dtype=bool), np.arange(12) % 4 > 0
    assert corrected_t_test(first, second, fold) == 0
    assert paired_test(first, second, fold) == pytest.approx(0.25)
    assert paired_test(first, first, fold) == 1


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_a_split_finds_a_false_difference_in_under_one_comparison_in_twenty():
    rng, fold = np.random.default_rng(0), np.zeros(300, dtype=int)
    adjusted, unadjusted = [], []
    for _ in range(400):
        svm, *rivals = rng.random((7, 300)) < rng.beta(3, 1, 300)
        p_values = [paired_test(svm, rival, fold) for rival in rivals]
        adjusted.append(min(holm(p_values)) < 0.05)
        unadjusted.append(min(p_values) < 0.05)
    assert np.mean(adjusted) <= 0.05 < np.mean(unadjusted)


def nearest_neighbour(X, y, fold):
    """Whether 1-NN gets each case right when its fold is held out."""
    distances = ((X[:, None] - X) ** 2).sum(axis=2)
    distances[fold[:, None] == fold] = np.inf
    return y[distances.argmin(axis=1)] == y


def test_folds_find_false_differences_rarely_and_true_ones_often():
    """Two learners see equally useful columns, and a third sees noise."""
    rng, fold = np.random.default_rng(0), np.arange(100) % 10
    p_values, naive, true, accuracies, intervals = [], [], [], [], []
    for _ in range(600):
        y = rng.integers(0, 2, 100)
        first, second, blind = (
            nearest_neighbour(rng.normal(size=(100, 1)) + shift * y[:, None], y, fold)
            for shift in (1, 1, 0)
        )
        sharp = nearest_neighbour(rng.normal(size=(100, 1)) + 3 * y[:, None], y, fold)
        p_values.append(paired_test(first, second, fold))
        naive.append(mcnemar(first, second))
        true.append(paired_test(sharp, blind, fold))
        accuracies.append(first.mean())
        intervals.append(interval(first, fold))
    assert np.mean(np.less(p_values, 0.05)) <= 0.05 < np.mean(np.less(naive, 0.05))
    assert np.mean(np.less(true, 0.05)) > 0.9
    low, high = np.transpose(intervals)
    assert np.mean((low <= np.mean(accuracies)) & (np.mean(accuracies) <= high)) >= 0.95


def test_a_perfect_score_on_groups_is_worth_only_the_groups():
    groups = np.repeat(np.arange(10), 20)
    expected = stats.binomtest(10, 10).proportion_ci(method="wilson")
    perfect = Predictions(groups % 2, groups % 2, 0 * groups, groups, [0, 1], np.eye(2)[groups % 2])
    for metric in "accuracy", "balanced_accuracy", "roc_auc", "f1":
        assert interval_of(perfect, metric) == pytest.approx(tuple(expected))


def two_regressions(rng, errors):
    """Two methods on 20 groups of 5 rows, whose errors are mostly their group's."""
    groups = np.repeat(np.arange(20), 5)
    truth, *noises = rng.normal(size=(3, 20))[:, groups] * 0.96 + rng.normal(size=(3, 100)) * 0.28
    pairs = zip(errors, noises, strict=True)
    return [Predictions(truth, truth + size * noise, 0 * groups, groups) for size, noise in pairs]


def test_bootstraps_of_groups_keep_their_level_and_find_a_true_difference(monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", (60, 60))
    rng = np.random.default_rng(0)
    alike = [two_regressions(rng, (0.5, 0.5)) for _ in range(200)]
    assert np.mean([p_value_of(*pair, "r2") < 0.05 for pair in alike]) <= 0.07
    low, high = np.transpose([interval_of(one, "r2") for one, _ in alike])
    assert 0.92 <= np.mean((low < 0.75) & (high > 0.75)) < 1
    assert p_value_of(*two_regressions(rng, (0.2, 0.8)), "r2") < 0.05


def screened(rng, rows=120):
    truth = (rng.random(rows) < 0.2) * 1
    chance = 1 / (1 + np.exp(2 - 2 * truth - rng.normal(size=rows)))
    strengths = np.column_stack([1 - chance, chance])
    return Predictions(truth, (chance > 0.5) * 1, 0 * truth, None, np.arange(2), strengths, True)


def test_precision_and_recall_are_shares_of_the_calls_and_of_the_cases():
    found = screened(np.random.default_rng(0))
    hits = np.sum(found.truth & found.predicted)
    for metric, among in ("precision", found.predicted), ("recall", found.truth):
        expected = stats.binomtest(hits, among.sum()).proportion_ci(method="wilson")
        assert interval_of(found, metric) == pytest.approx(tuple(expected))
    assert interval_of(found.always(0, None), "precision") == (0, 1)


def test_a_metric_has_one_interval_under_all_its_names(monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", (30, 30))
    rng = np.random.default_rng(0)
    classes, (numbers, _) = screened(rng), two_regressions(rng, (0.5, 0.5))
    for found, name, other, convert in [
        (classes, "sensitivity", "recall", np.array),
        (classes, "accuracy", "f1_micro", np.array),
        (classes, "balanced_accuracy", "recall_macro", np.array),
        (classes, "roc_auc", "roc_auc_ovr", np.array),
        (classes, "brier", "neg_brier_score", np.negative),
        (numbers, "mae", "neg_mean_absolute_error", np.negative),
        (numbers, "rmse", "neg_mean_squared_error", lambda ends: -np.square(ends)),
    ]:
        assert interval_of(found, other) == pytest.approx(sorted(convert(interval_of(found, name))))


@pytest.mark.parametrize("errors", [stats.norm(), stats.expon(-1), stats.lognorm(1, -1.65)])
def test_rmse_is_covered_whether_or_not_errors_are_skewed(errors, monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", (40, 40))
    zeros, true = np.zeros(200, dtype=int), np.sqrt(errors.moment(2))
    samples = errors.rvs((400, 200), random_state=0)
    low, high = np.transpose([interval_of(Predictions(e, zeros, zeros), "rmse") for e in samples])
    assert 0.92 <= np.mean((low < true) & (true < high)) <= 0.985


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "brier"])
def test_gaps_in_the_codes_of_groups_and_folds_change_nothing(metric):
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    first = replace(screened(rng), groups=groups, fold=groups % 3)
    second = replace(first, predicted=first.predicted[::-1], strengths=first.strengths[::-1])
    gapped = [replace(p, groups=7 + 3 * groups, fold=1 + 2 * p.fold) for p in (first, second)]
    assert interval_of(gapped[0], metric) == interval_of(first, metric)
    assert p_value_of(*gapped, metric) == p_value_of(first, second, metric)


def test_forward_folds_allow_for_errors_that_come_in_runs():
    rng, fold, covered = np.random.default_rng(0), np.arange(900) // 180, []
    for _ in range(300):
        runs = np.repeat(rng.random(46) < 0.7, 20)[10:910] * 1
        found = Predictions(1 + 0 * fold, runs, fold, classes=np.arange(2))
        ends = [interval_of(replace(found, forward=f), "accuracy") for f in (False, True)]
        covered.append([low < 0.7 < high for low, high in ends])
    by_row, by_stretch = np.mean(covered, axis=0)
    assert by_row < 0.6 < 0.92 < by_stretch
