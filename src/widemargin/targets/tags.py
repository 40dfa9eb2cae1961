"""Cells that hold several tags, such as "jazz;blues", and classes that only look as if they did."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from widemargin.io.spelling import as_text

SEPARATORS = ";|,"
_FEWEST_ROWS, _LEAST_SHARE = 2, 0.01  # that hold more than one tag


def tags_in(cell: str, separators: str) -> list[str]:
    parts = re.split(f"[{re.escape(separators)}]", cell)
    return [tag for tag in map(str.strip, parts) if tag]


def separators_for(names: Sequence[str]) -> str:
    """Those that may part these tags in a later file."""
    return "".join(each for each in SEPARATORS if each not in "".join(names))


def separator_in(labels: Any) -> str | None:
    """The one that parts these labels into tags, if they are tags.

    A tag that follows another in one cell has another place elsewhere, as when it stands alone.
    The parts of a class's name, such as "Ely, UK" or "plant;tree;oak", keep their places. A part
    that is repeated in a cell, as in the genotype "A|A", is no tag.
    """
    counts = pd.Series(as_text(labels)).value_counts()
    for separator in SEPARATORS:
        places, follows, rows, repeats = defaultdict(set), Counter[str](), 0, 0
        for cell, count in counts[counts.index != ""].items():
            tags = tags_in(str(cell), separator)
            rows += count * (len(tags) > 1)
            repeats += count * (len(set(tags)) < len(tags))
            follows.update(dict.fromkeys(tags[1:], count))
            for place, tag in enumerate(tags):
                places[tag].add(place)
        moves = sum(count for tag, count in follows.items() if len(places[tag]) > 1)
        are_tags = 2 * moves >= follows.total() and 10 * repeats <= rows
        if are_tags and rows >= max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum()):
            return separator
    return None


def commonest_separator(labels: Any) -> str:
    """For labels that are known to be tags."""
    text = "".join(pd.unique(as_text(labels)))
    return max(SEPARATORS, key=text.count)


def listed_tags(labels: Any, separators: str) -> tuple[np.ndarray, np.ndarray]:
    """An entry for each tag of each row: the row, and the tag."""
    cells = [tags_in(cell, separators) for cell in as_text(labels)]
    rows = np.repeat(np.arange(len(cells)), [len(tags) for tags in cells])
    return rows, np.array([tag for tags in cells for tag in tags], dtype=object)
