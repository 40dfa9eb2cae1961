"""A model is never written over a file that is not a model."""

import pytest

from widemargin import SVC, load, save
from widemargin.cli import main

ROWS = "a,b,y\n0,0,n\n1,1,p\n0,1,n\n1,2,p\n"


@pytest.fixture
def svm():
    return SVC().fit([[0.0], [1.0]], [0, 1])


@pytest.mark.parametrize("content", [ROWS.encode(), b"1 1:0.5\n", b"PK\x03\x04 a workbook"])
def test_save_refuses_and_leaves_the_file_alone(svm, content, tmp_path):
    path = tmp_path / "precious"
    path.write_bytes(content)
    with pytest.raises(ValueError, match="precious is not a model"):
        save(svm, path)
    assert path.read_bytes() == content


def test_a_model_or_an_empty_file_is_replaced(svm, tmp_path):
    path = tmp_path / "model.wm"
    path.touch()
    save(svm, path)
    save(SVC(C=7).fit([[0.0], [1.0]], [0, 1]), path)
    assert load(path).C == 7


def test_the_command_refuses_before_it_trains(tmp_path, capsys):
    rows, other = tmp_path / "rows.csv", tmp_path / "other.csv"
    rows.write_text(ROWS)
    other.write_text(ROWS)
    assert main(["train", str(rows), "-o", str(other)]) != 0
    printed = capsys.readouterr()
    assert "other.csv is not a model" in printed.err
    assert printed.out == ""
    assert other.read_text() == ROWS
