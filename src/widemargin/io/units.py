"""Units of measurement: whether two are the same, and converting between them with Pint."""

import re
import unicodedata
from functools import cache
from typing import Any

import numpy as np

_IN_A_NAME = re.compile(r"(.+?)\s*[(\[]([^()\[\]]{1,24})[)\]]")
_DEGREES = re.compile(r"(?i)(?:°|deg(?:rees?)?_?)? ?([CF])(?:elsius|ahrenheit)?")
_SAFE = re.compile(r"[\w°%‰/*·^ -]{1,24}")  # Pint evaluates arithmetic, which this leaves out
_POWER = re.compile(r"(?<=[^\W\d])\^?(-?[1-4])(?![\w.^*])")
_SHOUTED = re.compile(r"\b(?:M[GgLlMm]|KG)\b(?!/ha)")  # milligrams, and not megagauss
_MEGA = re.compile(r"^M(?=(?:Ω|[Oo]hm|W|Wh|Pa|Hz|V|J|N|eV|Bq)$)")
_CURRENCIES = {"EUR": "€", "USD": "$", "US$": "$", "GBP": "£", "INR": "₹"}
# Their size differs between countries, or they more often mean something else.
_UNCERTAIN = re.compile(r"(?i)(?:gal(?:lon)?|ton|p(?:in)?t|q(?:uar)?t|cup|mil|gr|ppt)s?|[ab]|fl.*")


def in_name(name: str) -> tuple[str, str | None]:
    """A column's name without what it has in closing brackets, and that.

    >>> in_name("weight (kg)"), in_name("age")
    (('weight', 'kg'), ('age', None))
    """
    match = _IN_A_NAME.fullmatch(name)
    return (match[1], match[2].strip()) if match else (name, None)


def key(unit: str) -> str:
    """What the ways of typing one unit have in common."""
    text = _tidy(unit).replace(" ", "")
    letters = _MEGA.sub("mega", _CURRENCIES.get(text, text)).casefold()
    return letters.removesuffix("s") if len(letters) > 3 and letters.isalpha() else letters


def is_known(unit: str) -> bool:
    return _parsed(unit) is not None


def are_convertible(unit: str, wanted: str) -> bool:
    return converted(np.ones(1), unit, wanted) is not None


def converted(values: np.ndarray, unit: str, wanted: str) -> np.ndarray | None:
    """The values in the wanted unit, or None where that is not certain."""
    if key(unit) == key(wanted):
        return values
    ours, theirs = _parsed(unit), _parsed(wanted)
    if ours is None or theirs is None or not ours.is_compatible_with(theirs):
        return None
    if "ML" in (unit, wanted) and {key(unit), key(wanted)} & {"kl", "gl", "m3"}:
        return None  # beside those it is a megalitre
    return _registry().convert(values, ours, theirs)


def _tidy(unit: str) -> str:
    signs = unit.translate({ord("º"): "°", ord("˚"): "°", ord("−"): "-"})
    return unicodedata.normalize("NFKC", signs).removesuffix(".")


@cache
def _parsed(unit: str) -> Any:
    text = _tidy(unit)
    if degrees := _DEGREES.fullmatch(text):
        return _registry().Unit(f"deg{degrees[1].upper()}")
    if _UNCERTAIN.fullmatch(text) or not _SAFE.fullmatch(text):
        return None
    if re.search(r"[\d^]|\*\*", _POWER.sub("", text)):
        return None
    text = _POWER.sub(r"**\1", text)
    for spelling in _SHOUTED.sub(lambda match: match[0].lower(), text), text.lower():
        try:
            return _registry().Unit(spelling)
        except Exception:  # Pint's parser raises many kinds
            continue
    return None


@cache
def _registry() -> Any:
    """It takes a while to load, and most files never need it."""
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for definition in "mcg = microgram", "Cal = kilocalorie", "rpm = 1 / minute":
        registry.define(definition)
    return registry
