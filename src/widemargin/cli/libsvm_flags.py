"""Command lines in LIBSVM's style, where `-h 0` is not help and `-w-1 3` is a weight."""

import math
import re
from collections.abc import Callable
from typing import Any

# For each flag, what converts its value and the default.
Flags = dict[str, tuple[Callable[[str], Any], Any]]

# Typer hands such a command its arguments untouched.
RAW_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def parse_flags(
    arguments: list[str], known: Flags, usage: str, files: tuple[int, ...]
) -> tuple[dict[str, Any], list[str]]:
    """The flags' values, with "weights" for the pairs of `-wLABEL X`; and the file names."""
    flags = {flag: default for flag, (_, default) in known.items()}
    flags |= {"-q": False, "weights": []}
    names, remaining = [], iter(arguments)
    for argument in remaining:
        weighted = re.fullmatch(r"-w([+-]?\d+)", argument)
        flag = "-w" if weighted else argument
        if flag == "-q":
            flags[flag] = True
        elif not flag.startswith("-"):
            names.append(argument)
        elif flag not in known or argument == "-w":
            raise ValueError(f"unknown option {argument}; --help lists them")
        else:
            value = _converted(argument, next(remaining, ""), known[flag][0])
            if weighted:
                flags["weights"].append((int(weighted[1]), value))
            else:
                flags[flag] = value
    if len(names) not in files:
        raise ValueError(f"usage: widemargin {usage}")
    return flags, names


def _converted(flag: str, text: str, convert: Callable[[str], Any]) -> Any:
    try:
        return convert(text)
    except ValueError:
        raise ValueError(f"{flag} takes {convert.__doc__}, not {text!r}") from None


def real(text: str) -> float:
    """a number"""
    if math.isnan(value := float(text)):
        raise ValueError(text)
    return value


def whole(text: str) -> int:
    """a whole number"""
    return int(text)


def among(count: int) -> Callable[[str], int]:
    def choice(text: str) -> int:
        return range(count).index(int(text))

    choice.__doc__ = f"a whole number from 0 to {count - 1}"
    return choice
