"""From a path to bytes, and from bytes to lines, within the limits."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, dropwhile, islice
from typing import IO, Any

import chardet
import numpy as np

from widemargin.io import limits
from widemargin.io.dataset import DataError
from widemargin.io.request import Request
from widemargin.text import option

BLOCK = 1 << 20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_MOST_LINES_OF_HEADER = 1000

Line = tuple[int, str]
Row = tuple[int, list[str]]


class Source:
    """An open file, unpacked if it is compressed. It can be gone through once, as a pipe can."""

    def __init__(self, file: io.BufferedReader, request: Request) -> None:
        self._file, self._request, self._packed = file, request, 0
        start = file.peek(8)
        self._unpack = next((f for magic, f in _UNPACKERS.items() if re.match(magic, start)), None)
        blocks = self._blocks()
        self.head = next(blocks, b"")
        self._bytes: Iterator[bytes] = chain([self.head], blocks)

    def binary(self) -> IO[bytes]:
        """The bytes, for a reader that seeks."""
        if self._unpack or not self._file.seekable():
            return io.BytesIO(b"".join(self._bytes))
        self._file.seek(0)
        return self._file

    def text(self) -> Iterator[Line]:
        """Blocks of whole lines parted by "\\n", each with the number of its first line."""
        if self._request.transpose:
            self._bytes = _few_enough_to_turn(self._bytes)
        ahead = list(islice(self._bytes, 16 if self._request.in_chunks else None))
        encoding = self._request.encoding or _encoding(ahead, self._request)
        if not (self._request.encoding or encoding.lower().startswith("utf")):
            advice = f"{option('encoding')} overrules this"
            self._request.note(f"read the text as {encoding}", advice)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        number, rest = 1, ""
        for block in chain((ahead.pop(0) for _ in range(len(ahead))), self._bytes, [b""]):
            try:
                piece = decoder.decode(block, not block).removeprefix("\ufeff")
            except UnicodeError as error:
                number += block.count(b"\n", 0, getattr(error, "start", 0))
                raise self._not_text(f"line {number} is not valid {encoding}") from None
            if "\0" in piece:
                number += piece.count("\n", 0, piece.index("\0"))
                raise self._not_text(f"line {number} holds a NUL byte")
            whole, end, tail = piece.rpartition("\n")
            limits.check_line(number, len(rest) + (piece.index("\n") if end else len(piece)))
            if end:
                yield number, rest + whole
                number, rest = number + count_lines(whole), ""
            rest += tail
        if rest:
            yield number, rest

    def _not_text(self, fault: str) -> DataError:
        advice = f"if it is text, name its encoding with {option('encoding', ...)}"
        return DataError(self._request.advised(fault, advice))

    def read(self, size: int = -1) -> bytes:
        """The file's own bytes, counted, for an unpacker."""
        data = self._file.read(size)
        self._packed += len(data)
        return data

    def _blocks(self) -> Iterator[bytes]:
        size = 0
        for block in self._unpacked() if self._unpack else iter(partial(self.read, BLOCK), b""):
            size = 0 if self._request.in_chunks else size + len(block)
            limits.check_size(size)
            yield block

    def _unpacked(self) -> Iterator[bytes]:
        """Blocks that were packed very tightly are held back, so a bomb is refused unparsed."""
        assert self._unpack
        held = []
        try:
            with self._unpack(self) as stream:
                while block := stream.read(BLOCK):
                    held.append(block)
                    limits.check_packing(len(held) * BLOCK, self._packed)
                    if len(held) * BLOCK <= limits.BOMB_RATIO * self._packed:
                        yield from held
                        self._packed, held = 0, []
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise DataError(f"the compressed file is damaged or cut short ({error})") from None
        yield from held


def _few_enough_to_turn(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Counts the lines that are not empty, as each will be a column."""
    rows = -_MOST_LINES_OF_HEADER
    for block in blocks:
        codes = np.frombuffer(block.replace(b"\0", b""), np.uint8)  # UTF-16 has NULs in between
        is_end = (codes == ord("\n")) | (codes == ord("\r"))
        rows += int(np.count_nonzero(is_end[1:] > is_end[:-1]))
        limits.check_turned(rows)
        yield block


def _encoding(blocks: list[bytes], request: Request) -> str:
    """What chardet makes of the bytes from the first that is not ASCII: no earlier one tells."""
    rest: Iterator[bytes] = dropwhile(bytes.isascii, blocks)
    telling = b"".join(islice(rest, 2)).lstrip(bytes(range(128)))
    # Offered more code pages, it takes the odd accent in a table of numbers for another alphabet.
    known = (*_UNICODE, request.code_page or "cp1252")
    encoding = chardet.detect(telling, include_encodings=known)["encoding"]
    if not encoding:
        advice = f"if it is text, give {option('encoding')}"
        raise DataError(request.advised("this is in no known format", advice))
    return encoding


def count_lines(text: str) -> int:
    """Several times as fast as `str.count`."""
    return 1 + int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def lines(blocks: Iterable[Line]) -> Iterator[Line]:
    """Each line with its number."""
    return chain.from_iterable(enumerate(block.split("\n"), first) for first, block in blocks)


def statements(blocks: Iterable[Line], comments: str) -> Iterator[Line]:
    """The lines, stripped, that are not empty and do not start with one of the `comments`."""
    return ((n, line.strip()) for n, line in lines(blocks) if line.lstrip()[:1] not in comments)


def in_chunks(rows: Iterable[Line], request: Request) -> Iterator[list[Line]]:
    return (list(chain(*chunk)) for chunk in request.chunks(batches(rows)))


def _length_of_a_row(row: Any) -> int:
    return 1 + len(row[1] if isinstance(row[1], str) else ",".join(row[1]))


def batches(
    rows: Iterable[Any], length: Callable[[Any], int] = _length_of_a_row
) -> Iterator[list[Any]]:
    """Lists of lines, rows of cells or records, that hold about a block of text each."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += length(row)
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
