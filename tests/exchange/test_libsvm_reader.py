import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from widemargin import load, save

MODEL = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 1 -1
probA -2
probB 0.5
nr_sv 1 1
SV
1 1:1
-1 2:1
"""

# Each class wins one of the three votes, whatever the row.
TIED = """svm_type c_svc
kernel_type linear
nr_class 3
total_sv 3
rho -1 1 -1
label 5 2 9
nr_sv 1 1 1
SV
0 0 1:1
0 0 1:1
0 0 1:1
"""


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("libsvm") / "model"

    def load_text(text):
        path.write_bytes(text.encode())
        return load(path)

    return load_text


def test_values_follow_the_formula_in_sorted_class_order(loaded):
    model, X = loaded(MODEL), np.array([[1.0, 0, 0], [0, 1, 2]])
    kernel = np.exp(-0.5 * ((X[:, None] - np.eye(3)[:2]) ** 2).sum(axis=2))
    value = kernel @ [1, -1] - 0.25
    assert model.classes_.tolist() == [-1, 1]
    assert model.predict(X).tolist() == [1, -1]
    assert_allclose(model.decision_function(X), value)
    assert_allclose(model.predict_proba(X)[:, 1], 1 / (1 + np.exp(-2 * value + 0.5)))


def test_a_tied_vote_goes_to_the_first_label_even_after_saving(loaded, tmp_path):
    save(loaded(TIED), tmp_path / "ours")
    assert load(tmp_path / "ours").predict([[1.0]]).tolist() == [5]


def test_a_file_from_windows_is_the_same_model(loaded):
    windows = "\ufeff" + MODEL.replace("\n", " \r\n")
    assert loaded(windows).decision_function([[3, 1]]) == loaded(MODEL).decision_function([[3, 1]])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("-1 2:1\n", "", "truncated: it has 1 support vectors, not 2"),
        ("SV\n1 1:1\n-1 2:1\n", "", "no line SV"),
        ("gamma 0.5\n", "", "no line for gamma"),
        ("gamma 0.5", "gamma nan", "line 3"),
        ("gamma 0.5", "gamma 0,5", "line 3"),
        ("rbf", "cubic", "kernel_type must be one of"),
        ("nr_class 2", "nr_class 2000000000", "label has 2 values"),
        ("total_sv 2", "total_sv 99999999999", "line 5"),
        ("nr_sv 1 1", "nr_sv 3 -1", "nr_sv"),
        ("label 1 -1", "label 1 1", "twice"),
        ("probB 0.5\n", "", "only one of"),
        ("nr_sv", "prob_density_marks 1 2\nnr_sv", "has 2 values, not 10"),
        ("nr_sv", "prob_density_marks 0 1 2 3 4 5 6 7 9 8\nnr_sv", "must ascend"),
        ("-1 2:1", "-1 99999999999:1", "line 13"),
        ("-1 2:1", "2:1", "line 13"),
        ("-1 2:1", "nan 2:1", "line 13"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(loaded, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        loaded(MODEL.replace(old, new))


def test_a_last_line_that_may_be_cut_short_gets_a_warning(loaded):
    with pytest.warns(UserWarning, match="cut short"):
        loaded(MODEL.rstrip())


@settings(max_examples=150)
@given(
    st.sampled_from([MODEL, TIED]),
    st.integers(0, 140),
    st.integers(0, 9),
    st.text("019-.e: \nS", max_size=4),
)
def test_any_edit_ends_in_a_model_or_a_clear_error(loaded, text, start, length, inserted):
    model = None
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
        model = loaded(text[:start] + inserted + text[start + length :])
    if model:
        assert model.predict(np.ones((1, model.layout.n_features)))[0] in model.classes_
