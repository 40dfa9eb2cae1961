"""The manual is whole, its links lead somewhere, and its examples and the docstrings' run."""

import doctest
import inspect
import pkgutil
import re
import shlex
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest
import typer

import widemargin
from widemargin import cli

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
PACKAGE = Path(widemargin.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
PUBLIC = {
    f"{value.__module__}.{value.__name__}": value
    for package in ["", ".distributed", ".io", ".plot", ".preparation", ".svm", ".tuning"]
    for module in [import_module(f"widemargin{package}")]
    for value in (getattr(module, name) for name in module.__all__)
    if callable(value)
}
FENCED = re.compile(r"^(?P<indent> *)```(?P<info>.*)\n(?P<code>(?:.*\n)*?) *```$", re.MULTILINE)


def examples_of(page):
    """The page's examples in order, as functions of the namespace that they share."""
    text = page.read_text(encoding="utf-8")
    for block in FENCED.finditer(text):
        kind = block["info"].strip()
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        if kind == "python":
            above = "\n" * text.count("\n", 0, block.start("code"))  # for a traceback's lines
            yield partial(exec, compile(above + code, page, "exec"))
        elif kind in ("sh", "sh no-run"):
            for line in re.findall(r"(?m)^widemargin (.*)", code):
                yield partial(run if kind == "sh" else parse, line)


def run(line, namespace):
    command, _, output = line.partition(" > ")
    with open(output or "stdout", "w", encoding="utf-8") as file, redirect_stdout(file):
        assert cli.main(shlex.split(command, comments=True)) == 0, line


def parse(line, namespace):
    name, *words = shlex.split(line, comments=True)
    typer.main.get_command(cli._application()).commands[name].make_context(name, words)


def anchors_of(page):
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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
        example(namespace)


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


def test_the_python_reference_lists_whatever_is_public():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    names = re.findall(r"(?m)^   ~?([\w.]+)$", page)
    listed = [pkgutil.resolve_name(f"widemargin.{name}") for name in names]
    assert [name for name, value in PUBLIC.items() if value not in listed] == []


def test_the_guide_is_short():
    pages = list((ROOT / "docs/guide").glob("*.md"))
    assert 0 < sum(len(page.read_text(encoding="utf-8").split()) for page in pages) < 9000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    folders = ".github", "benchmarks", "cpp", "src", "tests"
    files = [ROOT / "CMakeLists.txt", *(f for name in folders for f in (ROOT / name).rglob("*"))]
    kinds = ".cpp", ".hpp", ".j2", ".py", ".txt", ".yml"
    text = b"\n".join(file.read_bytes() for file in files if file.suffix in kinds)
    named = {name.decode() for name in re.findall(rb"\bdocs/[\w/-]+\.md", text)}
    assert "docs/reference/limits.md" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_examples_are_run_or_parsed_as_they_are_marked():
    blocks = [
        "```python\nran = [1]\n```",
        "```python no-run\n?\n```",
        "```\n?\n```",
        "- item\n  ```python\n  ran += [2]\n  ```",
        "```sh\nwidemargin --version > version\n```",
        "```sh no-run\nwidemargin train absent.csv\nwidemargin train absent.csv --absent\n```\n",
    ]
    Path("page").write_text("\n".join(blocks))
    namespace = {}
    *sound, unsound = examples_of(Path("page"))
    for example in sound:
        example(namespace)
    assert namespace["ran"] == [1, 2]
    assert widemargin.__version__ in Path("version").read_text()
    with pytest.raises(Exception, match="--absent"):
        unsound(namespace)
