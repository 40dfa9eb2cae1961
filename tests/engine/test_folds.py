import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from widemargin.engine.folds import Folds, default_folds, sampling_order, shuffled_by_group


@given(st.lists(st.integers(1, 30), min_size=3, max_size=6))
def test_each_repeat_holds_out_every_row_once_and_spreads_each_class(sizes):
    y = np.repeat(list("abcdef")[: len(sizes)], sizes)
    splitter = default_folds(y)
    splits = list(splitter.split(y, y))
    assert len(splits) == splitter.get_n_splits()
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(len(y)))
    repeat = [test for _, test in splits[: splitter.count]]
    assert sorted(np.concatenate(repeat)) == list(range(len(y)))
    for label in set(y):
        assert np.ptp([np.count_nonzero(y[test] == label) for test in repeat]) <= 1


def test_small_data_is_repeated_and_large_data_is_not():
    assert default_folds(np.arange(100) % 2).get_n_splits() == 50
    assert default_folds(np.arange(3000) % 2).get_n_splits() == 5


def test_folds_of_groups_share_out_each_class():
    groups = np.repeat(np.arange(30), 3)
    y = groups < 5
    for _, test in Folds(5, repeats=3, stratified=True).split(y, y, groups):
        assert (y[test].sum(), len(test)) == (3, 18)


def test_more_folds_than_rows_or_groups_are_refused():
    y = np.arange(12) % 2
    with pytest.raises(ValueError, match="13 folds are more than the 12 rows"):
        next(Folds(13).split(y, y))
    with pytest.raises(ValueError, match="more than the 3 groups"):
        next(Folds(4).split(y, y, np.array([np.nan, "a", None, 1] * 3, dtype=object)))


@pytest.mark.parametrize("count", [2, 7, 3000])
def test_groups_stay_whole(count):
    y, groups = np.arange(6000) % 3, np.array([f"g{k * count // 6000}" for k in range(6000)])
    splits = list(default_folds(y, groups).split(y, y, groups))
    assert len(splits) >= min(count, 5)
    assert all(len(test) and set(groups[train]).isdisjoint(groups[test]) for train, test in splits)


def test_the_seed_decides_the_folds():
    y = np.arange(40) % 2
    first, again, other = (
        next(default_folds(y, None, s).split(y, y))[1].tolist() for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_subsample_keeps_the_proportions_and_the_rare_classes():
    strata = np.repeat([0, 1, 2], [6000, 3000, 2])
    order = sampling_order(strata, np.random.RandomState(0))
    assert sorted(order) == list(range(len(strata)))
    np.testing.assert_allclose(np.bincount(strata[order[:902]]), [600, 300, 2], atol=1)


def test_shuffled_labels_move_as_whole_groups_within_their_blocks():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(6), [1, 2, 3, 3, 2, 3])
    groups = rng.permutation(groups)
    orders = [shuffled_by_group(groups, groups, groups // 3, rng) for _ in range(200)]
    moves = [{*zip(groups, groups[order], strict=True)} for order in orders]
    assert all(len(move) == len({donor for _, donor in move}) == 6 for move in moves)
    assert len({frozenset(move) for move in moves}) == 6 * 6
    assert all(a // 3 == b // 3 for move in moves for a, b in move)


def test_groups_of_mixed_labels_swap_with_a_like_size_and_rotate():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [2, 3, 2])
    orders = {tuple(shuffled_by_group(np.arange(7), groups, 0 * groups, rng)) for _ in range(400)}
    assert all(sorted(order) == [*range(7)] for order in orders)
    assert {order[2:5] for order in orders} == {(2, 3, 4), (3, 4, 2), (4, 2, 3)}
    assert len(orders) == 2 * 2 * 2 * 3


@pytest.mark.parametrize("kind", [int, float])
def test_groups_of_nearly_one_label_swap_whatever_their_sizes_and_codes(kind):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(8) * 3 + 5, np.arange(10, 50, 5))
    y = (groups % 2).astype(kind)
    firsts = np.unique(groups, return_index=True)[1]
    y[firsts] = 1 - y[firsts]
    donors = {groups[shuffled_by_group(y, groups, 0 * groups, rng)[0]] for _ in range(100)}
    assert donors == set(groups)
