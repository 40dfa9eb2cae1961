"""Checking the files that a command will write, before it does the work."""

import os
from collections.abc import Iterable
from pathlib import Path

from widemargin.io.atomic import check_writable


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Each output must be writable, and be neither an input nor another output."""
    taken = {os.path.realpath(path) for path in inputs if path and os.path.isfile(path)}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise ValueError(f"{path} would be overwritten, but this command needs it too")
        check_writable(path)
        if path.is_file() or not path.exists():
            taken.add(os.path.realpath(path))
