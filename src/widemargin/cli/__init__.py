"""The `widemargin` command: one file a command, each of which parses, calls and prints.

A command imports NumPy, scikit-learn and the like inside its body, so that `--help` answers at
once. It reports a problem by raising ValueError or OSError. It may return a function, which is
called once our handling of errors and warnings has ended.
"""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from contextvars import copy_context
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import typer

_COMMANDS = (
    "train", "evaluate", "explain", "predict", "compare", "inspect", "compress", "export",
    "svm_scale", "svm_train", "svm_predict", "run",
)  # fmt: skip


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        from widemargin.cli import terminal  # here, so that even an early Ctrl-C is caught

        terminal.open_streams()
        words = list(sys.argv[1:] if arguments is None else arguments)
        with terminal.plain_warnings():
            status = copy_context().run(_run, words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except MemoryError as error:
        return _fail(f"out of memory: {error}".rstrip(": "))
    except OSError as error:
        if _is_closed_pipe(error):
            return _fail("the pipe was closed before all the output was written", 141)
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}")
    except (ValueError, ImportError) as error:
        return _fail(str(error))
    if callable(status):
        status()
        return 0
    return status


def svm_train_main() -> int:
    """`widemargin svm-train` as a program of its own, which is what LIBSVM's grid.py can call."""
    return main(["svm-train", *sys.argv[1:]])


def _application() -> "typer.Typer":
    import typer

    from widemargin.cli import flags
    from widemargin.cli.help import GuidedCommand, Program
    from widemargin.cli.libsvm_flags import RAW_ARGUMENTS, for_typer
    from widemargin.cli.run import SCRIPT_ARGUMENTS

    app = typer.Typer(cls=Program, add_completion=False, rich_markup_mode=None)
    app.callback()(flags.program)
    for name in _COMMANDS:
        command = for_typer(_function(name)) if name.startswith("svm_") else _function(name)
        raw = RAW_ARGUMENTS if name.startswith("svm_") else None
        settings = SCRIPT_ARGUMENTS if name == "run" else raw
        app.command(cls=GuidedCommand, context_settings=settings)(command)
    return app


def _function(name: str) -> Any:
    return getattr(import_module(f"widemargin.cli.{name}"), name)


def _run(arguments: list[str]) -> int | Callable[[], None]:
    from widemargin import notes, text
    from widemargin.cli import terminal

    text.on_command_line.set(True)
    terminal.arguments.set(arguments)
    notes.listener.set(terminal.note)
    # LIBSVM's programs parse their own flags, and Typer takes longer to start than they to run.
    libsvms = {name.replace("_", "-"): name for name in _COMMANDS if name.startswith("svm_")}
    if arguments and arguments[0] in libsvms and "--help" not in arguments:
        _function(libsvms[arguments[0]])(arguments[1:])
        return 0

    import typer

    command = typer.main.get_command(_application())
    try:
        with command.make_context("widemargin", arguments or ["--help"]) as context:
            return command.invoke(context) or 0
    except typer.Exit as stop:
        return stop.exit_code
    except Exception as error:
        # The class of usage errors moves between Typer's releases; this method stays.
        if not hasattr(error, "format_message"):
            raise
        return _fail(error.format_message(), 2)


def _is_closed_pipe(error: OSError) -> bool:
    as_on_windows = sys.platform == "win32" and (error.errno, error.filename) == (
        errno.EINVAL,
        "stdout",
    )
    return isinstance(error, BrokenPipeError) or as_on_windows


def _fail(message: str, status: int = 1) -> int:
    from widemargin.cli import terminal

    for stream, last_words in (sys.stdout, ""), (sys.stderr, terminal.line("error", message)):
        try:
            print(last_words, end="", file=stream, flush=True)
        except OSError:  # Python would flush it again on exit, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
