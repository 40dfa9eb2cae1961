"""SHA-256 of data, by which a reader can tell that it is the same."""

import hashlib
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.records import ClassFiles


def of_files(sources: Iterable[Any]) -> dict[str, str]:
    """By name, for those of the sources that are files. A pipe cannot be read again."""
    checksums = {}
    for source in sources:
        files = ClassFiles.of(source)
        for path in files.paths if files else [source]:
            if isinstance(path, str | os.PathLike) and os.path.isfile(path):
                with open(path, "rb") as file:
                    checksums[os.fspath(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def of_values(*arrays: Any) -> str:
    """Of tables, arrays, sparse matrices and lists of series, however they lie in memory."""
    digest = hashlib.sha256()
    for array in arrays:
        for part in _parts(array):
            digest.update(repr(part.shape).encode())
            if part.dtype.kind in "biuf":
                digest.update(np.where(part == part, part, np.nan).astype("<f8").tobytes())
            else:
                digest.update(repr([str(cell) for cell in part.ravel()]).encode(errors="replace"))
    return digest.hexdigest()


def _parts(array: Any) -> Iterable[np.ndarray]:
    if sparse.issparse(array):
        return array.indptr, array.indices, array.data
    if isinstance(array, pd.DataFrame):
        return (column.to_numpy() for _, column in array.items())
    return map(np.asarray, array if isinstance(array, list) else [array])
