import numpy as np

from widemargin.engine.cross_validation import cross_validate
from widemargin.engine.folds import Folds


def test_each_value_comes_from_a_model_that_did_not_see_its_row():
    y = 2.0 ** np.arange(6)
    splits = Folds(6, repeats=2).split(y, y)
    held_out = cross_validate(lambda train, test: np.full(len(test), y[train].sum()), splits)
    assert sorted(held_out.rows) == sorted([*range(6)] * 2)
    assert held_out.split.tolist() == [*range(12)]
    assert held_out.values.tolist() == (63 - y[held_out.rows]).tolist()
