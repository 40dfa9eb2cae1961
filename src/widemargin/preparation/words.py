"""What is free text, and what its words are."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from widemargin.io.spelling import as_text
from widemargin.preparation.encoder import Encoder, TrainingColumn
from widemargin.preparation.sparse_rows import tf_idf
from widemargin.preparation.tally import Tally

_LOOKED_AT = 4000  # distinct texts, to tell free text by
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[^\W\d]{2,}")
CONTACT = re.compile(rf"{EMAIL.pattern}|\d(?:[ ()./-]{{0,2}}\d){{6,}}")  # or seven digits or more


@dataclass(frozen=True, eq=False)
class Words(Encoder):
    """The TF-IDF of lower-cased words alone. Earlier releases' models hold it, for `NGrams`."""

    column: str
    vocabulary: list[str]
    idf: np.ndarray

    holds = "free text"
    is_sparse = True

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.vocabulary),):
            raise ValueError("the word weights do not match the vocabulary")

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column}: {word}" for word in self.vocabulary]

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        counter = CountVectorizer(analyzer=_words, vocabulary=self.vocabulary, dtype=np.float64)
        counts = sparse.csr_matrix(counter.transform(as_text(table[self.column])))
        return tf_idf(counts, self.idf[counts.indices])


def is_free_text(column: TrainingColumn) -> bool:
    if not column.is_undeclared_text or not any(map(WORD.search, column.distinct)):
        return False
    words = np.mean([_count_words(text) for text in column.examples(_LOOKED_AT)])
    is_varied = len(column.distinct) > column.filled / 2
    return bool((is_varied and words >= 2) or (len(column.distinct) > 50 and words >= 4))


def _count_words(text: str) -> int:
    """Hyphens and dots split words, but do not make a phrase of "AB-12-x"."""
    return len(WORD.findall(text)) if " " in text or not text.isascii() else 1


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())
