import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

TRAIN = "train train.csv --test test.csv -o m -C 1 --gamma 0.1"
FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("stage", "fault", "message"),
    [
        ("widemargin.workflow.inputs.read", KeyboardInterrupt(), "interrupted"),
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

    Path("m").write_text("earlier")
    monkeypatch.setattr(stage, fail)
    assert message in run(TRAIN).error
    assert Path("m").read_text() == "earlier"
    assert sorted(os.listdir()) == ["m", "test.csv", "train.csv"]


def test_a_closed_pipe_ends_in_one_line(run, people):
    run(TRAIN)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "widemargin", "inspect", "m"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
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
