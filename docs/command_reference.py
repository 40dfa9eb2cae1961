"""A Sphinx extension that puts each command's `--help` in reference/commands.md, as Markdown."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import typer

from widemargin import cli

MARK = "<!-- Each command's help goes here. -->"


class MarkdownFormatter:
    """Stands in for the formatter that the parser writes its help to."""

    indentation = nullcontext

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, text: str) -> None:
        """An example."""
        self.lines.append(f"    {text.strip()}")

    def write_paragraph(self) -> None:
        self.lines.append("")

    def write_usage(self, program: str, arguments: str) -> None:
        if not program.startswith("widemargin svm-"):  # whose own text has it
            self.write(f"{program} {arguments}")

    def write_text(self, text: str) -> None:
        for paragraph in text.split("\n\n"):
            if paragraph.startswith("\b"):  # the parser's mark for lines that stay as they are
                self.lines += ["```", paragraph.lstrip("\b\n"), "```", ""]
            else:
                self.lines += [_escaped(paragraph), ""]

    def write_dl(self, rows: Sequence[tuple[str, str]]) -> None:
        shown = [(usage.replace("|", r"\|"), help) for usage, help in rows if usage != "--help"]
        if shown:
            self.lines[-2:] = [f"| {self.lines[-2].strip('*')} | |", "|---|---|"]
            self.lines += [f"| `{usage}` | {_escaped(help)} |" for usage, help in shown]
        else:
            del self.lines[-2:]

    @contextmanager
    def section(self, title: str) -> Iterator[None]:
        self.lines += ["", f"**{title}**", ""]
        yield


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_<\[|])", r"\\\1", text)


def help_of_every_command() -> str:
    program: Any = typer.main.get_command(cli._application())
    parent = program.context_class(program, info_name="widemargin")
    formatter = MarkdownFormatter()
    for name, command in program.commands.items():
        formatter.lines += ["", f"## {name}", ""]
        command.format_help(command.context_class(command, parent, name), formatter)
    return "\n".join(formatter.lines)


def _fill_in(app: Any, page: str, source: list[str]) -> None:
    if page == "reference/commands":
        before, after = source[0].split(MARK)
        source[0] = before + help_of_every_command() + after


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", _fill_in)
    return {"parallel_read_safe": True}
