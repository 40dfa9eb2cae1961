"""`read`: telling a file's format, and handing it to that format's reader."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from widemargin.io import arff, delimited, excel, libsvm, limits, parquet, samples, tabular, ts
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.request import FORMATS, Request, Target
from widemargin.io.source import Source

# A reader gives Datasets, or Tables whose target and kinds of column are yet to be settled.
_TEXT_READERS: dict[str, Any] = {"arff": arff.read, "libsvm": libsvm.read, "ts": ts.read}
_BINARY_READERS = {"xlsx": excel.read, "parquet": parquet.read}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}


def read(
    path: str | os.PathLike[str],
    *,
    target: Target = None,
    format: str | None = None,
    like: Layout | None = None,
    date_order: str | None = None,
    strings: Sequence[str] = (),
    encoding: str | None = None,
    header: bool | str | None = None,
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
    encoding : str, optional
        Such as "cp1250". By default, Unicode or Windows-1252 is told from the bytes.
    header : bool, "yes" or "no", optional
        Whether a table starts with a row of names. By default it is told from the content.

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
    (dataset,) = _datasets(Request(**locals()))
    return dataset


def read_chunks(
    path: str | os.PathLike[str],
    *,
    target: Target = None,
    format: str | None = None,
    like: Layout | None = None,
    date_order: str | None = None,
    strings: Sequence[str] = (),
    encoding: str | None = None,
    header: bool | str | None = None,
) -> Iterator[Dataset]:
    """As `read`, a few megabytes at a time, for a file of any size.

    Without `like`, the first chunk settles the columns' types and the index base for the rest.

    Examples
    --------
    >>> sum(len(chunk) for chunk in read_chunks("sample:iris"))
    150
    """
    return _datasets(Request(**locals(), in_chunks=True))


def _datasets(request: Request) -> Iterator[Dataset]:
    told = None
    try:
        for dataset in tabular.datasets(_parts(request), request):
            layout = replace(dataset.layout, encoding=request.encoding)
            yield replace(dataset, layout=layout, notes=tuple(request.notes)[told:])
            told = len(request.notes)
        if told is None:
            raise DataError("there are no rows of data")
    except DataError as error:
        raise DataError(f"{request.path}: {error}") from error.__cause__


def _parts(request: Request) -> Iterator[Any]:
    if (path := os.fspath(request.path)).startswith("sample:"):
        yield samples.read(path.removeprefix("sample:"))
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
        yield from _TEXT_READERS.get(format, delimited.read)(chain([first], text), request)


def _text_format(head: list[str], request: Request) -> str:
    start = next((line.strip().lower() for line in head if line.lstrip()[:1] not in "#%"), "")
    if re.match(r"@(relation|attribute)\s", start) or ".arff" in request.name:
        return "arff"
    if re.match(r"@(problemname|timestamps|missing|univariate|classlabel|targetlabel)\s", start):
        return "ts"
    if request.name.removesuffix(".gz").endswith(".ts"):
        return "ts"
    if libsvm.recognises(head, request):
        return "libsvm"
    if re.match(r'\[?\s*\{\s*("|$)|\[$|<[?!]?[a-z]+[ >]', start):
        raise DataError(f"this looks like JSON or markup; the formats are {', '.join(FORMATS)}")
    return "csv"
