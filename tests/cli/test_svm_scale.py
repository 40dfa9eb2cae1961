"""svm-scale, against LIBSVM's own program."""

from pathlib import Path

import numpy as np
import pytest

TRAIN = "1 1:1 2:5 3:7\n-1 1:3 3:7\n2 1:2 2:10 3:7\n"


def write_random(name, random, first_index):
    """Features that are dense, rare, constant, whole, zero, tiny and huge."""
    width = random.integers(3, 12)
    sizes, shares = 10.0 ** random.integers(-9, 9, width), random.choice([0.1, 0.6, 1], width)
    X = random.normal(size=(25, width)).round(random.integers(4)) * sizes
    X[:, 1], X[:, 2] = 2.5, abs(X[:, 2])
    with open(name, "w") as file:
        for row in X:
            stated = np.flatnonzero(random.random(width) < shares)
            pairs = (f"{j + first_index}:{row[j]:.12g}" for j in stated)
            print(f"{random.normal():.9g}", *pairs, file=file)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("flags", ["", "-l 0", "-l -0.25 -u 3 -y -2 0.5"])
def test_the_output_and_the_range_file_are_libsvms(run, libsvm, monkeypatch, flags, seed):
    monkeypatch.setattr("widemargin.exchange.libsvm.scaling._BLOCK_VALUES", 40)
    random = np.random.default_rng(seed)
    for name in "train", "test":
        write_random(name, random, first_index=int(seed > 0))
    expected = libsvm(f"svm-scale {flags} -s theirs train")
    assert run("svm-scale", flags, "-s ours train").out == expected
    assert Path("ours").read_text() == Path("theirs").read_text()
    for line in "svm-scale -r theirs test", "svm-scale -l 2 -u 4 -y 0 1 -r theirs test":
        assert run(line).out == libsvm(line)


def test_ranges_go_to_the_limits_and_are_restored(run):
    Path("train").write_text(TRAIN)
    scaled = run("svm-scale -y 0 3 -s ranges train")
    assert scaled == (0, "2 1:-1 \n0 1:1 2:-1 \n3 2:1 \n", "")
    assert Path("ranges").read_text() == "y\n0 3\n-1 2\nx\n-1 1\n1 1 3\n2 0 10\n"
    Path("test").write_text("5 qid:4 1:4 9:1\n5 qid:4 2:5\n")
    restored = run("svm-scale -r ranges test")
    assert restored.lines == ["6 qid:4 1:2 2:-1 ", "6 qid:4 1:-2 "]
    assert "dropped feature 9" in restored.err


def test_a_row_without_label_or_value_stays_a_row(run):
    Path("rows").write_text("1:1\n1:2\n1:3\n")
    assert run("svm-scale rows").lines == ["1:-1 ", "1:0 ", "1:1 "]
    assert "no labels" in run("svm-scale -y 0 1 rows").error


def test_it_warns_when_sparse_data_fills_up(run):
    Path("rows").write_text("1 1:1\n1 99999999:1\n")
    assert "2 values became 4; -l 0" in run("svm-scale rows").err
    assert run("svm-scale -l 0 rows") == (0, "1 1:1 \n1 99999999:1 \n", "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "usage"),
        ("-l 1 train", "the lower below the upper"),
        ("-u inf train", "finite"),
        ("-y 1 1 train", "-y: the limits"),
        ("-y 1 train", "-y takes a number, not 'train'"),
        ("train -s", "-s takes a file's name"),
        ("-s a -r b train", "only one"),
        ("-s train train", "overwritten"),
        ("-r absent train", "absent: No such file"),
        ("-r train train", "no range file"),
        ("-s a vast", "overflows"),
    ],
)
def test_a_bad_command_line_gets_one_line_and_no_output(run, line, cause):
    Path("train").write_text(TRAIN)
    Path("vast").write_text("1 1:1e308\n1 1:-1e308\n1 1:3\n")
    outcome = run("svm-scale", line)
    assert cause in outcome.error
    assert not outcome.out
    assert not Path("a").exists()


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ("", "empty or truncated"),
        ("y\n0 1\n0 9\n", "empty or truncated"),
        ("x\n1 -1\n", "line 2: the lower limit"),
        ("x\n-1 1\n1 0\n", "line 3 is not 'index least greatest'"),
        ("x\n-1 1\n1 0 nan\n", "line 3 is not"),
        ("x\n-1 1\n2 0 1\n1 0 1\n", "line 4: feature indices"),
        ("x\n-1 1\n1.5 0 1\n", "line 3: feature indices"),
        ("y\n0 1\n2 2\nx\n-1 1\n", "its range is empty"),
    ],
)
def test_a_damaged_range_file_is_refused_with_the_cause(run, ranges, cause):
    Path("train").write_text(TRAIN)
    Path("ranges").write_text(ranges)
    assert cause in run("svm-scale -r ranges train").error
