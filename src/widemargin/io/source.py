"""From a path to bytes, and from bytes to lines, within the limits."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import IO, Any, Literal, TypeVar

import chardet

from widemargin.io import limits
from widemargin.io.dataset import DataError, Layout

BLOCK = 1 << 20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# Offered more, a detector takes the odd accent in a table of numbers for another alphabet.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")

T = TypeVar("T")
Line = tuple[int, str]


@dataclass
class Request:
    """What the caller asked for, and the notes that go back."""

    name: str
    format: str | None = None
    target: str | int | Literal[False] | None = None
    like: Layout | None = None
    in_chunks: bool = False
    date_order: str | None = None
    strings: Sequence[str] = ()
    notes: dict[str, None] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def chunks(self, parts: Iterable[T]) -> Iterator[list[T]]:
        """The parts one at a time if the file is read in chunks, else all together."""
        if self.in_chunks:
            yield from ([part] for part in parts)
        elif everything := list(parts):
            yield everything


class Source:
    """An open file, unpacked if it is compressed. It can be gone through once, as a pipe can."""

    def __init__(self, file: io.BufferedReader, request: Request) -> None:
        self._file, self._request = file, request
        start = file.peek(8)
        self._unpack = next((f for magic, f in _UNPACKERS.items() if start.startswith(magic)), None)
        blocks = self._blocks()
        self.head = next(blocks, b"")
        self._bytes = chain([self.head], blocks)

    def binary(self) -> IO[bytes]:
        """The bytes, for a reader that seeks."""
        if self._unpack or not self._file.seekable():
            return io.BytesIO(b"".join(self._bytes))
        self._file.seek(0)
        return self._file

    def text(self) -> Iterator[Line]:
        """Blocks of whole lines parted by "\\n", each with the number of its first line."""
        number, rest = 1, ""
        for piece in self._decoded():
            if "\0" in piece:
                line = number + piece.count("\n", 0, piece.index("\0"))
                raise DataError(
                    f"line {line} holds a NUL byte, so this is not text in a known format"
                )
            ending, end, tail = piece.partition("\n")
            rest += ending
            if len(rest) > limits.MAX_LINE:
                raise DataError(
                    f"line {number} is longer than the limit of {limits.MAX_LINE >> 20} MiB"
                )
            if end:
                middle, end, tail = tail.rpartition("\n")
                block, rest = rest + end + middle, tail
                yield number, block
                number += block.count("\n") + 1
        if rest:
            yield number, rest

    def _decoded(self) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        encoding, decoder = "ascii", codecs.getincrementaldecoder("ascii")()
        for block in chain(self._bytes, [b""]):
            # The first letter that tells encodings apart may come anywhere in the file.
            if encoding == "ascii" and not block.isascii():
                found = chardet.detect(block, max_bytes=BLOCK, include_encodings=_ENCODINGS)
                encoding = found["encoding"] or "utf-8"
                decoder = codecs.getincrementaldecoder(encoding)()
                if not encoding.lower().startswith("utf"):
                    self._request.note(f"read the text as {encoding}, since it is not UTF-8")
            try:
                yield newlines.decode(decoder.decode(block, not block), not block)
            except UnicodeError:
                raise DataError(f"the text is not valid {encoding}; save it as UTF-8") from None

    def _blocks(self) -> Iterator[bytes]:
        size = 0
        for block in (
            self._unpacked() if self._unpack else iter(partial(self._file.read, BLOCK), b"")
        ):
            size += len(block)
            if not self._request.in_chunks:
                limits.check_size(size)
            yield block

    def _unpacked(self) -> Iterator[bytes]:
        """Blocks that were packed very tightly are held back, so a bomb is refused unparsed."""
        assert self._unpack
        packed, held = _Counter(self._file), []
        try:
            with self._unpack(packed) as stream:
                while block := stream.read(BLOCK):
                    held.append(block)
                    limits.check_packing(len(held) * BLOCK, packed.count)
                    if len(held) * BLOCK <= limits.BOMB_RATIO * packed.count:
                        yield from held
                        packed.count, held = 0, []
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise DataError(f"the compressed file is damaged or cut short ({error})") from None
        yield from held


class _Counter:
    """Counts the bytes that are read from a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.count = file, 0

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self.count += len(data)
        return data


def lines(blocks: Iterable[Line]) -> Iterator[Line]:
    """Each line with its number."""
    return chain.from_iterable(enumerate(block.split("\n"), first) for first, block in blocks)


def batches(rows: Iterable[Line]) -> Iterator[list[Line]]:
    """Lists of rows that hold about a block of text each."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row[1]) + 1
        if size >= BLOCK:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@contextmanager
def blaming_the_file(kind: str, extra: str) -> Iterator[None]:
    """Turns whatever an optional library raises on a damaged file into a DataError."""
    try:
        yield
    except ImportError:
        raise DataError(f"reading {kind} needs `pip install 'widemargin[{extra}]'`") from None
    except (DataError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"it is damaged, or not {kind} ({str(error)[:200]!r})") from error
