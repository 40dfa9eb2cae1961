"""Every example in the manual and in the docstrings runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

import widemargin

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGE = Path(widemargin.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
PUBLIC = {
    f"{value.__module__}.{value.__name__}": value
    for package in ["", ".distributed", ".io", ".plot", ".preparation", ".svm"]
    for module in [import_module(f"widemargin{package}")]
    for value in (getattr(module, name) for name in module.__all__)
    if callable(value)
}
FENCED = re.compile(r"^(?P<indent> *)```(?P<info>.*)\n(?P<code>(?:.*\n)*?) *```$", re.MULTILINE)


def examples_of(page):
    """Each block marked plain `python`, compiled so that a traceback gives the page's own lines."""
    text = page.read_text(encoding="utf-8")
    for block in FENCED.finditer(text):
        if block["info"].strip() == "python":
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            yield compile("\n" * text.count("\n", 0, block.start("code")) + code, page, "exec")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    yield
    import_module("matplotlib.pyplot").close("all")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples_of(page))], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_one_namespace(page):
    namespace = {"__name__": "__main__"}
    for example in examples_of(page):
        exec(example, namespace)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_print_what_they_show(module):
    result = doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize("value", PUBLIC.values(), ids=PUBLIC)
def test_what_is_public_describes_its_parameters_and_has_an_example(value):
    assert value.__doc__
    if isinstance(value, type) and issubclass(value, Exception):
        return
    text, _, example = inspect.getdoc(value).partition("\nExamples\n--------\n")
    assert ">>> " in example
    entries = re.findall(r"(?m)^(\w+(?:, \w+)*)(?: :|$)", text)
    assert set(inspect.signature(value).parameters) <= set(", ".join(entries).split(", "))
    for name, member in inspect.getmembers(value, inspect.isfunction):
        if member.__module__.startswith("widemargin") and not name.startswith("_"):
            assert inspect.getdoc(member), name


def test_only_plain_python_blocks_are_examples(tmp_path):
    page = tmp_path / "page.md"
    blocks = "```python\nran = [1]\n```", "```python no-run\n?\n```", "```\n?\n```"
    page.write_text("\n".join([*blocks, "- item\n  ```python\n  ran += [2]\n  ```\n"]))
    namespace = {}
    for example in examples_of(page):
        exec(example, namespace)
    assert namespace["ran"] == [1, 2]
