"""Files of named records, FASTA and SDF, as tables; and several of them, one for each class."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from widemargin.io import frames
from widemargin.io.dataset import Column, DataError
from widemargin.io.request import Request
from widemargin.io.source import batches
from widemargin.io.table import RawTable

CLASS = "class"
_ENDING = re.compile(r"(?i)\.(fa|fasta|fas|fna|faa|ffn|fsa|sdf|sd)(\.(gz|bz2|xz))?$")


class Entry(NamedTuple):
    """One record: its first line, its name, its sequence or SMILES, and any other `fields`."""

    line: int
    name: str
    content: str
    fields: dict[str, str]


@dataclass(frozen=True)
class ClassFiles(os.PathLike[str]):
    """FASTA or SDF files, each of which holds one class and is named after it."""

    paths: tuple[str, ...]

    @classmethod
    def of(cls, given: Any) -> Self | None:
        """From a list of such files, or a folder of them. None for anything else."""
        if isinstance(given, cls):
            return given
        if isinstance(given, str | os.PathLike) and os.path.isdir(given):
            names = sorted(name for name in os.listdir(given) if not name.startswith("."))
            given = [os.path.join(given, name) for name in names if _ENDING.search(name)]
        are_paths = isinstance(given, list | tuple) and given and all(map(_is_such_a_file, given))
        return cls(tuple(map(os.fspath, given))) if are_paths else None

    def __fspath__(self) -> str:
        return self.paths[0]

    def __str__(self) -> str:
        return ", ".join(self.paths)


def _is_such_a_file(path: Any) -> bool:
    """Texts to learn from are strings too, but they do not all end as these files do."""
    return isinstance(path, os.PathLike) or (isinstance(path, str) and bool(_ENDING.search(path)))


def class_of(path: str) -> str:
    name = Path(path).name
    return _ENDING.sub("", name) if _ENDING.search(name) else Path(path).stem


def tables(entries: Iterable[Entry], format: str, request: Request) -> Iterator[RawTable]:
    """The content is the first column. The first chunk settles which others follow.

    A field that most records lack comes early, so that it is not the default target.
    """
    names: list[str] = []
    for chunk in request.chunks(batches(entries, lambda entry: len(entry.content) + 100)):
        some = [entry for batch in chunk for entry in batch]
        if not names:
            counts = Counter(name for entry in some for name in entry.fields)
            fields = sorted(counts, key=lambda name: 2 * counts[name] > len(some))
            names = [_name_of_the_content(format, fields, request), *fields]
        rows = [[entry.content, *map(entry.fields.get, names[1:])] for entry in some]
        table = frames.table_of(pd.DataFrame(rows, columns=names, dtype=object))
        table.numbers[:, 0] = np.inf  # whatever they spell: NAN is three amino acids
        yield replace(
            table,
            layout=replace(table.layout, format=format),
            lines=np.array([entry.line for entry in some]),
            line_word="line",
            declared={0: Column(names[0], "string")},
            origins=pd.DataFrame({"sample": [entry.name for entry in some]}, dtype=object),
        )


def with_class(entries: Iterable[Entry], label: str) -> Iterator[Entry]:
    """As the last field."""
    for entry in entries:
        if CLASS in entry.fields:
            raise DataError(f"line {entry.line}: the record has a {CLASS!r} of its own")
        yield entry._replace(fields=entry.fields | {CLASS: label})


def _name_of_the_content(format: str, fields: Sequence[str], request: Request) -> str:
    """A model that learnt from a table may have had another name for it."""
    usual, columns = (
        "sequence" if format == "fasta" else "smiles",
        request.like and request.like.columns,
    )
    absent = [c.name for c in columns or () if c.kind == "string" and c.name not in fields]
    name = absent[0] if len(absent) == 1 and absent[0] not in request.strings else usual
    return name or usual
