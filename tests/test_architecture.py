"""The shape that CONTRIBUTING.md describes."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import widemargin
from widemargin import _core

ROOT = Path(widemargin.__file__).parent
# From the bottom up.
LAYERS = [
    "_core", "lazy", "progress", "signatures", "text", "threads", "engine", "device", "svm",
    "tuning", "distributed", "series", "auto", "io", "preparation", "exchange", "comparison",
    "workflow", "report", "plot", "cli", "__main__",
]  # fmt: skip


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for path in [*ROOT.rglob("*.py"), ROOT / "_core.pyi"]}


def imported_by(module):
    """Every import counts, also inside a function, but for the public names of `widemargin`."""
    pending = [ast.parse(FILES[module].read_text(encoding="utf-8"))]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (alias.name for alias in node.names):
                if (inner := f"{node.module}.{name}") in FILES:
                    yield inner
                elif node.module == "widemargin" and name in widemargin.__all__:
                    yield getattr(widemargin, name).__module__
                else:
                    yield node.module
        for_editors = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        reexports = for_editors and module == "widemargin"
        pending += node.orelse if reexports else ast.iter_child_nodes(node)


GRAPH = {module: set(imported_by(module)) & set(FILES) - {"widemargin"} for module in FILES}


def test_no_import_points_upward():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    assert not [(a, b) for a, below in GRAPH.items() for b in below if layer(b) > layer(a)]


def test_no_imports_form_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES)


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name].name == "__init__.py"])
def test_a_package_lists_the_names_that_it_imports_on_first_use(name):
    package = import_module(name)
    assert set(getattr(package, "__all__", ())) <= set(dir(package))


def test_the_engine_needs_neither_scikit_learn_nor_pandas():
    modules = ", ".join(module for module in FILES if module.startswith("widemargin.engine"))
    code = f"import sys, {modules}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "numpy" in done.stdout.split()
    assert {"sklearn", "pandas"}.isdisjoint(done.stdout.split())


@pytest.mark.parametrize("name", [name for name in dir(_core) if not name.startswith("_")])
def test_the_stub_has_each_of_the_cores_names_and_arguments(name):
    stub, bound = ast.parse((ROOT / "_core.pyi").read_text()), getattr(_core, name)
    written = next(node for node in stub.body if getattr(node, "name", "") == name)
    if isinstance(written, ast.FunctionDef):
        signature = bound.__doc__.splitlines()[0]
        assert [a.arg for a in written.args.args] == re.findall(r"(\w+): ", signature)
    else:
        words = set(re.findall(r"\w+", ast.unparse(written)))
        assert {member for member in dir(bound) if not member.startswith("_")} <= words
