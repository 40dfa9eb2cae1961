"""`read`: telling a file's format, and handing it to that format's reader."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain, dropwhile, islice
from numbers import Integral
from typing import Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from widemargin.io import (
    arff,
    delimited,
    excel,
    fasta,
    frames,
    geo,
    libsvm,
    limits,
    matrices,
    parquet,
    records,
    samples,
    sdf,
    tabular,
    ts,
)
from widemargin.io.dataset import DataError, Dataset, Layout
from widemargin.io.faults import CellError
from widemargin.io.records import ClassFiles
from widemargin.io.request import Request
from widemargin.io.source import Line, Source, lines
from widemargin.io.table import RawTable
from widemargin.io.windows import windows_of
from widemargin.options import Options
from widemargin.options.catalogue import FORMATS, ReadOptions
from widemargin.options.checks import refusal
from widemargin.options.declaration import with_options
from widemargin.text import option

Readable: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame

# A reader gives Datasets, or RawTables whose target and kinds of column are yet to be settled.
_TEXT_READERS: dict[str, Any] = {"arff": arff.read, "libsvm": libsvm.read, "ts": ts.read}
_RECORD_READERS = {"fasta": fasta.entries, "sdf": sdf.entries}
_BINARY_READERS = {"xlsx": excel.read, "parquet": parquet.read}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}


@with_options
def read(path: Readable, **keywords: Unpack[ReadOptions]) -> Dataset:
    """Read a data file: CSV, TSV, xlsx, Parquet, ARFF, LIBSVM, UCR, .ts, FASTA or SDF.

    It may be compressed. `target=False` says that the file has no labels.

    Parameters
    ----------
    path : str, path, list of those, or DataFrame
        The file, or "sample:digits" or another set that scikit-learn ships. A list or a folder of
        FASTA or SDF files has one for each class.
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
    ((150, 4), array(['setosa', 'setosa', 'setosa'], dtype=object))
    """
    (dataset,) = _datasets(_request(path, keywords, in_chunks=False))
    return dataset


@with_options
def read_chunks(path: Readable, **keywords: Unpack[ReadOptions]) -> Iterator[Dataset]:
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


def located(error: CellError, path: str | os.PathLike[str]) -> str:
    """The refusal, by the line that the cell is on. Only a text file can be searched for that."""
    whole_cell = re.compile(rf"(?<![^\s,;|\"']){re.escape(error.cell[:1000])}(?![^\s,;|\"'])")
    is_found = whole_cell.search if len(error.cell) <= 1000 else lambda line: error.cell in line
    if os.path.isfile(path) and not isinstance(path, ClassFiles):
        with suppress(ValueError), _opened(Request(path, in_chunks=True)) as source:
            for number, line in lines(source.text() if source else ()):
                if number >= error.row and is_found(line):
                    return error.at(f"line {number}")
    return str(error)


def _request(path: Any, keywords: ReadOptions, in_chunks: bool) -> Request:
    options = Options.of(ReadOptions, keywords)
    if not isinstance(options.like, Layout | None):
        raise refusal("like", "a Dataset's layout", options.like)
    # A data frame's columns may have other names, but a file's may not.
    for target in options.target if isinstance(options.target, list) else [options.target]:
        is_position = isinstance(target, Integral) and not isinstance(target, bool) and target != 0
        if not (is_position or target is False or isinstance(target, str | None)):
            raise refusal("target", "a name or a position from 1", target)
    path = ClassFiles.of(path) or path
    return Request(path, **options.given(ReadOptions), in_chunks=in_chunks, takes_options=True)


def _datasets(request: Request) -> Iterator[Dataset]:
    told, are_classes = None, isinstance(request.path, ClassFiles)
    with nullcontext() if are_classes else _opened(request) as source:
        for dataset in _by_class(request) if are_classes else _shaped(source, request):
            layout = replace(dataset.layout, encoding=request.encoding)
            yield replace(dataset, layout=layout, notes=tuple(request.notes)[told:])
            told = len(request.notes)
        if told is None:
            raise DataError("there are no rows of data")


def _by_class(request: Request) -> Iterator[Dataset]:
    """The records of several files as one table, with each file's name as its label."""
    if request.labels is not None or request.transpose or request.is_log:
        raise DataError("with a file for each class, there are no other labels, and no reshaping")
    request.allow_only("each file is a class")
    found: dict[str, list[records.Entry]] = {}
    for path in request.path.paths:
        own = replace(request, path=path)
        with _opened(own) as source:
            assert source
            format, blocks = _text_blocks(source, own)
            if format not in _RECORD_READERS or {*found} - {format}:
                raise DataError("give one file of data, or one for each class, all FASTA or SDF")
            label = records.class_of(path)
            entries = list(records.with_class(_RECORD_READERS[format](blocks), label))
            if not entries:
                raise DataError("there are no rows of data")
            found.setdefault(format, []).extend(entries)
    [(format, entries)] = found.items()
    request.note("each file is a class, which is named after it")
    request.target = request.target if request.target is False else records.CLASS
    return tabular.datasets(records.tables(entries, format, request), request)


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
    format, blocks = _text_blocks(source, request, traits)
    if format not in _RECORD_READERS:
        return _TEXT_READERS.get(format, delimited.read)(blocks, request)
    entries = _RECORD_READERS[format](blocks)
    if format == "fasta" and request.labels is None and request.target is not False:
        entries = fasta.with_names_as_classes(entries, request)
    return records.tables(entries, format, request)


def _text_blocks(
    source: Source, request: Request, traits: geo.Traits | None = None
) -> tuple[str, Iterator[Line]]:
    """A text file's format, and its lines."""
    blocks = source.text()
    if geo.kind_of(source.head):
        blocks = geo.table_of(blocks, {} if traits is None else traits)
    # Two blocks, as the first may hold only a title over very long lines.
    head = list(islice(dropwhile(lambda block: not block[1].strip(), blocks), 2)) or [(1, "")]
    first = head[0][0], "\n".join(text for _, text in head)
    return request.format or _text_format(first[1].split("\n"), request), chain([first], blocks)


def _text_format(head: list[str], request: Request) -> str:
    start = next((line.strip().lower() for line in head if line.lstrip()[:1] not in "#%"), "")
    if re.match(r"@(relation|attribute)\s", start) or ".arff" in request.name:
        return "arff"
    if re.match(r"@(problemname|timestamps|missing|univariate|classlabel|targetlabel)\s", start):
        return "ts"
    if request.name.removesuffix(".gz").endswith(".ts"):
        return "ts"
    if sdf.recognises(head):
        return "sdf"
    if fasta.recognises(head):
        return "fasta"
    if libsvm.recognises(head, request):
        return "libsvm"
    if re.match(r'\[?\s*\{\s*("|$)|\[$|<[?!]?[a-z]+[ >]', start):
        raise DataError(f"this looks like JSON or markup; the formats are {', '.join(FORMATS)}")
    return "csv"
