"""Files of the Gene Expression Omnibus: their table, and what their header says of each sample."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain, pairwise
from operator import and_
from typing import NamedTuple

import numpy as np

from widemargin.io import numbers
from widemargin.io.columns import shown, some
from widemargin.io.dataset import DataError, Layout
from widemargin.io.grid import Dialect, plain_cell
from widemargin.io.request import Request
from widemargin.io.source import Line
from widemargin.io.table import RawTable
from widemargin.text import option

_INSTEAD = "download the series matrix, GSE..._series_matrix.txt.gz, from the series' page"
_BEGIN = re.compile(r'(?m)^"?!(?:series_matrix|dataset)_table_begin.*\n?')
_END = re.compile(r'\n"?!(?:series_matrix|dataset)_table_end.*')


class Trait(NamedTuple):
    """One characteristic of a sample, or of the other sample on a two-colour array."""

    tag: str
    value: str | None
    channel: str = "ch1"


Traits = dict[str, list[Trait]]  # by the sample's accession
Values = list[str | None]  # one for each sample


def kind_of(head: bytes) -> str | None:
    """Which of GEO's tables starts with these bytes, if any. Its other files are refused."""
    start = head[:4096].replace(b"\0", b"").lstrip(b'\xef\xbb\xbf\xff\xfe" \r\n')
    if start.startswith(b"!Series_"):
        return "series matrix"
    if re.search(rb"<MINiML\s", start):
        raise DataError(f"this is a GEO MINiML file, which is not read; {_INSTEAD}")
    if not re.match(rb"(?i)\^(database|dataset|series|platform|sample|annotation)\b", start):
        return None
    if b"^DATASET" in start:
        return "data set"
    raise DataError(f"this is a GEO SOFT file, of which only a GDS data set is read; {_INSTEAD}")


def table_of(blocks: Iterator[Line], traits: Traits) -> Iterator[Line]:
    """The lines of the table. What those above it say of the samples goes into `traits`."""
    above = []
    for first, block in blocks:
        begin = _BEGIN.search(block)
        above.append(block[: begin.start()] if begin else block)
        if begin:
            start = first + block.count("\n", 0, begin.end()), block[begin.end() :]
            break
    else:
        raise DataError("no line marks the table's beginning, so the file is cut short")
    header = "\n".join(above)
    traits |= _characteristics(header) or _subsets(header)
    lines = 0
    for first, block in chain([start], blocks):
        table, *below = _END.split(f"\n{block}", maxsplit=1)
        lines += table.rstrip().count("\n")
        if below and lines < 2:
            raise DataError(
                "the table is empty, as for most sequencing studies; the values are in the "
                "supplementary files on the series' page"
            )
        yield first, table[1:]
        if below:
            return


def _characteristics(header: str) -> Traits:
    """A series matrix has them in any order on its lines, so only their tags tell them apart."""
    lines = re.findall(r'(?m)^"?!Sample_(?:characteristics|geo_accession).*', header)
    accessions: list[str] = []
    found: dict[int, list[Trait]] = {}
    for name, *cells in Dialect("\t").reader(lines, strict=False):
        if "geo_accession" in name:
            accessions = [cell.strip() for cell in cells]
            continue
        channel = name.rpartition("_")[2]
        for place, cell in enumerate(cells):
            found.setdefault(place, []).extend(Trait(*pair, channel) for pair in _pairs(cell))
    names = dict(enumerate(accessions))
    return {
        names.get(p) or f"sample {p + 1}": own for p, own in found.items() if own or names.get(p)
    }


def _pairs(cell: str) -> Iterator[tuple[str, str | None]]:
    """The tags and values in a cell, as in "age: 61; status (0: well, 1: ill): 1"."""
    cell = cell.strip()
    outside = re.sub(r"\([^()]*\)", lambda brackets: "_" * len(brackets[0]), cell)
    if not (colon := re.search(r":(?:\s|$)", outside) or re.search(r"(?<=[^\W\d]):", outside)):
        yield from [("trait", plain_cell(cell))] if cell else []
        return
    later = re.compile(r"[;,][^:;,]+:(?:\s|$)").finditer(outside, colon.end())
    tags = [(-1, colon.end()), *(tag.span() for tag in later), (len(cell), 0)]
    for (start, middle), (end, _) in pairwise(tags):
        yield cell[start + 1 : middle].strip(": \t"), plain_cell(cell[middle:end])


def _subsets(header: str) -> Traits:
    """A data set lists the samples that have each value of each type."""
    traits: Traits = {}
    for subset in header.split("^SUBSET")[1:]:
        said = dict(re.findall(r"(?m)^!subset_(\w+) = (.*)", subset))
        trait = Trait(said.get("type", "trait").strip(), plain_cell(said.get("description", "")))
        for sample in re.findall(r"[^,\s]+", said.get("sample_id", "")):
            traits.setdefault(sample, []).append(trait)
    return traits


def sheet_of(traits: Traits, table: RawTable, request: Request) -> tuple[RawTable, Request]:
    """The characteristics as a sheet of labels, and the request with the target among them."""
    samples = list(traits)
    if {*samples}.isdisjoint(table.names) and len(samples) == len(table.names) - 1:
        samples = table.names[1:]
    spellings: dict[str, str] = {}
    for trait in chain.from_iterable(traits.values()):
        spellings.setdefault(trait.tag.casefold(), trait.tag)
    asked = {str(name).casefold() for name in (*request.targets, request.groups)}
    columns: dict[str, Values] = {}
    for folded, tag in spellings.items():
        own = [[t for t in sample if t.tag.casefold() == folded] for sample in traits.values()]
        columns |= (found := _columns_of(tag, own))
        if tag not in found and folded in asked:
            choices = [f"{shown(name)} has {some(_distinct(v)[:3])}" for name, v in found.items()]
            raise DataError(f"samples have several {shown(tag)}; name one: {'; '.join(choices)}")
    cells: list[Values] = [[*samples], *columns.values()]
    values = np.column_stack([numbers.parse([cell or "" for cell in c]) for c in cells])
    layout, lines = Layout("tsv", header=True, decimal="."), np.arange(len(samples)) + 2
    names = ["GEO accession", *columns]
    sheet = RawTable(layout, names, values, lambda at: [cells[p] for p in at], lines, "column")
    if request.target is not None:
        return sheet, request
    if request.like:
        known = any(sheet.find(column.name) is not None for column in request.like.labels)
        return sheet, replace(request, target=None if known else False)
    varied = [n for n, v in columns.items() if len(_distinct(v)) > 1 and n.casefold() not in asked]
    if len(varied) != 1:
        choice = some(varied or list(columns))
        request.note(f"{option('target')} can name a characteristic of the samples: {choice}")
    return sheet, replace(request, target=varied[0] if len(varied) == 1 else False)


def _columns_of(tag: str, samples: list[list[Trait]]) -> dict[str, Values]:
    """One column named `tag` if each sample has one value of its own, and else one for each place.

    A value that every sample has beside another is no sample's own. Such is a reference, whichever
    channel it is in.
    """
    counts = [Counter(trait.value for trait in sample if trait.value) for sample in samples]
    common = reduce(and_, counts)
    if any(len(count) > 1 for count in counts) and any(count - common for count in counts):
        counts = [count - common for count in counts]
    if all(len(count) <= 1 for count in counts):
        return {tag: [next(iter(count), None) for count in counts]}
    columns: dict[str, Values] = {}
    channels = sorted({trait.channel for sample in samples for trait in sample})
    for channel in channels:
        name = f"{tag} {channel}" if len(channels) > 1 else tag
        lists = [[trait.value for trait in s if trait.channel == channel] for s in samples]
        if len({*map(len, lists)}) > 1 or len(lists[0]) == 1:  # No place has one meaning.
            columns[name] = ["; ".join(_distinct(values)) or None for values in lists]
        else:
            places = enumerate(zip(*lists, strict=True), 1)
            columns |= {f"{name} {place}": list(values) for place, values in places}
    return columns


def _distinct(values: Values) -> list[str]:
    return sorted(set(filter(None, values)))
