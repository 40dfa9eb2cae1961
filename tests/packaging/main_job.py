"""Trains, saves and predicts with the installed package. It needs nothing but the package."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import widemargin
from widemargin import _core
from widemargin.cli import main

assert Path(widemargin.__file__).is_relative_to(sys.prefix), "this is not the installed package"
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    assert main(["train", "sample:wine", "-o", "model", "--report", "report.html"]) == 0
    assert main(["predict", "model", "sample:wine", "-o", "predictions"]) == 0
    assert "<html" in Path("report.html").read_text(encoding="utf-8")
    predictions = Path("predictions").read_text().split()
labels = widemargin.read("sample:wine").labels
assert sum(found == label for found, label in zip(predictions, labels, strict=True)) > 170
print(f"The main job ran, with the {_core.instruction_set()} build.")
