"""Arrays that contradict each other raise errors. A crash here would end the test run."""

from copy import deepcopy

import numpy as np
import pytest
import scipy.sparse as sp
from faults.scenarios import data

from widemargin import SVC, SVR

X = data(60, 8)[0]
X[X < 0.5] = 0
Y = np.arange(60) % 3

DAMAGE = {
    "a huge index": lambda m: m.indices.put(3, 2**30),
    "an index just past the end": lambda m: m.indices.put(3, 60),
    "a negative index": lambda m: m.indices.put(3, -1),
    "indptr falls": lambda m: m.indptr.put(2, 10**6),
    "indptr overruns": lambda m: m.indptr.put(-1, 10**6),
    "indptr starts below zero": lambda m: m.indptr.put(0, -5),
    "indptr is short": lambda m: setattr(m, "indptr", m.indptr[:-2]),
    "data is short": lambda m: setattr(m, "data", m.data[:5]),
    "indices are short": lambda m: setattr(m, "indices", m.indices[:5]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array])
def test_a_damaged_sparse_matrix_is_refused(kind, damage):
    model, bad = SVC().fit(kind(X), Y), kind(X)
    DAMAGE[damage](bad)
    with pytest.raises(ValueError, match=r"ind(ex|ices|ptr)"):
        SVC().fit(bad, Y)
    with pytest.raises(ValueError, match=r"ind(ex|ices|ptr)"):
        model.predict(bad)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("attribute", ["support_vectors_", "dual_coef_"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_damaged_sparse_model_is_refused(kernel, attribute, damage):
    model = SVC(kernel=kernel).fit(sp.csr_array(X), Y)
    DAMAGE[damage](getattr(model, attribute))
    with pytest.raises(ValueError, match=r"ind(ex|ices|ptr)"):
        model.predict(X)


EDITS = [
    ("support_vectors_", lambda a: a[:-1]),
    ("support_vectors_", lambda a: a[:, :-1]),
    ("support_vectors_", lambda a: a.ravel()),
    ("support_vectors_", lambda a: a * np.nan),
    ("dual_coef_", lambda a: a[:, :-1]),
    ("dual_coef_", lambda a: np.vstack([a] * 4)),
    ("dual_coef_", lambda a: a.ravel()),
    ("dual_coef_", lambda a: a * np.nan),
    ("n_support_", lambda a: a + 1),
    ("n_support_", lambda a: -a),
    ("n_support_", lambda a: np.append(a, 1)),
    ("intercept_", lambda a: a[:-1]),
    ("intercept_", lambda a: np.append(a, 0)),
    ("gamma_", lambda gamma: -gamma),
]


@pytest.mark.parametrize(("attribute", "edit"), EDITS)
@pytest.mark.parametrize("estimator", [SVC, SVR])
def test_an_edited_model_is_refused_though_it_has_predicted_before(estimator, attribute, edit):
    model = estimator().fit(X, Y)
    model.predict(X)
    setattr(model, attribute, edit(deepcopy(getattr(model, attribute))))
    with pytest.raises(ValueError, match=r"altered|not finite|negative"):
        model.predict(X)
