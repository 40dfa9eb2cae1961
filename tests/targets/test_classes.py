import numpy as np
import pytest

from widemargin.io import Dataset, Layout
from widemargin.targets import kind_of_labels
from widemargin.targets.classes import as_classes, spellings


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.array(["a", "b", "c"], dtype=object), "classification"),
        (np.array([0.5, 1.5, 0.5]), "classification"),
        (np.array([1, 2, 3, 1, 2, 3]), "classification"),
        (np.tile([10, 20, 70], 10), "classification"),
        (np.tile(np.arange(100), 10), "classification"),
        (np.array([0.1, 0.2, 0.3] * 10), "regression"),
        (np.array([120, 340, 90, 77, 120]), "regression"),
        (np.random.default_rng(0).poisson(10, 5000), "regression"),
    ],
)
def test_the_task_is_told_from_the_values(y, task):
    assert kind_of_labels(Dataset(np.zeros((len(y), 1)), y, Layout("csv"))).task == task


def test_classes_that_are_not_whole_numbers_keep_their_text():
    labels = np.array(["1.1", "1.10"], dtype=object)
    assert as_classes(np.array([1.1, 1.1]), labels).tolist() == ["1.1", "1.10"]
    assert as_classes(np.array([1.0, 2.0]), None).dtype == np.int64


def test_each_class_gets_its_commonest_spelling():
    labels = np.array(["1", "+1", "+1", "-1", "07"], dtype=object)
    assert spellings(np.array([1, 1, 1, -1, 7]), labels) == {"1": "+1", "7": "07"}
