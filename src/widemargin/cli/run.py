"""`widemargin run`: a Python script, with our SVMs in place of scikit-learn's."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

# Whatever follows the script's name is the script's, even --help.
SCRIPT_ARGUMENTS = {"allow_interspersed_args": False}


def run(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A Python file.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="ARGUMENTS", help="The script's own.")
    ] = None,
) -> Callable[[], None]:
    """Run a Python script with scikit-learn's SVMs replaced by ours.

    The script's output, errors and exit status are its own.
    """
    from widemargin.exchange.scikit_learn.patching import compiled, run_patched

    return partial(run_patched, compiled(script), [script, *(arguments or [])])
