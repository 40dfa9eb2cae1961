"""The manual as a site: `sphinx-build -W docs build/site`. It needs no network."""

import re
import sys
from pathlib import Path
from typing import Any

import widemargin

sys.path.insert(0, str(Path(__file__).parent))

project = "widemargin"
release = widemargin.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "command_reference",
]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
highlight_language = "none"
smartquotes_action = "D"  # dashes only, so that a quoted value can be pasted
myst_heading_anchors = 3

html_theme = "furo"
html_title = project
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False

default_role = "py:obj"
autodoc_typehints = "none"  # the docstrings have them
autodoc_default_options = {"members": True, "inherited-members": True}
napoleon_google_docstring = napoleon_attr_annotations = False
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

# What only the package itself calls. A program may rely on any other member that the site shows.
INTERNAL = {
    "Comparison": "cells_of_each guessing",
    "Compression": "facts",
    "Dataset": "each_target has_several_targets with_targets",
    "Evaluation": "cells cells_of_each",
    "JointModel": "class_margins margin target",
    "Model": "class_margins encode favoured_class input margin method mismatch of_rows "
    "purpose shifted_svm takes_a_kernel target watch",
    "Prediction": "cells",
    "Preparation": "table",
    "Result": "cells headings",
    "Scores": "cells_of_each to_text",
    "Training": "facts to_text",
}
_ONE_LINE_ENTRY = re.compile(r"(\w+(?:, \w+)*) : (.*)")


def _skip(app: Any, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out those, and whatever comes from scikit-learn, pandas or Python."""
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    is_ours = str(getattr(function, "__module__", "")).startswith("widemargin")
    owner = getattr(function, "__qualname__", "").partition(".")[0]
    return skip or not is_ours or name in INTERNAL.get(owner, "").split()


def _unfold(app: Any, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """An entry of one line, `name : meaning`, has no type, though NumPy's style would see one."""
    unfolded = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        entry = _ONE_LINE_ENTRY.fullmatch(line)
        if entry and not following.startswith(" "):
            unfolded += [entry[1], f"    {entry[2]}"]
        else:
            unfolded.append(line)
    lines[:] = unfolded


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", _skip)
    app.connect("autodoc-process-docstring", _unfold, priority=400)  # before napoleon's
