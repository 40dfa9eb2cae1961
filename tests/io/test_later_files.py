"""A later file, whole or in chunks, is read as the training data was."""

from dataclasses import replace
from datetime import datetime

import pandas as pd
import pytest
from reading import read_text, rows, write

from widemargin.io import Column, DataError, parquet, read, read_chunks, source


@pytest.fixture
def later(tmp_path):
    def later(training, text, name="data.csv", **options):
        layout = read_text(tmp_path, training, name, **options).layout
        return read_text(tmp_path, text, name, like=layout)

    return later


def test_a_column_that_the_caller_asked_for_is_not_blamed_on_the_training_data(tmp_path):
    layout = read_text(tmp_path, "a,b,y\n1,2,u\n").layout
    like = replace(layout, columns=(*layout.columns, Column("who", "string")))
    with pytest.raises(DataError, match=r": there is no column 'who'$"):
        read_text(tmp_path, "a,b\n1,2\n", like=like, strings=["who"])
    with pytest.raises(DataError, match="training data had are missing: 'b'"):
        read_text(tmp_path, "a,who\n1,Ann\n", like=like, strings=["who"])


def test_columns_are_found_by_name_and_the_label_may_be_absent(later):
    data = later("a,b,y\n1,2,u\n", "id,B,a\nx,20,10\n")
    assert (data.feature_names, rows(data.X), data.y) == (["a", "b"], [[10, 20]], None)
    assert "'id'" in data.notes[0]
    assert list(later("a,b,y\n1,2,u\n", "y,a,b\nv,1,2\n").y) == ["v"]
    with pytest.raises(DataError, match="missing: 'b'"):
        later("a,b,y\n1,2,u\n", "a,y\n1,u\n")


def test_wavelengths_are_found_however_a_spreadsheet_wrote_them(later):
    training = "fat,900.0,902.0,904.0,906.0,908.0\n" + "1.5,2,3,5,4,1\n" * 3
    data = later(training, "908,906,904,902,900\n" + "1,7,6,9,5\n" * 3)
    assert rows(data.X)[0] == [5, 9, 6, 7, 1]


def test_codes_and_labels_stay_strings_and_numbers_stay_numbers(later):
    training = "code,x,y\nA1,1,one\n007,2,two\nB2,3,3\n"
    data = later(training, "code,x,y\n007,5,3\n")
    assert (rows(data.X), list(data.y)) == ([["007", 5]], ["3"])
    with pytest.raises(DataError, match="line 2, column 'x'"):
        later(training, "code,x\nA1,five\n")


def test_the_date_format_and_decimal_mark_are_remembered(later):
    training = "d;x;y\n13/01/2024;1,5;u\n"
    assert rows(later(training, "d;x\n01/02/2024;1.234\n").X) == [[datetime(2024, 2, 1), 1234]]
    assert rows(later(training, "d,x\n2024-02-01,1.234\n").X) == [[datetime(2024, 2, 1), 1.234]]
    with pytest.raises(DataError, match="line 2, column 'd'"):
        later(training, "d;x\n01/13/2024;1\n")


@pytest.mark.parametrize(
    ("name", "training", "options", "labelled", "bare"),
    [
        ("d.csv", "0.5,1.5,1\n2.5,3.5,2\n", {}, "7,8,2\n", "7,8\n"),
        ("d.csv", "1,0.5,1.5\n2,2.5,3.5\n", {"target": 1}, "2,7,8\n", "7,8\n"),
        ("d.csv", "a,b,y\n0.5,1.5,1\n", {}, "7,8,2\n", "7,8\n"),
        ("D_TRAIN.tsv", "1\t0.5\t1.5\n2\t2.5\t3.5\n", {}, "2\t7\t8\n", "7\t8\n"),
        ("d", "1 1:1 2:1\n", {}, "2 1:7 2:8\n", "1:7 2:8\n"),
    ],
)
def test_without_a_header_the_label_may_be_absent(later, name, training, options, labelled, bare):
    for text, y in ((labelled, [2]), (bare, None)):
        data = later(training, text, name, **options)
        assert (rows(data.X), rows(data.y)) == ([[7, 8]], y)


def test_a_headerless_file_of_another_width_is_refused(later):
    with pytest.raises(DataError, match="4 columns, but the training data had 2"):
        later("0.5,1.5,1\n2.5,3.5,2\n", "1,2,3,4\n")


@pytest.mark.parametrize("header", ["", "label\ttext\n"])
def test_bare_text_is_one_column_whatever_its_commas(later, header):
    training = header + "ham\tsee you\nspam\twin now\nham\tok then\nspam\tcall me\n"
    text = header.removeprefix("label\t") + "hello, you\n"
    assert rows(later(training, text, "d.tsv", target=1).X) == [["hello, you"]]


def test_the_index_base_is_imposed(later):
    assert rows(later("1 0:5 1:7\n", "1 1:7\n", "d").X) == [[0, 7]]
    assert rows(later("1 1:5 3:7\n", "1 1:7\n", "d").X) == [[7, 0, 0]]
    with pytest.raises(DataError, match="line 2 has feature index 0"):
        later("1 1:5\n", "1 1:7\n1 0:7\n", "d")


@pytest.mark.parametrize(
    ("name", "head", "row", "last"),
    [
        ("d.csv", "c;x;y\nA;0,5;1\n", '"0{0}\n7";1.{0:03};{0}\n', "B;1,5;2"),
        ("d", "1 0:1 9:1\n", "{0} 2:{0}\n", "1"),
        ("d", "@relation r\n@attribute x real\n@attribute s string\n@data\n", "{0},é{0}\n", "1,b"),
        ("d", "@problemName p\n@targetLabel true\n@data\n", "1,{0}:2,3:{0}\n", "1,2:3,4:5"),
        ("D_TEST.txt", "", " {0} 0.5 {0}\n", "1 2 3"),
    ],
)
def test_chunks_add_up_to_the_whole(tmp_path, monkeypatch, name, head, row, last):
    text = head + "".join(map(row.format, range(300))) + last
    path = write(tmp_path, text.replace("\n", "\r\n"), name)
    whole = read(path)
    monkeypatch.setattr(source, "BLOCK", 127)
    chunks = list(read_chunks(path, like=whole.layout))
    assert len(chunks) > 5
    assert [row for chunk in chunks for row in rows(chunk.X)] == rows(whole.X)
    assert [label for chunk in chunks for label in chunk.y] == list(whole.y)


def test_parquet_is_read_in_chunks(tmp_path, monkeypatch):
    frame = pd.DataFrame({"c": ["A", *map(str, range(9))], "y": range(10)})
    frame.to_parquet(tmp_path / "d")
    monkeypatch.setattr(parquet, "BLOCK", 8)
    chunks = list(read_chunks(tmp_path / "d", like=read(tmp_path / "d").layout))
    assert [len(chunk) for chunk in chunks] == [4, 4, 2]
    assert [row for chunk in chunks for row in rows(chunk.X)] == rows(frame[["c"]])


def test_take_keeps_rows_together(tmp_path):
    data = read_text(tmp_path, "+1 qid:5 1:1\n-1 qid:6 1:2\n", "d").take([1])
    assert (rows(data.X), list(data.labels), list(data.groups)) == ([[2]], ["-1"], [6])
