"""The public sample files, against other readers and against each other."""

import csv
import gzip
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from reading import rows
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

from widemargin.io import read


def test_libsvm_files_match_scikit_learn(shared):
    paths = [*(shared / "data/formats/svmlight").iterdir(), shared / "data/bench/w8a.gz"]
    for path in paths:
        if "multilabel" in path.name:
            data, (X, y) = read(path), load_svmlight_file(path, multilabel=True)
            assert (data.X != X).nnz == 0
            assert [tuple(sorted(map(float, k.split(",")))) if k else () for k in data.y] == y
            continue
        data, (X, y) = read(path), load_svmlight_file(path)
        assert data.X.shape == X.shape
        assert (data.X != X).nnz == 0
        assert np.array_equal(data.y, y)


def test_arff_files_match_scipy(shared):
    compared = 0
    for path in (shared / "data/formats/arff").glob("*/*.arff"):
        ours = read(path, target=False)
        try:
            theirs, meta = arff.loadarff(path)
        except (NotImplementedError, ValueError, IndexError, arff.ArffError):
            continue
        if "relational" in meta.types() or "quotes_in" in path.name:
            continue
        expected = [
            [None if v == b"?" else v.decode() if isinstance(v, bytes) else v for v in record]
            for record in pd.DataFrame(theirs).astype(object).to_numpy()
        ]
        assert rows(ours.X) == [[None if v != v else v for v in row] for row in expected], path
        compared += 1
    assert compared >= 20


@pytest.mark.parametrize(
    ("name", "shape", "row", "values"),
    [
        ("ARFFFiles/simple_with_missing", (3, 5), 2, [None, 3, None, "b", datetime(2022, 4, 5)]),
        ("ARFFFiles/sparse_example", (3, 3), 1, [0, "bar", "yes"]),
        ("farff/quotes_in_factor_levels", (2, 2), 1, ["'B3of3'", '"B1of3"']),
        ("farff/string_special_chars", (5, 2), 3, ['ä"', '"ü"']),
        ("smile/sparse", (2, 5), 1, [0, "U", "W", "U", "class B"]),
        ("smile/string", (5, 2), 1, ["AS262", "Science -- Soviet Union -- History."]),
        ("weka/InstancesTest", (21, 6), 4, ["a", "g", 5, "jumped", "a", -2.6]),
        ("ARFFFiles/relational_example", (3, 3), 0, [1, [[1, "hot"], [2, "cold"]], "yes"]),
        ("scipy/test9", (6, 1), 2, [[[datetime(1817, 4, 28), 3]]]),
    ],
)
def test_arff_files_that_scipy_cannot_read(shared, name, shape, row, values):
    X = read(shared / f"data/formats/arff/{name}.arff", target=False).X
    assert X.shape == shape
    assert [rows(cell) for cell in X.iloc[row]] == values


def test_ts_files_match_a_plain_split(shared):
    for path in [*shared.glob("data/formats/ts/*"), *shared.glob("data/paper/*/*.ts")]:
        if "TimeStamps" in path.name:
            assert rows(read(path).X)[2] == [4, 0, 1, 11]
            continue
        lines = [line.split(":") for line in path.read_text().split("@data")[1].split()]
        data = read(path)
        assert list(data.labels) == [line[-1] for line in lines]
        for case, line in zip(data.X, lines, strict=True):
            channels = [channel.replace("?", "nan").split(",") for channel in line[:-1]]
            np.testing.assert_array_equal(np.atleast_2d(case), np.array(channels, float))


def test_ucr_files_match_numpy(shared):
    for path in shared.glob("data/formats/ucr/*"):
        data, table = read(path), np.loadtxt(path)
        assert np.array_equal(data.y, table[:, 0])
        for case, padded in zip(data.X, table[:, 1:], strict=True):
            np.testing.assert_array_equal(case, padded[: len(case)])
            assert np.isnan(padded[len(case) :]).all()


@pytest.mark.parametrize(("name", "channel"), [("Epilepsy", 1), ("BasicMotions", 6)])
@pytest.mark.parametrize("part", ["TRAIN", "TEST"])
def test_the_three_forms_of_the_papers_data_agree(shared, name, channel, part):
    folder = shared / "data/paper" / name
    ts, relational = read(folder / f"{name}_{part}.ts"), read(folder / f"{name}_{part}.arff")
    flat = read(folder / f"{name}Dimension{channel}_{part}.arff")
    assert np.array_equal(relational.X, ts.X)
    assert np.array_equal(flat.X, ts.X[:, channel - 1])
    assert list(flat.y) == list(relational.y) == list(ts.y)


def test_free_text_and_a_mixed_table(shared):
    path = shared / "data/bench/sms_spam.tsv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        labels, texts = zip(*csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE), strict=True)
    data = read(path)
    assert len(data) == 5574
    assert (list(data.y), list(data.X.iloc[:, 0])) == (list(labels), [t.strip() for t in texts])

    path = shared / "data/bench/abalone_train.csv.gz"
    data, frame = read(path), pd.read_csv(path)
    assert (rows(data.X), list(data.y)) == (rows(frame.iloc[:, :-1]), list(frame["target"]))
