"""People's names, e-mail addresses and phone numbers.

The shape of a name is also that of a town or a product. In doubt a column is taken for names,
since a note then says how to keep it, whereas a name in a model cannot be called back.
"""

import re

import numpy as np

from widemargin.preparation.encoder import TrainingColumn
from widemargin.preparation.molecules import Molecules
from widemargin.preparation.sequences import Sequences
from widemargin.preparation.words import EMAIL
from widemargin.validation.screening import vocabulary
from widemargin.validation.screening.columns import SampledColumns, Strings, filled, words_of
from widemargin.validation.screening.identifiers import are_times, is_quantity

_FEWEST_UNNAMED = 8  # distinct values, where the header is no help
_FEWEST_SINGLE = 20  # of single words, which in a small table are often categories

_PHONE = re.compile(r"(?i)(tel\W*)?(?P<number>[+(]*\d[\d ()./-]{5,}\d)( ?(x|ext\.?|#) ?\d+)?")
_NO_PHONE = re.compile(
    r"\d{4}[-./]\d\d?[-./]\d\d?( .*)?|\d\d?[-./]\d\d?[-./]\d{2,4}( .*)?"  # dates
    r"|\+?\d+\.\d+|\d+0 ?- ?\d+(00|99)"  # decimals and ranges
)
# Not \w, which lacks the vowel signs of Indian scripts.
_WORDS = re.compile(r"[^\d!#-&*+/:-@\[-`{-~，。！？、]+")
_SEQUENCE = re.compile(r"(?i:[acgtun]{5,})|[AC-IK-NP-TV-Y]{5,}")  # of DNA or of a protein
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3々]+")


def contacts(columns: SampledColumns) -> list[str]:
    """The columns of e-mail addresses or phone numbers."""
    largest = np.fmax.reduce(columns.values, axis=0)
    long_numbers = np.flatnonzero(columns.is_number & (largest >= 1e6)).tolist()
    places = [place for place in long_numbers[:100] if _are_dialled(columns, place)]
    places += [k for k, cells in columns.strings.items() if _are_contacts(cells, columns.header(k))]
    return [columns.names[place] for place in sorted(places)]


def names_of_people(columns: SampledColumns) -> list[str]:
    """The columns of names, in full or in part."""
    found, single = set(), set()
    for place, strings in columns.strings.items():
        header = re.sub(r" \d+$", "", columns.header(place))
        if strings.distinct and vocabulary.PART_OF_A_NAME.fullmatch(header):
            found.add(place)
        elif not _are_words(strings) or _are_molecules_or_sequences(columns, place):
            continue
        elif _are_names(strings, header):
            found.add(place)
        elif vocabulary.THING.search(header):
            continue
        if strings.share(_is_single) >= 0.3:  # many surnames have a "van" or a "da"
            single.add(place)
    pairs = [(place, place + 1) for place in single if place + 1 in single]
    halves = {place for pair in pairs if _are_halves(columns, pair, found) for place in pair}
    return [columns.names[place] for place in sorted(found | halves)]


def _are_dialled(columns: SampledColumns, place: int) -> bool:
    """Whether numbers are phone numbers that reading has stripped of their plus or zero."""
    values, header = np.unique(filled(columns.values[:, place])), columns.header(place)
    if np.any(values % 1):
        return False
    if vocabulary.PHONE.fullmatch(header):
        return True
    if len(values) < _FEWEST_UNNAMED or is_quantity(header):
        return False
    values = values[len(values) // 10 :]  # a few may be codes for a gap, or cut short
    digits = np.floor(np.log10(values.clip(min=1))) + 1
    of_one_length = 9 <= digits[0] == digits[-1] <= 13 or 10 <= digits[0] <= digits[-1] - 1 <= 12
    rounded = np.mean(values % 100 == 0) > 0.5
    return bool(of_one_length and not rounded and not are_times(values))


def _are_contacts(strings: Strings, header: str) -> bool:
    if strings.share(_is_address) >= 0.2:
        return True
    if vocabulary.PHONE.fullmatch(header):
        return strings.share(lambda text: sum(map(str.isdigit, text)) >= 6) >= 0.2
    return strings.share(_is_phone_number) >= 0.4


def _is_address(text: str) -> bool:
    """An e-mail address, with at most a name beside it."""
    return "@" in text and text.count(" ") <= 3 + text.count("@") and bool(EMAIL.search(text))


def _is_phone_number(text: str) -> bool:
    match = _PHONE.fullmatch(text)
    if not match or _NO_PHONE.fullmatch(text):
        return False
    return 7 <= sum(map(str.isdigit, match["number"])) <= 15


def _are_words(strings: Strings) -> bool:
    """Whether the cells are a few words each, and neither sentences nor sequences."""
    if strings.distinct < 2 or strings.share(_is_a_few_words) < 0.8:
        return False
    return strings.share(_is_prose) < 0.2 and strings.share(_SEQUENCE.fullmatch) < 0.9


def _are_molecules_or_sequences(columns: SampledColumns, place: int) -> bool:
    """A peptide in small letters has the shape of a name."""
    column = TrainingColumn(columns.table, columns.names[place], "string", is_nominal=False)
    return Molecules.recognises(column) or Sequences.recognises(column)


def _are_names(strings: Strings, header: str) -> bool:
    """The less that the header promises names, the more the values must show."""
    count = strings.distinct
    many = count**2 >= strings.cells  # a category has more rows than there are categories
    in_full = strings.share(_is_in_full) >= 0.8
    capitalised = strings.share(str.islower) < 0.2
    well_known = strings.share(_has_a_common_name)
    if vocabulary.NAME.fullmatch(header) and (many or in_full or capitalised):
        return True
    if vocabulary.PERSON.fullmatch(header):
        if in_full and count >= 3 and _variety(strings) >= 0.7:
            return True
        if many and count >= 5 and (in_full or capitalised):
            return True
    elif vocabulary.THING.search(header):
        return in_full and count >= _FEWEST_UNNAMED and well_known >= 0.5

    if well_known >= 0.15 and well_known * count >= 3:
        return True
    if count >= 5 and strings.share(_starts_with_a_surname) >= 0.5:
        return True
    if in_full:
        return count >= _FEWEST_UNNAMED and many and _variety(strings) >= 0.55
    single = strings.share(_is_single) >= 0.9
    return single and count >= max(_FEWEST_SINGLE, 0.7 * strings.cells)


def _are_halves(columns: SampledColumns, pair: tuple[int, int], known: set[int]) -> bool:
    """Whether two neighbouring columns of single words are a first name and a surname."""
    left, right = (columns.strings[place].distinct for place in pair)
    if pair[0] in known:
        return right >= max(_FEWEST_UNNAMED, left / 3)
    if pair[1] in known:
        return left >= max(_FEWEST_UNNAMED, right / 3)
    if min(left, right) < _FEWEST_UNNAMED:
        return False
    rows = columns.values[:, pair]
    rows = rows[~np.isnan(rows).any(axis=1)]
    people = len(np.unique(rows, axis=0))
    if min(left, right) < _FEWEST_SINGLE:
        return min(left, right) >= 0.7 * len(rows)
    return min(left, right) >= min(people / 3, 60) and people**2 >= len(rows)


def _variety(strings: Strings) -> float:
    """The share of words that differ. Products and phrases use the same few again and again."""
    texts = strings.examples
    places = np.linspace(0, len(texts) - 1, min(50, len(texts))).astype(int)
    words = [word for place in places for word in _parts(texts[place])]
    return len(set(words)) / max(1, len(words))


def _is_a_few_words(text: str) -> bool:
    words = text.split()
    longest = 7 if _UNSPACED.match(text) else 25
    return len(words) <= 6 and max(map(len, words)) <= longest and bool(_WORDS.fullmatch(text))


def _is_prose(text: str) -> bool:
    words = text.lower().split()
    return len(words) > 1 and not vocabulary.COMMON_WORDS.isdisjoint(words)


def _parts(text: str) -> list[str]:
    return text.casefold().replace(",", " ").replace(".", " ").split()


def _is_single(text: str) -> bool:
    return len(_parts(text)) == 1 and (len(text) > 1 or not text.isascii())


def _is_in_full(text: str) -> bool:
    """Two words or more, cased alike at both ends, which "Iris setosa" is not."""
    words = text.replace(",", " ").split()
    return len(words) >= 2 and not (words[0][0].isupper() and words[-1].islower())


def _has_a_common_name(text: str) -> bool:
    words = words_of(text).split()
    is_a_place = not vocabulary.BEFORE_A_PLACE.isdisjoint(words[:1])
    return not is_a_place and not vocabulary.COMMON_NAMES.isdisjoint(words)


def _starts_with_a_surname(text: str) -> bool:
    """As Chinese, Japanese and Korean names do, which have no space to tell them by."""
    return len(text) <= 6 and text[0] in vocabulary.FIRST_CHARACTERS
