"""Editors see the public names through `widemargin/__init__.pyi`, with every keyword spelled out.

Run this file to write that one again: `python tests/test_stub.py`.
"""

import inspect
import re
import textwrap
from pathlib import Path

import widemargin

STUB = Path(widemargin.__file__).with_suffix(".pyi")
HEAD = """# Written by tests/test_stub.py, from `__init__.py` and `options/catalogue.py`.

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from pandas import DataFrame

from widemargin.io import Dataset
from widemargin.results.comparison import Comparison
from widemargin.results.evaluation import Evaluation
from widemargin.results.prediction import Prediction
from widemargin.results.ranking import Ranking
"""


def hint(annotation):
    return re.sub(r"\b(\w+\.)+", "", inspect.formatannotation(annotation))


def definition(function):
    signature, lines = inspect.signature(function), []
    for parameter in signature.parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in lines:
            lines.append("*")
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        lines.append(f"{parameter.name}: {hint(parameter.annotation)}{default}")
    parameters = "".join(f"    {line},\n" for line in lines)
    doc = textwrap.indent(f'"""{inspect.getdoc(function)}\n"""', "    ")
    returned = hint(signature.return_annotation)
    return f"\ndef {function.__name__}(\n{parameters}) -> {returned}:\n{doc}\n"


def stub():
    imports = [f"from widemargin import {name} as {name}\n" for name in widemargin._PACKAGES]
    definitions = []
    for home, names in widemargin._HOMES.items():
        for name in names:
            value = getattr(widemargin, name)
            if inspect.isfunction(value) and "__signature__" in vars(value):
                definitions.append(definition(value))
            else:
                imports.append(f"from widemargin.{home} import {name} as {name}\n")
    return "".join([HEAD, *imports, "\n__version__: str\n", *definitions])


def test_the_stub_is_up_to_date():
    assert STUB.read_text(encoding="utf-8") == stub()


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8", newline="\n")
