"""Categories as regular expressions, which find the spellings that `value_positions` does.

ONNX cannot trim a string, and its StringNormalizer needs a locale that a machine may lack.
"""

import unicodedata
from collections import Counter
from decimal import Decimal

from widemargin.exchange.onnx.graph import Value
from widemargin.io.spelling import SYNONYMS, folded, meaning, value_meaning

_SPACES = r"[\t-\r\x1c-\x1f\x85\pZ]*"  # what `str.strip` removes
_TO_FULL_WIDTH = ord("Ａ") - ord("A")
# A number with a larger exponent than this is not written out.
_MOST_ZEROS = 40


def indicators(column: Value, categories: list[str]) -> Value:
    """One column for each category, which is 1 in the rows that spell it."""
    sharing = Counter(map(value_meaning, categories))
    patterns = [
        _any_spelling(category) if sharing[value_meaning(category)] == 1 else _exactly(category)
        for category in categories
    ]
    found = [column.op("RegexFullMatch", pattern=f"{_SPACES}{p}{_SPACES}") for p in patterns]
    return column.graph.beside(found).cast()


def _any_spelling(category: str) -> str:
    if not category:
        return ""
    meant = value_meaning(category)
    stems = {category, category.removesuffix("."), folded(category)}
    patterns = set()
    if isinstance(meant, Decimal):
        stems = {category, repr(float(meant))}
        if abs(meant.adjusted()) <= _MOST_ZEROS:
            patterns.add(_number(meant))
    stems |= {word for pair in SYNONYMS.items() for word in pair if meaning(pair[1]) == meant}
    stems |= {unicodedata.normalize("NFD", stem) for stem in stems}
    texts = {stem + stop for stem in stems for stop in ("", ".")}
    patterns |= {"".join(map(_any_width, text)) for text in texts if value_meaning(text) == meant}
    return f"(?i:{'|'.join(sorted(patterns))})"


def _number(number: Decimal) -> str:
    """With any zeros before and after it."""
    whole, _, fraction = format(number.copy_abs(), "f").partition(".")
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
    if not number:
        return r"[+-]?(?:0+\.?|\.0)0*"
    sign = "-" if number < 0 else r"\+?"
    return f"{sign}0*{whole}" + (rf"\.{fraction}0*" if fraction else r"(?:\.0*)?")


def _any_width(character: str) -> str:
    others = chr(ord(character) + _TO_FULL_WIDTH) if "!" <= character <= "~" else ""
    others = "\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}" if character == " " else others
    return f"[{_exactly(character + others)}]"


def _exactly(text: str) -> str:
    return "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)
