"""Command lines in LIBSVM's style, where `-h 0` is not help and `-w-1 3` is a weight."""

import math
import re
from contextlib import suppress
from typing import Any

# For each flag, the option that it sets and what it takes: float, int, or choices numbered from 0.
Flags = dict[str, tuple[str, Any]]
SWITCH = False, True

# Typer hands such a command its arguments untouched.
RAW_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def parse_flags(
    arguments: list[str], known: Flags, usage: str, files: tuple[int, ...]
) -> tuple[dict[str, Any], list[str], bool]:
    """The options that were given, the file names, and whether there was a `-q`."""
    options: dict[str, Any] = {}
    names, remaining = [], (argument for argument in arguments if argument != "-q")
    for argument in remaining:
        if not argument.startswith("-"):
            names.append(argument)
        elif "-w" in known and re.fullmatch(r"-w[+-]?\d+", argument):
            weight = int(argument[2:]), _value(argument, next(remaining, ""), float)
            options.setdefault(known["-w"][0], []).append(weight)
        elif argument in known.keys() - {"-w"}:
            name, kind = known[argument]
            options[name] = _value(argument, next(remaining, ""), kind)
        else:
            raise ValueError(f"unknown option {argument}; --help lists them")
    if len(names) not in files:
        raise ValueError(f"usage: widemargin {usage}")
    return options, names, "-q" in arguments


def _value(flag: str, text: str, kind: Any) -> Any:
    with suppress(ValueError):
        value = kind(text) if callable(kind) else kind[kind.index(int(text))]
        if kind is not float or not math.isnan(value):
            return value
    wanted = "a number" if kind is float else "a whole number"
    limits = "" if callable(kind) else f" from 0 to {len(kind) - 1}"
    raise ValueError(f"{flag} takes {wanted}{limits}, not {text!r}")
