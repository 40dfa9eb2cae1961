"""What the columns of a table usually hold, and so whether a row is one of its rows of data."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, islice

from widemargin.io import dates, numbers

Cells = list[str]

_SYMBOL = (
    r"[pnuµμmcdhkM]?(?:g|m|s|[Ll]|mol|M|V|A|W|Wh|J|N|Pa|Hz|S|bar|[eE]q|cal|I?U|Ω|Bq|Gy|Sv|eV|Da|lx)"
    r"|°\s?[CFK]?|[%‰€$£¥]"
    r"|[CFKht]|min|in|ft|yd|mi|oz|ha|dB|pp[mbt]|psi|atm|[rb]pm|[mk]ph|mmHg|[NF]TU|PSU|EUR|USD|GBP"
    r"|a\.u\.|AU|(?i:deg(?:rees?)?[ _]?[CFK]?|celsius|fahrenheit|kelvin|percent|inch(?:es)?|feet"
    r"|(?:kilo|centi|milli|micro)?(?:gram|met(?:er|re)|lit(?:er|re)|volt|amp|watt|ohm|sec(?:ond)?)s?"
    r"|(?:lb|pound|minute|hour|hr|day|week|month|year|yr|mile|knot)s?)"
)
_POWER = rf"(?:{_SYMBOL})(?:\^?-?[1-3]|⁻?[¹²³])?"
_UNIT = re.compile(
    rf"{_POWER}(?:[ *·.]{_POWER})*|(?:{_POWER}|1|x?10[\^*]\d+|cells|counts|CFU) ?/ ?\w[\w ^/.-]*"
)
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]")
_VALUE = re.compile(
    rf"(?:[<>≤≥]=?\s?)?[-+−(]?(?:{numbers.CURRENCY}\s?)?[.,]?\d[\d.,:'’\s]*(?:[eE][-+]?\d+)?"
    rf"(?:[-)%€$£¥]|\s\S{{1,5}}|\s(?:{_UNIT.pattern})|[^\W\d]+/\w+)?|[<>≤≥]\s?[A-Z]{{2,4}}"
)
# What people write in a row of data, in the place of a number.
_STAND_IN = re.compile(
    r"(?i)n\.? ?[dam]\.?|b\.?d\.?l?\.?|b[ql]{2}|[bl]?lo[dq]|(?:not?|below|above) .*|trace"
    r"|missing|unknown|pending|failed|error|absent|present|(?:neg|pos)(?:[ai]tive)?"
    r"|true|false|yes|no|[<>≤≥].*|[\d.,]+[^\W\d]\S*"
)


def is_word(cell: str) -> bool:
    """Whether the cell is neither a quantity, a date nor missing."""
    cell = cell.strip()
    if numbers.is_missing(cell) or cell.lower().lstrip("+-") in numbers.INFINITE:
        return False
    return not (len(cell) < 100 and (_VALUE.fullmatch(cell) or dates.SHAPE.match(cell)))


def unit_in(cell: str) -> str | None:
    """The unit that is all of the cell, without its brackets."""
    cell = cell.strip()
    brackets = _BRACKETED.fullmatch(cell)
    text = cell[1:-1].strip() if brackets else cell
    if len(text) > 24 or not is_word(text):
        return None
    return text if _UNIT.fullmatch(text) or (brackets and " " not in text) else None


def ends(width: int) -> list[int]:
    """The positions that are looked at: all, or those at each end of a wide table."""
    return [*range(min(width, 30)), *range(max(30, width - 30), width)]


@dataclass
class Usual:
    """What the `rows` have at one position."""

    rows: list[Cells]
    position: int

    @cached_property
    def cells(self) -> Cells:
        """Those that are not missing."""
        return list(self._present(self.rows))

    def _present(self, rows: list[Cells]) -> Iterator[str]:
        cells = (row[self.position].strip() for row in rows if self.position < len(row))
        return filterfalse(numbers.is_missing, cells)

    @cached_property
    def holds_values(self) -> bool:
        """Whether they are mostly quantities or dates. The first rows may be no data."""
        cells = list(islice(self._present(self.rows[len(self.rows) // 2 :]), 9)) or self.cells[-9:]
        words = [cell for cell in cells if is_word(cell)]
        stand_ins = sum(bool(_STAND_IN.fullmatch(word)) for word in words)
        return len(words) < len(cells) and len(words) - stand_ins <= len(cells) - len(words)

    @cached_property
    def holds_classes(self) -> bool:
        """Whether they are words that nearly all recur, and not just one word."""
        recurring = [count for count in Counter(self.cells).values() if count > 1]
        are_classes = len(recurring) > 1 and sum(recurring) >= 0.75 * len(self.cells)
        return are_classes and not self.holds_values

    @cached_property
    def most_words(self) -> int:
        return max((len(cell.split()) for cell in self.cells), default=0)

    @cached_property
    def _codes(self) -> set[str]:
        """The forms of cells that have a digit, such as S0 for S12."""
        return {_form(cell) for cell in self.cells[-20:]}

    def fits(self, cell: str) -> bool | None:
        """Whether the cell is like those of the column; None where that cannot be told."""
        if numbers.is_missing(cell):
            return None
        if self.holds_values:
            return not is_word(cell) or cell in self.cells or bool(_STAND_IN.fullmatch(cell))
        if not self.cells:
            return None
        if self.holds_classes:
            return cell in self.cells
        if "0" in _form(cell) and _form(cell) in self._codes:
            return True
        return (
            False if all("0" in form for form in self._codes) and "0" not in _form(cell) else None
        )


class Profile:
    """The columns of some rows, by position."""

    def __init__(self, rows: list[Cells], width: int) -> None:
        self.columns = {at: Usual(rows, at) for at in ends(width)}

    @cached_property
    def values(self) -> list[int]:
        """The positions that mostly hold quantities or dates."""
        return [at for at, column in self.columns.items() if column.holds_values]

    def judge(self, row: Cells) -> tuple[list[int], list[int]]:
        """The positions at which the row is like the others, and those at which it is not."""
        verdicts = {
            at: self.columns[at].fits(row[at].strip()) for at in self.columns if at < len(row)
        }
        like = [at for at, verdict in verdicts.items() if verdict]
        return like, [at for at, verdict in verdicts.items() if verdict is False]


def _form(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
