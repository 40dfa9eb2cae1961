"""What is taken for tags, and the forms that several targets come in."""

import numpy as np
import pandas as pd
import pytest

from widemargin import predict, train
from widemargin.targets.tags import separator_in

FIXED = {"C": 3, "gamma": 0.3}
X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 3)), columns=[*"uvw"])
HAS = X.to_numpy() > 0.2
SETS = [set(np.array(["amber", "blue", "green"])[row]) or {"other"} for row in HAS]
CELLS = [";".join(sorted(tags)) for tags in SETS]


def test_a_few_rare_tags_leave_a_column_one_of_tags():
    assert separator_in([f"{c};rare{k}" if k < 5 else c for k, c in enumerate(CELLS)]) == ";"


@pytest.mark.parametrize("classes", [["A|A", "A|G", "G|G"], ["0|0", "0|1", "1|0", "1|1"]])
def test_genotypes_are_classes(classes):
    assert separator_in(classes * 10) is None


def test_a_copy_of_the_tags_is_refused():
    with pytest.raises(ValueError, match="column 'copy' is the target"):
        train(X.assign(copy=CELLS, tags=CELLS), target="tags", **FIXED)


@pytest.mark.parametrize("y", [SETS, [*map(frozenset, SETS)], np.array(SETS), pd.Series(SETS)])
def test_sets_are_tags_in_any_container(y):
    model = train(X, y, **FIXED)
    assert model.targets == ["amber", "blue", "green", "other"]
    assert model.score(X, y) == model.score(X, CELLS) > 0.9


def test_a_column_of_rows_is_a_matrix():
    assert train(X, pd.Series((HAS * 1).tolist()), **FIXED).predict(X).shape == (90, 3)


def test_later_tags_may_have_another_separator():
    model = train(X, [cell.replace(";", "|") for cell in CELLS], **FIXED)
    assert predict(model, X, CELLS).scores.score > 0.9


def test_later_targets_are_found_in_any_order_and_case():
    y = pd.DataFrame({"fat": 20 + 5 * X["u"] + X["w"] * 3, "water": 60 - 4 * X["v"] + X["w"] * 3})
    model, later = train(X, y, **FIXED), y[["water", "fat"]].rename(columns=str.title)
    assert model.score(X, later) == model.score(X, y) == predict(model, X.join(later)).scores.score
