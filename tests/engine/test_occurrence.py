import numpy as np
import pytest
import scipy.sparse as sp

from widemargin.engine.occurrence import by_entry, columns_in_use, places_among


def rows_of(width, entries):
    indices = np.random.default_rng(0).integers(30, size=entries) * (width // 30)
    return sp.csr_array((np.ones(entries), indices, np.arange(entries + 1)), (entries, width))


@pytest.mark.parametrize("width", [30, 60, 2**40])
@pytest.mark.parametrize("entries", [0, 10, 100])
def test_a_table_and_a_search_find_what_plain_lists_do(width, entries):
    X = rows_of(width, entries)
    used = sorted(set(X.indices.tolist()))
    assert columns_in_use(X).tolist() == used
    for columns in used, used[1:-1:2], []:
        expected = [columns.index(column) if column in columns else -1 for column in X.indices]
        assert places_among(np.array(columns, dtype=int), X).tolist() == expected


@pytest.mark.parametrize(("width", "asked"), [(30, 30), (3000, 100)])
def test_work_is_done_for_the_columns_or_the_entries_whichever_are_fewer(width, asked):
    counts = by_entry(rows_of(width, 100), lambda columns: np.full(len(columns), len(columns)))
    assert counts.tolist() == [asked] * 100
