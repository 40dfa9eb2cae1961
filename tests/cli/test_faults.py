import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TRAIN = "train train.csv --test test.csv -o m -C 1 --gamma 0.1"
EARLIER = "widemargin model 1"
FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("stage", "fault", "message"),
    [
        ("widemargin.commands.inputs.read", KeyboardInterrupt(), "interrupted"),
        ("widemargin.SVC.fit", KeyboardInterrupt(), "interrupted"),
        ("widemargin.SVC.fit", MemoryError(), "out of memory"),
        ("widemargin.SVC.predict", MemoryError("9 GiB"), "out of memory: 9 GiB"),
        ("os.fsync", KeyboardInterrupt(), "interrupted"),
        ("os.fsync", FULL_DISK, "m: No space left on device"),
        ("widemargin.cli.terminal.result", BrokenPipeError(), "pipe was closed"),
    ],
)
def test_a_fault_leaves_the_earlier_model(run, people, monkeypatch, stage, fault, message):
    def fail(*_, **__):
        raise fault

    Path("m").write_text(EARLIER)
    monkeypatch.setattr(stage, fail)
    assert message in run(TRAIN).error
    assert Path("m").read_text() == EARLIER
    assert sorted(os.listdir()) == ["m", "test.csv", "train.csv"]


def test_a_closed_pipe_ends_in_one_line(run, people):
    run(TRAIN)
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run(command("inspect m"), stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert ended.returncode == 141
    assert ended.stderr == "error: the pipe was closed before all the output was written\n"


def test_help_imports_nothing_heavy():
    program = (
        "import sys; from widemargin.cli import main; main(['--help']); main(['train', '--help']);"
        "sys.exit(' '.join({'numpy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "svm-predict" in ended.stdout


def command(line):
    return [sys.executable, "-m", "widemargin", *line.split()]


def test_a_label_that_stdout_cannot_encode_is_spelled_out(run):
    Path("d.csv").write_text("x,y\n" + "1,Łód\n9,Bern\n" * 2, encoding="utf-8")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    subprocess.run(command("train d.csv -C 1 --gamma 1 -o m"), env=ascii_only, check=True)
    printed = subprocess.check_output(command("predict m d.csv"), env=ascii_only)
    assert printed.split() == [rb"\u0141\xf3d", b"Bern"] * 2


@pytest.mark.skipif(os.name != "nt", reason="the locale decides elsewhere")
def test_redirected_output_is_utf_8(run, monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    Path("d.csv").write_text("x,y\n" + "1,Łód\n9,Bern\n" * 2, encoding="utf-8")
    run("train d.csv -C 1 --gamma 1 -o m")
    printed = subprocess.check_output(command("predict m d.csv"))
    assert printed.decode().split() == ["Łód", "Bern"] * 2


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_stream_stops_nothing(run, people, monkeypatch, stream):
    monkeypatch.setattr(sys, stream, None)
    assert run(TRAIN).status == run("predict m test.csv").status == 0
    assert run("predict m absent.csv").status == 1


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, signal.SIGBREAK if os.name == "nt" else signal.SIGHUP]
)
def test_a_request_to_end_leaves_no_draft(run, people, monkeypatch, number):
    before = signal.signal(number, signal.SIG_DFL)
    Path("m").write_text(EARLIER)
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(number))
    with pytest.raises(SystemExit, match=str(128 + number)):
        run(TRAIN)
    assert signal.signal(number, before) == signal.SIG_DFL
    assert Path("m").read_text() == EARLIER
    assert sorted(os.listdir()) == ["m", "test.csv", "train.csv"]


@pytest.mark.parametrize(
    "arguments", ["predict m /dev/stdin -o out", "svm-predict /dev/stdin m out"]
)
@pytest.mark.posix
def test_a_prediction_leaves_nothing_if_it_is_killed_while_it_reads(run, arguments):
    Path("rows").write_text("1 1:5.1 2:3.5\n2 1:0.2 2:1.4\n")
    run("svm-train rows m")
    os.remove("rows")
    with subprocess.Popen(command(arguments), stdin=subprocess.PIPE) as child:
        child.stdin.write(b"1 1:5.1 2:3.5\n" * 20000)  # returns once the child is reading
        child.stdin.flush()
        child.kill()
    assert os.listdir() == ["m"]


@pytest.mark.parametrize("tuning", ["", "--tune-rivals --jobs 1"])
def test_ctrl_c_in_the_neural_network_ends_a_comparison(run, people, monkeypatch, tuning):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network.MLPClassifier._backprop", interrupt)
    outcome = run("compare train.csv --test test.csv --rivals neural_net --kernel rbf", tuning)
    assert (outcome.status, outcome.out) == (130, "")
