import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from widemargin import load, save, train
from widemargin.preparation import Preparation


def with_gaps(count, rows=20):
    dose = np.where(np.arange(rows) < count, np.nan, np.arange(rows) % 7)
    return pd.DataFrame({"dose": dose, "age": np.arange(rows) % 5 + 0.5})


def test_a_column_is_filled_as_usual_and_then_its_gaps_are_marked():
    table = with_gaps(5)
    preparation = Preparation(gaps=True).fit(table)
    X = pd.DataFrame(preparation.transform(table), columns=preparation.table.feature_names)
    assert_array_equal(X["dose=?"], table["dose"].isna())
    np.testing.assert_allclose(X[["dose", "age"]], Preparation().fit_transform(table))


@pytest.mark.parametrize(("count", "gaps"), [(4, True), (16, True), (10, False)])
def test_it_takes_enough_rows_of_each_kind_and_the_parameter(count, gaps):
    assert Preparation(gaps=gaps).fit_transform(with_gaps(count)).shape == (20, 2)


def test_by_default_a_model_learns_from_gaps_and_keeps_that():
    table = with_gaps(15, rows=45).sample(frac=1, random_state=0)
    model = train(table, table["dose"].isna(), trust="dose")
    save(model, file := io.BytesIO())
    new = pd.DataFrame({"dose": [np.nan, table["dose"].median()], "age": 1.5})
    assert load(io.BytesIO(file.getvalue())).predict(new).tolist() == [True, False]
    assert next(iter(model.training.summary["importance"])) == "dose"
