"""`read`: telling a file's format, and handing it to that format's reader."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from widemargin.io import arff, dates, delimited, excel, libsvm, limits, parquet, samples, ts
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.source import Request, Source

_TEXT_READERS = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "ucr": delimited.read,
    "arff": arff.read,
    "libsvm": libsvm.read,
    "ts": ts.read,
}
_BINARY_READERS = {"xlsx": excel.read, "parquet": parquet.read}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_ALIASES = {"svmlight": "libsvm", "excel": "xlsx"}
FORMATS = (*_TEXT_READERS, *_BINARY_READERS)

Target = str | int | Literal[False] | None


def read(
    path: str | os.PathLike[str],
    *,
    target: Target = None,
    format: str | None = None,
    like: Layout | None = None,
    date_order: str | None = None,
    strings: Sequence[str] = (),
) -> Dataset:
    """Read a data file: CSV, TSV, xlsx, Parquet, ARFF, LIBSVM, UCR or .ts, compressed or not.

    Parameters
    ----------
    path : str or path
        The file, or "sample:digits" or another set that scikit-learn ships.
    target : str, int or False, optional
        The target's name, or its position counted from 1 (from the end if negative). False means
        that there is none. By default it is the last column, or where the format puts it.
    format : str, optional
        One of "csv", "tsv", "ucr", "arff", "libsvm", "ts", "xlsx" and "parquet". By default it is
        told from the content.
    like : Layout, optional
        The `layout` of the training data. Its columns are then found by name and typed as they
        were there, its index base applies, and the labels may be absent.
    date_order : "dmy", "mdy" or "ymd", optional
        How to read dates such as 01/02/24. By default the column itself must show it.
    strings : sequence of str, optional
        The names of features to keep as text, whatever they look like.

    Returns
    -------
    Dataset
        The rows `X`, their labels `y`, and `notes` on what was inferred.

    Raises
    ------
    ValueError
        If the file is malformed, ambiguous or past a limit. The message names the cause.

    Examples
    --------
    >>> data = read("sample:iris")
    >>> data.X.shape, data.y[:3]
    ((150, 4), array([0, 0, 0]))
    """
    (dataset,) = _datasets(path, format, target, like, date_order, strings, in_chunks=False)
    return dataset


def read_chunks(
    path: str | os.PathLike[str],
    *,
    target: Target = None,
    format: str | None = None,
    like: Layout | None = None,
    date_order: str | None = None,
    strings: Sequence[str] = (),
) -> Iterator[Dataset]:
    """As `read`, a few megabytes at a time, for a file of any size.

    Without `like`, the first chunk settles the columns' types and the index base for the rest.

    Examples
    --------
    >>> sum(len(chunk) for chunk in read_chunks("sample:iris"))
    150
    """
    return _datasets(path, format, target, like, date_order, strings, in_chunks=True)


def _datasets(
    path: str | os.PathLike[str],
    format: str | None,
    target: Target,
    like: Layout | None,
    date_order: str | None,
    strings: Sequence[str],
    in_chunks: bool,
) -> Iterator[Dataset]:
    path = os.fspath(path)
    if format is not None:
        format = _ALIASES.get(format.lower(), format.lower())
        if format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    if target is True or (target == 0 and target is not False):
        raise ValueError(f"target must be a name or a position counted from 1, not {target}")
    if date_order not in (None, *dates.ORDERS):
        raise ValueError(f"the date order must be dmy, mdy or ymd, not {date_order!r}")
    strings = [strings] if isinstance(strings, str) else strings
    request = Request(os.path.basename(path), format, target, like, in_chunks, date_order, strings)
    is_empty, told = True, 0
    try:
        for dataset in _from_path(path, request):
            yield replace(dataset, notes=tuple(request.notes)[told:])
            is_empty, told = False, len(request.notes)
        if is_empty:
            raise DataError("there are no rows of data")
    except DataError as error:
        raise DataError(f"{path}: {error}") from error.__cause__


def _from_path(path: str, request: Request) -> Iterator[Dataset]:
    if path.startswith("sample:"):
        yield from samples.read(path.removeprefix("sample:"), request)
        return
    with open(path, "rb") as file:
        if not request.in_chunks:
            limits.check_size(os.fstat(file.fileno()).st_size)
        source = Source(file, request)
        if source.head.startswith(b"\xd0\xcf\x11\xe0"):
            raise DataError("this is an old .xls or an encrypted workbook; save it as xlsx or CSV")
        format = request.format or _SIGNATURES.get(source.head[:4])
        if format in _BINARY_READERS:
            yield from _BINARY_READERS[format](source.binary(), request)
            return
        text = source.text()
        first = next(text, (1, ""))
        format = format or _text_format(first[1].split("\n"), request)
        yield from _TEXT_READERS[format](chain([first], text), request)


def _text_format(head: list[str], request: Request) -> str:
    start = next((line.strip().lower() for line in head if line.lstrip()[:1] not in "#%"), "")
    if re.match(r"@(relation|attribute)\s", start) or ".arff" in request.name.lower():
        return "arff"
    if re.match(r"@(problemname|timestamps|missing|univariate|classlabel|targetlabel)\s", start):
        return "ts"
    if request.name.lower().removesuffix(".gz").endswith(".ts"):
        return "ts"
    if libsvm.recognises(head, request):
        return "libsvm"
    if re.match(r'\[?\s*\{\s*("|$)|\[$|<[?!]?[a-z]+[ >]', start):
        raise DataError(f"this looks like JSON or markup; the formats are {', '.join(FORMATS)}")
    return "csv"
