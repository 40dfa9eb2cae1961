"""`read`: telling a file's format, and handing it to that format's reader."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import chain, dropwhile, islice
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from widemargin.io import (
    arff,
    delimited,
    excel,
    frames,
    geo,
    libsvm,
    limits,
    matrices,
    parquet,
    samples,
    tabular,
    ts,
)
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.request import Request
from widemargin.io.source import Source
from widemargin.io.table import RawTable
from widemargin.io.windows import windows_of
from widemargin.options import Options
from widemargin.options.catalogue import FORMATS, ReadOptions
from widemargin.options.checks import refusal
from widemargin.options.declaration import with_options
from widemargin.text import option

# A reader gives Datasets, or RawTables whose target and kinds of column are yet to be settled.
_TEXT_READERS: dict[str, Any] = {"arff": arff.read, "libsvm": libsvm.read, "ts": ts.read}
_BINARY_READERS = {"xlsx": excel.read, "parquet": parquet.read}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}


@with_options
def read(path: str | os.PathLike[str] | pd.DataFrame, **keywords: Unpack[ReadOptions]) -> Dataset:
    """Read a data file: CSV, TSV, xlsx, Parquet, ARFF, LIBSVM, UCR or .ts, compressed or not.

    `target=False` says that the file has no labels.

    Parameters
    ----------
    path : str, path or DataFrame
        The file, or "sample:digits" or another set that scikit-learn ships.
    {options}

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
    (dataset,) = _datasets(_request(path, keywords, in_chunks=False))
    return dataset


@with_options
def read_chunks(
    path: str | os.PathLike[str] | pd.DataFrame, **keywords: Unpack[ReadOptions]
) -> Iterator[Dataset]:
    """As `read`, a few megabytes at a time, for a file of any size.

    Without `like`, the first chunk settles the columns' types and the index base for the rest.

    Parameters
    ----------
    path : str, path or DataFrame
        The file.
    {options}

    Examples
    --------
    >>> sum(len(chunk) for chunk in read_chunks("sample:iris"))
    150
    """
    return _datasets(_request(path, keywords, in_chunks=True))


def _request(path: Any, keywords: ReadOptions, in_chunks: bool) -> Request:
    options = Options.of(ReadOptions, keywords)
    if not isinstance(options.like, Layout | None):
        raise refusal("like", "a Dataset's layout", options.like)
    target = options.target  # a data frame's columns may have other names, but a file's may not
    is_position = isinstance(target, Integral) and not isinstance(target, bool) and target != 0
    if not (is_position or target is False or isinstance(target, str | None)):
        raise refusal("target", "a name or a position from 1", target)
    return Request(path, **options.given(ReadOptions), in_chunks=in_chunks, takes_options=True)


def _datasets(request: Request) -> Iterator[Dataset]:
    told = None
    with _opened(request) as source:
        for dataset in _shaped(source, request):
            layout = replace(dataset.layout, encoding=request.encoding)
            yield replace(dataset, layout=layout, notes=tuple(request.notes)[told:])
            told = len(request.notes)
        if told is None:
            raise DataError("there are no rows of data")


def _shaped(source: Source | None, request: Request) -> Iterator[Dataset]:
    """The file's rows, turned, joined to their labels or cut into windows, as was asked."""
    if request.sheet is not None and not (source and _format(source, request) == "xlsx"):
        sheet = option("sheet", request.sheet)
        raise excel.NoSuchSheet(f"this is no workbook, so it has no {sheet}")
    if source and (kind := geo.kind_of(source.head)):
        request.note(f"read as a GEO {kind}, with a sample in each column")
        request.transpose, request.format = True, "tsv"
    if request.is_log:
        return windows_of(map(_as_table, _parts(source, request)), request)
    if not request.transpose and request.labels is None:
        return tabular.datasets(_parts(source, request), request)
    return tabular.datasets(*_samples(source, request))


def _samples(source: Source | None, request: Request) -> tuple[list[RawTable], Request]:
    """A table with a sample in each row and its labels, and the request that finds them there."""
    request.in_chunks = False
    turned = replace(request, like=None, header=request.header is not False, target=False)
    traits: geo.Traits = {}
    table = _as_table(next(_parts(source, turned if request.transpose else request, traits), None))
    sheet = None
    if request.labels is not None:
        sheet = _sheet_of_labels(request)
    elif any(traits.values()):
        sheet, request = geo.sheet_of(traits, table, request)
    table = matrices.transposed(table, sheet, request) if request.transpose else table
    if sheet:
        table, request = matrices.joined(table, sheet, request)
    elif request.target is None and not request.like:
        request = replace(request, target=matrices.label_row(table, request) or False)
    return [table], request


def _sheet_of_labels(request: Request) -> RawTable:
    code_page = request.encoding or request.code_page
    own = Request(request.labels, missing=request.missing, code_page=code_page)
    with _opened(own) as source:
        sheet = _as_table(next(_parts(source, own), None))
    for note in own.notes:
        request.note(f"in the sheet of labels: {note}")
    return sheet


def _as_table(part: Any) -> RawTable:
    if not (isinstance(part, RawTable) and isinstance(part.numbers, np.ndarray)):
        raise DataError("these options are for a table, not for series, sparse rows or no rows")
    return part


@contextmanager
def _opened(request: Request) -> Iterator[Source | None]:
    """The file, if there is one. A DataError in the block gets its name."""
    is_file = request.name and not os.fspath(request.path).startswith("sample:")
    try:
        with open(request.path, "rb") if is_file else nullcontext() as file:
            if file and not request.in_chunks:
                limits.check_size(os.fstat(file.fileno()).st_size)
            yield Source(file, request) if file else None
    except DataError as error:
        name = request.path if request.name else "the data frame"
        raise type(error)(f"{name}: {error}") from error.__cause__


def _format(source: Source, request: Request) -> str | None:
    """The format that was stated, or the binary one that the file's first bytes show."""
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError("this is an old .xls or an encrypted workbook; save it as xlsx or CSV")
    return request.format or _SIGNATURES.get(source.head[:4])


def _parts(
    source: Source | None, request: Request, traits: geo.Traits | None = None
) -> Iterator[Any]:
    if not request.name:
        limits.check_turned(len(request.path) if request.transpose else 0)
        return frames.read(pd.DataFrame(request.path), request)
    if source is None:
        return iter([samples.read(os.fspath(request.path).removeprefix("sample:"))])
    format = _format(source, request)
    if format in _BINARY_READERS:
        return _BINARY_READERS[format](source.binary(), request)
    blocks = source.text()
    if geo.kind_of(source.head):
        blocks = geo.table_of(blocks, {} if traits is None else traits)
    # Two blocks, as the first may hold only a title over very long lines.
    head = list(islice(dropwhile(lambda block: not block[1].strip(), blocks), 2)) or [(1, "")]
    first = head[0][0], "\n".join(text for _, text in head)
    format = format or _text_format(first[1].split("\n"), request)
    return _TEXT_READERS.get(format, delimited.read)(chain([first], blocks), request)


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
