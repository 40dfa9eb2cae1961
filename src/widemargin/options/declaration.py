"""What is declared of an option, and the signature and docstring that follow from it."""

import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, get_args

from widemargin.options.checks import Check, require
from widemargin.rules import Rule

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """The second half of `name: Annotated[its type in Python, Option(...)]`.

    `metavar` stands for the value in the help: "" for a switch, and None if there is no flag.
    `check` is a rule, or a function that gives the value in its usual spelling or refuses it.
    The command line reads the value as `typed`, and `parse` makes of that what Python takes.
    """

    metavar: str | None
    help: str
    check: Rule | Check | None = None
    default: Any = None
    typed: Any = str
    parse: Callable[[Any], Any] | None = None
    flags: str | None = None  # where they are not just the name, as in "-o --output"

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(self.check, Rule):
            require(self.check, name, value)
            return self.typed(value)
        return self.check(name, value) if self.check else value


@cache
def declared_in(group: type) -> dict[str, Option]:
    return {name: get_args(hint)[1] for name, hint in group.__annotations__.items()}


def with_options(function: Function) -> Function:
    """Spell out a function's `**keywords: Unpack[Group]`, for `help` and for completion.

    Each option joins the signature, and its entry takes the place of "{options}" in the docstring.
    """
    signature = inspect.signature(function)
    *parameters, keywords = signature.parameters.values()
    [group] = get_args(keywords.annotation)
    for name, hint in group.__annotations__.items():
        kind, option = get_args(hint)
        parameters.append(
            inspect.Parameter(name, keywords.KEYWORD_ONLY, default=option.default, annotation=kind)
        )
    vars(function)["__signature__"] = signature.replace(parameters=parameters)
    return with_documented_options(group)(function)


def with_documented_options(group: type) -> Callable[[Function], Function]:
    """Put an entry for each parameter that is an option of the group in place of "{options}"."""

    def document(function: Function) -> Function:
        entries, indent = [], "    "
        for name in inspect.signature(function).parameters:
            if name in group.__annotations__:
                kind, option = get_args(group.__annotations__[name])
                entries.append(f"{name} : {_in_words(kind)}, default={option.default!r}")
                entries += textwrap.wrap(
                    option.help, 92, initial_indent=indent, subsequent_indent=indent
                )
        if function.__doc__:
            text = inspect.cleandoc(function.__doc__)
            function.__doc__ = text.replace("{options}", "\n".join(entries))
        return function

    return document


def _in_words(kind: Any) -> str:
    return re.sub(r"\b(\w+\.)+| \| None", "", inspect.formatannotation(kind))
