"""Sequences of DNA, RNA or amino acids: their k-mers, and the letters themselves."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from widemargin.io.limits import MAX_LETTERS
from widemargin.preparation.encoder import (
    Encoder,
    TrainingColumn,
    bad_cell,
    counts_of,
    refuse_long_cells,
    texts_of,
)
from widemargin.preparation.tally import Tally, Treatment
from widemargin.structured.distances import LETTER, Component, Distance, GappedKmers, WeightedDegree

# The features, and so the model format, have a place for each of so many letters.
MOST_LETTERS = MAX_LETTERS
_GAPS = "-.*"
_DEGREE = 5
# In longer sequences nearly every word occurs, and gaps cost far more than they tell.
_LONGEST_FOR_GAPS = 1000
_LONGEST_ALIGNED = 2000
_BLOCK_LETTERS = 2**20


class _Alphabet(NamedTuple):
    """An `ambiguous` letter is in no k-mer. Those that are counted have up to `longest` letters."""

    name: str
    letters: str
    ambiguous: str
    longest: int


_ALPHABETS = {
    alphabet.letters: alphabet
    for alphabet in (
        _Alphabet("DNA", "ACGT", "NRYSWKMBDHVX", 6),
        _Alphabet("RNA", "ACGU", "NRYSWKMBDHVX", 6),
        _Alphabet("protein", "ACDEFGHIKLMNPQRSTVWY", "XBZJUO", 3),
    )
}
_DNA, _RNA, _PROTEIN = _ALPHABETS
# Amino acids that often stand in for one another (Murphy, Wallqvist and Levy 2000).
_ALIKE = "LVIM", "C", "A", "G", "ST", "P", "FYW", "EDNQ", "KR", "H"
_CLASSES = tuple(k for letter in _PROTEIN for k, some in enumerate(_ALIKE) if letter in some)

# Spaces may part blocks of ten letters, or lines. Prose has them far more often.
_SPELLING = re.compile(r"(?:[A-Za-z*.-]{10,}+\s++)*+[A-Za-z*.-]++")
_NAMED = re.compile(r"(?i)(?<!con)seq(?!uenc(?:ed|er|ing))|peptide|protein|epitope|cdr3|[dr]na\b")
_DECLARED = re.compile(r"(?i)seq|sequence|peptide")  # the whole name, as FASTA's column has
_NAMES_OTHER_THINGS = re.compile(r"(?i)(?:^|[\W_])(?:id|code|name|by|key|ref)$")
_FEWEST_LETTERS, _FEWEST_IF_NAMED, _FEWEST_IF_DECLARED, _LOOKED_AT = 8, 5, 3, 200

_EMPTY = Treatment("took {} left empty as a sequence without letters")


@dataclass(frozen=True, eq=False)
class Sequences(Encoder):
    """The features are the k-mers' counts, an indicator of each letter at the first `aligned`
    places, the logarithm of the length, and the sequence itself, for the kernels that read it.

    `length` is the mean in training. Where nearly all were of one length, that is `aligned`.
    """

    column: str
    letters: str
    length: float
    aligned: int

    holds = "sequences"
    is_sparse = is_structured = True

    def __post_init__(self) -> None:
        has_lengths = self.length > 0 and 0 <= self.aligned <= _LONGEST_ALIGNED
        if not (self.letters in _ALPHABETS and has_lengths):
            raise ValueError("the sequences' alphabet or length is not valid")

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        return column.is_varied_text and _letters_of(column) is not None

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        letters = _letters_of(column)
        assert letters
        lengths = np.array([len(each) for each in _cleaned(column.cells, letters) if each])
        [(usual, count)] = Counter(lengths.tolist()).most_common(1)
        is_aligned = count >= 0.9 * len(lengths) and usual <= _LONGEST_ALIGNED
        return cls(column.name, letters, float(lengths.mean()), usual if is_aligned else 0)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def findings(self) -> list[str]:
        return [f"{self._alphabet.name} sequences, compared by their k-mers: {self.column}"]

    @property
    def width(self) -> int:
        return self._count_kmers() + self.aligned * len(self.letters) + 1 + MOST_LETTERS

    @property
    def feature_names(self) -> list[str]:
        places = (f"letter {place + 1}" for place in range(MOST_LETTERS))
        return [f"{self.column}: {name}" for name in [*self.terms.values(), "length", *places]]

    @property
    def terms(self) -> dict[int, str]:
        names = ["".join(word) for k in self._sizes for word in product(self.letters, repeat=k)]
        names += [f"{each} at {at + 1}" for at in range(self.aligned) for each in self.letters]
        return dict(enumerate(names))

    @property
    def components(self) -> list[Component]:
        span, size = (self.width - MOST_LETTERS, self.width), len(self.letters)
        kernels: dict[str, list[Distance]] = {
            "composition": [Distance(0, self._count_kmers(), 1.0)],
            "length": [Distance(span[0] - 1, span[0], 1 / 3)],
        }
        if self.length <= _LONGEST_FOR_GAPS or self.aligned:
            kernels["letters in their places"] = [WeightedDegree(*span, 1.0, size, _DEGREE)]
        if self.length <= _LONGEST_FOR_GAPS and self.letters == _PROTEIN:
            exact = [GappedKmers(*span, 1 / 6, size, k, 6) for k in (1, 2, 3)]
            alike = GappedKmers(*span, 1 / 8, len(_ALIKE), 1, 6, classes=_CLASSES)
            kernels["gapped k-mers"] = [*exact, *(replace(alike, size=k) for k in (1, 2, 3, 4))]
        elif self.length <= _LONGEST_FOR_GAPS:
            kernels["gapped k-mers"] = [GappedKmers(*span, 0.5, size, 6, 10, self.letters == _DNA)]
        return [Component(f"the {name} of {self.column}", each) for name, each in kernels.items()]

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        sequences = _cleaned(table[self.column], self.letters)
        tally.add(_EMPTY, sequences.count(""), self.column)
        step = 1 + _BLOCK_LETTERS // max(map(len, [*sequences, " "]))
        blocks = [
            self._features(sequences[at : at + step]) for at in range(0, len(sequences), step)
        ]
        return sparse.vstack([sparse.csr_matrix((0, self.width)), *blocks], format="csr")

    @property
    def _alphabet(self) -> _Alphabet:
        return _ALPHABETS[self.letters]

    @property
    def _sizes(self) -> range:
        return range(1, self._alphabet.longest + 1)

    def _count_kmers(self) -> int:
        return sum(len(self.letters) ** k for k in self._sizes)

    def _features(self, sequences: list[str]) -> sparse.csr_matrix:
        """The k-mers of each size have an even share of a unit squared length."""
        count, size = len(sequences), len(self.letters)
        numbers = np.full(128, size)
        numbers[list(self.letters.encode())] = range(size)
        letters = numbers[np.frombuffer("".join(sequences).encode(), np.uint8)]
        starts = np.cumsum([0, *map(len, sequences)])
        rows = np.repeat(np.arange(count), np.diff(starts))
        places = np.arange(len(letters)) - starts[rows]

        known = np.where(letters < size, letters, -1)
        words, blocks = known, []
        for k in self._sizes:  # `words` are the k-mers that end at each letter, or -1
            counts = counts_of(rows, words, (count, size**k))
            blocks.append(normalize(counts, copy=False) / np.sqrt(len(self._sizes)))
            before = np.where(places > 0, np.roll(words, 1), -1)
            words = np.where((before >= 0) & (known >= 0), before * size + known, -1)
        if self.aligned:
            at = np.where((known >= 0) & (places < self.aligned), places * size + known, -1)
            blocks.append(counts_of(rows, at, (count, self.aligned * size)) / np.sqrt(self.aligned))
        lengths = np.log((1 + np.diff(starts)[:, None]) / (1 + self.length))
        blocks.append(sparse.csr_matrix(lengths / 4))
        whole = sparse.csr_matrix(((1 + letters) * LETTER, places, starts), (count, MOST_LETTERS))
        return sparse.hstack([*blocks, whole], format="csr")


def _letters_of(column: TrainingColumn) -> str | None:
    """The alphabet, if these are sequences. Names and codes have far more of B, J, O, U and Z."""
    texts, name = column.examples(_LOOKED_AT), str(column.name)
    is_named, is_declared = _NAMED.search(name), _DECLARED.fullmatch(name)
    spelled = [text.upper() for text in texts if _SPELLING.fullmatch(text)]
    if not spelled or len(spelled) < (0.5 if is_declared else 0.9) * len(texts):
        return None
    if _NAMES_OTHER_THINGS.search(name) or 2 * sum(map(str.istitle, texts)) > len(texts):
        return None
    counts = Counter("".join(text[:_LONGEST_FOR_GAPS] for text in spelled))
    total = sum(count for letter, count in counts.items() if letter.isalpha())
    fewest = _FEWEST_IF_NAMED if is_named else _FEWEST_LETTERS
    if total < (_FEWEST_IF_DECLARED if is_declared else fewest) * len(spelled):
        return None

    def share(letters: str) -> float:
        return sum(counts[letter] for letter in letters) / total

    is_ambiguous = share("ACGTUNRYSWKMBDHV") >= 0.99 and share("ACGTUN") >= 0.7
    if is_ambiguous or (share("ACGTUN") >= 0.9 and share("ACGTU") >= 0.5):
        return _RNA if counts["U"] > counts["T"] else _DNA
    is_varied = sum(letter in counts for letter in _PROTEIN) >= (5 if is_named else 15)
    return _PROTEIN if is_varied and share("BJOUZ") <= (0.1 if is_declared else 0.02) else None


def _cleaned(cells: pd.Series, letters: str) -> list[str]:
    """In capitals and without spaces, and with T and U as one. Raises for any other letter."""
    alphabet = _ALPHABETS[letters]
    sequences = ["".join(text.split()).upper() for text in texts_of(cells)]
    refuse_long_cells(cells, sequences, MOST_LETTERS, "letters")
    if letters != _PROTEIN:
        other = "U" if letters == _DNA else "T"
        sequences = [each.replace(other, letters[-1]) for each in sequences]
    foreign = re.compile(f"[^{re.escape(letters + alphabet.ambiguous + _GAPS)}]")
    for row, sequence in enumerate(sequences):
        if found := foreign.search(sequence):
            fault = f"has {found[0]!r} at place {found.start() + 1:,}"
            raise bad_cell(cells, row, f"{fault}, which is no letter of {alphabet.name}")
    return sequences
