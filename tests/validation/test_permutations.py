import numpy as np
import pandas as pd
import pytest
from scipy import stats

from widemargin import evaluate
from widemargin.validation import permutations, statistics

FIXED = {"C": 1, "gamma": "scale", "folds": 3, "jobs": 1}
GROUPS = np.repeat(np.arange(12), np.arange(8, 20))


@pytest.mark.parametrize("odd_groups", [1, 12])
def test_odd_labels_in_uneven_groups_leave_the_test_its_power(odd_groups):
    y = GROUPS % 2
    X = np.random.default_rng(0).normal(size=(len(y), 4)) + 3 * y[:, None]
    odd = np.unique(GROUPS, return_index=True)[1][:odd_groups]
    y[odd] = 1 - y[odd]
    assert evaluate(X, y, groups=GROUPS, permutations=19, **FIXED).p_value == 0.05


def test_a_quantity_that_hardly_varies_within_groups_is_found():
    rng = np.random.default_rng(0)
    y = rng.normal(size=12)[GROUPS] + rng.normal(size=len(GROUPS)) / 20
    X = rng.normal(size=(12, 2))[GROUPS] / 5 + y[:, None]
    assert evaluate(X, y, groups=GROUPS, permutations=19, epsilon=0.1, **FIXED).p_value == 0.05


@pytest.mark.parametrize("mixing", [0, 2])
def test_noise_in_uneven_groups_keeps_the_level(mixing, monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", (2, 2))
    found = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(12, 5))[GROUPS] + rng.normal(size=(len(GROUPS), 5)) / 2
        y = rng.permutation(12)[GROUPS] / 4 + mixing * rng.normal(size=len(GROUPS)) > 1.4
        found.append(evaluate(X, y, groups=GROUPS, permutations=3, **FIXED).p_value == 1 / 4)
    assert sum(found) <= stats.binom.isf(0.02, 12, 1 / 4)


def test_permuted_aucs_are_levelled_as_the_score_is(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(14, 4)), np.arange(14) % 2
    monkeypatch.setattr(permutations, "shuffled_by_group", lambda y, *_: np.arange(len(y)))
    result = evaluate(X, y, metric="roc_auc", permutations=1, **FIXED | {"folds": "loo"})
    assert result.held_out.levelled is not None
    assert result.permuted.tolist() == [result.score]


@pytest.mark.parametrize("groups", [None, np.arange(80) // 2])
def test_forward_folds_leave_the_first_rows_unscored(groups):
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(2, size=40), 2)
    X = rng.normal(size=(80, 2)) + 3 * y[:, None]
    table = pd.DataFrame(X, columns=["a", "b"]).assign(t=np.arange(80))
    result = evaluate(table, y, groups=groups, time="t", permutations=19, **FIXED)
    assert result.held_out.rows.tolist() == list(range(40, 80))
    assert result.permuted.mean() == pytest.approx(0.5, abs=0.1)
    assert result.p_value <= 0.1
