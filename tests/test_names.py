"""`import widemargin` reaches every name that the manual shows, and loads none until it is used."""

import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import widemargin

ROOT = Path(__file__).parents[1]

FRESH = """
import sys
import widemargin

assert not {"numpy", "pandas", "sklearn"} & {*sys.modules}
widemargin.io.ModelFileError, widemargin.svm.classifiers.SVC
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
    for name in names:
        # Any import leaves a package there as an attribute, so the lazy lookup is asked itself.
        assert widemargin.__getattr__(name.partition(".")[0])
        assert attrgetter(name)(widemargin)


def test_the_import_is_lazy_and_so_are_the_packages_in_it():
    subprocess.run([sys.executable, "-c", FRESH], check=True)


def test_a_star_import_hides_no_standard_module():
    namespace = {}
    exec("import io; from widemargin import *", namespace)
    assert namespace["io"] is sys.modules["io"]
    assert "Regressor" in namespace
