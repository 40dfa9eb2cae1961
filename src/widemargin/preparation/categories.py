"""Nominal columns: one indicator for each category."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.preparation.notes import UNSEEN, Tally

_TIMES_RARER_A_SLIP = 4


@dataclass(frozen=True, eq=False)
class Categories:
    """A missing value is the category "". One that training never saw sets no indicator."""

    column: str
    categories: list[str]

    @classmethod
    def learn(cls, column: pd.Series, declared: bool) -> Self:
        texts = as_text(column)
        return cls(column.name, sorted(set(texts) - set(() if declared else slips(texts))))

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column}={category or '?'}" for category in self.categories]

    def apply(self, table: pd.DataFrame, tally: Tally) -> sparse.csr_matrix:
        texts = as_text(table[self.column])
        codes = positions(texts, self.categories)
        known = codes >= 0
        respelled = np.sum(known & (texts != np.array(self.categories, dtype=object)[codes]))
        tally.add(
            "matched {} to a category that is spelled a little differently", respelled, self.column
        )
        gaps = np.sum(known & (texts == ""))
        tally.add("took {} left empty as a category of their own", gaps, self.column)
        tally.add("gave no category to {} " + UNSEEN, np.sum(~known), self.column)
        starts = np.concatenate([[0], np.cumsum(known)])
        shape = len(codes), len(self.categories)
        return sparse.csr_matrix((np.ones(starts[-1]), codes[known], starts), shape=shape)


def as_text(values: Any) -> np.ndarray:
    """Each value as a string without the spaces round it; "" where it is missing."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    return np.array([*(str(value).strip() for value in distinct), ""], dtype=object)[codes]


def positions(texts: np.ndarray, known: Sequence[str]) -> np.ndarray:
    """Where each text is among the known ones, or -1.

    Failing an exact match, "Red" finds "red" and "1.0" finds "01", provided that only one fits.
    """
    codes, distinct = pd.factorize(texts)
    exact = {text: position for position, text in enumerate(known)}
    alike: dict[object, int] = {}
    if any(text not in exact for text in distinct):
        for position, key in enumerate(map(meaning, known)):
            alike[key] = -1 if key in alike else position
    found = [exact.get(text, alike.get(meaning(text), -1)) for text in distinct]
    return np.array(found, dtype=np.intp)[codes]


def slips(texts: np.ndarray) -> dict[str, str]:
    """The rare spellings, such as "Yes." among many "yes", each with its usual one.

    Spellings that are both common, and single letters, may well be meant to differ.
    """
    usual: dict[str, tuple[str, int]] = {}
    found = {}
    for text, count in Counter(texts).most_common():
        commonest, most = usual.setdefault(folded(text), (text, count))
        if len(folded(text)) > 1 and _TIMES_RARER_A_SLIP * count <= most:
            found[text] = commonest
    return found


def folded(text: str) -> str:
    """Without the differences that typing makes: letter case, width and a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text


def meaning(text: str) -> Decimal | str:
    """What the spellings of one category have in common."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return folded(text)
    return number if number.is_finite() else folded(text)
