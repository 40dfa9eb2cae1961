"""Free text: the TF-IDF of its words, of pairs of them, and of the pieces of its words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.caches import cache_of
from widemargin.io.limits import MAX_TEXT
from widemargin.io.spelling import as_text
from widemargin.preparation.encoder import Encoder, TrainingColumn, counts_of, refuse_long_cells
from widemargin.preparation.pretrained import Pretrained
from widemargin.preparation.sparse_rows import inverse_frequencies, tf_idf
from widemargin.preparation.tally import Tally
from widemargin.preparation.words import CONTACT, WORD, is_free_text
from widemargin.structured.distances import NEARLY_LINEAR, Component, Coordinates, Distance

_TOKEN = re.compile(rf"{WORD.pattern}|\S")  # a mark of punctuation is a word too
_MAY_HOLD_A_CONTACT = re.compile(r"[@\d]")
_START = "^^"  # a word before every text, which no text can spell
# These, and the tokens, are part of the model format.
_SIZES, _LONGEST_WORD = (3, 4, 5), 30  # of pieces, and of a word that is cut into them
_MOST_TERMS = 2**18  # of each of the three sorts


class _Tokens(NamedTuple):
    """Some texts' distinct `words`, each token's row and place among those, and their pieces."""

    words: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    pieces: np.ndarray
    piece_counts: sparse.csr_matrix  # by text and piece

    def pairs(self, places: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The row and the code of each pair of neighbours, given the words' places among `size`."""
        first, second = places[self.codes[:-1]], places[self.codes[1:]]
        is_pair = (np.diff(self.rows) == 0) & (first >= 0) & (second >= 0)
        return self.rows[1:][is_pair], (first * size + second)[is_pair]


@dataclass(frozen=True, eq=False)
class NGrams(Encoder):
    """Text is lower-cased. Terms that training never saw are passed over.

    A pair is first × len(words) + second, and is kept if two rows have it. So a model does not
    spell out its texts. `idf` is that of the words, the pairs and the pieces, in that order.
    The numbers of any `pretrained` encoder follow them.
    """

    column: str
    words: list[str]
    pairs: np.ndarray
    pieces: list[str]
    idf: np.ndarray
    keeps_contacts: bool = False
    pretrained: Pretrained | None = None

    holds = "free text"
    note = "free text, as the TF-IDF of its words, their pairs and their pieces"
    is_sparse = is_structured = True

    def __post_init__(self) -> None:
        terms = len(self.words) + len(self.pairs) + len(self.pieces)
        is_coded = self.pairs.dtype.kind == "i" and np.all(self.pairs < len(self.words) ** 2)
        if not (is_coded and self.idf.shape == (terms,)):
            raise ValueError("the word weights do not match the vocabulary")

    @classmethod
    def recognises(cls, column: TrainingColumn) -> bool:
        return is_free_text(column)

    @classmethod
    def learn(cls, column: TrainingColumn, scaling: str) -> Self:
        """Unless the column is trusted, e-mail addresses and phone numbers in it give no words."""
        refuse_long_cells(column.cells, column.texts, MAX_TEXT, "characters")
        tokens, rows = _tokens(tuple(column.texts), column.is_trusted), len(column.texts)
        counts = counts_of(tokens.rows, tokens.codes, (rows, len(tokens.words)))
        words, of_words = _commonest(tokens.words, counts, 1)

        pair_rows, codes = tokens.pairs(_places(tokens.words, words), len(words))
        places, distinct = pd.factorize(codes)
        counts = counts_of(pair_rows, places, (rows, len(distinct)))
        pairs, of_pairs = _commonest(distinct, counts, 2)

        pieces, of_pieces = _commonest(tokens.pieces, tokens.piece_counts, 1)
        idf = inverse_frequencies(np.concatenate([of_words, of_pairs, of_pieces]), rows)
        return cls(column.name, words.tolist(), pairs, pieces.tolist(), idf, column.is_trusted)

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def width(self) -> int:
        return len(self.idf) + (self.pretrained.width if self.pretrained else 0)

    @property
    def feature_names(self) -> list[str]:
        pieces = (f"[{piece}]" for piece in self.pieces)
        encoded = (f"encoded {k + 1}" for k in range(self.width - len(self.idf)))
        return [f"{self.column}: {name}" for name in chain(self.terms.values(), pieces, encoded)]

    @property
    def terms(self) -> dict[int, str]:
        words = ["(start)" if word == _START else word for word in self.words]
        pairs = (divmod(code, len(words)) for code in self.pairs.tolist())
        return dict(enumerate([*words, *(f"{words[a]} {words[b]}" for a, b in pairs)]))

    @property
    def components(self) -> list[Component]:
        name, distances = "n-grams", [Distance(0, self.width, 1.0)]
        if self.pretrained:
            name = "n-grams and the encoding"
            distances = [
                Distance(0, len(self.idf), 0.5),
                Coordinates(len(self.idf), self.width, 0.5),
            ]
        words = [Distance(0, len(self.words), NEARLY_LINEAR)]
        return [
            Component(f"the {name} of {self.column}", distances),
            Component(f"the words of {self.column}", words, is_spare=True),
        ]

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        texts = as_text(table[self.column])
        refuse_long_cells(table[self.column], texts, MAX_TEXT, "characters")
        features = _features(self, tuple(texts))
        if not self.pretrained:
            return features.copy()
        encoded = self.pretrained.embed(_as_kept(texts, self.keeps_contacts))
        return sparse.hstack([features, sparse.csr_matrix(encoded)], format="csr")


@lru_cache(maxsize=2)  # training prepares the same rows several times over
def _features(encoder: NGrams, texts: tuple[str, ...]) -> sparse.csr_matrix:
    """The words and pairs have half of a row's unit squared length, and the pieces half."""
    tokens = _tokens(texts, encoder.keeps_contacts)
    words, pairs, pieces = _indexes(encoder)
    places = _places(tokens.words, words)
    pair_rows, codes = tokens.pairs(places, len(encoder.words))
    whole = sparse.hstack(
        [
            counts_of(tokens.rows, places[tokens.codes], (len(texts), len(encoder.words))),
            counts_of(pair_rows, _places(codes, pairs), (len(texts), len(encoder.pairs))),
        ],
        format="csr",
    )
    places = _places(tokens.pieces, pieces)
    known = counts_of(np.arange(len(places)), places, (len(places), len(encoder.pieces)))
    parts = (tokens.piece_counts @ known).tocsc().tocsr()  # the quickest way to sort them
    blocks = zip([whole, parts], np.split(encoder.idf, [whole.shape[1]]), strict=True)
    halves = [tf_idf(block, idf[block.indices]) if block.nnz else block for block, idf in blocks]
    return sparse.hstack(halves, format="csr") * np.sqrt(0.5)


def _indexes(encoder: NGrams) -> list[pd.Index]:
    """Of its words, pairs and pieces. Hashing them takes far longer than encoding one text."""
    kept = cache_of(encoder)
    if not kept:
        words, pieces = (pd.Index(terms, dtype=object) for terms in (encoder.words, encoder.pieces))
        indexes = [words, pd.Index(encoder.pairs), pieces]
        for index in indexes:  # pandas hashes on first use, which two threads must not share
            index.get_indexer(index[:1])
        kept["indexes"] = indexes
    return kept["indexes"]


def _as_kept(texts: Iterable[str], keeps_contacts: bool) -> list[str]:
    if keeps_contacts:
        return list(texts)
    return [CONTACT.sub(" ", text) if _MAY_HOLD_A_CONTACT.search(text) else text for text in texts]


@lru_cache(maxsize=2)  # a column is learnt, and then applied to the same rows
def _tokens(texts: tuple[str, ...], keeps_contacts: bool) -> _Tokens:
    cleaned = _as_kept(texts, keeps_contacts)
    rows, codes, words = _flattened([[_START, *_TOKEN.findall(text.lower())] for text in cleaned])
    owners, places, pieces = _flattened([_pieces(word) for word in words])
    by_text = counts_of(rows, codes, (len(texts), len(words)))
    by_word = counts_of(owners, places, (len(words), len(pieces)))
    return _Tokens(words, rows, codes, pieces, by_text @ by_word)


def _pieces(word: str) -> list[str]:
    if len(word) > _LONGEST_WORD or word == _START:
        return []
    padded = f" {word} "
    return [padded[at : at + size] for size in _SIZES for at in range(len(padded) - size + 1)]


def _flattened(lists: list[list[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's list, and its place among the distinct items; and those."""
    known: dict[str, int] = {}  # pandas would take a text to end at a zero character
    codes = [known.setdefault(item, len(known)) for item in chain.from_iterable(lists)]
    owners = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
    return owners, np.array(codes, dtype=np.intp), np.array(list(known), dtype=object)


def _places(terms: np.ndarray, known: Any) -> np.ndarray:
    """Where each term is among the known ones, or -1."""
    index = known if isinstance(known, pd.Index) else pd.Index(known, dtype=terms.dtype)
    return index.get_indexer(pd.Index(terms, dtype=terms.dtype))


def _commonest(terms: np.ndarray, counts: Any, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The terms that enough rows have, sorted so as to hide the texts; and how many have each."""
    rows_with = np.bincount(counts.indices, minlength=len(terms))
    order = np.array(sorted(range(len(terms)), key=terms.tolist().__getitem__), dtype=np.intp)
    order = order[rows_with[order] >= least]
    kept = order[np.sort(np.argsort(-rows_with[order], kind="stable")[:_MOST_TERMS])]
    return terms[kept], rows_with[kept]
