"""Describes what the docs let programs rely on: names, signatures, flags and JSON keys.

Run it with a release installed to record that release: `python surface.py > COMMIT.json`.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import pkgutil
import runpy
import tempfile
from importlib import import_module
from pathlib import Path

import typer

from widemargin import cli

KEPT = Path(__file__).parents[1] / "exchange/kept/version-1"
SITE_SETTINGS = Path(__file__).parents[2] / "docs/conf.py"
# What the docs show besides the names in `widemargin` and `widemargin.plot`.
OTHERS = [
    "widemargin.distributed:fit",
    "widemargin.distributed:predict",
    "widemargin.io:ModelFileError",
    "widemargin.io:read_chunks",
    "widemargin.svm.classifiers:SVC",
    "widemargin.tuning:SubsampleWarning",
]
FIXED = "-C 1 --gamma 0.1"
JSON_COMMANDS = [
    "train {kept}/rows.csv --folds 2 --test {kept}/rows.csv -o {out}/model",
    "inspect {out}/model",
    f"train {{kept}}/rows.csv {FIXED} --kernel poly --loss squared_hinge --multi-class ovr "
    "--class-weight balanced",
    f"train {{kept}}/table.csv {FIXED} --target amount --epsilon 0.1 --test {{kept}}/table.csv",
    "train {kept}/rows.csv --task one-class --target y --test {kept}/rows.csv",
    "train {kept}/waves.ts",
    "inspect {kept}/sparse.model",
    "inspect {kept}/tuned-svr.model",
    "compare {kept}/rows.csv --folds 2 --rivals knn",
    f"evaluate {{kept}}/rows.csv {FIXED} --folds 2 --permutations 1",
    "explain {kept}/table.model {kept}/table.csv",
]


def public_names():
    modules = "widemargin", "widemargin.plot"
    own = [f"{module}:{name}" for module in modules for name in import_module(module).__all__]
    return own + OTHERS


def documented(name, members):
    """Those that the site shows. A `Model` comes from `train`, and is not constructed."""
    internal = runpy.run_path(SITE_SETTINGS)["INTERNAL"].get(name.partition(":")[2], "").split()
    kept = {k: v for k, v in members.items() if k not in internal}
    return {k: v for k, v in kept.items() if k != "()" or "layout" not in kept}


def parameters(function):
    """Each as "name", "name=default" or "*name=default", where * marks keyword-only."""
    marks = {"KEYWORD_ONLY": "*", "VAR_POSITIONAL": "...", "VAR_KEYWORD": "**"}
    return [
        marks.get(p.kind.name, "") + p.name + ("" if p.default is p.empty else f"={p.default!r}")
        for p in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """The public methods, with their parameters, and the properties and fields of our classes."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("widemargin")]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    names = {name for name in names if not name.endswith("_request")}  # scikit-learn's routing
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    found = {name: getattr(kind, name, None) for name in sorted(names)}
    return {name: parameters(v) if inspect.isroutine(v) else None for name, v in found.items()}


def described(name):
    thing = pkgutil.resolve_name(name)
    if not inspect.isclass(thing):
        return {"()": parameters(thing)} if callable(thing) else {}
    if issubclass(thing, Exception):
        builtin = next(base for base in thing.__mro__ if base.__module__ == "builtins")
        return {f"is a {builtin.__name__}": None}
    return {"()": parameters(thing), **members(thing)}


def flags():
    """For each command, its flags and numbered arguments: whether each takes a value, or many."""
    program = typer.main.get_command(cli._application())
    found = {}
    for name, command in {"": program, **program.commands}.items():
        found[name] = {}
        for place, p in enumerate(command.params):
            is_option = p.param_type_name == "option"
            kind = "switch" if is_option and p.is_flag else "values" if p.multiple else "value"
            for flag in p.opts if is_option else [str(place)]:
                found[name][flag] = "required" if p.required else f"{kind}, {p.default!r}"
    return found


def json_keys(command, folder):
    """The path to every key that the command prints with --json."""
    words = [word.format(kept=KEPT, out=folder) for word in command.split()]
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert cli.main([*words, "--json"]) == 0
    return sorted(set(_paths(json.loads(out.getvalue()), "")))


def _paths(value, prefix):
    if isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _paths(item, f"{prefix}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, prefix)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        keys = {command: json_keys(command, folder) for command in JSON_COMMANDS}
    names = {name: documented(name, described(name)) for name in public_names()}
    sections = {"names": names, "flags": flags(), "json": keys}
    entries = {
        title: ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in section.items())
        for title, section in sections.items()
    }
    print("{" + ",\n".join(f'"{title}": {{\n{lines}\n}}' for title, lines in entries.items()) + "}")
