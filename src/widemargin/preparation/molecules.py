"""Molecules, from SMILES: counts of their substructures, and descriptors. RDKit reads them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.io.limits import MAX_SMILES
from widemargin.io.sdf import rdkit_chem
from widemargin.preparation.encoder import (
    Encoder,
    TrainingColumn,
    bad_cell,
    refuse_long_cells,
    texts_of,
)
from widemargin.preparation.tally import Tally, Treatment
from widemargin.structured.distances import Component, Coordinates, MinMax

FINGERPRINTS = "circular", "pharmacophore", "atom pair", "torsion"
# RDKit's names. They and the fingerprints are part of the model format.
_PROPERTIES = (
    "amw", "lipinskiHBA", "lipinskiHBD", "NumRotatableBonds", "NumHBD", "NumHBA", "NumHeavyAtoms",
    "NumHeteroatoms", "NumAmideBonds", "FractionCSP3", "NumRings", "NumAromaticRings",
    "NumAliphaticRings", "NumSaturatedRings", "NumHeterocycles", "NumAromaticHeterocycles",
    "NumSaturatedHeterocycles", "NumAliphaticHeterocycles", "NumSpiroAtoms", "NumBridgeheadAtoms",
    "labuteASA", "tpsa", "CrippenClogP", "CrippenMR", "chi0v", "chi1v", "chi2v", "chi0n", "chi1n",
    "chi2n", "hallKierAlpha", "kappa1", "kappa2",
)  # fmt: skip
_SURFACES = {"PEOE_VSA": 14, "SMR_VSA": 10, "SlogP_VSA": 12}
DESCRIPTORS = [*_PROPERTIES, *(f"{k}{n + 1}" for k, bins in _SURFACES.items() for n in range(bins))]
_FARTHEST = 4.0  # standard deviations, to which a descriptor is drawn in
# Each fingerprint's weight in the kernel, and that of the descriptors.
_WEIGHT, _WEIGHT_OF_DESCRIPTORS = 0.11, 0.06
_FEWEST_TO_NAME = 3  # molecules that have a substructure
_REMEMBERED = 100_000  # molecules, since every fold needs them again

_ATOM = r"\[\d*[A-Za-z*][\w@+:-]*\]|Br|Cl|[BCNOPSFIbcnops*]"
_SMILES = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[-=#$:/\\.()%\d]|->|<-)*+")
_BRACKETS, _RING = re.compile(r"\[.*?\]"), re.compile(r"%\d\d|\d")
_STRUCTURE = re.compile(r"[(=#\[]|\d.*[A-Za-z].*[A-Za-z]\d")  # a branch, a bond or a ring
_FEWEST_ATOMS, _LOOKED_AT = 4, 200

_EMPTY = Treatment("took {} left empty as a molecule without atoms")


class _Description(NamedTuple):
    """For each fingerprint, the substructures' numbers and their counts; and the descriptors."""

    keys: list[np.ndarray]
    counts: list[np.ndarray]
    descriptors: np.ndarray


@dataclass(frozen=True, eq=False)
class Molecules(Encoder):
    """Each fingerprint is its `keys`' counts, and then the count of all others, over its `size`.

    The descriptors follow. `fragments` are some of the first fingerprint's keys, as SMILES.
    """

    column: str
    keys: list[np.ndarray]
    sizes: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    fragments: list[str]

    holds = "molecules"
    note = "molecules, as counts of their substructures and as descriptors"
    is_sparse = is_structured = True

    def __post_init__(self) -> None:
        shapes = len(self.keys), *self.sizes.shape, *self.centre.shape, *self.spread.shape
        expected = (len(FINGERPRINTS),) * 2 + (len(DESCRIPTORS),) * 2
        if shapes != expected or len(self.fragments) != len(self.keys[0]):
            raise ValueError("the fingerprints or descriptors of the molecules do not match")

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        """By their spelling, which takes no RDKit."""
        if column.is_undeclared_text and "smiles" in str(column.name).lower():
            firsts = [text.split()[0] for text in column.examples(_LOOKED_AT)]
            return len(firsts) > 2 and 2 * sum(map(_is_spelled_as_smiles, firsts)) >= len(firsts)
        if not column.is_varied_text:
            return False
        texts = column.examples(_LOOKED_AT)
        spelled = [text for text in texts if _is_spelled_as_smiles(text)]
        if len(spelled) < 0.7 * len(texts):
            return False
        atoms = np.mean([len(re.findall(_ATOM, text)) for text in spelled])
        has_structure = np.mean([bool(_STRUCTURE.search(text[:100])) for text in spelled])
        return bool(atoms >= _FEWEST_ATOMS and has_structure >= 0.3)

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        smiles = [each for each in canonical_smiles(column.cells) if each]
        described = [_described(each) for each in smiles]
        keys, sizes = [], []
        for k in range(len(FINGERPRINTS)):
            keys.append(np.unique(np.concatenate([each.keys[k] for each in described])))
            sizes.append(np.mean([np.square(each.counts[k]).sum() for each in described]))
        descriptors = np.array([each.descriptors for each in described])
        spread = descriptors.std(axis=0)
        spread[spread <= 1e-9 * np.abs(descriptors).max(axis=0)] = np.inf
        fragments = _fragments(smiles, described, keys[0])
        lengths = np.sqrt((len(FINGERPRINTS) + 1) * np.maximum(sizes, 1))
        return cls(column.name, keys, lengths, descriptors.mean(axis=0), spread, fragments)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def width(self) -> int:
        return sum(len(keys) + 1 for keys in self.keys) + len(DESCRIPTORS)

    @property
    def feature_names(self) -> list[str]:
        pairs = zip(FINGERPRINTS, self.keys, strict=True)
        names = [f"{kind} {key}" for kind, keys in pairs for key in [*keys.tolist(), "other"]]
        return [f"{self.column}: {name}" for name in [*names, *DESCRIPTORS]]

    @property
    def terms(self) -> dict[int, str]:
        return {place: fragment for place, fragment in enumerate(self.fragments) if fragment}

    @property
    def components(self) -> list[Component]:
        ends = np.cumsum([0, *(len(keys) + 1 for keys in self.keys)]).tolist()
        distances = [
            *(MinMax(start, stop, _WEIGHT) for start, stop in pairwise(ends)),
            Coordinates(ends[-1], self.width, _WEIGHT_OF_DESCRIPTORS),
        ]
        return [Component(f"the substructures and descriptors of {self.column}", distances)]

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        """Each of the five blocks has about a fifth of a row's unit squared length."""
        smiles = canonical_smiles(table[self.column])
        tally.add(_EMPTY, smiles.count(""), self.column)
        if not smiles:
            return sparse.csr_matrix((0, self.width))
        described, blocks = [_described(each) for each in smiles], []
        for k, (keys, size) in enumerate(zip(self.keys, self.sizes, strict=True)):
            found = np.concatenate([each.keys[k] for each in described])
            counts = np.concatenate([each.counts[k] for each in described]).astype(float)
            rows = np.repeat(np.arange(len(smiles)), [len(each.keys[k]) for each in described])
            places = pd.Index(keys).get_indexer(found) % (len(keys) + 1)
            shape = len(smiles), len(keys) + 1
            blocks.append(sparse.csr_matrix((counts, (rows, places)), shape) / size)
        scores = (np.array([each.descriptors for each in described]) - self.centre) / self.spread
        length = np.sqrt((len(FINGERPRINTS) + 1) * len(DESCRIPTORS))
        blocks.append(sparse.csr_matrix(scores.clip(-_FARTHEST, _FARTHEST) / length))
        return sparse.hstack(blocks, format="csr")


def canonical_smiles(cells: pd.Series) -> list[str]:
    """One spelling for each molecule, and "" for an empty cell. Raises for an invalid one."""
    texts = texts_of(cells)
    refuse_long_cells(cells, texts, MAX_SMILES, "characters")
    rdkit_chem(f"the molecules in column {cells.name!r}")
    smiles = []
    for row, text in enumerate(texts):
        spelling = _canonical(text)
        if spelling is None:
            raise bad_cell(cells, row, f"is no valid SMILES{_fault(text)}")
        smiles.append(spelling)
    return smiles


def scaffolds(cells: pd.Series) -> list[str]:
    """Each molecule's rings and what links them (Bemis and Murcko 1996). Without rings, itself."""
    smiles = canonical_smiles(cells)
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    found = {each: MurckoScaffoldSmiles(mol=_molecule(each)) or each for each in set(smiles)}
    return [found[each] for each in smiles]


def _is_spelled_as_smiles(text: str) -> bool:
    """Its brackets pair up, and each ring that it opens is closed. An extension may follow."""
    text = text.partition(" |")[0]
    if not _SMILES.fullmatch(text) or text.count("(") != text.count(")"):
        return False
    rings = Counter(_RING.findall(_BRACKETS.sub("", text)))
    return all(count % 2 == 0 for count in rings.values())


def _molecule(smiles: str, sanitize: bool = True) -> Any:
    """None if it is invalid. By default, RDKit would take all after a space for a name."""
    from rdkit import Chem, rdBase

    if not (smiles.isascii() and smiles.isprintable()):  # RDKit would pass over such characters
        return None
    parameters: Any = Chem.SmilesParserParams()
    parameters.parseName, parameters.sanitize = False, sanitize
    parameters.removeHs = sanitize
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles, parameters)


@lru_cache(maxsize=_REMEMBERED)
def _canonical(text: str) -> str | None:
    from rdkit import Chem

    molecule = _molecule(text)
    if molecule is None:
        return None
    if ":" in text:  # the numbers that map a reaction's atoms are no part of a molecule
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
    smiles = Chem.MolToSmiles(molecule)
    return smiles if smiles == text or _molecule(smiles) is not None else text


def _fault(text: str) -> str:
    """Why a molecule that is spelled rightly cannot exist."""
    from rdkit import Chem, rdBase

    molecule = _molecule(text, sanitize=False)
    with rdBase.BlockLogs():
        problems = Chem.DetectChemistryProblems(molecule) if molecule else []
    return f" ({' '.join(problems[0].Message().split())})" if problems else ""


@cache
def _generators() -> list[Any]:
    from rdkit.Chem import rdFingerprintGenerator as kinds

    roles = kinds.GetMorganFeatureAtomInvGen()
    return [
        kinds.GetMorganGenerator(radius=2, includeChirality=True),
        kinds.GetMorganGenerator(radius=2, atomInvariantsGenerator=roles),
        kinds.GetAtomPairGenerator(),
        kinds.GetTopologicalTorsionGenerator(),
    ]


@lru_cache(maxsize=_REMEMBERED)
def _described(smiles: str) -> _Description:
    from rdkit import rdBase
    from rdkit.Chem import rdMolDescriptors

    molecule = _molecule(smiles)
    with rdBase.BlockLogs():
        found = [g.GetSparseCountFingerprint(molecule).GetNonzeroElements() for g in _generators()]
        values = list(rdMolDescriptors.Properties(list(_PROPERTIES)).ComputeProperties(molecule))
        for name in _SURFACES:
            values += getattr(rdMolDescriptors, f"{name}_")(molecule)
    return _Description(
        [np.fromiter(counts, np.uint64) for counts in found],
        [np.fromiter(counts.values(), np.float32) for counts in found],
        np.nan_to_num(values, posinf=0, neginf=0),
    )


def _fragments(smiles: list[str], described: list[_Description], keys: np.ndarray) -> list[str]:
    """Each circular substructure, from its central atom outwards; or "" for a rare one."""
    owners = np.repeat(np.arange(len(smiles)), [len(each.keys[0]) for each in described])
    found = np.concatenate([each.keys[0] for each in described])
    _, firsts, counts = np.unique(found, return_index=True, return_counts=True)
    names: dict[int, str] = {}
    is_common = counts >= _FEWEST_TO_NAME
    for owner, wanted in pd.Series(keys[is_common]).groupby(owners[firsts[is_common]]):
        names |= _spelled(smiles[owner], wanted.tolist())
    return [names.get(key, "") for key in keys.tolist()]


def _spelled(smiles: str, keys: list[int]) -> dict[int, str]:
    from rdkit import Chem
    from rdkit.Chem.rdFingerprintGenerator import AdditionalOutput

    molecule, output, names = _molecule(smiles), AdditionalOutput(), {}
    output.AllocateBitInfoMap()
    _generators()[0].GetSparseCountFingerprint(molecule, additionalOutput=output)
    origins = output.GetBitInfoMap()
    for key in keys:
        centre, radius = origins[key][0]
        bonds = list(Chem.FindAtomEnvironmentOfRadiusN(molecule, radius, centre))
        ends = [molecule.GetBondWithIdx(bond) for bond in bonds]
        atoms = {centre, *(b.GetBeginAtomIdx() for b in ends), *(b.GetEndAtomIdx() for b in ends)}
        names[key] = Chem.MolFragmentToSmiles(
            molecule, list(atoms), bonds or None, rootedAtAtom=centre, allHsExplicit=not bonds
        )
    return names
