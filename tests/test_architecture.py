"""The shape that CONTRIBUTING.md describes."""

import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import widemargin
from widemargin import _core
from widemargin.moved import MOVED

ROOT = Path(widemargin.__file__).parent
# From the bottom up. The package's own `__init__` stands over them all.
LAYERS = [
    "_core", "moved", "caches", "progress", "text", "display", "notes", "rules", "threads",
    "deadline", "options", "engine", "device", "svm", "tuning", "series", "auto", "structured",
    "distributed", "io", "preparation", "targets", "splitters", "methods", "model", "joint_model",
    "exchange", "validation", "importance", "results", "commands", "estimators", "plot", "report",
    "cli", "__main__",
]  # fmt: skip


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for path in [*ROOT.rglob("*.py"), ROOT / "_core.pyi"]}
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in FILES.items()}


def layer_of(module):
    return module.partition(".")[2].partition(".")[0]


def places(test, within=LAYERS):
    """Where, in these layers, there is a node of syntax for which the test holds."""
    return [
        f"{module}:{node.lineno}"
        for module, tree in TREES.items()
        if layer_of(module) in within
        for node in ast.walk(tree)
        if test(node)
    ]


def imported_by(module):
    """Every import counts, also one inside a function or for type checkers only."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (alias.name for alias in node.names):
                if f"{node.module}.{name}" in FILES:
                    yield f"{node.module}.{name}"
                elif node.module == "widemargin" and name in widemargin.__all__:
                    yield getattr(widemargin, name).__module__
                else:
                    yield node.module
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "widemargin":
            yield getattr(widemargin, node.attr).__module__


GRAPH = {module: set(imported_by(module)) & set(FILES) - {"widemargin"} for module in FILES}


def test_no_import_points_upward():
    def height(module):
        return LAYERS.index(layer_of(module)) if layer_of(module) else len(LAYERS)

    assert not [(a, b) for a, below in GRAPH.items() for b in below if height(b) > height(a)]


def test_no_imports_form_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES)


@pytest.mark.parametrize("name", [k for k in FILES if layer_of(k) and FILES[k].stem == "__init__"])
def test_a_package_offers_only_its_own_names_even_lazily(name):
    package = import_module(name)
    for offered in getattr(package, "__all__", ()):
        assert offered in dir(package)
        home = getattr(package, offered).__module__
        assert LAYERS.index(layer_of(home)) <= LAYERS.index(layer_of(name))


def test_none_of_our_modules_is_imported_by_its_name_as_text():
    """But for the commands, each of which `cli` finds beside itself, for old pickles, for the
    pages of models and results, and for the library of a caller's array."""

    def imports_ours(node):
        is_import = isinstance(node, ast.Call) and "import_module" in ast.unparse(node.func)
        is_foreign = is_import and re.fullmatch(r"f?'(?!widemargin).*'", ast.unparse(node.args[0]))
        return is_import and not is_foreign

    found = {place.partition(":")[0] for place in places(imports_ours)}
    allowed = {"widemargin.cli", "widemargin.moved", "widemargin.display"}
    assert found - {"widemargin.device.arrays"} == allowed


def is_task(node):
    return getattr(node, "id", None) == "task" or getattr(node, "attr", None) == "task"


def compares_a_task(node):
    if isinstance(node, ast.Compare):
        words = {getattr(part, "value", None) for part in ast.walk(node)}
        names_a_task = not words.isdisjoint({"classification", "regression", "one-class"})
        return names_a_task or any(map(is_task, [node.left, *node.comparators]))
    return isinstance(node, ast.Match) and is_task(node.subject)


def test_a_task_is_compared_only_where_targets_and_methods_are_defined():
    assert any(map(compares_a_task, ast.walk(ast.parse("if model.task == kind: pass"))))
    assert not places(compares_a_task, set(LAYERS) - {"targets", "methods"})


def test_no_other_layer_names_a_kind_of_label():
    kinds = {"Classes", "Quantity", "Novelty"}
    named = places(lambda node: isinstance(node, ast.alias) and node.name in kinds)
    assert {layer_of(place.partition(":")[0]) for place in named} == {"targets"}


def probes(node):
    """`hasattr`, or `getattr` with a default, which asks the same."""
    name = isinstance(node, ast.Call) and getattr(node.func, "id", None)
    return name == "hasattr" or (name == "getattr" and len(node.args) == 3)


def test_the_commands_probe_no_estimator():
    assert places(probes, ["exchange"])
    assert not places(probes, ["validation", "importance", "results", "commands", "report"])
    in_cli = {place.partition(":")[0] for place in places(probes, ["cli"])}
    assert in_cli <= {"widemargin.cli", "widemargin.cli.terminal"}  # of errors, and of JSON values


def test_no_fit_is_handed_to_another_svm_library_not_even_as_a_start():
    """Only conversion to and from scikit-learn's classes may import them."""

    def imports_theirs(node):
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        return is_import and bool(re.search(r"sklearn(\.| import .*\b)svm", ast.unparse(node)))

    found = places(imports_theirs)
    assert found
    assert all(place.startswith("widemargin.exchange.scikit_learn.") for place in found), found


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for module, tree in TREES.items()
        if module != "widemargin._core"
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    # Pickled series models hold a `series.kernel.Kernel`.
    assert {name for name, count in names.items() if count > 1} == {"Kernel"}


@pytest.mark.parametrize("old", MOVED)
def test_a_moved_module_is_gone_and_its_classes_are_found(old):
    assert f"widemargin.{old}" not in FILES
    module = import_module(f"widemargin.{old}")
    assert all(isinstance(getattr(module, name), type) for name in MOVED[old])


def imported_modules(code):
    script = f"import sys; {code}; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_the_engine_needs_neither_scikit_learn_nor_pandas():
    modules = ", ".join(module for module in FILES if module.startswith("widemargin.engine"))
    imported = imported_modules(f"import {modules}")
    assert "numpy" in imported
    assert imported.isdisjoint({"sklearn", "pandas"})


def test_the_help_needs_no_numpy():
    imported = imported_modules("from widemargin.cli import main; main(['train', '--help'])")
    assert "typer" in imported
    assert "numpy" not in imported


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
