"""FASTA: a line that starts with ">" names each sequence, whose letters follow on any lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from widemargin.io import limits
from widemargin.io.columns import shown
from widemargin.io.dataset import DataError
from widemargin.io.records import CLASS, Entry
from widemargin.io.request import Request
from widemargin.io.source import Line, statements
from widemargin.text import option

_LETTERS = re.compile(r"[A-Za-z*.-]*")
_NO_LETTER = re.compile(r"[^A-Za-z*.-]")
_NUMBERING = re.compile(r"^\d+\s|\s")  # as in a sequence that was copied from GenBank
_FIRST_LOOK = 10_000


def recognises(head: list[str]) -> bool:
    """A table's first heading may start with ">" too, but letters alone do not follow it."""
    lines = (line for _, line in statements([(1, "\n".join(head[:100]))], ";#"))
    if not next(lines, "").startswith(">"):
        return False
    letters = next((line for line in lines if not line.startswith(">")), "")
    return bool(_LETTERS.fullmatch(_NUMBERING.sub("", letters)[:20]))


def entries(blocks: Iterable[Line]) -> Iterator[Entry]:
    """A sequence's name is the first word after the ">"."""
    start, name, parts, length = 0, "", list[str](), 0
    for number, line in chain(statements(blocks, ";#"), [(0, ">")]):
        if line.startswith(">"):
            if start:
                yield Entry(start, name, "".join(parts), {})
            start, name, parts, length = number, [*line[1:].split(maxsplit=1), ""][0], [], 0
            continue
        letters = _NUMBERING.sub("", line)
        if not start:
            raise DataError(f"line {number}: FASTA starts with a line such as '>name'")
        if found := _NO_LETTER.search(letters):
            raise DataError(f"line {number}: {shown(found[0])} is no letter of a sequence")
        parts.append(letters)
        length += len(letters)
        if length > limits.MAX_LETTERS:
            raise DataError(
                f"line {start}: the sequence {shown(name)} is longer than the limit of "
                f"{limits.MAX_LETTERS:,} letters"
            )


def with_names_as_classes(found: Iterator[Entry], request: Request) -> Iterator[Entry]:
    """Some files have each sequence's class in the place of its name, which then recurs."""
    first = list(islice(found, _FIRST_LOOK if request.in_chunks else None))
    names, like = {entry.name for entry in first}, request.like
    if len(names) > 1 and 4 * len(names) <= len(first) and (not like or like.target):
        request.note("the sequences' names recur, and are taken as their labels")
        label = like.target.name if like and like.target else CLASS
        return (entry._replace(fields={label: entry.name}) for entry in chain(first, found))
    if not like:
        request.note(
            "FASTA has no labels",
            f"name a sheet of them with {option('labels', ...)}, or give a file for each class",
        )
    return chain(first, found)
