"""The positive class is the one that users mean."""

import numpy as np
import pytest

from widemargin import evaluate
from widemargin.targets.positive import meant_as_positive


@pytest.mark.parametrize(
    ("case", "control"),
    [
        ("cancer", "healthy"),
        ("AD", "Control"),
        ("fraud", "not_fraud"),
        ("smoker", "non-smoker"),
        ("abnormal", "normal"),
        ("malignant", "benign"),
        ("Y", "N"),
        ("died", "survived"),
        ("defect", "OK"),
        (1, 0),
        (1, -1),
        (True, False),
    ],
)
@pytest.mark.parametrize("sizes", [[10, 90], [90, 10]])
def test_by_its_name(case, control, sizes):
    classes = np.unique([case, control])
    assert classes[meant_as_positive(classes, np.array(sizes))] == case


@pytest.mark.parametrize(("sizes", "place"), [([10, 90], 0), ([90, 10], 1), ([48, 52], 1)])
def test_else_by_being_clearly_the_rarer(sizes, place):
    assert meant_as_positive(np.array(["mine", "rock"]), np.array(sizes)) == place


def test_recall_is_that_of_the_cases():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    y = np.where(X[:, 0] + rng.normal(size=100) > 0.5, "cancer", "healthy")
    result = evaluate(X, y, kernel="linear", C=1, metric="recall")
    found = result.predictions[y == "cancer"] == "cancer"
    assert result.metrics["recall"] == pytest.approx(found.mean())
