"""SDF: molecules, each with named values. RDKit reads them, and they become SMILES."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from widemargin.io import limits
from widemargin.io.dataset import DataError
from widemargin.io.records import Entry
from widemargin.io.source import Line, lines

_COUNTS = re.compile(r"[ \d]{6}.*V[23]000\s*")
_FIELD = re.compile(r"(?m)^>[^<\n]*<([^>\n]+)>.*\n?((?:.*\S.*\n?)*)")
_END_OF_ATOMS = re.compile(r"(?m)^M  END.*")
_MOST_LINES = 4 * limits.MAX_SMILES  # of one molecule's atoms and bonds


def rdkit_chem(what: str) -> Any:
    """The module `rdkit.Chem`, or else a refusal that says what to install."""
    try:
        from rdkit import Chem
    except ImportError:
        raise DataError(
            f"reading {what} needs RDKit: `pip install 'widemargin[molecules]'`"
        ) from None
    return Chem


def recognises(head: list[str]) -> bool:
    """The fourth line counts the atoms. A file that has lost an empty line is still SDF."""
    return any(_COUNTS.fullmatch(line) for line in head[:5])


def entries(blocks: Iterable[Line]) -> Iterator[Entry]:
    rdkit_chem("SDF")
    record: list[Line] = []
    for number, line in chain(lines(blocks), [(0, "$$$$")]):
        if line.strip() != "$$$$":
            record.append((number, line))
            continue
        if any(text.strip() for _, text in record):
            yield _entry(record[0][0], [text for _, text in record])
        record = []


def _entry(start: int, record: list[str]) -> Entry:
    """A field of SMILES would only repeat the molecule, and is left out."""
    from rdkit import Chem, rdBase

    counts = next((at for at, line in enumerate(record[:8]) if _COUNTS.fullmatch(line)), 3)
    name = record[counts - 3].strip() if 3 <= counts < len(record) else ""
    block, *rest = _END_OF_ATOMS.split("\n".join(["", "", "", *record[counts:]]), maxsplit=1)
    if block.count("\n") > _MOST_LINES:
        raise DataError(f"line {start}: the molecule is past the limit of {_MOST_LINES:,} lines")
    # The second line says whether the coordinates are 3D, and so give the stereochemistry.
    header = record[counts - 2] if 2 <= counts < len(record) else ""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromMolBlock(f"\n{header}{block[1:]}M  END\n") if rest else None
    if molecule is None:
        raise DataError(f"line {start}: the record that starts here is no valid molecule")
    found = {key.strip(): " ".join(value.split()) for key, value in _FIELD.findall(rest[0])}
    fields = {key: value for key, value in found.items() if "smiles" not in key.lower()}
    return Entry(start, name or f"line {start}", Chem.MolToSmiles(molecule), fields)
