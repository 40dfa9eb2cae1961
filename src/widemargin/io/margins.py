"""Rows that are no data: units and descriptions under the header, and what closes a table."""

import re
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from widemargin.io import header, numbers
from widemargin.io.profile import Cells, Profile, ends, is_word, unit_in
from widemargin.io.source import Row

MOST_CLOSING_ROWS = 100
_MOST_DESCRIPTIONS = 8

_SUMS_UP = r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal)|mean|average|avg|median"
_DESCRIBES = (
    r"r?sd|sem?|(?:std?|standard)\.? ?(?:dev(?:iation)?|err(?:or)?)|std|variance|cv|iqr|range"
    r"|m(?:in|ax)(?:imum)?|n|count|25%|50%|75%"
)
_SUMMARY = re.compile(rf"(?i)%? ?(?:{_SUMS_UP}|{_DESCRIBES})(?: value| ?%| \(%\))?[.:]?")
_DASHES = re.compile(r"(?=.*[-–—])[-–—=:+\[\]()\s]+")  # a rule, or units where there are none
# In brackets, a question, or what SurveyMonkey writes under one.
_ASIDE = re.compile(r"(?s)[(\[{].*[)\]}]|.+\?|(?:Open-Ended )?Response")
# A footnote's mark, a rule, "Source: ...", "n = 40", "(in part)", a sentence or a heading.
_REMARK = re.compile(
    r"[*†‡§©¹²³`]|#+(?:\s|$)|\(?\w\)\s|\d\.?\s[A-Z][a-z]{3}|[-=_]{3}|https?://"
    r"|[^\W\d][^:]{0,40}(?::(?:\s|$)|\s=\s)|\(.*\)$|(?:\S+\s){2,50}[a-z]{4,}\.$"
    r"|(?i:(?:foot)?notes?|sources?|remarks?|legend|end(?: of \w+)?)(?::|$)"
)
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)")  # as databases print


def descriptions(names: Cells, body: list[Cells], is_transposed: bool) -> int:
    """How many of the first rows under the header say something about the columns."""
    for count, row in enumerate(body[:_MOST_DESCRIPTIONS]):
        cells = [cell.strip() for cell in row] + [""] * (len(names) - len(row))
        if len(names) > 1 and _DASHES.fullmatch("".join(cells)):
            continue
        below = body[count + 1 :]
        if not (_heads_samples(cells) if is_transposed else _describes(names, cells, below)):
            return count
    return 0 if len(body) > _MOST_DESCRIPTIONS else len(body)


def units(rows: list[Cells], body: list[Cells]) -> dict[int, str]:
    """The first unit that such rows state for each column, unless it holds words."""
    found: dict[int, str] = {}
    for row in rows:
        for at, unit in enumerate(map(unit_in, row)):
            if unit and not all(at < len(cells) and is_word(cells[at]) for cells in body[:20]):
                found.setdefault(at, unit)
    return found


def _heads_samples(row: Cells) -> bool:
    """Over samples, words are their labels, unless all are one unit: `nm,AU,AU,AU`."""
    return len(set(row[1:])) == 1 and all(map(unit_in, [row[0] or row[1], row[1]]))


def _describes(names: Cells, cells: Cells, below: list[Cells]) -> bool:
    """Whether no cell is like those below it, and enough are plainly something else."""
    usual = Profile(below, len(names))
    like, unlike = usual.judge(cells)
    if set(like) <= set(usual.values) and header.is_axis(cells, below, must_be_plain=True):
        return True
    words = [cells[at] for at in unlike if at in usual.values]
    if stated := len([*filter(unit_in, words)]):  # Some units are like numbers: 1, or 1000 t.
        return stated >= sum(cells[at] != "1" for at in like)
    if like:
        return False
    filled = [at for at in usual.columns if cells[at]]
    asides = {at for at in filled if _ASIDE.fullmatch(cells[at])}
    asides -= {at for at in asides if any(map(_ASIDE.fullmatch, usual.columns[at].cells[-1:]))}
    if below and len(asides) > max(1, len(filled) / 2):
        return True
    new = {at for at in unlike if at not in usual.values}
    if words:  # One word may be a slip in a row of data.
        return len(set(words)) + len(new) + len(asides) + (not cells[0]) > 1
    lacks_values = usual.values and not any(cells[at] for at in usual.values)
    if lacks_values and (new & asides or any(at > 0 and not names[at] for at in filled)):
        return True  # such as the choices under a question that spans their columns
    # Among words alone, a class or two may just be rare.
    longer = [at for at in new if len(cells[at].split()) > usual.columns[at].most_words]
    return len(longer) > 1 or len(new) > (2 if len(below) >= 20 else 3)


@dataclass
class Foot:
    """Tells statistics and remarks under a table from rows like those of its `sample`."""

    sample: list[Row]
    width: int

    def may_hold(self, cells: Cells) -> bool:
        """Whether the row is anything but a usual row of data."""
        if len(cells) != self.width or self.statistic(cells):
            return True
        _, first = _first(cells)
        filled, values = _counts(cells)
        usually_filled, usual_values = self._usual_counts
        lacks_values = is_word(first) and 0 < usual_values >= 2 * values
        return 2 * filled <= usually_filled or lacks_values or self._is_marked(first)

    def statistic(self, cells: Cells) -> str:
        """The word that a row of numbers starts with, if it names a statistic."""
        _, word = _first(cells)
        if not _SUMMARY.fullmatch(word) or len(self.sample) <= 2:
            return ""
        is_usual = sum(word in row for _, row in self.sample) > 1
        return word if not is_usual and np.isfinite(numbers.parse(cells)).any() else ""

    def remarks(self, rows: list[Row], previous: int) -> list[Row]:
        """The remarks among the last rows, which `may_hold` and come after the line `previous`."""
        above = [cells for line, cells in self.sample if rows and line < rows[0][0]]
        if not above or self.width == 1:
            return []
        usual = Profile(above, self.width)
        is_single_spaced = self.sample[len(above) - 1][0] - self.sample[0][0] < 1.2 * len(above)
        found: list[Row] = []
        for line, cells in rows:
            is_apart, previous = is_single_spaced and line > previous + 1, line
            if self.statistic(cells):
                continue
            # A remark may go on with a date or a web address, or with a name and its value.
            filled = sum(map(bool, cells))
            goes_on = filled == 1 or (filled == 2 < self.width and is_word(cells[0]))
            if (found and goes_on) or self._is_remark(cells, usual, is_apart or bool(found)):
                found.append((line, cells))
            else:
                found.clear()
        return found

    def _is_remark(self, cells: Cells, usual: Profile, is_apart: bool) -> bool:
        """A row that was cut short, or has gaps, starts as the others do. A remark does not."""
        (at, first), (like, unlike) = _first(cells), usual.judge(cells)
        column, is_marked = usual.columns.get(at), self._is_marked(first)
        if _ROW_COUNT.fullmatch(first):
            return True
        if not column or at in like or not is_word(first):
            return False
        if len(like) == len(usual.columns) - 1 > 1:  # Only its name is odd.
            return False
        is_text = column.most_words > 5 and not column.holds_classes
        if is_text or (not usual.values and any(c.most_words > 3 for c in usual.columns.values())):
            return is_marked and (is_apart or column.most_words <= 3)
        if is_marked or (column.holds_values and len(cells) != self.width):
            return True
        is_longer = len(first.split()) > column.most_words + (at not in unlike)
        is_cut = any(cell.startswith(first) for cell in column.cells)
        return not like and not is_cut and (is_apart or is_longer or column.holds_values)

    def _is_marked(self, first: str) -> bool:
        return self._marks_are_rare and bool(_REMARK.match(first))

    @cached_property
    def _marks_are_rare(self) -> bool:
        """Whether the table's own rows do not start as remarks do."""
        rows = self.sample[: (len(self.sample) + 1) // 2]
        return not any(_REMARK.match(_first(cells)[1]) for _, cells in rows)

    @cached_property
    def _usual_counts(self) -> tuple[float, float]:
        filled, values = zip(*(_counts(cells) for _, cells in self.sample[:9]), strict=True)
        return median(filled), median(values)


def sums_up(word: str) -> bool:
    """Whether the name of a statistic could be no sample's, as `SD` or `Max` could."""
    return bool(re.match(f"(?i){_SUMS_UP}", word))


def _first(cells: Cells) -> tuple[int, str]:
    """The first cell that is not empty, and its position."""
    return next(((at, cell.strip()) for at, cell in enumerate(cells) if cell.strip()), (0, ""))


def _counts(cells: Cells) -> tuple[int, int]:
    """How many cells are filled, and how many of those are no words."""
    filled = [cells[at] for at in ends(len(cells)) if cells[at].strip()]
    return len(filled), len(filled) - sum(map(is_word, filled))
