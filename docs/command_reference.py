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
        """A table, which takes its section's title for a heading."""
        *self.lines, title, _ = self.lines
        shown = [(usage, help) for usage, help in rows if usage != "--help"]
        if shown:
            self.lines += [f"| {title} | |", "|---|---|"]
        for usage, help in shown:
            cell = usage.replace("|", r"\|")
            self.lines.append(f"| `{cell}` | {_escaped(help)} |")

    @contextmanager
    def section(self, title: str) -> Iterator[None]:
        self.lines += ["", f"**{title}**", ""]
        yield


def _escaped(text: str) -> str:
    """As Markdown that shows the same text, with flags as code."""
    plain = re.sub(r"([\\`*_<\[|])", r"\\\1", text)
    return re.sub(r"--\w[\w-]*", r"`\g<0>`", plain)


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
