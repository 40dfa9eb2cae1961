"""The flags of a command: those that follow from its function's options, and its own."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from widemargin import __version__
from widemargin.options.declaration import Option, declared_in
from widemargin.text import flag_of

Command = Callable[..., None]


def flag(usage: str, help: str, **settings: Any) -> Any:
    """An option from its usage, such as "-o --output FILE"."""
    names = [word for word in usage.split() if word.startswith("-")]
    metavar = usage.split()[-1] if usage.split() != names else None
    return typer.Option(*names, metavar=metavar, help=help, **settings)


Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or a sample such as sample:digits.")
]
Files = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA",
        help="A data file, a sample such as sample:digits, or a FASTA or SDF file for each class.",
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, ours or LIBSVM's.")]
Report = Annotated[Path | None, flag("--report PAGE.html", "Write a self-contained HTML report.")]
Json = Annotated[bool, flag("--json", "Print the result as one JSON object.")]
NoScale = Annotated[bool, flag("--no-scale", "Same as --scaling none.")]


def with_flags(group: type) -> Callable[[Command], Command]:
    """Give a command a flag for each option of the group. Its `**keywords` get their values."""
    options = {name: each for name, each in declared_in(group).items() if each.metavar is not None}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def parsed(**values: Any) -> None:
            for name, option in options.items():
                if option.parse and values[name] is not None:
                    values[name] = option.parse(values[name])
            command(**values)

        data_first = list(inspect.signature(command).parameters.values())[:-1]
        arguments = [each for each in data_first if each.default is each.empty]
        own = [each for each in data_first if each.default is not each.empty]
        parameters = [*arguments, *(_parameter(*pair) for pair in options.items()), *own]
        vars(parsed)["__signature__"] = inspect.Signature(parameters)
        parsed.__annotations__ = {each.name: each.annotation for each in parameters}
        return parsed

    return decorate


def _parameter(name: str, option: Option) -> inspect.Parameter:
    repeats = option.typed == list[str]
    help = f"{option.help} May be repeated." if repeats else option.help
    usage = f"{option.flags or flag_of(name)} {option.metavar}"
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None if repeats else option.default,
        annotation=Annotated[option.typed | None, flag(usage, help)],
    )


def scaled(keywords: dict[str, Any], no_scale: bool) -> dict[str, Any]:
    if no_scale and keywords["scaling"] not in ("auto", "none"):
        raise ValueError(f"--no-scale contradicts --scaling {keywords['scaling']}")
    return keywords | {"scaling": "none"} if no_scale else keywords


def _print_version(asked: bool) -> None:
    if asked:
        print(f"widemargin {__version__}")
        raise typer.Exit


def program(
    version: Annotated[
        bool, flag("--version", "Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    """Exact kernel support vector machines: from a data file to a tuned, saved model."""


def as_one(files: list[str]) -> Any:
    """The arguments `Files`, as a command takes them."""
    if len(files) == 1:
        return files[0]
    from widemargin.io.records import ClassFiles

    return ClassFiles(tuple(files))
