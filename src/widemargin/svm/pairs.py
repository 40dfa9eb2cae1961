"""All of SVC's one-vs-one problems at once, end to end in one set of arrays.

Stating each problem by itself in Python takes longer than solving it when the classes are many and
small. The result is the same either way, unless some pair's costs sum to under 1: every pair then
gets that pair's tighter tol.
"""

from collections.abc import Callable

import numpy as np

from widemargin.svm import multiclass
from widemargin.svm.dual import Problem, Solution, Status
from widemargin.svm.multiclass import Fitted
from widemargin.svm.training import LocalRows

_EMPTY = np.empty(0)


def fit_pairs(
    data: LocalRows,
    formulate: Callable[[np.ndarray, int, np.ndarray], Problem],
    codes: np.ndarray,
    costs: np.ndarray,
    classes: int,
) -> Fitted:
    """Every class must have weight. Of the solutions, only those that fell short are returned."""
    members = multiclass.members_of(codes, costs, classes)
    sizes = np.array([len(rows) for rows in members])
    pairs = multiclass.pairs_of(classes)
    sides = np.array(pairs).T.ravel()
    rows = np.concatenate([members[side] for side in sides.tolist()])
    sign = np.repeat(np.tile([1.0, -1.0], len(pairs[0])), sizes[sides])
    ends = np.cumsum(sizes[pairs[0]] + sizes[pairs[1]])

    # Stated as if every row were positive, then mirrored. The lightest pair has the tightest tol.
    stack = formulate(rows, len(rows), costs[rows])
    lightest = np.concatenate([members[k] for k in np.argsort(np.bincount(codes, costs))[:2]])
    bound = sign * stack.upper
    stack = stack._replace(
        target=sign,
        lower=np.minimum(bound, 0.0),
        upper=np.maximum(bound, 0.0),
        tol=formulate(lightest, 1, costs[lightest]).tol,
    )
    beta, (intercept, gap, iterations, status) = data.solve_stack(stack, ends, codes)

    used = beta.nonzero()[0]
    rows, pair = rows[used], np.searchsorted(ends, used, side="right")
    line = multiclass.line_against((pairs[0] + pairs[1])[pair] - codes[rows], codes[rows])
    support, coef = multiclass.place(rows, line, beta[used], codes, classes - 1)
    short = [
        Solution(_EMPTY, _EMPTY, (intercept[k], 0.0), gap[k], int(iterations[k]), Status(status[k]))
        for k in status.nonzero()[0]
    ]
    return Fitted(support, coef, intercept, iterations, short, sigmoids=None)
