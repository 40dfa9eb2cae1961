"""Command lines in LIBSVM's style, where `-h 0` is not help and `-w-1 3` is a weight."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

# For each flag, the option that it sets and what it takes: float, int, str for a file, choices
# numbered from 0, a PAIR of numbers, or NOTHING.
Flags = dict[str, tuple[str, Any]]
SWITCH = False, True
PAIR, NOTHING = object(), object()

# Typer hands such a command its arguments untouched.
RAW_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def for_typer(function: Callable[[list[str]], None]) -> Callable[..., None]:
    """A function of its raw arguments, as a command that Typer can list and explain."""
    import typer

    def command(context: typer.Context) -> None:
        function(context.args)

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    return command


def parse_flags(
    arguments: list[str], known: Flags, usage: str, files: tuple[int, ...]
) -> tuple[dict[str, Any], list[str]]:
    """The options that were given, and the file names."""
    options: dict[str, Any] = {}
    names, remaining = [], iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            names.append(argument)
        elif "-w" in known and re.fullmatch(r"-w[+-]?\d+", argument):
            weight = int(argument[2:]), _value(argument, remaining, float)
            options.setdefault(known["-w"][0], []).append(weight)
        elif argument in known.keys() - {"-w"}:
            name, kind = known[argument]
            options[name] = _value(argument, remaining, kind)
        else:
            raise ValueError(f"unknown option {argument}; --help lists them")
    if len(names) not in files:
        raise ValueError(f"usage: widemargin {usage}")
    return options, names


def _value(flag: str, remaining: Iterator[str], kind: Any) -> Any:
    if kind is NOTHING:
        return True
    if kind is PAIR:
        return _value(flag, remaining, float), _value(flag, remaining, float)
    text = next(remaining, "")
    if kind is str and not text:
        raise ValueError(f"{flag} takes a file's name")
    with suppress(ValueError):
        value = kind(text) if callable(kind) else kind[kind.index(int(text))]
        if kind is not float or not math.isnan(value):
            return value
    wanted = "a number" if kind is float else "a whole number"
    limits = "" if callable(kind) else f" from 0 to {len(kind) - 1}"
    raise ValueError(f"{flag} takes {wanted}{limits}, not {text!r}")
