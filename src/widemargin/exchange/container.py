"""The bytes of a model file: a signature, a line of JSON, raw arrays and a checksum.

Nothing is compressed, so a file never takes much more memory than its size.
docs/reference/model-file.md is the specification.
"""

import hashlib
import json
import math
import os
import re
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from widemargin import __version__
from widemargin.io import ModelFileError

SIGNATURE = b"widemargin model "
VERSION = 2
LONGEST_HEADER = 128 * 2**20
PLAIN_DTYPE = re.compile(r"[<|](b1|[iu][1248]|f[248]|[US][1-9]\d{0,7}|[Mm]8\[\w{1,2}\])")

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Contents(NamedTuple):
    """JSON values, and the arrays that they refer to by position."""

    model: Any
    arrays: list[np.ndarray]
    written_by: str = __version__
    version: int = VERSION


def write(file: BinaryIO, contents: Contents) -> None:
    arrays = [np.asarray(a, a.dtype.newbyteorder("<"), order="C") for a in contents.arrays]
    header = {
        "written_by": contents.written_by,
        "model": contents.model,
        "arrays": [{"dtype": array.dtype.str, "shape": array.shape} for array in arrays],
    }
    header_line = json.dumps(header, allow_nan=False).encode() + b"\n"
    if len(header_line) > LONGEST_HEADER:
        raise ValueError(f"the model's names and words take over {LONGEST_HEADER >> 20} MB")
    checksum = hashlib.sha256()
    for part in b"%s%d\n" % (SIGNATURE, VERSION), header_line, *map(_bytes_of, arrays):
        checksum.update(part)
        file.write(part)
    file.write(checksum.digest())


def read(file: Any) -> Contents:
    first_line = file.readline(64)
    version = _version(first_line)
    header_line = file.readline(LONGEST_HEADER)
    if len(header_line) == LONGEST_HEADER and not header_line.endswith(b"\n"):
        raise ModelFileError(f"the header is over the limit of {LONGEST_HEADER >> 20} MB")
    if not header_line.endswith(b"\n"):
        raise ModelFileError("the model file is truncated: it ends inside its header")
    try:
        header = json.loads(header_line)
        model, written_by = header["model"], str(header["written_by"])
        layouts = [_layout(**array) for array in header["arrays"]]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ModelFileError("the model file is corrupt: its header cannot be read") from error
    _check_size(file, sum(math.prod(shape) * dtype.itemsize for shape, dtype in layouts))

    checksum = hashlib.sha256(first_line + header_line)
    arrays = [np.empty(shape, dtype) for shape, dtype in layouts]
    for buffer in map(_bytes_of, arrays):
        file.readinto(buffer)
        checksum.update(buffer)
    if file.read() != checksum.digest():
        raise ModelFileError("the model file is corrupt or was edited: its checksum is wrong")
    return Contents(model, arrays, written_by, version)


def _bytes_of(array: np.ndarray) -> Any:
    return array.reshape(-1).view(np.uint8).data


def _version(first_line: bytes) -> int:
    match = re.fullmatch(rb"([1-9]\d*)\n", first_line.removeprefix(SIGNATURE))
    if not match:
        raise ModelFileError("the model file is truncated or corrupt in its first line")
    if int(match[1]) > VERSION:
        raise ModelFileError(
            f"the model file has format version {int(match[1])}, newer than the {VERSION} that "
            f"widemargin {__version__} reads; upgrade widemargin"
        )
    return int(match[1])


def _layout(dtype: str, shape: list[int]) -> tuple[list[int], np.dtype]:
    sizes_are_sound = type(shape) is list and all(type(n) is int and 0 <= n < 2**40 for n in shape)
    if not (PLAIN_DTYPE.fullmatch(dtype) and sizes_are_sound):
        raise ValueError(f"an array of {dtype} and shape {shape}")
    return shape, np.dtype(dtype)


def _check_size(file: Any, array_bytes: int) -> None:
    """Believe the header's shapes only if the file is that long."""
    position = file.tell()
    expected, size = position + array_bytes + _CHECKSUM_BYTES, file.seek(0, os.SEEK_END)
    file.seek(position)
    if size != expected:
        state = "truncated" if size < expected else "corrupt"
        raise ModelFileError(f"the model file is {state}: it has {size:,} bytes, not {expected:,}")
