"""Writing a file so that it is either whole or as it was before."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` when the block ends without an error.

    A device or a pipe cannot be replaced, and is written directly.
    """
    if _is_stream(path):
        with naming(path), open(path, "ab") as stream:
            yield stream
        return
    final, draft = _final_and_draft(path)
    try:
        with naming(path, draft):
            with open(draft, "xb") as file:
                if final.exists():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, final)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def write_text(path: StrPath, text: str) -> None:
    """Replace `path` with `text` in UTF-8."""
    with replacing(path) as file:
        file.write(text.encode())


def check_writable(path: StrPath) -> None:
    """Raise now the error that `replacing(path)` would raise after long work."""
    if not _is_stream(path):
        _, draft = _final_and_draft(path)
        with naming(path, draft):
            draft.touch(exist_ok=False)
            draft.unlink()


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Each output must be writable, and be neither an input nor another output."""
    taken = {os.path.realpath(path) for path in inputs if path and os.path.isfile(path)}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise ValueError(f"{path} would be overwritten, but this command needs it too")
        check_writable(path)
        if os.path.isfile(path) or not os.path.exists(path):
            taken.add(os.path.realpath(path))


def _is_stream(path: StrPath) -> bool:
    # /dev/stdout leads to a regular file where the shell has redirected it.
    descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/"))
    return os.path.exists(path) and (
        descriptor or not (os.path.isfile(path) or os.path.isdir(path))
    )


def _final_and_draft(path: StrPath) -> tuple[Path, Path]:
    final = Path(os.path.realpath(path))  # a symbolic link stays one
    if final.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if final.exists() and not os.access(final, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    return final, final.with_name(f".{final.name[:40]}.{secrets.token_hex(4)}.part")


@contextmanager
def naming(path: StrPath, draft: Path | None = None) -> Iterator[None]:
    """Make an error about the draft, or about no file, name the file that the user asked for."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
