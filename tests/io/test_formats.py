"""LIBSVM, ARFF, UCR and .ts: their particular forms, and their faults."""

import pytest
from reading import read_text, rows
from scipy import sparse

from widemargin.io import DataError

ARFF = "@relation r\n@attribute a numeric\n@attribute c {u,'v w'}\n@data\n"
TS = "@problemName p\n@classLabel true a b\n@data\n"


def test_libsvm_comments_qids_and_rows_of_a_label_alone(tmp_path):
    data = read_text(tmp_path, "# top\n+1 qid:7 2:.5\t3:1e-400 # x\n\n-1 qid:8\n", "d")
    assert sparse.issparse(data.X)
    assert rows(data.X) == [[0, 0.5, 0], [0, 0, 0]]
    assert (list(data.y), list(data.labels), list(data.groups)) == ([1, -1], ["+1", "-1"], [7, 8])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 1:nan", "not a finite number"),
        ("1 1:1e999", "not a finite number"),
        ("1 1:", "not a finite number"),
        ("1 2:5 1:7 1:9", "out of order"),
        ("1 1:7 1:9", "repeats"),
        ("1 -1:7", "index:value"),
        ("1 7", "index:value"),
        ("nan 1:7", "not a label"),
        ("1,x 1:7", "several labels"),
        ("1:7", "no label"),
        ("1 qid:x 1:7", "whole number"),
        ("1 99999999999:1", "limit of 100000000"),
        ("1 99999999999999999999999:1", "limit of 100000000"),
    ],
)
def test_a_bad_libsvm_line_is_named(tmp_path, line, message):
    with pytest.raises(DataError, match=f"line 3.*{message}"):
        read_text(tmp_path, f"1 1:1\n\n{line}\n", "d")


def test_arff_quotes_sparse_rows_and_weights_mix(tmp_path):
    data = read_text(tmp_path, ARFF + "1,u\n2,'v w'\n{0 2}\n1,u,{5}\n{1 ?},{0.5} % c\n", "d")
    assert rows(data.X) == [[1], [2], [2], [1], [0]]
    assert list(data.y) == ["u", "v w", "u", "u", None]
    assert list(data.weights) == [1, 1, 1, 5, 0.5]


def test_sparse_arff_stays_sparse_with_binary_features(tmp_path):
    text = "@relation r\n@attribute c {0,1}\n@attribute w {0,1}\n@attribute x real\n@data\n"
    data = read_text(tmp_path, text + "{0 1, 2 3}\n{1 1}\n{}\n", "d", target="c")
    assert sparse.issparse(data.X)
    assert rows(data.X) == [[0, 3], [1, 0], [0, 0]]
    assert (list(data.y), data.task) == ([1, 0, 0], "classification")


def test_classes_that_are_the_same_number_stay_apart(tmp_path):
    data = read_text(tmp_path, ARFF.replace("u,'v w'", "1,01") + "1,1\n2,01\n", "d")
    assert list(data.y) == ["1", "01"]


def test_wekas_relations_have_a_row_for_each_point_in_time(tmp_path):
    relation = "@attribute s relational\n@attribute x real\n@attribute y real\n@end s"
    text = ARFF.replace("@attribute a numeric", relation) + "'1,2\\n3,4\\n5,?',u\n'7,8',u\n"
    data = read_text(tmp_path, text, "d")
    assert data.is_series
    assert rows(data.X) == [[[1, 3, 5], [2, 4, None]], [[7], [8]]]


def test_ts_timestamps_order_and_align_the_channels(tmp_path):
    first, second = "2020-01-01 10:00:00", "2020-01-01 11:00:00"
    text = f"@timeStamps true\n{TS}({second},2),({first},1):({second},5):a\n"
    assert rows(read_text(tmp_path, text, "d").X) == [[[1, 2], [None, 5]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,u\n2,x\n", "line 6, column 'c': 'x' is not one of the declared"),
        (ARFF + "one,u\n", "line 5, column 'a'"),
        (ARFF + "1,u,3\n", "line 5 has 3 values"),
        (ARFF + "1,'u\n", "line 5 has a quote"),
        (ARFF + "{2 1}\n", "line 5 has index 2"),
        (ARFF + "{0 1,0 2}\n", "line 5 repeats"),
        (ARFF + "1,u,{-1}\n", "line 5: the weight"),
        (ARFF.replace("numeric", "complex"), "line 2: 'complex'"),
        (ARFF.replace("numeric", "date yyyy") + "May,u\n", "line 5, column 'a'"),
        (ARFF.replace("@data\n", ""), "no @data"),
        ("@relation r\n" + "@attribute a relational\n" * 5000, "limit of 8"),
        (TS + "1,2:c\n", "line 4: the label 'c'"),
        (TS + "1,x:a\n", "line 4: 'x'"),
        (TS + "1,2\n", "line 4 does not have"),
        (TS + "1,2:a\n1,2:3,4:b\n", "line 5 has 2 channels"),
        ("@missing false\n@equalLength true\n@seriesLength 3\n@data\n1,2\n", "@seriesLength is 3"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_arff_or_ts_is_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_text(tmp_path, text, "d")


def test_ucr_is_told_by_its_name_or_by_format_and_never_guessed(tmp_path):
    text = "1\t0.5\t1.5\n2\t2.5\tNaN\n1\tNaN\t3.5\n2\t4.5\t5.5\n"
    for data in (read_text(tmp_path, text, "A_TRAIN.tsv"), read_text(tmp_path, text, format="ucr")):
        assert rows(data.X) == [[0.5, 1.5], [2.5], [None, 3.5], [4.5, 5.5]]
        assert (list(data.y), data.is_series) == ([1, 2, 1, 2], True)
    with pytest.raises(DataError, match="line 1 has a label but no series"):
        read_text(tmp_path, "Title\t\t\n" + text, format="ucr")
    with pytest.raises(DataError, match="target=1"):
        read_text(tmp_path, text, "a.tsv")
    table = read_text(tmp_path, text, "A_TRAIN.tsv", format="tsv", target=3)
    assert (rows(table.y), table.is_series) == ([1.5, None, 3.5, 5.5], False)
