"""Matching a label, a category or a name, however it is spelled."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

_TIMES_RARER_A_SLIP = 4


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
