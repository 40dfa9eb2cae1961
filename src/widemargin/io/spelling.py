"""Matching a label, a category or a name, however it is spelled."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

_TIMES_RARER_A_SLIP = 4
SYNONYMS = {"true": "1", "false": "0", "y": "yes", "n": "no"}
_PAIRS = {"1", "0"}, {"yes", "no"}, {"m", "f"}, {"t", "f"}
_CASE_MAY_MATTER = re.compile(r".|(?:(.)\1)+")  # as in grades, and in genotypes such as AaBb


def as_text(values: Any) -> np.ndarray:
    """Each value as a string without the spaces round it; "" where it is missing."""
    codes, distinct = pd.factorize(np.asarray(values, dtype=object))
    return np.array([*(str(value).strip() for value in distinct), ""], dtype=object)[codes]


def positions(
    texts: np.ndarray, known: Sequence[str], key: Callable[[str], object] | None = None
) -> np.ndarray:
    """Where each text is among the known ones, or -1.

    Failing an exact match, "Red" finds "red" and "1.0" finds "01", provided that only one fits.
    """
    key = key or meaning
    codes, distinct = pd.factorize(texts)
    exact = {text: position for position, text in enumerate(known)}
    alike: dict[object, int] = {}
    if any(text not in exact for text in distinct):
        for position, meant in enumerate(map(key, known)):
            alike[meant] = -1 if meant in alike else position
    found = [exact.get(text, alike.get(key(text), -1)) for text in distinct]
    return np.array(found, dtype=np.intp)[codes]


def value_positions(texts: np.ndarray, known: Sequence[str]) -> np.ndarray:
    """As `positions`, for categories and labels: "True" also finds "1", and "Y" finds "yes"."""
    return positions(texts, known, value_meaning)


def variants(texts: np.ndarray) -> dict[str, str]:
    """The other spellings of values, such as "Yes." beside "yes", each with the usual one.

    Of spellings that are about as common, the usual one has the letter case of most values.
    """
    counts = Counter(texts)
    keys = {text: folded(text) for text in counts if text}
    alike = {text: SYNONYMS.get(key, key) for text, key in keys.items()}
    is_pair = {*alike.values()} in _PAIRS
    groups, cases = defaultdict(list), Counter[tuple[bool, bool]]()
    for text in sorted(keys):
        groups[(alike if is_pair else keys)[text]].append(text)
        cases[_case(text)] += counts[text]
    found: dict[str, str] = {}
    for key, spellings in groups.items():
        most = max(counts[text] for text in spellings)
        common = [text for text in spellings if _TIMES_RARER_A_SLIP * counts[text] > most]
        usual = max(common, key=lambda text: (cases[_case(text)], _case(text), counts[text]))
        if not is_pair and _CASE_MAY_MATTER.fullmatch(key):
            spellings = [text for text in spellings if text not in common and len(key) > 1]
            spellings = spellings if len(common) == 1 else []
        found |= {text: usual for text in spellings if text != usual}
    return found


def _case(text: str) -> tuple[bool, bool]:
    return text.islower(), text.isupper()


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


def value_meaning(text: str) -> Decimal | str:
    """A file's "?" is read as an empty cell, so a frame's must find that, and the reverse."""
    return "" if text == "?" else meaning(SYNONYMS.get(folded(text), text))
