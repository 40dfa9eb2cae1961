"""What the rows of a test file have in common with the training rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from widemargin.engine.samples import Samples
from widemargin.io.spelling import as_text, positions
from widemargin.svm.validation import count_rows
from widemargin.validation.doubts import points, proposals
from widemargin.validation.doubts.verdict import Verdict

_MOST_ROWS = 200  # on each side, whose nearest neighbours are sought
_ERRORS = 3.0  # standard errors


def shared_with_training(
    verdict: Verdict, table: pd.DataFrame, samples: Samples, test_table: pd.DataFrame, test_X: Any
) -> np.ndarray:
    """Which test rows are of a unit that training has, or are copies or near copies of its rows.

    Parameters
    ----------
    verdict : Verdict
        What `settle` found in `table` and `samples`.
    table, samples : DataFrame, Samples
        The training rows, as read and as prepared without the columns in `verdict.left_out`.
    test_table, test_X : DataFrame, array
        The test rows, likewise.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 5))
    >>> samples, none = Samples(X[:45], None, np.ones(45)), pd.DataFrame()
    >>> int(shared_with_training(Verdict(), none, samples, none, X[40:]).sum())
    5
    """
    count, rng = len(samples.weights), np.random.default_rng(0)
    X = points.matrix(_stacked(samples.X, test_X))
    is_grouped = verdict.matters and verdict.groups is not None and verdict.times is None

    # Rows may recur more than their values suggest, and then they do so within training too.
    copies = points.copies(X)
    shared = np.isin(copies[count:], copies[:count])
    equal = points.equal_rows(X)
    usual = np.mean(np.bincount(equal[:count])[equal[:count]] > 1)
    noise = np.sqrt(usual * (1 - usual) * (1 / len(shared) + 2 / count))
    if not is_grouped and np.isin(equal[count:], equal[:count]).mean() <= usual + 4 * noise:
        shared[:] = False
    if not is_grouped:
        return shared

    with points.one_thread():
        if verdict.column in test_table:
            columns = table[verdict.column], test_table[verdict.column]
            return shared | _of_known_units(*columns, points.views_of(X, rng), rng)
        for view in points.views_of(points.measurements(X), rng):
            if (clumps := points.near_copies(view, rng)) is not None:
                near = np.isin(clumps[count:], clumps[:count])
                if near.sum() > 2 + 0.15 * len(near):  # chance puts a few rows in clumps
                    shared |= near
    return shared


def lie_among_training(verdict: Verdict, X: Any, test_X: Any, shared: np.ndarray) -> bool:
    """Whether the test rows that are not `shared` lie about as near as those of a shuffled fold.

    That finds relatives of training rows that are too loose to be told one by one. The measure is
    how often a row's nearest neighbour is nearer than that of a cautiously held-out row. Where most
    rows are shared, the rest get no benefit of the doubt.
    """
    tested, errors = ~shared, _ERRORS if shared.mean() < 0.5 else 0
    count, size, rng = count_rows(X), int(tested.sum()), np.random.default_rng(0)
    if not (verdict.matters and size):
        return False
    if verdict.times is None:
        groups = np.asarray(verdict.groups)
        units = min(size, _MOST_ROWS) * (groups.max() + 1) / count
    else:  # stretches as long as the test rows' own
        groups = np.argsort(np.argsort(verdict.times, kind="stable")) // min(size, count // 4)
        units = np.sqrt(size)
    ours, theirs = rng.permutation(count), count + rng.permutation(np.flatnonzero(tested))
    ours, theirs = ours[:_MOST_ROWS], theirs[:_MOST_ROWS]
    with points.one_thread():
        for view in points.views_of(points.matrix(_stacked(X, test_X)), rng):
            apart = euclidean_distances(view[ours], view[:count])
            apart[np.arange(len(ours)), ours] = np.inf
            cautious = apart.min(axis=1, where=groups[ours, None] != groups, initial=np.inf)
            test = euclidean_distances(view[theirs], view[:count]).min(axis=1)
            by_test, by_shuffling = (
                np.mean(np.sign(cautious - near[:, None])) for near in (test, apart.min(axis=1))
            )
            error = np.sqrt((1 / units + 1 / len(ours)) / 3)
            if by_test > max(by_shuffling / 2, errors * error):
                return True
    return False


def are_the_same_rows(X: Any, test_X: Any) -> bool:
    """Whether the test rows are all the training rows, in their order."""
    count = count_rows(X)
    if count != count_rows(test_X):
        return False
    codes = points.equal_rows(points.matrix(_stacked(X, test_X)))
    return np.array_equal(codes[:count], codes[count:])


def _stacked(X: Any, others: Any) -> Any:
    if sparse.issparse(X):
        return sparse.vstack([X, others], format="csr")
    if isinstance(X, list) or isinstance(others, list) or X.shape[1:] != others.shape[1:]:
        return [*X, *others]
    return np.concatenate([X, others])


def _of_known_units(
    column: pd.Series, test_column: pd.Series, views: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Which test rows have the code of a training row, and mean the same by it."""
    ours, names = proposals.codes_and_names(column)
    theirs = positions(as_text(test_column), as_text(names).tolist())
    known = theirs >= 0
    numbers = pd.Series(as_text(test_column)).str.extract(r"(\d+)(?:\.0)?\D*$")[0].astype(float)
    if not (known.any() and numbers.min() <= 1):
        return known
    # Both files may count from 1. Then a row is no nearer to its namesake than to another row.
    row_of_code = np.zeros(len(names) + 1, dtype=np.intp)
    row_of_code[ours] = np.arange(len(ours))
    rows, namesakes = len(ours) + np.flatnonzero(known), row_of_code[theirs[known]]
    others = rng.integers(len(ours), size=(20, len(rows)))
    units = len(np.unique(namesakes))
    for view in views:
        apart = points.distances(view, rows, namesakes)
        nearer = np.mean([apart <= points.distances(view, rows, other) for other in others])
        if nearer >= min(0.5 + 0.9 / np.sqrt(units), 0.95):  # three standard errors
            return known
    return np.zeros_like(known)
