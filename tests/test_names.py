"""`import widemargin` reaches every name that the manual shows, and loads none until it is used."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

WALK = """
import sys
from operator import attrgetter

import widemargin

assert not {"numpy", "pandas", "sklearn"} & {*sys.modules}
for name in sys.argv[1:]:
    attrgetter(name)(widemargin)
"""


def documented_names():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text = page.read_text(encoding="utf-8")
        yield from re.findall(r"(?<![\w/.-])widemargin\.(\w+(?:\.\w+)*)", text)
        for module, names in re.findall(r"from widemargin([\w.]*) import ([\w, ]+)", text):
            yield from (f"{module}.{name.split()[0]}"[1:] for name in names.split(","))


def test_every_documented_name_is_reached():
    names = sorted({*documented_names()})
    assert {"Classifier", "io.ModelFileError", "tuning.SubsampleWarning"} <= {*names}
    # One name's imports would hide that another is out of reach, so the lazy packages go first.
    lazy = ["svm.classifiers.SVC", "io.ModelFileError", "tuning"]
    subprocess.run([sys.executable, "-c", WALK, *lazy, *names], check=True)


def test_a_star_import_hides_no_standard_module():
    namespace = {}
    exec("import io; from widemargin import *", namespace)
    assert namespace["io"] is sys.modules["io"]
    assert "Regressor" in namespace
