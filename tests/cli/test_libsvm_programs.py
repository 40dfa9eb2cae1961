"""svm-train, svm-predict and export, against LIBSVM's own programs and files."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file

from widemargin import SVC, load, read, save
from widemargin.exchange.libsvm import density


def write_data(labels=(7, -2, 3), density=0.8):
    """`labels` of None makes a regression. The test file has a feature more."""
    random = np.random.default_rng(0)
    for name, width in ("train", 6), ("test", 7):
        codes = np.arange(90) % len(labels or "x")
        X = random.normal(size=(90, width)) + 2 * np.eye(width)[codes]
        X *= random.random(X.shape) < density
        y = np.take(labels, codes) if labels else X[:, 0] + X[:, 1] ** 2
        dump_svmlight_file(X * np.arange(1, width + 1) / 3, y, name, zero_based=False)


def numbers(path):
    return np.loadtxt(path, comments="label")


def header(path):
    lines = Path(path).read_text().partition("SV\n")[0].splitlines()
    return {name: values for name, *values in map(str.split, lines)}


def test_the_published_models_reproduce_their_predictions(run, shared):
    folder = shared / "data/formats"
    models = sorted(folder.glob("libsvm_models/*.model*"))
    assert len(models) == 12
    for model in models:
        data = folder / "svmlight" / model.name.split(".s")[0].replace("iris", "iris.scale")
        expected = model.with_name(model.name.replace(".model", ".predictions"))
        assert run(f"svm-predict -b {int('prob' in model.name)}", data, model, "out").status == 0
        if "housing" in model.name:
            assert_allclose(numbers("out"), numbers(expected), rtol=1e-12)
        else:
            assert Path("out").read_text() == expected.read_text(), model.name


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        ((7, -2, 3), ""),
        ((7, -2, 3), "-t 0 -c 2 -w-2 3 -w7 0.5"),
        ((-1, 1), "-t 1 -d 2 -r 1 -g 0.125 -h 0 -m 50"),
        ((0, 1), "-t 3 -g 0.015625"),
        ((7, -2, 3), "-s 1 -n 0.3"),
        ((1,), "-s 2 -n 0.2"),
        (None, "-s 3 -p 0.2 -c 5"),
        (None, "-s 4 -n 0.4"),
    ],
)
def test_both_programs_give_what_libsvms_give(run, libsvm, labels, flags):
    write_data(labels)
    assert run("svm-train -q -e 1e-7", flags, "train") == (0, "", "")
    libsvm(f"svm-train -e 1e-7 {flags} train theirs")
    ours, theirs = header("train.model"), header("theirs")
    assert_allclose(*(np.array(h.pop("rho"), dtype=float) for h in (ours, theirs)), atol=1e-4)
    assert ours == theirs

    printed = libsvm("svm-predict test theirs expected")
    assert run("svm-predict test theirs out").out == printed
    assert_allclose(numbers("out"), numbers("expected"), atol=1e-10)
    libsvm("svm-predict test train.model out")
    assert_allclose(numbers("out"), numbers("expected"), atol=1e-4)


@pytest.mark.parametrize(("labels", "flags"), [((7, -2, 3), ""), ((-1, 1), ""), (None, "-s 3")])
def test_libsvm_gives_our_probabilities(run, libsvm, labels, flags):
    write_data(labels)
    run("svm-train -b 1", flags, "train m")
    run("svm-predict -b 1 test m out")
    libsvm("svm-predict -b 1 test m expected")
    assert_allclose(numbers("out"), numbers("expected"), atol=2e-6)
    libsvm(f"svm-train -b 1 {flags} train theirs")
    assert_allclose(*(np.array(header(m)["probA"], dtype=float) for m in ("m", "theirs")), rtol=0.4)


def test_a_precomputed_kernel_follows_its_serial_numbers(run, libsvm):
    random = np.random.default_rng(0)
    X, order = random.normal(size=(30, 3)), random.permutation(30)
    rows = np.column_stack([np.arange(1, 31), X @ X.T])
    dump_svmlight_file(rows[order], np.sign(X[order, 0] + X[order, 1] ** 2 - 1), "kernel")
    run("svm-train -t 4 kernel m")
    libsvm("svm-train -t 4 kernel theirs")
    libsvm("svm-predict kernel theirs expected")
    run("svm-predict kernel theirs ours")
    libsvm("svm-predict kernel m crossed")
    assert Path("ours").read_text() == Path("crossed").read_text() == Path("expected").read_text()


def test_a_row_on_the_one_class_boundary_is_an_outlier(run, libsvm):
    head = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 1\n"
    Path("m").write_text(head + "SV\n1 1:1\n")
    Path("test").write_text("1 1:1\n1 1:2\n")
    assert run("svm-predict test m out").out == libsvm("svm-predict test m expected")
    assert numbers("out").tolist() == [-1, 1]


def test_one_class_probabilities_go_both_ways(run, libsvm):
    write_data((1,))
    flags = "-q -s 2 -b 1 -e 1e-7 -n 0.4 -g 0.01"
    run("svm-train", flags, "train ours")
    try:
        libsvm(f"svm-train {flags} train theirs")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"this LIBSVM is too old: {error.stderr.strip()}")
    for model in "ours", "theirs":
        printed = libsvm(f"svm-predict -b 1 test {model} expected")
        assert run("svm-predict -b 1 test", model, "out").out == printed
        assert Path("out").read_text() == Path("expected").read_text()
    # The free support vectors lie on the boundary, where rounding puts them on either side.
    ours, theirs = (np.array(header(m)["prob_density_marks"], float) for m in ("ours", "theirs"))
    assert_allclose(ours, theirs, atol=0.03 * np.ptp(theirs))
    values = load("theirs").decision_function(read("train").X)
    assert_allclose(density.marks_of(values), theirs, atol=1e-7)


def test_one_class_probabilities_are_tenths_of_the_training_rows(run):
    Path("train").write_text("".join(f"1 1:{x}\n" for x in range(1, 21)))
    run("svm-train -s 2 -t 0 -n 0.5 -b 1 train m")  # f(x) = 55 (x - 10.5)
    edges = 55 * (np.array([1, 3, 5, 7, 9, 10.5, 12, 14, 16, 18, 20]) - 10.5)
    marks = np.array(header("m")["prob_density_marks"], float)
    assert_allclose(marks, (edges[1:] + edges[:-1]) / 2)
    Path("test").write_text("1:0\n1:5\n1:10.4\n1:11.5\n1:30\n")
    run("svm-predict -b 1 test m out")
    assert Path("out").read_text().splitlines() == [
        "label normal outlier", "-1 0.001 0.999", "-1 0.2 0.8", "-1 0.5 0.5", "1 0.6 0.4",
        "1 0.999 0.001",
    ]  # fmt: skip
    save(load("m"), "saved", keep_vectors=True)
    run("export saved exported")
    assert Path("exported").read_text() == Path("m").read_text()


def test_too_few_rows_for_one_class_probabilities_still_give_a_model(run):
    write_blobs(8)
    assert "5 training rows on each side" in run("svm-train -s 2 -b 1 train m").err
    assert run("svm-predict train m out").status == 0
    assert "5 training rows on each side" in run("svm-predict -b 1 train m out").error


def test_leave_one_out_is_libsvms_and_writes_no_model(run, libsvm):
    write_data((0, 1))  # with more classes, the order within a fold would settle tied votes
    line = "svm-train -q -e 1e-7 -v 90 train"
    assert run(line).out == libsvm(line)
    assert not Path("train.model").exists()


def write_blobs(*sizes, apart=3):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(1).normal(size=(len(y), 3)) + apart * np.eye(3)[y]
    dump_svmlight_file(X, y, "train", zero_based=False)
    return X, y


def percent(printed):
    return float(re.search(r"Accuracy = ([\d.]+)%", printed)[1])


@pytest.mark.parametrize(
    ("sizes", "flags"),
    [
        ((19, 1), "-v 5"),
        ((19, 1), "-v 5 -b 1"),
        ((19, 1), "-v 5 -s 1 -n 0.09"),
        ((1, 1), "-v 2"),
        ((12, 12, 1), "-v 25 -w0 2"),
        ((12, 12), "-v 100"),
        ((12, 12), "-v 24 -s 2 -n 0.3"),
    ],
)
def test_validation_of_few_rows_is_libsvms(run, libsvm, sizes, flags):
    write_blobs(*sizes, apart=6)
    line = f"svm-train -q -e 1e-7 {flags} train"
    assert run(line).out == libsvm(line)


def test_validation_with_probabilities_predicts_the_likeliest_class(run, libsvm):
    write_blobs(80, 20)
    assert percent(run("svm-train -v 5 -c 0.01 train").out) == 80  # every sign is the majority's
    line = "svm-train -q -v 5 -c 0.01 -b 1 train"
    assert percent(run(line).out) == pytest.approx(percent(libsvm(line)), abs=3)


@pytest.mark.parametrize("sizes", [(39, 11), (11, 20, 39)])
@pytest.mark.parametrize("flags", ["-v 2", "-v 5", "-v 50", "-v 5 -b 1"])
def test_validation_takes_any_nu_that_the_whole_file_allows(run, sizes, flags):
    write_blobs(*sizes, apart=6)
    assert percent(run("svm-train -s 1 -n 0.44", flags, "train").out) > 90
    assert "at most 0.44" in run("svm-train -s 1 -n 0.45", flags, "train").error


def test_validation_of_a_regression_is_libsvms(run, libsvm):
    write_data(None)
    line = "svm-train -q -s 3 -e 1e-7 -v 90 train"
    ours, theirs = (re.findall(r"(.*) = (.*)", out) for out in (run(line).out, libsvm(line)))
    assert [name for name, _ in ours] == [name for name, _ in theirs]
    assert_allclose(*([float(value) for _, value in found] for found in (ours, theirs)), rtol=1e-4)


def test_validation_of_a_precomputed_kernel_is_that_of_its_rows(run):
    X, y = write_blobs(20, 20, apart=1)
    dump_svmlight_file(np.column_stack([np.arange(1, 41), X @ X.T]), y, "kernel")
    assert run("svm-train -v 4 -t 4 kernel").lines == run("svm-train -v 4 -t 0 train").lines


@pytest.mark.parametrize(
    "training",
    [
        "".join(f"{int(k % 6 == 1)} {1 + k % 6}:1\n" for k in range(24)),
        "".join(f"{k % 2} 1:{1 - k % 2 * 2} 2:{1 - k // 2 % 2 * 2}\n" for k in range(24)),
    ],
    ids=["largest magnitudes of 1", "already standard"],
)
def test_an_export_drops_unseen_features_though_it_scales_nothing(run, libsvm, training):
    Path("train").write_text(training)
    Path("test").write_text("1 1:-1 2:1 9:5\n1 2:1 9:5\n0 1:1 9:5\n")
    run("train train --task regression -C 10 --gamma 1 --epsilon 0.1 -o m")
    assert "svm-scale -r exported.range" in run("export m exported").out
    run("predict m test -o ours")
    Path("scaled").write_text(libsvm("svm-scale -r exported.range test"))
    libsvm("svm-predict scaled exported theirs")
    assert_allclose(numbers("ours"), numbers("theirs"), atol=1e-3)


@pytest.mark.parametrize(
    ("labels", "density", "options"),
    [
        ((7, -2, 3), 0.8, "-C 3 --folds 2"),
        ((-1, 1), 0.3, "-C 3 --gamma 1 --loss squared_hinge"),
        ((7, -2, 3), 0.8, "--nu 0.3 --gamma 0.1 --no-scale"),
        ((1,), 0.8, "--task one-class"),
        (None, 0.3, "-C 3 --gamma 0.1 --epsilon 0.1 --no-scale"),
        (None, 0.8, "--nu 0.5 -C 1 --gamma 0.1 --kernel poly --coef0 1"),
    ],
)
def test_libsvm_gives_our_predictions_from_an_export(run, libsvm, labels, density, options):
    write_data(labels, density)
    run("train train -o m", options)
    assert run("export m exported").status == 0
    run("predict m test -o ours")
    assert Path("exported.range").exists() == ("--no-scale" not in options)
    if Path("exported.range").exists():
        Path("test").write_text(libsvm("svm-scale -r exported.range test"))
    libsvm("svm-predict test exported theirs")
    assert_allclose(numbers("ours"), numbers("theirs"), atol=1e-3)


@pytest.mark.parametrize("flags", ["-t 0", "-g 0.1", "-s 3 -t 1 -g 0.1"])
def test_wide_sparse_rows_give_what_libsvms_give(run, libsvm, monkeypatch, flags):
    random = np.random.default_rng(0)
    with open("train", "w") as train, open("test", "w") as test:
        for row in range(120):
            rare = f"{random.integers(4, 5000 + 100 * row)}:{random.normal():.3f}"
            line = f"{row % 3} {1 + row % 3}:{random.normal(1):.3f} {rare}"
            print(line, file=train if row < 60 else test)
    monkeypatch.setattr("widemargin.io.source.BLOCK", 256)  # so that later chunks are wider
    run("svm-train -e 1e-7", flags, "train m")
    run("svm-predict test m out")
    libsvm(f"svm-train -e 1e-7 {flags} train theirs")
    libsvm("svm-predict test theirs expected")
    assert_allclose(numbers("out"), numbers("expected"), atol=1e-4)


def test_svm_predict_says_what_to_do_with_our_own_model(run):
    write_data()
    run("train train -C 3 --gamma 0.1 -o m")
    error = run("svm-predict test m out").error
    assert "`widemargin predict`" in error
    assert "`widemargin export`" in error
    assert not Path("out").exists()


def test_libsvms_grid_search_drives_our_program(run, libsvm):
    if not (grid := shutil.which("svm-grid")):
        pytest.skip("LIBSVM's grid.py is not installed as svm-grid")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["widemargin-svm-train"].split(":")
    Path("ours").write_text(f"#!{sys.executable}\nimport {module}\nexit({module}.{function}())")
    os.chmod("ours", 0o755)
    write_blobs(15, 15, apart=2)
    search = "-gnuplot null -log2c -3,3,6 -log2g -2,-2,1 -v 30 -e 1e-7 train"  # leaves one out
    ours, theirs = (
        libsvm(f"{sys.executable} {grid} -svmtrain {program} {search}")
        for program in ("./ours", shutil.which("svm-train"))
    )
    assert ours == theirs
    assert ours.splitlines()[-1].startswith("8.0 0.25 ")


def test_the_programs_import_nothing_heavy(run):
    write_data()
    lines = [
        "svm-scale -s ranges train", "svm-train -v 3 train", "svm-train -b 1 train m",
        "svm-predict -b 1 test m out", "svm-train -s 3 -t 0 train m", "svm-predict test m out",
        "svm-train -s 2 -b 1 train m",
    ]  # fmt: skip
    heavy = {"sklearn", "pandas", "scipy", "joblib", "rich", "typer"}
    program = (
        "import sys; from widemargin.cli import main\n"
        f"assert not any(main(line.split()) for line in {lines})\n"
        f"sys.exit(' '.join({heavy} & set(sys.modules)) or 0)"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_export_numbers_labels_that_are_words(run):
    save(SVC().fit([[0], [1]], ["no", "yes"]), "m")
    assert "1 is no, 2 is yes" in run("export m exported").err
    assert header("exported")["label"] == ["1", "2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("train.csv", "categories and dates, as in town, born"),
        ("sample:iris --kernel laplacian", "the laplacian kernel"),
        ("sample:iris --multi-class ovr", "one-vs-rest"),
    ],
)
def test_export_says_what_it_cannot_express(run, people, options, cause):
    run("train -o m -C 1 --gamma 1", options)
    assert cause in run("export m exported").error
    assert not Path("exported").exists()


@pytest.mark.parametrize("line", ["svm-train junk", "svm-scale junk", "svm-scale -r junk train"])
def test_a_binary_file_gets_no_advice_of_a_flag_that_would_be_refused(run, line):
    Path("junk").write_bytes(np.random.default_rng(0).bytes(300))
    assert run(line).error.startswith("error: junk: ")
    assert "--encoding" not in run(line).error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("svm-train", "usage"),
        ("svm-train -s 5 train", "-s takes a whole number from 0 to 4"),
        ("svm-train train -c", "-c takes a number"),
        ("svm-train -c -1 train", "'C'"),
        ("svm-train -w7 -1 train", "-w7 takes a finite number"),
        ("svm-train -w7 0 -w3 0 train", "fewer than two classes"),
        ("svm-train -t 4 train", "each row starts 0:N"),
        ("svm-train -x 1 train", "unknown option -x"),
        ("svm-train -v 1 train", "at least 2"),
        ("svm-predict -b 1 test train.model out", "no probabilities"),
        ("svm-predict test train out", "not a model file"),
    ],
)
def test_a_bad_command_line_gets_one_line(run, line, cause):
    write_data()
    run("svm-train train")
    assert cause in run(line).error
