"""Writing a file so that it is either whole or as it was before."""

import errno
import os
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import current_thread, main_thread
from typing import IO, BinaryIO

StrPath = str | os.PathLike[str]

if sys.platform == "win32":
    _REQUESTS_TO_END = signal.SIGTERM, signal.SIGBREAK
else:
    _REQUESTS_TO_END = signal.SIGTERM, signal.SIGHUP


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
    with _signals_as_exits():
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


@contextmanager
def replacing_slowly(path: StrPath) -> Iterator[IO[bytes]]:
    """`replacing`, for a block that may wait on a pipe, where Python can miss a signal.

    The file has no name until the block ends, so the process may be killed and leave nothing.
    """
    if _is_stream(path):
        with replacing(path) as stream:
            yield stream
        return
    with naming(path), tempfile.TemporaryFile(dir=_final_and_draft(path)[0].parent) as nameless:
        yield nameless
        nameless.seek(0)
        with replacing(path) as file:
            shutil.copyfileobj(nameless, file)


def write_text(path: StrPath, text: str) -> None:
    """Replace `path` with `text` in UTF-8."""
    with replacing(path) as file:
        file.write(text.encode())


def check_writable(path: StrPath) -> None:
    """Raise now the error that `replacing(path)` would raise after long work."""
    if not _is_stream(path):
        final, draft = _final_and_draft(path)
        with naming(path, draft):
            draft.touch(exist_ok=False)
            draft.unlink()
        if sys.platform == "win32" and final.exists():
            with naming(path, final):
                os.replace(final, final)  # fails while a program, such as Excel, has it open


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Each output must be writable, and be neither an input nor another output."""
    taken = {_identity(path) for path in inputs if path and os.path.isfile(path)}
    for path in filter(None, outputs):
        if _identity(path) in taken:
            raise ValueError(f"{path} would be overwritten, but this command needs it too")
        check_writable(path)
        if os.path.isfile(path) or not os.path.exists(path):
            taken.add(_identity(path))


def _identity(path: StrPath) -> str:
    return os.path.normcase(os.path.realpath(path))


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Let a request to end unwind the stack, as Ctrl-C does, so that a draft is removed."""
    with ExitStack() as restore:
        for number in _REQUESTS_TO_END:
            if signal.getsignal(number) == signal.SIG_DFL and current_thread() is main_thread():
                restore.callback(signal.signal, number, signal.SIG_DFL)
                signal.signal(number, lambda received, _: sys.exit(128 + received))
        yield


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
